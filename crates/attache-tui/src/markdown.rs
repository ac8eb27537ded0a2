//! Markdown as styled lines. Only the terminal's own sixteen colours are used, and never a
//! background, so any theme stays legible.

use attache_engine::content::printable;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use synoptic::TokOpt;

use crate::wrap::{TAB, wrap};

/// Larger code is shown plain, since it is highlighted afresh as it streams.
const MAX_HIGHLIGHT_BYTES: usize = 16 << 10;

pub(crate) fn render(text: &str, width: usize) -> Vec<Line<'static>> {
    let mut writer = Writer { width, ..Writer::default() };
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .for_each(|event| writer.take(event));
    writer.flush();
    writer.lines
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<Line<'static>>,
    spans: Vec<Span<'static>>,
    styles: Vec<Style>,
    /// What each enclosing quote or list item puts before a line.
    indents: Vec<String>,
    /// The bullet of an item that has no line yet.
    bullet: Option<String>,
    /// The next number of each enclosing list, if it is numbered.
    lists: Vec<Option<u64>>,
    /// The language of the code block, or the address of the link, that is open.
    target: String,
    table: Vec<Vec<Line<'static>>>,
}

impl Writer {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.push(&text, Style::new())
            }
            Event::Code(code) => self.push(&code, Style::new().cyan()),
            Event::SoftBreak | Event::HardBreak => self.push("\n", Style::new()),
            Event::Rule => {
                self.begin_block();
                self.push(&"─".repeat(self.width.min(40)), Style::new().dim());
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        let style = match &tag {
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => Style::new().bold(),
            Tag::Emphasis => Style::new().italic(),
            Tag::Strikethrough => Style::new().crossed_out(),
            Tag::Link { .. } => Style::new().underlined(),
            _ => Style::new(),
        };
        self.styles.push(self.style().patch(style));
        match tag {
            Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock | Tag::Table(_) => {
                self.begin_block()
            }
            Tag::BlockQuote(_) => {
                self.begin_block();
                self.indents.push("│ ".to_owned());
            }
            Tag::CodeBlock(kind) => {
                self.begin_block();
                self.target = if let CodeBlockKind::Fenced(language) = kind {
                    language.to_lowercase()
                } else {
                    String::new()
                };
            }
            Tag::List(first) => {
                self.begin_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let bullet = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
                self.indents.push(" ".repeat(bullet.chars().count()));
                self.bullet = Some(bullet);
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.target = dest_url.into_string()
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.flush(),
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                self.indents.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock => {
                let code: String = self.spans.drain(..).map(|span| span.content).collect();
                self.spans = highlight(code.trim_end(), &self.target);
                self.indents.push("  ".to_owned());
                self.flush();
                self.indents.pop();
            }
            TagEnd::TableCell => {
                let cell = Line::from(std::mem::take(&mut self.spans));
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.flush_table(),
            TagEnd::Link | TagEnd::Image
                if self.spans.last().is_none_or(|text| text.content != self.target) =>
            {
                self.push(&format!(" ({})", self.target), Style::new().dim());
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn push(&mut self, text: &str, style: Style) {
        self.spans.push(Span::styled(text.to_owned(), self.style().patch(style)));
    }

    /// Blocks are a line apart, except inside lists.
    fn begin_block(&mut self) {
        self.flush();
        if self.lists.is_empty() && self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    fn flush(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        let rest = self.indents.concat();
        let first = match (self.bullet.take(), self.indents.split_last()) {
            (Some(bullet), Some((_, outer))) => outer.concat() + &bullet,
            _ => rest.clone(),
        };
        self.lines.extend(wrap(
            &std::mem::take(&mut self.spans),
            self.width,
            first.dim(),
            rest.dim(),
        ));
    }

    fn flush_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let column_width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(Line::width).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(column_width).collect();
        for row in rows {
            for (cell, width) in row.into_iter().zip(&widths) {
                let padding = " ".repeat(width - cell.width() + 2);
                self.spans.extend(cell.spans.into_iter().chain([padding.into()]));
            }
            self.flush();
        }
    }
}

fn highlight(code: &str, language: &str) -> Vec<Span<'static>> {
    let extension = match language.split([',', ' ']).next().unwrap_or_default() {
        "rust" => "rs",
        "python" => "py",
        "javascript" | "jsx" => "js",
        "typescript" => "ts",
        "jsonc" => "json",
        "shell" | "console" | "zsh" => "sh",
        "csharp" => "cs",
        "kotlin" => "kt",
        "haskell" => "hs",
        other => other,
    };
    let Some(mut highlighter) = (code.len() <= MAX_HIGHLIGHT_BYTES)
        .then(|| synoptic::from_extension(extension, TAB.len()))
        .flatten()
    else {
        return vec![Span::raw(code.to_owned())];
    };
    let lines: Vec<_> = printable(code).replace('\t', TAB).lines().map(str::to_owned).collect();
    highlighter.run(&lines);
    let span = |token| match token {
        TokOpt::None(text) => Span::raw(text),
        TokOpt::Some(text, kind) => match kind.as_str() {
            "comment" => text.dim(),
            "string" | "character" | "insertion" => text.green(),
            "keyword" | "tag" | "header" => text.magenta(),
            "function" | "macro" | "key" => text.blue(),
            "digit" | "boolean" | "type" | "struct" => text.cyan(),
            "deletion" => text.red(),
            _ => Span::raw(text),
        },
    };
    let spans = lines.iter().enumerate().flat_map(|(row, line)| {
        [Span::raw("\n")].into_iter().chain(highlighter.line(row, line).into_iter().map(span))
    });
    spans.skip(1).collect()
}
