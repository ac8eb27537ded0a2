//! The calls into libwebp.

#![allow(unsafe_code, reason = "this module is the edge of a C library")]

use libwebp_sys::{
    VP8StatusCode, WEBP_CSP_MODE, WebPBitstreamFeatures, WebPDecode, WebPDecoderConfig,
    WebPGetFeatures, WebPRGBABuffer,
};

use crate::error::ImageError;
use crate::geometry::Size;

pub(super) struct Features {
    pub size: Size,
    pub alpha: bool,
    pub lossy: bool,
}

pub(super) fn features(bitstream: &[u8]) -> Result<Features, ImageError> {
    const LOSSY: i32 = 1;
    let WebPBitstreamFeatures { width, height, has_alpha, format, .. } =
        configure(bitstream)?.input;
    let size = Size::new(width.unsigned_abs(), height.unsigned_abs());
    Ok(Features { size, alpha: has_alpha != 0, lossy: format == LOSSY })
}

/// Decodes to RGBA at `size`, which is no larger than the picture's own 16,383 pixels a side.
pub(super) fn decode(bitstream: &[u8], size: Size) -> Result<Vec<u8>, ImageError> {
    let mut config = configure(bitstream)?;
    let (width, height) = (size.width as i32, size.height as i32);
    config.options.use_threads = 1;
    config.options.use_scaling =
        ((width, height) != (config.input.width, config.input.height)).into();
    (config.options.scaled_width, config.options.scaled_height) = (width, height);

    let mut samples = vec![0; size.pixels() as usize * 4];
    config.output.colorspace = WEBP_CSP_MODE::MODE_RGBA;
    config.output.is_external_memory = 1;
    config.output.u.RGBA =
        WebPRGBABuffer { rgba: samples.as_mut_ptr(), stride: width * 4, size: samples.len() };
    // SAFETY: the input pointer and length describe one slice. The output buffer outlives the
    // call, and libwebp checks the stated size and stride against the picture before writing.
    check(unsafe { WebPDecode(bitstream.as_ptr(), bitstream.len(), &mut config) })?;
    Ok(samples)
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
