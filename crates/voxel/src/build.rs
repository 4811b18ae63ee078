//! Builds a tree from the top down, and collapses it from the bottom up.
//!
//! Cells are finished depth first, which leaves every level in Morton order. Threads take whole subtrees that are
//! joined in that same order, so the result does not depend on them.

use rayon::prelude::*;

use crate::{Cube, Level, Streams, Voxel, slots};

/// Cubes up to this level are too small to share between threads.
const ONE_TASK: u32 = 3;

/// Receives the cells of a tree; see [`Tree::build`](crate::Tree::build). Describe each cube with one call, and
/// hand on what that returns: whether anything is there.
pub struct Builder {
    streams: Streams,
    pub(crate) levels: Vec<Level>,
}

impl Builder {
    pub(crate) fn new(streams: Streams, top: u32) -> Self {
        Self { streams, levels: vec![Level::default(); top as usize + 1] }
    }

    /// `cube` is filled throughout with `voxel`.
    #[inline]
    pub fn fill(&mut self, cube: Cube, voxel: Voxel) -> bool {
        let level = &mut self.levels[cube.level as usize];
        if cube.level > 0 {
            level.masks.push(0);
        }
        level.push(voxel, self.streams);
        true
    }

    /// A cube of level 1 has the voxels of `mask`.
    #[inline]
    pub fn brick(&mut self, mask: u64, mut voxel: impl FnMut(u32) -> Voxel) -> bool {
        if self.streams != Streams::NONE {
            slots(mask).for_each(|slot| self.levels[0].push(voxel(slot), self.streams));
        }
        self.close(1, mask)
    }

    /// `cube` has at most the children of `candidates`, which `child` describes in turn, given their slots.
    #[inline]
    pub fn split(
        &mut self,
        cube: Cube,
        candidates: u64,
        mut child: impl FnMut(&mut Self, u32) -> bool,
    ) -> bool {
        let mask = slots(candidates).fold(0, |mask, slot| mask | u64::from(child(self, slot)) << slot);
        self.close(cube.level, mask)
    }

    /// [`Builder::split`], on several threads if the cube is large.
    pub fn par_split(
        &mut self,
        cube: Cube,
        candidates: u64,
        child: impl Fn(&mut Self, u32) -> bool + Sync,
    ) -> bool {
        if cube.level <= ONE_TASK {
            return self.split(cube, candidates, child);
        }
        let streams = self.streams;
        let build = |slot: u32| {
            let mut part = Self::new(streams, cube.level - 1);
            child(&mut part, slot).then_some((slot, part))
        };
        let mut parts: Vec<_> =
            Vec::from_iter(slots(candidates)).into_par_iter().with_max_len(1).filter_map(build).collect();
        for (index, level) in self.levels[..cube.level as usize].iter_mut().enumerate() {
            level.append(parts.iter_mut().map(|(_, part)| std::mem::take(&mut part.levels[index])).collect());
        }
        self.close(cube.level, parts.iter().map(|(slot, _)| 1 << slot).sum())
    }

    /// Adds the cell whose children are the last ones of the level below.
    #[inline]
    fn close(&mut self, level: u32, mask: u64) -> bool {
        if mask == 0 {
            return false;
        }
        let below = &mut self.levels[level as usize - 1];
        let last = below.last_voxels(1).next();
        let (mask, voxel) = if mask == u64::MAX && below.collapse() {
            (0, last)
        } else {
            (mask, last.map(|_| Voxel::mean(below.last_voxels(mask.count_ones() as usize))))
        };
        let own = &mut self.levels[level as usize];
        own.masks.push(mask);
        own.push(voxel.unwrap_or_default(), self.streams);
        true
    }
}
