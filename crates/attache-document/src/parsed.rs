//! A document that is parsed whole when it is opened.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use attache_model::document::{Document, DocumentKind, FigureId, Overview, ParseError, Section};

use crate::markdown::Written;

/// Serves sections that are written already.
#[derive(Debug)]
pub(crate) struct Parsed {
    /// It starts with no outline, no members and nothing hidden.
    pub(crate) overview: Overview,
    sections: Vec<Written>,
}

impl Parsed {
    /// A picture is needed only where it first appears. With no sections, it gets one empty one.
    pub(crate) fn new(kind: DocumentKind, mut sections: Vec<Written>) -> Self {
        if sections.is_empty() {
            sections.push(Written::default());
        }
        let mut seen = HashSet::new();
        for Written { section, pictures } in &mut sections {
            for (figure, picture) in section.figures.iter_mut().zip(pictures) {
                figure.is_needed &= seen.insert(picture.clone());
            }
        }
        Self { overview: Overview::new(kind, sections.len()), sections }
    }

    fn section(&self, number: usize) -> Result<&Written, ParseError> {
        let written = number.checked_sub(1).and_then(|index| self.sections.get(index));
        written.ok_or_else(|| ParseError::failed(format!("it has no section {number}")))
    }

    fn picture(&self, FigureId { section, index }: FigureId) -> Result<Vec<u8>, ParseError> {
        let picture = self.section(section)?.pictures.get(index);
        let picture = picture.ok_or_else(|| ParseError::failed("it has no such picture"))?;
        Ok(picture.bytes().to_vec())
    }
}

impl Document for Parsed {
    fn overview(&self) -> Overview {
        self.overview.clone()
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        enough_bytes: usize,
    ) -> Result<Vec<Section>, ParseError> {
        let mut sections = Vec::new();
        let mut bytes = 0;
        for number in numbers {
            let section = &self.section(number)?.section;
            bytes += section.text.len();
            sections.push(section.clone());
            if bytes >= enough_bytes {
                break;
            }
        }
        Ok(sections)
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        figures.iter().map(|&figure| self.picture(figure)).collect()
    }
}
