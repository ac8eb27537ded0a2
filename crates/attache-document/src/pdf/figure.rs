//! Decides whether a page shows something that its text does not tell.

use hayro::kurbo::Rect;

use super::letters::is_unnamed;
use super::scene::{Glyph, Scene, has_unnamed_letters};
use super::spans::Spans;

/// The share of a page's height, at its top and at its bottom, where logos are.
const MARGIN: f64 = 0.14;
// These are shares of the page's area.
const MAX_LOGO: f64 = 0.04;
const MAX_ICON: f64 = 0.003;
const MIN_DRAWING: f64 = 0.01;
/// In points. A smaller shape is a bullet or a rounded corner, unless there are a great many.
const MAX_BULLET: f64 = 9.0;
const MAX_BULLETS: usize = 80;
const MIN_BARS: usize = 3;
/// In points.
const MIN_BAR_WIDTH: f64 = 4.0;
/// As a share of the size of its label.
const MIN_TICK_BOX: f64 = 0.55;
const MIN_FORMULA_SIGNS: usize = 4;

pub(super) fn is_needed(scene: &Scene, shown: &[&Glyph], spans: &Spans) -> bool {
    let has_only_shapes = spans.all.is_empty() && scene.images().count() + scene.drawings.len() > 0;
    has_only_shapes
        || scene.has_unreadable_font
        || has_unnamed_letters(shown)
        || has_image(scene)
        || has_drawing(scene, shown)
        || has_bars(scene, shown)
        || has_tick_box(scene, shown)
        || has_formula(spans)
}

fn is_in_body(scene: &Scene, area: Rect) -> bool {
    (MARGIN..1.0 - MARGIN).contains(&(area.center().y / scene.page.height()))
}

fn has_image(scene: &Scene) -> bool {
    let share = |area: Rect| area.area() / scene.page.area();
    // A scan or a figure may come in many strips.
    let in_body: f64 = scene.images().filter(|&area| is_in_body(scene, area)).map(share).sum();
    in_body > MAX_ICON || scene.images().any(|area| share(area) > MAX_LOGO)
}

fn has_drawing(scene: &Scene, shown: &[&Glyph]) -> bool {
    let is_large = |area: Rect| area.area() > MAX_LOGO * scene.page.area();
    let shapes = scene.drawings.iter().copied();
    let (small, large): (Vec<_>, Vec<_>) = shapes
        .filter(|&area| is_in_body(scene, area) || is_large(area))
        .partition(|area| area.size().max_side() < MAX_BULLET);
    if small.len() > MAX_BULLETS {
        return true;
    }
    // A few shapes with text in them are frames.
    let are_frames = large.len() <= 4 && large.iter().all(|&area| holds_text(area, shown));
    let extent = large.into_iter().reduce(|all, area| all.union(area)).unwrap_or_default();
    !are_frames && extent.area() > MIN_DRAWING * scene.page.area()
}

/// Coloured boxes with no text in them are a chart's bars.
fn has_bars(scene: &Scene, shown: &[&Glyph]) -> bool {
    let bars = scene.marks.iter().filter(|mark| {
        let area = mark.region.bounds;
        let is_pale = mark.ink.colour.is_some_and(|rgb| rgb.iter().all(|&channel| channel > 0.9));
        !mark.is_image
            && !is_pale
            && area.size().min_side() > MIN_BAR_WIDTH
            && area.size().max_side() > MAX_BULLET
            && !holds_text(area, shown)
    });
    bars.take(MIN_BARS).count() == MIN_BARS
}

/// An empty square or circle as large as the letters beside it is a tick box or a radio button.
fn has_tick_box(scene: &Scene, shown: &[&Glyph]) -> bool {
    scene.small_squares.iter().take(MAX_BULLETS).any(|&area| {
        let is_label = |glyph: &&Glyph| {
            area.inflate(2.0 * glyph.size(), 0.0).contains(glyph.centre())
                && area.height() > MIN_TICK_BOX * glyph.size()
        };
        shown.iter().any(is_label) && !holds_text(area, shown)
    })
}

fn holds_text(area: Rect, shown: &[&Glyph]) -> bool {
    shown.iter().any(|glyph| area.contains(glyph.centre()))
}

/// Mathematics loses its shape as text, and so do letters that have no name.
fn has_formula(spans: &Spans) -> bool {
    let is_sign = |letter: &char| {
        matches!(letter, '\u{2200}'..='\u{22ff}' | '\u{239b}'..='\u{23b3}' | '\u{1d400}'..='\u{1d7ff}')
            || is_unnamed(*letter)
    };
    let letters = || spans.all.iter().flat_map(|span| span.text.chars());
    spans.all.iter().any(|span| span.has_script && span.text.contains('='))
        || letters().filter(is_sign).count() >= MIN_FORMULA_SIGNS
        || letters().any(|letter| matches!(letter, '∑' | '∏' | '∫' | '√'))
}
