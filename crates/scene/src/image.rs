use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Material, Scene};

/// A picture that textures refer to.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The name in the file; may be empty.
    pub name: String,
    /// The picture itself.
    pub data: ImageData,
}

/// Images stay encoded until a job needs their pixels, so that untouched ones are copied as they are.
#[derive(Clone, Debug, PartialEq)]
pub enum ImageData {
    /// The bytes of an image file.
    Encoded(Arc<[u8]>),
    /// Pixels that a job made.
    Pixels(Arc<Pixels>),
}

/// RGBA at eight bits a channel, in rows from the top. The material decides whether they are sRGB.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pixels {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` pixels, with straight alpha.
    pub rgba: Vec<[u8; 4]>,
}

impl Pixels {
    /// Whether any alpha is below 255.
    pub fn has_transparency(&self) -> bool {
        self.rgba.iter().fold(255, |all, pixel| all & pixel[3]) != 255
    }
}

/// A picture of linear light, in rows from the top.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Radiance {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` pixels, finite and not negative.
    pub rgb: Vec<[f32; 3]>,
}

impl Scene {
    /// Removes the images that no material shows. The rest keep their order.
    pub fn remove_unused_images(&mut self) {
        let used: BTreeSet<usize> =
            self.materials.iter().flat_map(Material::textures).map(|texture| texture.image).collect();
        let mut indices = 0..;
        self.images.retain(|_| indices.next().is_some_and(|index| used.contains(&index)));
        let kept = Vec::from_iter(used);
        for texture in self.materials.iter_mut().flat_map(Material::textures_mut) {
            texture.image = kept.partition_point(|&image| image < texture.image);
        }
    }
}
