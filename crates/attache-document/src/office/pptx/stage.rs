//! Where a slide's shapes lie, and what colour is behind their text.

use std::collections::HashMap;

use office_oxide::core::opc::PartName;
use office_oxide::core::theme::{Theme, ThemeColorSlot};

use crate::office::colour::{self, Rgb};
use crate::office::package::Package;
use crate::office::xml::Element;

const FILLS: [&str; 6] = ["noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill"];

/// A rectangle, as its horizontal and its vertical extent.
#[derive(Debug, Clone, Copy)]
pub(super) struct Area([Extent; 2]);

#[derive(Debug, Clone, Copy)]
struct Extent {
    start: f64,
    length: f64,
}

impl Area {
    pub(super) fn of_slide(size: &Element) -> Option<Self> {
        let extent = |name| Some(Extent { start: 0.0, length: size.number(name)? });
        Some(Self([extent("cx")?, extent("cy")?]))
    }

    /// Where `shape` lies, unless its layout decides that. A turned shape may reach anywhere within
    /// its diagonal.
    pub(super) fn of_shape(shape: &Element) -> Option<Self> {
        let transform = transform(shape)?;
        let Self([x, y]) = Self::read(transform, "off", "ext")?;
        if transform.number::<i64>("rot").unwrap_or(0) == 0 {
            return Some(Self([x, y]));
        }
        let length = x.length.hypot(y.length);
        Some(Self([x, y].map(|it| Extent { start: it.start + (it.length - length) / 2.0, length })))
    }

    /// This area in the coordinates of `group`'s members, unless the group is turned or flipped.
    pub(super) fn within(self, group: &Element) -> Option<Self> {
        let transform = transform(group)?;
        let is_turned = transform.number::<i64>("rot").unwrap_or(0) != 0;
        if is_turned || transform.is_set("flipH") || transform.is_set("flipV") {
            return None;
        }
        let outer = Self::read(transform, "off", "ext")?;
        let inner = Self::read(transform, "chOff", "chExt")?;
        let map = |axis: usize| {
            let (own, outer, inner) = (self.0[axis], outer.0[axis], inner.0[axis]);
            let scale = inner.length / outer.length;
            let start = inner.start + (own.start - outer.start) * scale;
            scale.is_normal().then_some(Extent { start, length: own.length * scale })
        };
        Some(Self([map(0)?, map(1)?]))
    }

    pub(super) fn touches(self, other: Self) -> bool {
        let mut axes = self.0.into_iter().zip(other.0);
        axes.all(|(a, b)| a.start <= b.start + b.length && b.start <= a.start + a.length)
    }

    fn read(transform: &Element, offset: &str, size: &str) -> Option<Self> {
        let (offset, size) = (transform.child(offset)?, transform.child(size)?);
        let extent = |start, length| {
            Some(Extent { start: offset.number(start)?, length: size.number(length)? })
        };
        Some(Self([extent("x", "cx")?, extent("y", "cy")?]))
    }
}

fn transform<'a>(shape: &'a Element<'a>) -> Option<&'a Element<'a>> {
    shape.child("xfrm").or_else(|| properties(shape)?.child("xfrm"))
}

fn properties<'a>(shape: &'a Element<'a>) -> Option<&'a Element<'a>> {
    shape.child("spPr").or_else(|| shape.child("grpSpPr"))
}

fn fill<'a>(properties: &'a Element<'a>) -> Option<&'a Element<'a>> {
    properties.children.iter().find(|child| FILLS.contains(&child.name()))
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
}

impl Stage {
    pub(super) fn of_master(package: &mut Package, master: &PartName) -> Self {
        Self { theme: package.theme(master), background: Some(colour::WHITE), ..Self::default() }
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
            self.painted.push(Area::of_shape(shape));
        }
    }

    /// The colour behind the text of `shape`, where that is certain.
    pub(super) fn ground(&self, shape: &Element, is_in_group: bool) -> Option<Rgb> {
        match properties(shape).and_then(fill) {
            Some(fill) if fill.name() == "solidFill" => self.colour(fill),
            Some(fill) if fill.name() != "noFill" => None,
            None if shape.child("style").is_some() => None,
            _ if is_in_group => None,
            _ => {
                let area = Area::of_shape(shape);
                let lies_behind =
                    |other: &Option<Area>| area.zip(*other).is_none_or(|(a, b)| a.touches(b));
                self.background.filter(|_| !self.painted.iter().any(lies_behind))
            }
        }
    }

    /// Whether a run with these `properties` cannot be seen on `ground`.
    pub(super) fn hides(&self, properties: &Element, ground: Option<Rgb>) -> bool {
        /// One point, in hundredths.
        const MAX_TINY_SIZE: u32 = 100;
        if properties.number::<u32>("sz").is_some_and(|size| size <= MAX_TINY_SIZE) {
            return true;
        }
        // An outline, a shadow or a highlight shows letters of any colour, and a link has its own.
        let is_outlined = properties.child("ln").is_some_and(|line| line.child("noFill").is_none());
        let has_effect =
            properties.child("effectLst").is_some_and(|list| !list.children.is_empty());
        if is_outlined
            || has_effect
            || ["highlight", "hlinkClick"].iter().any(|name| properties.child(name).is_some())
        {
            return false;
        }
        let Some(fill) = fill(properties) else { return false };
        match fill.name() {
            "noFill" => true,
            "solidFill" if fill.find("alpha").and_then(|alpha| alpha.number("val")) == Some(0) => {
                true
            }
            "solidFill" => {
                self.colour(fill).zip(ground).is_some_and(|(a, b)| colour::are_alike(a, b))
            }
            _ => false,
        }
    }

    /// The colour in `fill`, unless it is lightened, darkened or otherwise changed.
    fn colour(&self, fill: &Element) -> Option<Rgb> {
        let colour = fill.children.first().filter(|colour| colour.children.is_empty())?;
        let value = colour.attribute("val")?;
        match colour.name() {
            "srgbClr" => colour::from_hex(&value),
            "prstClr" if value == "white" => Some(colour::WHITE),
            "schemeClr" => {
                let slot =
                    ThemeColorSlot::from_scheme_val(self.aliases.get(&*value).unwrap_or(&value))?;
                Some(self.theme.as_ref()?.resolve_color(slot)?.0)
            }
            _ => None,
        }
    }
}
