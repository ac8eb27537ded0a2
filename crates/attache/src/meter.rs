//! Shows on a terminal how far long work has come.
//!
//! Ctrl+C needs no handler here. It ends this process at once, and a parser ends with its parent.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use attache_content::{Admitter, Progress};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);

/// A line on standard error, which is wiped when this is dropped.
pub(crate) struct Meter {
    bar: ProgressBar,
    painter: Option<Painter>,
}

/// The thread that keeps the line moving while a parser is silent.
struct Painter {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Meter {
    pub(crate) fn start(files: usize) -> Self {
        let bar = ProgressBar::hidden();
        bar.set_length(files as u64);
        bar.set_message("reading");
        let painter = stderr().is_terminal().then(|| {
            let template =
                if files > 1 { "{spinner} {pos}/{len} {wide_msg}" } else { "{spinner} {wide_msg}" };
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
            Painter::start(bar.clone())
        });
        Self { bar, painter }
    }

    /// Has `admitter` report its work here.
    pub(crate) fn watch(&self, admitter: Admitter) -> Admitter {
        let files = self.bar.clone();
        let reading = self.bar.clone();
        admitter
            .on_progress(move || files.inc(1))
            .on_reading(move |progress| reading.set_message(describe(progress)))
    }

    /// Takes the line away while `print` runs.
    pub(crate) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some(Painter { stop, thread }) = self.painter.take() {
            drop(stop);
            let _ = thread.join();
        }
        self.bar.finish_and_clear();
    }
}

impl Painter {
    fn start(bar: ProgressBar) -> Self {
        let (stop, stopped) = channel();
        let goes_on_after =
            move |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        let thread = thread::spawn(move || {
            if goes_on_after(PATIENCE) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on_after(TICK) {
                    bar.tick();
                }
            }
        });
        Self { stop, thread }
    }
}

fn describe(Progress { name, done, total, unit }: Progress<'_>) -> String {
    match total {
        Some(total) => format!("reading {name}: {done} of {total} {unit}"),
        None => format!("reading {name}: {done} {unit}"),
    }
}
