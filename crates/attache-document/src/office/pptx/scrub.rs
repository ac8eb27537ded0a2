//! Edits the XML of slides before the library reads it: what the show leaves out goes, and
//! equations become text.

use std::collections::{HashMap, HashSet};

use attache_model::document::{HiddenKind, ParseError};
use office_oxide::core::opc::PartName;

use super::place;
use super::stage::{FULL_ALPHA, Stage, has_opaque_fill};
use crate::canvas::{Area, Canvas, Cover};
use crate::ink::Rgb;
use crate::markdown::Markdown;
use crate::office::package::Package;
use crate::office::xml::{Edits, Element};
use crate::office::{equation, gap};

/// What was learnt of a slide.
pub(super) struct Scrubbed {
    pub(super) part: PartName,
    /// The link to each chart, by the id and name of its frame.
    pub(super) charts: HashMap<(u32, String), String>,
    /// The slide's section, told so far of what was taken out.
    pub(super) markdown: Markdown,
}

/// Scrubs every slide with its notes, layout and master.
pub(super) fn scrub(package: &mut Package) -> Result<HashMap<PartName, Scrubbed>, ParseError> {
    let main = package.main.clone();
    let presentation = package.xml(&main)?;
    let slide_area = Element::parse(&presentation)?.child("sldSz").and_then(place::of_slide);
    let mut deck = Deck { package, slide_area, stages: HashMap::new() };

    let mut slides = HashMap::new();
    for part in deck.package.related(&main, "slide") {
        let mut slide = Scrubbed::new(&part);
        let layout = deck.package.related(&part, "slideLayout").pop();
        let mut stage = layout.map(|layout| deck.layout(&layout)).unwrap_or_default();
        deck.scrub(&part, deck.slide_area, &mut stage, &mut slide);
        for notes in deck.package.related(&part, "notesSlide") {
            deck.scrub(&notes, None, &mut Stage::default(), &mut slide);
        }
        slides.insert(part, slide);
    }
    Ok(slides)
}

impl Scrubbed {
    fn new(part: &PartName) -> Self {
        Self { part: part.clone(), charts: HashMap::new(), markdown: Markdown::default() }
    }
}

struct Deck<'a, 'file> {
    package: &'a mut Package<'file>,
    slide_area: Option<Area>,
    /// Of the layouts and masters that are scrubbed already.
    stages: HashMap<PartName, Stage>,
}

impl Deck<'_, '_> {
    fn layout(&mut self, layout: &PartName) -> Stage {
        self.template(layout, |deck| {
            let Some(master) = deck.package.related(layout, "slideMaster").pop() else {
                return Stage::default();
            };
            deck.template(&master, |deck| Stage::of_master(deck.package, &master))
        })
    }

    /// The stage that a layout or master leaves, when it is painted over `below`.
    fn template(&mut self, part: &PartName, below: impl FnOnce(&mut Self) -> Stage) -> Stage {
        if let Some(stage) = self.stages.get(part) {
            return stage.clone();
        }
        let mut stage = below(self);
        self.scrub(part, self.slide_area, &mut stage, &mut Scrubbed::new(part));
        self.stages.insert(part.clone(), stage.clone());
        stage
    }

    /// A part that cannot be checked is emptied, so that the library salvages nothing hidden.
    fn scrub(
        &mut self,
        part: &PartName,
        visible: Option<Area>,
        stage: &mut Stage,
        slide: &mut Scrubbed,
    ) {
        let source = self.package.xml(part).unwrap_or_default();
        let Ok(root) = Element::parse(&source) else {
            slide.markdown.gap(gap::DAMAGED);
            return self.package.replace(part, String::new());
        };
        stage.enter(&root);
        let targets = root.child("timing").map(|it| it.find_all("spTgt")).unwrap_or_default();
        let mut scrubber = Scrubber {
            package: self.package,
            part,
            source: &source,
            visible,
            animated: targets.iter().filter_map(|target| target.number("spid")).collect(),
            groups: Vec::new(),
            canvas: Canvas::new(),
            edits: Edits::default(),
            stage,
            slide,
        };
        let shapes = root.at(&["cSld", "spTree"]).map_or(&[][..], |tree| &tree.children);
        for shape in shapes {
            if scrubber.shape(shape) {
                scrubber.stage.paint(shape);
            }
        }
        let Scrubber { canvas, mut edits, stage, slide, .. } = scrubber;
        for shape in canvas.covered(&mut slide.markdown) {
            edits.remove(shape);
        }
        stage.placeholders = stage.placeholders.next(shapes);
        if let Some(edited) = edits.apply(&source) {
            self.package.replace(part, edited);
        }
    }
}

struct Scrubber<'a, 'file> {
    package: &'a mut Package<'file>,
    part: &'a PartName,
    source: &'a str,
    visible: Option<Area>,
    /// The ids of the shapes that come, go or move during the show.
    animated: HashSet<u32>,
    /// Those around the present shape, from the outermost.
    groups: Vec<&'a Element<'a>>,
    canvas: Canvas<&'a Element<'a>>,
    edits: Edits,
    stage: &'a mut Stage,
    slide: &'a mut Scrubbed,
}

