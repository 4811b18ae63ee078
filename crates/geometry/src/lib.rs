//! Geometry that every meshkiln job shares: bounds, plain triangle meshes, progress and cancellation.

mod bounds;
mod mesh;
mod progress;

pub use bounds::Bounds;
pub use mesh::TriangleMesh;
pub use progress::{Cancelled, Progress};
