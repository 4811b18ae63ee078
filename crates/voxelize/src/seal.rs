//! Fills the hollows that only narrow tunnels lead into, such as the inner shell of a generated model.

use glam::IVec2;
use rayon::prelude::*;

use crate::RunGrid;
use crate::runs::Slice;

/// The most of a hollow's wall that may be open. A cage or a grille has more, and shows what is inside.
const MOST_OPEN: f32 = 0.015;

impl RunGrid {
    /// The number of solid voxels.
    pub fn volume(&self) -> u64 {
        let runs = self.slices.iter().flat_map(|slice| slice.changes.as_chunks().0);
        runs.map(|[start, end]| u64::from(end - start)).sum()
    }

    /// The grid with the hollows filled that no cube reaching `reach` voxels from its middle can get into, if that
    /// hides little but their walls.
    pub fn sealed(&self, reach: u16) -> Option<Self> {
        let thick = self.dilated(reach);
        let mut filled = thick.clone();
        filled.fill_cavities();
        let hollows = filled.combined(&thick, |filled, thick| filled && !thick).dilated(reach);
        let mut sealed = self.combined(&hollows, |own, hollow| own || hollow);
        sealed.fill_cavities();

        let added = sealed.combined(self, |sealed, own| sealed && !own);
        let [before, after, wall] = [self, &sealed, &added].map(Self::area);
        let open = (wall + after - before) / 2;
        ((open as f32) < MOST_OPEN * wall as f32).then_some(sealed)
    }

    /// The number of faces between solid and empty voxels.
    fn area(&self) -> u64 {
        let faces = |z: u32| {
            let mut count = 0;
            for y in 0..=self.size.y {
                // A corner counts the three faces of the voxel that it is the lowest corner of.
                self.for_each_corner(y, z, |_, pattern| {
                    count +=
                        [6, 5, 3].into_iter().filter(|voxel| pattern >> voxel & 1 != pattern >> 7).count();
                });
            }
            count as u64
        };
        (0..=self.size.z).into_par_iter().map(faces).sum()
    }

    /// Every voxel within `reach` of a solid one along each axis.
    fn dilated(&self, reach: u16) -> Self {
        self.smeared(IVec2::X, reach, reach).smeared(IVec2::Y, reach, 0)
    }

    /// Each row joined with `reach` others on each side, a `step` in y and z apart, and `along_x` longer at each end.
    fn smeared(&self, step: IVec2, reach: u16, along_x: u16) -> Self {
        let slice = |z: u32| {
            let mut runs: Vec<[u16; 2]> = Vec::new();
            Slice::new(self.size.y, |y, changes| {
                for offset in -i32::from(reach)..=reach.into() {
                    let at = (IVec2::new(y as i32, z as i32) + step * offset).as_uvec2();
                    runs.extend(self.row(at.x, at.y).as_chunks().0);
                }
                runs.sort_unstable();
                let first = changes.len();
                for [start, end] in runs.drain(..) {
                    let run = [start.saturating_sub(along_x), (end + along_x).min(self.size.x as u16)];
                    match changes[first..].last_mut() {
                        Some(last) if *last >= run[0] => *last = run[1].max(*last),
                        _ => changes.extend(run),
                    }
                }
            })
        };
        Self { size: self.size, slices: (0..self.size.z).into_par_iter().map(slice).collect() }
    }
}
