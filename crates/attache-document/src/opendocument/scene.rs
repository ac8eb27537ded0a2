//! What lies behind and in front of each shape of a slide.

use std::collections::{HashMap, HashSet};

use attache_model::document::HiddenKind;
use roxmltree::{Node, NodeId};

use super::source::Source;
use super::styles::{Fill, is_shape, points};
use crate::canvas::{Area, Canvas, Cover, Extent};
use crate::markdown::Markdown;
use crate::picture::Picture;
use crate::xml::ByName;

/// In points: how far a shape that states no size may grow with its text.
const OPEN_ENDED: f64 = 10_000.0;

#[derive(Debug, Default)]
pub(super) struct Scene<'a> {
    /// The shapes that are off the slide or covered. They are counted already.
    pub(super) unseen: HashSet<NodeId>,
    /// The slide's colour, for each shape that has nothing else behind its text.
    pub(super) grounds: HashMap<NodeId, &'a str>,
}

impl<'a> Scene<'a> {
    pub(super) fn of_slide(page: Node, source: &mut Source<'a>, markdown: &mut Markdown) -> Self {
        let master = source.styles.master(page);
        let visible = master.and_then(|master| page_area(source.styles.page_layout(master)?));
        let background = master.and_then(|master| source.styles.background(page, master));
        let animated: HashSet<_> =
            page.descendants().filter_map(|node| node.get("targetElement")).collect();
        let decorations = master.iter().flat_map(|&master| shapes(master, source));
        let decorations = decorations.filter(|&shape| is_painted(shape, source));
        let mut painted: Vec<_> = decorations.map(area).collect();

        let mut scene = Self::default();
        let mut canvas = Canvas::new();
        for shape in shapes(page, source) {
            let area = area(shape);
            if visible.zip(area).is_some_and(|(a, b)| !a.touches(b)) {
                markdown.hide(HiddenKind::OffPage, 1);
                scene.unseen.insert(shape.id());
                continue;
            }
            if is_painted(shape, source) {
                painted.push(area);
            } else if let Some(colour) = background.filter(|_| Area::is_clear_of(area, &painted)) {
                scene.grounds.insert(shape.id(), colour);
            }
            let Some(area) = area else { continue };
            let has_text = shape.child("object").is_some() || shape.all("p").any(has_words);
            if canvas.has_text_under(area) && is_opaque(shape, source) {
                let mut ids = shape.ancestors().filter_map(|node| node.get("id"));
                let has_size = shape.get("width").and(shape.get("height")).is_some();
                let is_certain =
                    has_size && is_rectangle(shape) && !ids.any(|id| animated.contains(id));
                let is_blank = !has_text && shape.child("image").is_none();
                canvas.add_cover(Cover { area, is_certain, is_blank });
            }
            if has_text {
                canvas.add_text(shape.id(), area);
            }
        }
        scene.unseen.extend(canvas.covered(markdown));
        scene
    }
}

/// The shapes that are not hidden, from back to front and out of their groups.
fn shapes<'n>(parent: Node<'n, 'n>, source: &Source) -> Vec<Node<'n, 'n>> {
    let shown = parent.children().filter(|&it| is_shape(it) && source.styles.hiding(it).is_none());
    let members = shown.flat_map(|shape| match shape.name() {
        "g" | "a" => shapes(shape, source),
        _ => vec![shape],
    });
    members.collect()
}

fn has_words(paragraph: Node) -> bool {
    paragraph.descendants().filter_map(|node| node.text()).any(|text| !text.trim().is_empty())
}

fn is_painted(shape: Node, source: &Source) -> bool {
    let fill = source.styles.fill(shape);
    match shape.name() {
        "line" | "connector" => false,
        "frame" => shape.child("text-box").is_none() || fill.is_some_and(|it| it != Fill::Nothing),
        _ => fill != Some(Fill::Nothing),
    }
}

fn is_opaque(shape: Node, source: &mut Source) -> bool {
    if source.styles.is_translucent(shape) {
        return false;
    }
    let Some(image) = shape.child("image") else {
        return matches!(source.styles.fill(shape), Some(Fill::Colour(_) | Fill::Gradient));
    };
    let file = image.get("href").and_then(|path| source.package.find(path).ok()?);
    file.is_some_and(|file| Picture::from(file).is_opaque())
}

fn is_rectangle(shape: Node) -> bool {
    let outline = shape.child("enhanced-geometry").and_then(|geometry| geometry.get("type"));
    matches!(shape.name(), "rect" | "frame")
        || matches!(
            outline,
            Some("rectangle" | "round-rectangle" | "ooxml-rect" | "ooxml-roundRect")
        )
}

/// A turned shape has a transform in place of a position, and its area is unknown.
fn area(shape: Node) -> Option<Area> {
    let extent = |start, length| {
        let start = shape.get(start).map_or(Some(0.0), points)?;
        Some(Extent { start, length: shape.get(length).map_or(Some(OPEN_ENDED), points)? })
    };
    let area = Area([extent("x", "width")?, extent("y", "height")?]);
    shape.get("transform").is_none().then_some(area)
}

fn page_area(layout: Node) -> Option<Area> {
    let extent = |name| Some(Extent { start: 0.0, length: points(layout.get(name)?)? });
    Some(Area([extent("page-width")?, extent("page-height")?]))
}
