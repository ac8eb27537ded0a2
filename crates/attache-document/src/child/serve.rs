//! The child's side: it opens one document, and answers questions about it.

use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use attache_model::document::Document;

use super::confine::confine;
use super::protocol::{File, Reply, Request};
use crate::open::open;

/// Each thread holds a page's pixels, and all share one limit on memory.
const MAX_THREADS: usize = 8;
/// As much as a main thread has, so that it does not matter which thread meets deep nesting.
const STACK_BYTES: usize = 8 << 20;

/// Is the whole of the process that [`ChildProcess`](super::ChildProcess) starts.
///
/// Call it before any thread is started. It confines the process for good, and ends it when standard
/// input closes.
pub fn serve() -> io::Result<()> {
    // A container's share of the processors is read from files, which are soon out of reach.
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    confine();
    let (sender, requests) = channel();
    thread::Builder::new().spawn(move || listen(&sender))?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    pool.build_global().map_err(io::Error::other)?;

    let Ok(Request::Open(signature, file)) = requests.recv() else {
        return Err(ErrorKind::InvalidInput.into());
    };
    let mut document = match open(file, signature) {
        Ok(document) => document,
        Err(error) => return Reply::Refused(error).write(io::stdout()),
    };
    Reply::Opened(document.overview()).write(io::stdout())?;
    requests.iter().try_for_each(|request| answer(&mut *document, request).write(io::stdout()))
}

/// Standard input closes when the parent ends, however it ends. This thread sees that even while a
/// parser hangs.
#[allow(clippy::exit, reason = "nothing else stops a parser in mid-work")]
fn listen(requests: &Sender<Request>) {
    while Request::read(io::stdin().lock()).is_ok_and(|request| requests.send(request).is_ok()) {}
    std::process::exit(0);
}

fn answer(document: &mut dyn Document, request: Request) -> Reply {
    match request {
        Request::Open(..) => Reply::Opened(document.overview()),
        Request::Read { numbers, enough_bytes } => {
            document.read(numbers, enough_bytes).map_or_else(Reply::Refused, Reply::Sections)
        }
        Request::Draw(figures) => Reply::Files(
            document.draw(&figures).into_iter().map(|image| image.map(File::from)).collect(),
        ),
        Request::DrawCloser(closeup) => {
            let image = document.draw_closer(closeup).transpose();
            Reply::Files(image.into_iter().map(|image| image.map(File::from)).collect())
        }
        Request::Member(index) => Reply::Files(vec![document.member(index).map(File::from)]),
    }
}
