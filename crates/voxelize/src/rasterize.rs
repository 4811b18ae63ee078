//! Conservative surface voxelization.
//!
//! Invariant: every voxel whose closed box touches a triangle is set, so a flood fill cannot leak through
//! a closed surface. The price is up to one voxel of extra wall on each side.
//!
//! Each thread has whole slices, so no write needs to be atomic.

use glam::{UVec3, Vec3};
use meshkiln_geometry::Groups;
use rayon::prelude::*;

use crate::RunGrid;
use crate::clip::Clipper;
use crate::runs::Slice;

/// Voxels grow by this share of their side, which covers the rounding of the clipping.
pub(crate) const MARGIN: f32 = 2e-3;
/// Slices that one task rasterises.
const SLAB: u32 = 8;
/// Triangles that one task sorts into slabs.
const BATCH: u32 = 1 << 14;

/// The voxels that the triangles touch. Corners are in voxels, and no side of `size` exceeds 65,535.
pub fn voxelize(size: UVec3, positions: &[Vec3], triangles: &[[u32; 3]]) -> RunGrid {
    let corners = |triangle: u32| triangles[triangle as usize].map(|vertex| positions[vertex as usize]);
    let whole = Clipper { start: UVec3::ZERO, end: size, margin: MARGIN };
    let slabs_of = |triangle: u32| {
        let [a, b, c] = corners(triangle);
        let touched = whole.cells(2, a.z.min(b.z).min(c.z), a.z.max(b.z).max(c.z));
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

    fn draw(&mut self, corners: [Vec3; 3]) {
        let start = UVec3::new(0, 0, self.first_z);
        let slab = Clipper { start, end: self.size.with_z(self.size.z.min(start.z + SLAB)), margin: MARGIN };
        slab.for_each_run(corners, |run, y, z| {
            let (row, mut x) = (self.row_start(y, z), run.start);
            while x < run.end {
                let count = (run.end - x).min(64 - x % 64);
                self.words[row + x as usize / 64] |= (u64::MAX >> (64 - count)) << (x % 64);
                x += count;
            }
        });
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
