//! Writes a chart as a table of the values that are stored with it.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use office_oxide::core::opc::PartName;

use super::gap;
use super::package::Package;
use super::sheet::display_number;
use super::xml::Element;
use crate::markdown::{Markdown, one_line};

/// What a series shows, by the index of each point.
type Points = BTreeMap<usize, String>;

struct Series {
    name: String,
    labels: Points,
    values: Points,
}

/// Writes the chart that `from` calls `id`.
pub(super) fn write(package: &mut Package, from: &PartName, id: &str, markdown: &mut Markdown) {
    let source = package.target(from, id).and_then(|part| package.xml(&part).ok());
    let root = source.as_deref().and_then(|source| Element::parse(source).ok());
    let chart = root.as_ref().and_then(|root| root.child("chart"));
    let Some((chart, plot)) = chart.and_then(|chart| Some((chart, chart.child("plotArea")?)))
    else {
        return markdown.gap(gap::CHART);
    };
    let is_1904 =
        root.as_ref().and_then(|root| root.child("date1904")).is_some_and(|e| e.is_set("val"));

    // A series that is filtered out lies deeper, in an extension.
    let plots = plot.children.iter().filter(|child| child.name().ends_with("Chart"));
    let series =
        plots.clone().flat_map(|plot| &plot.children).filter(|child| child.name() == "ser");
    let series: Vec<_> =
        series.zip(1..).map(|(series, n)| Series::read(series, n, is_1904)).collect();
    if series.is_empty() {
        return markdown.gap(gap::CHART);
    }

    let kinds: Vec<_> = plots.map(|plot| plot.name().trim_end_matches("Chart")).collect();
    let name = title(chart).map(|title| format!(": {title}")).unwrap_or_default();
    markdown.paragraph(&format!("Chart ({}){name}", kinds.join(", ")));
    let axes: Vec<_> = plot.children.iter().filter_map(title).collect();
    if !axes.is_empty() {
        markdown.paragraph(&format!("Axes: {}", axes.join("; ")));
    }
    for sharing_labels in series.chunk_by(|a, b| a.labels == b.labels) {
        markdown.table(&table(sharing_labels));
    }
}

impl Series {
    fn read(series: &Element, number: usize, is_1904: bool) -> Self {
        let data = |names: [&str; 2]| {
            let data = names.into_iter().find_map(|name| series.child(name));
            data.map(|data| points(data, is_1904)).unwrap_or_default()
        };
        let name = series.child("tx").and_then(|name| name.find("v").or_else(|| name.find("f")));
        Self {
            name: name.map_or_else(|| format!("Series {number}"), |name| name.text().into_owned()),
            labels: data(["cat", "xVal"]),
            values: data(["val", "yVal"]),
        }
    }
}

/// A program that stores no values leaves only the range of cells that they come from.
fn points(data: &Element, is_1904: bool) -> Points {
    let format = data.find("formatCode").map(Element::text);
    let mut points = Points::new();
    for point in data.find_all("pt") {
        let (Some(index), Some(value)) = (point.number("idx"), point.child("v")) else { continue };
        let value = value.text();
        let shown = match (&format, value.parse()) {
            (Some(format), Ok(number)) => display_number(number, format, is_1904),
            _ => value.into_owned(),
        };
        // Labels on several levels repeat an index, the outer level last.
        points
            .entry(index)
            .and_modify(|inner| *inner = format!("{shown} {inner}"))
            .or_insert(shown);
    }
    if let Some(range) = data.find("f").filter(|_| points.is_empty()) {
        points.insert(0, format!("={}", range.text()));
    }
    points
}

fn title(of: &Element) -> Option<String> {
    let title = of.child("title")?;
    let text = title.find("v").map_or_else(|| title.paragraphs(), |cell| cell.text().into_owned());
    Some(one_line(&text)).filter(|text| !text.is_empty())
}

fn table(series: &[Series]) -> Vec<Vec<String>> {
    let header = iter::once(String::new()).chain(series.iter().map(|series| series.name.clone()));
    let indices: BTreeSet<_> = series.iter().flat_map(|series| series.values.keys()).collect();
    let rows = indices.into_iter().map(|index| {
        let label = series[0].labels.get(index).cloned();
        let label = label.unwrap_or_else(|| index.saturating_add(1).to_string());
        let values =
            series.iter().map(|series| series.values.get(index).cloned().unwrap_or_default());
        iter::once(label).chain(values).collect()
    });
    iter::once(header.collect()).chain(rows).collect()
}
