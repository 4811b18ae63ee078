//! The corners of voxels that lie on the surface of the solid.
//!
//! A corner's *pattern* has a bit for each of the eight voxels around it: bit `dx + 2 dy + 4 dz` is voxel
//! (x + dx - 1, y + dy - 1, z + dz - 1).

use glam::UVec3;
use rayon::prelude::*;

use crate::RunGrid;
use crate::runs::Slice;

/// The voxel to fill in a pattern where voxels of one kind meet only along an edge or at the corner.
/// An edge gets the same choice from the corners at both of its ends.
fn voxel_to_fill(pattern: u8) -> Option<u32> {
    let solid = |voxel: u32| pattern >> voxel & 1 == 1;
    for (first, u, v) in [(0, 1, 2), (4, 1, 2), (0, 1, 4), (2, 1, 4), (0, 2, 4), (1, 2, 4)] {
        let [a, b, c, d] = [first, first + u, first + v, first + u + v].map(solid);
        if a == d && b == c && a != b {
            return Some(if a { first + u } else { first });
        }
    }
    (0..4).find_map(|voxel| {
        let opposites = 1 << voxel | 1 << (7 - voxel);
        (pattern == opposites).then_some(voxel ^ 1).or((pattern == !opposites).then_some(voxel))
    })
}

impl RunGrid {
    /// Calls `visit` with the x and the pattern of each surface corner at this y and z, in order.
    #[inline]
    pub fn for_each_corner(&self, y: u32, z: u32, mut visit: impl FnMut(u32, u8)) {
        let (below, behind) = (y.wrapping_sub(1), z.wrapping_sub(1));
        let mut rows = [self.row(below, behind), self.row(y, behind), self.row(below, z), self.row(y, z)];
        let (mut solid, mut x) = (0u8, 0);
        while let Some(change) = rows.iter().filter_map(|row| row.first().copied()).min() {
            if solid != 0 && solid != 0b0101_0101 {
                (x..change.into()).for_each(|x| visit(x, solid * 3));
            }
            let before = solid;
            for (index, row) in rows.iter_mut().enumerate() {
                if row.first() == Some(&change) {
                    solid ^= 1 << (2 * index);
                    *row = &row[1..];
                }
            }
            visit(change.into(), before | (solid << 1));
            x = u32::from(change) + 1;
        }
    }

    /// The number of surface corners at each z, from 0 to the size inclusive.
    pub fn corner_counts(&self) -> Vec<usize> {
        let count = |z: u32| {
            let mut count = 0;
            (0..=self.size.y).for_each(|y| self.for_each_corner(y, z, |_, _| count += 1));
            count
        };
        (0..=self.size.z).into_par_iter().map(count).collect()
    }

    /// Fills voxels until the solid is *well-composed* (Latecki 1997): the faces between solid and empty
    /// voxels then form a 2-manifold. The solid's bounding box does not grow.
    pub fn make_well_composed(&mut self) {
        let remedies: [Option<u32>; 256] = std::array::from_fn(|pattern| voxel_to_fill(pattern as u8));
        let remedies_in_row = |grid: &Self, (z, y): (u32, u32)| {
            let mut voxels = Vec::new();
            grid.for_each_corner(y, z, |x, pattern| {
                let offset = |voxel: u32| UVec3::new(voxel & 1, voxel >> 1 & 1, voxel >> 2);
                voxels
                    .extend(remedies[pattern as usize].map(|voxel| UVec3::new(x, y, z) + offset(voxel) - 1));
            });
            voxels
        };
        let rows_at = |z: u32| (0..=self.size.y).map(move |y| (z, y));
        let rows = (0..=self.size.z).into_par_iter().flat_map_iter(rows_at);
        let mut voxels: Vec<UVec3> = rows.flat_map_iter(|row| remedies_in_row(self, row)).collect();
        while !voxels.is_empty() {
            voxels.sort_unstable_by_key(|voxel| (voxel.z, voxel.y, voxel.x));
            voxels.dedup();
            self.insert(&voxels);
            let rows_around = |v: &UVec3| [(v.z, v.y), (v.z, v.y + 1), (v.z + 1, v.y), (v.z + 1, v.y + 1)];
            let mut rows: Vec<_> = voxels.iter().flat_map(rows_around).collect();
            rows.sort_unstable();
            rows.dedup();
            voxels = rows.into_par_iter().flat_map_iter(|row| remedies_in_row(self, row)).collect();
        }
    }

    /// Fills empty voxels, given in order of z, y and x.
    fn insert(&mut self, voxels: &[UVec3]) {
        let rows = self.size.y;
        self.slices.par_iter_mut().enumerate().for_each(|(z, slice)| {
            let from = |z: usize| voxels.partition_point(|voxel| (voxel.z as usize) < z);
            let mut added = voxels[from(z)..from(z + 1)].iter().peekable();
            if added.peek().is_none() {
                return;
            }
            *slice = Slice::new(rows, |y, changes| {
                let start = changes.len();
                changes.extend(slice.row(y));
                while let Some(voxel) = added.next_if(|voxel| voxel.y == y) {
                    for x in [voxel.x as u16, voxel.x as u16 + 1] {
                        match changes[start..].binary_search(&x) {
                            Ok(at) => drop(changes.remove(start + at)),
                            Err(at) => changes.insert(start + at, x),
                        }
                    }
                }
            });
        });
    }
}
