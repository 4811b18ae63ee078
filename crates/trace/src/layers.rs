//! Lays the `KHR_materials_*` extensions out as the kernels read them.

use glam::{Vec3, Vec4};
use meshkiln_kernels::{self as kernels, LAYER_COUNT, SRGB};
use meshkiln_scene::{Material, Texture};

/// The roughness up to which a thin pane does not blur what is behind it.
const CLEAR: f32 = 0.04;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Layer {
    pub factor: Vec4,
    pub texture: Option<Texture>,
    pub flags: u32,
}

pub fn layers(material: &Material) -> [Layer; LAYER_COUNT] {
    let Material { specular, clearcoat: coat, sheen, transmission, iridescence: film, anisotropy, .. } =
        material;
    let data = |factor: Vec4, texture| Layer { factor, texture, flags: 0 };
    let colour = |factor: Vec3, texture| Layer { factor: factor.extend(1.0), texture, flags: SRGB };
    let mut layers = [Layer::default(); LAYER_COUNT];
    layers[kernels::SPECULAR] = data(Vec4::splat(specular.strength), specular.texture);
    layers[kernels::SPECULAR_COLOUR] = colour(specular.colour, specular.colour_texture);
    layers[kernels::COAT] = data(Vec4::splat(coat.strength), coat.texture);
    layers[kernels::COAT_ROUGHNESS] = data(Vec4::splat(coat.roughness), coat.roughness_texture);
    layers[kernels::COAT_NORMAL] = data(Vec3::ONE.extend(coat.normal_scale), coat.normal_texture);
    layers[kernels::SHEEN_COLOUR] = colour(sheen.colour, sheen.colour_texture);
    layers[kernels::SHEEN_ROUGHNESS] = data(Vec4::splat(sheen.roughness), sheen.roughness_texture);
    layers[kernels::TRANSMISSION] = data(Vec4::splat(transmission.strength), transmission.texture);
    layers[kernels::FILM] = data(Vec3::splat(film.strength).extend(film.ior), film.texture);
    layers[kernels::FILM_THICKNESS] = data(
        Vec3::splat(film.thickness_max - film.thickness_min).extend(film.thickness_min),
        film.thickness_texture,
    );
    layers[kernels::ANISOTROPY] =
        data(Vec4::new(1.0, 1.0, anisotropy.strength, anisotropy.rotation), anisotropy.texture);
    layers
}

pub fn is_layered(material: &Material) -> bool {
    let plain = Material::default();
    material.ior != plain.ior || layers(material) != layers(&plain)
}

/// What a unit of length inside absorbs, and the index of refraction.
pub fn medium(material: &Material) -> Vec4 {
    let kept = material.volume.attenuation_colour.clamp(Vec3::splat(1e-6), Vec3::ONE);
    (-kept.ln() / material.volume.attenuation_distance.max(1e-20)).extend(material.ior)
}

/// Whether what passes straight through follows from the base colour and the factors alone.
pub fn is_clear_pane(material: &Material) -> bool {
    let transmission = material.transmission;
    let otherwise = Material { transmission: Default::default(), ior: 1.5, ..material.clone() };
    transmission.strength > 0.0
        && transmission.texture.is_none()
        && material.volume.thickness == 0.0
        && material.roughness <= CLEAR
        && material.metallic < 1.0
        && material.metallic_roughness_texture.is_none()
        && material.specular_glossiness.is_none()
        && !material.unlit
        && !is_layered(&otherwise)
}
