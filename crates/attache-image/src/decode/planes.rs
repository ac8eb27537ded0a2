//! Rows of JPEG's own brightness and colour samples, which a picture keeps until it has been
//! shrunk. They are fewer bytes than RGBA, and fewer rows are then converted.

use yuv::{YuvGrayImage, YuvPlanarImage, YuvRange, YuvStandardMatrix};

use crate::raster::Pixel;

/// Each row holds its Y samples, then Cb, then Cr, packed four to a [`Pixel`]. A vertical filter
/// treats every byte alike, so it need not know.
#[derive(Clone, Copy)]
pub(crate) struct Planes {
    pub width: u32,
    /// The same as `width`, half of it, or zero for grey.
    pub chroma_width: u32,
}

impl Planes {
    /// How many pixels' room a row takes.
    pub(crate) fn row_length(self) -> u32 {
        (self.width + 2 * self.chroma_width).div_ceil(4)
    }

    pub(crate) fn to_rgba(self, rows: &[Pixel], out: &mut [Pixel]) {
        let Self { width, chroma_width } = self;
        let (stride, height) = (self.row_length() * 4, rows.len() as u32 / self.row_length());
        let (samples, out) = (rows.as_flattened(), out.as_flattened_mut());
        let (range, matrix) = (YuvRange::Full, YuvStandardMatrix::Bt601);
        let converted = if chroma_width == 0 {
            let grey = YuvGrayImage { y_plane: samples, y_stride: stride, width, height };
            yuv::yuv400_to_rgba(&grey, out, width * 4, range, matrix)
        } else {
            let planes = YuvPlanarImage {
                y_plane: samples,
                y_stride: stride,
                u_plane: &samples[width as usize..],
                u_stride: stride,
                v_plane: &samples[(width + chroma_width) as usize..],
                v_stride: stride,
                width,
                height,
            };
            let convert =
                if chroma_width == width { yuv::yuv444_to_rgba } else { yuv::yuv422_to_rgba };
            convert(&planes, out, width * 4, range, matrix)
        };
        converted.expect("both buffers hold the same whole rows");
    }
}
