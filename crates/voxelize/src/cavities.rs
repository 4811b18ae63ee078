//! A flood fill over the gaps between runs.

use meshkiln_geometry::DisjointSets;
use rayon::prelude::*;

use crate::RunGrid;
use crate::runs::Slice;

/// The set of the gaps at the ends of rows, and of all that they reach.
const OUTSIDE: u32 = 0;

/// A row, whose inner gaps are numbered like the runs that follow them.
#[derive(Clone, Copy)]
struct Row<'a> {
    changes: &'a [u16],
    first_run: u32,
}

impl Row<'_> {
    const BEYOND_THE_GRID: Self = Self { changes: &[], first_run: 0 };

    /// The number, the first x and the end of the gap before run `index`.
    fn gap(&self, index: usize) -> (u32, i32, i32) {
        let start = if index == 0 { -1 } else { self.changes[2 * index - 1].into() };
        let end = self.changes.get(2 * index).map_or(i32::MAX, |&end| end.into());
        (if index == 0 || end == i32::MAX { OUTSIDE } else { self.first_run + index as u32 }, start, end)
    }

    fn connect(&self, other: &Self, gaps: &mut DisjointSets) {
        if self.changes.len().max(other.changes.len()) <= 2 {
            return;
        }
        let (mut i, mut j) = (0, 0);
        loop {
            let ((own, own_start, own_end), (theirs, their_start, their_end)) = (self.gap(i), other.gap(j));
            if own_start < their_end && their_start < own_end {
                gaps.join(own, theirs);
            }
            match (own_end, their_end) {
                (i32::MAX, i32::MAX) => return,
                _ if own_end < their_end => i += 1,
                _ => j += 1,
            }
        }
    }
}

impl RunGrid {
    /// Makes solid every empty voxel that no path through faces connects to the outside of the grid.
    pub fn fill_cavities(&mut self) {
        let mut first_runs = vec![0];
        for slice in &self.slices {
            first_runs.push(first_runs[first_runs.len() - 1] + slice.changes.len() as u32 / 2);
        }
        let row = |y: u32, z: u32| match self.slices.get(z as usize).filter(|_| y < self.size.y) {
            Some(slice) => Row {
                changes: slice.row(y),
                first_run: first_runs[z as usize] + slice.starts[y as usize] / 2,
            },
            None => Row::BEYOND_THE_GRID,
        };
        let mut gaps = DisjointSets::new(first_runs[self.slices.len()] as usize + 1);
        for z in 0..=self.size.z {
            for y in 0..=self.size.y {
                row(y, z).connect(&row(y.wrapping_sub(1), z), &mut gaps);
                row(y, z).connect(&row(y, z.wrapping_sub(1)), &mut gaps);
            }
        }
        let (_, labels) = gaps.into_labels();
        let fill = |z: u32| {
            Slice::new(self.size.y, |y, changes| {
                let row = row(y, z);
                for (index, run) in row.changes.chunks_exact(2).enumerate() {
                    if labels[row.gap(index).0 as usize] == OUTSIDE {
                        changes.extend(run);
                    } else {
                        changes.pop();
                        changes.push(run[1]);
                    }
                }
            })
        };
        self.slices = (0..self.size.z).into_par_iter().map(fill).collect();
    }
}
