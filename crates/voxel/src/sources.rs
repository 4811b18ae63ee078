//! Trees from boxes, lists and runs.

use std::ops::Range;

use glam::UVec3;
use rayon::prelude::*;

use crate::{Builder, Cube, Header, Tree, Voxel};

impl Tree {
    /// A tree in which `range` is filled with `voxel`.
    pub fn cuboid(header: Header, range: Range<UVec3>, voxel: Voxel) -> Self {
        fn describe(builder: &mut Builder, cube: Cube, range: &Range<UVec3>, voxel: Voxel) -> bool {
            if cube.is_within(range) {
                return builder.fill(cube, voxel);
            }
            builder.par_split(cube, cube.children_in(range), |builder, slot| {
                describe(builder, cube.child(slot), range, voxel)
            })
        }
        let range = range.start..range.end.min(header.grid.size);
        Self::build(header, |builder, root| describe(builder, root, &range, voxel))
    }

    /// A tree of these voxels. Several in one place give their [mean](Voxel::mean), and those outside the grid
    /// are left out.
    pub fn from_voxels(header: Header, voxels: impl IntoIterator<Item = (UVec3, Voxel)>) -> Self {
        fn describe(builder: &mut Builder, cube: Cube, voxels: &[(u64, Voxel)]) -> bool {
            match (cube.level, voxels) {
                (0, [(_, only)]) => return builder.fill(cube, *only),
                (0, _) => return builder.fill(cube, Voxel::mean(voxels.iter().map(|entry| entry.1))),
                _ => {}
            }
            let slot_of = |entry: &(u64, Voxel)| (entry.0 >> (6 * (cube.level - 1))) as usize & 63;
            let (mut groups, mut mask) = ([&voxels[..0]; 64], 0);
            for group in voxels.chunk_by(|a, b| slot_of(a) == slot_of(b)) {
                groups[slot_of(&group[0])] = group;
                mask |= 1 << slot_of(&group[0]);
            }
            builder.par_split(cube, mask, |builder, slot| {
                describe(builder, cube.child(slot), groups[slot as usize])
            })
        }
        let inside = voxels.into_iter().filter(|(position, _)| position.cmplt(header.grid.size).all());
        let mut keyed =
            Vec::from_iter(inside.map(|(corner, voxel)| (Cube { corner, level: 0 }.morton(), voxel)));
        keyed.par_sort_by_key(|entry| entry.0);
        Self::build(header, |builder, root| describe(builder, root, &keyed))
    }

    /// A tree of voxels that are all alike and are known as runs along `axis`. `run_at` says whether a voxel of the
    /// grid is filled, and how many from there on are the same. Time follows the surface, not the volume.
    pub fn from_runs(
        header: Header,
        voxel: Voxel,
        axis: usize,
        run_at: impl Fn(UVec3) -> (bool, u32) + Sync,
    ) -> Self {
        let runs = Runs { size: header.grid.size, voxel, axis, run_at };
        Self::build(header, |builder, root| runs.describe(builder, root))
    }
}

struct Runs<F> {
    size: UVec3,
    voxel: Voxel,
    axis: usize,
    run_at: F,
}

impl<F: Fn(UVec3) -> (bool, u32) + Sync> Runs<F> {
    fn describe(&self, builder: &mut Builder, cube: Cube) -> bool {
        let (extent, grid) = (cube.range().end.min(self.size) - cube.corner, UVec3::ZERO..self.size);
        let [u, v] = [1, 2].map(|step| (self.axis + step) % 3);
        let is_filled = (self.run_at)(cube.corner).0;
        let is_same = |a: u32, b: u32| {
            let (state, length) = (self.run_at)(cube.corner + UVec3::AXES[u] * a + UVec3::AXES[v] * b);
            state == is_filled && length >= extent[self.axis]
        };
        let is_even = cube.level == 0 || (0..extent[v]).all(|b| (0..extent[u]).all(|a| is_same(a, b)));
        if is_even && (!is_filled || cube.is_within(&grid)) {
            return is_filled && builder.fill(cube, self.voxel);
        }
        builder.par_split(cube, cube.children_in(&grid), |builder, slot| {
            self.describe(builder, cube.child(slot))
        })
    }
}
