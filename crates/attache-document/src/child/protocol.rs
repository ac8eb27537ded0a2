//! What parent and child say to each other.
//!
//! A message is a frame of JSON, then a frame for each file that it carries. A frame is its length
//! in eight little-endian bytes, then that many bytes.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use attache_model::document::{
    Closeup, FigureId, FileBytes, Overview, ParseError, Section, Signature,
};
use serde::{Deserialize, Serialize};

/// A child that a file has taken over must not exhaust its parent's memory.
const MAX_MESSAGE_BYTES: u64 = 512 << 20;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// It comes first, and once.
    Open(Signature, #[serde(skip)] FileBytes),
    Read {
        numbers: RangeInclusive<usize>,
        enough_bytes: usize,
    },
    Draw(Vec<FigureId>),
    /// Its reply has no file if the figure cannot be drawn afresh.
    DrawCloser(Closeup),
    Member(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Opened(Overview),
    Sections(Vec<Section>),
    /// Images, or a member.
    Files(Vec<Result<File, ParseError>>),
    Refused(ParseError),
}

/// Bytes that travel in a frame of their own.
#[derive(Serialize, Deserialize)]
pub(super) struct File {
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes }
    }
}

impl Request {
    pub(super) fn write(&self, pipe: impl Write) -> io::Result<()> {
        let file = match self {
            Self::Open(_, file) => Some(file.as_slice()),
            _ => None,
        };
        write_message(pipe, self, file)
    }

    pub(super) fn read(pipe: impl Read) -> io::Result<Self> {
        let mut message = pipe.take(MAX_MESSAGE_BYTES);
        let mut request = serde_json::from_slice(&read_frame(&mut message)?)?;
        if let Self::Open(_, file) = &mut request {
            *file = Arc::new(read_frame(&mut message)?);
        }
        Ok(request)
    }
}

impl Reply {
    pub(super) fn write(&self, pipe: impl Write) -> io::Result<()> {
        let files = match self {
            Self::Files(files) => files.as_slice(),
            _ => &[],
        };
        write_message(pipe, self, files.iter().flatten().map(|file| file.bytes.as_slice()))
    }

    pub(super) fn read(pipe: impl Read) -> io::Result<Self> {
        let mut message = pipe.take(MAX_MESSAGE_BYTES);
        let mut reply = serde_json::from_slice(&read_frame(&mut message)?)?;
        if let Self::Files(files) = &mut reply {
            for file in files.iter_mut().flatten() {
                file.bytes = read_frame(&mut message)?;
            }
        }
        Ok(reply)
    }
}

/// The error for a reply that does not answer its request.
pub(super) fn nonsense() -> ParseError {
    ParseError::failed("the parser's answer made no sense")
}

/// The error for a reply that [`Reply::read`] found too long.
pub(super) fn too_long() -> ParseError {
    ParseError::OutOfMemory { mebibytes: MAX_MESSAGE_BYTES >> 20 }
}

fn write_message<'a>(
    pipe: impl Write,
    message: &impl Serialize,
    files: impl IntoIterator<Item = &'a [u8]>,
) -> io::Result<()> {
    let mut pipe = BufWriter::new(pipe);
    write_frame(&mut pipe, &serde_json::to_vec(message)?)?;
    for file in files {
        write_frame(&mut pipe, file)?;
    }
    pipe.flush()
}

fn write_frame(pipe: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    pipe.write_all(&(bytes.len() as u64).to_le_bytes())?;
    pipe.write_all(bytes)
}

fn read_frame(message: &mut io::Take<impl Read>) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    message.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > message.limit() {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut frame = vec![0; length as usize];
    message.read_exact(&mut frame)?;
    Ok(frame)
}
