//! What colour is behind the text of a slide's shapes.

use std::collections::HashMap;

use office_oxide::core::opc::PartName;
use office_oxide::core::theme::{Theme, ThemeColorSlot};

use super::place::{Placeholders, properties};
use crate::canvas::Area;
use crate::ink::{self, Rgb};
use crate::office::package::Package;
use crate::office::xml::Element;

pub(super) const FULL_ALPHA: u32 = 100_000;
const FILLS: [&str; 6] = ["noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill"];

fn fill<'a>(properties: &'a Element<'a>) -> Option<&'a Element<'a>> {
    properties.children.iter().find(|child| FILLS.contains(&child.name()))
}

/// Whether `shape` has a fill that nothing shows through.
pub(super) fn has_opaque_fill(shape: &Element) -> bool {
    let styled = || shape.at(&["style", "fillRef"]).filter(|it| it.number("idx") != Some(0));
    properties(shape).and_then(fill).or_else(styled).is_some_and(|fill| {
        let is_clear = |alpha: &&Element| alpha.number::<u32>("val") < Some(FULL_ALPHA);
        matches!(fill.name(), "solidFill" | "gradFill" | "pattFill" | "fillRef")
            && !fill.find_all("alpha").iter().any(is_clear)
    })
}

/// What a master, then a layout, then a slide have painted so far.
#[derive(Debug, Clone, Default)]
pub(super) struct Stage {
    theme: Option<Theme>,
    /// The theme's name for each of the master's, such as `lt1` for `bg1`.
    aliases: HashMap<&'static str, String>,
    /// Known only if it is one plain colour.
    background: Option<Rgb>,
    /// `None` stands for a shape whose place is unknown.
    painted: Vec<Option<Area>>,
    pub(super) placeholders: Placeholders,
}

impl Stage {
    pub(super) fn of_master(package: &mut Package, master: &PartName) -> Self {
        Self { theme: package.theme(master), background: Some(ink::WHITE), ..Self::default() }
    }

    /// Takes the colours and the background of a master, layout or slide.
    pub(super) fn enter(&mut self, root: &Element) {
        if let Some(map) =
            root.child("clrMap").or_else(|| root.at(&["clrMapOvr", "overrideClrMapping"]))
        {
            let alias = |name| Some((name, map.attribute(name)?));
            self.aliases = ["bg1", "tx1", "bg2", "tx2"].into_iter().filter_map(alias).collect();
        }
        if let Some(background) = root.at(&["cSld", "bg"]) {
            /// A theme's first background is its plain one.
            const PLAIN: u32 = 1001;
            let themed =
                background.child("bgRef").filter(|style| style.number("idx") == Some(PLAIN));
            let plain = background.at(&["bgPr", "solidFill"]).or(themed);
            self.background = plain.and_then(|fill| self.colour(fill));
        }
    }

    /// Notes a shape of the slide's top level, if it covers what is behind it.
    pub(super) fn paint(&mut self, shape: &Element) {
        let is_painted = match shape.name() {
            "sp" => match properties(shape).and_then(fill) {
                Some(fill) => fill.name() != "noFill",
                None => shape.child("style").is_some(),
            },
            "pic" | "grpSp" | "graphicFrame" | "AlternateContent" => true,
            _ => false,
        };
        if is_painted {
            self.painted.push(self.placeholders.area(shape));
        }
    }

    /// The colour behind the text of `shape`, where that is certain.
    pub(super) fn ground(&self, shape: &Element, is_in_group: bool) -> Option<Rgb> {
        match properties(shape).and_then(fill) {
            Some(fill) if fill.name() == "solidFill" => self.colour(fill),
            Some(fill) if fill.name() != "noFill" => None,
            None if shape.child("style").is_some() => None,
            _ if is_in_group => None,
            _ => self
                .background
                .filter(|_| Area::is_clear_of(self.placeholders.area(shape), &self.painted)),
        }
    }

    /// Whether a run with these `properties` cannot be seen on `ground`.
    pub(super) fn hides(&self, properties: &Element, ground: Option<Rgb>) -> bool {
        if properties.number::<f64>("sz").is_some_and(|hundredths| ink::is_tiny(hundredths / 100.0))
        {
            return true;
        }
        // An outline or a shadow shows letters of any colour, and a link has its own.
        let is_outlined = properties.child("ln").is_some_and(|line| line.child("noFill").is_none());
        let has_effect =
            properties.child("effectLst").is_some_and(|list| !list.children.is_empty());
        if is_outlined || has_effect || properties.child("hlinkClick").is_some() {
            return false;
        }
        let highlight = properties.child("highlight");
        let ground = highlight.map_or(ground, |highlight| self.colour(highlight));
        let Some(fill) = fill(properties) else {
            let usual = self.themed("tx1").unwrap_or(ink::BLACK);
            return highlight.and(ground).is_some_and(|ground| ink::are_alike(usual, ground));
        };
        match fill.name() {
            "noFill" => true,
            "solidFill" if fill.find("alpha").and_then(|alpha| alpha.number("val")) == Some(0) => {
                true
            }
            "solidFill" => self.colour(fill).zip(ground).is_some_and(|(a, b)| ink::are_alike(a, b)),
            _ => false,
        }
    }

    /// The colour in `fill`, unless it is lightened, darkened or otherwise changed.
    fn colour(&self, fill: &Element) -> Option<Rgb> {
        let colour = fill.children.first().filter(|colour| colour.children.is_empty())?;
        let value = colour.attribute("val")?;
        match colour.name() {
            "srgbClr" => ink::from_hex(&value),
            "prstClr" if value == "white" => Some(ink::WHITE),
            "schemeClr" => self.themed(&value),
            _ => None,
        }
    }

    fn themed(&self, name: &str) -> Option<Rgb> {
        let slot = ThemeColorSlot::from_scheme_val(self.aliases.get(name).map_or(name, |it| it))?;
        Some(self.theme.as_ref()?.resolve_color(slot)?.0)
    }
}
