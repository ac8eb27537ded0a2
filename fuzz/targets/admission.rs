//! Any bytes are admitted within the limits, or refused.

#![no_main]

use attache_content::{ConvertibleFormat, Options, Part, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let convert = Some(matches!(
        ConvertibleFormat::sniff(bytes),
        Some(ConvertibleFormat::Bmp | ConvertibleFormat::Tiff)
    ));
    let admitter = attache_fuzz::admitter(Options { convert, ..Options::default() });
    let source = Source::Bytes { bytes: bytes.to_vec(), declared: None };
    let admitted = admitter.admit(source.into()).unwrap_or_default();
    let references = admitted.parts.iter().flat_map(Part::references);
    for (_, size) in references.filter_map(|reference| reference.image) {
        assert!(size.width <= 48 && size.height <= 48);
    }
});
