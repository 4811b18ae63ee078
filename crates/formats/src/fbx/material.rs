//! FBX's many shading models, which ufbx sorts into one set of slots, as metal-rough materials.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3};
use meshkiln_scene::{Material, Sampler, Texture, Wrap};
use ufbx::{MaterialMap, ShaderType};

use super::index;
use crate::ReadFault;
use crate::assets::Assets;
use crate::loose_maps::{LooseMaps, ScalarMap, set_emission, set_phong_specular, transform_with_v_down};
use crate::plain::{GREY, plain_material};

/// Every material. Only those on a mesh get their textures.
pub fn read_materials(scene: &ufbx::Scene, assets: &mut Assets) -> Result<Vec<Material>, ReadFault> {
    let mut users = vec![None; scene.materials.len()];
    for node in &scene.nodes {
        for material in &node.materials {
            users[index(&material.element)] = users[index(&material.element)].or(node.mesh.as_deref());
        }
    }
    let mut textures = Textures { assets, embedded: HashMap::new() };
    let read = |(source, user): (&ufbx::Material, Option<&ufbx::Mesh>)| {
        let mut material = factors(source);
        user.map_or(Ok(()), |mesh| textures.apply(source, mesh, &mut material)).map(|()| material)
    };
    (&scene.materials).into_iter().zip(users).map(read).collect()
}

fn number(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite())
}

fn share(map: &MaterialMap) -> Option<f32> {
    number(map).map(|value| value.clamp(0.0, 1.0))
}

fn colour(map: &MaterialMap) -> Option<Vec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    Some(Vec3::new(x as f32, y as f32, z as f32)).filter(|colour| map.has_value && colour.is_finite())
}

fn is_phong(source: &ufbx::Material) -> bool {
    matches!(source.shader_type, ShaderType::FbxLambert | ShaderType::FbxPhong | ShaderType::Unknown)
}

fn factors(source: &ufbx::Material) -> Material {
    let pbr = &source.pbr;
    let base = colour(&pbr.base_color).unwrap_or(GREY.truncate()) * share(&pbr.base_factor).unwrap_or(1.0);
    let matte = if source.shader_type == ShaderType::FbxLambert { 1.0 } else { 0.5 };
    let mut material = Material {
        name: source.element.name.to_string(),
        base_colour: base.clamp(Vec3::ZERO, Vec3::ONE).extend(opacity(source)),
        metallic: share(&pbr.metalness).unwrap_or(0.0),
        roughness: share(&pbr.roughness).unwrap_or(matte),
        ..plain_material()
    };
    let emission =
        colour(&pbr.emission_color).unwrap_or(Vec3::ZERO) * number(&pbr.emission_factor).unwrap_or(1.0);
    set_emission(&mut material, emission);
    if is_phong(source) {
        let specular =
            colour(&pbr.specular_color).map(|colour| colour * share(&pbr.specular_factor).unwrap_or(1.0));
        set_phong_specular(&mut material, specular.unwrap_or(Vec3::splat(0.5)));
    } else {
        material.ior = number(&pbr.specular_ior).filter(|&ior| ior > 1.0).unwrap_or(material.ior);
        material.transmission.strength = share(&pbr.transmission_factor).unwrap_or(0.0);
        if let Some(strength) = share(&pbr.coat_factor).filter(|&strength| strength > 0.0) {
            material.clearcoat.strength = strength;
            material.clearcoat.roughness = share(&pbr.coat_roughness).unwrap_or(0.0);
        }
    }
    material
}

/// Programs disagree on whether the factor or the colour holds Phong's transparency, and leave the
/// other at one. Some leave both there for an opaque surface.
fn opacity(source: &ufbx::Material) -> f32 {
    let fbx = &source.fbx;
    let transparency = colour(&fbx.transparency_color).map_or(1.0, |colour| colour.element_sum() / 3.0)
        * share(&fbx.transparency_factor).unwrap_or(0.0);
    let phong = (is_phong(source) && transparency < 1.0).then_some(1.0 - transparency);
    share(&source.pbr.opacity).or(phong).unwrap_or(1.0).min(1.0)
}

struct Textures<'a> {
    assets: &'a mut Assets,
    /// The images made of embedded files, by ufbx's number for the file.
    embedded: HashMap<u32, Option<usize>>,
}

