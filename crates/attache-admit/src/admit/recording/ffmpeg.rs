//! Has the user's `ffmpeg` decode a video, once. It pipes us the frames that differ at all, and
//! logs their times.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};

use attache_image::frames::{Chooser, Chosen, Ending};
use attache_image::{Policy, Size};
use attache_model::Moment;
use attache_model::document::{Interrupt, ParseError};

use crate::admit::convert::{ConverterFolder, cannot_run, failed};
use crate::convertible::{CONVERSION_TIMEOUT, ConvertibleFormat};
use crate::error::{AdmitErrorKind, ConvertError};
use crate::helper::stream_helper;

const INPUT: &str = "recording";
/// How often a second the picture is looked at. A brief message shows for several looks.
const USUAL_RATE: u32 = 10;
/// A moment that is no longer than this is looked at more often.
const BRIEF_MS: u32 = 2000;
const BRIEF_RATE: u32 = 50;
/// The decoder refuses a larger picture before it allocates one.
const MAX_PIXELS: u64 = 40_000_000;
const MAX_LINE_BYTES: u64 = 4096;
/// What is logged after the time of every look, and after that of each frame that is piped.
const SEEN: &str = "attache_seen";
const PIPED: &str = "attache_piped";

/// What `ffmpeg` is asked to look at.
#[derive(Clone, Copy)]
struct Looks {
    at: Option<Moment>,
    per_second: u32,
}

/// What `ffmpeg` wrote to its standard error.
#[derive(Default)]
struct Log {
    last_look_ms: u32,
    complaint: Option<String>,
}

/// At most `count` frames of a video, or of a moment of it. If time runs out, they are of the part
/// that was decoded.
pub(super) fn play(
    format: ConvertibleFormat,
    bytes: &[u8],
    at: Option<Moment>,
    count: usize,
    policy: &Policy,
    interrupt: &Interrupt,
) -> Result<Chosen, AdmitErrorKind> {
    let is_brief = at.is_some_and(|at| at.end.saturating_sub(at.start) <= BRIEF_MS);
    let looks = Looks { at, per_second: if is_brief { BRIEF_RATE } else { USUAL_RATE } };
    let folder = ConverterFolder::new(INPUT, bytes)?;
    let mut command = looks.command(format);
    let (send_time, times) = channel();
    let streamed = stream_helper(
        command.current_dir(folder.path()),
        CONVERSION_TIMEOUT,
        interrupt,
        move |stdout| choose(BufReader::new(stdout), &times, count, policy),
        move |stderr| looks.read_log(BufReader::new(stderr), &send_time),
    );
    let streamed = streamed.map_err(|error| match error.kind() {
        ErrorKind::NotFound => ConvertError::NoConverter(format).into(),
        ErrorKind::Interrupted => AdmitErrorKind::Parse(ParseError::Interrupted),
        _ => cannot_run(error).into(),
    })?;
    let Log { last_look_ms, complaint } = streamed.stderr;
    let ending = match streamed.status {
        None => Ending::Limit,
        Some(status) if status.success() && complaint.is_none() => Ending::Finished,
        Some(_) => Ending::Damage,
    };
    let chosen = streamed.stdout?.finish(last_look_ms, ending);
    match (chosen.ending, complaint) {
        _ if !chosen.frames.is_empty() => Ok(chosen),
        (Ending::Finished, _) => Ok(chosen),
        (Ending::Limit, _) => Err(ConvertError::TimedOut.into()),
        (Ending::Damage, Some(complaint)) if complaint.contains("matches no streams") => {
            Err(AdmitErrorKind::SoundOnly)
        }
        (Ending::Damage, complaint) => {
            Err(failed(complaint.as_deref().unwrap_or("ffmpeg stopped with an error")).into())
        }
    }
}

impl Looks {
    fn start_ms(self) -> u32 {
        self.at.map_or(0, |at| at.start)
    }

