//! Tokens that can be known by their shape alone.

use std::ops::RangeInclusive;

use super::{Kind, Secret};

/// The start of a JWT's claims: a dot, and `{"` in base64.
pub(super) const JWT_ANCHOR: &str = ".eyJ";

struct Shape {
    name: &'static str,
    prefixes: &'static [&'static str],
    /// What may follow the prefix besides letters and digits.
    punctuation: &'static [u8],
    /// How many characters follow it.
    length: RangeInclusive<usize>,
}

const fn shape(
    name: &'static str,
    prefixes: &'static [&'static str],
    punctuation: &'static [u8],
    length: RangeInclusive<usize>,
) -> Shape {
    Shape { name, prefixes, punctuation, length }
}

/// The first that fits names the token.
const SHAPES: &[Shape] = &[
    shape("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], b"", 30..=255),
    shape("a GitHub token", &["github_pat_"], b"_", 50..=255),
    shape("a GitLab token", &["glpat-", "glptt-", "gldt-", "glrt-"], b"_-.", 20..=400),
    shape("an Anthropic key", &["sk-ant-"], b"_-", 24..=255),
    shape("an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], b"_-", 24..=255),
    shape("an OpenRouter key", &["sk-or-v1-"], b"", 32..=128),
    shape("an API key", &["sk-"], b"", 32..=128),
    shape("a Groq key", &["gsk_"], b"", 48..=64),
    shape("an xAI key", &["xai-"], b"", 64..=128),
    shape("a Perplexity key", &["pplx-"], b"", 40..=64),
    shape("a Hugging Face token", &["hf_"], b"", 34..=40),
    shape("an AWS key", &["AKIA", "ASIA"], b"", 16..=16),
    shape("a Google key", &["AIza"], b"_-", 35..=35),
    shape("a Google token", &["ya29.c.", "ya29."], b"_-", 40..=2048),
    shape("a Google secret", &["GOCSPX-"], b"_-", 28..=28),
    shape("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxs-"], b"-", 24..=255),
    shape("a Slack token", &["xapp-1-"], b"-", 24..=255),
    shape("a Stripe key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], b"", 24..=255),
    shape("a webhook secret", &["whsec_"], b"+/", 32..=128),
    shape("a SendGrid key", &["SG."], b"_-.", 66..=66),
    shape("an npm token", &["npm_"], b"", 36..=36),
    shape("a PyPI token", &["pypi-AgE"], b"_-", 50..=1024),
    shape("a Docker token", &["dckr_pat_", "dckr_oat_"], b"_-", 27..=64),
    shape("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], b"", 64..=64),
    shape("a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], b"", 32..=32),
    shape("a Vault token", &["hvs."], b"_-", 24..=512),
    shape("an age key", &["AGE-SECRET-KEY-1"], b"", 58..=58),
];

/// The start of each prefix, up to where Markdown might escape it. The search is fastest while
/// there are under 64, of three bytes or more.
pub(super) fn anchors() -> Vec<String> {
    let mut anchors = Vec::new();
    for &prefix in SHAPES.iter().flat_map(|shape| shape.prefixes) {
        match prefix.split_once('_') {
            Some((stem, _)) if stem.len() < 3 => {
                anchors.extend([format!("{stem}_"), format!("{stem}\\_")]);
            }
            Some((stem, _)) => anchors.push(stem.to_owned()),
            None => anchors.push(prefix.chars().take(4).collect()),
        }
    }
    anchors.sort();
    anchors.dedup();
    anchors
}

/// The vendor's token that starts at `start`, if one does.
pub(super) fn with_prefix(text: &[u8], start: usize) -> Option<Secret> {
    if !starts_word(&text[..start]) {
        return None;
    }
    SHAPES.iter().find_map(|shape| {
        let body = shape.prefixes.iter().find_map(|prefix| skip(text, start, prefix))?;
        let (end, length) = run(text, body, shape.punctuation, shape.length.end() + 1);
        let secret = Secret { range: start..end, kind: Kind::Token(shape.name) };
        shape.length.contains(&length).then_some(secret)
    })
}

/// The signed JWT whose header ends at `dot`, if there is one.
pub(super) fn jwt(text: &[u8], dot: usize) -> Option<Secret> {
    const MIN_SEGMENT: usize = 10;
    let in_header = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-\\".contains(byte);
    let word = dot - text[..dot].iter().rev().take_while(in_header).count();
    let start = word + memchr::memmem::find(&text[word..dot], b"eyJ")?;
    let (claims_end, _) = run(text, dot + 1, b"_-", usize::MAX);
    let (end, signature) = run(text, skip(text, claims_end, ".")?, b"_-", usize::MAX);
    let secret = Secret { range: start..end, kind: Kind::Token("a JWT") };
    (dot - start >= MIN_SEGMENT && signature >= MIN_SEGMENT).then_some(secret)
}

/// A word also starts after an escape that ends in a letter or digit: `\n`, `%3D` or a colour code.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [code @ .., b'm'] => {
            let mut opening = code.iter().rev().skip_while(|byte| b"0123456789;".contains(byte));
            opening.next() == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Where `expected` ends, if it is at `at`.
fn skip(text: &[u8], at: usize, expected: &str) -> Option<usize> {
    expected.bytes().try_fold(at, |at, expected| {
        unescaped(text, at).and_then(|(byte, next)| (byte == expected).then_some(next))
    })
}

/// Where a run of at most `limit` letters, digits and `punctuation` ends, and how many it has.
/// A full stop at its end belongs to the sentence.
fn run(text: &[u8], start: usize, punctuation: &[u8], limit: usize) -> (usize, usize) {
    let mut found = (start, 0);
    let mut at = start;
    for length in 1..=limit {
        let Some((byte, next)) = unescaped(text, at) else { break };
        if !byte.is_ascii_alphanumeric() && !punctuation.contains(&byte) {
            break;
        }
        at = next;
        if byte != b'.' {
            found = (at, length);
        }
    }
    found
}

/// The byte at `at` and where the next is, reading Markdown's `\_` as `_` and passing over the
/// stars where bold or italic type begins or ends.
fn unescaped(text: &[u8], at: usize) -> Option<(u8, usize)> {
    const MAX_STARS: usize = 3;
    let at = at + text.get(at..)?.iter().take(MAX_STARS).take_while(|byte| **byte == b'*').count();
    match text.get(at..)? {
        [b'\\', b'_', ..] => Some((b'_', at + 2)),
        [byte, ..] => Some((*byte, at + 1)),
        [] => None,
    }
}
