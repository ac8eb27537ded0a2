//! Whether text can be made out against what is behind it.

use super::tokens::{Token, tokens};
use crate::ink::{self, Rgb};

/// The formatting of characters. Colours are numbers in the file's table, where 0 is none.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Letters {
    is_tiny: bool,
    colour: usize,
    highlight: usize,
    shading: Shading,
}

/// The formatting of a paragraph.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Paragraph {
    shading: Shading,
    is_in_table: bool,
    /// It is in a shape or an inner table, whose colour is not followed.
    has_unknown_ground: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Shading {
    colour: usize,
    has_pattern: bool,
}

/// The document's colours, and the shading of the table row that is being read.
#[derive(Debug, Default)]
pub(super) struct Palette {
    colours: Vec<Option<Rgb>>,
    /// Whether the page has a colour, or a shape may lie behind its text.
    has_backdrop: bool,
    cells: Vec<Shading>,
    /// Of the cell that the next `\cellx` defines.
    next_cell: Shading,
    row: Shading,
    column: usize,
}

impl Palette {
    pub(super) fn new(rtf: &[u8]) -> Self {
        let has_backdrop = tokens(rtf).any(|(token, spelling)| match token {
            Token::Word(b"background", _) | Token::Word(b"shpfblwtxt" | b"shpfhdr", Some(1)) => {
                true
            }
            _ => spelling == b"fBehindDocument",
        });
        Self { colours: colour_table(rtf), has_backdrop, ..Self::default() }
    }

    pub(super) fn apply(
        &mut self,
        word: &[u8],
        number: Option<i64>,
        letters: &mut Letters,
        paragraph: &mut Paragraph,
    ) {
        let number = number.and_then(|number| usize::try_from(number).ok()).unwrap_or(0);
        match word {
            // The size is in half points.
            b"fs" => letters.is_tiny = number > 0 && ink::is_tiny(number as f64 / 2.0),
            b"cf" => letters.colour = number,
            b"highlight" | b"cb" => letters.highlight = number,
            b"chcbpat" => letters.shading.colour = number,
            b"chshdng" => letters.shading.has_pattern = number > 0,
            b"pard" => *paragraph = Paragraph::default(),
            b"cbpat" => paragraph.shading.colour = number,
            b"shading" => paragraph.shading.has_pattern = number > 0,
            b"intbl" => paragraph.is_in_table = true,
            b"itap" => paragraph.has_unknown_ground = number > 1,
            b"trowd" => {
                self.cells.clear();
                self.row = Shading::default();
                self.next_cell = self.row;
            }
            b"trcbpat" => {
                self.row.colour = number;
                self.next_cell = self.row;
            }
            b"clcbpat" | b"clcbpatraw" => self.next_cell.colour = number,
            b"clshdng" => self.next_cell.has_pattern = number > 0,
            b"cellx" => self.cells.push(std::mem::replace(&mut self.next_cell, self.row)),
            b"cell" => self.column += 1,
            b"row" => self.column = 0,
            _ => {}
        }
    }

    pub(super) fn hides(&self, letters: Letters, paragraph: Paragraph, is_in_shape: bool) -> bool {
        let colour = self.colour(letters.colour);
        let (colour, ground) = match self.colour(letters.highlight) {
            // Text of the automatic colour turns white on dark shading, but not on a highlight.
            Some(highlight) => (colour.or(Some(ink::BLACK)), Some(highlight)),
            None => (colour, self.ground(letters, paragraph, is_in_shape)),
        };
        letters.is_tiny || colour.zip(ground).is_some_and(|(a, b)| ink::are_alike(a, b))
    }

    fn ground(&self, letters: Letters, paragraph: Paragraph, is_in_shape: bool) -> Option<Rgb> {
        const UNKNOWN: Shading = Shading { colour: 0, has_pattern: true };
        let holder = if is_in_shape || paragraph.has_unknown_ground {
            UNKNOWN
        } else if paragraph.is_in_table {
            self.cells.get(self.column).copied().unwrap_or(UNKNOWN)
        } else {
            Shading::default()
        };
        let layers = [letters.shading, paragraph.shading, holder];
        match layers.into_iter().find(|layer| layer.has_pattern || layer.colour > 0) {
            Some(layer) => self.colour(layer.colour).filter(|_| !layer.has_pattern),
            None => (!self.has_backdrop).then_some(ink::WHITE),
        }
    }

    fn colour(&self, number: usize) -> Option<Rgb> {
        *self.colours.get(number).filter(|_| number > 0)?
    }
}

fn colour_table(rtf: &[u8]) -> Vec<Option<Rgb>> {
    let table = tokens(rtf).skip_while(|(token, _)| *token != Token::Word(b"colortbl", None));
    let mut colours = Vec::new();
    let mut colour: Option<Rgb> = None;
    for (token, spelling) in table.take_while(|(token, _)| *token != Token::Close) {
        if let Token::Word(name, Some(value)) = token
            && let Some(channel) =
                ["red", "green", "blue"].iter().position(|it| it.as_bytes() == name)
        {
            colour.get_or_insert_default()[channel] = u8::try_from(value).unwrap_or(u8::MAX);
        }
        colours.extend(spelling.iter().filter(|&&byte| byte == b';').map(|_| colour.take()));
    }
    colours
}
