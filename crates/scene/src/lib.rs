//! The scene that every meshkiln job reads and returns.
//!
//! glTF's conventions hold: Y is up, space is right-handed, colour factors are linear, and the origin of
//! a texture is its top left corner. Parts of a scene refer to each other by index.

mod flat;
mod image;
mod material;
mod mesh;
mod scene;

pub use flat::{FlatMesh, Part};
pub use image::{Image, ImageData, Pixels};
pub use material::{AlphaMode, Material, Sampler, SpecularGlossiness, Texture, UvTransform, Wrap};
pub use mesh::{Mesh, Primitive, Topology};
pub use scene::{Node, Scene};
