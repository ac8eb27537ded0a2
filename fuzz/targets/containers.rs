//! A rebuilt JPEG or PNG is a fixed point of admission, and opens again from the store.

#![no_main]

use attache_content::image::{Policy, inspect, measure, normalize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if measure(bytes).is_ok_and(|(_, size)| size.pixels() <= 1 << 16)
        && let Ok(admitted) = normalize(bytes, &Policy::default())
    {
        let again = normalize(&admitted.image.bytes, &Policy::default()).unwrap();
        assert!(again.image == admitted.image && !again.changes.stripped);
        assert!(inspect(again.image.bytes).unwrap() == admitted.image);
    }
});
