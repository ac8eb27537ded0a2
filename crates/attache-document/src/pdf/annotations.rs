//! A page's form values and comments, and the annotations that cover its text.

use attache_model::document::{Hidden, HiddenKind};
use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Line, Point, Rect};

use super::objects::{Layers, words};
use super::scene::{Rgb, Scene};
use super::visibility::Sight;
use super::{layout, spans};

const HIDDEN_FLAG: u32 = 1 << 1;
const NO_VIEW_FLAG: u32 = 1 << 5;
const PASSWORD_FLAG: u32 = 1 << 13;
const PUSH_BUTTON_FLAG: u32 = 1 << 16;
const MAX_FIELD_DEPTH: usize = 32;
const MAX_QUOTE_CHARS: usize = 120;

#[derive(Default)]
pub(super) struct Annotations<'a> {
    shown: Vec<Annotation<'a>>,
    /// How many have words, and are marked as hidden.
    hidden: usize,
    /// Boxes that the renderer does not draw: marks for redaction, and shapes with no appearance.
    pub covers: Vec<(Rect, Rgb)>,
    /// Where the renderer draws an annotation although its layer is off.
    pub switched_off: Vec<Rect>,
    /// Where an annotation that is off overlaps one that is drawn. The renderer draws both or
    /// neither, and the second may be there to cover something, so the picture is blank there.
    pub blanks: Vec<Rect>,
}

pub(super) struct Notes {
    pub markdown: String,
    pub hidden: Hidden,
}

impl<'a> Annotations<'a> {
    pub(super) fn of(page: &Page<'a>, layers: &Layers) -> Self {
        let mut all = Self::default();
        let Some(list) = page.raw().get::<Array<'_>>("Annots") else { return all };
        let to_page = page.initial_transform(true).to_kurbo();
        let mut drawn = Vec::new();
        for annotation in list.filter_iter().filter_map(|dict| Annotation::new(dict, to_page)) {
            let dict = &annotation.dict;
            let is_flagged = dict.get::<u32>("F").unwrap_or(0) & (HIDDEN_FLAG | NO_VIEW_FLAG) != 0;
            let is_off = dict.get("OC").is_some_and(|layer| layers.hides(&layer));
            if !is_flagged && dict.contains_key("AP") {
                let areas = if is_off { &mut all.switched_off } else { &mut drawn };
                areas.push(annotation.area);
            }
            if matches!(&*annotation.kind, b"Link" | b"Popup") {
                continue;
            }
            if is_flagged || is_off {
                all.hidden += usize::from(annotation.words().is_some());
            } else if let Some(colour) = annotation.cover_colour() {
                all.covers.extend(annotation.parts.iter().map(|&area| (area, colour)));
            } else {
                all.shown.push(annotation);
            }
        }
        all.blanks = all.switched_off.iter().filter_map(|&off| overlap(off, &drawn)).collect();
        all
    }

    /// The lines that strike words out, which the renderer draws only if they have an appearance.
    pub(super) fn strikes(&self) -> impl Iterator<Item = Line> {
        let struck = self.shown.iter().filter(|annotation| &*annotation.kind == b"StrikeOut");
        let parts = struck.flat_map(|annotation| &annotation.parts);
        parts.map(|part| Line::new((part.x0, part.center().y), (part.x1, part.center().y)))
    }

    /// Lists of the form's values and of the comments, without their authors.
    pub(super) fn notes(&self, scene: &Scene, sight: &Sight<'_>) -> Notes {
        let mut hidden = Hidden::default();
        hidden.add(HiddenKind::Shape, self.hidden);
        let mut fields = Vec::new();
        let mut comments = Vec::new();
        for annotation in &self.shown {
            let Some(words) = annotation.words() else { continue };
            let centre = annotation.area.center();
            let is_field = &*annotation.kind == b"Widget";
            if !annotation.area.overlaps(scene.page) || is_field && annotation.area.area() < 1.0 {
                hidden.add(HiddenKind::OffPage, 1);
            } else if self.covers.iter().any(|(area, _)| area.contains(centre))
                || annotation.may_repeat_hidden_text(scene, sight)
            {
                hidden.add(HiddenKind::Shape, 1);
            } else if is_field {
                fields.push(format!("- {}: {words}", annotation.field_name()));
            } else if let Some(quote) = annotation.quote(scene, sight) {
                comments.push(format!("- On \"{quote}\": {words}"));
            } else if !annotation.draws_its_words() {
                comments.push(format!("- {words}"));
            }
        }
        let lists = [("Form fields", fields), ("Comments", comments)].into_iter();
        let lists = lists.filter(|(_, lines)| !lines.is_empty());
        let lists = lists.map(|(title, lines)| format!("{title}:\n{}", lines.join("\n")));
        Notes { markdown: lists.collect::<Vec<_>>().join("\n\n"), hidden }
    }
}

/// The bounds of all that `area` shares with `others`.
fn overlap(area: Rect, others: &[Rect]) -> Option<Rect> {
    let shared = others.iter().map(|other| other.intersect(area));
    shared.filter(|part| !part.is_zero_area()).reduce(|all, part| all.union(part))
}

struct Annotation<'a> {
    dict: Dict<'a>,
    kind: Name<'a>,
    area: Rect,
    /// The lines of text that it marks, or else its whole area.
    parts: Vec<Rect>,
}

