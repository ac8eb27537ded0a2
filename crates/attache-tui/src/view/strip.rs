//! The pasted files above the composer, as the model will get them.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};

use crate::app::{App, Preview};
use crate::composer::{Labels, handles};
use crate::thumbnail::CELLS;
use crate::wrap::{fit, hanging};

const MIN_CARD_WIDTH: u16 = 38;
const MAX_CARD_WIDTH: u16 = 52;
const MAX_OMISSION_LINES: usize = 4;

pub(super) fn height(app: &App, screen_width: u16) -> u16 {
    match handles(app.composer.units()).next() {
        Some(_) => CELLS.height + footer(app, screen_width.saturating_sub(2)).len() as u16,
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
        text.extend(match (&image.preview, &image.progress) {
            (Some(preview), _) => facts(preview, card.width.into()),
            (None, Some(progress)) => vec![format!("preparing… {progress}").dim().into()],
            (None, None) => vec!["preparing…".dim().into()],
        });
        frame.render_widget(text, card);
    }
    let height = area.height.saturating_sub(CELLS.height);
    let below_cards = Rect { y: area.bottom() - height, height, ..area };
    frame.render_widget(Text::from(footer(app, area.width)), below_cards);
}

fn facts(preview: &Preview, width: usize) -> Vec<Line<'static>> {
    vec![
        fit(&preview.extent, width).into(),
        preview.bytes.clone().dim().into(),
        format!("~{} tokens{}", preview.tokens, preview.images).dim().into(),
    ]
}

/// What will be left out of the files, and then the summary.
fn footer(app: &App, width: u16) -> Vec<Line<'static>> {
    let mut lines: Vec<_> = handles(app.composer.units())
        .filter_map(|handle| app.images.get(handle.id)?.preview.as_ref())
        .flat_map(|preview| &preview.omissions)
        .flat_map(|omission| hanging("· ".dim(), omission.as_str().dim(), width.into()))
        .collect();
    if lines.len() > MAX_OMISSION_LINES {
        lines.truncate(MAX_OMISSION_LINES - 1);
        lines.push("  and more, which is listed once it is sent".dim().into());
    }
    lines.extend(summary(app, width));
    lines
}

fn summary(app: &App, width: u16) -> Option<Line<'static>> {
    let has_image = handles(app.composer.units()).any(|handle| handle.document.is_none());
    let blind_route = app.route.as_ref().ok().filter(|route| route.vision == Some(false));
    if let Some(route) = blind_route.filter(|_| has_image) {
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
