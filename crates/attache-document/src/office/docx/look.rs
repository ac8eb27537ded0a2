//! How paragraphs and runs look once their styles are applied, and what lies behind them.

use std::collections::HashMap;

use office_oxide::docx::table::Shading;
use office_oxide::docx::{
    DocxDocument, Paragraph, ParagraphProperties, Run, RunProperties, Table, TableCell,
    VerticalAlign,
};

use super::scrub::stories;
use crate::ink::{self, Rgb};
use crate::office::inline::{Emphasis, Script};
use crate::office::package::Package;
use crate::office::xml::Element;

/// Word's outline level for text that is no heading.
const BODY_LEVEL: u8 = 9;

/// What text is drawn on. Where that is unknown, text of any colour stays.
#[derive(Debug, Clone, Copy)]
pub(super) enum Ground {
    Page,
    Filled(Rgb),
    Unknown,
}

impl Ground {
    pub(super) fn in_cell(self, table: &Table, cell: &TableCell) -> Self {
        let style = table.properties.as_ref().and_then(|table| table.style_id.as_deref());
        // Any other style may colour the cell or its text.
        if !matches!(style, None | Some("TableGrid" | "TableNormal")) {
            return Self::Unknown;
        }
        let shading = cell.properties.as_ref().and_then(|cell| cell.shading.as_deref());
        shading.and_then(Self::of_shading).unwrap_or(self)
    }

