//! glTF's core material as a Python dictionary.

use meshkiln::scene::{self, AlphaMode, Sampler, UvTransform, Wrap};
use pyo3::prelude::*;

use crate::errors::InputError;

const WRAPS: [(&str, Wrap); 3] = [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Texture {
    image: usize,
    uv_set: usize,
    offset: (f32, f32),
    rotation: f32,
    scale: (f32, f32),
    wrap: (String, String),
    nearest: bool,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Material {
    name: String,
    base_colour: (f32, f32, f32, f32),
    metallic: f32,
    roughness: f32,
    emissive: (f32, f32, f32),
    normal_scale: f32,
    occlusion_strength: f32,
    alpha_mode: String,
    alpha_cutoff: f32,
    double_sided: bool,
    unlit: bool,
    /// Base colour, metallic and roughness, normal, occlusion and emissive.
    textures: [Option<Texture>; 5],
}

impl From<scene::Texture> for Texture {
    fn from(scene::Texture { image, uv_set, transform, sampler }: scene::Texture) -> Self {
        let name = |wrap| WRAPS.iter().filter(|known| known.1 == wrap).map(|known| known.0).collect();
        Self {
            image,
            uv_set,
            offset: transform.offset.into(),
            rotation: transform.rotation,
            scale: transform.scale.into(),
            wrap: sampler.wrap.map(name).into(),
            nearest: sampler.nearest,
        }
    }
}

impl TryFrom<Texture> for scene::Texture {
    type Error = PyErr;

    fn try_from(
        Texture { image, uv_set, offset, rotation, scale, wrap, nearest }: Texture,
    ) -> PyResult<Self> {
        let named = |name: String| {
            let unknown = || InputError::new_err(format!("wrap is `{name}`; use repeat, clamp or mirror"));
            WRAPS.iter().find(|known| known.0 == name).map(|known| known.1).ok_or_else(unknown)
        };
        Ok(Self {
            image,
            uv_set,
            transform: UvTransform { offset: offset.into(), rotation, scale: scale.into() },
            sampler: Sampler { wrap: [named(wrap.0)?, named(wrap.1)?], nearest },
        })
    }
}

impl From<&scene::Material> for Material {
    fn from(own: &scene::Material) -> Self {
        let (colour, colour_texture, metallic, roughness) = match &own.specular_glossiness {
            Some(older) => (older.diffuse, older.diffuse_texture, 0.0, 1.0 - older.glossiness),
            None => (own.base_colour, own.base_colour_texture, own.metallic, own.roughness),
        };
        let (alpha_mode, alpha_cutoff) = match own.alpha_mode {
            AlphaMode::Opaque => ("opaque", 0.5),
            AlphaMode::Mask(cutoff) => ("mask", cutoff),
            AlphaMode::Blend => ("blend", 0.5),
        };
        let textures = [
            colour_texture,
            own.metallic_roughness_texture,
            own.normal_texture,
            own.occlusion_texture,
            own.emissive_texture,
        ];
        Self {
            name: own.name.clone(),
            base_colour: colour.into(),
            metallic,
            roughness,
            emissive: (own.emissive * own.emissive_strength).into(),
            normal_scale: own.normal_scale,
            occlusion_strength: own.occlusion_strength,
            alpha_mode: alpha_mode.to_owned(),
            alpha_cutoff,
            double_sided: own.double_sided,
            unlit: own.unlit,
            textures: textures.map(|texture| texture.map(Into::into)),
        }
    }
}

impl TryFrom<Material> for scene::Material {
    type Error = PyErr;

    fn try_from(given: Material) -> PyResult<Self> {
        let Material {
            name, metallic, roughness, normal_scale, occlusion_strength, double_sided, unlit, ..
        } = given;
        let [colour, metal, normal, occlusion, glow] =
            given.textures.map(|it| it.map(TryInto::try_into).transpose());
        let emissive = meshkiln::glam::Vec3::from(given.emissive);
        // glTF's factor stops at one.
        let emissive_strength = emissive.max_element().max(1.0);
        let alpha_mode = match &*given.alpha_mode {
            "opaque" => AlphaMode::Opaque,
            "mask" => AlphaMode::Mask(given.alpha_cutoff),
            "blend" => AlphaMode::Blend,
            other => {
                return Err(InputError::new_err(format!(
                    "alpha_mode is `{other}`; use opaque, mask or blend"
                )));
            }
        };
        Ok(Self {
            name,
            base_colour: given.base_colour.into(),
            base_colour_texture: colour?,
            metallic,
            roughness,
            metallic_roughness_texture: metal?,
            normal_texture: normal?,
            normal_scale,
            occlusion_texture: occlusion?,
            occlusion_strength,
            emissive: emissive / emissive_strength,
            emissive_texture: glow?,
            emissive_strength,
            alpha_mode,
            double_sided,
            unlit,
            ..Self::default()
        })
    }
}
