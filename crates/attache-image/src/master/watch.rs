//! Learns of a source's transparency while it is decoded for another purpose. A scaled copy cannot
//! tell: one clear pixel may vanish in it, and what clear pixels hide is erased.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use attache_model::{Format, Size};

use crate::decode::{Codec, Consumer, Form, Header, Patchwork, Rows, Source, Tags};
use crate::error::ImageError;
use crate::raster::{Pixel, is_opaque};

/// What the rows that were decoded so far have held.
#[derive(Default)]
pub(crate) struct AlphaWatch {
    transparency: AtomicBool,
    hidden_colour: AtomicBool,
}

impl AlphaWatch {
    /// A source that decodes as `codec` does, and reports here.
    pub(crate) fn over<'a>(&'a self, header: Header, codec: &'a dyn Codec) -> Source<'a> {
        let watch = (!header.opaque).then_some(self);
        Source { header, codec: Box::new(Watched { codec, watch }) }
    }

    pub(super) fn saw_transparency(&self) -> bool {
        self.transparency.load(Relaxed)
    }

    /// Whether any fully transparent pixel was other than black.
    pub(super) fn saw_hidden_colour(&self) -> bool {
        self.hidden_colour.load(Relaxed)
    }

    fn note(&self, row: &[Pixel]) {
        if self.saw_hidden_colour() || is_opaque(row) {
            return;
        }
        self.transparency.store(true, Relaxed);
        let hides = row.iter().any(|pixel| pixel[3] == 0 && *pixel != [0; 4]);
        self.hidden_colour.fetch_or(hides, Relaxed);
    }
}

struct Watched<'a> {
    codec: &'a dyn Codec,
    /// `None` if the format rules out transparency.
    watch: Option<&'a AlphaWatch>,
}

impl Codec for Watched<'_> {
    fn decode(&self, form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let Some(watch) = self.watch else { return self.codec.decode(form, consume) };
        self.codec.decode(form, &mut |rows| consume(&mut WatchedRows { rows, watch }))
    }

    fn cheaper_form(&self, wanted: Size) -> Option<Form> {
        self.codec.cheaper_form(wanted)
    }

    /// The rows of a lower part would go unwatched.
    fn lower_part(&self, first_row: u32) -> Option<Box<dyn Codec + '_>> {
        self.codec.lower_part(first_row).filter(|_| self.watch.is_none())
    }

    fn clean_file(&self) -> Option<(Format, &Patchwork<'_>)> {
        self.codec.clean_file()
    }

    fn master_file(&self, tags: &Tags) -> Option<Vec<u8>> {
        self.codec.master_file(tags)
    }
}

struct WatchedRows<'a> {
    rows: &'a mut dyn Rows,
    watch: &'a AlphaWatch,
}

impl Rows for WatchedRows<'_> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        self.rows.read(out)?;
        self.watch.note(out);
        Ok(())
    }

    fn finish(&mut self) -> Result<(), ImageError> {
        self.rows.finish()
    }
}
