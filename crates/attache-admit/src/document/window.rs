//! Takes as much of a selection as fits the limits, and notes where it stopped.

use attache_model::document::{Figure, FigureId, Overview, Section};
use attache_model::{MAX_TITLE_CHARS, Selection, Span, Unit, displayable};

use super::selection::{resolve, sections_of};
use super::{Extraction, Request};
use crate::error::AdmitErrorKind;
use crate::rules::{Pictures, TextLimits};

/// A stretch of a document, before its figures are drawn.
pub(super) struct Window {
    pub pieces: Vec<Piece>,
    /// The sections that it shows any of, in order.
    pub stretches: Vec<Stretch>,
    /// What is left of the selection.
    pub next: Option<Selection>,
}

pub(super) enum Piece {
    Text(String),
    Figure(FigureId),
}

/// The lines of one section that a window shows.
pub(super) struct Stretch {
    pub section: usize,
    first_line: usize,
    last_line: usize,
    total_lines: usize,
    /// Whether its first or last line is shown only in part.
    splits_line: bool,
}

/// Where a window starts in a section, or stops. Both count from 1.
#[derive(Clone, Copy)]
struct Cursor {
    line: usize,
    column: usize,
}

struct Filler {
    window: Window,
    unit: Unit,
    limits: TextLimits,
    room: TextLimits,
    /// How many more figures can be sent, if any are.
    room_for_pictures: Option<usize>,
}

impl Window {
    pub(super) fn fill(
        extraction: &mut Extraction,
        Request { selection, reach, pictures }: Request,
        limits: TextLimits,
        max_pictures: usize,
    ) -> Result<Self, AdmitErrorKind> {
        let unit = extraction.kind().unit();
        let numbers = sections_of(extraction.overview(), selection.pages, reach)?;
        let last_section = *numbers.end();
        let lines = if unit == Unit::Lines {
            let total = extraction.section(1, 1, usize::MAX)?.content.text.lines().count();
            let lines = resolve(selection.lines, reach, total, unit)?;
            Span::new(*lines.start(), *lines.end())
        } else {
            selection.lines.unwrap_or(Span::ALL)
        };

        let mut filler = Filler {
            window: Self { pieces: Vec::new(), stretches: Vec::new(), next: None },
            unit,
            limits,
            room: limits,
            room_for_pictures: (pictures != Pictures::None && max_pictures > 0)
                .then_some(max_pictures),
        };
        // Lines are counted on from one section into the next.
        let mut lines_before = 0;
        for number in numbers {
            let end = lines.end.map(|end| end.saturating_sub(lines_before));
            if end == Some(0) {
                break;
            }
            let section = &extraction.section(number, last_section, filler.room.max_bytes)?.content;
            let count = section.text.lines().count();
            let line = lines.start.saturating_sub(lines_before).max(1);
            lines_before += count;
            if line > count.max(1) {
                continue;
            }
            let column = selection.column.filter(|_| filler.is_empty()).unwrap_or(1).max(1);
            if let Some(stop) = filler.take(number, section, Cursor { line, column }, end) {
                let end = end.filter(|end| unit != Unit::Lines || *end < count);
                filler.window.next = Some(Selection {
                    at: None,
                    pages: (unit != Unit::Lines).then_some(Span::new(number, last_section)),
                    lines: (stop.line > 1 || end.is_some())
                        .then_some(Span { start: stop.line, end }),
                    column: (stop.column > 1).then_some(stop.column),
                });
                break;
            }
        }
        if filler.is_empty() {
            return Err(AdmitErrorKind::invalid_range(lines, lines_before, Unit::Lines));
        }
        Ok(filler.window)
    }

    pub(super) fn prepend(&mut self, text: String) {
        self.pieces.insert(0, Piece::Text(text));
    }

    /// Which part of the whole it is, such as `pages 1-12 of 300`.
    pub(super) fn extent(&self, overview: &Overview) -> String {
        let (Some(first), Some(last)) = (self.stretches.first(), self.stretches.last()) else {
            return String::new();
        };
        let unit = overview.kind.unit();
        if unit == Unit::Lines {
            return first.describe();
        }
        let mut extent = describe(first.section, last.section, overview.sections, unit);
        if first.section == last.section && !first.is_whole() {
            extent += &format!(", {}", first.describe());
        } else {
            let ends = [first, last].into_iter().filter(|stretch| !stretch.is_whole());
            for stretch in ends {
                let noun = unit.singular();
                extent += &format!("; of {noun} {} only {}", stretch.section, stretch.describe());
            }
        }
        extent
    }
}

impl Stretch {
    fn is_whole(&self) -> bool {
        self.first_line == 1 && self.last_line >= self.total_lines && !self.splits_line
    }

    fn describe(&self) -> String {
        let lines = describe(self.first_line, self.last_line, self.total_lines, Unit::Lines);
        if self.splits_line { format!("part of {lines}") } else { lines }
    }
}

fn describe(first: usize, last: usize, total: usize, unit: Unit) -> String {
    match total {
        1 => format!("1 {}", unit.singular()),
        _ if first == 1 && last >= total => format!("{total} {unit}"),
        _ if first == last => format!("{} {first} of {total}", unit.singular()),
        _ => format!("{unit} {first}-{last} of {total}"),
    }
}