impl<'a> Scrubber<'a, '_> {
    /// Says whether `shape` is drawn.
    fn shape(&mut self, shape: &'a Element<'a>) -> bool {
        let identity = identity(shape);
        let is_hidden = identity.is_some_and(|identity| identity.is_set("hidden"));
        let area = identity.and_then(|_| self.area(shape));
        let is_off_slide = self.visible.zip(area).is_some_and(|(a, b)| !a.touches(b));
        if is_hidden || is_off_slide {
            let kind = if is_hidden { HiddenKind::Shape } else { HiddenKind::OffPage };
            self.slide.markdown.hide(kind, 1);
            self.edits.remove(shape);
            return false;
        }
        if let Some(area) = area.filter(|_| shape.name() != "grpSp") {
            self.draw(shape, area);
        }
        match shape.name() {
            "grpSp" => {
                self.groups.push(shape);
                for member in &shape.children {
                    self.shape(member);
                }
                self.groups.pop();
            }
            "AlternateContent" => self.alternatives(shape),
            "sp" => self.text(shape, self.stage.ground(shape, !self.groups.is_empty())),
            "graphicFrame" => {
                let frame = identity.and_then(|it| {
                    Some((it.number("id")?, it.attribute("name").unwrap_or_default()))
                });
                let chart = shape.find("chart").and_then(|chart| chart.attribute("id"));
                self.slide.charts.extend(frame.zip(chart));
                self.text(shape, None);
            }
            _ => {}
        }
        true
    }

    /// Where `shape` lies on the slide.
    fn area(&self, shape: &Element) -> Option<Area> {
        let own = self.stage.placeholders.area(shape)?;
        self.groups.iter().rev().try_fold(own, |area, group| place::outside(area, group))
    }

    fn draw(&mut self, shape: &'a Element<'a>, area: Area) {
        let has_text = shape.name() == "graphicFrame" || !shape.paragraphs().trim().is_empty();
        if self.canvas.has_text_under(area) && self.is_opaque(shape) {
            let outline = place::properties(shape)
                .and_then(|it| it.child("prstGeom").or_else(|| it.child("custGeom")));
            let is_rectangle = outline.is_none_or(|outline| {
                matches!(outline.attribute("prst").as_deref(), Some("rect" | "roundRect"))
            });
            let mut ids =
                self.groups.iter().chain([&shape]).filter_map(|it| identity(it)?.number("id"));
            let is_animated = ids.any(|id| self.animated.contains(&id));
            self.canvas.add_cover(Cover {
                area,
                is_certain: is_rectangle && !place::is_turned(shape) && !is_animated,
                is_blank: !has_text && shape.name() == "sp",
            });
        }
        if has_text {
            self.canvas.add_text(shape, area);
        }
    }

    fn is_opaque(&mut self, shape: &Element) -> bool {
        let Some(image) = shape.at(&["blipFill", "blip"]) else {
            return shape.name() == "sp" && has_opaque_fill(shape);
        };
        let alpha = image.child("alphaModFix").and_then(|alpha| alpha.number("amt"));
        if alpha.unwrap_or(FULL_ALPHA) < FULL_ALPHA || image.child("clrChange").is_some() {
            return false;
        }
        let file = image.attribute("embed").and_then(|id| self.package.target(self.part, &id));
        file.is_some_and(|file| self.package.picture(&file).is_ok_and(|it| it.is_opaque()))
    }

    /// Keeps one form of a shape: the newer if it has text, and else the picture that stands for it.
    fn alternatives(&mut self, forms: &'a Element<'a>) {
        let with_text = forms.children.first().filter(|newer| newer.find("txBody").is_some());
        let Some(kept) = with_text.or(forms.children.last()) else { return };
        for other in forms.children.iter().filter(|other| other.span != kept.span) {
            self.edits.remove(other);
        }
        for shape in &kept.children {
            self.shape(shape);
        }
    }

    fn text(&mut self, shape: &Element, ground: Option<Rgb>) {
        for run in shape.find_all("p").into_iter().flat_map(|paragraph| &paragraph.children) {
            if run.name() == "m" {
                self.equations(run);
            } else if run
                .child("rPr")
                .is_some_and(|properties| self.stage.hides(properties, ground))
                && run.child("t").is_some_and(|words| !words.text().trim().is_empty())
            {
                self.slide.markdown.hide(HiddenKind::InvisibleText, 1);
                self.edits.remove(run);
            }
        }
    }

    fn equations(&mut self, run: &Element) {
        let text = equation::as_xml_text(run, self.source, &mut self.slide.markdown);
        self.edits.replace(run, format!("<a:r><a:t>{text}</a:t></a:r>"));
    }
}

fn identity<'a>(shape: &'a Element<'a>) -> Option<&'a Element<'a>> {
    shape.children.first()?.child("cNvPr")
}
