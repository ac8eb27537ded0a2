//! Turns decoded rows into finished pixels: resized, sRGB and upright.
//!
//! The work is done a band of rows at a time, so the source is never held at full size, and
//! rotation and colour touch only the small picture.

mod bands;
mod colour;
mod columns;
mod pipeline;
mod resize;
mod tone_map;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use attache_model::Size;

use self::bands::Bands;
use self::columns::Columns;
use self::pipeline::Pipeline;
use crate::decode::{Form, Header, Source};
use crate::error::ImageError;
use crate::raster::{Raster, View, strip_rows};

pub(crate) use self::colour::ToSrgb;

/// A source, and the picture that is wanted of it.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub source: &'a Source<'a>,
    pub to_srgb: Option<&'a ToSrgb>,
    /// Once upright.
    pub target: Size,
}

/// A picture that can be taken a strip at a time.
pub(crate) enum Strips<'a> {
    /// It is decoded each time that it is wanted. A strip knows only of its own transparency, and
    /// if there may be any, the first strip comes before the others.
    Streamed(Job<'a>),
    /// It is turned or of an absurd shape, so no strip is ready before all of it is.
    Held(Columns),
}

impl<'a> Job<'a> {
    /// Makes the whole picture.
    pub(crate) fn render(self) -> Result<Raster, ImageError> {
        Columns::render(self).map(Columns::into_raster)
    }

    /// Readies the picture to be taken a strip at a time.
    pub(crate) fn strips(self) -> Result<Strips<'a>, ImageError> {
        let Size { width, height } = self.target;
        let bands_are_strips = self.bands().rows_per_band == strip_rows(width).min(height);
        if bands_are_strips && self.source.header.orientation.is_upright() {
            return Ok(Strips::Streamed(self));
        }
        Columns::render(self).map(Strips::Held)
    }

    fn stream<T: Send>(
        self,
        map: impl Fn(View<'_>) -> Option<T> + Sync,
    ) -> Result<Option<Vec<T>>, ImageError> {
        let results = Mutex::new(BTreeMap::new());
        Pipeline::run(self, &|index, band| {
            let Some(result) = map(band) else { return ControlFlow::Break(()) };
            lock(&results).insert(index, result);
            ControlFlow::Continue(())
        })?;
        let results = std::mem::take(&mut *lock(&results));
        Ok((results.len() == self.bands().count() as usize)
            .then(|| results.into_values().collect()))
    }

    /// The memory that rendering takes for bands and filter tables.
    pub(crate) fn working_bytes(header: &Header, target: Size) -> u64 {
        Bands::new(header.size, target, header.orientation).working_bytes()
    }

    fn form(self) -> Form {
        self.source.form(self.target.transposed_if(self.source.header.orientation.transpose))
    }

    fn bands(self) -> Bands {
        Bands::new(self.form().size, self.target, self.source.header.orientation)
    }
}

impl Strips<'_> {
    /// Gives what `map` makes of each strip, or `None` as soon as it does.
    pub(crate) fn map<T: Send>(
        &self,
        map: impl Fn(View<'_>) -> Option<T> + Sync,
    ) -> Result<Option<Vec<T>>, ImageError> {
        match self {
            Self::Streamed(job) => job.stream(map),
            Self::Held(columns) => Ok(columns.map_strips(map)),
        }
    }

    pub(crate) fn into_raster(self) -> Result<Raster, ImageError> {
        match self {
            Self::Streamed(job) => job.render(),
            Self::Held(columns) => Ok(columns.into_raster()),
        }
    }
}

/// Resizes a finished picture.
pub(crate) fn resample(view: View<'_>, target: Size) -> Result<Raster, ImageError> {
    Job { source: &Source::from(view), to_srgb: None, target }.render()
}

/// A panic ends the whole job, so nothing reads what it left half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
