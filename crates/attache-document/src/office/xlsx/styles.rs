//! What a cell's style does to it that the library does not apply.

use office_oxide::core::theme::{ColorRef, Theme};
use office_oxide::xlsx::numfmt::builtin_format_code;
use office_oxide::xlsx::{Cell, StyleSheet, XlsxDocument};

use crate::ink::{self, Rgb};
use crate::office::number::Format;
use crate::office::package::Package;
use crate::office::xml::Element;

#[derive(Debug, Clone, Default)]
pub(super) struct Style {
    pub(super) format: Option<Format>,
    pub(super) is_struck: bool,
    /// Its format is `;;;`, the usual way to blank a cell.
    pub(super) shows_nothing: bool,
    /// Its font has the colour of its fill.
    pub(super) blends_in: bool,
}

#[derive(Debug)]
pub(super) struct Styles(Vec<Style>);

impl Styles {
    pub(super) fn new(book: &XlsxDocument, package: &mut Package) -> Self {
        let Some(sheet) = &book.styles else { return Self(Vec::new()) };
        let main = package.main.clone();
        let theme = package.theme(&main);
        let plain_fonts = plain_fonts(&package.related_xml(&main, "styles").unwrap_or_default());
        let styles = sheet.cell_formats.iter().zip(0..).map(|(format, index)| {
            let code = sheet.number_format_override_for(index);
            let code =
                code.or_else(|| builtin_format_code(format.number_format_id)).unwrap_or_default();
            Style {
                format: Format::of(code),
                is_struck: sheet.font_for(index).is_some_and(|font| font.strike),
                shows_nothing: code.trim() == ";;;",
                // A format such as `[Red]0` overrides the font's colour.
                blends_in: !code.contains('[')
                    && blends_in(sheet, index, theme.as_ref(), &plain_fonts) == Some(true),
            }
        });
        Self(styles.collect())
    }

    pub(super) fn of(&self, cell: &Cell) -> Style {
        cell.style_index.and_then(|index| self.0.get(index as usize)).cloned().unwrap_or_default()
    }
}

/// Each font's colour, if that is black or white in a way that the library does not tell. Excel
/// leaves the automatic colour black on any fill.
fn plain_fonts(styles: &str) -> Vec<Option<Rgb>> {
    let Ok(styles) = Element::parse(styles) else { return Vec::new() };
    let colours =
        styles.find_all("fonts").into_iter().flat_map(|fonts| &fonts.children).map(|font| {
            let Some(colour) = font.child("color").filter(|colour| !colour.is_set("auto")) else {
                return Some(ink::BLACK);
            };
            match colour.number("indexed")? {
                0_u8 | 8 | 64 => Some(ink::BLACK),
                1 | 9 => Some(ink::WHITE),
                _ => None,
            }
        });
    colours.collect()
}

fn blends_in(
    sheet: &StyleSheet,
    index: u32,
    theme: Option<&Theme>,
    plain_fonts: &[Option<Rgb>],
) -> Option<bool> {
    let resolve = |colour: &ColorRef| colour.resolve_opt(theme).map(|colour| colour.0);
    let format = sheet.cell_formats.get(index as usize)?;
    let font = sheet.font_for(index).and_then(|font| resolve(font.color.as_ref()?));
    let font = font.or_else(|| *plain_fonts.get(format.font_index.unwrap_or(0) as usize)?)?;
    let fill = sheet.fill_for(index)?;
    let ground = match fill.solid_color() {
        Some(colour) => resolve(colour)?,
        // Black is the default, which some programs do not write.
        None if fill.pattern_type.as_deref() == Some("solid") => ink::BLACK,
        // The first fill of every workbook is the empty one.
        None if format.fill_index == Some(0) => ink::WHITE,
        None => return None,
    };
    Some(ink::are_alike(font, ground))
}
