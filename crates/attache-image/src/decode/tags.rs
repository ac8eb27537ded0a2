//! All that a master holds besides its pixels, as each container spells it.

use attache_model::Size;
use zlib_rs::adler32::adler32;

use super::Profile;
use super::jpeg::{APP_EXIF, APP_ICC};
use super::jpeg_segments::Segment;
use super::png_chunks::write_chunk;

/// What is needed to show compressed pixels upright and in their true colours.
pub(crate) struct Tags {
    /// An EXIF block with only an orientation in it.
    pub exif: Option<Vec<u8>>,
    /// An ICC profile here fits one JPEG segment.
    pub profile: Option<Profile>,
}

impl Tags {
    /// It is `None` if there are code points, for which JPEG has no place.
    pub(super) fn jpeg_segments(&self) -> Option<Vec<u8>> {
        let mut segments = Vec::new();
        let mut write = |marker, prefix: &[u8], data: &[u8]| {
            Segment::new(marker, &[prefix, data].concat()).write_header(&mut segments);
        };
        if let Some(exif) = &self.exif {
            write(APP_EXIF, b"Exif\0\0", exif);
        }
        match &self.profile {
            Some(Profile::Icc(icc)) => write(APP_ICC, b"ICC_PROFILE\0\x01\x01", icc),
            Some(Profile::Cicp { .. }) => return None,
            None => {}
        }
        Some(segments)
    }

    pub(super) fn png_chunks(&self) -> Vec<u8> {
        let mut chunks = Vec::new();
        match self.profile {
            Some(Profile::Icc(ref icc)) => {
                write_chunk(&mut chunks, b"iCCP", &[b"ICC\0\0", &*stored_zlib(icc)].concat());
            }
            Some(Profile::Cicp { primaries, transfer, full_range }) => {
                write_chunk(&mut chunks, b"cICP", &[primaries, transfer, 0, full_range.into()]);
            }
            None => {}
        }
        if let Some(exif) = &self.exif {
            write_chunk(&mut chunks, b"eXIf", exif);
        }
        chunks
    }

    /// A still WebP file around one `VP8 ` or `VP8L` chunk. It is `None` if there are code points.
    pub(super) fn webp_file(&self, picture: &[u8], size: Size, alpha: bool) -> Option<Vec<u8>> {
        let icc = match &self.profile {
            Some(Profile::Icc(icc)) => Some(icc),
            Some(Profile::Cicp { .. }) => return None,
            None => None,
        };
        let flags = u8::from(icc.is_some()) << 5
            | u8::from(alpha) << 4
            | u8::from(self.exif.is_some()) << 3;
        let [width, height] = [size.width - 1, size.height - 1].map(u32::to_le_bytes);
        let extended = [&[flags, 0, 0, 0], &width[..3], &height[..3]].concat();

        let mut file = b"RIFF\0\0\0\0WEBP".to_vec();
        let chunks: [(&[u8], Option<&[u8]>); 4] = [
            (b"VP8X", Some(&extended)),
            (b"ICCP", icc.map(Vec::as_slice)),
            (&picture[..4], Some(&picture[8..])),
            (b"EXIF", self.exif.as_deref()),
        ];
        for (kind, data) in chunks {
            let Some(data) = data else { continue };
            file.extend_from_slice(kind);
            file.extend((data.len() as u32).to_le_bytes());
            file.extend_from_slice(data);
            file.resize(file.len().next_multiple_of(2), 0);
        }
        let length = file.len() as u32 - 8;
        file[4..8].copy_from_slice(&length.to_le_bytes());
        Some(file)
    }
}

/// A master is checked by building it again, so its bytes must not depend on a compressor's version.
fn stored_zlib(data: &[u8]) -> Vec<u8> {
    const HEADER_AND_LAST_BLOCK: &[u8] = &[0x78, 0x01, 0x01];
    let length = data.len() as u16;
    let lengths = [length.to_le_bytes(), (!length).to_le_bytes()];
    [HEADER_AND_LAST_BLOCK, lengths.as_flattened(), data, &adler32(1, data).to_be_bytes()].concat()
}
