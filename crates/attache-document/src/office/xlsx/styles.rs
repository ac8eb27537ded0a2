//! What a cell's style does to it that the library does not apply.

use office_oxide::core::theme::{ColorRef, Theme};
use office_oxide::xlsx::numfmt::builtin_format_code;
use office_oxide::xlsx::{Cell, StyleSheet, XlsxDocument};

use crate::office::colour;
use crate::office::sheet::Clock;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Style {
    pub(super) clock: Option<Clock>,
    /// Its format is `;;;`, the usual way to blank a cell.
    pub(super) shows_nothing: bool,
    /// Its font has the colour of its fill.
    pub(super) blends_in: bool,
}

#[derive(Debug)]
pub(super) struct Styles(Vec<Style>);

impl Styles {
    pub(super) fn new(book: &XlsxDocument, theme: Option<&Theme>) -> Self {
        let Some(sheet) = &book.styles else { return Self(Vec::new()) };
        let styles = sheet.cell_formats.iter().zip(0..).map(|(format, index)| {
            let code = sheet.number_format_override_for(index);
            let code =
                code.or_else(|| builtin_format_code(format.number_format_id)).unwrap_or_default();
            Style {
                clock: Clock::of(code),
                shows_nothing: code.trim() == ";;;",
                // A format such as `[Red]0` overrides the font's colour.
                blends_in: !code.contains('[') && blends_in(sheet, index, theme) == Some(true),
            }
        });
        Self(styles.collect())
    }

    pub(super) fn of(&self, cell: &Cell) -> Style {
        cell.style_index.and_then(|index| self.0.get(index as usize)).copied().unwrap_or_default()
    }
}

fn blends_in(sheet: &StyleSheet, index: u32, theme: Option<&Theme>) -> Option<bool> {
    let resolve = |colour: &ColorRef| colour.resolve_opt(theme).map(|colour| colour.0);
    let font = resolve(sheet.font_for(index)?.color.as_ref()?)?;
    let ground = match sheet.fill_for(index)?.solid_color() {
        Some(fill) => resolve(fill)?,
        // The first fill of every workbook is the empty one.
        None if sheet.cell_formats.get(index as usize)?.fill_index == Some(0) => colour::WHITE,
        None => return None,
    };
    Some(colour::are_alike(font, ground))
}
