//! The conversation as it is shown. Only what is on the screen is ever laid out.

use attache_engine::content::wire::{OutputKind, ToolCall};
use attache_engine::content::{Code, Entry, Message, Notice, Part, Report, displayable};
use attache_engine::{EndedTurn, Outcome, RunningTurn, Status, summary_notice};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use crate::wrap::{fit, hanging};
use crate::{markdown, remedies};

pub(crate) enum Item {
    Prompt { parts: Vec<Part>, failed: bool },
    Answer(String),
    Reasoning(String),
    Call(ToolCall),
    Result { parts: Vec<Part>, is_error: bool },
    Note(String),
    Error(Report),
}

/// A line of an item, counted from its first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    item: usize,
    line: usize,
}

#[derive(Default)]
pub(crate) struct Transcript {
    /// Each with its lines at the present width, once they have been needed.
    items: Vec<(Item, Option<Vec<Line<'static>>>)>,
    /// The top line while the user has scrolled back, so new words do not move what they read.
    top: Option<Place>,
    width: usize,
    height: usize,
}

impl Transcript {
    pub(crate) fn of(
        messages: Vec<Entry>,
        turns: Vec<EndedTurn>,
        running: Option<RunningTurn>,
    ) -> Self {
        let mut transcript = Self::default();
        let mut turns = turns.into_iter().peekable();
        for entry in messages {
            let seq = entry.seq;
            transcript.push_entry(entry);
            while let Some(turn) = turns.next_if(|turn| turn.through <= seq) {
                transcript.push_notices(&turn.outcome.notices);
                transcript.end_turn(turn.outcome);
            }
        }
        if let Some(RunningTurn { reasoning, text, notices }) = running {
            transcript.push_notices(&notices);
            transcript.push(Item::Reasoning(reasoning));
            transcript.push(Item::Answer(text));
        }
        transcript
    }

    fn push_entry(&mut self, Entry { message, failed, .. }: Entry) {
        match message {
            Message::User { parts } => self.push(Item::Prompt { parts, failed }),
            Message::Tool { parts, is_error, .. } => self.push(Item::Result { parts, is_error }),
            Message::Summary { through, .. } => {
                self.push(Item::Note(summary_notice(through).message))
            }
            Message::Assistant { reply, .. } => {
                for output in reply.outputs {
                    self.push(match output.kind {
                        OutputKind::Text { text } => Item::Answer(text),
                        OutputKind::Reasoning { text } => Item::Reasoning(text),
                        OutputKind::ToolCall(call) => Item::Call(call),
                    });
                }
            }
        }
    }

    /// A compaction is left out, since its summary is among the messages.
    fn push_notices(&mut self, notices: &[Notice]) {
        for notice in notices.iter().filter(|notice| notice.code != Code::Compacted) {
            self.push(Item::Note(notice.message.clone()));
        }
    }

