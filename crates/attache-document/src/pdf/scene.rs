//! What a page draws, in order. Places are in points from its top left corner, as it is shown.

use std::rc::Rc;

use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{FillRule, LumaData};
use hayro::kurbo::{Affine, BezPath, Line, PathEl, Point, Rect, Shape};

/// More rules than this make a drawing, which would be slow to search for every gap in its text.
const MAX_TABLE_RULES: usize = 10_000;

/// Red, green and blue, each from 0 to 1.
pub(super) type Rgb = [f32; 3];

#[derive(Default)]
pub(super) struct Scene {
    pub page: Rect,
    pub glyphs: Vec<Glyph>,
    pub fonts: Vec<Font>,
    /// Everything but text that is broad enough to cover a letter or to be its ground.
    pub marks: Vec<Mark>,
    /// Level and upright strokes.
    pub rules: Vec<Line>,
    /// The bounds of each shape that is as wide as it is high, and about as large as a letter.
    pub small_squares: Vec<Rect>,
    /// The bounds of each shape that has curves or slopes.
    pub drawings: Vec<Rect>,
    /// The index of the first glyph that an annotation draws.
    pub first_annotation_glyph: usize,
    /// How many stretches of content lie in layers that are off.
    pub hidden_layers: usize,
    pub has_unreadable_font: bool,
    /// Whether some text is left out because its codes mean nothing without their font.
    pub has_lost_font: bool,
}

impl Scene {
    pub(super) fn images(&self) -> impl Iterator<Item = Rect> {
        self.marks.iter().filter(|mark| mark.is_image).map(|mark| mark.region.bounds)
    }

    /// Where one of its own glyphs is in [`Self::glyphs`].
    pub(super) fn index_of(&self, glyph: &Glyph) -> usize {
        self.glyphs.element_offset(glyph).unwrap_or(self.glyphs.len())
    }

    /// Whether a rule cuts across the way from one point to the other.
    pub(super) fn has_rule_between(&self, from: Point, to: Point) -> bool {
        let path = Rect::from_points(from, to);
        let is_level = |area: Rect| area.width() > area.height();
        let mut rules = self.rules_in_text().map(|rule| Rect::from_points(rule.p0, rule.p1));
        rules.any(|rule| rule.overlaps(path) && is_level(rule) != is_level(path))
    }

    /// TeX draws an underscore as a short rule on the baseline.
    pub(super) fn has_underscore_between(&self, glyph: &Glyph, next: &Glyph) -> bool {
        let size = glyph.size();
        let gap = Rect::from_points(glyph.end(), next.origin()).inflate(0.0, 0.08 * size);
        self.rules_in_text().any(|rule| {
            gap.contains(rule.p0) && gap.contains(rule.p1) && rule.length() > 0.2 * size
        })
    }

    fn rules_in_text(&self) -> impl Iterator<Item = &Line> {
        self.rules.iter().take(MAX_TABLE_RULES)
    }

    /// What a viewer would show of these glyphs, and the text or the picture lacks.
    pub(super) fn gaps(&self, shown: &[&Glyph]) -> Vec<String> {
        let mut gaps = Vec::new();
        if self.has_lost_font {
            gaps.push("a font is lost, so its text cannot be read, even in the picture");
        } else if self.has_unreadable_font {
            gaps.push("a font could not be read, so its text may be missing or wrong");
        }
        if shown.iter().any(|glyph| glyph.lacks_shape) {
            gaps.push("a font is not in the file, so the page's picture lacks some of the text");
        }
        if has_unnamed_letters(shown) && !self.has_unreadable_font {
            gaps.push(
                "a font does not name its letters, so some text is only in the page's picture",
            );
        }
        gaps.into_iter().map(str::to_owned).collect()
    }
}

/// Whether more glyphs stand for no known letter than bullets would account for.
pub(super) fn has_unnamed_letters(shown: &[&Glyph]) -> bool {
    shown.iter().filter(|glyph| glyph.letters.is_none()).count() * 20 > shown.len()
}

pub(super) struct Glyph {
    pub letters: Option<BfString>,
    /// From a space in which it starts at the origin, is one unit in size, and reads along x.
    pub to_page: Affine,
    /// Its width, as a share of its size.
    pub advance: f64,
    /// An index in [`Scene::fonts`].
    pub font: usize,
    pub ink: Ink,
    /// How many of [`Scene::marks`] were drawn before it.
    pub marks_below: usize,
    pub is_clipped: bool,
    pub is_struck: bool,
    /// Whether the font at hand has nothing to draw for it.
    pub lacks_shape: bool,
}

impl Glyph {
    /// The point halfway along it, at this share of its size above the baseline.
    pub(super) fn middle_at(&self, height: f64) -> Point {
        self.to_page * Point::new(self.advance / 2.0, height)
    }

