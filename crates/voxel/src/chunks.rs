//! The pieces in which a tree is stored and fetched.

use std::fmt::Debug;
use std::ops::Range;

use rayon::prelude::*;

use crate::tree::firsts;
use crate::{Cube, Error, Header, Level, Tree, Voxel};

/// A stored chunk's region is this many levels above its cells, so it is 256 of them across.
pub const REGION_LEVELS: u32 = 4;

/// The cells of one level within one region: their attributes, and the masks of their parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chunk {
    /// The level of the cells.
    pub level: u32,
    /// Where they lie.
    pub region: Cube,
}

/// How much a chunk holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkSize {
    /// The masks of parents.
    pub masks: u32,
    /// Cells.
    pub cells: u32,
}

/// A tree of which parts can be fetched: a file, a formula, or a tree itself.
pub trait Chunks: Debug + Send + Sync {
    /// Its grid, streams and palette.
    fn header(&self) -> &Header;

    /// Every chunk, from coarse to fine. `None` if cells are worked out on demand; then each cell is the region
    /// of its own children.
    fn catalogue(&self) -> Option<Vec<(Chunk, ChunkSize)>>;

    /// The tree so far as its chunks are `wanted`. A cell whose children are not is filled throughout, with its
    /// filtered attributes.
    fn fetch(&self, wanted: &(dyn Fn(Chunk) -> bool + Sync)) -> Result<Tree, Error>;

    /// How many voxels are filled.
    fn voxel_count(&self) -> Result<u64, Error> {
        Ok(self.fetch(&|_| true)?.voxel_count())
    }

    /// The bytes that have been read from storage so far, and all that it holds.
    fn traffic(&self) -> [u64; 2] {
        [0; 2]
    }
}

impl Chunks for Tree {
    fn header(&self) -> &Header {
        &self.header
    }

    fn catalogue(&self) -> Option<Vec<(Chunk, ChunkSize)>> {
        let size = |(chunk, masks, cells): (Chunk, Range<usize>, Range<usize>)| {
            (chunk, ChunkSize { masks: masks.len() as u32, cells: cells.len() as u32 })
        };
        Some(self.chunks().map(size).collect())
    }

    fn fetch(&self, wanted: &(dyn Fn(Chunk) -> bool + Sync)) -> Result<Tree, Error> {
        let top = self.header.grid.root().level;
        Ok(self.rebuilt(self.header.streams, |builder, cube, cell| {
            let region = || Cube::holding(cube.corner, top.min(cube.level + REGION_LEVELS - 1));
            let is_open = self.mask(cell) != 0 && wanted(Chunk { level: cube.level - 1, region: region() });
            (!is_open).then(|| builder.fill(cube, self.voxel(cell)))
        }))
    }
}

impl Tree {
    /// The regions of a level, each with the range of its cells' parents. It reads only the masks above those.
    fn regions(&self, level: u32) -> Vec<(Chunk, Range<usize>)> {
        let top = self.header.grid.root().level.min(level + REGION_LEVELS);
        let parents = |index: u32| {
            let descend = |index: u32, from: u32| self.firsts[from as usize][index as usize];
            (level + 2..=top).rev().fold(index, descend) as usize
        };
        let regions = self.cells_down_to(top).filter(|(cube, _)| cube.level == top);
        let ranges =
            regions.map(|(region, it)| (Chunk { level, region }, parents(it.index)..parents(it.index + 1)));
        ranges.filter(|(_, parents)| !parents.is_empty()).collect()
    }

    /// The chunks that hold any cells, from coarse to fine. Each comes with the range of its masks, in the level
    /// above its own, and that of its cells.
    pub fn chunks(&self) -> impl Iterator<Item = (Chunk, Range<usize>, Range<usize>)> {
        let regions = (0..self.header.grid.root().level).rev().flat_map(|level| self.regions(level));
        regions.filter_map(|(chunk, masks)| {
            let [start, end] =
                [masks.start, masks.end].map(|at| self.firsts[chunk.level as usize + 1][at] as usize);
            (start < end).then_some((chunk, masks, start..end))
        })
    }

    /// Puts a tree together from its root's attributes and its chunks, on several threads.
    ///
    /// `fetch` is told how many masks a chunk has. It returns those, with the header's streams for each cell that
    /// they name; or nothing, to leave the chunk out.
    pub fn assemble<E: Send + From<Error>>(
        header: Header,
        root: Option<Voxel>,
        fetch: impl Fn(Chunk, usize) -> Result<Option<Level>, E> + Sync,
    ) -> Result<Self, E> {
        let mut tree = Self::build(header, |builder, cube| root.is_some_and(|root| builder.fill(cube, root)));
        for level in (0..tree.header.grid.root().level as usize).rev() {
            let regions = tree.regions(level as u32);
            let fetched = regions.par_iter().map(|(chunk, parents)| fetch(*chunk, parents.len()));
            let (mut parts, mut count) = (Vec::new(), 0);
            for (part, (_, parents)) in fetched.collect::<Result<Vec<_>, E>>()?.into_iter().zip(regions) {
                let Some(mut part) = part else { continue };
                count += part.masks.iter().map(|mask| u64::from(mask.count_ones())).sum::<u64>();
                tree.levels[level + 1].masks[parents].copy_from_slice(&std::mem::take(&mut part.masks));
                parts.push(part);
            }
            let count = u32::try_from(count).map_err(|_| Error::Cells)? as usize;
            tree.firsts[level + 1] = firsts(&tree.levels[level + 1].masks);
            tree.levels[level].append(parts);
            tree.levels[level].masks = vec![0; if level > 0 { count } else { 0 }];
        }
        Ok(tree)
    }
}
