//! No URL reads outside the project.

#![no_main]

use attache_content::Source;

libfuzzer_sys::fuzz_target!(|url: &str| {
    let admitter = attache_fuzz::admitter(Default::default());
    let root = admitter.project().root().display();
    for url in [url.to_owned(), format!("data:{url}"), format!("file://{root}/{url}")] {
        let admitted = admitter.admit(Source::Url(url.clone()).into()).unwrap_or_default();
        let has_secret = format!("{admitted:?}").contains(attache_fuzz::OUTSIDE);
        assert!(!has_secret || url.starts_with("data:"));
    }
});
