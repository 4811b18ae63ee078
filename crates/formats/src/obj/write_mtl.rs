//! Materials as MTL with the PBR keys. Factors are multiplied into their maps, and the colour beside a
//! map is white, so programs that multiply the two and programs that do not show the same.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::f32::consts::TAU;
use std::io::Write;

use glam::Vec3;
use meshkiln_scene::{AlphaMode, Material, Scene, Texture, Wrap};

use super::exponent_of;
use crate::WriteFault;
use crate::images::Encoding;
use crate::output::Output;
use crate::placed::Placed;
use crate::plain::plain_material;
use crate::plain_maps::MapWriter;
use crate::text::one_line;

/// For each material that a part has, a name of one word that no other has.
pub fn material_names(placed: &Placed) -> Names {
    let used: BTreeSet<Option<usize>> = placed.parts.iter().map(|part| part.primitive().material).collect();
    let mut taken = HashSet::new();
    let name = |index: Option<usize>| {
        let given = index.map_or("default", |index| &placed.scene.materials[index].name);
        let mut name =
            if given.is_empty() { "material".into() } else { one_line(given).replace([' ', '#'], "_") };
        while name.is_empty() || !taken.insert(name.clone()) {
            name = format!("{name}_{}", taken.len());
        }
        (index, name)
    };
    used.into_iter().map(name).collect()
}

pub type Names = BTreeMap<Option<usize>, String>;

/// Writes the library and its maps, and returns its name; nothing if no part has a material.
pub fn write_library(
    scene: &Scene,
    names: &Names,
    encoding: Encoding,
    output: &mut Output,
) -> Result<Option<String>, WriteFault> {
    if names.keys().all(Option::is_none) {
        return Ok(None);
    }
    let (mut text, plain) = (b"# Written by meshkiln\n".to_vec(), plain_material());
    let mut maps = MapWriter::new(scene, encoding, output);
    for (index, name) in names {
        let material = index.map_or(&plain, |index| &scene.materials[index]);
        writeln!(text, "\nnewmtl {name}")?;
        write_factors(&mut text, material)?;
        write_maps(&mut text, material, &mut maps)?;
    }
    output.beside(".mtl", |out| out.write_all(&text)).map(Some)
}

fn write_factors(out: &mut Vec<u8>, material: &Material) -> Result<(), WriteFault> {
    let (colour, texture) = material.colour();
    let older = material.specular_glossiness.as_ref();
    let (metallic, roughness) =
        older.map_or((material.metallic, material.roughness), |older| (0.0, 1.0 - older.glossiness));
    let emission = if material.emissive_texture.is_some() { Vec3::ONE } else { material.emissive };
    for (key, Vec3 { x, y, z }) in [
        ("Kd", if texture.is_some() { Vec3::ONE } else { colour.truncate() }),
        ("Ks", material.specular.colour * material.specular.strength / 2.0),
        ("Ke", emission * material.emissive_strength),
    ] {
        writeln!(out, "{key} {x} {y} {z}")?;
    }
    let opacity = match material.alpha_mode {
        AlphaMode::Blend if texture.is_none() => colour.w,
        AlphaMode::Mask(cutoff) if texture.is_none() && colour.w < cutoff => 0.0,
        _ => 1.0,
    };
    let always = [
        ("d", opacity),
        ("Ns", exponent_of(roughness)),
        ("Ni", material.ior),
        ("Pr", roughness),
        ("Pm", metallic),
    ];
    let layers = [
        ("Ps", material.sheen.colour.max_element()),
        ("Pc", material.clearcoat.strength),
        ("Pcr", material.clearcoat.roughness),
        ("aniso", material.anisotropy.strength),
        ("anisor", material.anisotropy.rotation / TAU),
    ];
    for (key, value) in always.into_iter().chain(layers.into_iter().filter(|&(_, value)| value != 0.0)) {
        writeln!(out, "{key} {value}")?;
    }
    Ok(writeln!(out, "illum 2")?)
}

fn write_maps(out: &mut Vec<u8>, material: &Material, maps: &mut MapWriter) -> Result<(), WriteFault> {
    let mut line = |key: &str, texture: Texture, file: &str| {
        let clamp = if texture.sampler.wrap == [Wrap::Clamp; 2] { "-clamp on " } else { "" };
        writeln!(out, "{key} {clamp}{file}")
    };
    if let (colour, Some(texture)) = material.colour() {
        line("map_Kd", texture, &maps.tinted(texture.image, colour.truncate())?)?;
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Blend => line("map_d", texture, &maps.channel(texture.image, 3, colour.w)?)?,
            AlphaMode::Mask(cutoff) => {
                line("map_d", texture, &maps.cutout(texture.image, cutoff / colour.w)?)?
            }
        }
    }
    if let Some(texture) = material.metallic_roughness_texture {
        line("map_Pr", texture, &maps.channel(texture.image, 1, material.roughness)?)?;
        line("map_Pm", texture, &maps.channel(texture.image, 2, material.metallic)?)?;
    }
    if let Some(texture) = material.emissive_texture {
        line("map_Ke", texture, &maps.tinted(texture.image, material.emissive)?)?;
    }
    if let Some(texture) = material.normal_texture {
        // Blender looks for normals under the first key, and most other programs under the second.
        for key in ["map_Bump", "norm"] {
            let key = if material.normal_scale == 1.0 {
                key.into()
            } else {
                format!("{key} -bm {}", material.normal_scale)
            };
            line(&key, texture, &maps.normals(texture.image)?)?;
        }
    }
    Ok(())
}
