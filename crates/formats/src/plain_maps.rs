//! Textures for the formats whose maps have no factors and no packed channels.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;
use meshkiln_scene::{Image, ImageData, Material, Pixels, Scene, Texture, TextureRole};

use crate::images::{Encoding, ImageUse, encode_image};
use crate::output::Output;
use crate::values::{linear_to_srgb, srgb_to_linear, to_byte};
use crate::{WriteFault, decode_image};

/// The texture whose UVs are kept where there is room for only one set.
pub(crate) fn main_texture(material: &Material) -> Option<Texture> {
    material.colour().1.or(material.textures().next().copied())
}

/// What is done to an image. Factors are kept as bits, to be compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Recipe {
    Copy(TextureRole),
    Tint([u32; 3]),
    Channel(usize, u32),
    Cutout(u32),
}

/// Writes each map once, beside the model. Every method returns the file's name.
pub(crate) struct MapWriter<'a, 'o> {
    scene: &'a Scene,
    encoding: Encoding,
    output: &'a mut Output<'o>,
    written: HashMap<(usize, Recipe), String>,
}

impl<'a, 'o> MapWriter<'a, 'o> {
    pub fn new(scene: &'a Scene, encoding: Encoding, output: &'a mut Output<'o>) -> Self {
        Self { scene, encoding, output, written: HashMap::new() }
    }

    pub fn normals(&mut self, image: usize) -> Result<String, WriteFault> {
        self.write(image, Recipe::Copy(TextureRole::Normal))
    }

    /// An sRGB image times a linear colour.
    pub fn tinted(&mut self, image: usize, tint: Vec3) -> Result<String, WriteFault> {
        let recipe = Recipe::Tint(tint.to_array().map(f32::to_bits));
        self.write(image, if tint == Vec3::ONE { Recipe::Copy(TextureRole::Colour) } else { recipe })
    }

    /// One channel times a factor, as grey.
    pub fn channel(&mut self, image: usize, channel: usize, factor: f32) -> Result<String, WriteFault> {
        self.write(image, Recipe::Channel(channel, factor.to_bits()))
    }

    /// White where alpha reaches `cutoff`, and otherwise black.
    pub fn cutout(&mut self, image: usize, cutoff: f32) -> Result<String, WriteFault> {
        self.write(image, Recipe::Cutout(cutoff.to_bits()))
    }

    fn write(&mut self, image: usize, recipe: Recipe) -> Result<String, WriteFault> {
        if let Some(name) = self.written.get(&(image, recipe)) {
            return Ok(name.clone());
        }
        let source = &self.scene.images[image];
        let (role, image_to_write) = match recipe {
            Recipe::Copy(role) => (role, source.clone()),
            Recipe::Tint(tint) => {
                let [r, g, b] =
                    tint.map(|tint| table(move |x| linear_to_srgb(srgb_to_linear(x) * f32::from_bits(tint))));
                (TextureRole::Colour, map_pixels(source, |p| [r(p[0]), g(p[1]), b(p[2]), p[3]])?)
            }
            Recipe::Channel(channel, factor) => {
                let scale = table(|x| x * f32::from_bits(factor));
                (TextureRole::Data, map_pixels(source, |pixel| mask(channel, scale(pixel[channel])))?)
            }
            Recipe::Cutout(cutoff) => {
                let cut = table(|alpha| if alpha >= f32::from_bits(cutoff) { 1.0 } else { 0.0 });
                (TextureRole::Data, map_pixels(source, |pixel| mask(3, cut(pixel[3])))?)
            }
        };
        let file = encode_image(&image_to_write, ImageUse { role, ..ImageUse::default() }, self.encoding)?;
        let name = file.write_beside(self.output, self.written.len())?;
        self.written.insert((image, recipe), name.clone());
        Ok(name)
    }
}

/// Grey. Opacity goes into alpha too, since some programs look for it there.
fn mask(channel: usize, value: u8) -> [u8; 4] {
    [value, value, value, if channel == 3 { value } else { 255 }]
}

/// A function on shares from 0 to 1, worked out for every byte.
fn table(function: impl Fn(f32) -> f32) -> impl Fn(u8) -> u8 {
    let results: [u8; 256] = std::array::from_fn(|byte| to_byte(function(byte as f32 / 255.0)));
    move |byte| results[usize::from(byte)]
}

fn map_pixels(image: &Image, function: impl Fn([u8; 4]) -> [u8; 4]) -> Result<Image, WriteFault> {
    let source = decode_image(image)?;
    let pixels = Pixels { rgba: source.rgba.iter().copied().map(function).collect(), ..*source };
    Ok(Image { name: image.name.clone(), data: ImageData::Pixels(Arc::new(pixels)) })
}