impl<'a> Annotation<'a> {
    fn new(dict: Dict<'a>, to_page: Affine) -> Option<Self> {
        let kind: Name<'_> = dict.get("Subtype")?;
        let area = to_page.transform_rect_bbox(dict.get::<object::Rect>("Rect")?.to_kurbo());
        let corners: Vec<f64> = dict.get("QuadPoints").unwrap_or_default();
        let quads = corners.as_chunks::<8>().0.iter().map(|&[x1, y1, x2, y2, x3, y3, x4, y4]| {
            let quad = Rect::from_points((x1, y1), (x2, y2)).union_pt((x3, y3)).union_pt((x4, y4));
            to_page.transform_rect_bbox(quad)
        });
        let parts = if corners.len() < 8 { vec![area] } else { quads.collect() };
        Some(Self { dict, kind, area, parts })
    }

    fn cover_colour(&self) -> Option<Rgb> {
        let is_bare =
            !self.dict.contains_key("AP") && self.dict.get::<f32>("CA").unwrap_or(1.0) > 0.9;
        match &*self.kind {
            b"Redact" => Some([0.0; 3]),
            b"Square" | b"Circle" if is_bare => self.colour("IC"),
            b"Highlight" if is_bare => self.colour("C").filter(|it| it.iter().sum::<f32>() < 0.2),
            _ => None,
        }
    }

    fn colour(&self, key: &str) -> Option<Rgb> {
        match self.dict.get::<Vec<f32>>(key)?[..] {
            [grey] => Some([grey; 3]),
            [red, green, blue] => Some([red, green, blue]),
            [cyan, magenta, yellow, black] => {
                Some([cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black)))
            }
            _ => None,
        }
    }

    fn marks_text(&self) -> bool {
        matches!(&*self.kind, b"Highlight" | b"Underline" | b"StrikeOut" | b"Squiggly")
    }

    fn draws_its_words(&self) -> bool {
        matches!(&*self.kind, b"FreeText" | b"Widget") && self.dict.contains_key("AP")
    }

    fn contains(&self, point: Point) -> bool {
        self.parts.iter().any(|part| part.contains(point))
    }

    /// A field's value is what its appearance spells, and a highlight often copies what it marks.
    fn may_repeat_hidden_text(&self, scene: &Scene, sight: &Sight<'_>) -> bool {
        let first = match (self.marks_text(), self.draws_its_words()) {
            (true, _) => 0,
            (_, true) => scene.first_annotation_glyph,
            _ => return false,
        };
        let mut candidates = sight.left_out.iter().filter(|&&index| index >= first);
        candidates.any(|&index| {
            let glyph = &scene.glyphs[index];
            // A long value that overflows its field can be scrolled into view.
            !glyph.is_clipped && self.contains(glyph.centre())
        })
    }

    fn quote(&self, scene: &Scene, sight: &Sight<'_>) -> Option<String> {
        if !self.marks_text() {
            return None;
        }
        let marked = sight.shown.iter().copied().filter(|glyph| self.contains(glyph.centre()));
        let text = layout::one_line(&spans::join(scene, &marked.collect::<Vec<_>>()));
        let mut quote: String = text.chars().take(MAX_QUOTE_CHARS).collect();
        if quote.len() < text.len() {
            quote.push('…');
        }
        (!quote.is_empty()).then_some(quote)
    }

    /// A comment's text, or a field's value.
    fn words(&self) -> Option<String> {
        if &*self.kind != b"Widget" {
            return self.dict.get("Contents").and_then(words);
        }
        let flags = self.inherited("Ff").and_then(Object::into_i32).unwrap_or(0).cast_unsigned();
        if flags & (PASSWORD_FLAG | PUSH_BUTTON_FLAG) != 0 {
            return None;
        }
        let value = self.inherited("V");
        match &*self.inherited("FT")?.into_name()? {
            b"Btn" => Some(match self.dict.get("AS").or(value).and_then(words).as_deref() {
                None | Some("Off") => "[ ]".to_owned(),
                Some("Yes" | "On") => "[x]".to_owned(),
                Some(choice) => format!("[x] {choice}"),
            }),
            b"Sig" => value.map(|_| "signed".to_owned()),
            _ => value.and_then(words).map(|value| self.label_of(&value).unwrap_or(value)),
        }
    }

    /// What a list shows for the choice that it stores as `value`.
    fn label_of(&self, value: &str) -> Option<String> {
        self.inherited("Opt")?.into_array()?.filter_iter::<Array<'_>>().find_map(|choice| {
            let mut pair = choice.iter::<Object<'_>>().map(words);
            if pair.next()?? == value { pair.next()? } else { None }
        })
    }

    /// The description that its tooltip shows, or else its name.
    fn field_name(&self) -> String {
        let name = ["TU", "T"].into_iter().find_map(|key| self.inherited(key).and_then(words));
        name.unwrap_or_else(|| "unnamed".to_owned())
    }

    fn inherited(&self, key: &str) -> Option<Object<'a>> {
        let lineage = std::iter::successors(Some(self.dict.clone()), |field| field.get("Parent"));
        lineage.take(MAX_FIELD_DEPTH).find_map(|field| field.get(key))
    }
}
