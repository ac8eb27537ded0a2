//! Joins glyphs into spans: words on one line, with no wide gap and no rule between them.

use std::collections::HashSet;

use hayro::kurbo::{Affine, Point, Rect, Vec2};

use super::letters::{self, Piece, combining_form, is_right_to_left};
use super::scene::{Glyph, Scene};
use super::strikes;

// Distances are shares of the font's size.
pub(super) const WORD_GAP: f64 = 0.14;
/// A wider gap with no space in it may have a table's rule in it.
const MIN_RULED_GAP: f64 = 0.05;
/// Beside a wider gap, a rule parts two cells even if their letters touch it.
const MIN_CELL_GAP: f64 = 0.4;
/// A wider gap may part two cells or columns.
const MAX_GAP: f64 = 0.8;
/// The same where the file has a space, which justified text stretches.
const MAX_SPACED_GAP: f64 = 1.3;
const MAX_OVERLAP: f64 = 0.7;
const MAX_BASELINE_STEP: f64 = 0.12;
const LINE_STEP: f64 = 0.6;
/// A superscript or subscript is no larger than this.
const MAX_SCRIPT_SIZE: f64 = 0.85;

pub(super) struct Spans {
    pub all: Vec<Span>,
    /// From the page to a frame in which most of its text reads along x, and its lines follow along y.
    pub to_reading: Affine,
    pub has_right_to_left: bool,
}

/// Its places are in the reading frame.
pub(super) struct Span {
    pub text: String,
    /// From the top of its letters down to the baseline.
    pub bounds: Rect,
    pub size: f64,
    /// Its place in the order of drawing.
    pub order: usize,
    pub is_level: bool,
    pub is_bold: bool,
    pub is_monospace: bool,
    /// Whether it is a scan's OCR, whose sizes and fonts mean nothing.
    pub is_ocr: bool,
    pub has_script: bool,
    /// Whether the file draws a space after it, which `text` leaves out.
    pub ends_with_space: bool,
}

pub(super) fn join(scene: &Scene, glyphs: &[&Glyph]) -> Spans {
    let mut to_reading = upright_frame(glyphs);
    let count = |test: fn(char) -> bool| glyphs.iter().filter(|it| test(it.first_letter())).count();
    let right_to_left = count(is_right_to_left);
    let mut glyphs_in_order = glyphs.to_vec();
    if right_to_left > 0 {
        sort_lines_from_left(&mut glyphs_in_order, to_reading);
        if right_to_left * 2 > count(char::is_alphabetic) {
            to_reading = Affine::FLIP_X * to_reading;
        }
    }

    let monospace = monospace_fonts(scene, glyphs);
    let mut all: Vec<Span> = Vec::new();
    let mut drawn = HashSet::new();
    for run in runs(scene, &glyphs_in_order) {
        let span = run.into_span(scene, &monospace, to_reading, all.len());
        // A shadow or a false bold draws the same words again, a hair away.
        let cell = (span.bounds.origin().to_vec2() / span.size * 6.0).round();
        let key = |x: f64, y: f64| ((cell.x + x) as i64, (cell.y + y) as i64, span.text.len());
        let steps = [-1.0, 0.0, 1.0];
        let is_repeat = steps.iter().any(|&x| steps.iter().any(|&y| drawn.contains(&key(x, y))))
            && all.iter().any(|old| old.text == span.text && old.bounds.overlaps(span.bounds));
        if !is_repeat && !span.text.is_empty() {
            drawn.insert(key(0.0, 0.0));
            all.push(span);
        }
    }
    Spans { all, to_reading, has_right_to_left: right_to_left > 0 }
}

fn runs<'g>(scene: &Scene, glyphs: &[&'g Glyph]) -> Vec<Run<'g>> {
    let mut runs: Vec<Run<'_>> = Vec::new();
    let mut has_space = false;
    for &glyph in glyphs {
        if !glyph.is_space()
            && !runs.last_mut().is_some_and(|run| run.take(glyph, has_space, scene))
        {
            runs.push(Run::new(glyph));
        }
        has_space = glyph.is_space();
        if let Some(run) = runs.last_mut() {
            // A space on another line is that line's indentation.
            let is_near = glyph.origin().distance(run.last.end()) < LINE_STEP * glyph.size();
            run.ends_with_space = has_space && (is_near || run.ends_with_space);
        }
    }
    runs
}

