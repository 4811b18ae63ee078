//! The grid's storage.

use glam::UVec3;
use rayon::prelude::*;

/// Solid and empty voxels, stored as runs of solid ones along x. Voxels outside the grid are empty.
#[derive(Clone, Debug)]
pub struct RunGrid {
    pub(crate) size: UVec3,
    pub(crate) slices: Vec<Slice>,
}

/// The rows at one z.
#[derive(Clone, Debug)]
pub(crate) struct Slice {
    /// Where each row starts in `changes`, and last where the last one ends.
    pub starts: Vec<u32>,
    /// For each run in turn, its first x and the x after its last. Runs do not touch.
    pub changes: Vec<u16>,
}

impl Slice {
    /// A slice of `rows` rows, whose changes `fill` appends one row at a time.
    pub fn new(rows: u32, mut fill: impl FnMut(u32, &mut Vec<u16>)) -> Self {
        let (mut starts, mut changes) = (Vec::with_capacity(rows as usize + 1), Vec::new());
        starts.push(0);
        for y in 0..rows {
            fill(y, &mut changes);
            starts.push(changes.len() as u32);
        }
        Self { starts, changes }
    }

    #[inline]
    pub fn row(&self, y: u32) -> &[u16] {
        &self.changes[self.starts[y as usize] as usize..self.starts[y as usize + 1] as usize]
    }
}

impl RunGrid {
    /// The x at which the row changes between empty and solid, ascending.
    #[inline]
    pub(crate) fn row(&self, y: u32, z: u32) -> &[u16] {
        if y < self.size.y && z < self.size.z { self.slices[z as usize].row(y) } else { &[] }
    }

    /// The grid whose voxels are solid where `rule` says so of this one's and `other`'s. It keeps empty ones empty.
    pub fn combined(&self, other: &Self, rule: impl Fn(bool, bool) -> bool + Sync) -> Self {
        let slice = |z: u32| {
            Slice::new(self.size.y, |y, changes| {
                let (rows, mut passed, mut is_solid) = ([self.row(y, z), other.row(y, z)], [0; 2], false);
                while let Some(&x) = (0..2).filter_map(|side| rows[side].get(passed[side])).min() {
                    (0..2).for_each(|side| {
                        passed[side] += usize::from(rows[side].get(passed[side]) == Some(&x))
                    });
                    if rule(passed[0] % 2 == 1, passed[1] % 2 == 1) != is_solid {
                        is_solid = !is_solid;
                        changes.push(x);
                    }
                }
            })
        };
        Self { size: self.size, slices: (0..self.size.z).into_par_iter().map(slice).collect() }
    }

    /// Whether a voxel is solid.
    #[inline]
    pub fn contains(&self, voxel: UVec3) -> bool {
        self.row(voxel.y, voxel.z).partition_point(|&change| u32::from(change) <= voxel.x) % 2 == 1
    }
}
