//! Parses in a child process, since nothing else can bound the time and memory that a stranger's
//! file takes, or survive a parser's crash.

mod confine;
mod process;
mod protocol;
mod serve;

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::time::Duration;

use attache_model::document::{
    Closeup, Document, FigureId, FileBytes, Interrupt, Overview, ParseError, Parser, Section,
    Signature,
};

use self::process::Process;
use self::protocol::{Reply, Request, nonsense};

pub use self::serve::serve;

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Opens each document in a process of its own, which ends when the document is dropped.
#[derive(Debug, Clone)]
pub struct ChildProcess {
    program: OsString,
    arguments: Vec<OsString>,
    time_limit: Duration,
}

impl ChildProcess {
    /// Starts `program` with `arguments`, which must make it call [`serve`].
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            time_limit: TIME_LIMIT,
        }
    }

    /// Gives each request this long, in place of 30 seconds.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }
}

impl Parser for ChildProcess {
    fn open(
        &self,
        file: FileBytes,
        signature: Signature,
        interrupt: Interrupt,
    ) -> Result<Box<dyn Document>, ParseError> {
        let source = Source { parser: self.clone(), file, signature, interrupt };
        let (process, overview) = source.open()?;
        Ok(Box::new(RemoteDocument { source, overview, process: Some(process) }))
    }
}

/// All that it takes to open a document, which is done again after a process has died.
struct Source {
    parser: ChildProcess,
    file: FileBytes,
    signature: Signature,
    interrupt: Interrupt,
}

impl Source {
    fn open(&self) -> Result<(Process, Overview), ParseError> {
        let ChildProcess { program, arguments, time_limit } = &self.parser;
        let mut process = Process::start(program, arguments, *time_limit, self.interrupt.clone())?;
        match process.ask(Request::Open(self.signature, self.file.clone()))? {
            Reply::Opened(overview) if overview.sections > 0 => Ok((process, overview)),
            Reply::Refused(error) => Err(error),
            _ => Err(nonsense()),
        }
    }
}

struct RemoteDocument {
    source: Source,
    overview: Overview,
    /// `None` after a request that the process did not survive.
    process: Option<Process>,
}

impl RemoteDocument {
    /// An error means that the process is gone. The next request starts another.
    fn ask(&mut self, request: Request) -> Result<Reply, ParseError> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.source.open()?.0,
        };
        let reply = process.ask(request)?;
        self.process = Some(process);
        Ok(reply)
    }

    fn draw_together(
        &mut self,
        figures: &[FigureId],
    ) -> Result<Vec<Result<Vec<u8>, ParseError>>, ParseError> {
        match self.ask(Request::Draw(figures.to_vec()))? {
            Reply::Files(files) if files.len() == figures.len() => {
                Ok(files.into_iter().map(|file| Ok(file?.bytes)).collect())
            }
            _ => Err(nonsense()),
        }
    }

    /// Saves the other figures from one that kills the process. It gives up at the first that
    /// hangs, or a document could cost the time limit once for every figure.
    fn draw_singly(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        let mut images = Vec::new();
        for &figure in figures {
            match self.draw_together(&[figure]) {
                Ok(image) => images.extend(image),
                Err(error @ (ParseError::TimedOut { .. } | ParseError::Interrupted)) => {
                    images.resize(figures.len(), Err(error));
                    break;
                }
                Err(error) => images.push(Err(error)),
            }
        }
        images
    }
}

impl Document for RemoteDocument {
    fn overview(&self) -> Overview {
        self.overview.clone()
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        enough_bytes: usize,
    ) -> Result<Vec<Section>, ParseError> {
        let expected = 1..=numbers.clone().count();
        match self.ask(Request::Read { numbers, enough_bytes })? {
            Reply::Sections(sections) if expected.contains(&sections.len()) => Ok(sections),
            Reply::Refused(error) => Err(error),
            _ => Err(nonsense()),
        }
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        match self.draw_together(figures) {
            Ok(images) => images,
            Err(error) if figures.len() == 1 => vec![Err(error)],
            Err(_) => self.draw_singly(figures),
        }
    }

    fn draw_closer(&mut self, closeup: Closeup) -> Result<Option<Vec<u8>>, ParseError> {
        match self.ask(Request::DrawCloser(closeup))? {
            Reply::Files(mut files) if files.len() <= 1 => {
                files.pop().map(|file| Ok(file?.bytes)).transpose()
            }
            _ => Err(nonsense()),
        }
    }

    fn member(&mut self, index: usize) -> Result<Vec<u8>, ParseError> {
        match self.ask(Request::Member(index))? {
            Reply::Files(mut files) if files.len() == 1 => Ok(files.remove(0)?.bytes),
            _ => Err(nonsense()),
        }
    }
}