    /// Marks a turn that failed or was stopped.
    pub(crate) fn end_turn(&mut self, outcome: Outcome) {
        if let Some(error) = outcome.error {
            self.push(Item::Error(error));
        } else if outcome.status == Status::Interrupted {
            self.push(Item::Note("interrupted".to_owned()));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn is_scrolled(&self) -> bool {
        self.top.is_some()
    }

    /// Adds an item. Streamed words run on in the last one.
    pub(crate) fn push(&mut self, item: Item) {
        match (self.items.last_mut(), item) {
            (Some((Item::Answer(text), lines)), Item::Answer(more))
            | (Some((Item::Reasoning(text), lines)), Item::Reasoning(more)) => {
                text.push_str(&more);
                *lines = None;
            }
            (_, item) => self.items.push((item, None)),
        }
    }

    pub(crate) fn follow(&mut self) {
        self.top = None;
    }

    /// Scrolls by this many lines. Reaching the end follows the conversation again.
    pub(crate) fn scroll(&mut self, lines: isize) {
        let end = self.last_page();
        let mut place = self.top.unwrap_or(end);
        if lines < 0 {
            place = self.back(place, lines.unsigned_abs());
        } else {
            place.line += lines.unsigned_abs();
            while place.item < end.item && place.line >= self.lines(place.item).len() {
                place =
                    Place { item: place.item + 1, line: place.line - self.lines(place.item).len() };
            }
        }
        self.top = (place < end).then_some(place);
    }

    pub(crate) fn page(&self) -> isize {
        self.height.saturating_sub(2).max(1) as isize
    }

    pub(crate) fn visible(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        if width != self.width {
            self.items.iter_mut().for_each(|(_, lines)| *lines = None);
            self.top = self.top.map(|top| Place { line: 0, ..top });
        }
        if (width, height) != (self.width, self.height) {
            self.width = width;
            self.height = height;
            // More room may have brought the end into view.
            self.scroll(0);
        }
        let Place { mut item, mut line } = self.top.unwrap_or_else(|| self.last_page());
        let mut visible = Vec::new();
        while item < self.items.len() && visible.len() < height {
            let room = height - visible.len();
            visible.extend(self.lines(item).iter().skip(line).take(room).cloned());
            item += 1;
            line = 0;
        }
        visible
    }

    fn last_page(&mut self) -> Place {
        self.back(Place { item: self.items.len(), line: 0 }, self.height)
    }

    fn back(&mut self, mut place: Place, mut lines: usize) -> Place {
        while lines > place.line && place.item > 0 {
            lines -= place.line;
            place = Place { item: place.item - 1, line: self.lines(place.item - 1).len() };
        }
        Place { line: place.line.saturating_sub(lines), ..place }
    }

    fn lines(&mut self, index: usize) -> &[Line<'static>] {
        let (item, lines) = &mut self.items[index];
        lines.get_or_insert_with(|| item.render(self.width))
    }
}

impl Item {
    fn render(&self, width: usize) -> Vec<Line<'static>> {
        let mut lines = match self {
            Self::Prompt { parts, failed } => prompt_lines(parts, *failed, width),
            Self::Answer(text) => markdown::render(text, width),
            Self::Reasoning(text) if text.trim().is_empty() => Vec::new(),
            Self::Reasoning(text) => hanging("∴ ".dim(), text.trim().dim().italic(), width),
            Self::Call(call) => {
                let arguments = fit(&call.arguments, width.saturating_sub(call.name.len() + 3));
                vec![Line::from(vec![
                    "● ".blue(),
                    displayable(&call.name, 64).bold(),
                    " ".into(),
                    arguments.dim(),
                ])]
            }
            Self::Result { parts, is_error } => {
                let first = parts
                    .first()
                    .map(|part| describe(part).unwrap_or_else(|| part.to_text()))
                    .unwrap_or_default();
                let summary = Span::raw(format!(
                    "  └ {}",
                    fit(first.lines().next().unwrap_or_default(), width.saturating_sub(4))
                ));
                return vec![if *is_error { summary.red() } else { summary.dim() }.into()];
            }
            Self::Note(text) => hanging("· ".dim(), text.as_str().dim(), width),
            Self::Error(report) => report_lines(report, width),
        };
        if !lines.is_empty() {
            lines.insert(0, Line::default());
        }
        lines
    }
}

fn prompt_lines(parts: &[Part], failed: bool, width: usize) -> Vec<Line<'static>> {
    let words = parts
        .iter()
        .filter(|part| matches!(part, Part::Text { .. }))
        .map(Part::to_text)
        .collect::<Vec<_>>()
        .join("\n");
    let mut lines = hanging("❯ ".magenta().bold(), words.trim_end().bold(), width);
    let attachments = parts
        .iter()
        .filter_map(describe)
        .chain(failed.then(|| "rejected by the provider".to_owned()));
    lines.extend(
        attachments
            .map(|text| Line::from(format!("  + {}", fit(&text, width.saturating_sub(4))).dim())),
    );
    lines
}

/// A prompt in one line.
pub(crate) fn summary(parts: &[Part]) -> String {
    let words = parts
        .iter()
        .rev()
        .map(|part| part.name().map_or_else(|| part.to_text(), |name| format!("+ {name}")));
    words.collect::<Vec<_>>().join(" ")
}

/// An attachment in a few words.
pub(crate) fn describe(part: &Part) -> Option<String> {
    let name = part.name()?;
    Some(match extent(part) {
        Some(extent) => format!("{name} · {extent}"),
        None => name,
    })
}

/// How much of an attachment there is, or which part of it this is.
pub(crate) fn extent(part: &Part) -> Option<String> {
    match part {
        Part::Image(image) => Some(image.attachment.size().to_string()),
        Part::File(file) => Some(match file.extent {
            Some(extent) => extent.to_string(),
            None => format!("{} lines", file.text.lines().count()),
        }),
        Part::Document(document) => Some(format!("{}, {}", document.kind, document.view.extent)),
        _ => None,
    }
}

pub(crate) fn report_lines(report: &Report, width: usize) -> Vec<Line<'static>> {
    let mut lines =
        hanging("✗ ".red().bold(), format!("{} [{}]", report.message, report.code).red(), width);
    let hint = remedies::hint(report);
    if !hint.is_empty() {
        lines.extend(hanging("  ".into(), hint.into(), width));
    }
    lines
}
