//! Draws a page, or a part of one.

use std::ops::Range;

use attache_model::document::{Closeup, ParseError};
use hayro::hayro_interpret::util::TransformExt;
use hayro::hayro_interpret::{InterpreterSettings, RenderContent};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};
use libjpeg_turbo_rs::{PixelFormat, Subsampling};

use super::annotations::Annotations;
use super::scene::Rgb;

/// In pixels. Small print is legible at this size, and providers do not shrink it.
const LONG_SIDE: f32 = 1568.0;
/// A page as long as a scroll is drawn this wide, within this height, and admission tiles it.
const SCROLL: (f32, f32) = (1200.0, 16_000.0);
/// A PNG of print and line art takes fewer bits a pixel than this. A scan or a photo takes more.
const MAX_PNG_BITS_PER_PIXEL: usize = 3;
const JPEG_QUALITY: u8 = 85;

pub(super) struct Picture {
    pixels: Vec<[u8; 3]>,
    width: usize,
    height: usize,
    viewport: Viewport,
}

/// The part of a page that is drawn, and at what scale.
#[derive(Clone, Copy)]
struct Viewport {
    /// From the page's points, counted from its top left, to the picture's pixels.
    to_pixels: Affine,
    width: u16,
    height: u16,
}

pub(super) fn render<'a>(page: &'a Page<'a>, annotations: &Annotations<'_>) -> Picture {
    let (width, height) = page.render_dimensions();
    let scale = if height > 3.0 * width {
        (SCROLL.0 / width).min(SCROLL.1 / height)
    } else {
        LONG_SIDE / width.max(height)
    };
    let (x_scale, y_scale) = (scale.max(1.5 / width), scale.max(1.5 / height));
    let viewport = Viewport {
        to_pixels: Affine::scale_non_uniform(x_scale.into(), y_scale.into()),
        width: (width * x_scale) as u16,
        height: (height * y_scale) as u16,
    };
    render_in(viewport, page, annotations)
}

pub(super) fn render_closer<'a>(
    page: &'a Page<'a>,
    annotations: &Annotations<'_>,
    Closeup { edges: [left, top, right, bottom], size, .. }: Closeup,
) -> Picture {
    let (page_width, page_height) = page.render_dimensions();
    let [width, height] = [size.width, size.height].map(|side| side.clamp(1, 16_000) as u16);
    let to_pixels =
        Affine::scale_non_uniform(page_width.recip().into(), page_height.recip().into())
            .then_translate((-left, -top).into())
            .then_scale_non_uniform(
                f64::from(width) / (right - left),
                f64::from(height) / (bottom - top),
            );
    render_in(Viewport { to_pixels, width, height }, page, annotations)
}

fn render_in<'a>(viewport: Viewport, page: &'a Page<'a>, annotations: &Annotations<'_>) -> Picture {
    let mut picture = draw(viewport, page, &InterpreterSettings::default());
    if !annotations.switched_off.is_empty() {
        let render_content = RenderContent::PAGE;
        let settings = InterpreterSettings { render_content, ..Default::default() };
        let bare = draw(viewport, page, &settings);
        for row in annotations.switched_off.iter().flat_map(|&area| bare.rows(area)) {
            picture.pixels[row.clone()].copy_from_slice(&bare.pixels[row]);
        }
    }
    for &area in &annotations.blanks {
        picture.fill(area, [1.0; 3]);
    }
    for &(area, colour) in &annotations.covers {
        picture.fill(area, colour);
    }
    picture
}

fn draw<'a>(viewport: Viewport, page: &'a Page<'a>, settings: &InterpreterSettings) -> Picture {
    let Viewport { to_pixels, width, height } = viewport;
    let transform = to_pixels * page.initial_transform(true).to_kurbo();
    let (cache, quality) = (RenderCache::new(), RenderSettings::default());
    let mut context = RenderContext::new(width, height);
    hayro::render_into(page, &cache, settings, &quality, &mut context, transform);
    context.flush();
    let mut pixmap = Pixmap::new(width, height);
    let on_white =
        RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);
    Picture {
        pixels: pixmap.data().iter().map(|pixel| [pixel.r, pixel.g, pixel.b]).collect(),
        width: width.into(),
        height: height.into(),
        viewport,
    }
}

