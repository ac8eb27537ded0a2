//! Turns decoded rows into a finished [`Raster`].
//!
//! The calling thread decodes one band of rows after another while the pool resizes each band,
//! converts its colours and writes it upright into the result. So the source is never held at full
//! size, and rotation and colour touch only the small picture.

mod bands;
mod colour;
mod orientation;
mod resize;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::bands::{Band, Bands};
pub(crate) use self::colour::ToSrgb;
pub(crate) use self::orientation::Orientation;
use self::resize::BandResizer;
use crate::decode::{ColourModel, Header, Rows, SliceRows, Source};
use crate::error::ImageError;
use crate::geometry::Size;
use crate::raster::{Pixel, Raster, View, is_opaque};

/// With this many bands waiting, the decoding thread finishes the next one itself. That bounds
/// memory without ever blocking.
const MAX_BANDS_IN_FLIGHT: usize = 2;

/// Decodes `source` to the upright size `target`.
pub(crate) fn render(
    source: &Source<'_>,
    to_srgb: Option<&ToSrgb>,
    target: Size,
) -> Result<Raster, ImageError> {
    let Header { orientation, model, .. } = source.header;
    let mut raster = blank(target);
    source.codec.decode(target.transposed_if(orientation.transpose), &mut |size, rows| {
        Pipeline::new(size, target, orientation, model, to_srgb).run(rows, &mut raster)
    })?;
    Ok(raster)
}

/// Resizes a finished picture.
pub(crate) fn resample(view: View<'_>, target: Size) -> Result<Raster, ImageError> {
    let mut raster = blank(target);
    let mut rows = SliceRows::new(view.pixels.as_flattened(), 4);
    Pipeline::new(view.size, target, Orientation::default(), ColourModel::Rgb, None)
        .run(&mut rows, &mut raster)?;
    Ok(raster)
}

/// The memory that [`render`] takes for bands and filter tables.
pub(crate) fn working_bytes(header: &Header, target: Size) -> u64 {
    let bands = Bands::new(header.size, target.transposed_if(header.orientation.transpose));
    bands.bytes_per_band() * (MAX_BANDS_IN_FLIGHT as u64 + 1).min(bands.count().into())
}

fn blank(size: Size) -> Raster {
    Raster { size, pixels: vec![[0; 4]; size.pixels() as usize], transparent: false }
}

struct Pipeline<'a> {
    bands: Bands,
    orientation: Orientation,
    has_alpha: bool,
    to_srgb: Option<&'a ToSrgb>,
    /// Buffers are reused, since touching fresh pages costs as much as resizing them.
    spare: Mutex<Vec<Workspace>>,
    in_flight: AtomicUsize,
    transparent: AtomicBool,
}

#[derive(Default)]
struct Workspace {
    source: Vec<Pixel>,
    resizer: BandResizer,
}

impl<'a> Pipeline<'a> {
    fn new(
        source: Size,
        upright_target: Size,
        orientation: Orientation,
        model: ColourModel,
        to_srgb: Option<&'a ToSrgb>,
    ) -> Self {
        Self {
            bands: Bands::new(source, upright_target.transposed_if(orientation.transpose)),
            orientation,
            has_alpha: model != ColourModel::InvertedCmyk,
            to_srgb,
            spare: Mutex::default(),
            in_flight: AtomicUsize::new(0),
            transparent: AtomicBool::new(false),
        }
    }

    fn run(&self, rows: &mut dyn Rows, raster: &mut Raster) -> Result<(), ImageError> {
        let width = self.bands.source.width as usize;
        let regions = self.orientation.regions(raster, self.bands.rows_per_band);
        rayon::in_place_scope(|scope| {
            // The rows that the previous band shares with the next.
            let mut overlap: Vec<Pixel> = Vec::new();
            for (index, region) in (0..).zip(regions) {
                let band = self.bands.get(index);
                let last = index + 1 == self.bands.count();
                let mut workspace = self.spare().pop().unwrap_or_default();
                workspace.source.resize(band.source_rows.len() * width, [0; 4]);
                let (shared, fresh) = workspace.source.split_at_mut(overlap.len());
                shared.copy_from_slice(&overlap);
                rows.read(fresh)?;
                if !last {
                    let skipped =
                        self.bands.get(index + 1).source_rows.start - band.source_rows.start;
                    overlap.clear();
                    overlap.extend_from_slice(&workspace.source[skipped as usize * width..]);
                }

                let busy = self.in_flight.fetch_add(1, Relaxed) >= MAX_BANDS_IN_FLIGHT;
                let finish = move || self.finish(&band, workspace, region);
                if busy || last { finish() } else { scope.spawn(|_| finish()) }
            }
            rows.finish()
        })?;
        raster.transparent = self.transparent.load(Relaxed);
        Ok(())
    }

    fn finish(&self, band: &Band, mut workspace: Workspace, region: Vec<&mut [Pixel]>) {
        let blended = self.has_alpha && !is_opaque(&workspace.source);
        let pixels = workspace.resizer.resize(&self.bands, band, &mut workspace.source, blended);
        if let Some(to_srgb) = self.to_srgb {
            to_srgb.apply(pixels);
        }
        if !blended {
            // Rounding in the filter can leave an alpha of 254.
            pixels
                .iter_mut()
                .for_each(|p| *p = (u32::from_le_bytes(*p) | 0xFF << 24).to_le_bytes());
        } else if !is_opaque(pixels) {
            // What a transparent pixel hides could be anything, secrets included.
            pixels.iter_mut().for_each(|p| *p = if p[3] == 0 { [0; 4] } else { *p });
            self.transparent.store(true, Relaxed);
        }
        self.orientation.place(pixels, self.bands.target.width as usize, region);
        self.spare().push(workspace);
        self.in_flight.fetch_sub(1, Relaxed);
    }

    fn spare(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
