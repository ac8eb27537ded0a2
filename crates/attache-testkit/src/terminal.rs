//! Drives a program in a pseudo-terminal and reads its screen.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

struct Output {
    parser: vt100::Parser,
    raw: Vec<u8>,
}

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Arc<(Mutex<Output>, Condvar)>,
}

impl Terminal {
    /// Starts the program at 80 by 24, with only the environment that `command` sets.
    pub fn start(command: &Command) -> Self {
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        command.get_current_dir().into_iter().for_each(|folder| builder.cwd(folder));
        let child = pair.slave.spawn_command(builder).unwrap();

        let parser = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
        let output = Arc::new((Mutex::new(Output { parser, raw: Vec::new() }), Condvar::new()));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let mut output = shared.0.lock().unwrap();
                output.parser.process(&buffer[..length]);
                output.raw.extend(&buffer[..length]);
                shared.1.notify_all();
            }
        });
        Self { keyboard: pair.master.take_writer().unwrap(), master: pair.master, child, output }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// A bracketed paste.
    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.output
            .0
            .lock()
            .unwrap()
            .parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    /// Waits until a whole frame shows `text`, and gives the screen.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.until(text, |screen| screen.contains(text))
    }

    /// Waits until a whole frame does not show `text`, and gives the screen.
    #[track_caller]
    pub fn hides(&self, text: &str) -> String {
        self.until(&format!("no {text}"), |screen| !screen.contains(text))
    }

    /// Everything that the program has written.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.output.0.lock().unwrap().raw).into_owned()
    }

    /// The cursor's row and column.
    pub fn cursor(&self) -> (u16, u16) {
        self.output.0.lock().unwrap().parser.screen().cursor_position()
    }

    /// Whether the program has left the modes that it switched on.
    pub fn is_restored(&self) -> bool {
        let output = self.output.0.lock().unwrap();
        !output.parser.screen().alternate_screen() && !output.parser.screen().bracketed_paste()
    }

    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn exit_code(&mut self) -> u32 {
        self.child.wait().unwrap().exit_code()
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
        let screen = |output: &Output| {
            let rows =
                output.parser.screen().rows(0, u16::MAX).map(|row| row.trim_end().to_owned());
            rows.collect::<Vec<_>>().join("\n")
        };
        let is_waiting =
            |output: &mut Output| !(output.raw.ends_with(END_OF_FRAME) && holds(&screen(output)));
        let (output, wait) = self
            .output
            .1
            .wait_timeout_while(self.output.0.lock().unwrap(), Duration::from_secs(30), is_waiting)
            .unwrap();
        let screen = screen(&output);
        drop(output);
        assert!(!wait.timed_out(), "waited in vain for {what:?} on:\n{screen}");
        screen
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
