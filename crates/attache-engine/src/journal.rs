//! What a running turn has said that is not in the database yet, in a file that any process can read.
//!
//! The first line names the turn by its first input, and each further line is a [`Line`]. The file is
//! never synced, and goes when the turn ends. It gives a live view, and the last words of a process
//! that died.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use attache_content::Notice;
use serde::{Deserialize, Serialize};

use crate::db::private_file;
use crate::id::InputId;

/// Something that happened while message `seq` was the next to be recorded.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Line {
    pub seq: u64,
    pub said: Said,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Said {
    /// A request goes to this model. What was reasoned for an earlier attempt no longer counts.
    Asking(String),
    Text(String),
    Reasoning(String),
    Notice(Notice),
}

/// Writes the journal of one turn, and removes it when dropped.
pub(crate) struct JournalWriter {
    path: PathBuf,
    /// `None` once a write has failed, so that no reader gets words with a gap in them.
    file: Option<File>,
}

impl JournalWriter {
    /// The caller holds the session's lock.
    pub(crate) fn begin(path: PathBuf, turn: &InputId) -> Self {
        // A process that died may have left one.
        let _ = fs::remove_file(&path);
        let mut writer = Self { file: private_file(&path).ok(), path };
        writer.append(turn);
        writer
    }

    pub(crate) fn write(&mut self, line: &Line) {
        self.append(line);
    }

    fn append(&mut self, value: &impl Serialize) {
        let line = serde_json::to_string(value).expect("our own types serialise") + "\n";
        self.file.take_if(|file| file.write_all(line.as_bytes()).is_err());
    }
}

impl Drop for JournalWriter {
    fn drop(&mut self) {
        self.file = None;
        let _ = fs::remove_file(&self.path);
    }
}

/// Reads the journals of one session, each line once.
#[derive(Clone, Default)]
pub(crate) struct JournalReader {
    /// The turn whose journal was last read, and how far.
    place: Option<(InputId, u64)>,
}

impl JournalReader {
    /// The turn that is being written down, and the lines that are new. `None` if there is no journal.
    pub(crate) fn read(&mut self, path: &Path) -> Option<(InputId, Vec<Line>)> {
        let mut file = BufReader::new(File::open(path).ok()?);
        let turn: InputId = serde_json::from_str(&whole_line(&mut file)?).ok()?;
        let mut offset = match self.place.take() {
            Some((known, offset)) if known == turn => file.seek(SeekFrom::Start(offset)).ok()?,
            _ => file.stream_position().ok()?,
        };
        let mut lines = Vec::new();
        while let Some(line) = whole_line(&mut file) {
            offset += line.len() as u64;
            lines.extend(serde_json::from_str::<Line>(&line));
        }
        self.place = Some((turn.clone(), offset));
        Some((turn, lines))
    }
}

/// The next line, unless it is still being written.
fn whole_line(file: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    file.read_line(&mut line).ok()?;
    line.ends_with('\n').then_some(line)
}
