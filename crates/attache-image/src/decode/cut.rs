//! A part of a picture as a source of its own. Rows below it are never decoded, nor are those above
//! it where the codec can skip them.

use attache_model::Region;

use super::{Codec, Consumer, Form, Header, Rows, Source};
use crate::error::ImageError;
use crate::raster::Pixel;

/// The part of a picture that lies in `upright`, which must be within it and not empty.
pub(crate) fn cut(header: Header, codec: &dyn Codec, upright: Region) -> Source<'_> {
    let region = header.orientation.stored_region(upright, header.upright_size());
    let whole = Form::rgba(header.size);
    let buffered_bytes = header.buffered_bytes + u64::from(header.size.width) * 4;
    Source {
        header: Header { size: region.size(), buffered_bytes, ..header },
        codec: Box::new(Cut { codec, whole, left: region.left, top: region.top }),
    }
}

struct Cut<'a> {
    codec: &'a dyn Codec,
    whole: Form,
    left: u32,
    top: u32,
}

impl Codec for Cut<'_> {
    fn decode(&self, _form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let lower = self.codec.lower_part(self.top);
        let (codec, rows_above) = match &lower {
            Some(lower) => (&**lower, 0),
            None => (self.codec, self.top),
        };
        codec.decode(self.whole, &mut |rows| {
            let mut whole_row = vec![[0; 4]; self.whole.row_length() as usize];
            (0..rows_above).try_for_each(|_| rows.read(&mut whole_row))?;
            consume(&mut CutRows { rows, whole_row, left: self.left as usize })
        })
    }

    fn lower_part(&self, first_row: u32) -> Option<Box<dyn Codec + '_>> {
        let top = self.top + first_row;
        self.codec.lower_part(top).map(|_| Box::new(Cut { top, ..*self }) as _)
    }
}

struct CutRows<'a> {
    rows: &'a mut dyn Rows,
    whole_row: Vec<Pixel>,
    left: usize,
}

impl Rows for CutRows<'_> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        self.rows.read(&mut self.whole_row)?;
        out.copy_from_slice(&self.whole_row[self.left..][..out.len()]);
        Ok(())
    }
}
