//! A clean name is short, printable and a fixed point.

#![no_main]

use attache_content::DisplayName;

libfuzzer_sys::fuzz_target!(|raw: &str| {
    let name = DisplayName::new(raw);
    assert!((1..=255).contains(&name.as_str().chars().count()));
    assert!(!name.as_str().contains(|c: char| c.is_control() || c == '/' || c == '\\'));
    assert_eq!(DisplayName::new(name.as_str()), name);
});
