//! A menu, drawn over whatever is just above the composer.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::Clear;
use unicode_width::UnicodeWidthStr;

use crate::menu::Menu;
use crate::wrap::fit;

const COMPLETION_ROWS: usize = 8;

/// A list with a title is a dialog, and may take all the room there is.
pub(super) fn draw<T>(menu: &Menu<T>, title: Option<&str>, frame: &mut Frame<'_>, room: Rect) {
    let width = usize::from(room.width.saturating_sub(6));
    let most = if title.is_some() { usize::MAX } else { COMPLETION_ROWS };
    let count = menu.matching.len().clamp(1, most).min(room.height.saturating_sub(2).into());
    let first = (menu.selected + 1).saturating_sub(count);
    let shown: Vec<_> = menu
        .matching
        .iter()
        .map(|&index| &menu.rows[index])
        .enumerate()
        .skip(first)
        .take(count)
        .collect();

    let widest = |widths: &mut dyn Iterator<Item = usize>| widths.max().unwrap_or(0);
    let detail_width =
        widest(&mut shown.iter().map(|(_, row)| row.detail.width())).min(width * 2 / 3);
    let label_width = widest(&mut shown.iter().map(|(_, row)| row.label.width()))
        .min(width.saturating_sub(detail_width + 2));
    let lines = shown.iter().map(|(position, row)| {
        let label = fit(&row.label, label_width);
        let padding = " ".repeat(label_width.saturating_sub(label.width()) + 2);
        let detail = fit(&row.detail, width.saturating_sub(label_width + 2)).dim();
        match *position == menu.selected {
            true => Line::from(vec!["❯ ".magenta().bold(), label.bold(), padding.into(), detail]),
            false => Line::from(vec!["  ".into(), label.into(), padding.into(), detail]),
        }
    });
    let text = if shown.is_empty() { "nothing here".dim().into() } else { Text::from_iter(lines) };

    let height = (count as u16 + 2).min(room.height);
    let area = Rect { y: room.bottom() - height, height, ..room };
    let panel = title.into_iter().fold(super::panel(), |panel, title| {
        panel.title(format!(" {} ", fit(title, width)).bold().not_dim())
    });
    frame.render_widget(Clear, area);
    frame.render_widget(text, panel.inner(area));
    frame.render_widget(panel, area);
}
