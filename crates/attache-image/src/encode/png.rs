//! PNG on every core: strips are compressed apart, and end on a byte so that they can be joined.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use png::{ColorType, Encoder, chunk};
use rayon::prelude::*;
use zlib_rs::adler32::{adler32, adler32_combine};

use crate::raster::{Pixel, View};

const STRIP_PIXELS: usize = 1 << 17;
/// With the Up filter, this is within a tenth of the best size on screenshots in a fraction of the time.
const LEVEL: Compression = Compression::new(2);
const FILTER_UP: u8 = 2;
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5E];
const EMPTY_LAST_BLOCK: [u8; 2] = [0x03, 0x00];

struct Strip {
    compressed: Vec<u8>,
    checksum: u32,
    length: u64,
}

/// It has an alpha channel only if the picture needs one.
pub(super) fn encode(view: View<'_>) -> io::Result<Vec<u8>> {
    let width = view.size.width as usize;
    let step = STRIP_PIXELS.div_ceil(width) * width;
    let compress = if view.transparent { compress::<4> } else { compress::<3> };
    let blank = vec![[0; 4]; width];
    let strips = view.pixels.par_chunks(step).enumerate().map(|(index, rows)| {
        compress(view.pixels[..index * step].rchunks(width).next().unwrap_or(&blank), rows)
    });

    let (mut stream, mut checksum) = (ZLIB_HEADER.to_vec(), 1);
    for strip in strips.collect::<io::Result<Vec<_>>>()? {
        stream.extend(strip.compressed);
        checksum = adler32_combine(checksum, strip.checksum, strip.length);
    }
    stream.extend(EMPTY_LAST_BLOCK.into_iter().chain(checksum.to_be_bytes()));

    let mut file = Vec::with_capacity(stream.len() + 64);
    let mut encoder = Encoder::new(&mut file, view.size.width, view.size.height);
    encoder.set_color(if view.transparent { ColorType::Rgba } else { ColorType::Rgb });
    // Dropping the writer ends the file.
    encoder.write_header()?.write_chunk(chunk::IDAT, &stream)?;
    Ok(file)
}

fn compress<'a, const CHANNELS: usize>(
    mut above: &'a [Pixel],
    rows: &'a [Pixel],
) -> io::Result<Strip> {
    let width = above.len();
    let mut filtered = vec![FILTER_UP; rows.len() / width * (1 + width * CHANNELS)];
    for (row, line) in rows.chunks(width).zip(filtered.chunks_mut(1 + width * CHANNELS)) {
        for ((out, pixel), upper) in
            line[1..].as_chunks_mut::<CHANNELS>().0.iter_mut().zip(row).zip(above)
        {
            *out = std::array::from_fn(|channel| pixel[channel].wrapping_sub(upper[channel]));
        }
        above = row;
    }
    let mut deflater = DeflateEncoder::new(Vec::new(), LEVEL);
    deflater.write_all(&filtered)?;
    deflater.flush()?;
    let compressed = std::mem::take(deflater.get_mut());
    Ok(Strip { compressed, checksum: adler32(1, &filtered), length: filtered.len() as u64 })
}
