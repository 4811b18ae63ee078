//! Turns triangles into voxels, held as runs so that memory follows the surface and not the volume.

mod cavities;
mod corners;
mod rasterize;
mod runs;

pub use rasterize::voxelize;
pub use runs::RunGrid;