    pub(super) fn centre(&self) -> Point {
        self.middle_at(0.33)
    }

    pub(super) fn origin(&self) -> Point {
        self.to_page.translation().to_point()
    }

    pub(super) fn end(&self) -> Point {
        self.to_page * Point::new(self.advance, 0.0)
    }

    pub(super) fn size(&self) -> f64 {
        let [_, _, x, y, ..] = self.to_page.as_coeffs();
        (x * x + y * y).sqrt()
    }

    pub(super) fn first_letter(&self) -> char {
        let letter = match &self.letters {
            Some(BfString::Char(letter)) => Some(*letter),
            Some(BfString::String(letters)) => letters.chars().next(),
            None => None,
        };
        letter.unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    /// Of the glyphs that are shown, only a scan's OCR has no ink.
    pub(super) fn is_ocr(&self) -> bool {
        self.ink.alpha == 0.0
    }

    pub(super) fn is_space(&self) -> bool {
        self.first_letter().is_whitespace()
    }
}

#[derive(Default)]
pub(super) struct Font {
    pub is_bold: bool,
}

/// How something is painted.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ink {
    /// `None` for an image, a gradient or a pattern.
    pub colour: Option<Rgb>,
    pub alpha: f32,
    pub blend: Blend,
}

impl Ink {
    pub(super) fn is_opaque(self) -> bool {
        self.alpha > 0.97 && self.blend == Blend::Normal
    }

    /// The colour that it leaves on `ground`, if that can be told without drawing.
    pub(super) fn over(self, ground: Option<Rgb>) -> Option<Rgb> {
        if self.is_opaque() {
            return self.colour;
        }
        let (colour, ground) = self.colour.zip(ground)?;
        let blended: Rgb = match self.blend {
            Blend::Normal => colour,
            Blend::Multiply => std::array::from_fn(|channel| colour[channel] * ground[channel]),
            Blend::Other => return None,
        };
        Some(std::array::from_fn(|channel| {
            blended[channel] * self.alpha + ground[channel] * (1.0 - self.alpha)
        }))
    }
}

/// How ink mixes with its ground, from the simplest way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Blend {
    Normal,
    Multiply,
    /// Another mode, or through a mask.
    Other,
}

pub(super) struct Mark {
    pub region: Region,
    pub ink: Ink,
    pub is_image: bool,
    /// Where an image that lies over text lets it through.
    pub mask: Option<Mask>,
}

impl Mark {
    pub(super) fn ink_at(&self, point: Point) -> Option<Ink> {
        if !self.region.contains(point) {
            return None;
        }
        let share = self.mask.as_ref().map_or(1.0, |mask| mask.alpha_at(point));
        (share > 0.0).then_some(Ink { alpha: self.ink.alpha * share, ..self.ink })
    }
}

pub(super) struct Mask {
    pub from_page: Affine,
    pub alpha: LumaData,
}

impl Mask {
    fn alpha_at(&self, point: Point) -> f32 {
        let pixel = self.from_page * point;
        let index = pixel.y as usize * self.alpha.width as usize + pixel.x as usize;
        self.alpha.data.get(index).map_or(0.0, |&alpha| f32::from(alpha) / 255.0)
    }
}

/// The part of a rectangle that lies inside every one of some outlines.
#[derive(Clone)]
pub(super) struct Region {
    pub bounds: Rect,
    outlines: Vec<Rc<(BezPath, FillRule)>>,
}

impl Region {
    pub(super) fn new(bounds: Rect) -> Self {
        Self { bounds, outlines: Vec::new() }
    }

    pub(super) fn within_rect(&self, rect: Rect) -> Self {
        Self { bounds: self.bounds.intersect(rect), outlines: self.outlines.clone() }
    }

    pub(super) fn within_path(&self, path: &BezPath, rule: FillRule) -> Self {
        let mut region = self.within_rect(path.control_box());
        // A fill closes each part of a path, and `winding` does not.
        let mut closed = BezPath::new();
        for element in path.iter() {
            if matches!(element, PathEl::MoveTo(_)) && !closed.elements().is_empty() {
                closed.close_path();
            }
            closed.push(element);
        }
        if !closed.elements().is_empty() {
            closed.close_path();
        }
        region.outlines.push(Rc::new((closed, rule)));
        region
    }

    pub(super) fn contains(&self, point: Point) -> bool {
        self.bounds.contains(point)
            && self.outlines.iter().all(|outline| match &**outline {
                (path, FillRule::NonZero) => path.winding(point) != 0,
                (path, FillRule::EvenOdd) => path.winding(point) % 2 != 0,
            })
    }
}
