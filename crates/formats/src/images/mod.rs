//! Pictures: textures and environments.

mod decode;
mod encode;
mod png;

pub use decode::{ImageHeader, decode_image, image_header};
pub(crate) use encode::{ImageFile, encode_images};

/// The longest side of a picture, in pixels.
pub const MAX_IMAGE_SIDE: u32 = 16_384;

/// A format of texture files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// Lossless, and read everywhere.
    Png,
    /// Lossy, without alpha, and read everywhere.
    Jpeg,
    /// Smaller than both.
    WebP,
    /// Basis Universal, which stays compressed on the GPU.
    Ktx2,
    /// Truevision TGA, which is only read.
    Tga,
    /// Windows bitmap, which is only read.
    Bmp,
}

impl ImageFormat {
    /// The usual extension of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::WebP => "webp",
            Self::Ktx2 => "ktx2",
            Self::Tga => "tga",
            Self::Bmp => "bmp",
        }
    }
}
