//! What an OpenDocument file's styles hide.

use std::collections::{HashMap, HashSet};
use std::iter;

use attache_model::document::HiddenKind;
use roxmltree::Node;

use crate::ink::Ink;
use crate::xml::ByName;

/// Styles may name each other as parents in a ring.
const MAX_ANCESTORS: usize = 32;
/// The group of a style's properties that formats characters.
const LETTERS: &str = "text-properties";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill<'a> {
    Nothing,
    Colour(&'a str),
    Gradient,
    /// A hatch, a picture, or anything translucent.
    Other,
}

pub(super) struct Styles<'a> {
    /// The root of `styles.xml`.
    shared: Node<'a, 'a>,
    by_family_and_name: HashMap<(&'a str, &'a str), Node<'a, 'a>>,
    hidden_layers: HashSet<&'a str>,
    used_masters: HashSet<&'a str>,
}

impl<'a> Styles<'a> {
    pub(super) fn new(shared: Node<'a, 'a>, content: Node<'a, 'a>) -> Self {
        let automatic = content.child("automatic-styles").into_iter().flat_map(|it| it.children());
        let automatic: Vec<_> = automatic.collect();
        let by_family_and_name = shared
            .all("style")
            .chain(automatic.iter().copied())
            .filter_map(|style| Some(((style.get("family")?, style.get("name")?), style)))
            .collect();
        let hidden_layers = shared.all("layer").filter(|layer| is_off_screen(layer.get("display")));
        let hidden_layers = hidden_layers.filter_map(|layer| layer.get("name")).collect();
        let used_masters = automatic.iter().filter_map(|style| style.get("master-page-name"));
        let used_masters = used_masters.chain(["Standard"]).collect();
        Self { shared, by_family_and_name, hidden_layers, used_masters }
    }

