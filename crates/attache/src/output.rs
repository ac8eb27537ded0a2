//! Everything that is printed goes through here, so no text can send the terminal an escape.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::ExitCode;

use attache_content::{Code, Notice, Report, printable};
use serde::Serialize;

pub(crate) type Result<T = ExitCode> = std::result::Result<T, Report>;

/// Standard output, which notes when its reader has gone.
struct Stdout {
    lock: StdoutLock<'static>,
    is_closed: bool,
}

impl Stdout {
    fn note<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.lock.write(bytes);
        self.note(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.lock.flush();
        self.note(flushed)
    }
}

/// Lends standard output to `write`. It is no failure if a reader such as `head` has seen all it
/// wants, and `write` stops there.
pub(crate) fn stream(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(Stdout { lock: io::stdout().lock(), is_closed: false });
    let written = write(&mut out).and_then(|()| out.flush().map_err(cannot_print));
    if out.get_ref().is_closed { Ok(()) } else { written }
}

pub(crate) fn cannot_print(error: io::Error) -> Report {
    io_failure("write to standard output", &error)
}

/// Writes to standard output at once.
pub(crate) fn bytes(bytes: &[u8]) -> Result<()> {
    stream(|out| out.write_all(bytes).map_err(cannot_print))
}

pub(crate) fn text(text: &str) -> Result<()> {
    bytes(printable(text).as_bytes())
}

pub(crate) fn line(line: impl Display) -> Result<()> {
    text(&format!("{line}\n"))
}

pub(crate) fn json_line(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value).expect("our own types serialise");
    // JSON lets the C1 controls stand as they are, and some terminals obey them.
    let escape =
        |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    if json.contains(char::is_control) {
        line(json.chars().map(escape).collect::<String>())
    } else {
        line(json)
    }
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub(crate) fn aside(line: impl Display) {
    let _ = io::stderr().write_all(printable(&format!("{line}\n")).as_bytes());
}

pub(crate) fn notice(notice: &Notice) {
    aside(format_args!("note: {}", notice.message));
}

pub(crate) fn fail(report: &Report, json: bool) -> ExitCode {
    let report = &crate::remedies::worded(report.clone());
    if json {
        let _ = json_line(&serde_json::json!({ "type": "error", "error": report }));
    }
    aside(report);
    exit_code(report)
}

pub(crate) fn exit_code(report: &Report) -> ExitCode {
    ExitCode::from(match report.code {
        Code::EmptyPrompt | Code::InvalidArguments | Code::NotATerminal => 2,
        Code::ProviderUnavailable => 3,
        _ => 1,
    })
}

pub(crate) fn io_failure(action: impl Display, error: &io::Error) -> Report {
    let code = if error.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::IoError };
    Report::new(
        code,
        format!("cannot {action}: {}", error.kind()),
        "check the path, its permissions and the free space",
    )
}

/// Such as `1 picture` or `2 pictures`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lays rows out in columns.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = std::iter::once(heading.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let lay_out = |row: &[String; N]| {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(lay_out).collect::<Vec<_>>().join("\n")
}
