//! Breaks styled text into screen lines. All text that is shown passes through here or the composer,
//! and loses its control characters on the way.

use attache_engine::content::printable;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub(crate) const TAB: &str = "    ";

/// Wraps at spaces where it can. `first` leads the first line, and `rest` every other.
pub(crate) fn wrap(
    spans: &[Span<'_>],
    width: usize,
    first: Span<'static>,
    rest: Span<'static>,
) -> Vec<Line<'static>> {
    let room = width.saturating_sub(first.width().max(rest.width())).max(2);
    let mut lines = Vec::new();
    let mut line = Line::from(first);
    let mut used = 0;
    let mut break_line = |line: &mut Line<'static>, used: &mut usize| {
        lines.push(std::mem::replace(line, Line::from(rest.clone())));
        *used = 0;
    };
    for span in spans {
        for word in printable(&span.content).replace('\t', TAB).split_inclusive([' ', '\n']) {
            let (visible, ends_line) =
                word.strip_suffix('\n').map_or((word, false), |visible| (visible, true));
            let needed = visible.trim_end().width();
            let pieces: Vec<&str> =
                if needed > room { visible.graphemes(true).collect() } else { vec![visible] };
            for piece in pieces {
                if used > 0
                    && !piece.trim_end().is_empty()
                    && used + piece.trim_end().width() > room
                {
                    break_line(&mut line, &mut used);
                }
                used += piece.width();
                line.push_span(Span::styled(piece.to_owned(), span.style));
            }
            if ends_line {
                break_line(&mut line, &mut used);
            }
        }
    }
    lines.push(line);
    lines
}

/// Wraps one run of text behind a marker, with later lines indented to match.
pub(crate) fn hanging(marker: Span<'static>, text: Span<'_>, width: usize) -> Vec<Line<'static>> {
    let indent = Span::raw(" ".repeat(marker.width()));
    wrap(&[text], width, marker, indent)
}

/// Text for one line, shortened in the middle if it is wider than `width`.
pub(crate) fn fit(text: &str, width: usize) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    if text.width() <= width {
        return text;
    }
    let within = |budget: usize| {
        let mut used = 0;
        move |grapheme: &&str| {
            used += grapheme.width();
            used <= budget
        }
    };
    let tail: Vec<_> = text.graphemes(true).rev().take_while(within(width / 3)).collect();
    let head = text.graphemes(true).take_while(within((width - width / 3).saturating_sub(1)));
    head.chain(["…"]).chain(tail.into_iter().rev()).collect()
}
