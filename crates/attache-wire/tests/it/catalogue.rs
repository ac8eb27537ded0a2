use attache_wire::{Api, Catalogue, RouteError};
use serde_json::json;

use crate::route;

#[test]
fn token_estimates_match_the_providers_own_examples() {
    let vectors = [
        (
            "anthropic/claude-sonnet-4-6",
            [
                (1000, 1000, 1296),
                (1920, 1080, 1560),
                (3840, 2160, 1560),
                (1075, 1520, 1551),
                (2000, 1500, 1564),
            ]
            .as_slice(),
        ),
        (
            "anthropic/claude-opus-4-7",
            &[(1000, 1000, 1296), (1920, 1080, 2691), (3840, 2160, 4784), (1075, 1520, 2145)],
        ),
        ("anthropic/claude-sonnet-5-6", &[(3840, 2160, 4784)]),
        ("openai/gpt-6-astra", &[(1024, 1024, 1229), (2048, 2048, 3000), (4096, 512, 2458)]),
        ("openai/gpt-4o", &[(1024, 1024, 85 + 4 * 170), (2048, 4096, 85 + 6 * 170)]),
        ("google/gemini-2.5-pro", &[(384, 384, 258), (960, 540, 6 * 258)]),
        ("google/gemini-3.8-flash", &[(960, 540, 1120)]),
    ];
    for (model, cases) in vectors {
        for &(width, height, tokens) in cases {
            assert_eq!(
                route(model).image_tokens.estimate(width, height),
                tokens,
                "{model} {width}x{height}"
            );
        }
    }
    let undownscaled =
        attache_wire::ImageTokens::Patches { max_side: 65_535, budget: None, multiplier: 1.2 };
    assert_eq!(undownscaled.estimate(4000, 3000), 14_100);
}

#[test]
fn configuration_overrides_only_what_it_names() {
    let providers = json!({
        "anthropic": { "models": { "claude-*": { "limits": { "max_images": 5 } } } },
        "mine": { "api": "gemini", "base_url": "http://localhost/v1/", "models": { "m": { "attachment": true } } },
    });
    let catalogue = Catalogue::builtin().with(serde_json::from_value(providers).unwrap());
    let mut expected = route("anthropic/claude-haiku-5-5");
    expected.limits.max_images = 5;
    assert_eq!(catalogue.route("anthropic/claude-haiku-5-5"), Ok(expected));

    let mine = catalogue.route("mine/m").unwrap();
    assert_eq!(
        (mine.api, mine.vision),
        (Api::Gemini, None),
        "an attachment flag is not image input"
    );
    assert_eq!(mine.endpoint(), "http://localhost/v1/models/m:streamGenerateContent?alt=sse");
}

#[test]
fn names_resolve_by_the_longest_family() {
    assert_eq!(
        ["openai/o3", "openai/o3-mini", "openai/new"].map(|name| route(name).vision),
        [Some(true), Some(false), None]
    );
    assert_eq!(route("openrouter/anthropic/claude-opus-5.6").model, "anthropic/claude-opus-5.6");
    assert!(matches!(Catalogue::builtin().route("gpt-6"), Err(RouteError::Malformed { .. })));
    assert!(matches!(
        Catalogue::builtin().route("nobody/m"),
        Err(RouteError::UnknownProvider { .. })
    ));
}

#[test]
fn each_api_takes_its_key_in_its_own_header() {
    let cases = [
        ("anthropic/m", "x-api-key", "k"),
        ("openai/m", "authorization", "Bearer k"),
        ("google/m", "x-goog-api-key", "k"),
    ];
    for (model, header, value) in cases {
        assert_eq!(route(model).request_headers(Some("k"))[header], value);
    }
}
