//! Puts metadata into image files, and builds files that no encoder would.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

/// What stands for private data in every piece of metadata that is built here.
pub const SECRET: &str = "GPS 48.8584N 2.2945E";

/// An EXIF block with this orientation, followed by [`SECRET`].
pub fn exif(orientation: u8) -> Vec<u8> {
    let tag = [0x12, 0x01, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    [b"II*\0\x08\0\0\0\x01\0".as_slice(), &tag, &[0; 4], SECRET.as_bytes()].concat()
}

pub fn display_p3() -> Vec<u8> {
    moxcms::ColorProfile::new_display_p3().encode().unwrap()
}

pub fn srgb() -> Vec<u8> {
    moxcms::ColorProfile::new_srgb().encode().unwrap()
}

pub fn jpeg_segment(marker: u8, payload: &[u8]) -> Vec<u8> {
    [&[0xFF, marker], &(payload.len() as u16 + 2).to_be_bytes(), payload].concat()
}

pub fn jpeg_with(jpeg: &[u8], marker: u8, payload: &[u8]) -> Vec<u8> {
    [&jpeg[..2], &jpeg_segment(marker, payload), &jpeg[2..]].concat()
}

pub fn jpeg_with_exif(jpeg: &[u8], orientation: u8) -> Vec<u8> {
    jpeg_with(jpeg, 0xE1, &[b"Exif\0\0".as_slice(), &exif(orientation)].concat())
}

pub fn jpeg_with_icc(jpeg: &[u8], profile: &[u8]) -> Vec<u8> {
    jpeg_with(jpeg, 0xE2, &[b"ICC_PROFILE\0\x01\x01", profile].concat())
}

pub fn png_chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [kind, data].concat();
    [&(data.len() as u32).to_be_bytes(), &*body, &crc32fast::hash(&body).to_be_bytes()].concat()
}

/// Inserts a chunk after the header.
pub fn png_with(png: &[u8], kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [&png[..33], &png_chunk(kind, data), &png[33..]].concat()
}

pub fn png_with_icc(png: &[u8], profile: &[u8]) -> Vec<u8> {
    png_with(png, b"iCCP", &[b"profile\0\0".as_slice(), &deflate(profile)].concat())
}

/// A PNG with this header whose data is `rows`, filter bytes included, whether or not they suffice.
pub fn raw_png(width: u32, height: u32, depth: u8, colour_type: u8, rows: &[u8]) -> Vec<u8> {
    let header =
        [&width.to_be_bytes()[..], &height.to_be_bytes(), &[depth, colour_type, 0, 0, 0]].concat();
    let chunks =
        [png_chunk(b"IHDR", &header), png_chunk(b"IDAT", &deflate(rows)), png_chunk(b"IEND", &[])];
    [b"\x89PNG\r\n\x1a\n".as_slice(), &chunks.concat()].concat()
}

/// A valid, black, 8-bit grey PNG of any size.
pub fn black_png(width: u32, height: u32) -> Vec<u8> {
    raw_png(width, height, 8, 0, &vec![0; (width as usize + 1) * height as usize])
}

/// Rewraps a simple WebP file in the extended format, with one more chunk.
pub fn webp_with(webp: &[u8], (width, height): (u32, u32), kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8; 4], data: &[u8]| {
        [kind, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
    };
    let extended =
        [&[0x28, 0, 0, 0], &(width - 1).to_le_bytes()[..3], &(height - 1).to_le_bytes()[..3]]
            .concat();
    chunk(
        b"RIFF",
        &[b"WEBP", &*chunk(b"VP8X", &extended), &webp[12..], &chunk(kind, data)].concat(),
    )
}

pub fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
