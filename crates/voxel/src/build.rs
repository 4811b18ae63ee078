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
    /// The latest cells of each level.
    levels: Vec<Level>,
    /// The cells before those, in pieces that are joined only at the end.
    pieces: Vec<Vec<Level>>,
}

impl Builder {
    pub(crate) fn new(streams: Streams, top: u32) -> Self {
        Self {
            streams,
            levels: vec![Level::default(); top as usize + 1],
            pieces: vec![Vec::new(); top as usize + 1],
        }
    }

    pub(crate) fn finish(self) -> Vec<Level> {
        let join = |(mut pieces, latest): (Vec<Level>, Level)| {
            let mut level = Level::default();
            pieces.push(latest);
            level.append(pieces);
            level
        };
        self.pieces.into_iter().zip(self.levels).map(join).collect()
    }

    /// Makes a piece of the latest cells of each level below `level`, with no room to spare.
    fn shelve(&mut self, level: usize) {
        for (pieces, latest) in self.pieces.iter_mut().zip(&mut self.levels).take(level) {
            pieces.push(std::mem::take(latest).clone());
        }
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
        let (streams, children) = (self.streams, cube.level as usize - 1);
        let build = |slot: u32| {
            let mut part = Self::new(streams, cube.level - 1);
            let is_filled = child(&mut part, slot);
            part.shelve(children);
            is_filled.then_some((slot, part))
        };
        let mut parts: Vec<_> =
            Vec::from_iter(slots(candidates)).into_par_iter().with_max_len(1).filter_map(build).collect();
        self.shelve(children);
        for (_, part) in &mut parts {
            self.pieces.iter_mut().zip(&mut part.pieces).for_each(|(own, more)| own.append(more));
        }
        self.levels[children].append(parts.iter_mut().filter_map(|(_, part)| part.levels.pop()).collect());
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
