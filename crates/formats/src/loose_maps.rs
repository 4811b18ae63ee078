//! Older formats keep each quantity in a picture of its own. glTF packs them into channels.

use glam::{Affine2, Vec2, Vec3};
use meshkiln_scene::{AlphaMode, Material, Pixels, Texture, UvTransform};
use rayon::prelude::*;

use crate::ReadFault;
use crate::assets::Assets;
use crate::images::resize;
use crate::values::to_byte;

/// A texture that holds one quantity.
#[derive(Clone, Copy)]
pub(crate) struct ScalarMap {
    pub texture: Texture,
    /// The channel that holds it; the mean of red, green and blue if absent.
    pub channel: Option<usize>,
    /// Whether the picture holds one minus the quantity, as glossiness does for roughness.
    pub inverted: bool,
}

impl From<Texture> for ScalarMap {
    fn from(texture: Texture) -> Self {
        Self { texture, channel: None, inverted: false }
    }
}

/// The maps of one material that have no slot of their own. Each takes the place of its factor.
#[derive(Default)]
pub(crate) struct LooseMaps {
    pub opacity: Option<ScalarMap>,
    pub roughness: Option<ScalarMap>,
    pub metalness: Option<ScalarMap>,
    /// Heights or normals: programs put either under this name.
    pub bump: Option<Texture>,
}

/// How high white stands above black in a height map, as a share of the picture's width.
const BUMP_HEIGHT: f32 = 1.0 / 256.0;

impl LooseMaps {
    /// Puts the maps into the material's slots. Maps that share a slot share the first one's UVs.
    pub fn pack(self, material: &mut Material, assets: &mut Assets) -> Result<(), ReadFault> {
        if let Some(opacity) = self.opacity {
            pack_opacity(opacity, material, assets)?;
        }
        if let Some(first) = self.roughness.or(self.metalness) {
            let image = merge(assets, "metal_rough", None, [None, self.roughness, self.metalness, None])?;
            material.metallic_roughness_texture = image.map(|image| Texture { image, ..first.texture });
            material.roughness = if self.roughness.is_some() { 1.0 } else { material.roughness };
            material.metallic = if self.metalness.is_some() { 1.0 } else { material.metallic };
        }
        if let (Some(bump), None) = (self.bump, material.normal_texture) {
            let image = match assets.pixels(bump.image)? {
                Some(map) if is_grey(&map) => {
                    assets.derived_image(format!("slopes_{}", bump.image), |_| Ok(Some(slopes(&map))))?
                }
                normals => normals.map(|_| bump.image),
            };
            material.normal_texture = image.map(|image| Texture { image, ..bump });
        }
        if material.base_colour.w < 1.0 {
            material.alpha_mode = AlphaMode::Blend;
        }
        Ok(())
    }
}

fn pack_opacity(
    mut opacity: ScalarMap,
    material: &mut Material,
    assets: &mut Assets,
) -> Result<(), ReadFault> {
    let Some(pixels) = assets.pixels(opacity.texture.image)? else { return Ok(()) };
    let colour = material.base_colour_texture;
    let is_colour_map = colour.is_some_and(|colour| colour.image == opacity.texture.image);
    if opacity.channel.is_none() && pixels.has_transparency() {
        (opacity.channel, opacity.inverted) = (Some(3), false);
    }
    match opacity.channel {
        // Exporters name the colour map here for its alpha, even when it has none.
        None if is_colour_map => return Ok(()),
        Some(3) if is_colour_map => {}
        _ => {
            let image = merge(
                assets,
                "colour",
                colour.map(|colour| colour.image),
                [None, None, None, Some(opacity)],
            )?;
            assets.alpha_only.extend(image.filter(|_| colour.is_none()));
            material.base_colour_texture =
                image.map(|image| Texture { image, ..colour.unwrap_or(opacity.texture) });
        }
    }
    (material.base_colour.w, material.alpha_mode) = (1.0, AlphaMode::Blend);
    Ok(())
}

