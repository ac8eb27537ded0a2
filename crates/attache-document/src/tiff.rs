//! A TIFF file with several pages, such as a scan or a fax. Each page is a picture with no text.

use std::ops::RangeInclusive;

use attache_image::ImageError;
use attache_model::document::{
    Document, DocumentKind, Figure, FigureId, FileBytes, Overview, ParseError, Section,
};

pub(crate) fn open(file: FileBytes) -> Result<Box<dyn Document>, ParseError> {
    match attache_image::count_pages(&file) {
        0 => Err(ParseError::damaged("no page was found in it")),
        pages => Ok(Box::new(Tiff { file, pages })),
    }
}

struct Tiff {
    file: FileBytes,
    pages: usize,
}

impl Document for Tiff {
    fn overview(&self) -> Overview {
        Overview::new(DocumentKind::Tiff, self.pages)
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        _: usize,
    ) -> Result<Vec<Section>, ParseError> {
        Ok(numbers.map(|_| picture_section()).collect())
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        let draw = |figure: &FigureId| {
            attache_image::page_as_png(&self.file, figure.section.saturating_sub(1)).map_err(refuse)
        };
        figures.iter().map(draw).collect()
    }
}

/// A section that is one picture and nothing else.
pub(crate) fn picture_section() -> Section {
    let figure = Figure { after_lines: 0, caption: None, is_needed: true };
    Section { figures: vec![figure], ..Section::default() }
}

fn refuse(error: ImageError) -> ParseError {
    match error {
        ImageError::Corrupt { reason } => ParseError::damaged(reason),
        ImageError::PixelLimit { pixels, limit } => {
            ParseError::TooLarge { actual: pixels, limit, unit: "pixels on a page".to_owned() }
        }
        error => ParseError::failed(error),
    }
}
