//! Joins glyphs into spans: words in one style, on one line, with no wide gap between them.

use std::collections::HashSet;

use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::kurbo::{Affine, Point, Rect, Vec2};
use unicode_bidi::{BidiClass, BidiInfo, Level, bidi_class};
use unicode_normalization::UnicodeNormalization;

use super::scene::{Glyph, Scene};

// Distances are shares of the font's size.
const WORD_GAP: f64 = 0.14;
/// A wider gap may part two cells or columns.
const MAX_GAP: f64 = 0.7;
/// The same where the file has a space, which justified text stretches.
const MAX_SPACED_GAP: f64 = 1.3;
const MAX_OVERLAP: f64 = 0.7;
const MAX_BASELINE_STEP: f64 = 0.12;
const LINE_STEP: f64 = 0.6;

pub(super) struct Spans {
    pub all: Vec<Span>,
    /// From the page to a frame in which most of its text reads to the right, and y grows upward.
    pub to_upright: Affine,
    pub has_right_to_left: bool,
}

/// Its places are in the upright frame.
pub(super) struct Span {
    pub text: String,
    /// From the baseline up.
    pub bounds: Rect,
    pub size: f64,
    /// In degrees, against the clock.
    pub rotation: f64,
    /// How far a superscript lies above its line, or a subscript below.
    pub rise: f64,
    pub is_bold: bool,
    pub is_monospace: bool,
}

impl Spans {
    /// The lines in the order in which they are drawn.
    pub(super) fn plain_text(&self) -> String {
        let mut text = String::new();
        let mut previous: Option<&Span> = None;
        for span in &self.all {
            if let Some(previous) = previous.replace(span) {
                let size = previous.size.max(span.size);
                if (span.bounds.y0 - previous.bounds.y0).abs() > LINE_STEP * size {
                    text.push('\n');
                } else if (span.bounds.x0 - previous.bounds.x1).abs() > WORD_GAP * size {
                    text.push(' ');
                }
            }
            text.push_str(span.text.trim());
        }
        text
    }
}

pub(super) fn join(scene: &Scene, glyphs: &[&Glyph]) -> Spans {
    let to_upright = upright_frame(scene.page, glyphs);
    let has_right_to_left = glyphs.iter().any(|glyph| is_right_to_left(glyph.first_letter()));
    let mut glyphs = glyphs.to_vec();
    if has_right_to_left {
        sort_lines_from_left(&mut glyphs, to_upright);
    }
    let monospace = monospace_fonts(scene, &glyphs);
    let style = |glyph: &Glyph| (scene.fonts[glyph.font].is_bold, monospace[glyph.font]);

    let mut runs: Vec<Run<'_>> = Vec::new();
    let mut has_space = false;
    for glyph in glyphs {
        if glyph.is_space() {
            has_space = true;
            continue;
        }
        let is_joined = runs.last_mut().is_some_and(|run| {
            (has_right_to_left || style(run.last) == style(glyph)) && run.take(glyph, has_space)
        });
        if !is_joined {
            runs.push(Run { first: glyph, last: glyph, pieces: vec![Piece::Glyph(glyph)] });
        }
        has_space = false;
    }

    let mut all: Vec<Span> = Vec::new();
    let mut drawn = HashSet::new();
    for run in runs {
        let (is_bold, is_monospace) = style(run.first);
        let mut span = Span { is_bold, is_monospace, ..run.into_span(to_upright) };
        // A shadow or a false bold draws the same words again, a hair away.
        let cell = (span.bounds.origin().to_vec2() / span.size * 4.0).round();
        let key = |x: f64, y: f64| ((cell.x + x) as i64, (cell.y + y) as i64, span.text.clone());
        let steps = [-1.0, 0.0, 1.0];
        let is_repeat = span.text.len() > 2
            && steps.iter().any(|&x| steps.iter().any(|&y| drawn.contains(&key(x, y))));
        if is_repeat || span.text.is_empty() || !drawn.insert(key(0.0, 0.0)) {
            continue;
        }
        if let Some(previous) = all.last_mut() {
            relate(previous, &mut span);
        }
        all.push(span);
    }
    Spans { all, to_upright, has_right_to_left }
}

