//! What every meshkiln job shares: plain triangle meshes, their topology and health, BVH building, grids of cells,
//! random numbers, the sRGB curve, the checking of options, and progress and cancellation.

mod bounds;
pub mod bvh;
mod cells;
mod checks;
mod clusters;
mod groups;
mod health;
mod mesh;
mod normals;
mod overlap;
mod progress;
mod random;
pub mod shapes;
pub mod srgb;
pub mod topology;

pub use bounds::Bounds;
pub use cells::{Cells, positions};
pub use checks::first_failed;
pub use clusters::{Weighted, clusters};
pub use groups::{DisjointSets, Groups};
pub use health::{Health, Piece, pieces};
pub use mesh::TriangleMesh;
pub use normals::{corner_normals, vertex_normals};
pub use overlap::{overlapping_uv_triangles, self_intersecting_triangles};
pub use progress::{Cancelled, Progress};
pub use random::{R2_STEP, Random, mix_seed};
