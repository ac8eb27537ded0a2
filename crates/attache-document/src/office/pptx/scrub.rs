//! Edits the XML of slides before the library reads it: what the show leaves out goes, and
//! equations become text.

use std::collections::HashMap;

use attache_model::document::{HiddenKind, ParseError};
use office_oxide::core::opc::PartName;

use super::stage::{Area, Stage};
use crate::markdown::Markdown;
use crate::office::colour::Rgb;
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
    let slide_area = Element::parse(&presentation)?.child("sldSz").and_then(Area::of_slide);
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
        let mut scrubber = Scrubber { source: &source, edits: Edits::default(), stage, slide };
        for shape in root.at(&["cSld", "spTree"]).iter().flat_map(|tree| &tree.children) {
            if scrubber.shape(shape, visible, false) {
                scrubber.stage.paint(shape);
            }
        }
        if let Some(edited) = scrubber.edits.apply(&source) {
            self.package.replace(part, edited);
        }
    }
}

struct Scrubber<'a> {
    source: &'a str,
    edits: Edits,
    stage: &'a mut Stage,
    slide: &'a mut Scrubbed,
}

impl Scrubber<'_> {
    /// Says whether `shape` stays. `visible` is the slide's area in the shape's coordinates.
    fn shape(&mut self, shape: &Element, visible: Option<Area>, is_in_group: bool) -> bool {
        let identity = shape.children.first().and_then(|properties| properties.child("cNvPr"));
        let is_hidden = identity.is_some_and(|identity| identity.is_set("hidden"));
        let area = identity.and(Area::of_shape(shape));
        let is_off_slide = visible.zip(area).is_some_and(|(a, b)| !a.touches(b));
        if is_hidden || is_off_slide {
            let kind = if is_hidden { HiddenKind::Shape } else { HiddenKind::OffPage };
            self.slide.markdown.hide(kind, 1);
            self.edits.remove(shape);
            return false;
        }
        match shape.name() {
            "grpSp" => {
                let visible = visible.and_then(|area| area.within(shape));
                for member in &shape.children {
                    self.shape(member, visible, true);
                }
            }
            "AlternateContent" => self.alternatives(shape, visible, is_in_group),
            "sp" => self.text(shape, self.stage.ground(shape, is_in_group)),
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

    /// Keeps one form of a shape: the newer if it has text, and else the picture that stands for it.
    fn alternatives(&mut self, forms: &Element, visible: Option<Area>, is_in_group: bool) {
        let with_text = forms.children.first().filter(|newer| newer.find("txBody").is_some());
        let Some(kept) = with_text.or(forms.children.last()) else { return };
        for other in forms.children.iter().filter(|other| other.span != kept.span) {
            self.edits.remove(other);
        }
        for shape in &kept.children {
            self.shape(shape, visible, is_in_group);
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