/// Keeps the space between two spans of a line, and notes a superscript or subscript.
fn relate(previous: &mut Span, span: &mut Span) {
    let gap = (span.bounds.x0 - previous.bounds.x1) / previous.size;
    let rise = span.bounds.y0 - previous.bounds.y0;
    if rise.abs() > LINE_STEP * previous.size.max(span.size) || !(-0.3..MAX_GAP).contains(&gap) {
        return;
    }
    if span.size < 0.85 * previous.size && rise.abs() > MAX_BASELINE_STEP * previous.size {
        span.rise = rise;
    }
    if gap > WORD_GAP && previous.rise == 0.0 {
        previous.text.push(' ');
    }
}

fn upright_frame(page: Rect, glyphs: &[&Glyph]) -> Affine {
    let mut counts = [0_usize; 4];
    for glyph in glyphs {
        let [x, y, ..] = glyph.to_page.as_coeffs();
        let direction =
            if x.abs() >= y.abs() { usize::from(x < 0.0) } else { 2 + usize::from(y < 0.0) };
        counts[direction] += 1;
    }
    let frames = [
        [1.0, 0.0, 0.0, -1.0, 0.0, page.height()],
        [-1.0, 0.0, 0.0, 1.0, page.width(), 0.0],
        [0.0, 1.0, 1.0, 0.0, 0.0, 0.0],
        [0.0, -1.0, -1.0, 0.0, page.height(), page.width()],
    ];
    let commonest = (0..frames.len()).rev().max_by_key(|&direction| counts[direction]);
    Affine::new(frames[commonest.unwrap_or(0)])
}

fn is_right_to_left(letter: char) -> bool {
    letter >= '\u{590}' && matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

/// Files draw a right-to-left line from either end, or a word at a time.
fn sort_lines_from_left(glyphs: &mut [&Glyph], to_upright: Affine) {
    let place = |glyph: &Glyph| to_upright * glyph.centre();
    for line in glyphs.chunk_by_mut(|a, b| (place(a).y - place(b).y).abs() < LINE_STEP * a.size()) {
        line.sort_by(|a, b| place(a).x.total_cmp(&place(b).x));
    }
}

/// For each font, whether its narrow letters are as wide as the rest. An OCR layer's font is such a
/// one, and is no sign of code.
fn monospace_fonts(scene: &Scene, glyphs: &[&Glyph]) -> Vec<bool> {
    #[derive(Clone, Default)]
    struct Widths {
        narrow: Option<f64>,
        broad: Option<f64>,
    }
    let mut fonts = vec![Widths::default(); scene.fonts.len()];
    for glyph in glyphs.iter().filter(|glyph| glyph.ink.alpha > 0.0) {
        match glyph.first_letter() {
            'i' | 'l' | 't' | 'I' | '.' | '(' => fonts[glyph.font].narrow = Some(glyph.advance),
            'a' | 'e' | 'm' | 'n' | 'o' | 'E' | 'O' => {
                fonts[glyph.font].broad = Some(glyph.advance)
            }
            _ => {}
        }
    }
    fonts.iter().map(|font| font.narrow.is_some() && font.narrow == font.broad).collect()
}

#[derive(Clone, Copy)]
enum Piece<'g> {
    Glyph(&'g Glyph),
    Space,
    /// A combining accent, for the piece before.
    Accent(char),
}

impl Piece<'_> {
    fn first_letter(self) -> char {
        match self {
            Self::Glyph(glyph) => glyph.first_letter(),
            Self::Space => ' ',
            Self::Accent(accent) => accent,
        }
    }

    fn write(self, text: &mut String) {
        let mut push = |letter: char| match letter {
            // A ligature or a presentation form would hide its word from a search.
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fd5}' => {
                text.extend(letter.nfkc());
            }
            '\u{ad}' => text.push('-'),
            // The bullets of the Symbol and Wingdings fonts.
            '\u{f0b7}' | '\u{f0a7}' => text.push('•'),
            _ if letter.is_control() => {}
            _ => text.push(letter),
        };
        match self {
            Self::Glyph(Glyph { letters: Some(BfString::String(letters)), .. }) => {
                letters.chars().for_each(push);
            }
            _ => push(self.first_letter()),
        }
    }
}

