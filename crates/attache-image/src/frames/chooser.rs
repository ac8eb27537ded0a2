//! Keeps the frames that are least like each other, in one pass and with only those in memory.

use attache_model::Size;

use super::difference::Picture;
use super::{Chosen, Ending, Frame};

/// Fewer frames are kept if they would take more memory than this.
const MAX_HELD_BYTES: u64 = 512 << 20;
/// A frame that shows this long is a state of the screen, and not a step between two.
const SETTLED_MS: u32 = 200;
/// A settled frame is worth as much as a passing one that differs in this many times the area. So
/// scrolling does not crowd out a small message.
const SETTLED_WEIGHT: usize = 100;

/// Takes every frame of a recording in order, and keeps the first, the last and those between
/// that show the most.
pub struct Chooser {
    count: usize,
    kept: Vec<Scene>,
    /// The newest frame. Its worth is known only once the next one comes.
    showing: Option<Scene>,
    /// The newest frame that passed for `showing`. One changed digit can, and may be the point.
    latest: Option<Frame>,
    left_out: usize,
}

struct Scene {
    frame: Frame,
    /// How far it is from the frame before it.
    arrival: usize,
    shown_ms: u32,
    is_settled: bool,
    /// How far it is from each of the kept scenes, in their order.
    distances: Vec<usize>,
}

impl Chooser {
    /// A chooser of at most `count` frames, and at least one. If only one, that is the last.
    pub fn new(count: usize) -> Self {
        Self { count: count.max(1), kept: Vec::new(), showing: None, latest: None, left_out: 0 }
    }

    /// Takes the frame that appears at `at_ms`, as rows of red, green, blue and alpha.
    ///
    /// # Panics
    ///
    /// If there are not as many pixels as `size` says.
    pub fn offer(&mut self, at_ms: u32, size: Size, pixels: Vec<[u8; 4]>) {
        assert_eq!(pixels.len() as u64, size.pixels(), "the pixels of a {size} frame");
        let affordable = MAX_HELD_BYTES / (size.pixels() * 4).max(1);
        self.count = self.count.min(affordable.max(2) as usize);

        let picture = Picture::new(size, pixels);
        if let Some(scene) = &self.showing
            && scene.frame.picture.looks_like(&picture)
        {
            if self.latest.as_ref().unwrap_or(&scene.frame).picture.pixels != picture.pixels {
                self.latest = Some(Frame { at_ms, picture });
            }
            return;
        }
        self.latest = None;
        let mut arrival = 0;
        if let Some(mut ended) = self.showing.take() {
            arrival = ended.frame.picture.distance(&picture);
            ended.shown_ms = at_ms.saturating_sub(ended.frame.at_ms);
            // What it brought may stay while something small, such as the pointer, moves on.
            ended.is_settled = ended.shown_ms >= SETTLED_MS || arrival * 4 < ended.arrival;
            self.keep(ended);
            self.thin(self.kept.len());
        }
        let frame = Frame { at_ms, picture };
        self.showing =
            Some(Scene { frame, arrival, shown_ms: 0, is_settled: true, distances: Vec::new() });
    }

    /// What was chosen of a recording that was played up to `end_ms`.
    pub fn finish(mut self, end_ms: u32, ending: Ending) -> Chosen {
        if let Some(mut last) = self.showing.take() {
            last.frame = self.latest.take().unwrap_or(last.frame);
            self.keep(last);
            self.thin(self.kept.len() - 1);
        }
        let frames = self.kept.into_iter().map(|scene| scene.frame).collect();
        Chosen { frames, left_out: self.left_out, end_ms, ending }
    }

    fn keep(&mut self, mut scene: Scene) {
        for other in &mut self.kept {
            let distance = other.frame.picture.distance(&scene.frame.picture);
            other.distances.push(distance);
            scene.distances.push(distance);
        }
        // No scene stands in for itself.
        scene.distances.push(usize::MAX);
        self.kept.push(scene);
    }

    /// If there is one too many, drops the scene before `end` that would be missed least. The first
    /// goes only if there is no other.
    fn thin(&mut self, end: usize) {
        if self.kept.len() <= self.count {
            return;
        }
        // Of two equals the later goes, so that a slow change adds up against the earlier.
        let index = (1..end).rev().min_by_key(|&index| self.kept[index].worth()).unwrap_or(0);
        let dropped = self.kept.remove(index);
        for scene in &mut self.kept {
            scene.distances.remove(index);
        }
        let mut others = dropped.distances;
        others.remove(index);
        let nearest = self.kept.iter().zip(others).min_by_key(|(_, distance)| *distance);
        let is_repeat = nearest
            .is_some_and(|(scene, _)| scene.frame.picture.looks_like(&dropped.frame.picture));
        self.left_out += usize::from(!is_repeat);
    }
}

impl Scene {
    /// How much of it no other scene shows, and then how long it stayed.
    fn worth(&self) -> (usize, u32) {
        let nearest = self.distances.iter().copied().min().unwrap_or(0);
        let weight = if self.is_settled { SETTLED_WEIGHT } else { 1 };
        (nearest.saturating_mul(weight), self.shown_ms)
    }
}
