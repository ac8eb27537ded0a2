//! PNG on every core: strips are compressed apart, and end on a byte so that they can be joined.

use std::io::Write;

use attache_model::{Format, Size};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use png::{ColorType, Encoder, chunk};
use zlib_rs::adler32::{adler32, adler32_combine};

use super::Encoded;
use crate::error::ImageError;
use crate::raster::View;

/// With the Up filter, this is within a tenth of the best size on screenshots in a fraction of the time.
const LEVEL: Compression = Compression::new(2);
const FILTER_SUB: u8 = 1;
const FILTER_UP: u8 = 2;
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5E];
const EMPTY_LAST_BLOCK: [u8; 2] = [0x03, 0x00];

pub(super) struct Strip {
    compressed: Vec<u8>,
    checksum: u32,
    length: u64,
}

impl Strip {
    pub(super) fn compressed_bytes(&self) -> u64 {
        self.compressed.len() as u64
    }
}

pub(super) fn strip(view: View<'_>, alpha: bool) -> Result<Strip, ImageError> {
    let (Size { width, height }, rgba) = (view.size, view.pixels.as_flattened());
    let filtered = if alpha {
        filter(rgba, width as usize * 4, 4)
    } else {
        let mut rgb = vec![0; view.pixels.len() * 3];
        yuv::rgba_to_rgb(rgba, width * 4, &mut rgb, width * 3, width, height)
            .expect("both hold the same number of pixels");
        filter(&rgb, width as usize * 3, 3)
    };
    let mut deflater = DeflateEncoder::new(Vec::new(), LEVEL);
    deflater.write_all(&filtered).and_then(|()| deflater.flush()).map_err(ImageError::corrupt)?;
    let compressed = std::mem::take(deflater.get_mut());
    Ok(Strip { compressed, checksum: adler32(1, &filtered), length: filtered.len() as u64 })
}

/// Each row as its difference from the one above. The first cannot see into the strip before, so
/// it is taken from its left instead.
fn filter(samples: &[u8], row_length: usize, channels: usize) -> Vec<u8> {
    let difference = |(sample, neighbour): (&u8, &u8)| sample.wrapping_sub(*neighbour);
    let mut filtered = Vec::with_capacity(samples.len() + samples.len() / row_length);
    let (first, rest) = samples.split_at(row_length);
    filtered.push(FILTER_SUB);
    filtered.extend_from_slice(&first[..channels]);
    filtered.extend(first[channels..].iter().zip(first).map(difference));
    for (row, above) in rest.chunks(row_length).zip(samples.chunks(row_length)) {
        filtered.push(FILTER_UP);
        filtered.extend(row.iter().zip(above).map(difference));
    }
    filtered
}

pub(super) fn join(strips: &[Strip], size: Size, alpha: bool) -> Result<Encoded, ImageError> {
    let length = strips.iter().map(|strip| strip.compressed.len()).sum::<usize>();
    let (mut stream, mut checksum) = (Vec::with_capacity(length + 8), 1);
    stream.extend(ZLIB_HEADER);
    for strip in strips {
        stream.extend_from_slice(&strip.compressed);
        checksum = adler32_combine(checksum, strip.checksum, strip.length);
    }
    stream.extend(EMPTY_LAST_BLOCK.into_iter().chain(checksum.to_be_bytes()));

    let mut file = Vec::with_capacity(stream.len() + 64);
    let mut encoder = Encoder::new(&mut file, size.width, size.height);
    encoder.set_color(if alpha { ColorType::Rgba } else { ColorType::Rgb });
    // Dropping the writer ends the file.
    let written = encoder.write_header().and_then(|mut png| png.write_chunk(chunk::IDAT, &stream));
    written.map_err(ImageError::corrupt)?;
    Ok(Encoded { bytes: file, format: Format::Png, size, transparent: alpha })
}
