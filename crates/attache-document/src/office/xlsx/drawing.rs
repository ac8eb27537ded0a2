//! The pictures, charts and text boxes that float over a sheet. The library's list of them holds
//! the hidden ones too, and does not say which sheet a chart is on.

use attache_model::document::HiddenKind;
use office_oxide::core::opc::PartName;

use crate::markdown::Markdown;
use crate::office::package::Package;
use crate::office::sheet::Folds;
use crate::office::xml::Element;
use crate::office::{caption, chart, gap};

pub(super) fn write(
    package: &mut Package,
    sheet: &PartName,
    folds: &Folds,
    markdown: &mut Markdown,
) {
    if ["oleObject", "package"].iter().any(|kind| !package.related(sheet, kind).is_empty()) {
        markdown.gap(gap::EMBEDDED_OBJECT);
    }
    let Some(part) = package.related(sheet, "drawing").pop() else { return };
    let source = package.xml(&part).unwrap_or_default();
    let Ok(root) = Element::parse(&source) else { return markdown.gap(gap::DAMAGED) };
    Writer { package, part, folds, markdown }.visit(&root);
}

struct Writer<'a, 'file> {
    package: &'a mut Package<'file>,
    part: PartName,
    folds: &'a Folds,
    markdown: &'a mut Markdown,
}

impl Writer<'_, '_> {
    fn visit(&mut self, element: &Element) {
        let identity = element.children.first().and_then(|properties| properties.child("cNvPr"));
        if identity.is_some_and(|identity| identity.is_set("hidden"))
            || self.is_folded_away(element)
        {
            return self.markdown.hide(HiddenKind::Shape, 1);
        }
        match element.name() {
            "sp" => self.markdown.paragraph(&element.paragraphs()),
            "pic" => {
                self.picture(element, identity.and_then(|identity| identity.attribute("descr")))
            }
            "graphicFrame" => match element.find("chart").and_then(|chart| chart.attribute("id")) {
                Some(id) => chart::write(self.package, &self.part, &id, self.markdown),
                None => self.markdown.gap("a diagram or control is left out"),
            },
            "Fallback" => {}
            _ => element.children.iter().for_each(|child| self.visit(child)),
        }
    }

    fn picture(&mut self, picture: &Element, description: Option<String>) {
        let id = picture.find("blip").and_then(|blip| blip.attribute("embed"));
        let Some(part) = id.and_then(|id| self.package.target(&self.part, &id)) else {
            return self.markdown.gap(gap::LINKED_PICTURE);
        };
        match self.package.picture(&part) {
            Ok(picture) => self.markdown.figure(picture, caption(description.as_deref())),
            Err(_) => self.markdown.gap(gap::DAMAGED),
        }
    }

    /// Whether `anchor` shrinks with its cells, and all its rows or all its columns are hidden.
    fn is_folded_away(&self, anchor: &Element) -> bool {
        let shrinks = matches!(anchor.attribute("editAs").as_deref(), None | Some("twoCell"));
        let covered = |axis| {
            let index = |corner| anchor.at(&[corner, axis])?.text().parse::<usize>().ok();
            Some(index("from")?..=index("to")?).filter(|range| !range.is_empty())
        };
        shrinks
            && (covered("row").is_some_and(|mut rows| rows.all(|row| self.folds.hides_row(row)))
                || covered("col")
                    .is_some_and(|mut columns| columns.all(|it| self.folds.hides_column(it))))
    }
}
