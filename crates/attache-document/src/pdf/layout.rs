//! Has pdf-inspector find the columns, headings, lists and tables among a page's spans.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hayro::kurbo::{Line, Rect};
use pdf_inspector::markdown::{MarkdownOptions, MarkdownProfile};
use pdf_inspector::tables::{
    detect_tables_from_lines, detect_tables_from_rects, table_to_markdown,
};
use pdf_inspector::types::ItemType;
use pdf_inspector::{PdfLine, PdfRect, TextItem, to_markdown_from_items_with_rects};

use super::scene::Scene;
use super::spans::{Span, Spans};

/// Every page is laid out alone, so that its text does not depend on what was read with it.
const PAGE: u32 = 1;
/// More boxes or rules than this make a drawing, in which the search for tables would take long.
const MAX_GRID_PARTS: usize = 4000;
/// In points. A thinner box is a rule.
const MAX_RULE_WIDTH: f64 = 2.0;

pub(super) struct Layout {
    pub markdown: String,
    /// Whether a table or the order of the text may be wrong.
    pub is_in_doubt: bool,
}

pub(super) fn arrange(spans: &Spans, scene: &Scene) -> Layout {
    let grid = Grid::of(scene, spans);
    // A page that the library fails on, or loses words of, still has its plain text.
    let markdown = catch_unwind(AssertUnwindSafe(|| to_markdown(spans, &grid)));
    match markdown.ok().and_then(|markdown| with_every_word(markdown, spans)) {
        Some(markdown) => Layout {
            is_in_doubt: spans.has_right_to_left || has_doubtful_table(&markdown, &grid),
            markdown,
        },
        None => Layout { markdown: spans.plain_text(), is_in_doubt: true },
    }
}

/// What may be the lines and cells of tables, in the upright frame.
#[derive(Default)]
struct Grid {
    boxes: Vec<PdfRect>,
    rules: Vec<PdfLine>,
}

impl Grid {
    fn of(scene: &Scene, spans: &Spans) -> Self {
        if scene.boxes.len() + scene.rules.len() > MAX_GRID_PARTS {
            return Self::default();
        }
        let boxes = scene.boxes.iter().map(|&area| spans.to_upright.transform_rect_bbox(area));
        let thin = boxes.clone().filter(|area| area.size().min_side() < MAX_RULE_WIDTH);
        let rules = scene.rules.iter().map(|&rule| spans.to_upright * rule).chain(thin.map(spine));
        let to_rect = |area: Rect| PdfRect {
            x: area.x0 as f32,
            y: area.y0 as f32,
            width: area.width() as f32,
            height: area.height() as f32,
            page: PAGE,
        };
        let to_line = |Line { p0, p1 }| PdfLine {
            x1: p0.x as f32,
            y1: p0.y as f32,
            x2: p1.x as f32,
            y2: p1.y as f32,
            page: PAGE,
        };
        Self { boxes: boxes.map(to_rect).collect(), rules: rules.map(to_line).collect() }
    }

    /// How many different places its upright rules stand at.
    fn column_edges(&self) -> usize {
        let upright = self.rules.iter().filter(|rule| (rule.y1 - rule.y2).abs() > 8.0);
        upright.map(|rule| (rule.x1 / 8.0) as i32).collect::<HashSet<_>>().len()
    }
}

fn spine(area: Rect) -> Line {
    let centre = area.center();
    if area.width() > area.height() {
        Line::new((area.x0, centre.y), (area.x1, centre.y))
    } else {
        Line::new((centre.x, area.y0), (centre.x, area.y1))
    }
}

fn to_markdown(spans: &Spans, grid: &Grid) -> String {
    let mut items: Vec<_> = spans.all.iter().map(to_item).collect();
    let tables = take_ruled_tables(&mut items, grid);
    // Emphasis and link marks would cost tokens, and cut the phrases that a search looks for.
    let options = MarkdownOptions {
        profile: MarkdownProfile::Compact,
        remove_page_numbers: false,
        strip_headers_footers: false,
        format_urls: false,
        detect_bold: false,
        detect_italic: false,
        detect_underline: false,
        ..MarkdownOptions::default()
    };
    let mut markdown = to_markdown_from_items_with_rects(items, options, &grid.boxes);
    for (index, table) in tables.iter().enumerate() {
        if let Some((before, after)) = markdown.split_once(&placeholder(index)) {
            let before = before.trim_end_matches(['#', ' ', '\n']);
            markdown = format!("{before}\n\n{}\n\n{}", table.trim(), after.trim_start());
        }
    }
    markdown
}

