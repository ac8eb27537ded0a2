//! Decides which glyphs a reader of the page could see.
//!
//! Plain colours and shapes settle nearly all. Where an image or a blend is involved, the page is
//! drawn, and a word counts as seen if its place in the picture is not blank.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Deref;

use attache_model::document::{Hidden, HiddenKind};
use hayro::kurbo::{Point, Rect};

use super::picture::Picture;
use super::redactions::{self, Redaction};
use super::scene::{Glyph, Ink, Mark, Rgb, Scene};

const PAPER: Rgb = [1.0; 3];
/// The least difference, in any channel, at which ink stands out from its ground.
const MIN_CONTRAST: f32 = 0.06;
/// The same for print in a scan, which must stand out from its noise too.
const MIN_SCAN_CONTRAST: f32 = 0.15;
/// Even heavy type inks no more of a word's middle than this.
const MAX_INK_SHARE: f32 = 0.75;
/// In points, on a page of ordinary size.
const MIN_SIZE: f64 = 1.5;
const ORDINARY_PAGE_SIDE: f64 = 800.0;
/// Where a glyph must be covered, as shares of its size. A line through it covers only one.
const PROBE_HEIGHTS: [f64; 3] = [0.15, 0.33, 0.5];
/// The share of a page that images fill, if invisible text over them is to pass for their OCR.
const MIN_SCAN_SHARE: f64 = 0.3;
/// The same for text under them, which may as well be something that they were put there to hide.
const MIN_COVERING_SCAN_SHARE: f64 = 0.8;
/// The page is cut into this many level strips, so that a glyph meets only the marks near it.
const STRIPS: usize = 128;

pub(super) struct Sight<'s> {
    pub shown: Vec<&'s Glyph>,
    /// Each hidden glyph's index in the scene.
    pub left_out: Vec<usize>,
    pub redactions: Vec<Redaction>,
    pub hidden: Hidden,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Shown,
    Hidden(HiddenKind),
    /// Only the picture can tell.
    Unsure,
    /// Not drawn, over what may be a scan.
    OverScan,
    /// Drawn, and then covered by what may be a scan.
    UnderScan,
}

const COVERED: Verdict = Verdict::Hidden(HiddenKind::CoveredText);
const INVISIBLE: Verdict = Verdict::Hidden(HiddenKind::InvisibleText);

pub(super) fn judge(scene: &Scene, draw: impl FnOnce() -> Picture) -> Sight<'_> {
    let stack = Stack::of(scene);
    let mut verdicts: Vec<_> = scene.glyphs.iter().map(|glyph| stack.judge(glyph)).collect();
    let picture = LazyCell::new(draw);
    settle_by_picture(&scene.glyphs, &mut verdicts, &picture);

    let judged = || scene.glyphs.iter().zip(verdicts.iter().copied());
    let shown = judged().filter(|&(_, verdict)| verdict == Verdict::Shown).map(|(glyph, _)| glyph);
    let shown: Vec<_> = shown.collect();
    // Flattened artwork draws a glyph once for each of the tiles that it is clipped to.
    let identity =
        |glyph: &Glyph| (glyph.first_letter(), glyph.origin().x as i64, glyph.origin().y as i64);
    let in_view: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| shown.iter().map(|glyph| identity(glyph)).collect());

    let mut left_out = Vec::new();
    let mut hidden = Hidden::default();
    hidden.add(HiddenKind::Shape, scene.hidden_layers);
    let mut previous = Verdict::Shown;
    for (index, (glyph, verdict)) in judged().enumerate().filter(|(_, (it, _))| !it.is_space()) {
        if let Verdict::Hidden(kind) = verdict {
            if in_view.contains(&identity(glyph)) {
                continue;
            }
            left_out.push(index);
            hidden.add(kind, usize::from(verdict != previous));
        }
        previous = verdict;
    }
    let stands_out = |mark| stack.stands_out(mark, &picture);
    let redactions = redactions::find(scene, &shown, &left_out, stands_out);
    Sight { shown, left_out, redactions, hidden }
}

/// Paints out what hidden glyphs leave in a picture: too faint to see, but not to be recovered.
pub(super) fn wipe_traces(scene: &Scene, sight: &Sight<'_>, picture: &mut Picture) {
    let stack = Stack::of(scene);
    for glyph in sight.left_out.iter().map(|&index| &scene.glyphs[index]) {
        if !glyph.is_ocr()
            && let Some(ground) = stack.colour_at(glyph.centre(), scene.marks.len())
        {
            let reach = Rect::new(-0.2, -0.3, glyph.advance + 0.2, 1.0);
            picture.flatten(ground, MIN_CONTRAST, glyph.to_page.transform_rect_bbox(reach));
        }
    }
}