/// A span in the making.
struct Run<'g> {
    first: &'g Glyph,
    last: &'g Glyph,
    pieces: Vec<Piece<'g>>,
}

impl<'g> Run<'g> {
    /// Adds `glyph` if it continues the run.
    fn take(&mut self, glyph: &'g Glyph, has_space: bool) -> bool {
        let last = self.last;
        let size = last.size();
        let [x, y, ..] = last.to_page.as_coeffs();
        let along = Vec2::new(x, y) / (x * x + y * y).sqrt();
        let step = (glyph.origin() - last.end()) / size;
        let gap = step.dot(along);
        let is_on_line = step.cross(along).abs() < MAX_BASELINE_STEP;

        // TeX draws an accent, and then steps back to put its letter under it.
        if gap < -last.advance / 2.0
            && step.hypot() < 1.0
            && let Some(accent) = combining_form(last.first_letter())
        {
            self.pieces.pop();
            self.pieces.extend([Piece::Glyph(glyph), Piece::Accent(accent)]);
            self.last = glyph;
            return true;
        }
        if glyph.advance == 0.0 && step.hypot() < 1.0 {
            self.pieces.push(Piece::Glyph(glyph));
            return true;
        }
        let max_gap = if has_space { MAX_SPACED_GAP } else { MAX_GAP };
        let is_same_size = (glyph.size() / size - 1.0).abs() < 0.25;
        if !(is_on_line && is_same_size && (-MAX_OVERLAP..max_gap).contains(&gap)) {
            return false;
        }
        let is_overprint = gap < -0.8 * last.advance && glyph.letters == last.letters;
        if is_overprint {
            return true;
        }
        if gap > WORD_GAP || has_space && (gap > 0.03 || glyph.ink.alpha == 0.0) {
            self.pieces.push(Piece::Space);
        }
        self.pieces.push(Piece::Glyph(glyph));
        self.last = glyph;
        true
    }

    fn into_span(self, to_upright: Affine) -> Span {
        let mut text = String::with_capacity(self.pieces.len());
        in_reading_order(self.pieces).into_iter().for_each(|piece| piece.write(&mut text));
        if !text.is_ascii() {
            text = text.nfc().collect();
        }
        let [x, y, ..] = (to_upright * self.first.to_page).as_coeffs();
        let rotation = y.atan2(x).to_degrees().round().rem_euclid(360.0);
        let size = self.first.size();
        let start = to_upright * self.first.origin();
        let end = to_upright * self.last.end();
        let is_level = !(5.0..355.0).contains(&rotation);
        let (bounds, rotation) = if is_level {
            (Rect::new(start.x, start.y, end.x, start.y + size).abs(), 0.0)
        } else {
            let top = to_upright * self.first.to_page * Point::new(0.0, 1.0);
            (Rect::from_points(start, end).union_pt(top), rotation)
        };
        Span { text, bounds, size, rotation, rise: 0.0, is_bold: false, is_monospace: false }
    }
}

/// The order in which right-to-left text is shown is, near enough, its own inverse.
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

fn combining_form(accent: char) -> Option<char> {
    match accent {
        '`' => Some('\u{300}'),
        'ˆ' => Some('\u{302}'),
        'ˇ' => Some('\u{30c}'),
        '´' | '¨' | '¯' | '¸' | '˘'..='˝' => accent.nfkd().last(),
        _ => None,
    }
}