/// The library's Markdown entry point takes boxes and no rules. So tables that are drawn with rules
/// are found first, and each leaves a placeholder that keeps its place in the reading order.
fn take_ruled_tables(items: &mut Vec<TextItem>, grid: &Grid) -> Vec<String> {
    if grid.rules.len() < 3 {
        return Vec::new();
    }
    let tables = detect_tables_from_lines(items, &grid.rules, PAGE);
    if tables.is_empty() || !detect_tables_from_rects(items, &grid.boxes, PAGE).0.is_empty() {
        return Vec::new();
    }
    for (number, table) in tables.iter().enumerate() {
        for &index in &table.item_indices {
            items[index].text.clear();
        }
        if let Some(&first) = table.item_indices.first() {
            items[first].text = placeholder(number);
        }
    }
    items.retain(|item| !item.text.is_empty());
    tables.iter().map(table_to_markdown).collect()
}

/// No span holds a control character.
fn placeholder(table: usize) -> String {
    format!("\u{1}{table}\u{1}")
}

fn to_item(span: &Span) -> TextItem {
    TextItem {
        text: span.text.clone(),
        x: span.bounds.x0 as f32,
        y: span.bounds.y0 as f32,
        width: span.bounds.width() as f32,
        height: span.bounds.height() as f32,
        rotation: span.rotation as f32,
        advance_known: true,
        // The library knows code by the name of its font.
        font: if span.is_monospace { "Courier".to_owned() } else { String::new() },
        font_tag: String::new(),
        legacy_symbol_rewrite: false,
        font_size: span.size as f32,
        page: PAGE,
        is_bold: span.is_bold,
        is_italic: false,
        font_weight: None,
        bold_source: None,
        fixed_pitch: Some(span.is_monospace),
        fill_color: None,
        stroke_color: None,
        render_mode: None,
        is_underline: false,
        is_strikeout: false,
        layout_strikeout: false,
        item_type: ItemType::Text,
        mcid: None,
        baseline_shift: span.rise as f32,
    }
}

/// Puts back the numbers that the library took for page numbers. It is `None` if more is missing.
fn with_every_word(mut markdown: String, spans: &Spans) -> Option<String> {
    let letters = |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).count();
    let wanted: usize = spans.all.iter().map(|span| letters(&span.text)).sum();
    let tags = markdown.matches("<su").count() * "supsup".len();
    let mut missing = (wanted + tags).saturating_sub(letters(&markdown));
    let mut from_edges: Vec<_> =
        spans.all.iter().filter(|it| letters(&it.text) <= missing).collect();
    let middle = spans.all.iter().map(|span| span.bounds.y0).sum::<f64>() / spans.all.len() as f64;
    let distance = |span: &Span| (span.bounds.y0 - middle).abs();
    from_edges.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
    for number in from_edges.into_iter().map(|span| span.text.trim()) {
        if number.len() <= missing && number.bytes().all(|byte| byte.is_ascii_digit()) {
            markdown = format!("{}\n\n{number}", markdown.trim_end());
            missing -= number.len();
        }
    }
    (missing == 0 && !markdown.contains('\u{1}')).then_some(markdown)
}

/// An empty cell may be a merged or a misplaced one. Columns of rules with no table are a missed one.
fn has_doubtful_table(markdown: &str, grid: &Grid) -> bool {
    let mut rows = markdown.lines().filter(|line| line.starts_with('|')).peekable();
    let is_ruled = grid.column_edges() >= 3;
    if rows.peek().is_none() {
        return is_ruled;
    }
    !is_ruled || rows.any(|row| row.contains("||"))
}
