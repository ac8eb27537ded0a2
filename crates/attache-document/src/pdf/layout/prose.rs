//! Writes a column's rows as headings, paragraphs, lists and code.

use super::hyphens::Compounds;
use super::row::{Row, find_leader, is_bullet, is_list_marker};
use crate::markdown::Markdown;
use crate::pdf::letters::{is_hangul, is_unspaced};
use crate::pdf::spans::Span;

/// The least size of a heading of each level, as a share of the body's.
const HEADING_SIZES: [f64; 3] = [1.7, 1.35, 1.15];
const MAX_HEADING_CHARS: usize = 120;
/// Lines that lie further apart than this share of the usual distance are in different paragraphs.
const MAX_PITCH: f64 = 1.25;
/// A shorter line that fills its column is more likely a label than part of a sentence.
const MIN_WRAPPED_CHARS: usize = 30;
/// The width of a monospace letter, as a share of its size.
const CODE_ADVANCE: f64 = 0.6;
const MAX_CODE_COLUMN: usize = 200;
const LEADER: &str = " … ";

/// What most of a page's text looks like.
pub(super) struct Style {
    size: f64,
    is_bold: bool,
    compounds: Compounds,
}

impl Style {
    pub(super) fn of(spans: &[&Span]) -> Self {
        let mut by_size = spans.to_vec();
        by_size.sort_by(|a, b| a.size.total_cmp(&b.size));
        let total: usize = spans.iter().map(|span| span.text.len()).sum();
        let mut passed = 0;
        // Above the middle, because small print is commoner than large.
        let typical = by_size.iter().find(|span| {
            passed += span.text.len();
            passed * 3 >= total * 2
        });
        let bold: usize = spans.iter().filter(|span| span.is_bold).map(|it| it.text.len()).sum();
        Self {
            size: typical.map_or(0.0, |span| span.size),
            is_bold: bold * 2 > total,
            compounds: Compounds::of(spans),
        }
    }

    fn heading_level(&self, rows: &[Row<'_>], text: &str) -> Option<usize> {
        let mut spans = rows.iter().flat_map(Row::spans);
        let is_title = rows.len() <= 3
            && text.chars().count() <= MAX_HEADING_CHARS
            && text.chars().any(char::is_alphabetic)
            && !text.contains(LEADER)
            && !text.ends_with(['.', ',', ';']);
        if !is_title || rows[0].spans().any(|span| span.is_ocr) {
            return None;
        }
        let by_size = HEADING_SIZES.iter().position(|&least| rows[0].size() >= least * self.size);
        let is_bold_line = rows.len() == 1
            && !self.is_bold
            && rows[0].size() >= self.size
            && spans.all(|span| span.is_bold);
        by_size.map(|index| index + 1).or(is_bold_line.then_some(HEADING_SIZES.len() + 1))
    }
}

/// How the lines of a column are set.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    usual_pitch: f64,
    right_edge: f64,
    /// Whether the file keeps the space at which a line wraps. Many files drop it.
    keeps_end_spaces: bool,
}

