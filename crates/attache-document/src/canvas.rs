//! Where shapes lie on a slide, and whose text later shapes cover.

use attache_model::document::HiddenKind;

use crate::markdown::Markdown;

/// A text shape is divided into this many rows and columns, so that several covers add up.
const GRID: usize = 16;
/// A shape is larger than its words, so a box that hides them all leaves its edges bare.
const MIN_COVERED_SHARE: f64 = 2.0 / 3.0;
/// In points, as is the next.
const FIRST_LINE_HEIGHT: f64 = 36.0;
/// A rule, or an overlap within a shape's margin, hides no word.
const MAX_HARMLESS_OVERLAP: f64 = 6.0;

/// A rectangle, as its horizontal and its vertical extent in points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Area(pub(crate) [Extent; 2]);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) start: f64,
    pub(crate) length: f64,
}

impl Extent {
    /// It is negative if there is room between the two.
    fn overlap(self, other: Self) -> f64 {
        (self.start + self.length).min(other.start + other.length) - self.start.max(other.start)
    }

    /// For each of its [`GRID`] steps, whether the step's middle lies in `other`.
    fn steps_in(self, other: Self) -> [bool; GRID] {
        std::array::from_fn(|step| {
            let middle = self.start + self.length * (step as f64 + 0.5) / GRID as f64;
            (other.start..=other.start + other.length).contains(&middle)
        })
    }
}

impl Area {
    pub(crate) fn touches(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|(a, b)| a.overlap(b) >= 0.0)
    }

    /// Whether `area` surely touches none of `others`. `None` stands for an unknown place.
    pub(crate) fn is_clear_of(area: Option<Self>, others: &[Option<Self>]) -> bool {
        others.iter().all(|&other| area.zip(other).is_some_and(|(a, b)| !a.touches(b)))
    }

    fn may_hide_words_of(self, text: Self) -> bool {
        let mut axes = self.0.into_iter().zip(text.0);
        axes.all(|(own, text)| own.overlap(text) > MAX_HARMLESS_OVERLAP.min(text.length / 4.0))
    }

    fn first_line(self) -> Self {
        let [x, y] = self.0;
        Self([x, Extent { length: y.length.min(FIRST_LINE_HEIGHT), ..y }])
    }
}

/// Something opaque.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cover {
    pub(crate) area: Area,
    /// Whether it fills all of its area, all of the time. An oval or an animated box does not.
    pub(crate) is_certain: bool,
    /// Whether it is a plain shape with no text, as a redaction is.
    pub(crate) is_blank: bool,
}

/// The text shapes of a slide, each known by an `Id`. Shapes are added from back to front.
#[derive(Debug)]
pub(crate) struct Canvas<Id>(Vec<Text<Id>>);

#[derive(Debug)]
struct Text<Id> {
    id: Id,
    whole: Patch,
    /// A picture often fills the empty part of a large shape, below a line that stays in sight.
    first_line: Patch,
    is_in_doubt: bool,
}

impl<Id> Canvas<Id> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn add_text(&mut self, id: Id, area: Area) {
        let [whole, first_line] = [area, area.first_line()].map(Patch::new);
        self.0.push(Text { id, whole, first_line, is_in_doubt: false });
    }

    /// Whether a cover there would matter, which spares decoding most pictures.
    pub(crate) fn has_text_under(&self, area: Area) -> bool {
        self.0.iter().any(|text| area.may_hide_words_of(text.whole.area))
    }

    pub(crate) fn add_cover(&mut self, Cover { area, is_certain, is_blank }: Cover) {
        for text in self.0.iter_mut().filter(|text| area.may_hide_words_of(text.whole.area)) {
            text.is_in_doubt |= is_blank || area.may_hide_words_of(text.first_line.area);
            if is_certain {
                text.whole.cover(area);
                text.first_line.cover(area);
            }
        }
    }

    /// The shapes to leave out, which are counted in `markdown`.
    pub(crate) fn covered(self, markdown: &mut Markdown) -> Vec<Id> {
        let mut covered = Vec::new();
        for text in self.0 {
            if text.whole.is_mostly_covered() && text.first_line.is_mostly_covered() {
                covered.push(text.id);
            } else if text.is_in_doubt {
                markdown
                    .gap("a shape lies over some text, and any words that it hides are included");
            }
        }
        markdown.hide(HiddenKind::CoveredText, covered.len());
        covered
    }
}

#[derive(Debug)]
struct Patch {
    area: Area,
    is_covered: [[bool; GRID]; GRID],
}

impl Patch {
    fn new(area: Area) -> Self {
        Self { area, is_covered: Default::default() }
    }

    fn cover(&mut self, cover: Area) {
        let [columns, rows] = [0, 1].map(|axis| self.area.0[axis].steps_in(cover.0[axis]));
        for (cells, is_in_row) in self.is_covered.iter_mut().zip(rows) {
            for (cell, is_in_column) in cells.iter_mut().zip(columns) {
                *cell |= is_in_row && is_in_column;
            }
        }
    }

    fn is_mostly_covered(&self) -> bool {
        let covered = self.is_covered.as_flattened().iter().filter(|&&cell| cell).count();
        covered as f64 >= MIN_COVERED_SHARE * (GRID * GRID) as f64
    }
}
