//! Tells a compound's own hyphen, at a line's end, from one that only breaks a word.

use std::collections::HashSet;

use crate::pdf::spans::Span;

/// English words that mostly keep a hyphen before another word.
const FIRST_PARTS: [&str; 12] =
    ["cross", "dual", "fine", "full", "half", "high", "long", "low", "non", "real", "self", "well"];
/// What makes one plain word with some of those, as in "highlight" and "realized".
const ENDINGS: [&str; 13] = [
    "est", "ing", "is", "it", "iz", "land", "less", "light", "ness", "road", "sens", "way", "word",
];
/// A shorter rest, such as "er" or "ly", is an ending.
const MIN_SECOND_PART: usize = 4;

/// The pairs of words that a page joins with a hyphen within a line, in lower case.
#[derive(Default)]
pub(super) struct Compounds(HashSet<String>);

impl Compounds {
    pub(super) fn of(spans: &[&Span]) -> Self {
        let sides =
            spans.iter().flat_map(|span| span.text.split('-').zip(span.text.split('-').skip(1)));
        Self(sides.map(|(before, after)| pair(last_word(before), first_word(after))).collect())
    }

    /// Whether the hyphen between a line's last word and the next line belongs to the text.
    pub(super) fn keep_hyphen(&self, stem: &str, next_line: &str) -> bool {
        let rest = first_word(next_line);
        stem.contains(|letter: char| letter == '-' || letter.is_numeric())
            || stem.len() == 1
            || !rest.starts_with(char::is_lowercase)
            || next_line[rest.len()..].starts_with('-')
            || self.0.contains(&pair(last_word(stem), rest))
            || is_usual_compound(last_word(stem), rest)
    }
}

fn is_usual_compound(first: &str, second: &str) -> bool {
    FIRST_PARTS.iter().any(|part| part.eq_ignore_ascii_case(first))
        && second.len() >= MIN_SECOND_PART
        && !ENDINGS.iter().any(|ending| second.starts_with(ending))
}

fn pair(first: &str, second: &str) -> String {
    format!("{first}-{second}").to_lowercase()
}

fn first_word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    text.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default()
}
