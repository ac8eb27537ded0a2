//! Finds the words that are struck through.

use hayro::kurbo::{Line, Rect};

use super::letters::Piece;
use super::scene::Glyph;

/// Where a line strikes a glyph, as shares of its size above the baseline.
const HEIGHTS: [f64; 2] = [0.18, 0.48];
/// In points, how far from a glyph's centre such a line is looked for.
const REACH: f64 = 8.0;
/// The share of a line that crosses letters. With less it is part of a grid or a drawing.
const MIN_SHARE: f64 = 0.7;
/// More lines than this make a drawing.
const MAX_LINES: usize = 5000;

pub(super) fn mark(glyphs: &mut [Glyph], rules: impl Iterator<Item = Line>) {
    let mut from_top: Vec<_> = glyphs.iter().map(|glyph| glyph.centre().y).zip(0..).collect();
    from_top.sort_by(|a, b| a.0.total_cmp(&b.0));
    for rule in rules.take(MAX_LINES).map(|rule| Rect::from_points(rule.p0, rule.p1)) {
        if rule.width() <= rule.height() {
            continue;
        }
        let first = from_top.partition_point(|&(y, _)| y < rule.y0 - REACH);
        let near = from_top[first..].iter().take_while(|&&(y, _)| y < rule.y0 + REACH);
        let crossed: Vec<usize> =
            near.map(|&(_, index)| index).filter(|&index| crosses(rule, &glyphs[index])).collect();
        let width = |&index: &usize| glyphs[index].origin().distance(glyphs[index].end());
        if crossed.iter().map(width).sum::<f64>() > MIN_SHARE * rule.width() {
            crossed.into_iter().for_each(|index| glyphs[index].is_struck = true);
        }
    }
}

fn crosses(rule: Rect, glyph: &Glyph) -> bool {
    let [low, high] = HEIGHTS.map(|height| glyph.middle_at(height));
    (rule.x0..rule.x1).contains(&low.x) && (high.y..low.y).contains(&rule.y0)
}

/// Puts `~~` around each stretch of struck glyphs.
pub(super) fn with_tildes(pieces: Vec<Piece<'_>>) -> Vec<Piece<'_>> {
    const TILDES: [Piece<'_>; 2] = [Piece::Letter('~'); 2];
    let mut marked = Vec::with_capacity(pieces.len());
    // Where the stretch that is under way ends so far.
    let mut end = None;
    for piece in pieces {
        match (piece.glyph().map(|glyph| glyph.is_struck), end) {
            (Some(true), _) => {
                if end.is_none() {
                    marked.extend(TILDES);
                }
                end = Some(marked.len() + 1);
            }
            (Some(false), Some(at)) => {
                marked.splice(at..at, TILDES);
                end = None;
            }
            _ => {}
        }
        marked.push(piece);
    }
    if let Some(at) = end {
        marked.splice(at..at, TILDES);
    }
    marked
}
