//! Writes a [`Section`] as Markdown, block by block.

use attache_model::document::{Figure, HiddenKind, Section};

use crate::picture::Picture;

/// A section, with the file of each of its figures.
#[derive(Debug, Default)]
pub(crate) struct Written {
    pub(crate) section: Section,
    pub(crate) pictures: Vec<Picture>,
}

/// Builds a section. Blocks are set apart by a blank line, and empty ones are skipped.
#[derive(Debug, Default)]
pub(crate) struct Markdown {
    written: Written,
    lines: usize,
    is_in_list: bool,
    quote_depth: usize,
}

impl Markdown {
    /// Sets what stands beside the section's number.
    pub(crate) fn title(&mut self, title: &str) {
        self.written.section.title = non_empty_line(title);
    }

    pub(crate) fn heading(&mut self, level: usize, text: &str) {
        if let Some(text) = non_empty_line(text) {
            self.block(&format!("{} {text}", "#".repeat(level.clamp(1, 6))));
        }
    }

    /// Prose. A line that starts with `#` is escaped, or the outline would take it for a heading.
    pub(crate) fn paragraph(&mut self, text: &str) {
        let lines = text.trim().lines().map(|line| {
            let escape = if line.starts_with('#') { "\\" } else { "" };
            format!("{escape}{}", line.trim_end())
        });
        self.block(&lines.collect::<Vec<_>>().join("\n"));
    }

    /// An item at `depth`, from 0, after a marker such as `-` or `3.`.
    pub(crate) fn list_item(&mut self, depth: usize, marker: &str, text: &str) {
        const MAX_DEPTH: usize = 12;
        let Some(text) = non_empty_line(text) else { return };
        if !self.is_in_list {
            self.start_block();
        }
        self.line(&format!("{}{marker} {text}", "  ".repeat(depth.min(MAX_DEPTH))));
        self.is_in_list = true;
    }

    /// A table whose first row is its header. Empty cells keep their places.
    pub(crate) fn table(&mut self, rows: &[Vec<String>]) {
        if rows.iter().flatten().all(|cell| cell.trim().is_empty()) {
            return;
        }
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        self.start_block();
        let header = (0..columns).map(|column| rows[0].get(column).map_or("", String::as_str));
        self.table_header(header);
        for row in &rows[1..] {
            self.table_row(row.iter().map(String::as_str));
        }
    }

    /// Starts a table that fills the section, so that its header is repeated over later rows.
    pub(crate) fn start_sheet<'a>(&mut self, header: impl Iterator<Item = &'a str>) {
        self.start_block();
        self.table_header(header);
        self.written.section.header_lines = self.lines;
    }

    pub(crate) fn table_row<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        let text = &mut self.written.section.text;
        text.push_str(&"> ".repeat(self.quote_depth));
        text.push('|');
        for cell in cells {
            text.push(' ');
            push_cell(text, cell);
            text.push_str(" |");
        }
        text.push('\n');
        self.lines += 1;
    }

    /// Code, in a fence that is longer than any run of backticks in it.
    pub(crate) fn code(&mut self, language: &str, code: &str) {
        if code.trim().is_empty() {
            return;
        }
        let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let code = code.trim_end().trim_start_matches(['\r', '\n']);
        self.block(&format!("{fence}{}\n{code}\n{fence}", one_line(language)));
    }

    /// Quotes the blocks that follow, up to [`Self::end_quote`].
    pub(crate) fn start_quote(&mut self) {
        self.quote_depth += 1;
    }

    pub(crate) fn end_quote(&mut self) {
        self.quote_depth -= 1;
    }

    /// Text that is Markdown already.
    pub(crate) fn block(&mut self, markdown: &str) {
        if markdown.trim().is_empty() {
            return;
        }
        self.start_block();
        for line in markdown.trim_end().lines() {
            self.line(line);
        }
    }

    /// A picture, below all that is written so far. One that cannot be sent becomes a gap.
    pub(crate) fn figure(&mut self, file: impl Into<Picture>, caption: Option<&str>) {
        let picture = file.into();
        let caption = caption.and_then(non_empty_line);
        if !picture.is_sendable() {
            self.gap("a picture is in a format that cannot be sent, such as SVG, EMF or WMF");
            if let Some(caption) = caption {
                self.paragraph(&format!("[Picture not shown: {caption}]"));
            }
            return;
        }
        // Figures are asked for by line, so each needs a place of its own.
        if self.written.section.figures.last().is_some_and(|last| last.after_lines == self.lines) {
            self.line("");
        }
        let figure = Figure { after_lines: self.lines, caption, is_needed: !picture.is_icon() };
        self.written.section.figures.push(figure);
        self.written.pictures.push(picture);
    }

    /// Notes something that a viewer would show and that is missing. Each clause is told once.
    pub(crate) fn gap(&mut self, clause: &str) {
        let gaps = &mut self.written.section.gaps;
        if !gaps.iter().any(|gap| gap == clause) {
            gaps.push(clause.to_owned());
        }
    }

    /// Counts what was left out because a viewer would not show it.
    pub(crate) fn hide(&mut self, kind: HiddenKind, count: usize) {
        self.written.section.hidden.add(kind, count);
    }

    /// How many lines and figures have been written.
    pub(crate) fn length(&self) -> usize {
        self.lines + self.written.pictures.len()
    }

    pub(crate) fn finish(self) -> Written {
        self.written
    }

    fn table_header<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        let cells: Vec<_> = cells.collect();
        self.table_row(cells.iter().copied());
        self.line(&format!("|{}", "---|".repeat(cells.len())));
    }

    fn start_block(&mut self) {
        self.is_in_list = false;
        if self.lines > 0 {
            self.line("");
        }
    }

    fn line(&mut self, line: &str) {
        let text = &mut self.written.section.text;
        if !line.is_empty() {
            text.push_str(&"> ".repeat(self.quote_depth));
        }
        text.push_str(line);
        text.push('\n');
        self.lines += 1;
    }
}

/// `text` with each run of white space made one space.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn non_empty_line(text: &str) -> Option<String> {
    Some(one_line(text)).filter(|line| !line.is_empty())
}

fn push_cell(row: &mut String, cell: &str) {
    for character in cell.trim().chars() {
        match character {
            '|' => row.push_str("\\|"),
            '\n' => row.push_str("<br>"),
            '\r' => {}
            other => row.push(other),
        }
    }
}
