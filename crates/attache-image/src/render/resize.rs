//! Lanczos3 on one band.

use std::f64::consts::PI;
use std::sync::LazyLock;

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::U8x4;
use fast_image_resize::{Filter, FilterType, MulDiv, ResizeAlg, ResizeOptions, Resizer};

use super::bands::{Band, Bands};
use crate::raster::Pixel;

pub(super) const LOBES: f64 = 3.0;

#[derive(Default)]
pub(super) struct BandResizer {
    resizer: Resizer,
    resized: Vec<Pixel>,
}

impl BandResizer {
    /// Resizes the band's `source` rows. With `blended`, colours are weighted by their alpha, so
    /// hidden pixels do not tint visible edges.
    pub(super) fn resize<'a>(
        &'a mut self,
        bands: &Bands,
        band: &Band,
        source: &'a mut [Pixel],
        blended: bool,
    ) -> &'a mut [Pixel] {
        if bands.source == bands.target {
            return source;
        }
        self.resized.resize(bands.target.width as usize * band.target_rows.len(), [0; 4]);
        let mut from = typed(source, bands.source.width);
        let mut to = typed(&mut self.resized, bands.target.width);

        let offset = f64::from(band.source_rows.start);
        let top = bands.source_y(band.target_rows.start) - offset;
        let bottom = bands.source_y(band.target_rows.end) - offset;
        let filter = Filter::new("Lanczos3", lanczos3, LOBES).expect("the support is positive");
        let options = ResizeOptions::new()
            .resize_alg(ResizeAlg::Convolution(FilterType::Custom(filter)))
            .crop(0.0, top, bands.source.width.into(), bottom - top)
            .use_alpha(false);

        let alpha = MulDiv::new();
        if blended {
            alpha.multiply_alpha_inplace_typed(&mut from).expect("RGBA has alpha");
        }
        self.resizer.resize_typed(&from, &mut to, &options).expect("the crop is inside the band");
        if blended {
            alpha.divide_alpha_inplace_typed(&mut to).expect("RGBA has alpha");
        }
        &mut self.resized
    }
}

fn typed(pixels: &mut [Pixel], width: u32) -> TypedImage<'_, U8x4> {
    let height = (pixels.len() / width as usize) as u32;
    TypedImage::from_buffer(width, height, pixels.as_flattened_mut()).expect("the rows are whole")
}

/// The Lanczos3 kernel, interpolated from a table. Every band computes its weights afresh, and
/// with two sines a weight that would cost as much as the filtering itself.
fn lanczos3(x: f64) -> f64 {
    const STEPS_PER_LOBE: f64 = 512.0;
    static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let steps = 0..=(LOBES * STEPS_PER_LOBE) as u32;
        steps
            .map(|step| f64::from(step) / STEPS_PER_LOBE)
            .map(|x| sinc(x) * sinc(x / LOBES))
            .collect()
    });
    let position = x.abs() * STEPS_PER_LOBE;
    let step = position as u32;
    match TABLE.get(step as usize..step as usize + 2) {
        Some(&[before, after]) => before + (after - before) * (position - f64::from(step)),
        _ => 0.0,
    }
}