/// A page's marks, by where they lie.
struct Stack<'s> {
    scene: &'s Scene,
    /// The indices of the marks that reach into each strip, in order.
    strips: Vec<Vec<usize>>,
    image_share: f64,
    min_size: f64,
}

impl<'s> Stack<'s> {
    fn of(scene: &'s Scene) -> Self {
        let mut stack = Self {
            scene,
            strips: vec![Vec::new(); STRIPS],
            image_share: scene.images().map(|area| area.area()).sum::<f64>() / scene.page.area(),
            min_size: MIN_SIZE * (scene.page.size().max_side() / ORDINARY_PAGE_SIDE).min(1.0),
        };
        for (index, mark) in scene.marks.iter().enumerate() {
            for strip in stack.strip(mark.region.bounds.y0)..=stack.strip(mark.region.bounds.y1) {
                stack.strips[strip].push(index);
            }
        }
        stack
    }

    fn strip(&self, y: f64) -> usize {
        ((y / self.scene.page.height() * STRIPS as f64) as usize).min(STRIPS - 1)
    }

    /// The marks at `point`, from the lowest: each one's index, itself, and its ink there.
    fn at(&self, point: Point) -> impl DoubleEndedIterator<Item = (usize, &'s Mark, Ink)> {
        self.strips[self.strip(point.y)].iter().filter_map(move |&index| {
            let mark = &self.scene.marks[index];
            Some((index, mark, mark.ink_at(point)?))
        })
    }

    /// The colour that the first `count` marks leave at `point`, if it can be told without drawing.
    fn colour_at(&self, point: Point, count: usize) -> Option<Rgb> {
        let mut colour = Some(PAPER);
        for (.., ink) in self.at(point).take_while(|&(index, ..)| index < count) {
            colour = ink.over(colour);
        }
        colour
    }

    /// Whether the finished page differs from the ground of the mark at `index`, where that lies.
    fn stands_out(&self, index: usize, picture: &impl Deref<Target = Picture>) -> bool {
        let area = self.scene.marks[index].region.bounds;
        let ground = self.colour_at(area.center(), index).unwrap_or(PAPER);
        match self.colour_at(area.center(), self.scene.marks.len()) {
            Some(colour) => difference(colour, ground) >= MIN_CONTRAST,
            None => picture.share_of(ground, MIN_CONTRAST, area) < 0.5,
        }
    }

    fn judge(&self, glyph: &Glyph) -> Verdict {
        if !self.scene.page.contains(glyph.centre()) {
            return Verdict::Hidden(HiddenKind::OffPage);
        }
        let size = glyph.size();
        let breadth = glyph.to_page.determinant().abs() / size;
        if glyph.is_clipped || size < self.min_size || breadth < self.min_size / 4.0 {
            return INVISIBLE;
        }
        if glyph.ink.alpha < MIN_CONTRAST {
            return self.as_ocr(glyph, Verdict::OverScan, MIN_SCAN_SHARE).unwrap_or(INVISIBLE);
        }
        let is_covered_at = |height| {
            let above = self.at(glyph.middle_at(height)).rev();
            above.take_while(|&(index, ..)| index >= glyph.marks_below).any(|it| it.2.is_opaque())
        };
        if PROBE_HEIGHTS.into_iter().all(is_covered_at) {
            let verdict = self.as_ocr(glyph, Verdict::UnderScan, MIN_COVERING_SCAN_SHARE);
            return verdict.unwrap_or(COVERED);
        }
        let mut verdict = INVISIBLE;
        for height in PROBE_HEIGHTS {
            match self.contrast(glyph, glyph.middle_at(height)) {
                Some(contrast) if contrast >= MIN_CONTRAST => return Verdict::Shown,
                Some(_) => {}
                None => verdict = Verdict::Unsure,
            }
        }
        verdict
    }

    /// How much the glyph changes the final colour at `point`, if that can be told without drawing.
    fn contrast(&self, glyph: &Glyph, point: Point) -> Option<f32> {
        let mut without = Some(PAPER);
        let mut marks = self.at(point).peekable();
        while let Some((.., ink)) = marks.next_if(|&(index, ..)| index < glyph.marks_below) {
            without = ink.over(without);
        }
        let mut with = glyph.ink.over(without);
        for (.., ink) in marks {
            without = ink.over(without);
            with = ink.over(with);
        }
        Some(difference(with?, without?))
    }

