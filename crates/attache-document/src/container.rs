//! A document that holds other files: an archive, or a mail with attachments.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use attache_model::displayable;
use attache_model::document::{Document, FigureId, Member, Overview, ParseError, Section};

use crate::parsed::Parsed;

const MAX_SEGMENT_CHARS: usize = 255;

/// A parsed document, and a way to get each of its members by index.
pub(crate) struct Container<Unpack> {
    pub(crate) parsed: Parsed,
    pub(crate) unpack: Unpack,
}

impl<Unpack: FnMut(usize) -> Result<Vec<u8>, ParseError>> Document for Container<Unpack> {
    fn overview(&self) -> Overview {
        self.parsed.overview()
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        enough_bytes: usize,
    ) -> Result<Vec<Section>, ParseError> {
        self.parsed.read(numbers, enough_bytes)
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        self.parsed.draw(figures)
    }

    fn member(&mut self, index: usize) -> Result<Vec<u8>, ParseError> {
        if index >= self.parsed.overview.members.len() {
            return Err(ParseError::failed("it has no such member"));
        }
        (self.unpack)(index)
    }
}

/// Members with paths that are relative, safe to show and all different.
pub(crate) fn members<'a>(files: impl Iterator<Item = (&'a str, u64)>) -> Vec<Member> {
    let mut uses = HashMap::new();
    files.map(|(name, bytes)| Member { path: unique(clean_path(name), &mut uses), bytes }).collect()
}

fn clean_path(name: &str) -> String {
    let segments = name.split(['/', '\\']).map(|segment| displayable(segment, MAX_SEGMENT_CHARS));
    let segments: Vec<_> =
        segments.filter(|segment| !matches!(segment.as_str(), "" | "." | "..")).collect();
    if segments.is_empty() { "unnamed".to_owned() } else { segments.join("/") }
}

/// A repeat goes into a numbered folder. It keeps its name, so the deny list still knows it.
fn unique(path: String, uses: &mut HashMap<String, usize>) -> String {
    let mut candidate = path.clone();
    while uses.contains_key(&candidate) {
        let count = uses.entry(path.clone()).or_default();
        *count += 1;
        candidate = format!("{count}/{path}");
    }
    uses.insert(candidate.clone(), 1);
    candidate
}
