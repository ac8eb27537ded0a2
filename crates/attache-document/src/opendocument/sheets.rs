//! A spreadsheet's visible sheets, a section each.
//!
//! anydoc does not tell which sheets, rows and columns are hidden. The file stores each cell as it
//! is displayed, so the cells are taken from the XML.

use std::ops::Range;

use attache_model::document::{DocumentKind, Heading, Hidden, HiddenKind, ParseError};
use roxmltree::Node;

use super::source::{Source, legible};
use super::styles::{is_collapsed, is_shape};
use crate::grid::{Grid, cell_name};
use crate::ink::Ink;
use crate::markdown::Markdown;
use crate::package::within_limit;
use crate::parsed::Parsed;
use crate::xml::ByName;

/// A few bytes can repeat a cell a billion times, so the copies have a limit of their own.
const MAX_REPEATED_BYTES: u64 = 128 << 20;
/// About what a cell costs in memory, beside its text.
const CELL_BYTES: usize = 64;
const DEFAULT_STYLE: &str = "default-cell-style-name";

pub(super) fn read<'a>(body: Node<'a, 'a>, source: &mut Source<'a>) -> Result<Parsed, ParseError> {
    let mut sections = Vec::new();
    let mut outline = Vec::new();
    let mut hidden = Hidden::default();
    let mut repeated_bytes = 0;
    for table in body.children().filter(|child| child.name() == "table") {
        if source.styles.hiding(table).is_some() {
            hidden.add(HiddenKind::Sheet, 1);
            continue;
        }
        let mut sheet = Sheet::new(table, source, &mut repeated_bytes);
        sheet.read_rows(table)?;
        let (markdown, title) = sheet.write(table);
        sections.push(markdown.finish());
        outline.push(Heading { level: 1, title, at: sections.len() });
    }
    let mut parsed = Parsed::new(DocumentKind::Ods, sections);
    parsed.overview.outline = outline;
    parsed.overview.hidden = hidden;
    Ok(parsed)
}

struct Sheet<'s, 'a> {
    source: &'s mut Source<'a>,
    repeated_bytes: &'s mut u64,
    markdown: Markdown,
    grid: Grid,
    hidden_columns: Vec<Range<usize>>,
    /// The style of a column's cells, where they name none.
    column_styles: Vec<(Option<&'a str>, Range<usize>)>,
    /// What a cell's style starts from.
    ink: Ink,
    /// One more than the last column that holds anything, shown or not.
    used_columns: usize,
    comments: Vec<String>,
    shapes: Vec<Node<'a, 'a>>,
}

impl<'s, 'a> Sheet<'s, 'a> {
    fn new(table: Node<'a, 'a>, source: &'s mut Source<'a>, repeated_bytes: &'s mut u64) -> Self {
        let columns = || placed(parts(table, "table-column"), "number-columns-repeated");
        let hidden_columns = columns().filter(|(column, _)| is_collapsed(*column));
        let column_styles = columns().map(|(column, places)| (column.get(DEFAULT_STYLE), places));
        let is_repainted = table.child("conditional-formats").is_some();
        Self {
            source,
            repeated_bytes,
            markdown: Markdown::default(),
            grid: Grid::default(),
            hidden_columns: hidden_columns.map(|(_, places)| places).collect(),
            column_styles: column_styles.collect(),
            ink: if is_repainted { Ink::default() } else { Ink::ON_WHITE },
            used_columns: 0,
            comments: Vec::new(),
            shapes: table.child("shapes").iter().flat_map(Node::children).collect(),
        }
    }

    fn read_rows(&mut self, table: Node<'a, 'a>) -> Result<(), ParseError> {
        for (row, rows) in placed(parts(table, "table-row"), "number-rows-repeated") {
            if is_collapsed(row) {
                let is_used = row.children().any(|cell| cell.has_children());
                self.markdown.hide(HiddenKind::Row, if is_used { rows.len() } else { 0 });
                continue;
            }
            for (cell, columns) in
                placed(row.children().filter(Node::is_element), "number-columns-repeated")
            {
                self.read_cell(cell, rows.clone(), columns)?;
            }
        }
        Ok(())
    }

