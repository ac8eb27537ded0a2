//! What an OpenDocument file's styles hide.

use std::collections::{HashMap, HashSet};
use std::iter;

use attache_model::document::HiddenKind;
use roxmltree::Node;

use crate::ink::Ink;
use crate::xml::ByName;

/// Styles may name each other as parents in a ring.
const MAX_ANCESTORS: usize = 32;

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
        let family = match node.name() {
            "p" | "h" => "paragraph",
            "span" | "a" => "text",
            "page" => "drawing-page",
            name @ ("section" | "table" | "table-row" | "table-cell") => name,
            _ => return None,
        };
        let named = |name: &str| self.by_family_and_name.get(&(family, name)).copied();
        let own = named(node.get("style-name")?);
        let line = iter::successors(own, |style| named(style.get("parent-style-name")?));
        line.take(MAX_ANCESTORS)
            .find_map(|style| style.children().find_map(|properties| properties.get(property)))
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
        if is_shape(node) || self.property(node, "fill").is_some_and(|fill| fill != "none") {
            ink.forget_ground();
        }
        if let Some(colour) = self.property(node, "background-color") {
            ink.set_ground(colour);
        }
        if self.property(node, "use-window-font-color") == Some("true") {
            ink.set_text("automatic");
        } else if let Some(colour) = self.property(node, "color") {
            ink.set_text(colour);
        }
        ink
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

    /// The properties that give a slide's size.
    pub(super) fn page_layout(&self, slide: Node) -> Option<Node<'a, 'a>> {
        let named = |kind, name| self.shared.all(kind).find(|node| node.get("name") == Some(name));
        let master = named("master-page", slide.get("master-page-name")?)?;
        named("page-layout", master.get("page-layout-name")?)?.child("page-layout-properties")
    }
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