/// Turns the page so that most of its text is level.
fn upright_frame(glyphs: &[&Glyph]) -> Affine {
    let mut counts = [0_usize; 4];
    for glyph in glyphs {
        let [x, y, ..] = glyph.to_page.as_coeffs();
        let quarter_turns = match (x.abs() >= y.abs(), x < 0.0, y < 0.0) {
            (true, false, _) => 0,
            (false, _, true) => 1,
            (true, true, _) => 2,
            (false, _, false) => 3,
        };
        counts[quarter_turns] += 1;
    }
    let commonest = (0..counts.len()).rev().max_by_key(|&turns| counts[turns]).unwrap_or(0);
    Affine::rotate(commonest as f64 * std::f64::consts::FRAC_PI_2)
}

/// Files draw a right-to-left line from either end, or a word at a time.
fn sort_lines_from_left(glyphs: &mut [&Glyph], to_upright: Affine) {
    let place = |glyph: &Glyph| to_upright * glyph.centre();
    for line in glyphs.chunk_by_mut(|a, b| (place(a).y - place(b).y).abs() < LINE_STEP * a.size()) {
        line.sort_by(|a, b| place(a).x.total_cmp(&place(b).x));
    }
}

/// For each font, whether its narrow letters are as wide as its broad ones.
fn monospace_fonts(scene: &Scene, glyphs: &[&Glyph]) -> Vec<bool> {
    let mut narrow = vec![None; scene.fonts.len()];
    let mut broad = narrow.clone();
    for glyph in glyphs {
        match glyph.first_letter() {
            'i' | 'l' | 't' | 'I' => narrow[glyph.font] = Some(glyph.advance),
            'a' | 'e' | 'm' | 'n' | 'o' | 'E' | 'O' => broad[glyph.font] = Some(glyph.advance),
            _ => {}
        }
    }
    narrow.iter().zip(broad).map(|(&narrow, broad)| broad.is_some() && narrow == broad).collect()
}

/// A span in the making.
struct Run<'g> {
    first: &'g Glyph,
    last: &'g Glyph,
    /// The latest glyph that stands on the baseline.
    base: &'g Glyph,
    /// The mark and the first piece of the superscript or subscript that is under way.
    script: Option<(char, usize)>,
    has_script: bool,
    ends_with_space: bool,
    pieces: Vec<Piece<'g>>,
}

impl<'g> Run<'g> {
    fn new(glyph: &'g Glyph) -> Self {
        let pieces = vec![Piece::Glyph(glyph)];
        Self {
            first: glyph,
            last: glyph,
            base: glyph,
            script: None,
            has_script: false,
            ends_with_space: false,
            pieces,
        }
    }

