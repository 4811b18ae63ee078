//! Look-ups that start from the last one's path.

use glam::{IVec3, UVec3};

use crate::{Cell, Cube, Tree, Voxel};

/// Remembers the way to the last cube that it found, and reaches the next from their common ancestor.
#[derive(Clone)]
pub struct Cursor<'a> {
    tree: &'a Tree,
    at: UVec3,
    /// The cell that holds `at` in each level, from `lowest` up.
    path: [u32; 9],
    lowest: u32,
}

/// Which voxels count as neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbours {
    /// The 6 that share a face.
    Faces = 1,
    /// The 18 that share at least an edge.
    Edges = 2,
    /// The 26 that share at least a corner.
    Corners = 3,
}

impl Neighbours {
    /// The steps to them.
    pub fn offsets(self) -> impl Iterator<Item = IVec3> {
        let around = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        around.filter(move |offset| (1..=self as i32).contains(&offset.length_squared()))
    }
}

impl Tree {
    /// A cursor at the root.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { tree: self, at: UVec3::ZERO, path: [0; 9], lowest: self.levels.len() as u32 - 1 }
    }
}

impl Cursor<'_> {
    /// The cell of `level` that holds `position`, or the larger one that is filled throughout and does.
    #[inline]
    pub fn seek(&mut self, position: IVec3, level: u32) -> Option<Cell> {
        let (root, position) = (self.tree.root()?, position.as_uvec3());
        if position.max_element() >> (2 * root.level) != 0 {
            return None;
        }
        let differing = u32::BITS - (position ^ self.at).max_element().leading_zeros();
        let common = differing.div_ceil(2).max(self.lowest).max(level).min(root.level);
        (self.at, self.lowest) = (position, common);
        let mut cell = Cell { level: common, index: self.path[common as usize] };
        while cell.level > level && self.tree.mask(cell) != 0 {
            cell = self.tree.below(cell, Cube::holding(position, cell.level).slot_of(position))?;
            (self.path[cell.level as usize], self.lowest) = (cell.index, cell.level);
        }
        Some(cell)
    }

    /// The voxel at `position`, if it is filled.
    #[inline]
    pub fn get(&mut self, position: IVec3) -> Option<Voxel> {
        self.seek(position, 0).map(|cell| self.tree.voxel(cell))
    }

    /// The filled neighbours of `position`.
    pub fn neighbours(&mut self, position: UVec3, kind: Neighbours) -> impl Iterator<Item = (UVec3, Voxel)> {
        let places = kind.offsets().map(move |offset| position.as_ivec3() + offset);
        places.filter_map(|place| Some((place.as_uvec3(), self.get(place)?)))
    }
}
