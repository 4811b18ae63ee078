//! Turns triangles into voxels: runs for the remesher, or a sparse tree with attributes. In both, memory follows the
//! surface and not the volume.

mod cavities;
mod clip;
mod corners;
mod interior;
mod rasterize;
mod runs;
mod seal;
mod sparse;
mod tile;

pub use rasterize::voxelize;
pub use runs::RunGrid;
pub use sparse::{Coverage, Paint, Unpainted, sparse_tree};