impl Measure {
    pub(super) fn of(rows: &[Row<'_>]) -> Self {
        let right_edge = rows.iter().map(|row| row.bounds.x1).fold(f64::MIN, f64::max);
        let keeps_end_spaces = rows.iter().any(Row::ends_with_space);
        Self { usual_pitch: usual_pitch(rows), right_edge, keeps_end_spaces }
    }
}

pub(super) fn write(rows: &[Row<'_>], style: &Style, measure: Measure, out: &mut Markdown) {
    let is_same_block = |above: &Row<'_>, row: &Row<'_>| {
        if above.is_code() && row.is_code() {
            return true;
        }
        let is_ocr = row.spans().any(|span| span.is_ocr);
        let is_same_size = is_ocr || (row.size() / above.size() - 1.0).abs() < 0.07;
        let follows_bold_line =
            above.spans().all(|span| span.is_bold) && !row.spans().any(|span| span.is_bold);
        let is_near = pitch(above, row) < MAX_PITCH * measure.usual_pitch;
        is_same_size && is_near && above.is_code() == row.is_code() && !follows_bold_line
    };
    for block in rows.chunk_by(is_same_block) {
        if block.len() > 1 && block[0].is_code() {
            out.code("", &code(block));
            continue;
        }
        let text = paragraph(block, measure, &style.compounds);
        match style.heading_level(block, &text) {
            Some(level) => out.heading(level, &text),
            None => out.paragraph(&text),
        }
    }
}

/// The distance between two baselines, as a share of the font's size.
fn pitch(above: &Row<'_>, row: &Row<'_>) -> f64 {
    (row.bounds.y1 - above.bounds.y1) / row.size()
}

fn usual_pitch(rows: &[Row<'_>]) -> f64 {
    const SINGLE: f64 = 1.2;
    const DOUBLE: f64 = 2.4;
    let mut pitches: Vec<_> = rows.windows(2).map(|pair| pitch(&pair[0], &pair[1])).collect();
    pitches.sort_by(f64::total_cmp);
    pitches.get(pitches.len() / 3).map_or(SINGLE, |pitch| pitch.clamp(SINGLE, DOUBLE))
}

/// Joins the lines that only wrapped, so that a search finds a phrase that runs over two.
fn paragraph(rows: &[Row<'_>], measure: Measure, compounds: &Compounds) -> String {
    let mut text = String::new();
    let mut above: Option<(&Row<'_>, String)> = None;
    for row in rows {
        let line = tidy(row.text());
        match &above {
            Some((row, words)) if has_wrapped(row, words, &line, measure.right_edge) => {
                // Korean puts spaces between its words, and yet may wrap within one.
                let is_within_word = measure.keeps_end_spaces
                    && !row.ends_with_space()
                    && words.ends_with(is_hangul)
                    && line.starts_with(is_hangul);
                if is_within_word {
                    text.push_str(&line);
                } else {
                    continue_line(&mut text, &line, compounds);
                }
            }
            Some(_) => text.extend(["\n", &line]),
            None => text.push_str(&line),
        }
        above = Some((row, line));
    }
    text
}

fn has_wrapped(row: &Row<'_>, line: &str, next_line: &str, right_edge: f64) -> bool {
    let next_word = next_line.split(' ').next().unwrap_or_default();
    if is_list_marker(next_word) || line.contains(LEADER) {
        return false;
    }
    let letters = line.chars().count();
    let room = (right_edge - row.bounds.x1) / row.bounds.width() * letters as f64;
    let needed = next_word.chars().take_while(|&letter| !is_unspaced(letter)).count() + 3;
    let double_width = line.chars().filter(|&letter| is_hangul(letter)).count();
    let is_long =
        letters + double_width >= MIN_WRAPPED_CHARS || line.ends_with(is_unspaced) && letters >= 15;
    if next_word.starts_with(char::is_lowercase) && line.contains(' ') {
        return room < (needed + letters / 2) as f64;
    }
    is_long && room < needed as f64
}

/// Lines that are known to have wrapped, as one.
pub(super) fn unwrap(lines: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    for line in lines.filter(|line| !line.is_empty()) {
        continue_line(&mut text, &line, &Compounds::default());
    }
    text
}

fn continue_line(text: &mut String, line: &str, compounds: &Compounds) {
    let last_word = text.rsplit([' ', '\n']).next().unwrap_or_default();
    match last_word.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphanumeric)) {
        Some(stem) => {
            if !compounds.keep_hyphen(stem, line) {
                text.pop();
            }
        }
        None if text.is_empty() || text.ends_with(is_unspaced) && line.starts_with(is_unspaced) => {
        }
        None => text.push(' '),
    }
    text.push_str(line);
}

/// Writes a bullet as Markdown does, and shortens the dots that lead to a page number.
fn tidy(mut line: String) -> String {
    if let Some(item) = line.strip_prefix(is_bullet) {
        line = format!("- {}", item.trim_start());
    }
    while let Some(start) = find_leader(&line) {
        let after = line[start..].trim_start_matches(['.', ' ']);
        line = format!("{}{LEADER}{after}", line[..start].trim_end());
    }
    line
}

/// Keeps each line's indentation, and the columns within it.
fn code(rows: &[Row<'_>]) -> String {
    let left_edge = rows.iter().map(|row| row.bounds.x0).fold(f64::MAX, f64::min);
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        if index > 0 && pitch(&rows[index - 1], row) > 1.9 {
            text.push('\n');
        }
        let mut line = String::new();
        for span in row.spans() {
            let column =
                ((span.bounds.x0 - left_edge) / (CODE_ADVANCE * span.size)).round() as usize;
            let padding = column.min(MAX_CODE_COLUMN).saturating_sub(line.chars().count());
            line.push_str(&" ".repeat(padding.max(usize::from(!line.is_empty()))));
            line.push_str(&span.text);
        }
        text.extend([&line, "\n"]);
    }
    text
}