    fn of_shading(shading: &Shading) -> Option<Self> {
        match shading.pattern.as_deref() {
            None | Some("clear" | "nil") => {
                ink::from_hex(shading.fill.as_deref()?).map(Self::Filled)
            }
            Some(_) => Some(Self::Unknown),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ParagraphLook<'a> {
    pub(super) style: Option<&'a str>,
    pub(super) heading_level: Option<usize>,
    /// The id of its list, and its level in that.
    pub(super) list: Option<(u32, u8)>,
    pub(super) shading: Option<Ground>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RunLook {
    pub(super) emphasis: Emphasis,
    pub(super) is_hidden: bool,
    pub(super) is_tiny: bool,
    colour: Option<Rgb>,
    has_black_highlight: bool,
    shading: Option<Ground>,
}

impl RunLook {
    pub(super) fn blends_into(&self, ground: Ground, has_backdrop: impl FnOnce() -> bool) -> bool {
        // Text of the automatic colour turns white on dark shading, but not on a highlight.
        let Some(colour) = self.colour else { return self.has_black_highlight };
        match self.shading.unwrap_or(ground) {
            Ground::Page => ink::are_alike(colour, ink::WHITE) && !has_backdrop(),
            Ground::Filled(fill) => ink::are_alike(colour, fill),
            Ground::Unknown => false,
        }
    }
}

/// Resolves each style once.
pub(super) struct Looks<'a> {
    document: &'a DocxDocument,
    paragraphs: HashMap<Option<&'a str>, ParagraphLook<'a>>,
    /// By the paragraph's style and the run's own.
    runs: HashMap<[Option<&'a str>; 2], RunLook>,
}

impl<'a> Looks<'a> {
    pub(super) fn new(document: &'a DocxDocument) -> Self {
        Self { document, paragraphs: HashMap::new(), runs: HashMap::new() }
    }

    pub(super) fn paragraph(&mut self, paragraph: &'a Paragraph) -> ParagraphLook<'a> {
        let own = paragraph.properties.as_ref();
        let style = own.and_then(|own| own.style_id.as_deref());
        let styled = *self.paragraphs.entry(style).or_insert_with(|| {
            let heading_level = style.and_then(|style| level_by_name(self.document, style));
            let plain = ParagraphLook { style, heading_level, ..ParagraphLook::default() };
            let Some(styles) = &self.document.styles else { return plain };
            let named =
                ParagraphProperties { style_id: style.map(Into::into), ..Default::default() };
            with_paragraph(plain, &styles.effective_paragraph_properties(Some(&named)))
        });
        own.map_or(styled, |own| with_paragraph(styled, own))
    }

    pub(super) fn run(&mut self, paragraph_style: Option<&'a str>, run: &'a Run) -> RunLook {
        let document = self.document;
        let own = run.properties.as_ref();
        let style = own.and_then(|own| own.style_id.as_deref());
        let styled = *self.runs.entry([paragraph_style, style]).or_insert_with(|| {
            let Some(styles) = &document.styles else { return RunLook::default() };
            let named = RunProperties { style_id: style.map(Into::into), ..Default::default() };
            let properties = styles.effective_run_properties(paragraph_style, Some(&named));
            with_run(RunLook::default(), &properties, document)
        });
        own.map_or(styled, |own| with_run(styled, own, document))
    }
}

/// Some programs name a style as a heading and give it no outline level.
fn level_by_name(document: &DocxDocument, id: &str) -> Option<usize> {
    let style = document.styles.as_ref().and_then(|styles| styles.styles.get(id));
    let name = style.and_then(|style| style.name.as_deref()).unwrap_or(id).to_ascii_lowercase();
    if name == "title" { Some(1) } else { name.strip_prefix("heading")?.trim().parse().ok() }
}

fn with_paragraph<'a>(mut look: ParagraphLook<'a>, set: &ParagraphProperties) -> ParagraphLook<'a> {
    if let Some(level) = set.outline_level {
        look.heading_level = (level < BODY_LEVEL).then(|| usize::from(level) + 1);
    }
    if let Some(list) = &set.numbering_ref {
        look.list = Some((list.num_id, list.ilvl));
    }
    if let Some(shading) = &set.shading {
        look.shading = Ground::of_shading(shading);
    }
    look
}

fn with_run(mut look: RunLook, set: &RunProperties, document: &DocxDocument) -> RunLook {
    let emphasis = &mut look.emphasis;
    emphasis.is_bold = set.bold.unwrap_or(emphasis.is_bold);
    emphasis.is_italic = set.italic.unwrap_or(emphasis.is_italic);
    emphasis.is_struck = set.strike.max(set.dstrike).unwrap_or(emphasis.is_struck);
    emphasis.script = match set.vertical_align {
        Some(VerticalAlign::Superscript) => Script::Raised,
        Some(VerticalAlign::Subscript) => Script::Lowered,
        Some(VerticalAlign::Baseline) => Script::Normal,
        None => emphasis.script,
    };
    look.is_hidden = set.hidden.unwrap_or(look.is_hidden);
    if let Some(size) = set.font_size {
        look.is_tiny = size.0 > 0 && ink::is_tiny(f64::from(size.0) / 2.0);
    }
    if let Some(colour) = &set.color {
        look.colour = colour.resolve_opt(document.theme.as_ref()).map(|colour| colour.0);
    }
    if let Some(highlight) = set.highlight.as_deref() {
        look.has_black_highlight = highlight == "black";
    }
    look.shading = match set.highlight.as_deref() {
        Some("black") => Some(Ground::Filled(ink::BLACK)),
        Some("white") => Some(Ground::Filled(ink::WHITE)),
        None | Some("none") => {
            let fill = set.shading_fill.as_deref().and_then(ink::from_hex);
            fill.map(Ground::Filled).or(look.shading)
        }
        Some(_) => Some(Ground::Unknown),
    };
    look
}

/// Whether anything may lie between the white page and its text: a page colour, a shaded table, or
/// a shape or picture behind the text.
pub(super) fn has_backdrop(package: &mut Package) -> bool {
    stories(package).iter().any(|part| {
        let source = package.xml(part).unwrap_or_default();
        Element::parse(&source).is_ok_and(|root| holds_backdrop(&root, root.name() != "document"))
    })
}

/// All that floats in a header or footer lies behind the body, but a logo is too small to matter.
fn holds_backdrop(element: &Element, is_margin: bool) -> bool {
    /// Five centimetres, in Office's units.
    const MAX_LOGO_HEIGHT: u64 = 1_800_000;
    let is_coloured = |element: &Element, attribute| {
        let colour = element.attribute(attribute).and_then(|hex| ink::from_hex(&hex));
        colour.is_some_and(|colour| !ink::are_alike(colour, ink::WHITE))
    };
    let is_backdrop = match element.name() {
        "background" => is_coloured(element, "color"),
        "tblPr" | "tblPrEx" => {
            element.child("shd").is_some_and(|shading| is_coloured(shading, "fill"))
        }
        "anchor" => {
            let height = element.child("extent").and_then(|extent| extent.number("cy"));
            element.is_set("behindDoc") || is_margin && height > Some(MAX_LOGO_HEIGHT)
        }
        // A watermark of words is too faint to show white text.
        "shape" | "rect" | "roundrect" | "group" if element.child("textpath").is_none() => {
            element.attribute("style").is_some_and(|style| style.contains("z-index:-"))
        }
        _ => false,
    };
    is_backdrop || element.children.iter().any(|child| holds_backdrop(child, is_margin))
}
