//! Pictures: textures, environments and renders.

pub(crate) mod apng;
mod decode;
mod encode;
mod environment;
mod jpeg;
mod ktx2;
mod pictures;
pub(crate) mod png;

use std::borrow::Cow;

use image::imageops::{self, FilterType};
use image::{ImageBuffer, Rgba};
use meshkiln_scene::Pixels;

pub use decode::{ImageHeader, decode_image, image_header};
pub(crate) use encode::{Encoding, ImageFile, ImageUse, encode_image, encode_images};
pub use environment::read_environment;
pub use pictures::{AnimatedPng, PictureFiles, PictureFormat, encode_deep_png, encode_exr, encode_png};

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

/// The picture at another size.
pub(crate) fn resize(pixels: &Pixels, width: u32, height: u32) -> Cow<'_, Pixels> {
    match ImageBuffer::<Rgba<u8>, _>::from_raw(pixels.width, pixels.height, pixels.rgba.as_flattened()) {
        Some(picture) if picture.dimensions() != (width, height) => {
            let rgba = imageops::resize(&picture, width, height, FilterType::Triangle).as_chunks().0.to_vec();
            Cow::Owned(Pixels { width, height, rgba })
        }
        _ => Cow::Borrowed(pixels),
    }
}
