//! The calls into libwebp.

#![allow(unsafe_code, reason = "this module is the edge of a C library")]

use std::alloc::{Layout, handle_alloc_error};
use std::ops::Range;
use std::ptr::{self, NonNull};

use attache_model::Size;
use libwebp_sys::{
    VP8StatusCode, WEBP_CSP_MODE, WebPBitstreamFeatures, WebPDecoderConfig, WebPGetFeatures,
    WebPIDecGetRGB, WebPIDecode, WebPIDecoder, WebPIDelete, WebPIUpdate, WebPRGBABuffer,
};

use super::Rows;
use crate::error::ImageError;
use crate::raster::Pixel;

/// The decoder is shown about this many rows' worth of a lossless file at a time. A lossy one is
/// shown whole, since libwebp decodes that on two threads, and each pause stalls them.
const ROWS_PER_STEP: usize = 32;
const LOSSY: i32 = 1;

pub(super) struct Features {
    pub size: Size,
    pub alpha: bool,
    pub lossy: bool,
}

pub(super) fn features(bitstream: &[u8]) -> Result<Features, ImageError> {
    let WebPBitstreamFeatures { width, height, has_alpha, format, .. } =
        configure(bitstream)?.input;
    let size = Size::new(width.unsigned_abs(), height.unsigned_abs());
    Ok(Features { size, alpha: has_alpha != 0, lossy: format == LOSSY })
}

/// Decodes to RGBA a few rows at a time.
///
/// libwebp insists on a buffer for the whole picture, and fresh pages cost as much as decoding. So
/// when there are several steps, that buffer is a window that slides back through memory twice its
/// size. Each step's rows land at the middle, and only the pages that the largest needs are touched.
pub(super) struct Decoder<'a> {
    decoder: NonNull<WebPIDecoder>,
    /// A leaked box, since the decoder keeps pointers into it.
    config: NonNull<WebPDecoderConfig>,
    bitstream: &'a [u8],
    shown_bytes: usize,
    bytes_per_step: usize,
    size: Size,
    memory: Vec<Pixel>,
    rows_out: usize,
    /// Where in `memory` the rest of the last step's rows are.
    unread: Range<usize>,
}

// SAFETY: both pointers are owned by this value alone, and libwebp keeps no state for a thread.
unsafe impl Send for Decoder<'_> {}

impl<'a> Decoder<'a> {
    /// The `size` is no larger than the picture's own, which is at most 16,384 pixels a side.
    pub(super) fn new(bitstream: &'a [u8], size: Size) -> Result<Self, ImageError> {
        let mut config = configure(bitstream)?;
        let (width, height) = (size.width as i32, size.height as i32);
        config.options.use_threads = 1;
        config.options.use_scaling =
            ((width, height) != (config.input.width, config.input.height)).into();
        (config.options.scaled_width, config.options.scaled_height) = (width, height);
        config.output.colorspace = WEBP_CSP_MODE::MODE_RGBA;
        config.output.is_external_memory = 1;
        let steps = if config.input.format == LOSSY {
            1
        } else {
            (height as usize).div_ceil(ROWS_PER_STEP)
        };

        let config = NonNull::from(Box::leak(Box::new(config)));
        // SAFETY: `config` is initialised, and is freed only after the decoder.
        let decoder = unsafe { WebPIDecode(ptr::null(), 0, config.as_ptr()) };
        Ok(Self {
            decoder: NonNull::new(decoder)
                .unwrap_or_else(|| handle_alloc_error(Layout::new::<Self>())),
            config,
            bitstream,
            shown_bytes: 0,
            bytes_per_step: bitstream.len().div_ceil(steps),
            size,
            memory: vec![[0; 4]; size.pixels() as usize * steps.min(2)],
            rows_out: 0,
            unread: 0..0,
        })
    }

    /// Shows the decoder more of the file until it has put out more rows or seen it all.
    fn step(&mut self) -> Result<(), ImageError> {
        if self.shown_bytes == self.bitstream.len() {
            return Err(ImageError::truncated());
        }
        let (width, whole) = (self.size.width as usize, self.size.pixels() as usize);
        let (middle, done) = (self.memory.len() - whole, self.rows_out);
        let window = self.memory[middle - done * width..][..whole].as_flattened_mut();
        let (size, stride) = (window.len(), width as i32 * 4);
        // SAFETY: `decode.h` lets an external buffer be moved between calls, while libwebp is idle,
        // and the window holds the whole picture.
        unsafe {
            (*self.config.as_ptr()).output.u.RGBA =
                WebPRGBABuffer { rgba: window.as_mut_ptr(), stride, size };
        }

        let mut more = self.bytes_per_step;
        let mut rows = done as i32;
        while rows as usize == done && self.shown_bytes < self.bitstream.len() {
            self.shown_bytes = (self.shown_bytes + more).min(self.bitstream.len());
            // The decoder repeats work that gave no rows, so small steps would be quadratic.
            more *= 2;
            let (decoder, none) = (self.decoder.as_ptr(), ptr::null_mut());
            // SAFETY: the length is within the slice, which outlives the decoder. So does the window.
            match unsafe { WebPIUpdate(decoder, self.bitstream.as_ptr(), self.shown_bytes) } {
                VP8StatusCode::VP8_STATUS_SUSPENDED => {}
                status => check(status)?,
            }
            // SAFETY: the decoder is live, and results that are not wanted may be null.
            unsafe { WebPIDecGetRGB(decoder, &mut rows, none, none, none) };
        }
        self.rows_out = done.max(rows as usize);
        self.unread = middle..middle + (self.rows_out - done) * width;
        Ok(())
    }
}

impl Rows for Decoder<'_> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        while self.unread.is_empty() {
            self.step()?;
        }
        out.copy_from_slice(&self.memory[self.unread.start..][..out.len()]);
        self.unread.start += out.len();
        Ok(())
    }
}

impl Drop for Decoder<'_> {
    fn drop(&mut self) {
        // SAFETY: both were made in `new` and are freed once, the decoder first.
        unsafe {
            WebPIDelete(self.decoder.as_ptr());
            drop(Box::from_raw(self.config.as_ptr()));
        }
    }
}

fn configure(bitstream: &[u8]) -> Result<WebPDecoderConfig, ImageError> {
    let mut config = WebPDecoderConfig::new().expect("libwebp is built with these bindings");
    // SAFETY: the pointer and length describe one slice, and `config.input` is initialised.
    check(unsafe { WebPGetFeatures(bitstream.as_ptr(), bitstream.len(), &mut config.input) })?;
    Ok(config)
}

fn check(status: VP8StatusCode) -> Result<(), ImageError> {
    match status {
        VP8StatusCode::VP8_STATUS_OK => Ok(()),
        VP8StatusCode::VP8_STATUS_NOT_ENOUGH_DATA => Err(ImageError::truncated()),
        _ => Err(ImageError::corrupt("its WebP data is invalid")),
    }
}
