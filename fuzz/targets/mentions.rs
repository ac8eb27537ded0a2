//! No mention reads outside the project.

#![no_main]

libfuzzer_sys::fuzz_target!(|typed: &str| {
    let admitter = attache_fuzz::admitter(Default::default());
    let admitted = admitter.mentions(typed).and_then(|files| admitter.admit_all(files));
    assert!(!format!("{:?}", admitted.unwrap_or_default()).contains(attache_fuzz::OUTSIDE));
});
