//! The voxels that a triangle touches.
//!
//! The triangle is clipped to each slice and then to each row, which gives the row's run directly.

use std::ops::Range;

use glam::{UVec3, Vec2, Vec3, Vec3Swizzles};

/// A box of voxels, each grown by `margin` of its side to cover the rounding of the clipping.
pub(crate) struct Clipper {
    pub start: UVec3,
    pub end: UVec3,
    pub margin: f32,
}

impl Clipper {
    /// The cells along `axis` that touch the interval from `low` to `high`.
    #[inline]
    pub fn cells(&self, axis: usize, low: f32, high: f32) -> Range<u32> {
        let [start, end] = [low - self.margin, high + self.margin + 1.0].map(|bound| bound as u32);
        start.max(self.start[axis])..end.min(self.end[axis])
    }

    /// Whether the interval touches a single cell. One that starts before the box may reach into it from afar.
    #[inline]
    fn is_in_one_cell(&self, low: f32, high: f32) -> bool {
        low >= 0.0 && (low - self.margin) as u32 == (high + self.margin) as u32
    }

    /// The stretch of a segment, from 0 to 1, over which a coordinate that runs from `from` to `to` is in `cell`.
    #[inline]
    fn stretch_within(&self, from: f32, to: f32, cell: u32) -> Option<(f32, f32)> {
        let (low, high) = (cell as f32 - self.margin, cell as f32 + 1.0 + self.margin);
        if from.max(to) < low || from.min(to) > high {
            return None;
        }
        if from == to {
            return Some((0.0, 1.0));
        }
        let (a, b) = ((low - from) / (to - from), (high - from) / (to - from));
        Some((a.min(b).max(0.0), a.max(b).min(1.0)))
    }

    /// Calls `visit` with each run along x that the triangle touches, and its y and z. A run may be empty.
    #[inline]
    pub fn for_each_run(&self, corners: [Vec3; 3], mut visit: impl FnMut(Range<u32>, u32, u32)) {
        let (min, max) =
            (corners[0].min(corners[1]).min(corners[2]), corners[0].max(corners[1]).max(corners[2]));
        let (rows, slices) = (self.cells(1, min.y, max.y), self.cells(2, min.z, max.z));
        let is_in_one_row = self.is_in_one_cell(min.y, max.y) && self.is_in_one_cell(min.z, max.z);
        if is_in_one_row && !rows.is_empty() && !slices.is_empty() {
            return visit(self.cells(0, min.x, max.x), rows.start, slices.start);
        }
        for z in slices {
            let (mut outline, mut count) = ([Vec2::ZERO; 6], 0);
            for (from, to) in [0, 1, 2].map(|edge| (corners[edge], corners[(edge + 1) % 3])) {
                if let Some((enter, leave)) = self.stretch_within(from.z, to.z, z) {
                    outline[count] = from.xy().lerp(to.xy(), enter);
                    outline[count + 1] = from.xy().lerp(to.xy(), leave);
                    count += 2;
                }
            }
            self.for_each_row(&outline[..count], |run, y| visit(run, y, z));
        }
    }

    #[inline]
    fn for_each_row(&self, outline: &[Vec2], mut visit: impl FnMut(Range<u32>, u32)) {
        let widen = |(low, high): (f32, f32), value: f32| (low.min(value), high.max(value));
        let (bottom, top) = outline.iter().map(|point| point.y).fold((f32::MAX, f32::MIN), widen);
        let is_in_one_row = self.is_in_one_cell(bottom, top);
        for y in self.cells(1, bottom, top) {
            let mut run = (f32::MAX, f32::MIN);
            if is_in_one_row {
                run = outline.iter().map(|point| point.x).fold(run, widen);
            } else {
                let mut from = outline[outline.len() - 1];
                for &to in outline {
                    if let Some((enter, leave)) = self.stretch_within(from.y, to.y, y) {
                        run = widen(
                            widen(run, from.x + (to.x - from.x) * enter),
                            from.x + (to.x - from.x) * leave,
                        );
                    }
                    from = to;
                }
            }
            visit(self.cells(0, run.0, run.1), y);
        }
    }
}
