//! File formats for meshkiln: one [`read()`] and one [`write()`], which go by the file's extension.
//!
//! Nothing in a file is trusted. A count is checked against the file's size before memory is taken
//! for it, references stay near the model, and names from a model never become paths of output.

#[cfg(target_endian = "big")]
compile_error!("binary formats are read and written as they lie in little-endian memory");

mod assets;
mod dropped;
mod error;
mod fbx;
mod format;
mod gltf;
mod images;
mod listings;
mod loose_maps;
mod obj;
mod output;
mod placed;
mod plain;
mod plain_maps;
mod ply;
mod polygon;
mod read;
mod room;
mod stl;
mod strays;
pub mod synthesis;
mod text;
mod unfinished;
mod values;
pub mod vox;
pub mod voxels;
mod window;
mod write;

pub use error::{ImageError, ReadError, ReadFault, WriteError, WriteFault};
pub use format::Format;
pub use images::{
    AnimatedPng, ImageFormat, ImageHeader, MAX_IMAGE_SIDE, PictureFiles, PictureFormat, decode_image,
    encode_deep_png, encode_exr, encode_png, image_header, read_environment,
};
pub use output::plain_name;
pub use read::{Moment, ReadOptions, Textures, Up, missing_references, read, scene_of_mesh};
pub use unfinished::abandon_writes;
pub use write::{TextureFormat, WriteOptions, WriteReport, check_output, write};