    /// A property of `node`'s style, or of the nearest style above it that sets it.
    pub(super) fn property(&self, node: Node, property: &str) -> Option<&'a str> {
        self.groups(self.style_of(node)).find_map(|group| group.get(property))
    }

    fn style_of(&self, node: Node) -> Option<Node<'a, 'a>> {
        let name = node.get("style-name")?;
        let family = match node.name() {
            "p" | "h" => "paragraph",
            "page" | "master-page" => "drawing-page",
            _ if is_shape(node) => {
                return self.named("graphic", name).or_else(|| self.named("presentation", name));
            }
            "span" | "a" => "text",
            name @ ("section" | "table" | "table-row" | "table-cell") => name,
            _ => return None,
        };
        self.named(family, name)
    }

    fn named(&self, family: &str, name: &str) -> Option<Node<'a, 'a>> {
        self.by_family_and_name.get(&(family, name)).copied()
    }

    /// The groups of properties of `style`, and then of each style above it.
    fn groups(&self, style: Option<Node<'a, 'a>>) -> impl Iterator<Item = Node<'a, 'a>> {
        let parent = |style: &Node<'a, 'a>| {
            self.named(style.get("family")?, style.get("parent-style-name")?)
        };
        iter::successors(style, parent).take(MAX_ANCESTORS).flat_map(|style| style.children())
    }

    /// How `node` is hidden with all that it holds, if it is.
    pub(super) fn hiding(&self, node: Node) -> Option<HiddenKind> {
        let is_marked = |node: Node| node.get("is-hidden") == Some("true");
        if is_shape(node) {
            let is_hidden = is_off_screen(node.get("display"))
                || node.get("layer").is_some_and(|layer| self.hidden_layers.contains(layer));
            return is_hidden.then_some(HiddenKind::Shape);
        }
        if node.name() == "table-row" && is_collapsed(node) {
            return Some(HiddenKind::Row);
        }
        let is_hidden = is_marked(node)
            || node.get("display") == Some("none")
            || matches!(self.property(node, "display"), Some("none" | "false"))
            || matches!(node.name(), "p" | "h") && node.all("hidden-paragraph").any(is_marked);
        is_hidden.then_some(HiddenKind::InvisibleText)
    }

    /// The colours inside `node`, given those around it.
    pub(super) fn ink(&self, node: Node, mut ink: Ink) -> Ink {
        let style = self.style_of(node);
        if is_shape(node) && node.name() != "text-box" {
            ink = Ink::default();
            if let Some(Fill::Colour(colour)) = self.fill(node) {
                ink.set_ground(colour);
            }
            return self.with_letters(style, ink);
        }
        if self.fill(node).is_some_and(|fill| fill != Fill::Nothing) {
            ink.forget_ground();
        }
        self.with_letters(style, self.with_shading(style, ink))
    }

    /// The colours inside a sheet's cell that has the style of this name.
    pub(super) fn cell_ink(&self, name: &str, ink: Ink) -> Ink {
        let style = self.named("table-cell", name);
        // A condition may give the cell another style.
        if self.groups(style).any(|group| group.name() == "map") {
            return Ink::default();
        }
        self.with_letters(style, self.with_shading(style, ink))
    }

    fn with_shading(&self, style: Option<Node<'a, 'a>>, mut ink: Ink) -> Ink {
        let mut groups = self.groups(style).filter(|group| group.name() != LETTERS);
        if let Some(colour) = groups.find_map(|group| group.get("background-color")) {
            ink.set_ground(colour);
        }
        ink
    }

    fn with_letters(&self, style: Option<Node<'a, 'a>>, mut ink: Ink) -> Ink {
        let groups = || self.groups(style).filter(|group| group.name() == LETTERS);
        let colour = groups().find_map(|group| match group.get("use-window-font-color") {
            Some("true") => Some("automatic"),
            _ => group.get("color"),
        });
        if let Some(colour) = colour {
            ink.set_text(colour);
        }
        if let Some(colour) = groups().find_map(|group| group.get("background-color")) {
            ink.set_highlight(colour);
        }
        if let Some(size) = groups().find_map(|group| points(group.get("font-size")?)) {
            ink.set_size(size);
        }
        ink
    }

    /// How a shape or a page is filled, if its style says.
    pub(super) fn fill(&self, node: Node) -> Option<Fill<'a>> {
        Some(match self.property(node, "fill")? {
            "none" => Fill::Nothing,
            _ if self.is_translucent(node) => Fill::Other,
            "solid" => self.property(node, "fill-color").map_or(Fill::Other, Fill::Colour),
            "gradient" => Fill::Gradient,
            _ => Fill::Other,
        })
    }

    pub(super) fn is_translucent(&self, node: Node) -> bool {
        let property = |name| {
            let mut groups = self.groups(self.style_of(node));
            groups.find_map(|group| group.get(name).filter(|_| group.name() != LETTERS))
        };
        ["opacity", "image-opacity"].into_iter().filter_map(property).any(|it| it != "100%")
            || property("opacity-name").is_some_and(|gradient| !gradient.is_empty())
    }

    /// The colour of a slide, if it is a plain one.
    pub(super) fn background(&self, slide: Node, master: Node) -> Option<&'a str> {
        let mut fills = self.fill(slide).into_iter().chain(self.fill(master));
        match fills.find(|&fill| fill != Fill::Nothing) {
            None => Some("white"),
            Some(Fill::Colour(colour)) => Some(colour),
            Some(_) => None,
        }
    }

    /// `sup` or `sub`, if `span` is raised or lowered. Without it, 10² would read as 102.
    pub(super) fn script_tag(&self, span: Node) -> Option<&'static str> {
        match self.property(span, "text-position")?.split_whitespace().next()? {
            "0%" => None,
            lowered if lowered == "sub" || lowered.starts_with('-') => Some("sub"),
            _ => Some("sup"),
        }
    }

    /// The colours of a text's pages. Their ground is known only if none is filled, and no shape
    /// lies behind the text.
    pub(super) fn page_ink(&self) -> Ink {
        let is_filled = |page: Node| {
            page.get("background-color").is_some_and(|it| !matches!(it, "transparent" | "#ffffff"))
                || page.child("background-image").is_some_and(|it| it.get("href").is_some())
        };
        let is_any_filled = self.shared.all("page-layout-properties").any(is_filled);
        let mut properties = self.by_family_and_name.values().flat_map(Node::children);
        let has_backdrop = properties.any(|it| it.get("run-through") == Some("background"));
        if is_any_filled || has_backdrop { Ink::default() } else { Ink::ON_WHITE }
    }

    /// The headers and footers of the page styles that a text uses.
    pub(super) fn margins(&self) -> Vec<Node<'a, 'a>> {
        let is_used =
            |master: &Node| master.get("name").is_some_and(|it| self.used_masters.contains(it));
        let parts = self.shared.all("master-page").filter(is_used).flat_map(|it| it.children());
        let is_margin =
            |part: &Node| ["header", "footer"].iter().any(|it| part.name().starts_with(it));
        parts.filter(is_margin).filter(|part| part.get("display") != Some("false")).collect()
    }

    pub(super) fn master(&self, slide: Node) -> Option<Node<'a, 'a>> {
        self.shared_part("master-page", slide.get("master-page-name")?)
    }

    /// The properties that give the size of a master's slides.
    pub(super) fn page_layout(&self, master: Node) -> Option<Node<'a, 'a>> {
        let layout = self.shared_part("page-layout", master.get("page-layout-name")?)?;
        layout.child("page-layout-properties")
    }

    fn shared_part(&self, kind: &'static str, name: &str) -> Option<Node<'a, 'a>> {
        self.shared.all(kind).find(|node| node.get("name") == Some(name))
    }
}

pub(super) fn points(length: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 4] =
        [("pt", 1.0), ("in", 72.0), ("cm", 72.0 / 2.54), ("mm", 72.0 / 25.4)];
    UNITS
        .iter()
        .find_map(|(unit, scale)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * scale))
}

pub(super) fn is_shape(node: Node) -> bool {
    node.tag_name().namespace() == Some("urn:oasis:names:tc:opendocument:xmlns:drawing:1.0")
}

/// Whether a row or a column is hidden, by hand or by a filter.
pub(super) fn is_collapsed(node: Node) -> bool {
    matches!(node.get("visibility"), Some("collapse" | "filter"))
}

fn is_off_screen(display: Option<&str>) -> bool {
    matches!(display, Some("none" | "printer"))
}
