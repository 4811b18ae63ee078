//! The tree.
//!
//! Invariant: the children of a cell lie together in the level below, in the order of their slots, so a population
//! count finds each. A cell whose mask is zero is filled throughout and has none. Every cell has attributes, so every
//! level is a level of detail.

use glam::UVec3;

use crate::{Builder, Cube, Grid, Level, Streams, Substance, Voxel, slots};

/// What is known about a tree before any of its cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// Where it lies.
    pub grid: Grid,
    /// The attributes that it keeps.
    pub streams: Streams,
    /// Its materials: at least one, and one for every index that a voxel has.
    pub palette: Vec<Substance>,
}

impl Header {
    /// A header with one plain material.
    pub fn new(grid: Grid, streams: Streams) -> Self {
        Self { grid, streams, palette: vec![Substance::default()] }
    }
}

/// Sparse voxels.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub(crate) header: Header,
    /// From the voxels up to the root, which is absent if the tree is empty.
    pub(crate) levels: Vec<Level>,
    /// For each level, where each cell's children start, and last where they end.
    pub(crate) firsts: Vec<Vec<u32>>,
}

/// One of a tree's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Its level.
    pub level: u32,
    /// Its place in that level.
    pub index: u32,
}

pub(crate) fn firsts(masks: &[u64]) -> Vec<u32> {
    let mut end = 0u32;
    let ends = masks.iter().map(|mask| {
        end = end.checked_add(mask.count_ones()).expect("a level has under 2^32 cells");
        end
    });
    std::iter::once(0).chain(ends).collect()
}

impl Tree {
    /// The tree whose root cube `describe` tells a [`Builder`] about. Nothing may lie outside the grid.
    ///
    /// # Panics
    /// If a level would have 2³² cells.
    pub fn build(header: Header, describe: impl FnOnce(&mut Builder, Cube) -> bool) -> Self {
        let root = header.grid.root();
        let mut builder = Builder::new(header.streams, root.level);
        describe(&mut builder, root);
        let levels = builder.finish();
        Self { header, firsts: levels.iter().map(|level| firsts(&level.masks)).collect(), levels }
    }

    /// Its grid, streams and palette.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Its arrays, from the voxels up to the root.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// How many cells a level has.
    pub fn cell_count(&self, level: u32) -> usize {
        match level {
            0 => self.firsts[1].last().map_or(0, |&end| end as usize),
            _ => self.levels[level as usize].masks.len(),
        }
    }

    /// How many voxels are filled, with those in collapsed cells.
    pub fn voxel_count(&self) -> u64 {
        let filled = |(level, cells): (usize, &Level)| {
            (cells.masks.iter().filter(|&&mask| mask == 0).count() as u64) << (6 * level)
        };
        self.cell_count(0) as u64 + self.levels.iter().enumerate().map(filled).sum::<u64>()
    }

    /// The cell that covers the grid, unless nothing is filled.
    pub fn root(&self) -> Option<Cell> {
        let level = self.levels.len() as u32 - 1;
        (self.cell_count(level) > 0).then_some(Cell { level, index: 0 })
    }

    /// The children that a cell has; none if it is filled throughout.
    #[inline]
    pub fn mask(&self, cell: Cell) -> u64 {
        self.levels[cell.level as usize].masks.get(cell.index as usize).copied().unwrap_or(0)
    }

    /// The slots of a cell in which anything is filled.
    #[inline]
    pub fn occupied(&self, cell: Cell) -> u64 {
        Some(self.mask(cell)).filter(|&mask| mask != 0).unwrap_or(u64::MAX)
    }

    /// Where the children of a cell start in the level below.
    #[inline]
    pub fn first_child(&self, cell: Cell) -> u32 {
        self.firsts[cell.level as usize][cell.index as usize]
    }

    /// What fills a slot of `cell`: a child, or the cell itself if it is filled throughout.
    #[inline]
    pub fn below(&self, cell: Cell, slot: u32) -> Option<Cell> {
        match self.mask(cell) {
            0 => Some(cell),
            mask if mask >> slot & 1 == 0 => None,
            mask => {
                let before = (mask & ((1 << slot) - 1)).count_ones();
                Some(Cell { level: cell.level - 1, index: self.first_child(cell) + before })
            }
        }
    }

    /// The attributes of a cell.
    #[inline]
    pub fn voxel(&self, cell: Cell) -> Voxel {
        let mut voxel = self.levels[cell.level as usize].voxel(cell.index as usize);
        if !self.header.streams.colours {
            voxel.colour = self.header.palette[usize::from(voxel.material)].colour;
        }
        voxel
    }

    /// The voxel at `position`, if it is filled.
    pub fn get(&self, position: UVec3) -> Option<Voxel> {
        self.cursor().get(position.as_ivec3())
    }

    /// The cells of `level`, and the larger ones that are filled throughout, in Morton order.
    pub fn cells_down_to(&self, level: u32) -> impl Iterator<Item = (Cube, Cell)> {
        let mut pending = Vec::from_iter(self.root().map(|root| (self.header.grid.root(), root)));
        std::iter::from_fn(move || {
            loop {
                let (cube, cell) = pending.pop()?;
                if cube.level <= level || self.mask(cell) == 0 {
                    return Some((cube, cell));
                }
                let (start, children) = (pending.len(), slots(self.mask(cell)).zip(self.first_child(cell)..));
                pending.extend(
                    children.map(|(slot, index)| (cube.child(slot), Cell { level: cell.level - 1, index })),
                );
                pending[start..].reverse();
            }
        })
    }

    /// Every filled voxel, with collapsed cells expanded.
    pub fn voxels(&self) -> impl Iterator<Item = (UVec3, Voxel)> {
        self.cells_down_to(0).flat_map(|(cube, cell)| {
            let (voxel, end) = (self.voxel(cell), cube.range().end.min(self.header.grid.size));
            let rows = (cube.corner.z..end.z).flat_map(move |z| (cube.corner.y..end.y).map(move |y| (y, z)));
            rows.flat_map(move |(y, z)| (cube.corner.x..end.x).map(move |x| (UVec3::new(x, y, z), voxel)))
        })
    }

    /// The level of detail whose voxels are the cells of `level`, or of the root's children if that is finer.
    pub fn coarsened(mut self, level: u32) -> Self {
        let level = level.min(self.levels.len() as u32 - 2);
        self.levels.drain(..level as usize);
        self.firsts.drain(..level as usize);
        (self.levels[0].masks, self.firsts[0]) = (Vec::new(), vec![0]);
        let (grid, side) = (&mut self.header.grid, 1 << (2 * level));
        (grid.size, grid.pitch) = (grid.size.map(|it| it.div_ceil(side)), grid.pitch * f64::from(side));
        self
    }
}