impl Textures<'_> {
    fn apply(
        &mut self,
        source: &ufbx::Material,
        mesh: &ufbx::Mesh,
        material: &mut Material,
    ) -> Result<(), ReadFault> {
        let (pbr, fbx) = (&source.pbr, &source.fbx);
        let mut first = |maps: &[&MaterialMap]| self.first(maps, mesh);
        if let Some(texture) = first(&[&pbr.base_color, &fbx.diffuse_color])? {
            material.base_colour_texture = Some(texture);
            material.base_colour = Vec3::ONE.extend(material.base_colour.w);
        }
        if let Some(texture) = first(&[&pbr.emission_color, &pbr.emission_factor])? {
            material.emissive_texture = Some(texture);
            set_emission(material, Vec3::splat(number(&pbr.emission_factor).unwrap_or(1.0)));
        }
        if let Some(texture) = first(&[&pbr.specular_color, &fbx.specular_color, &fbx.specular_factor])? {
            material.specular.colour_texture = Some(texture);
            set_phong_specular(material, Vec3::splat(if is_phong(source) { 1.0 } else { 0.5 }));
        }
        material.normal_texture = first(&[&pbr.normal_map, &fbx.normal_map])?;
        material.occlusion_texture = first(&[&pbr.ambient_occlusion])?;
        // ufbx files Phong's shininess map under roughness.
        let roughness = first(&[&pbr.roughness])?.map(|texture| (texture, is_phong(source)));
        let roughness = roughness.or(first(&[&pbr.glossiness])?.map(|texture| (texture, true)));
        let loose = LooseMaps {
            opacity: first(&[&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor])?
                .map(ScalarMap::from),
            roughness: roughness.map(|(texture, inverted)| ScalarMap { inverted, ..texture.into() }),
            metalness: first(&[&pbr.metalness])?.map(ScalarMap::from),
            bump: first(&[&fbx.bump])?,
        };
        loose.pack(material, self.assets)
    }

    /// The texture of the first map that has a picture. Of a layered texture, that is its first layer.
    fn first(&mut self, maps: &[&MaterialMap], mesh: &ufbx::Mesh) -> Result<Option<Texture>, ReadFault> {
        let textures = maps.iter().filter(|map| map.texture_enabled).filter_map(|map| map.texture.as_ref());
        let mut files = textures.flat_map(|texture| &texture.file_textures);
        let Some(file) = files.find(|file| file.has_file || !file.content.is_empty()) else {
            return Ok(None);
        };
        let Some(image) = self.image(file)? else { return Ok(None) };
        let m = &file.texture_to_uv;
        let mut matrix =
            Affine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|x| x as f32));
        // Blender writes the inverse of the scale and of the rotation.
        if file.element.scene.metadata.exporter == ufbx::Exporter::BlenderBinary
            && matrix.inverse().is_finite()
        {
            let ufbx::Transform { rotation, scale, .. } = file.uv_transform;
            let (scale, angle) =
                (Vec2::new(scale.x as f32, scale.y as f32), 2.0 * rotation.z.atan2(rotation.w) as f32);
            matrix = Affine2::from_scale_angle_translation(scale.recip(), -angle, matrix.translation);
        }
        let wrap = |mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        Ok(Some(Texture {
            image,
            uv_set: mesh.uv_sets.iter().position(|set| *set.name == *file.uv_set).unwrap_or(0),
            transform: transform_with_v_down(if file.has_uv_transform { matrix } else { Affine2::IDENTITY }),
            sampler: Sampler { wrap: [wrap(file.wrap_u), wrap(file.wrap_v)], nearest: false },
        }))
    }

    fn image(&mut self, file: &ufbx::Texture) -> Result<Option<usize>, ReadFault> {
        let reference: &str =
            if file.relative_filename.is_empty() { &file.absolute_filename } else { &file.relative_filename };
        let shared = file.element.scene.texture_files.get(file.file_index as usize);
        let content: &[u8] =
            shared.filter(|_| file.content.is_empty()).map_or(&file.content, |shared| &shared.content);
        if content.is_empty() {
            return self.assets.image_file(reference, None);
        }
        if let Some(&image) = self.embedded.get(&file.file_index).filter(|_| file.has_file) {
            return Ok(image);
        }
        let name = reference.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let image = self.assets.image(name, || Ok(content.into()))?;
        self.embedded.insert(file.file_index, image);
        Ok(image)
    }
}
