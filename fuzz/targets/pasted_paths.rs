//! A paste is text, or names only files that exist.

#![no_main]

use attache_content::PasteContext;

libfuzzer_sys::fuzz_target!(|paste: &str| {
    let cwd = attache_fuzz::admitter(Default::default()).project().root().to_owned();
    let host = PasteContext { home: Some(cwd.clone()), drive_mounts: Some(cwd.clone()), cwd };
    assert!(host.pasted_files(paste).iter().flatten().all(|file| file.is_file()));
});