    /// Judges a glyph as the OCR of a scan, or gives `None` if no scan is at its place.
    fn as_ocr(&self, glyph: &Glyph, in_the_clear: Verdict, min_share: f64) -> Option<Verdict> {
        if self.image_share < min_share {
            return None;
        }
        let marks: Vec<_> = self.at(glyph.centre()).collect();
        let area = |mark: &Mark| mark.region.bounds.area();
        let images = marks.iter().filter(|(_, mark, _)| mark.is_image);
        let &(scan_index, scan, _) = images.max_by(|a, b| area(a.1).total_cmp(&area(b.1)))?;
        // A scan may come in layers. A box or a small image on top of it is a patch.
        let is_patched = marks.iter().any(|&(index, mark, ink)| {
            let is_layer = mark.is_image && (mark.mask.is_some() || area(mark) > area(scan) / 2.0);
            index > scan_index && ink.is_opaque() && !is_layer
        });
        Some(if is_patched { COVERED } else { in_the_clear })
    }
}

/// The most that two colours differ in any channel.
fn difference(colour: Rgb, other: Rgb) -> f32 {
    colour.into_iter().zip(other).map(|(one, other)| (one - other).abs()).fold(0.0, f32::max)
}

/// Leaves every verdict [`Verdict::Shown`] or [`Verdict::Hidden`].
fn settle_by_picture(
    glyphs: &[Glyph],
    verdicts: &mut [Verdict],
    picture: &impl Deref<Target = Picture>,
) {
    let is_print = LazyCell::new(|| picture.is_mostly_one_shade());
    let mut under_scan = Vec::new();
    let mut start = 0;
    let mut is_seen = true;
    while let Some(&verdict) = verdicts.get(start) {
        if matches!(verdict, Verdict::Shown | Verdict::Hidden(_)) {
            start += 1;
            continue;
        }
        let continues = |&next: &usize| {
            verdicts[next] == verdict && is_same_word(&glyphs[next - 1], &glyphs[next])
        };
        let end = start + 1 + (start + 1..glyphs.len()).take_while(continues).count();
        let word = &glyphs[start..end];
        // Spaces and stops have too little ink to find, so they go with the word before.
        if word
            .iter()
            .any(|glyph| glyph.first_letter().is_alphanumeric() || glyph.letters.is_none())
        {
            is_seen = match verdict {
                Verdict::Unsure => stands_out(word, picture),
                _ => picture.contrast_in(core_of(word)) >= MIN_SCAN_CONTRAST && *is_print,
            };
        }
        if verdict == Verdict::UnderScan {
            under_scan.extend(start..end);
        }
        let unseen = if verdict == Verdict::UnderScan { COVERED } else { INVISIBLE };
        verdicts[start..end].fill(if is_seen { Verdict::Shown } else { unseen });
        start = end;
    }

    // Text that mostly misses the print above it is not that print's OCR.
    let matches = under_scan.iter().filter(|&&index| verdicts[index] == Verdict::Shown).count();
    if matches * 4 < under_scan.len() * 3 {
        under_scan.into_iter().for_each(|index| verdicts[index] = COVERED);
    }
}

fn stands_out(word: &[Glyph], picture: &Picture) -> bool {
    let core = core_of(word);
    // Other print at its place gives contrast too, so its ground must differ from its own ink.
    let is_ground = |ink| picture.share_of(ink, MIN_CONTRAST, core) > MAX_INK_SHARE;
    let blends_in = word.len() > 2 && word[0].ink.colour.is_some_and(is_ground);
    let has_contrast = picture.contrast_in(core) >= MIN_CONTRAST;
    !blends_in && (has_contrast || word.iter().any(|glyph| glyph.lacks_shape))
}

fn is_same_word(glyph: &Glyph, next: &Glyph) -> bool {
    !glyph.is_space()
        && !next.is_space()
        && glyph.end().distance(next.origin()) < 0.2 * glyph.size()
}

/// The middle of a word, clear of the edges of a box that may have been painted over it.
fn core_of(word: &[Glyph]) -> Rect {
    let inset = if word.len() > 2 { 0.5 } else { 0.1 };
    let cores = word.iter().map(|glyph| {
        let core = Rect::new(glyph.advance * inset, 0.1, glyph.advance * (1.0 - inset), 0.5);
        glyph.to_page.transform_rect_bbox(core)
    });
    cores.reduce(|all, core| all.union(core)).unwrap_or_default()
}
