//! As much of CSS as decides whether text can be seen.

use std::collections::HashMap;

use simplecss::Selector;

use super::element::{Element, attribute};
use crate::ink::Ink;

/// Text no taller than this many pixels cannot be read.
const MAX_UNREADABLE_PIXELS: f32 = 2.0;
/// A box that is moved left or up by this many pixels is out of sight.
const OFF_PAGE_PIXELS: f32 = 999.0;
const DEFAULT_FONT_PIXELS: f32 = 16.0;

/// The rules that hold on any screen, least specific first.
pub(super) struct StyleSheet<'a>(Vec<(Selector<'a>, &'a str)>);

impl<'a> StyleSheet<'a> {
    /// Takes CSS with no comments. simplecss is given only the selectors, because it drops the rest
    /// of a rule at the first value that it does not know.
    pub(super) fn parse(css: &'a str) -> Self {
        let mut rules = Vec::new();
        let mut skipped_depth = 0_usize;
        for chunk in css.split('}') {
            let mut pieces = chunk.rsplit('{');
            let declarations = pieces.next().unwrap_or("");
            let Some(selectors) = pieces.next() else {
                skipped_depth = skipped_depth.saturating_sub(1);
                continue;
            };
            for opening in pieces.rev() {
                skipped_depth += usize::from(skipped_depth > 0 || !holds_on_any_screen(opening));
            }
            if skipped_depth == 0 {
                let selectors = after_statements(selectors).split(',').map(str::trim);
                rules.extend(selectors.filter_map(Selector::parse).map(|at| (at, declarations)));
            }
        }
        rules.sort_by_key(|(selector, _)| selector.specificity());
        Self(rules)
    }

    pub(super) fn style_of(&self, element: &Element) -> Style {
        let node = element.node();
        let mut style = HashMap::new();
        let older_forms = [
            ("color", "color"),
            ("text", "color"),
            ("bgcolor", "background-color"),
            ("background", "background-image"),
        ];
        for (name, property) in older_forms {
            style.extend(attribute(node, name).map(|value| (property.to_owned(), value)));
        }
        let inline = without_comments(&attribute(node, "style").unwrap_or_default());
        let matching = self.0.iter().filter(|(selector, _)| selector.matches(element));
        let blocks = matching.map(|(_, block)| *block).chain([inline.as_str()]);
        let mut declarations: Vec<_> =
            blocks.flat_map(|block| block.split(';')).filter_map(|it| it.split_once(':')).collect();
        declarations.sort_by_key(|(_, value)| value.contains('!'));
        for (property, value) in declarations {
            let property = match property.trim().to_ascii_lowercase() {
                shorthand if shorthand == "background" => "background-color".to_owned(),
                property => property,
            };
            let value = value.split('!').next().unwrap_or("");
            style.insert(property, value.trim().to_ascii_lowercase());
        }
        Style(style)
    }
}

fn holds_on_any_screen(at_rule: &str) -> bool {
    let words: Vec<_> = after_statements(at_rule).split_whitespace().collect();
    matches!(words[..], ["@media", "screen" | "all"] | ["@media", "only", "screen"])
}

/// Skips statements such as `@charset "utf-8";`.
fn after_statements(prelude: &str) -> &str {
    prelude.rsplit(';').next().unwrap_or("")
}

/// Mail programs also wrap a style sheet in the marks of an HTML comment, which CSS ignores.
pub(super) fn without_comments(css: &str) -> String {
    let mut kept = String::new();
    let mut rest = css;
    while let Some((before, comment)) = rest.split_once("/*") {
        kept.push_str(before);
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    (kept + rest).replace("<!--", "").replace("-->", "")
}

/// The properties that are set on one element.
pub(super) struct Style(HashMap<String, String>);

impl Style {
    pub(super) fn get(&self, property: &str) -> Option<&str> {
        self.0.get(property).map(String::as_str)
    }

    /// Whether nothing inside the element can be seen, whatever its own style.
    pub(super) fn hides_all(&self) -> bool {
        let is_clipped = ["overflow", "overflow-y"].iter().any(|it| self.get(it) == Some("hidden"));
        let is_flat = ["height", "max-height", "width", "max-width"]
            .iter()
            .any(|side| self.pixels(side, DEFAULT_FONT_PIXELS).is_some_and(|size| size <= 1.0));
        let is_off_page =
            ["left", "top", "margin-left", "margin-top", "text-indent"].iter().any(|side| {
                self.pixels(side, DEFAULT_FONT_PIXELS).is_some_and(|at| at <= -OFF_PAGE_PIXELS)
            });
        self.get("display") == Some("none")
            || self.pixels("opacity", 1.0).is_some_and(|opacity| opacity <= 0.0)
            || is_clipped && is_flat
            || is_off_page
    }

    /// A length, where `whole` is what `1em` and `100%` stand for. Other units count as pixels.
    fn pixels(&self, property: &str, whole: f32) -> Option<f32> {
        let value = self.get(property)?;
        let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
        let scale = match &value[number.len()..] {
            "" | "px" => 1.0,
            "pt" => 4.0 / 3.0,
            "%" => whole / 100.0,
            "em" => whole,
            _ => DEFAULT_FONT_PIXELS,
        };
        Some(number.parse::<f32>().ok()? * scale)
    }
}

/// What an element hands down, and one inside it may undo.
#[derive(Debug, Clone, Copy)]
pub(super) struct Inherited {
    ink: Ink,
    font_pixels: f32,
    pub(super) is_visible: bool,
}

impl Inherited {
    pub(super) const PAGE: Self =
        Self { ink: Ink::ON_WHITE, font_pixels: DEFAULT_FONT_PIXELS, is_visible: true };

    pub(super) fn with(mut self, style: &Style) -> Self {
        if let Some(colour) = style.get("color") {
            self.ink.set_text(colour);
        }
        for property in ["background-color", "background-image"] {
            self.ink.set_ground(style.get(property).unwrap_or("none"));
        }
        if style.get("font-size").is_some_and(|size| size != "inherit") {
            let size = style.pixels("font-size", self.font_pixels);
            self.font_pixels = size.unwrap_or(DEFAULT_FONT_PIXELS);
        } else if style.get("font").is_some() {
            self.font_pixels = DEFAULT_FONT_PIXELS;
        }
        match style.get("visibility") {
            Some("hidden" | "collapse") => self.is_visible = false,
            Some("visible") => self.is_visible = true,
            _ => {}
        }
        self
    }

    pub(super) fn shows_text(self) -> bool {
        self.is_visible && self.font_pixels > MAX_UNREADABLE_PIXELS && !self.ink.is_invisible()
    }
}