/// The line in place of a figure that is not sent, so that its caption still arrives.
pub(super) fn stand_in(figure: &Figure) -> String {
    let caption = figure.caption.as_deref().filter(|_| figure.is_needed);
    let caption = caption.map(|caption| displayable(caption, MAX_TITLE_CHARS));
    caption.map(|caption| format!("[Picture not shown: {caption}]\n")).unwrap_or_default()
}

impl Filler {
    fn is_empty(&self) -> bool {
        self.window.stretches.is_empty()
    }

    /// Takes a section from `start` to line `end`, or gives the place where the room ran out.
    fn take(
        &mut self,
        number: usize,
        section: &Section,
        start: Cursor,
        end: Option<usize>,
    ) -> Option<Cursor> {
        let lines: Vec<_> = section.text.lines().collect();
        let last_wanted = end.unwrap_or(usize::MAX).min(lines.len());
        let wanted = lines.get(start.line - 1..last_wanted).unwrap_or_default();
        let heading = self.heading(number, section, &lines[..start.line - 1]);
        if !self.is_empty() && self.waits_for_next_view(section, &heading, wanted) {
            return Some(start);
        }
        self.push_text(&heading);

        let mut stretch = Stretch {
            section: number,
            first_line: start.line,
            last_line: start.line - 1,
            total_lines: lines.len(),
            splits_line: start.column > 1,
        };
        let figures = (0..).zip(&section.figures);
        let mut figures =
            figures.filter(|(_, figure)| figure.after_lines + 1 >= start.line).peekable();
        let mut stop = None;
        for (line_number, line) in (start.line..).zip(wanted) {
            let is_first = line_number == start.line;
            let skipped = if is_first { line.ceil_char_boundary(start.column - 1) } else { 0 };
            let mut line = &line[skipped..];
            if line.len() >= self.room.max_bytes || self.room.max_lines == 0 {
                if !(is_first && self.is_empty()) {
                    stop = Some(Cursor { line: line_number, column: 1 });
                    break;
                }
                // A view always moves on, even through a line that is longer than it.
                let kept = line.floor_char_boundary(self.room.max_bytes.saturating_sub(1).max(4));
                if kept < line.len() {
                    line = &line[..kept];
                    stretch.splits_line = true;
                    stop = Some(Cursor { line: line_number, column: skipped + kept + 1 });
                }
            }
            while let Some((index, _)) = figures.next_if(|(_, next)| next.after_lines < line_number)
            {
                self.push_figure(number, index, section);
            }
            self.push_text(&format!("{line}\n"));
            stretch.last_line = line_number;
            if stop.is_some() {
                break;
            }
        }
        if stop.is_none() && last_wanted == lines.len() {
            figures.for_each(|(index, _)| self.push_figure(number, index, section));
        }
        self.window.stretches.push(stretch);
        stop
    }

    /// The line that names a section, and the head of its table if that lies among `skipped`.
    fn heading(&self, number: usize, section: &Section, skipped: &[&str]) -> String {
        let noun = match self.unit {
            Unit::Lines => return String::new(),
            Unit::Pages => "Page",
            Unit::Slides => "Slide",
            Unit::Sheets => "Sheet",
            Unit::Cells => "Cell",
        };
        let gap = if self.is_empty() { "" } else { "\n" };
        let title = section.title.as_deref().map(|title| displayable(title, MAX_TITLE_CHARS));
        let title = title.map(|title| format!(": {title}")).unwrap_or_default();
        let header: String =
            skipped.iter().take(section.header_lines).flat_map(|line| [*line, "\n"]).collect();
        let header = if header.len() < self.limits.max_bytes / 4 { &header } else { "" };
        format!("{gap}[{noun} {number}{title}]\n{header}")
    }

    /// A section is split only if no view could hold it, and a scan is no use without its picture.
    fn waits_for_next_view(&self, section: &Section, heading: &str, wanted: &[&str]) -> bool {
        let fits = |lines: &[&str], room: TextLimits| {
            let bytes: usize = lines.iter().map(|line| line.len() + 1).sum();
            heading.len() + bytes <= room.max_bytes
                && heading.lines().count() + lines.len() <= room.max_lines
        };
        let is_scan =
            section.text.trim().is_empty() && section.figures.iter().any(|figure| figure.is_needed);
        let first_lines = &wanted[..wanted.len().min(section.header_lines + 1)];
        (is_scan && self.room_for_pictures == Some(0))
            || !fits(first_lines, self.room)
            || (!fits(wanted, self.room) && fits(wanted, self.limits))
    }

    fn spend(&mut self, text: &str) {
        self.room.max_bytes = self.room.max_bytes.saturating_sub(text.len());
        self.room.max_lines = self.room.max_lines.saturating_sub(text.lines().count());
    }

    fn push_text(&mut self, text: &str) {
        self.spend(text);
        match self.window.pieces.last_mut() {
            Some(Piece::Text(earlier)) => earlier.push_str(text),
            _ => self.window.pieces.push(Piece::Text(text.to_owned())),
        }
    }

    fn push_figure(&mut self, number: usize, index: usize, section: &Section) {
        let figure = &section.figures[index];
        self.spend(&stand_in(figure));
        if figure.is_needed {
            self.room_for_pictures = self.room_for_pictures.map(|room| room.saturating_sub(1));
        }
        self.window.pieces.push(Piece::Figure(FigureId { section: number, index }));
    }
}
