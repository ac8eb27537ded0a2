//! The terminal's modes, and what the environment says of it.

use std::io::{self, BufWriter, Stdout, stdout};
use std::path::PathBuf;

use attache_engine::content::{Code, PasteContext, Report};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use ratatui::crossterm::{cursor, execute, queue};
use ratatui::{Frame, Terminal};

use crate::thumbnail::Graphics;

/// The terminal in raw mode, on the alternate screen. Dropping it restores both.
pub(crate) struct Screen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    /// Takes over the terminal, and hands its input to `forward` from a thread, until that gives
    /// `false`. The last thing handed over is `None`.
    pub(crate) fn enter(
        forward: impl Fn(Option<event::Event>) -> bool + Send + 'static,
    ) -> Result<Self, Report> {
        let report_panic = std::panic::take_hook();
        let owner = std::thread::current().id();
        // A panic on another thread is caught and shown as an error, and must not garble the screen.
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == owner {
                restore();
                report_panic(panic);
            }
        }));
        let screen = Self(
            Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout())))
                .map_err(failed)?,
        );
        terminal::enable_raw_mode()
            .and_then(|()| execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste))
            .map_err(failed)?;
        std::thread::spawn(move || {
            while event::read().is_ok_and(|event| forward(Some(event))) {}
            forward(None);
        });
        Ok(screen)
    }

    pub(crate) fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> Result<(), Report> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate).map_err(failed)?;
        self.0.draw(draw).map_err(failed)?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate).map_err(failed)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // While unwinding, the panic hook has restored it already and printed below.
        if !std::thread::panicking() {
            restore();
        }
    }
}

/// If this fails the terminal is gone, and there is nothing left to restore.
fn restore() {
    let _ = execute!(
        stdout(),
        EndSynchronizedUpdate,
        DisableBracketedPaste,
        LeaveAlternateScreen,
        cursor::Show
    );
    let _ = terminal::disable_raw_mode();
}

fn failed(error: io::Error) -> Report {
    Report::new(
        Code::IoError,
        format!("cannot use the terminal: {error}"),
        "use `attache run` instead",
    )
}

/// What is learned from the environment, once.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub host: PasteContext,
    pub colour: bool,
    pub graphics: Graphics,
    pub wayland: bool,
    pub x11: bool,
}

impl Surroundings {
    pub(crate) fn detect() -> Self {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_wsl = variable("WSL_DISTRO_NAME").or(variable("WSL_INTEROP")).is_some();
        let host = PasteContext {
            cwd: std::env::current_dir().unwrap_or_default(),
            home: std::env::home_dir(),
            drive_mounts: is_wsl.then(|| PathBuf::from("/mnt")),
        };
        Self {
            host,
            colour: variable("NO_COLOR").is_none(),
            graphics: Graphics::detect(variable),
            wayland: variable("WAYLAND_DISPLAY").is_some(),
            x11: variable("DISPLAY").is_some(),
        }
    }
}
