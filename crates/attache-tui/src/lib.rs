//! The terminal client: paste an image, see what the model will see, send it.
//!
//! It is a thin client of [`attache_engine`]. One task owns all state and the screen. It follows
//! the open session, and keys and the results of background work reach it as messages,
//! so nothing slow ever stands between a key and its frame.

mod app;
mod clipboard;
mod composer;
mod markdown;
mod menu;
mod remedies;
mod terminal;
mod thumbnail;
mod transcript;
mod view;
mod wrap;

use std::time::Duration;

use attache_engine::content::Report;
use attache_engine::{Engine, Session};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use self::app::{App, Message};
use self::terminal::{Screen, Surroundings};

/// Streamed words are drawn no more often than this. A key is drawn at once.
const STREAM_FRAME: Duration = Duration::from_millis(33);

/// Runs the client until the user leaves or `stop` resolves. The terminal is restored either way.
///
/// Call it from `block_on` on a multi-threaded runtime, so that turns run on other threads.
pub async fn run(
    engine: Engine,
    session: Session,
    model: Option<String>,
    stop: impl Future<Output = ()>,
) -> Result<(), Report> {
    let (sender, mut messages) = mpsc::unbounded_channel();
    let mut app = App::new(engine.clone(), session, model, Surroundings::detect(), sender.clone())?;
    let mut screen = Screen::enter(move |input| {
        sender.send(input.map_or(Message::HangUp, Message::Terminal)).is_ok()
    })?;
    let mut stop = std::pin::pin!(stop);
    let mut next_frame = Some(Instant::now());

    while !app.has_quit {
        tokio::select! {
            biased;
            () = &mut stop => break,
            Some(message) = messages.recv() => {
                app.update(message);
                std::iter::from_fn(|| messages.try_recv().ok()).for_each(|message| app.update(message));
            }
            () = sleep_until(next_frame.unwrap_or_else(Instant::now)), if next_frame.is_some() => {}
            followed = app.open.advance() => {
                if let Err(report) = followed {
                    app.refusal = Some(report);
                }
                next_frame.get_or_insert_with(|| Instant::now() + STREAM_FRAME);
                continue;
            }
        }
        screen.draw(|frame| view::draw(&mut app, frame))?;
        next_frame = None;
    }
    drop(screen);
    engine.shut_down().await;
    Ok(())
}
