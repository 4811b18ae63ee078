//! Conservative surface voxelization.
//!
//! Invariant: every voxel whose closed box touches a triangle is set, so a flood fill cannot leak through
//! a closed surface. The price is up to one voxel of extra wall on each side.
//!
//! A triangle is clipped to each slice and then to each row, which gives the row's run directly. Each
//! thread has whole slices, so no write needs to be atomic.

use glam::{UVec3, Vec2, Vec3, Vec3Swizzles};
use meshkiln_geometry::Groups;
use rayon::prelude::*;

use crate::RunGrid;
use crate::runs::Slice;

/// Voxels grow by this share of their side, which covers the rounding of the clipping.
const MARGIN: f32 = 2e-3;
/// Slices that one task rasterises.
const SLAB: u32 = 8;
/// Triangles that one task sorts into slabs.
const BATCH: u32 = 1 << 14;

/// The voxels that the triangles touch. Corners are in voxels, and no side of `size` exceeds 65,535.
pub fn voxelize(size: UVec3, positions: &[Vec3], triangles: &[[u32; 3]]) -> RunGrid {
    let corners = |triangle: u32| triangles[triangle as usize].map(|vertex| positions[vertex as usize]);
    let slabs_of = |triangle: u32| {
        let [a, b, c] = corners(triangle);
        let touched = cells(a.z.min(b.z).min(c.z), a.z.max(b.z).max(c.z), size.z);
        (touched.start / SLAB..touched.end.div_ceil(SLAB)).map(move |slab| (slab, triangle))
    };
    let (slabs, count) = (size.z.div_ceil(SLAB) as usize, triangles.len() as u32);
    let sort =
        |batch: u32| Groups::new(slabs, (batch * BATCH..count.min((batch + 1) * BATCH)).flat_map(slabs_of));
    let batches: Vec<Groups> = (0..count.div_ceil(BATCH)).into_par_iter().map(sort).collect();
    let slices = (0..slabs).into_par_iter().flat_map_iter(|slab| {
        let mut bits = Bits::new(size, slab as u32 * SLAB);
        batches.iter().flat_map(|batch| batch.of(slab)).for_each(|&triangle| bits.draw(corners(triangle)));
        (bits.first_z..(bits.first_z + SLAB).min(size.z)).map(move |z| bits.slice(z))
    });
    RunGrid { size, slices: slices.collect() }
}

/// The cells out of `count` that touch the interval from `low` to `high`.
#[inline]
fn cells(low: f32, high: f32, count: u32) -> std::ops::Range<u32> {
    (low - MARGIN) as u32..((high + MARGIN + 1.0) as u32).min(count)
}

/// The stretch of a segment, from 0 to 1, over which a coordinate that runs from `from` to `to` is in `cell`.
#[inline]
fn stretch_within(from: f32, to: f32, cell: u32) -> Option<(f32, f32)> {
    let (low, high) = (cell as f32 - MARGIN, cell as f32 + 1.0 + MARGIN);
    if from.max(to) < low || from.min(to) > high {
        return None;
    }
    if from == to {
        return Some((0.0, 1.0));
    }
    let (a, b) = ((low - from) / (to - from), (high - from) / (to - from));
    Some((a.min(b).max(0.0), a.max(b).min(1.0)))
}

/// One bit for each voxel of a slab.
struct Bits {
    size: UVec3,
    first_z: u32,
    words_in_row: usize,
    words: Vec<u64>,
}

impl Bits {
    fn new(size: UVec3, first_z: u32) -> Self {
        let words_in_row = size.x as usize / 64 + 1;
        Self { size, first_z, words_in_row, words: vec![0; words_in_row * (size.y * SLAB) as usize] }
    }

    fn row_start(&self, y: u32, z: u32) -> usize {
        ((z - self.first_z) * self.size.y + y) as usize * self.words_in_row
    }

    #[inline]
    fn set(&mut self, low: f32, high: f32, y: u32, z: u32) {
        let (run, row) = (cells(low, high, self.size.x), self.row_start(y, z));
        let mut x = run.start;
        while x < run.end {
            let count = (run.end - x).min(64 - x % 64);
            self.words[row + x as usize / 64] |= (u64::MAX >> (64 - count)) << (x % 64);
            x += count;
        }
    }

    fn draw(&mut self, corners: [Vec3; 3]) {
        let (min, max) =
            (corners[0].min(corners[1]).min(corners[2]), corners[0].max(corners[1]).max(corners[2]));
        let (rows, slices) = (cells(min.y, max.y, self.size.y), cells(min.z, max.z, self.size.z));
        let in_one_row = rows.len() == 1 && slices.len() == 1;
        for z in slices.start.max(self.first_z)..slices.end.min(self.first_z + SLAB) {
            if in_one_row {
                return self.set(min.x, max.x, rows.start, z);
            }
            let (mut outline, mut count) = ([Vec2::ZERO; 6], 0);
            for (from, to) in [0, 1, 2].map(|edge| (corners[edge], corners[(edge + 1) % 3])) {
                if let Some((enter, leave)) = stretch_within(from.z, to.z, z) {
                    outline[count] = from.xy().lerp(to.xy(), enter);
                    outline[count + 1] = from.xy().lerp(to.xy(), leave);
                    count += 2;
                }
            }
            self.draw_polygon(&outline[..count], z);
        }
    }

    fn draw_polygon(&mut self, outline: &[Vec2], z: u32) {
        let widen = |(low, high): (f32, f32), value: f32| (low.min(value), high.max(value));
        let (bottom, top) = outline.iter().map(|point| point.y).fold((f32::MAX, f32::MIN), widen);
        let rows = cells(bottom, top, self.size.y);
        for y in rows.clone() {
            let mut run = (f32::MAX, f32::MIN);
            if rows.len() == 1 {
                run = outline.iter().map(|point| point.x).fold(run, widen);
            } else {
                let mut from = outline[outline.len() - 1];
                for &to in outline {
                    if let Some((enter, leave)) = stretch_within(from.y, to.y, y) {
                        run = widen(
                            widen(run, from.x + (to.x - from.x) * enter),
                            from.x + (to.x - from.x) * leave,
                        );
                    }
                    from = to;
                }
            }
            self.set(run.0, run.1, y, z);
        }
    }

    fn slice(&self, z: u32) -> Slice {
        Slice::new(self.size.y, |y, changes| {
            let mut carry = 0;
            for (&word, first_x) in
                self.words[self.row_start(y, z)..][..self.words_in_row].iter().zip((0..).step_by(64))
            {
                let mut changed = word ^ ((word << 1) | carry);
                carry = word >> 63;
                while changed != 0 {
                    changes.push((first_x + changed.trailing_zeros()) as u16);
                    changed &= changed - 1;
                }
            }
        })
    }
}
