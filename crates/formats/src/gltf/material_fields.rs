//! Where each number and texture of a material lies in its JSON: one table for reading and writing.

use std::ops::RangeInclusive;

use meshkiln_scene::{Material, Texture};

pub const UNLIT: &str = "KHR_materials_unlit";
pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

/// One property of a material.
pub enum Field<'a> {
    /// One number or several, and the range that the specification allows.
    Numbers(&'a mut [f32], RangeInclusive<f32>),
    Texture(&'a mut Option<Texture>),
}

/// The properties in one JSON object, with the extension that it belongs to, if any. A name may be a
/// path with slashes; a texture comes before the numbers within it.
pub type Group<'a> = (Option<&'static str>, Vec<(&'static str, Field<'a>)>);

const SHARE: RangeInclusive<f32> = 0.0..=1.0;
const POSITIVE: RangeInclusive<f32> = 0.0..=f32::MAX;
const ANY: RangeInclusive<f32> = f32::MIN..=f32::MAX;

fn number(value: &mut f32, range: RangeInclusive<f32>) -> Field<'_> {
    Field::Numbers(std::slice::from_mut(value), range)
}

fn colour<const N: usize>(value: &mut impl AsMut<[f32; N]>) -> Field<'_> {
    Field::Numbers(value.as_mut(), SHARE)
}

#[rustfmt::skip]
pub fn groups(m: &mut Material) -> Vec<Group<'_>> {
    use Field::Texture;
    let mut groups = vec![
        (None, vec![
            ("pbrMetallicRoughness/baseColorFactor", colour(&mut m.base_colour)),
            ("pbrMetallicRoughness/baseColorTexture", Texture(&mut m.base_colour_texture)),
            ("pbrMetallicRoughness/metallicFactor", number(&mut m.metallic, SHARE)),
            ("pbrMetallicRoughness/roughnessFactor", number(&mut m.roughness, SHARE)),
            ("pbrMetallicRoughness/metallicRoughnessTexture", Texture(&mut m.metallic_roughness_texture)),
            ("normalTexture", Texture(&mut m.normal_texture)),
            ("normalTexture/scale", number(&mut m.normal_scale, ANY)),
            ("occlusionTexture", Texture(&mut m.occlusion_texture)),
            ("occlusionTexture/strength", number(&mut m.occlusion_strength, SHARE)),
            ("emissiveFactor", colour(&mut m.emissive)),
            ("emissiveTexture", Texture(&mut m.emissive_texture)),
        ]),
        (Some("KHR_materials_emissive_strength"), vec![
            ("emissiveStrength", number(&mut m.emissive_strength, POSITIVE)),
        ]),
        (Some("KHR_materials_ior"), vec![("ior", number(&mut m.ior, POSITIVE))]),
        (Some("KHR_materials_dispersion"), vec![("dispersion", number(&mut m.dispersion, POSITIVE))]),
        (Some("KHR_materials_specular"), vec![
            ("specularFactor", number(&mut m.specular.strength, SHARE)),
            ("specularTexture", Texture(&mut m.specular.texture)),
            ("specularColorFactor", Field::Numbers(m.specular.colour.as_mut(), POSITIVE)),
            ("specularColorTexture", Texture(&mut m.specular.colour_texture)),
        ]),
        (Some("KHR_materials_clearcoat"), vec![
            ("clearcoatFactor", number(&mut m.clearcoat.strength, SHARE)),
            ("clearcoatTexture", Texture(&mut m.clearcoat.texture)),
            ("clearcoatRoughnessFactor", number(&mut m.clearcoat.roughness, SHARE)),
            ("clearcoatRoughnessTexture", Texture(&mut m.clearcoat.roughness_texture)),
            ("clearcoatNormalTexture", Texture(&mut m.clearcoat.normal_texture)),
            ("clearcoatNormalTexture/scale", number(&mut m.clearcoat.normal_scale, ANY)),
        ]),
        (Some("KHR_materials_sheen"), vec![
            ("sheenColorFactor", colour(&mut m.sheen.colour)),
            ("sheenColorTexture", Texture(&mut m.sheen.colour_texture)),
            ("sheenRoughnessFactor", number(&mut m.sheen.roughness, SHARE)),
            ("sheenRoughnessTexture", Texture(&mut m.sheen.roughness_texture)),
        ]),
        (Some("KHR_materials_transmission"), vec![
            ("transmissionFactor", number(&mut m.transmission.strength, SHARE)),
            ("transmissionTexture", Texture(&mut m.transmission.texture)),
        ]),
        (Some("KHR_materials_volume"), vec![
            ("thicknessFactor", number(&mut m.volume.thickness, POSITIVE)),
            ("thicknessTexture", Texture(&mut m.volume.thickness_texture)),
            ("attenuationDistance", number(&mut m.volume.attenuation_distance, f32::MIN_POSITIVE..=f32::MAX)),
            ("attenuationColor", colour(&mut m.volume.attenuation_colour)),
        ]),
        (Some("KHR_materials_iridescence"), vec![
            ("iridescenceFactor", number(&mut m.iridescence.strength, SHARE)),
            ("iridescenceTexture", Texture(&mut m.iridescence.texture)),
            ("iridescenceIor", number(&mut m.iridescence.ior, 1.0..=f32::MAX)),
            ("iridescenceThicknessMinimum", number(&mut m.iridescence.thickness_min, POSITIVE)),
            ("iridescenceThicknessMaximum", number(&mut m.iridescence.thickness_max, POSITIVE)),
            ("iridescenceThicknessTexture", Texture(&mut m.iridescence.thickness_texture)),
        ]),
        (Some("KHR_materials_anisotropy"), vec![
            ("anisotropyStrength", number(&mut m.anisotropy.strength, SHARE)),
            ("anisotropyRotation", number(&mut m.anisotropy.rotation, ANY)),
            ("anisotropyTexture", Texture(&mut m.anisotropy.texture)),
        ]),
    ];
    if let Some(older) = &mut m.specular_glossiness {
        groups.push((Some(SPECULAR_GLOSSINESS), vec![
            ("diffuseFactor", colour(&mut older.diffuse)),
            ("diffuseTexture", Texture(&mut older.diffuse_texture)),
            ("specularFactor", colour(&mut older.specular)),
            ("glossinessFactor", number(&mut older.glossiness, SHARE)),
            ("specularGlossinessTexture", Texture(&mut older.specular_glossiness_texture)),
        ]));
    }
    groups
}

/// The keys that lead from a material to one of its properties.
pub fn keys(extension: Option<&'static str>, name: &'static str) -> impl Iterator<Item = &'static str> {
    extension.into_iter().flat_map(|extension| ["extensions", extension]).chain(name.split('/'))
}

/// Whether this is a material extension that is read.
pub fn is_material_extension(name: &str) -> bool {
    [UNLIT, SPECULAR_GLOSSINESS].contains(&name)
        || groups(&mut Material::default()).iter().any(|&(extension, _)| extension == Some(name))
}
