//! The pasted images above the composer, as the model will get them.

use attache_engine::content::human_bytes;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};

use crate::app::{App, Preview};
use crate::composer::{Labels, handles};
use crate::thumbnail::CELLS;
use crate::wrap::fit;

const MIN_CARD_WIDTH: u16 = 38;
const MAX_CARD_WIDTH: u16 = 52;

pub(super) fn height(app: &App, screen_width: u16) -> u16 {
    match handles(app.composer.units()).next() {
        Some(_) => CELLS.height + u16::from(footer(app, screen_width.saturating_sub(2)).is_some()),
        None => 0,
    }
}

/// The newest images get the cards, and the footer counts the rest.
pub(super) fn draw(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let mut labels = Labels::default();
    let ids: Vec<_> =
        handles(app.composer.units()).map(|handle| (labels.number(handle), handle.id)).collect();
    let cards = capacity(area.width).min(ids.len());
    let width = (area.width / cards.max(1) as u16).min(MAX_CARD_WIDTH);
    for (column, (number, id)) in (0..).zip(ids.iter().skip(ids.len() - cards)) {
        let Some(image) = app.images.get(*id) else { continue };
        let mut card = Rect {
            x: area.x + column * width,
            width,
            height: area.height.min(CELLS.height),
            ..area
        };
        if let Some(thumbnail) =
            image.preview.as_ref().and_then(|preview| preview.thumbnail.as_ref())
        {
            frame.render_widget(ratatui_image::Image::new(thumbnail), card);
            let taken = (thumbnail.size().width + 1).min(card.width);
            card.x += taken;
            card.width -= taken;
        }
        let number = number.map(|number| format!("#{number} ")).unwrap_or_default();
        let name = fit(&image.name, usize::from(card.width).saturating_sub(number.len() + 1));
        let mut text = Text::from(Line::from(vec![number.magenta().bold(), name.bold()]));
        text.extend(image.preview.as_ref().map_or(vec!["preparing…".dim().into()], facts));
        frame.render_widget(text, card);
    }
    if let Some(footer) = footer(app, area.width).filter(|_| area.height > CELLS.height) {
        frame.render_widget(footer, Rect { y: area.bottom() - 1, height: 1, ..area });
    }
}

fn facts(Preview { before, after, pieces, tokens, .. }: &Preview) -> Vec<Line<'static>> {
    let pieces = if *pieces > 1 { format!(" in {pieces} images") } else { String::new() };
    vec![
        format!("{} → {}", before.0, after.0).into(),
        format!("{} → {}", human_bytes(before.1), human_bytes(after.1)).dim().into(),
        format!("~{tokens} tokens{pieces}").dim().into(),
    ]
}

fn footer(app: &App, width: u16) -> Option<Line<'static>> {
    if let Some(route) = app.route.as_ref().ok().filter(|route| route.vision == Some(false)) {
        return Some(
            fit(
                &format!("! {} does not take images; choose another with /model", route.id()),
                width.into(),
            )
            .red()
            .bold()
            .into(),
        );
    }
    let previews = handles(app.composer.units())
        .map(|handle| app.images.get(handle.id).and_then(|image| image.preview.as_ref()));
    let (count, tokens) = previews.fold((0, 0), |(count, tokens), preview| {
        (count + 1, tokens + preview.map_or(0, |preview| preview.tokens))
    });
    (count > capacity(width)).then(|| {
        format!("and {} before these · ~{tokens} tokens in all", count - capacity(width))
            .dim()
            .into()
    })
}

fn capacity(width: u16) -> usize {
    (width / MIN_CARD_WIDTH).max(1).into()
}