impl Picture {
    /// Where each row of an area of the page lies in `pixels`.
    fn rows(&self, area: Rect) -> impl Iterator<Item = Range<usize>> + use<> {
        let area = self.viewport.to_pixels.transform_rect_bbox(area).expand();
        let width = self.width;
        let [left, right] = [area.x0, area.x1].map(|x| (x as usize).min(width));
        let [top, bottom] = [area.y0, area.y1].map(|y| (y as usize).min(self.height));
        (top..bottom).map(move |row| row * width + left..row * width + right.max(left))
    }

    fn fill(&mut self, area: Rect, colour: Rgb) {
        for row in self.rows(area) {
            self.pixels[row].fill(colour.map(|channel| (channel * 255.0) as u8));
        }
    }

    /// Gives `colour` to the pixels of an area that are within `tolerance` of it in every channel.
    pub(super) fn flatten(&mut self, colour: Rgb, tolerance: f32, area: Rect) {
        let flat = colour.map(|channel| (channel * 255.0).round() as u8);
        let most = (tolerance * 255.0).ceil() as u8;
        for row in self.rows(area) {
            for pixel in &mut self.pixels[row] {
                if pixel.iter().zip(flat).all(|(has, wanted)| has.abs_diff(wanted) <= most) {
                    *pixel = flat;
                }
            }
        }
    }

    /// The widest range of any channel in an area of the page, from 0 to 1.
    pub(super) fn contrast_in(&self, area: Rect) -> f32 {
        let mut lowest = [u8::MAX; 3];
        let mut highest = [0; 3];
        for pixel in self.rows(area).flat_map(|row| &self.pixels[row]) {
            lowest = std::array::from_fn(|channel| lowest[channel].min(pixel[channel]));
            highest = std::array::from_fn(|channel| highest[channel].max(pixel[channel]));
        }
        let ranges = highest.into_iter().zip(lowest).map(|(high, low)| high.saturating_sub(low));
        f32::from(ranges.max().unwrap_or(0)) / 255.0
    }

    /// The share of an area of the page that is within `tolerance` of `colour` in every channel.
    pub(super) fn share_of(&self, colour: Rgb, tolerance: f32, area: Rect) -> f32 {
        let pixels = || self.rows(area).flat_map(|row| &self.pixels[row]);
        let is_alike = |pixel: &&[u8; 3]| {
            pixel
                .iter()
                .zip(colour)
                .all(|(&has, wanted)| (f32::from(has) / 255.0 - wanted).abs() < tolerance)
        };
        pixels().filter(is_alike).count() as f32 / pixels().count().max(1) as f32
    }

    /// Whether it looks like print on paper, and not like a photo.
    pub(super) fn is_mostly_one_shade(&self) -> bool {
        let mut counts = [0_usize; 16];
        for [_, green, _] in self.pixels.iter().step_by(7) {
            counts[usize::from(green / 16)] += 1;
        }
        let total: usize = counts.iter().sum();
        counts.windows(3).any(|shades| shades.iter().sum::<usize>() * 5 > total * 2)
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>, ParseError> {
        let png = self.png().map_err(ParseError::failed)?;
        if png.len() * 8 <= self.pixels.len() * MAX_PNG_BITS_PER_PIXEL {
            return Ok(png);
        }
        let jpeg = libjpeg_turbo_rs::compress(
            self.pixels.as_flattened(),
            self.width,
            self.height,
            PixelFormat::Rgb,
            JPEG_QUALITY,
            Subsampling::S444,
        );
        let jpeg = jpeg.map_err(ParseError::failed)?;
        Ok(if jpeg.len() < png.len() { jpeg } else { png })
    }

    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}
