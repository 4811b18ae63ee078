//! A sparse voxel tree in which each cell splits four ways along each axis, under a 64-bit mask.
//!
//! ```
//! use glam::UVec3;
//! use meshkiln_voxel::{Grid, Header, Streams, Tree, Voxel};
//!
//! let header = Header::new(Grid::of_size(UVec3::splat(100)), Streams::ALL);
//! let red = Voxel { colour: [255, 0, 0], ..Voxel::default() };
//! let mut tree = Tree::cuboid(header, UVec3::ZERO..UVec3::splat(50), red);
//! tree.set(UVec3::new(1, 2, 3), None);
//! assert_eq!(tree.voxel_count(), 124_999);
//! assert_eq!(tree.get(UVec3::ZERO), Some(red));
//! ```

mod build;
mod chunks;
mod combine;
mod cursor;
mod equation;
mod faces;
mod field;
mod grid;
mod interval;
mod lattice;
mod level;
mod merge;
mod normals;
mod sources;
mod tree;
mod voxel;

pub use build::Builder;
pub use chunks::{Chunk, ChunkSize, Chunks, REGION_LEVELS};
pub use cursor::{Cursor, Neighbours};
pub use equation::Equation;
pub use faces::Face;
pub use field::{Field, Function, Solid};
pub use grid::{Cube, Grid, MAX_SIDE, slots};
pub use lattice::Lattice;
pub use level::Level;
pub use merge::merge;
pub use tree::{Cell, Header, Tree};
pub use voxel::{Normal, Streams, Substance, Voxel, linear, srgb};

/// Why a tree could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Trees that are combined must share a grid.
    #[error("the trees lie on different grids; merge them onto one first")]
    Grids,
    /// Voxels name their material with 16 bits.
    #[error("the voxels have more than the limit of 65,536 materials; use fewer")]
    Materials,
    /// Cells name their children with 32 bits.
    #[error("a level has more than the limit of 2^32 cells; lower the resolution")]
    Cells,
    /// An equation cannot be understood. The text says where, and what was expected.
    #[error("{0}")]
    Equation(String),
    /// Chunks could not be fetched. The text names their file, the cause and the remedy.
    #[error("{0}")]
    Fetch(String),
}
