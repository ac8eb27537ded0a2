//! Spells out a row of glyphs as a person would type it, so that a search finds it.

use hayro::hayro_interpret::hayro_cmap::BfString;
use unicode_bidi::{BidiClass, BidiInfo, Level, bidi_class};
use unicode_normalization::UnicodeNormalization;

use super::scene::Glyph;

#[derive(Clone, Copy)]
pub(super) enum Piece<'g> {
    Glyph(&'g Glyph),
    /// What the glyphs' places imply, such as a space or an accent.
    Letter(char),
}

impl<'g> Piece<'g> {
    pub(super) fn glyph(self) -> Option<&'g Glyph> {
        match self {
            Self::Glyph(glyph) => Some(glyph),
            Self::Letter(_) => None,
        }
    }

    pub(super) fn first_letter(self) -> char {
        match self {
            Self::Glyph(glyph) => glyph.first_letter(),
            Self::Letter(letter) => letter,
        }
    }
}

/// `pieces` are in order from the left.
pub(super) fn spell(pieces: Vec<Piece<'_>>) -> String {
    let mut text = String::with_capacity(pieces.len());
    for piece in in_reading_order(pieces) {
        match piece.glyph().and_then(|glyph| glyph.letters.as_ref()) {
            Some(BfString::String(letters)) => letters.chars().for_each(|it| push(&mut text, it)),
            _ => push(&mut text, piece.first_letter()),
        }
    }
    if text.is_ascii() {
        return text;
    }
    // A symbol with no name that stands alone before the words is a bullet.
    let rest = text.trim_start_matches(is_unnamed);
    if (1..=2).contains(&text[..text.len() - rest.len()].chars().count())
        && (rest.is_empty() || rest.starts_with(' '))
    {
        text = format!("•{rest}");
    }
    with_ff_restored(&text).nfc().collect()
}

/// Some writers name TeX's ligature of "ff" as the return key's arrow, which no word has in it.
fn with_ff_restored(text: &str) -> String {
    let mut parts = text.split('↵');
    let mut restored = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_in_word = restored.ends_with(|letter: char| letter.is_ascii_alphabetic())
            && part.starts_with(|letter: char| letter.is_ascii_lowercase() || letter == '-');
        restored.extend([if is_in_word { "ff" } else { "↵" }, part]);
    }
    restored
}

fn push(text: &mut String, letter: char) {
    match letter {
        // Ligatures, the joined forms of Arabic, and radicals that stand in for their ideographs.
        '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fd5}' => {
            text.extend(letter.nfkc());
        }
        '\u{ad}' => text.push('-'),
        // These have no shape, and tags can spell a whole message.
        '\u{200b}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}' => {}
        char::REPLACEMENT_CHARACTER if text.ends_with(letter) => {}
        _ if letter.is_control() => {}
        _ => text.push(letter),
    }
}

pub(super) fn is_unnamed(letter: char) -> bool {
    matches!(letter, '\u{e000}'..='\u{f8ff}' | char::REPLACEMENT_CHARACTER)
}

pub(super) fn is_right_to_left(letter: char) -> bool {
    letter >= '\u{590}' && matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

/// Whether it belongs to a script that puts no spaces between its words.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ff9f}')
}

pub(super) fn is_hangul(letter: char) -> bool {
    matches!(letter, '\u{ac00}'..='\u{d7a3}')
}

/// The reordering that shows right-to-left text is, near enough, its own inverse.
fn in_reading_order(pieces: Vec<Piece<'_>>) -> Vec<Piece<'_>> {
    let count = |test: fn(char) -> bool| pieces.iter().filter(|it| test(it.first_letter())).count();
    let right_to_left = count(is_right_to_left);
    if right_to_left == 0 {
        return pieces;
    }
    let is_mostly = right_to_left * 3 > count(char::is_alphabetic);
    let shown: String = pieces.iter().map(|piece| piece.first_letter()).collect();
    let bidi = BidiInfo::new(&shown, Some(if is_mostly { Level::rtl() } else { Level::ltr() }));
    let levels: Vec<_> = shown.char_indices().map(|(at, _)| bidi.levels[at]).collect();
    BidiInfo::reorder_visual(&levels).into_iter().map(|index| pieces[index]).collect()
}

pub(super) fn combining_form(accent: char) -> Option<char> {
    match accent {
        '`' => Some('\u{300}'),
        'ˆ' => Some('\u{302}'),
        'ˇ' => Some('\u{30c}'),
        '´' | '¨' | '¯' | '¸' | '˘'..='˝' => accent.nfkd().last(),
        _ => None,
    }
}
