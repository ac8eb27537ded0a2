//! Where a slide's shapes lie.

use crate::canvas::{Area, Extent};
use crate::office::xml::Element;

const UNITS_PER_POINT: f64 = 12_700.0;

pub(super) fn of_slide(size: &Element) -> Option<Area> {
    let extent = |name| Some(Extent { start: 0.0, length: points(size, name)? });
    Some(Area([extent("cx")?, extent("cy")?]))
}

/// Where `shape` lies, unless its layout decides that. A turned shape may reach anywhere within its
/// diagonal.
pub(super) fn of_shape(shape: &Element) -> Option<Area> {
    let Area([x, y]) = read(transform(shape)?, "off", "ext")?;
    if !is_turned(shape) {
        return Some(Area([x, y]));
    }
    let length = x.length.hypot(y.length);
    Some(Area([x, y].map(|it| Extent { start: it.start + (it.length - length) / 2.0, length })))
}

/// Takes a member's `area` out of the coordinates of `group`, unless that is turned or flipped.
pub(super) fn outside(area: Area, group: &Element) -> Option<Area> {
    let transform = transform(group)?;
    if is_turned(group) || transform.is_set("flipH") || transform.is_set("flipV") {
        return None;
    }
    let outer = read(transform, "off", "ext")?;
    let inner = read(transform, "chOff", "chExt")?;
    let map = |axis: usize| {
        let (own, outer, inner) = (area.0[axis], outer.0[axis], inner.0[axis]);
        let scale = outer.length / inner.length;
        let start = outer.start + (own.start - inner.start) * scale;
        scale.is_normal().then_some(Extent { start, length: own.length * scale })
    };
    Some(Area([map(0)?, map(1)?]))
}

pub(super) fn is_turned(shape: &Element) -> bool {
    transform(shape).and_then(|transform| transform.number::<i64>("rot")).unwrap_or(0) != 0
}

pub(super) fn properties<'a>(shape: &'a Element<'a>) -> Option<&'a Element<'a>> {
    shape.child("spPr").or_else(|| shape.child("grpSpPr"))
}

fn transform<'a>(shape: &'a Element<'a>) -> Option<&'a Element<'a>> {
    shape.child("xfrm").or_else(|| properties(shape)?.child("xfrm"))
}

fn read(transform: &Element, offset: &str, size: &str) -> Option<Area> {
    let (offset, size) = (transform.child(offset)?, transform.child(size)?);
    let extent = |start, length| {
        Some(Extent { start: points(offset, start)?, length: points(size, length)? })
    };
    Some(Area([extent("x", "cx")?, extent("y", "cy")?]))
}

fn points(element: &Element, attribute: &str) -> Option<f64> {
    Some(element.number::<f64>(attribute)? / UNITS_PER_POINT)
}

/// The places of a master's or a layout's placeholders, which those based on them inherit.
#[derive(Debug, Clone, Default)]
pub(super) struct Placeholders(Vec<(Role, Area)>);

impl Placeholders {
    /// Those among `shapes`, which are based on these.
    pub(super) fn next(&self, shapes: &[Element]) -> Self {
        Self(shapes.iter().filter_map(|shape| Role::of(shape).zip(self.area(shape))).collect())
    }

    pub(super) fn area(&self, shape: &Element) -> Option<Area> {
        of_shape(shape).or_else(|| {
            let role = Role::of(shape)?;
            let mut alike = self.0.iter().filter(|(other, _)| other.kind == role.kind);
            let same = alike.clone().find(|(other, _)| other.index == role.index);
            same.or_else(|| alike.next()).map(|&(_, area)| area)
        })
    }
}

#[derive(Debug, Clone)]
struct Role {
    kind: &'static str,
    index: Option<u32>,
}

impl Role {
    fn of(shape: &Element) -> Option<Self> {
        let placeholder = shape.children.first()?.at(&["nvPr", "ph"])?;
        let kind = match placeholder.attribute("type").as_deref() {
            Some("title" | "ctrTitle") => "title",
            Some("dt") => "date",
            Some("ftr") => "footer",
            Some("sldNum") => "number",
            _ => "body",
        };
        Some(Self { kind, index: placeholder.number("idx") })
    }
}
