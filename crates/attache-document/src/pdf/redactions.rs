//! Puts a mark where a box stands in place of words, so that the words around it do not close up.

use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::kurbo::{Affine, Rect};

use super::scene::{Glyph, Ink, Mark, Scene};
use super::visibility::Sight;

const MARK: &str = "[redacted]";
/// No channel of a black box is brighter.
const MAX_BLACK: f32 = 0.2;
/// A larger share of the page is a background.
const MAX_PAGE_SHARE: f64 = 0.6;
/// More boxes than this make a drawing.
const MAX_BOXES: usize = 500;
/// In points. A thinner box is a rule.
const MIN_SIDE: f64 = 4.0;
// These are shares of the font's size.
const MAX_LINE_HEIGHT: f64 = 2.2;
const MAX_SPACE: f64 = 0.8;
/// A shorter bar before some words is a bullet, or a key in a chart's legend.
const MIN_LEADING_BAR: f64 = 3.0;

/// A glyph that spells the mark, and is as wide as the words that it stands for.
pub(super) struct Redaction {
    glyph: Glyph,
    /// How many of the scene's glyphs come before it.
    place: usize,
}

/// `stands_out` tells whether the mark with some index can be told from its ground.
pub(super) fn find(
    scene: &Scene,
    shown: &[&Glyph],
    left_out: &[usize],
    stands_out: impl Fn(usize) -> bool,
) -> Vec<Redaction> {
    let hidden = || left_out.iter().map(|&index| (index, &scene.glyphs[index]));
    let may_be_box = |mark: &Mark| {
        let area = mark.region.bounds;
        area.size().min_side() >= MIN_SIDE
            && area.area() < MAX_PAGE_SHARE * scene.page.area()
            && (is_black(mark) || !left_out.is_empty())
    };
    let candidates = scene.marks.iter().enumerate().filter(|(_, mark)| may_be_box(mark));
    let (covers, bars): (Vec<_>, Vec<_>) = candidates
        .take(MAX_BOXES)
        .filter(|&(index, mark)| !has_label(index, mark, shown))
        .partition(|(_, mark)| hidden().any(|(_, glyph)| hides(mark, glyph)));
    let covers: Vec<_> = covers.into_iter().filter(|&(index, _)| stands_out(index)).collect();

    let mut found: Vec<Redaction> = Vec::new();
    for (place, glyph) in hidden() {
        if covers.iter().any(|(_, mark)| hides(mark, glyph))
            && !found.last_mut().is_some_and(|last| last.extend(glyph))
        {
            found.push(Redaction::new(glyph, 0.0, glyph.advance, place));
        }
    }
    for (index, bar) in bars.into_iter().filter(|(_, mark)| is_black(mark)) {
        let area = bar.region.bounds;
        let is_marked = found.iter().any(|it| area.contains(it.glyph.centre()));
        if !is_marked && stands_out(index) {
            found.extend(bar_in_line(area, scene, shown));
        }
    }
    found.sort_by_key(|redaction| redaction.place);
    found
}

/// The glyphs that are shown, with the marks among them.
pub(super) fn marked<'s>(scene: &Scene, sight: &'s Sight<'_>) -> Vec<&'s Glyph> {
    let mut redactions = sight.redactions.iter().peekable();
    let mut glyphs = Vec::new();
    for &glyph in &sight.shown {
        while let Some(next) = redactions.next_if(|it| it.place <= scene.index_of(glyph)) {
            glyphs.push(&next.glyph);
        }
        glyphs.push(glyph);
    }
    glyphs.extend(redactions.map(|redaction| &redaction.glyph));
    glyphs
}

impl Redaction {
    /// It reaches from `start` to `end` along the line of `model`, in that glyph's own space.
    fn new(model: &Glyph, start: f64, end: f64, place: usize) -> Self {
        let glyph = Glyph {
            letters: Some(BfString::String(MARK.to_owned())),
            to_page: model.to_page * Affine::translate((start, 0.0)),
            advance: end - start,
            ink: Ink { alpha: 1.0, ..model.ink },
            is_struck: false,
            ..*model
        };
        Self { glyph, place }
    }

    /// Stretches over `next` if that continues the line.
    fn extend(&mut self, next: &Glyph) -> bool {
        let from_page = self.glyph.to_page.inverse();
        let start = from_page * next.origin();
        let continues =
            start.y.abs() < 0.5 && (0.0..self.glyph.advance + MAX_SPACE).contains(&start.x);
        if continues {
            self.glyph.advance = self.glyph.advance.max((from_page * next.end()).x);
        }
        continues
    }
}

fn is_black(mark: &Mark) -> bool {
    let is_dark = |rgb: [f32; 3]| rgb.iter().all(|&channel| channel < MAX_BLACK);
    mark.ink.alpha > 0.9 && mark.ink.colour.is_some_and(is_dark)
}

/// A box with words on it is a banner, or says for itself what it stands for.
fn has_label(index: usize, mark: &Mark, shown: &[&Glyph]) -> bool {
    shown.iter().any(|glyph| {
        glyph.marks_below > index && mark.region.contains(glyph.centre()) && !glyph.is_space()
    })
}

/// What is neither black nor as low as a line is a panel or a picture that happens to lie there.
fn hides(mark: &Mark, glyph: &Glyph) -> bool {
    mark.ink_at(glyph.centre()).is_some()
        && !glyph.is_clipped
        && (is_black(mark) || mark.region.bounds.size().min_side() < MAX_LINE_HEIGHT * glyph.size())
}

/// A proper redaction takes the words out of the file, and leaves a bar beside those that remain.
fn bar_in_line(area: Rect, scene: &Scene, shown: &[&Glyph]) -> Option<Redaction> {
    let is_near = |glyph: &&&Glyph| {
        let reach = 2.0 * glyph.size();
        area.inflate(reach, reach).contains(glyph.centre()) && !glyph.is_space()
    };
    let neighbours = shown.iter().filter(is_near).filter_map(|&glyph| {
        let bar = glyph.to_page.inverse().transform_rect_bbox(area);
        let is_in_line = bar.y0 < 0.1 && bar.y1 > 0.55 && bar.height() < MAX_LINE_HEIGHT;
        let follows = bar.x0 > 0.0;
        let (gap, min_width) = if follows {
            (bar.x0 - glyph.advance, 1.2 * bar.height())
        } else {
            (-bar.x1, MIN_LEADING_BAR)
        };
        let place = scene.index_of(glyph) + usize::from(follows);
        (is_in_line && bar.width() > min_width && (-0.3..MAX_SPACE).contains(&gap))
            .then(|| (gap, Redaction::new(glyph, bar.x0, bar.x1, place)))
    });
    neighbours.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, redaction)| redaction)
}
