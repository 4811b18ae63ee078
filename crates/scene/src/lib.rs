//! The scene that every meshkiln job reads and returns.
//!
//! glTF's conventions hold: Y is up, space is right-handed, colour factors are linear, and the origin of
//! a texture is its top left corner. Parts of a scene refer to each other by index.

mod animation;
mod error;
mod flat;
mod flatten;
mod frame;
mod hierarchy;
mod hull;
mod image;
mod layers;
mod material;
mod mesh;
mod optics;
mod posed;
mod scene;
mod sizes;
mod tangents;
mod validate;
mod vertices;
mod voxel_meshes;
mod voxels;

pub use animation::{Animation, Channel, Interpolation, Property};
pub use error::{Error, MAX_DEPTH, MAX_TRIANGLES};
pub use flat::{FlatMesh, Part};
pub use flatten::origin_for;
pub use frame::Frame;
pub use hierarchy::Placement;
pub use hull::Hull;
pub use image::{Image, ImageData, Pixels, Radiance};
pub use layers::{Anisotropy, Clearcoat, Iridescence, Sheen, Specular, Transmission, Volume};
pub use material::{
    AlphaMode, Material, Sampler, SpecularGlossiness, Texture, TextureRole, UvTransform, Wrap,
};
pub use mesh::{Influences, Mesh, MorphTarget, Primitive, Topology};
pub use optics::{Camera, Light, LightKind, Projection};
pub use posed::{Pose, Posed};
pub use scene::{Node, Scene, Skin, Source, Trs};
pub use tangents::tangents;
pub use voxel_meshes::Surface;
pub use voxels::VoxelObject;
