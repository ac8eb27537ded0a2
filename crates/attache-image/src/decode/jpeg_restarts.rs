//! Restart markers, which many cameras write. Decoding can begin afresh at any of them, so two
//! cores can each take half of the picture.

use attache_model::Size;

use super::Patchwork;
use super::jpeg_segments::{SOF_BASELINE, SOF_PROGRESSIVE, Segment, Segments};

/// Subsampled colour is interpolated from the rows on both sides, so this many at a cut are not
/// what they would be in the whole picture.
const ROWS_SPOILED: u32 = 4;

/// Where the restart markers of a file with one scan should be.
#[derive(Clone, Copy)]
pub(super) struct Restarts {
    size: Size,
    unit: Size,
    /// In coding units.
    interval: u32,
}

impl Restarts {
    pub(super) fn new(size: Size, unit: Size, interval: u16) -> Option<Self> {
        (interval > 0).then_some(Self { size, unit, interval: interval.into() })
    }

    /// A file of the rows from somewhere above `row` to the bottom, and the row that it begins with.
    /// It is `None` if no marker is at the left edge, or if there are not as many as the header says.
    pub(super) fn cut_above<'a>(
        self,
        file: &'a Patchwork<'_>,
        row: u32,
    ) -> Option<(Patchwork<'a>, u32)> {
        // A scan too short to be a piece of its own is not worth sharing out.
        let [headers, scan, end] = file.pieces() else { return None };
        let across = self.size.width.div_ceil(self.unit.width);
        let down = self.size.height.div_ceil(self.unit.height);
        let latest = row.checked_sub(ROWS_SPOILED)? / self.unit.height;
        let unit_rows_above =
            (1..=latest).rfind(|rows| (rows * across).is_multiple_of(self.interval))?;
        let top = unit_rows_above * self.unit.height;

        // The decoder pays no heed to the numbers in the markers, so any can be the first.
        let mut markers = memchr::memchr_iter(0xFF, scan)
            .filter(|&at| matches!(scan.get(at + 1), Some(0xD0..=0xD7)));
        let passed = unit_rows_above * across / self.interval;
        let start = markers.nth(passed as usize - 1)? + 2;
        if passed as usize + markers.count() + 1 != (across * down).div_ceil(self.interval) as usize
        {
            return None;
        }

        let mut cut = Patchwork::new(&headers[..2]);
        for segment in Segments::new(headers) {
            match segment.ok()? {
                frame @ Segment { marker: SOF_BASELINE..SOF_PROGRESSIVE, .. } => {
                    frame.write_with_height(self.size.height - top, cut.end());
                }
                other => other.write_header(cut.end()),
            }
        }
        cut.push(&scan[start..]);
        cut.push(end);
        Some((cut, top))
    }
}
