//! Lanczos3 on one band.
//!
//! Each direction has its own library. A band's edges fall between source rows, which only
//! `fast_image_resize` can express. But it works out its weights on every call, and across a band's
//! width that takes longer than the filtering. `pic-scale` keeps them from band to band.

use std::sync::{Arc, OnceLock};

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::U8x4;
use fast_image_resize::{FilterType, MulDiv, ResizeAlg, ResizeOptions};
use pic_scale::{ImageSize, ImageStore, ImageStoreMut, Resampling, ResamplingFunction, Scaler};

use super::bands::{Band, Bands};
use crate::decode::Form;
use crate::raster::Pixel;

pub(super) const LOBES: f64 = 3.0;

pub(super) struct Resizer {
    bands: Bands,
    form: Form,
    /// For a band of the full height.
    horizontal: OnceLock<Arc<Resampling<u8, 4>>>,
}

/// Where a band is put after each step.
#[derive(Default)]
pub(super) struct Scratch {
    planar: Vec<Pixel>,
    shortened: Vec<Pixel>,
    narrowed: Vec<Pixel>,
}

impl Resizer {
    pub(super) fn new(bands: Bands, form: Form) -> Self {
        Self { bands, form, horizontal: OnceLock::new() }
    }

    /// How far apart to keep source rows. At a multiple of 1 KiB, as on a 5K screen, the rows that
    /// the filter reads compete for the same few places in the cache, which halves its speed.
    pub(super) fn stride(&self) -> usize {
        const CACHE_LINE_PIXELS: usize = 16;
        let length = self.form.row_length() as usize;
        let collides = self.bands.are_resized() && length.is_multiple_of(256);
        if collides { length + CACHE_LINE_PIXELS } else { length }
    }

    /// Works out the weights ahead of the first band.
    pub(super) fn prepare(&self) {
        if self.bands.are_resized() {
            self.horizontal();
        }
    }

    /// Resizes the band's `source` rows. With `blended`, colours are weighted by their alpha, so
    /// hidden pixels do not tint visible edges.
    pub(super) fn resize<'a>(
        &self,
        band: &Band,
        source: &'a mut [Pixel],
        blended: bool,
        Scratch { planar, shortened, narrowed }: &'a mut Scratch,
    ) -> &'a mut [Pixel] {
        if !self.bands.are_resized() {
            return source;
        }
        let Bands { source: from, target: to, rows_per_band } = self.bands;
        let (from_width, to_width) = (from.width as usize, to.width as usize);
        let (rows, full_rows) = (band.target_rows.len(), rows_per_band as usize);
        shortened.resize(from_width * full_rows, [0; 4]);
        narrowed.resize(to_width * full_rows, [0; 4]);

        let (mut source, alpha) = (typed(source, self.stride() as u32), MulDiv::new());
        if blended {
            alpha.multiply_alpha_inplace_typed(&mut source).expect("RGBA has alpha");
        }
        if let Some(planes) = self.form.planes {
            planar.resize(planes.row_length() as usize * rows, [0; 4]);
            self.shorten(band, &source, planar);
            planes.to_rgba(planar, &mut shortened[..from_width * rows]);
        } else {
            self.shorten(band, &source, &mut shortened[..from_width * rows]);
        }
        let wide = ImageStore::borrow(shortened.as_flattened(), from_width, full_rows);
        let narrow = ImageStoreMut::borrow(narrowed.as_flattened_mut(), to_width, full_rows);
        wide.and_then(|wide| self.horizontal().resample(&wide, &mut narrow?))
            .expect("the buffers have the planned sizes");

        let resized = &mut narrowed[..to_width * rows];
        if blended {
            alpha
                .divide_alpha_inplace_typed(&mut typed(resized, to.width))
                .expect("RGBA has alpha");
        }
        resized
    }

    fn shorten(&self, band: &Band, source: &TypedImage<'_, U8x4>, shortened: &mut [Pixel]) {
        let width = self.form.row_length();
        let offset = f64::from(band.source_rows.start);
        let top = self.bands.source_y(band.target_rows.start) - offset;
        let bottom = self.bands.source_y(band.target_rows.end) - offset;
        let options = ResizeOptions::new()
            .resize_alg(ResizeAlg::Convolution(FilterType::Lanczos3))
            .crop(0.0, top, width.into(), bottom - top)
            .use_alpha(false);
        fast_image_resize::Resizer::new()
            .resize_typed(source, &mut typed(shortened, width), &options)
            .expect("the crop is inside the band");
    }

    fn horizontal(&self) -> &Resampling<u8, 4> {
        let Bands { source, target, rows_per_band } = self.bands;
        let band = |width: u32| ImageSize::new(width as usize, rows_per_band as usize);
        &**self.horizontal.get_or_init(|| {
            Scaler::new(ResamplingFunction::Lanczos3)
                .plan_rgba_resampling(band(source.width), band(target.width), false)
                .expect("neither size is empty")
        })
    }
}

fn typed(pixels: &mut [Pixel], width: u32) -> TypedImage<'_, U8x4> {
    let height = (pixels.len() / width as usize) as u32;
    TypedImage::from_buffer(width, height, pixels.as_flattened_mut()).expect("the rows are whole")
}