    /// Neither demuxer follows a reference to another file, and no other may be tried.
    fn command(self, format: ConvertibleFormat) -> Command {
        let demuxer = if format == ConvertibleFormat::Matroska { "matroska" } else { "mov" };
        let mut command = Command::new("ffmpeg");
        // This would have it write a log file wherever it says.
        command.env_remove("FFREPORT");
        command.args(["-nostdin", "-loglevel", "error", "-protocol_whitelist", "file"]);
        command.args(["-f", demuxer, "-max_pixels", &MAX_PIXELS.to_string()]);
        if self.start_ms() > 0 {
            // What shows at that time may be a frame from long before, which an exact seek drops.
            command.args(["-noaccurate_seek", "-ss", &format!("{}ms", self.start_ms())]);
        }
        // The capital letter passes over cover art.
        command.args(["-i", INPUT, "-map", "0:V:0", "-vf", &self.filters()]);
        if self.at.is_some_and(|at| at.start == at.end) {
            command.args(["-frames:v", "1"]);
        }
        command.args(["-vsync", "passthrough", "-c:v", "pam", "-pix_fmt", "rgba"]);
        command.args(["-f", "image2pipe", "pipe:1"]);
        command
    }

    fn filters(self) -> String {
        let step_ms = 1000 / self.per_second;
        let log = |key| {
            format!(
                r"metadata=add:key={key}:value=1,metadata=print:key={key}:direct=1:file='pipe\:2'"
            )
        };
        let end = match self.at.map(|at| at.end.saturating_sub(at.start)) {
            None | Some(0) => String::new(),
            Some(length) => format!(":end={}ms", length.saturating_add(step_ms)),
        };
        let filters = [
            // The last frame is held, so that a look falls on it.
            format!("tpad=stop_mode=clone:stop_duration={step_ms}ms"),
            format!("fps={}:round=up", self.per_second),
            format!("trim=start=0{end}"),
            log(SEEN),
            "mpdecimate".to_owned(),
            log(PIPED),
            // Pixels are made square.
            "scale=iw*sar:ih".to_owned(),
        ];
        filters.join(",")
    }

    /// Sends on the time of each piped frame, which is logged before the frame is written.
    fn read_log(self, mut stderr: impl BufRead, times: &Sender<u32>) -> Log {
        let mut log = Log::default();
        while let Ok(line) = read_line(&mut stderr) {
            if let Some(look) = number_of_look(&line) {
                let elapsed = look.saturating_mul(1000 / self.per_second);
                log.last_look_ms = self.start_ms().saturating_add(elapsed);
            } else if line.contains(PIPED) {
                // Nobody listens once a frame has been refused.
                let _ = times.send(log.last_look_ms);
            } else if !line.contains(SEEN) && !line.is_empty() {
                // A part of ffmpeg signs a message with its address, as in `[mov @ 0x55d0] `.
                let message = line.split_once("] ").map_or(&*line, |(_, message)| message);
                log.complaint.get_or_insert_with(|| message.to_owned());
            }
        }
        log
    }
}

/// Reads a line such as `frame:3 pts:12 pts_time:1.2`.
fn number_of_look(line: &str) -> Option<u32> {
    let (before, _) = line.split_once("pts_time:")?;
    before.rsplit_once("pts:")?.1.trim().parse().ok()
}

/// Offers every whole frame to a chooser. How `ffmpeg` ended tells why there are no more.
fn choose(
    mut stdout: impl BufRead,
    times: &Receiver<u32>,
    count: usize,
    policy: &Policy,
) -> Result<Chooser, AdmitErrorKind> {
    let mut chooser = Chooser::new(count);
    while let Ok(size) = read_header(&mut stdout) {
        attache_image::check_size(size, policy)?;
        let mut pixels = vec![[0; 4]; size.pixels() as usize];
        if stdout.read_exact(pixels.as_flattened_mut()).is_err() {
            break;
        }
        let at_ms = times.recv().map_err(|_| failed("ffmpeg gave a frame with no time"))?;
        chooser.offer(at_ms, size, pixels);
    }
    Ok(chooser)
}

/// Reads the header of a picture in the PAM format.
fn read_header(stdout: &mut impl BufRead) -> io::Result<Size> {
    let mut size = Size::new(0, 0);
    loop {
        let line = read_line(stdout)?;
        match line.split_once(' ') {
            Some(("WIDTH", width)) => size.width = width.parse().map_err(io::Error::other)?,
            Some(("HEIGHT", height)) => size.height = height.parse().map_err(io::Error::other)?,
            _ if line == "ENDHDR" => return Ok(size),
            _ => {}
        }
    }
}

fn read_line(pipe: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    match pipe.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? {
        0 => Err(ErrorKind::UnexpectedEof.into()),
        _ => Ok(String::from_utf8_lossy(line.trim_ascii()).into_owned()),
    }
}