/// An image like `base`, or white, with some channels taken from maps; as large as the largest of them.
fn merge(
    assets: &mut Assets,
    purpose: &str,
    base: Option<usize>,
    maps: [Option<ScalarMap>; 4],
) -> Result<Option<usize>, ReadFault> {
    let label = |map: &Option<ScalarMap>| match map {
        Some(map) => format!(
            "_{}{}{}",
            if map.inverted { "-" } else { "" },
            map.texture.image,
            &"rgbal"[map.channel.unwrap_or(4)..][..1]
        ),
        None => "_".into(),
    };
    let name = format!(
        "{purpose}{}{}",
        base.map_or(String::new(), |base| base.to_string()),
        maps.iter().map(label).collect::<String>()
    );
    assets.derived_image(name, |assets| {
        let mut load = |image: Option<usize>| image.map_or(Ok(None), |image| assets.pixels(image));
        let base = load(base)?;
        let sources: Vec<_> =
            maps.iter().map(|map| load(map.map(|map| map.texture.image))).collect::<Result<_, _>>()?;
        let sizes = sources.iter().chain([&base]).flatten().map(|pixels| (pixels.width, pixels.height));
        let Some((width, height)) = sizes.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))) else {
            return Ok(None);
        };
        let mut rgba = match base {
            Some(base) => resize(&base, width, height).into_owned().rgba,
            None => vec![[255; 4]; width as usize * height as usize],
        };
        for (channel, (map, source)) in maps.iter().zip(&sources).enumerate() {
            let (Some(map), Some(source)) = (map, source) else { continue };
            rgba.par_iter_mut().zip(&resize(source, width, height).rgba).for_each(|(to, from)| {
                let value = map.channel.map_or_else(|| grey(from), |channel| from[channel]);
                to[channel] = if map.inverted { 255 - value } else { value };
            });
        }
        Ok(Some(Pixels { width, height, rgba }))
    })
}

fn grey(&[r, g, b, _]: &[u8; 4]) -> u8 {
    ((u16::from(r) + u16::from(g) + u16::from(b) + 1) / 3) as u8
}

/// Normal maps are on the whole much bluer than they are red or green.
fn is_grey(map: &Pixels) -> bool {
    let blueness: i64 = map.rgba.iter().map(|&[r, g, b, _]| i64::from(b) - i64::from(r.max(g))).sum();
    blueness < 32 * map.rgba.len() as i64
}

/// The normal map of a height map that tiles.
fn slopes(heights: &Pixels) -> Pixels {
    let (width, height) = (heights.width as usize, heights.height as usize);
    let at = |x: usize, y: usize| f32::from(grey(&heights.rgba[y % height * width + x % width])) / 255.0;
    let normal = |index: usize| {
        let (x, y) = (index % width + width, index / width + height);
        // Green points up, against the rows.
        let fall = Vec2::new(at(x - 1, y) - at(x + 1, y), at(x, y + 1) - at(x, y - 1)) / 2.0;
        let normal = (fall * BUMP_HEIGHT * width as f32).extend(1.0).normalize_or(Vec3::Z);
        (normal * 0.5 + 0.5).extend(1.0).to_array().map(to_byte)
    };
    Pixels { rgba: (0..width * height).into_par_iter().map(normal).collect(), ..*heights }
}

/// A transform of UVs whose v points up, as one of glTF's.
pub(crate) fn transform_with_v_down(v_up: Affine2) -> UvTransform {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    let Affine2 { matrix2, translation: offset } = flip * v_up * flip;
    if matrix2.x_axis.y == 0.0 && matrix2.y_axis.x == 0.0 {
        return UvTransform { offset, rotation: 0.0, scale: Vec2::new(matrix2.x_axis.x, matrix2.y_axis.y) };
    }
    let along = matrix2.x_axis.normalize_or(Vec2::X);
    let scale = Vec2::new(matrix2.x_axis.length(), along.perp_dot(matrix2.y_axis));
    UvTransform { offset, rotation: -along.to_angle(), scale }
}

/// Sets an emission that may be brighter than one.
pub(crate) fn set_emission(material: &mut Material, emission: Vec3) {
    material.emissive_strength = emission.max_element().max(1.0);
    material.emissive = emission.max(Vec3::ZERO) / material.emissive_strength;
}

/// Sets a Phong specular colour. As in Blender, 0.5 is an ordinary dielectric.
pub(crate) fn set_phong_specular(material: &mut Material, specular: Vec3) {
    let colour = specular.clamp(Vec3::ZERO, Vec3::ONE) * 2.0;
    material.specular.strength = colour.max_element().min(1.0);
    material.specular.colour =
        if colour == Vec3::ZERO { Vec3::ONE } else { colour / material.specular.strength };
}
