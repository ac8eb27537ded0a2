//! Plays an animated GIF, WebP or PNG file onto one canvas, as a browser does.

mod apng;
mod gif;
mod webp;

use attache_model::{Format, Size};

use super::rows::Frame;
use crate::error::ImageError;
use crate::raster::Pixel;

/// Browsers take a delay this short for a mistake, and wait [`USUAL_DELAY_MS`] instead.
const IGNORED_DELAY_MS: u32 = 10;
const USUAL_DELAY_MS: u32 = 100;

/// One frame as its file holds it: a rectangle to draw over those before it.
struct Patch {
    place: Frame,
    pixels: Vec<Pixel>,
    delay_ms: u32,
    /// Whether the canvas shows through it, rather than being replaced.
    blends: bool,
    disposal: Disposal,
}

/// What becomes of a patch's rectangle before the next is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Disposal {
    Keep,
    Clear,
    Restore,
}

/// One format's reader.
trait Patches {
    fn next_patch(&mut self, canvas: Size) -> Result<Option<Patch>, ImageError>;
}

/// An animation, and how far it has been played.
pub(crate) struct Player<'a> {
    patches: Box<dyn Patches + 'a>,
    size: Size,
    canvas: Vec<Pixel>,
    /// The rectangle to put back before the next frame.
    undo: Option<(Frame, Vec<Pixel>)>,
    decoded_pixels: u64,
}

impl<'a> Player<'a> {
    /// `size` is that of the file's header, and has been checked against the limits.
    pub(crate) fn new(bytes: &'a [u8], size: Size) -> Result<Self, ImageError> {
        let patches: Box<dyn Patches> = match Format::sniff(bytes) {
            Some(Format::Gif) => Box::new(super::gif::decoder(bytes)?),
            Some(Format::Png) => Box::new(apng::open(bytes)?),
            Some(Format::WebP) => Box::new(webp::open(bytes)),
            _ => return Err(ImageError::UnknownFormat),
        };
        let canvas = vec![[0; 4]; size.pixels() as usize];
        Ok(Self { patches, size, canvas, undo: None, decoded_pixels: 0 })
    }

    /// Draws the next frame, and says for how many milliseconds it shows.
    pub(crate) fn advance(&mut self) -> Result<Option<u32>, ImageError> {
        let Some(patch) = self.patches.next_patch(self.size)? else { return Ok(None) };
        self.decoded_pixels += patch.place.size.pixels();
        if let Some((place, pixels)) = self.undo.take() {
            self.pair(place, &pixels, |shown, before| *shown = before);
        }
        self.undo = match patch.disposal {
            Disposal::Keep => None,
            Disposal::Clear => Some((patch.place, vec![[0; 4]; patch.pixels.len()])),
            Disposal::Restore => Some((patch.place, self.copy_of(patch.place))),
        };
        self.pair(patch.place, &patch.pixels, |shown, drawn| {
            *shown = over(drawn, if patch.blends { *shown } else { [0; 4] });
        });
        Ok(Some(if patch.delay_ms <= IGNORED_DELAY_MS { USUAL_DELAY_MS } else { patch.delay_ms }))
    }

    pub(crate) fn canvas(&self) -> &[Pixel] {
        &self.canvas
    }

    /// How many pixels have been decoded so far.
    pub(crate) fn decoded_pixels(&self) -> u64 {
        self.decoded_pixels
    }

    /// Visits each of `pixels` that lies on the canvas, with the pixel that is under it.
    fn pair(&mut self, place: Frame, pixels: &[Pixel], mut visit: impl FnMut(&mut Pixel, Pixel)) {
        let rows = self.canvas.chunks_mut(self.size.width as usize).skip(place.top as usize);
        for (row, drawn) in rows.zip(pixels.chunks(place.size.width.max(1) as usize)) {
            for (shown, &pixel) in row.iter_mut().skip(place.left as usize).zip(drawn) {
                visit(shown, pixel);
            }
        }
    }

    fn copy_of(&self, place: Frame) -> Vec<Pixel> {
        let mut copy = vec![[0; 4]; place.size.pixels() as usize];
        let rows = self.canvas.chunks(self.size.width as usize).skip(place.top as usize);
        for (row, copied) in rows.zip(copy.chunks_mut(place.size.width.max(1) as usize)) {
            for (&shown, pixel) in row.iter().skip(place.left as usize).zip(copied) {
                *pixel = shown;
            }
        }
        copy
    }
}

/// Room for a patch. One may overhang its canvas, but not be larger.
fn blank(size: Size, canvas: Size) -> Result<Vec<Pixel>, ImageError> {
    if size.pixels() > canvas.pixels() {
        return Err(ImageError::corrupt(format!("a frame is {size}, on a canvas of {canvas}")));
    }
    Ok(vec![[0; 4]; size.pixels() as usize])
}

/// `top` in front of `under`, both with straight alpha.
fn over(top: Pixel, under: Pixel) -> Pixel {
    match top[3] {
        0 => under,
        255 => top,
        alpha => {
            let top_share = u32::from(alpha) * 255;
            let under_share = u32::from(under[3]) * u32::from(255 - alpha);
            let total = top_share + under_share;
            let mix = |channel: usize| {
                let sum =
                    u32::from(top[channel]) * top_share + u32::from(under[channel]) * under_share;
                ((sum + total / 2) / total) as u8
            };
            [mix(0), mix(1), mix(2), ((total + 127) / 255) as u8]
        }
    }
}
