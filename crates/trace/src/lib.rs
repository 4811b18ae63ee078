//! A model packed for the kernels: a [`Tracer`] for rays and closest points, a [`PackedModel`] that adds
//! materials and textures to it, and a [`PackedWorld`] that keeps instances as instances. A [`Streamer`] loads its
//! voxels.

mod cutouts;
mod exposure;
mod layers;
mod materials;
mod model;
mod outlines;
mod pool;
mod roles;
mod streamer;
mod tracer;
mod voxel_pool;
mod world;

pub use exposure::exposure;
pub use materials::{images_used, is_see_through};
pub use model::PackedModel;
pub use outlines::outline_parts;
pub use pool::{colour_tables, halved};
pub use roles::{Role, roles};
pub use streamer::Streamer;
pub use tracer::Tracer;
pub use world::{Arrangement, PackedWorld};

/// Why a model could not be packed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A material uses an image whose pixels were not supplied.
    #[error("image {0} is used by a material but has no pixels; decode it first")]
    NoPixels(usize),
    /// Kernels address texels with 32 bits.
    #[error("the textures hold {0} texels with their mip maps, and the limit is 2^32; shrink some of them")]
    TooManyTexels(u64),
    /// Even the coarsest level of every tree is more than the budget.
    #[error("the voxels need at least {} MB; raise --memory", .0.div_ceil(1_000_000))]
    VoxelMemory(u64),
    /// Voxels could not be fetched.
    #[error(transparent)]
    Voxels(#[from] meshkiln_voxel::Error),
    /// The scene is inconsistent or too large.
    #[error(transparent)]
    Scene(#[from] meshkiln_scene::Error),
}
