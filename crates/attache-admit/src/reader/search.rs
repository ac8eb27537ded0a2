//! Finds the lines that match a pattern, and says where each is in the terms that reading takes.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use attache_model::document::{MAX_MEMBERS, MAX_UNPACKED_BYTES};
use attache_model::{Code, Explain, Remedy, Selection, Span, Unit, printable};
use encoding_rs::Encoding;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, sinks};

use crate::admit::TEXT_SNIFF_BYTES;

const MAX_NOTES: usize = 10;
const MAX_EXCERPT_BYTES: usize = 240;
/// How much of a long line is shown before its match.
const LEAD_BYTES: usize = 80;
/// The longest line that can be searched.
const MAX_LINE_BYTES: usize = 64 << 20;

/// A regular expression that matches within one line.
#[derive(Debug, Clone)]
pub struct Pattern {
    matcher: RegexMatcher,
    /// Also matches an escape, since a colour code may stand in the middle of a match.
    in_raw_text: RegexMatcher,
}

/// A pattern that is not a regular expression.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidPattern(String);

impl Explain for InvalidPattern {
    fn code(&self) -> Code {
        Code::InvalidArguments
    }

    fn remedies(&self) -> Vec<Remedy> {
        vec![Remedy::advice(
            r"correct the pattern; a \ before a sign such as ( or [ makes it plain",
        )]
    }
}

impl Pattern {
    /// Compiles `pattern`, in the syntax of ripgrep. `(?i)` at its start ignores case.
    pub fn new(pattern: &str) -> Result<Self, InvalidPattern> {
        let mut builder = RegexMatcherBuilder::new();
        // `crlf` also changes the line terminator, which must be the searcher's.
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
        let invalid = |error: grep_regex::Error| InvalidPattern(error.to_string());
        Ok(Self {
            matcher: builder.build(pattern).map_err(invalid)?,
            in_raw_text: builder.build_many(&[pattern, r"\x1b"]).map_err(invalid)?,
        })
    }

    /// Whether a file is text that may hold a match. It is a quick way to pass over most files.
    pub fn may_occur_in(&self, path: &Path) -> bool {
        let search = || {
            let mut file = File::open(path)?;
            let mut start = Vec::new();
            file.by_ref().take(TEXT_SNIFF_BYTES as u64).read_to_end(&mut start)?;
            let mut occurs = false;
            if !start.contains(&0) || Encoding::for_bom(&start).is_some() {
                let stop_at_first = sinks::Bytes(|_, _| {
                    occurs = true;
                    Ok(false)
                });
                searcher().search_reader(&self.in_raw_text, start.chain(file), stop_at_first)?;
            }
            io::Result::Ok(occurs)
        };
        // The reader will say what is wrong with it.
        search().unwrap_or(true)
    }
}

/// A line that matches. It displays as `report.pdf:page 4, line 12: the words`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    /// The file, or the member of a container.
    pub name: String,
    /// The page, slide, sheet or cell that the line is counted in.
    pub section: Option<(Unit, usize)>,
    /// The line's number, from 1.
    pub line: usize,
    /// The byte of the line at which the excerpt starts, from 1.
    pub column: usize,
    /// The line, or what lies around the match in a long one.
    pub excerpt: String,
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, line, column, excerpt, .. } = self;
        match self.section {
            Some((unit, number)) => write!(f, "{name}:{} {number}, line {line}", unit.singular())?,
            None => write!(f, "{name}:{line}")?,
        }
        if *column > 1 {
            write!(f, ", column {column}")?;
        }
        write!(f, ": {excerpt}")
    }
}

/// What a search gave.
#[derive(Debug, Clone, Default)]
pub struct Found {
    /// In the order of the text.
    pub matches: Vec<Match>,
    /// Whether it stopped at its limit with more to find.
    pub has_more: bool,
    /// What it could not look into, as sentences.
    pub notes: Vec<String>,
}

/// A search that is under way.
pub(super) struct Search<'a> {
    pub pattern: &'a Pattern,
    pub within: Selection,
    pub found: Found,
    /// The files inside containers that were not searched.
    pub passed_over: usize,
    limit: usize,
    /// Containers inside containers share the limits of one.
    members_left: usize,
    bytes_left: u64,
}

/// Where a text stands in its file.
pub(super) struct Origin<'a> {
    pub name: &'a str,
    pub section: Option<(Unit, usize)>,
    pub first_line: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(pattern: &'a Pattern, within: Selection, limit: usize) -> Self {
        Self {
            pattern,
            within,
            found: Found::default(),
            passed_over: 0,
            limit,
            members_left: MAX_MEMBERS,
            bytes_left: MAX_UNPACKED_BYTES,
        }
    }

    /// Counts a member of this length against the limits, unless it would pass them.
    pub(super) fn may_unpack(&mut self, bytes: u64) -> bool {
        let fits = self.members_left > 0 && bytes <= self.bytes_left;
        if fits {
            self.members_left -= 1;
            self.bytes_left -= bytes;
        }
        fits
    }

    pub(super) fn note(&mut self, note: String) {
        if self.found.notes.len() < MAX_NOTES {
            self.found.notes.push(note);
        }
    }

    pub(super) fn finish(mut self) -> Found {
        let count = self.passed_over;
        if count > 0 {
            self.found.notes.push(format!(
                "{count} of the files inside were not searched: they are not text, are denied, or \
                 lie past the limit of {MAX_MEMBERS} files and 1 GiB."
            ));
        }
        self.found
    }

    pub(super) fn through(&mut self, text: impl Read, origin: &Origin<'_>) -> io::Result<()> {
        let Self { pattern: Pattern { matcher, .. }, within, limit, found, .. } = self;
        let lines = within.lines.unwrap_or(Span::ALL);
        let sink = sinks::Lossy(|number, line: &str| {
            let number = origin.first_line.saturating_add(number as usize - 1);
            if !lines.contains(number) {
                return Ok(number < lines.start);
            }
            found.has_more = found.matches.len() >= *limit;
            if !found.has_more {
                let (column, excerpt) = excerpt(matcher, line.trim_end());
                found.matches.push(Match {
                    name: origin.name.to_owned(),
                    section: origin.section,
                    line: number,
                    column,
                    excerpt,
                });
            }
            Ok(!found.has_more)
        });
        searcher().search_reader(matcher, text, sink)
    }
}

fn searcher() -> Searcher {
    SearcherBuilder::new().heap_limit(Some(MAX_LINE_BYTES)).build()
}

/// The part of a line around its first match, and the column at which that starts.
fn excerpt(matcher: &RegexMatcher, line: &str) -> (usize, String) {
    let start = match matcher.find(line.as_bytes()) {
        Ok(Some(found)) if found.end() > MAX_EXCERPT_BYTES => {
            line.floor_char_boundary(found.start().saturating_sub(LEAD_BYTES))
        }
        _ => 0,
    };
    let end = line.floor_char_boundary(start + MAX_EXCERPT_BYTES);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let shown = printable(&line[start..end]);
    (start + 1, format!("{}{shown}{}", mark(start > 0), mark(end < line.len())))
}
