//! Finds the lines of a log that report a failure, and ranks them.
//!
//! A log repeats its noise, and says what went wrong once. So lines that differ only in their numbers
//! count as one, lines that start alike form a family, and the rarest of each family come first.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, Match, MatchKind};

use super::chunk::{Chunk, count_line_ends};

const FATAL_WORDS: [&str; 6] =
    ["fatal", "panic", "critical", "traceback", "segmentation fault", "out of memory"];
const ERROR_WORDS: [&str; 7] = ["error", "fail", "exception", "abort", "killed", "not ok", "err!"];
const WORD_ENDINGS: [&[u8]; 4] = [b"", b"ed", b"ked", b"ure"];
const QUIET_LEVELS: [&[u8]; 5] = [b"warn", b"warning", b"info", b"debug", b"trace"];

/// How much of a line, on each side of the word, says what kind of line it is.
const NEAR_BYTES: usize = 200;
/// How many words from the failure's own make a family.
const FAMILY_WORDS: usize = 3;
/// These two bound the memory, whatever the log holds.
const MAX_FAMILIES: usize = 4096;
const MAX_MEMBERS: usize = 32;

/// Each word in lower case, capitalised and in upper case, which is faster than ignoring case.
static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let spellings = FATAL_WORDS.iter().chain(&ERROR_WORDS).flat_map(|word| {
        [(*word).to_owned(), word[..1].to_uppercase() + &word[1..], word.to_uppercase()]
    });
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(spellings);
    searcher.expect("a few short patterns are within every limit")
});
const SPELLINGS: usize = 3;

/// Where the word that reports a failure is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Failure {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    Fatal,
    Error,
    /// A warning, or less, that speaks of a failure.
    Mention,
}

/// Lines that differ only in their numbers.
struct Member {
    shape: u64,
    first: Failure,
    count: usize,
}

#[derive(Default)]
struct Family {
    members: Vec<Member>,
    count: usize,
}

/// The families of each severity, so that noise of one cannot crowd out another.
#[derive(Default)]
pub(super) struct Failures([HashMap<u64, Family>; 3]);

impl Failures {
    /// Looks through the next chunk of the log.
    pub(super) fn scan(&mut self, chunk: &Chunk) {
        let text = chunk.text.as_bytes();
        let mut line = chunk.first_line;
        let mut counted = 0;
        let mut from = 0;
        while let Some(word) = WORDS.find(Input::new(text).range(from..)) {
            from = word.end();
            if !is_report(text, word) {
                continue;
            }
            let at = word.start();
            line += count_line_ends(&text[counted..at]);
            counted = at;
            let line_start = memchr::memrchr(b'\n', &text[..at]).map(|end| end + 1);
            from = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |end| at + end);
            let before = &text[line_start.unwrap_or(0).max(at.saturating_sub(NEAR_BYTES))..at];
            let after = &text[at..from.min(at + NEAR_BYTES)];
            let column = line_start.map_or(chunk.column + at, |start| at - start);
            self.add(Failure { line, column }, severity(word, before), before, after);
        }
    }

    fn add(&mut self, failure: Failure, severity: Severity, before: &[u8], after: &[u8]) {
        let families = &mut self.0[severity as usize];
        let key = digest(words(after).take(FAMILY_WORDS));
        if families.len() == MAX_FAMILIES && !families.contains_key(&key) {
            return;
        }
        let Family { members, count } = families.entry(key).or_default();
        *count += 1;
        let shape = digest(words(before).chain(words(after)));
        if let Some(member) = members.iter_mut().find(|member| member.shape == shape) {
            member.count += 1;
        } else if members.len() < MAX_MEMBERS {
            members.push(Member { shape, first: failure, count: 1 });
        }
    }

    /// The first line of each kind of failure, the most telling first.
    pub(super) fn ranked(self) -> impl Iterator<Item = Failure> {
        let mut ranked = Vec::new();
        let severities = [Severity::Fatal, Severity::Error, Severity::Mention];
        for (severity, families) in severities.into_iter().zip(self.0) {
            for mut family in families.into_values() {
                family.members.sort_by_key(|member| member.count);
                for (turn, Member { first, .. }) in family.members.into_iter().enumerate() {
                    let rank = (severity == Severity::Mention, turn, severity, family.count);
                    ranked.push((rank, first));
                }
            }
        }
        ranked.sort_by_key(|(rank, failure)| (*rank, failure.line));
        ranked.into_iter().map(|(_, failure)| failure)
    }
}

/// Whether a match is a word of its own, or ends a name such as `ValueError`. `0 failed` is no report.
fn is_report(text: &[u8], word: Match) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-/".contains(byte);
    let before = &text[..word.start()];
    let after = &text[word.end()..];
    let ending = &after[..after.iter().take(8).take_while(|byte| is_in_name(byte)).count()];
    let is_capitalised = word.pattern().as_usize() % SPELLINGS == 1;
    (is_capitalised || !before.last().is_some_and(is_in_name))
        && WORD_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
        && !before.ends_with(b" 0 ")
}

fn severity(word: Match, before: &[u8]) -> Severity {
    let is_quiet = |word: &[u8]| QUIET_LEVELS.iter().any(|level| level.eq_ignore_ascii_case(word));
    if words(before).any(is_quiet) {
        Severity::Mention
    } else if word.pattern().as_usize() / SPELLINGS < FATAL_WORDS.len() {
        Severity::Fatal
    } else {
        Severity::Error
    }
}

/// The words with no digit in them, which leaves out times, counts and ids.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    all.filter(|word| !word.is_empty() && !word.iter().any(u8::is_ascii_digit))
}

fn digest<'a>(words: impl Iterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = DefaultHasher::new();
    words.for_each(|word| hasher.write(word));
    hasher.finish()
}