    /// Adds `glyph` if it continues the run.
    fn take(&mut self, glyph: &'g Glyph, has_space: bool, scene: &Scene) -> bool {
        let (last, base) = (self.last, self.base);
        let size = base.size().max(glyph.size());
        let along = direction(base);
        let gap = (glyph.origin() - last.end()).dot(along) / size;
        let rise = (glyph.origin() - base.origin()).cross(along) / size;
        let max_gap = if has_space { MAX_SPACED_GAP } else { MAX_GAP };
        if rise.abs() > LINE_STEP || !(-1.0..max_gap).contains(&gap) {
            return false;
        }

        // TeX draws an accent, and then steps back to put its letter under it.
        if gap < -last.advance / 2.0
            && let Some(accent) = combining_form(last.first_letter())
        {
            self.pieces.pop();
            self.pieces.extend([Piece::Glyph(glyph), Piece::Letter(accent)]);
            self.last = glyph;
            return true;
        }
        if glyph.advance == 0.0 {
            // From the left, a mark on a right-to-left word's last letter comes before that letter.
            if has_space && gap > WORD_GAP {
                self.pieces.push(Piece::Letter(' '));
                self.last = glyph;
            }
            self.pieces.push(Piece::Glyph(glyph));
            return true;
        }
        let is_overprint = gap < -0.8 * last.advance && glyph.letters == last.letters;
        if is_overprint && rise.abs() < MAX_BASELINE_STEP {
            return true;
        }
        let is_parted = if gap > MIN_CELL_GAP {
            scene.has_rule_between(last.centre(), glyph.centre())
        } else {
            let edge = last.centre() + (last.end() - last.origin()) / 2.0;
            !has_space
                && gap > MIN_RULED_GAP
                && scene.has_rule_between(edge, edge + along * gap * size)
        };
        if gap < -MAX_OVERLAP || is_parted || direction(glyph).dot(along) < 0.9 {
            return false;
        }

        let is_shifted = rise.abs() > MAX_BASELINE_STEP && !glyph.is_ocr();
        let is_script = is_shifted && glyph.size() < MAX_SCRIPT_SIZE * size;
        self.set_script(is_script.then_some(if rise > 0.0 { '^' } else { '_' }));
        let follows_note_mark = is_shifted && base.size() < MAX_SCRIPT_SIZE * size;
        if gap > WORD_GAP && !has_space && scene.has_underscore_between(last, glyph) {
            self.pieces.push(Piece::Letter('_'));
        } else if gap > WORD_GAP || follows_note_mark || has_space && (gap > 0.03 || glyph.is_ocr())
        {
            self.pieces.push(Piece::Letter(' '));
        }
        self.pieces.push(Piece::Glyph(glyph));
        self.last = glyph;
        if !is_script {
            self.base = glyph;
        }
        true
    }

    /// Writes scripts as TeX does, such as `m^2` and `x_{ij}`, so that 10² does not read as 102.
    fn set_script(&mut self, mark: Option<char>) {
        if self.script.map(|(mark, _)| mark) == mark {
            return;
        }
        if let Some((ended, start)) = self.script.take() {
            let follows_space = matches!(self.pieces.get(start), Some(Piece::Letter(' ')));
            let script = self.pieces.split_off(start + usize::from(follows_space));
            let is_plain =
                script.iter().all(|it| matches!(it.first_letter(), '®' | '™' | '*' | ' '));
            let is_long = script.len() > 1 && !is_plain;
            self.pieces.extend((!is_plain).then_some(Piece::Letter(ended)));
            self.pieces.extend(is_long.then_some(Piece::Letter('{')));
            self.pieces.extend(script);
            self.pieces.extend(is_long.then_some(Piece::Letter('}')));
            self.has_script |= !is_plain;
        }
        self.script = mark.map(|mark| (mark, self.pieces.len()));
    }

    fn into_span(mut self, scene: &Scene, monospace: &[bool], frame: Affine, order: usize) -> Span {
        self.set_script(None);
        let glyphs = || self.pieces.iter().filter_map(|piece| piece.glyph());
        let is_ocr = self.base.is_ocr();
        let size = self.base.size();
        let start = frame * self.first.origin();
        let end = frame * self.last.end();
        let is_level = (frame * direction(self.base).to_point()).x.abs() > 0.98;
        let bounds = if is_level {
            let baseline = (frame * self.base.origin()).y;
            Rect::new(start.x, baseline - 0.8 * size, end.x, baseline).abs()
        } else {
            Rect::from_points(start, end)
                .union_pt(frame * self.first.to_page * Point::new(0.0, 0.8))
        };
        Span {
            bounds,
            size,
            order,
            is_level,
            is_bold: glyphs().all(|glyph| scene.fonts[glyph.font].is_bold),
            is_monospace: !is_ocr && glyphs().all(|glyph| monospace[glyph.font]),
            is_ocr,
            has_script: self.has_script,
            ends_with_space: self.ends_with_space,
            text: letters::spell(strikes::with_tildes(self.pieces)),
        }
    }
}

fn direction(glyph: &Glyph) -> Vec2 {
    let [x, y, ..] = glyph.to_page.as_coeffs();
    Vec2::new(x, y) / (x * x + y * y).sqrt()
}
