//! The frames of a recording that show the most.
//!
//! [`play`] finds them in an animated GIF, WebP or PNG file. For a video, another program decodes
//! the frames and the caller offers them to a [`Chooser`].

mod chooser;
mod difference;

use std::ops::ControlFlow;

use attache_model::{Format, Moment, Size};

use self::difference::Picture;
use crate::decode::animation::Player;
use crate::decode::{self, Header, Source};
use crate::error::{ImageError, contain_panics};
use crate::limits;
use crate::normalize::{Normalized, admit};
use crate::policy::Policy;
use crate::raster::{View, is_opaque};

pub use self::chooser::Chooser;

/// The most frames that are played, and the most pixels that are decoded or compared. They bound
/// the time to some seconds, and give the same result on any machine.
const MAX_FRAMES: usize = 50_000;
const MAX_WORK_PIXELS: u64 = 3_000_000_000;

/// What was chosen of a recording.
pub struct Chosen {
    /// In order of time. The last is what shows at the end.
    pub frames: Vec<Frame>,
    /// How many frames that differ from all of these had no room.
    pub left_out: usize,
    /// How far the recording was played, in milliseconds.
    pub end_ms: u32,
    /// Why it was played no further.
    pub ending: Ending,
}

/// Why a recording was played no further.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It was over, or the moment that was asked for was.
    Finished,
    /// Going on would have taken too long.
    Limit,
    /// What follows cannot be decoded.
    Damage,
}

/// A chosen frame, which is yet to be admitted.
pub struct Frame {
    /// When it appears, in milliseconds.
    pub at_ms: u32,
    picture: Picture,
}

impl Frame {
    /// Admits it as one image, with no tiles. If it is from an animation, that `file` says which
    /// way is up and what its colours mean.
    pub fn normalize(&self, file: &[u8], policy: &Policy) -> Result<Normalized, ImageError> {
        let Picture { size, pixels, .. } = &self.picture;
        let view = View { size: *size, pixels, transparent: !is_opaque(pixels) };
        contain_panics(|| {
            let mut source = Source::from(view);
            if Format::sniff(file).is_some() {
                let Header { model, profile, orientation, .. } = decode::open(file)?.header;
                source.header = Header { model, profile, orientation, ..source.header };
            }
            admit(source, &Policy { max_tiles: 1, ..*policy })
        })
    }
}

/// Whether a file is an image with more than one frame, within the limits of `policy`.
pub fn is_animation(bytes: &[u8], policy: &Policy) -> bool {
    let mut count = 0;
    let played = each_frame(bytes, policy, None, |_, _, _| {
        count += 1;
        if count > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    played.is_ok() && count > 1
}

/// Whether an animation ever differs from its first frame by more than a blinking cursor. It stops
/// at the first frame that does.
pub fn moves(bytes: &[u8], policy: &Policy) -> bool {
    let mut first = None;
    let mut has_moved = false;
    let played = each_frame(bytes, policy, None, |_, size, pixels| {
        let picture = Picture::new(size, pixels.to_vec());
        match &first {
            None => first = Some(picture),
            Some(first) => has_moved = !first.looks_like(&picture),
        }
        if has_moved { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    has_moved || matches!(played, Ok((_, Ending::Limit)))
}

/// At most `count` frames of an animation, or of one moment of it. There are none if it is over by
/// then, or if the file is a still image.
pub fn play(
    bytes: &[u8],
    at: Option<Moment>,
    count: usize,
    policy: &Policy,
) -> Result<Chosen, ImageError> {
    let mut chooser = Chooser::new(count);
    let (end_ms, ending) = each_frame(bytes, policy, at, |at_ms, size, pixels| {
        chooser.offer(at_ms, size, pixels.to_vec());
        ControlFlow::Continue(())
    })?;
    Ok(chooser.finish(end_ms, ending))
}

/// Visits the frames that show during `at`, each with its time, and says how far that got.
fn each_frame(
    bytes: &[u8],
    policy: &Policy,
    at: Option<Moment>,
    mut visit: impl FnMut(u32, Size, &[[u8; 4]]) -> ControlFlow<()>,
) -> Result<(u32, Ending), ImageError> {
    let Moment { start, end } = at.unwrap_or(Moment { start: 0, end: u32::MAX });
    contain_panics(|| {
        let format = Format::sniff(bytes);
        let header = decode::open(bytes)?.header;
        // A GIF that plays only once does not say up front that it is animated.
        if !header.animated && format != Some(Format::Gif) {
            return Ok((0, Ending::Finished));
        }
        limits::check_source(&header, policy)?;
        let mut player = Player::new(bytes, header.size)?;
        let mut now = 0_u32;
        let mut visited_pixels = 0;
        for _ in 0..MAX_FRAMES {
            let next = match player.advance() {
                Ok(Some(delay)) => now.saturating_add(delay),
                Ok(None) => return Ok((now, Ending::Finished)),
                Err(_) => return Ok((now, Ending::Damage)),
            };
            if next > start {
                visited_pixels += header.size.pixels();
                if visit(now.max(start), header.size, player.canvas()).is_break() || next > end {
                    return Ok((next.min(end), Ending::Finished));
                }
            }
            now = next;
            if visited_pixels + player.decoded_pixels() > MAX_WORK_PIXELS {
                break;
            }
        }
        Ok((now, Ending::Limit))
    })
}
