//! Restart markers, which many cameras write. Decoding can begin afresh at any of them, so two
//! cores can each take half of the picture.

use super::jpeg_segments::{
    EOI, SOF_BASELINE, SOF_PROGRESSIVE, SOS, Segment, Segments, restart_marker,
};
use crate::geometry::Size;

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
    /// It is `None` if no marker is at the left edge, or if the markers are not as the header says.
    pub(super) fn cut_above(self, file: &[u8], row: u32) -> Option<(Vec<u8>, u32)> {
        let across = self.size.width.div_ceil(self.unit.width);
        let down = self.size.height.div_ceil(self.unit.height);
        let latest = row.checked_sub(ROWS_SPOILED)? / self.unit.height;
        let units_above =
            (1..=latest).rfind(|rows| (rows * across).is_multiple_of(self.interval))?;
        let top = units_above * self.unit.height;

        let mut cut = file[..2].to_vec();
        for segment in Segments::new(file) {
            let segment = segment.ok()?;
            match segment.marker {
                SOF_BASELINE..SOF_PROGRESSIVE => {
                    segment.write_with_height(self.size.height - top, &mut cut);
                }
                SOS => {
                    let intervals = split_at_markers(segment.entropy)?;
                    if intervals.len() != (across * down).div_ceil(self.interval) as usize {
                        return None;
                    }
                    let (_, kept) =
                        intervals.split_at((units_above * across / self.interval) as usize);
                    Segment::new(SOS, segment.payload).write(&mut cut);
                    join_with_markers(kept, &mut cut);
                }
                _ => segment.write(&mut cut),
            }
        }
        cut.extend([0xFF, EOI]);
        Some((cut, top))
    }
}

/// The data of each interval, if the markers between them count up as they should.
fn split_at_markers(entropy: &[u8]) -> Option<Vec<&[u8]>> {
    let (mut intervals, mut start) = (Vec::new(), 0);
    for at in memchr::memchr_iter(0xFF, entropy) {
        if let Some(&code @ 0xD0..=0xD7) = entropy.get(at + 1) {
            if [0xFF, code] != restart_marker(intervals.len()) {
                return None;
            }
            intervals.push(&entropy[start..at]);
            start = at + 2;
        }
    }
    intervals.push(&entropy[start..]);
    Some(intervals)
}

fn join_with_markers(intervals: &[&[u8]], out: &mut Vec<u8>) {
    out.reserve(intervals.iter().map(|data| data.len() + 2).sum::<usize>() + 2);
    for (index, data) in intervals.iter().enumerate() {
        if index > 0 {
            out.extend(restart_marker(index - 1));
        }
        out.extend_from_slice(data);
    }
}
