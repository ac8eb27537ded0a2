//! Keys inside text, which give way to placeholders before a model sees them.

mod private_key;
mod report;
mod token;
mod url;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};
use attache_model::AttachmentId;

use private_key::OpenKey;
pub use report::{Masked, MaskedPlace};

/// Tells a model what a placeholder is.
pub const MASK_NOTE: &str = "Each [masked ...] stands for a secret that was withheld from you, so \
    never write it in place of the real value; those with the same #tag are the same secret.";

/// What every secret has in it, so that one quick search passes over all other text.
static ANCHORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut anchors = token::anchors();
    anchors.extend(
        [token::JWT_ANCHOR, private_key::ANCHOR, private_key::END_ANCHOR].map(str::to_owned),
    );
    anchors.extend(
        url::AUTHORITY_ANCHORS.into_iter().chain(url::PARAMETER_ANCHORS).map(str::to_owned),
    );
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(anchors);
    searcher.expect("a few short patterns are within every limit")
});

/// Masks the secrets of one text, which may come in pieces, and remembers where they were.
#[derive(Debug, Default)]
pub struct Masker {
    masked: Masked,
    /// A private key that goes on in the next piece.
    open_key: Option<OpenKey>,
}

impl Masker {
    /// Masks one or more whole lines, the first of which is number `first_line`. The number of
    /// lines stays the same, and masking the result again changes nothing.
    pub fn mask<'a>(&mut self, text: &'a str, first_line: usize) -> Cow<'a, str> {
        let mut masked = std::mem::take(&mut self.masked);
        let text = self.mask_noting(text, first_line, |what, line| masked.add(what, line));
        self.masked = masked;
        text
    }

    /// As [`Self::mask`], but tells `note` what was on which line, and remembers none of that.
    pub(crate) fn mask_noting<'a>(
        &mut self,
        text: &'a str,
        first_line: usize,
        mut note: impl FnMut(&'static str, usize),
    ) -> Cow<'a, str> {
        let secrets = self.find(text);
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut output = String::with_capacity(text.len());
        let mut copied = 0;
        let mut line = first_line;
        for secret in secrets {
            // One that starts inside another, as a token in a password does, shares its placeholder.
            if let Some(before) = text.get(copied..secret.range.start) {
                line += memchr::memchr_iter(b'\n', before.as_bytes()).count();
                output += before;
                output += &secret.kind.placeholder(&text[secret.range.clone()]);
                if let Some(what) = secret.kind.description() {
                    note(what, line);
                }
            }
            copied = copied.max(secret.range.end);
        }
        output += &text[copied..];
        Cow::Owned(output)
    }

    /// What was masked in all the pieces.
    pub fn finish(self) -> Masked {
        self.masked
    }

    /// In the order of the text. Of two that start together, the longer is first.
    fn find(&mut self, text: &str) -> Vec<Secret> {
        let bytes = text.as_bytes();
        let mut secrets = Vec::new();
        self.open_key = self.open_key.and_then(|key| key.follow(bytes, 0, &mut secrets));
        let mut from = 0;
        while let Some(anchor) = ANCHORS.find(Input::new(bytes).range(from..)) {
            let at = anchor.start();
            from = at + 1;
            match &text[anchor.range()] {
                found if url::AUTHORITY_ANCHORS.contains(&found) => {
                    secrets.extend(url::password(text, anchor.end()))
                }
                found if url::PARAMETER_ANCHORS.contains(&found) => {
                    secrets.extend(url::parameter(text, anchor.end()))
                }
                token::JWT_ANCHOR => secrets.extend(token::jwt(bytes, at)),
                private_key::ANCHOR => {
                    if let Some(body) = private_key::header_end(bytes, anchor.end()) {
                        self.open_key = OpenKey::default().follow(bytes, body, &mut secrets);
                    }
                }
                private_key::END_ANCHOR => {
                    if private_key::header_end(bytes, anchor.end()).is_some() {
                        secrets.extend(private_key::before_footer(text, at));
                    }
                }
                _ => secrets.extend(token::with_prefix(bytes, at)),
            }
        }
        secrets.sort_by_key(|Secret { range, kind }| (range.start, Reverse(range.end), *kind));
        secrets
    }
}

/// Never more than one line.
#[derive(Debug)]
struct Secret {
    range: Range<usize>,
    kind: Kind,
}

/// The more telling kinds are first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// With its name, such as `a GitHub token`.
    Token(&'static str),
    Password,
    PrivateKey,
    RestOfPrivateKey,
}

impl Kind {
    /// The brackets and spaces keep it from passing for a key, here or anywhere else.
    ///
    /// A token is too random to guess, so it gets a tag: 24 bits of its digest, which tell two
    /// tokens apart. A password gets none, since any tag would let guesses at it be checked.
    fn placeholder(self, secret: &str) -> String {
        const TAG_DIGITS: usize = 6;
        match self {
            Self::Token(name) => {
                let noun = name.split_once(' ').map_or(name, |(_article, noun)| noun);
                let unescaped = secret.replace(['\\', '*'], "");
                let digest = AttachmentId::of(unescaped.as_bytes()).to_string();
                format!("[masked {noun} #{}]", &digest[digest.len() - TAG_DIGITS..])
            }
            Self::Password => "[masked password]".to_owned(),
            Self::PrivateKey | Self::RestOfPrivateKey => "[masked private key]".to_owned(),
        }
    }

    /// What the user is told was there. A key of many lines is told of once.
    fn description(self) -> Option<&'static str> {
        match self {
            Self::Token(name) => Some(name),
            Self::Password => Some("a password in a URL"),
            Self::PrivateKey => Some("a private key"),
            Self::RestOfPrivateKey => None,
        }
    }
}