    fn read_cell(
        &mut self,
        cell: Node<'a, 'a>,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Result<(), ParseError> {
        let text = self.displayed(cell, columns.start);
        if text.is_empty() && !cell.has_children() {
            return Ok(());
        }
        if cell.name() == "covered-table-cell" {
            self.markdown.hide(HiddenKind::CoveredText, usize::from(!text.is_empty()));
            return Ok(());
        }
        let copies = rows.len().saturating_mul(columns.len()).saturating_sub(1);
        let bytes = copies.saturating_mul(text.len() + CELL_BYTES) as u64;
        *self.repeated_bytes = self.repeated_bytes.saturating_add(bytes);
        within_limit(*self.repeated_bytes, MAX_REPEATED_BYTES, "bytes of repeated cells")?;

        self.used_columns = self.used_columns.max(columns.end);
        let shown: Vec<_> = columns.filter(|&column| !self.is_hidden(column)).collect();
        let Some(&first) = shown.first() else { return Ok(()) };
        if let Some(comment) = cell.child("annotation") {
            let comment = self.source.text(comment, Ink::default(), &mut self.markdown);
            self.comments.push(format!("Comment on {}: {comment}", cell_name(rows.start, first)));
        }
        self.shapes.extend(cell.children().filter(|child| is_shape(*child)));
        for row in rows {
            for &column in &shown {
                self.grid.set(row, column, text.clone());
            }
        }
        Ok(())
    }

    /// A program that writes no display text leaves the value, or only the formula. An empty
    /// paragraph means that the cell's format shows nothing.
    fn displayed(&mut self, cell: Node, column: usize) -> String {
        let ink = self.ink(cell, column);
        if cell.child("p").is_some() {
            return self.source.text(cell, ink, &mut self.markdown);
        }
        let values = ["string-value", "date-value", "time-value", "boolean-value", "value"];
        let value = values.iter().find_map(|name| cell.get(name));
        let value = value.or_else(|| Some(cell.get("formula")?.trim_start_matches("of:")));
        legible(value.unwrap_or(""), ink, &mut self.markdown).to_owned()
    }

    fn ink(&self, cell: Node, column: usize) -> Ink {
        let style =
            cell.get("style-name").or_else(|| cell.parent()?.get(DEFAULT_STYLE)).or_else(|| {
                let next = self.column_styles.partition_point(|(_, places)| places.end <= column);
                self.column_styles.get(next)?.0
            });
        style.map_or(self.ink, |style| self.source.styles.cell_ink(style, self.ink))
    }

    fn is_hidden(&self, column: usize) -> bool {
        let next = self.hidden_columns.partition_point(|hidden| hidden.end <= column);
        self.hidden_columns.get(next).is_some_and(|hidden| hidden.contains(&column))
    }

    /// The section, and its entry in the outline.
    fn write(mut self, table: Node) -> (Markdown, String) {
        for hidden in &self.hidden_columns {
            let used = hidden.start..hidden.end.min(self.used_columns);
            self.markdown.hide(HiddenKind::Column, used.len());
        }
        let title = self.grid.write(table.get("name").unwrap_or("Sheet"), &mut self.markdown);
        for comment in &self.comments {
            self.markdown.list_item(0, "-", comment);
        }
        for shape in self.shapes {
            write_shape(shape, self.source, &mut self.markdown);
        }
        (self.markdown, title)
    }
}

/// A chart's data is not repeated: it is in the cells, which may be hidden.
fn write_shape(shape: Node, source: &mut Source, markdown: &mut Markdown) {
    if let Some(kind) = source.styles.hiding(shape) {
        return markdown.hide(kind, 1);
    }
    if let Some(chart) = source.chart(shape, markdown) {
        markdown.gap("a chart is not drawn");
        return markdown.paragraph(&chart.caption);
    }
    if let Some(image) = shape.child("image") {
        match image.get("href").and_then(|path| source.package.find(path).ok()?) {
            Some(file) => markdown.figure(file, shape.child("title").and_then(|it| it.text())),
            None => markdown.gap("a picture is linked to and not held in the file"),
        }
        return;
    }
    let text = source.text(shape, source.styles.ink(shape, Ink::default()), markdown);
    markdown.paragraph(&text);
    for inner in shape.children().filter(|child| is_shape(*child)) {
        write_shape(inner, source, markdown);
    }
}

/// A table's rows or columns, which may stand in groups.
fn parts<'a>(table: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    let mut waiting: Vec<_> = table.children().rev().collect();
    std::iter::from_fn(move || {
        loop {
            let node = waiting.pop()?;
            match node.name() {
                found if found == name => return Some(node),
                "table-row" | "table-column" | "shapes" => {}
                _ => waiting.extend(node.children().rev()),
            }
        }
    })
}

/// Each node with the places that it fills, which are many if it is repeated.
fn placed<'a>(
    nodes: impl Iterator<Item = Node<'a, 'a>>,
    repeat: &'static str,
) -> impl Iterator<Item = (Node<'a, 'a>, Range<usize>)> {
    nodes.scan(0_usize, move |next, node| {
        let count = node.get(repeat).and_then(|count| count.parse().ok()).unwrap_or(1_usize);
        let places = *next..next.saturating_add(count.max(1));
        *next = places.end;
        Some((node, places))
    })
}
