//! How much of its picture a JPEG lacks when the file stops early.

use attache_model::Size;

use super::{Codec, Form};
use crate::raster::Pixel;

/// A picture that lacks this share of its pixels, or more, is not worth showing as the real one.
const MAX_MISSING_PERCENT: u64 = 2;

/// Whether the picture is sound until near its end, and lacks a little from there. `strict` fails
/// where the data does, and `lenient` goes on in mid grey. `unit` is the size of a coding unit.
pub(super) fn is_slight(strict: &dyn Codec, lenient: &dyn Codec, size: Size, unit: Size) -> bool {
    let is_little = |pixels: u64| pixels * 100 < size.pixels() * MAX_MISSING_PERCENT;

    let sound_rows = each_row(strict, size, |_, _| {});
    // The decoder gives out whole rows of units, and looks one ahead to interpolate colour.
    let surely_missing_rows = (size.height - sound_rows).saturating_sub(2 * unit.height);
    if sound_rows == size.height || !is_little(Size::new(size.width, surely_missing_rows).pixels())
    {
        return false;
    }

    // The unit in which the data ends is garbled, not grey.
    let mut missing = unit.pixels();
    let rows = each_row(lenient, size, |y, row| {
        if y >= sound_rows {
            missing += row.iter().rev().take_while(|pixel| is_filler(pixel)).count() as u64;
        }
    });
    rows == size.height && is_little(missing)
}

/// Visits the rows until one fails to decode, and says how many did not.
fn each_row(codec: &dyn Codec, size: Size, mut visit: impl FnMut(u32, &[Pixel])) -> u32 {
    let mut row = vec![[0; 4]; size.width as usize];
    let mut decoded = 0;
    let outcome = codec.decode(Form::rgba(size), &mut |rows| {
        while decoded < size.height {
            rows.read(&mut row)?;
            visit(decoded, &row);
            decoded += 1;
        }
        Ok(())
    });
    outcome.map_or(decoded, |()| size.height)
}

/// Inks are inverted, which turns 128 into 127.
fn is_filler([colour @ .., _]: &Pixel) -> bool {
    colour.iter().all(|sample| matches!(sample, 127 | 128))
}
