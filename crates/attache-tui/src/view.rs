//! Draws the whole screen from the state.

mod list;
mod strip;

use attache_engine::Delivery;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, BorderType, Padding};

use crate::app::{Activity, App};
use crate::transcript::{report_lines, summary};
use crate::wrap::{fit, hanging};

const MAX_COMPOSER_ROWS: usize = 8;
const MAX_PENDING_ROWS: usize = 3;

pub(crate) fn draw(app: &mut App, frame: &mut Frame<'_>) {
    let area = frame.area();
    let width = usize::from(area.width.saturating_sub(2));
    let (draft, cursor) = app.composer.lines(width.saturating_sub(2), MAX_COMPOSER_ROWS);
    let notes = notes(app, width);
    let heights = [notes.len() as u16, strip::height(app, area.width), draft.len() as u16 + 2, 1]
        .map(Constraint::Length);
    let [conversation, notes_area, strip_area, composer_area, status_area] =
        Layout::vertical([Constraint::Fill(1)].into_iter().chain(heights)).areas(area);
    let inset = |area: Rect| area.inner(Margin::new(1, 0));

    // The last row stays empty, to set the conversation apart from the draft.
    let lines = match app.open.transcript.is_empty() {
        true => welcome(app, width),
        false => {
            app.open.transcript.visible(width, usize::from(conversation.height.saturating_sub(1)))
        }
    };
    frame.render_widget(Text::from(lines), inset(conversation));
    frame.render_widget(Text::from(notes), inset(notes_area));
    strip::draw(app, frame, inset(strip_area));

    let border = panel();
    let inner = border.inner(composer_area);
    frame.render_widget(border, composer_area);
    match app.composer.units() {
        [] => frame.render_widget("Ask, paste an image, or mention a file with @".dim(), inner),
        _ => frame.render_widget(Text::from(draft), inner),
    }
    status(app, frame, inset(status_area));

    let above = Rect { height: strip_area.y, ..area };
    if let Some(dialog) = &app.dialog {
        let title = if dialog.query.is_empty() {
            dialog.title.to_owned()
        } else {
            format!("{} · {}", dialog.title, dialog.query)
        };
        list::draw(&dialog.menu, Some(&title), frame, above);
    } else {
        if let Some(completion) =
            app.completion.as_ref().filter(|completion| !completion.menu.matching.is_empty())
        {
            list::draw(&completion.menu, None, frame, above);
        }
        frame.set_cursor_position((inner.x + cursor.0, inner.y + cursor.1));
    }
    if !app.surroundings.colour {
        let text_cells =
            frame.buffer_mut().content.iter_mut().filter(|cell| !matches!(cell.fg, Color::Rgb(..)));
        text_cells.for_each(|cell| cell.fg = Color::Reset);
    }
}

fn panel() -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .padding(Padding::horizontal(1))
}

fn welcome(app: &App, width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![
        Line::default(),
        Line::from(vec!["Attaché".magenta().bold(), "  attachments that always arrive".dim()]),
        Line::default(),
    ];
    let tips = [
        ("Ctrl+V   ", "paste a screenshot, or drop any files on this window"),
        ("@        ", "mention a project file"),
        ("/help    ", "all keys and commands"),
    ];
    lines.extend(tips.into_iter().flat_map(|(key, tip)| hanging(key.bold(), tip.into(), width)));
    if let Err(report) = &app.route {
        lines.push(Line::default());
        lines.extend(report_lines(report, width));
    }
    lines
}

/// What waits in the inbox, and why the last action was refused.
fn notes(app: &App, width: usize) -> Vec<Line<'static>> {
    let pending = &app.open.pending;
    let waiting = pending.iter().take(MAX_PENDING_ROWS).map(|input| {
        let kind = if input.delivery == Delivery::Steer { "steer  " } else { "queued " };
        Line::from(vec![
            kind.cyan(),
            fit(&summary(&input.parts), width.saturating_sub(kind.len())).dim(),
        ])
    });
    let more = (pending.len() > MAX_PENDING_ROWS).then(|| {
        format!("and {} more; see /pending", pending.len() - MAX_PENDING_ROWS).dim().into()
    });
    waiting
        .chain(more)
        .chain(app.refusal.iter().flat_map(|report| report_lines(report, width)))
        .collect()
}

fn status(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let keys = match app.open.activity {
        _ if app.open.transcript.is_scrolled() => {
            Line::from("scrolled back · PageDown returns".dim())
        }
        Some(Activity::Working) => {
            Line::from(vec!["working".cyan(), " · Esc stops · Enter queues · Ctrl+S steers".dim()])
        }
        Some(Activity::WorkingElsewhere) => {
            Line::from(vec!["working elsewhere".cyan(), " · Enter queues · Ctrl+S steers".dim()])
        }
        Some(Activity::Compacting) => Line::from("compacting".cyan()),
        None if app.outbox.is_preparing() => {
            Line::from(vec!["preparing".cyan(), " · Esc stops".dim()])
        }
        None if area.width < 60 => Line::from("/help".dim()),
        None => Line::from("Enter sends · Ctrl+J new line · /help".dim()),
    };
    let model = app.route.as_ref().map_or("no model".to_owned(), |route| route.id());
    let place = if app.open.session.parent.is_some() { format!("child · {model}") } else { model };
    frame.render_widget(
        fit(&place, usize::from(area.width).saturating_sub(keys.width() + 2)).dim(),
        area,
    );
    frame.render_widget(keys.right_aligned(), area);
}
