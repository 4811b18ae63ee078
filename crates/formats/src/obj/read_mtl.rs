//! MTL material libraries, turned into metal-rough materials.
//!
//! Where the specification and the programs differ, this follows the programs: a map takes the place
//! of its colour rather than multiplying it, and colours are linear.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};
use meshkiln_scene::{Material, Texture, Wrap};

use super::roughness_of;
use crate::ReadFault;
use crate::assets::Assets;
use crate::loose_maps::{LooseMaps, ScalarMap, set_emission, set_phong_specular, transform_with_v_down};
use crate::plain::{GREY, plain_material};
use crate::text::Cursor;
use crate::window::Window;

/// The statements of one material, which are only interpreted if a face uses it.
#[derive(Default)]
struct Definition {
    file: PathBuf,
    /// Blender puts roughness and metalness under keys that mean other things.
    from_blender: bool,
    /// The line and the rest of each statement, by its key in lower case.
    statements: BTreeMap<String, (usize, String)>,
}

/// One material for each of the names that faces use.
pub fn read_materials(
    libraries: &[String],
    used: &[String],
    assets: &mut Assets,
) -> Result<Vec<Material>, ReadFault> {
    let mut definitions = BTreeMap::new();
    for reference in libraries.iter().filter(|reference| !reference.is_empty()) {
        // One name with spaces, or several names.
        let several = reference.split_whitespace().all(|name| name.to_lowercase().ends_with(".mtl"));
        let names = if several { reference.split_whitespace().collect() } else { vec![unquoted(reference)] };
        for name in names {
            if let Some(file) = assets.material_library(name, !used.is_empty())? {
                parse_library(&file, &mut definitions)?;
            }
        }
    }
    definitions.values().for_each(|definition| definition.protect_maps(assets));
    let material = |name: &String| {
        let mut material = Material { name: name.clone(), base_colour: GREY, ..plain_material() };
        match definitions.get(name) {
            Some(definition) => definition.apply(&mut material, assets)?,
            None => assets.warn(format!("material `{name}` is not defined, and is taken as grey")),
        }
        Ok(material)
    };
    used.iter().map(material).collect()
}

fn unquoted(name: &str) -> &str {
    name.trim_matches('"')
}

fn parse_library(file: &Path, definitions: &mut BTreeMap<String, Definition>) -> Result<(), ReadFault> {
    let mut window = Window::text(file)?;
    while !window.is_last() {
        window.read_more()?;
    }
    let mut cursor = Cursor::new(window.bytes());
    let from_blender = cursor.clone().name().starts_with("# Blender");
    let mut current = None;
    while !cursor.is_empty() {
        match String::from_utf8_lossy(cursor.word()).to_lowercase() {
            key if key == "newmtl" => {
                let definition = Definition { file: file.to_owned(), from_blender, ..Definition::default() };
                current = Some(definitions.entry(cursor.name()).insert_entry(definition).into_mut());
            }
            key => {
                if let Some(definition) = &mut current {
                    definition.statements.insert(key, (cursor.line, cursor.name()));
                }
            }
        }
        cursor.next_line();
    }
    Ok(())
}

impl Definition {
    fn apply(&self, material: &mut Material, assets: &mut Assets) -> Result<(), ReadFault> {
        self.apply_factors(material)?;
        let mut map = |keys: &[&str]| self.map(keys, assets);
        if let Some((colour, _)) = map(&["map_kd"])? {
            material.base_colour_texture = Some(colour.texture);
            material.base_colour = Vec3::ONE.extend(material.base_colour.w);
        }
        if let Some((specular, _)) = map(&["map_ks"])? {
            material.specular.colour_texture = Some(specular.texture);
            set_phong_specular(material, Vec3::ONE);
        }
        if let Some((emission, _)) = map(&["map_ke"])? {
            material.emissive_texture = Some(emission.texture);
            material.emissive = if material.emissive == Vec3::ZERO { Vec3::ONE } else { material.emissive };
        }
        if let Some((sheen, _)) = map(&["map_ps"])? {
            (material.sheen.colour_texture, material.sheen.colour) = (Some(sheen.texture), Vec3::ONE);
        }
        let normals = map(&["norm", "map_kn"])?;
        let bump = if normals.is_none() { map(&["map_bump", "bump"])? } else { None };
        material.normal_texture = normals.map(|(normals, _)| normals.texture);
        material.normal_scale = normals.or(bump).map_or(1.0, |(_, strength)| strength);

        let roughness = match map(&["map_pr"])? {
            Some((roughness, _)) => Some(roughness),
            None => map(&["map_ns"])?.map(|(gloss, _)| ScalarMap { inverted: !self.from_blender, ..gloss }),
        };
        let metalness = map(if self.from_blender { &["map_pm", "map_refl", "refl"] } else { &["map_pm"] })?;
        let loose = LooseMaps {
            opacity: map(&["map_d"])?.map(|(opacity, _)| opacity),
            roughness,
            metalness: metalness.map(|(metalness, _)| metalness),
            bump: bump.map(|(bump, _)| bump.texture),
        };
        loose.pack(material, assets)
    }

    fn apply_factors(&self, material: &mut Material) -> Result<(), ReadFault> {
        let number = |key| self.colour(key).map(|colour| colour.map(|colour| colour.x));
        let share = |key| number(key).map(|number| number.map(|number| number.clamp(0.0, 1.0)));
        // `Tr` is one minus `d`, but some programs write it as `d`, and none means to hide a surface.
        let opacity = share("d")?.or(share("tr")?.filter(|&tr| tr < 1.0).map(|tr| 1.0 - tr));
        let diffuse = self.colour("kd")?.unwrap_or(GREY.truncate());
        material.base_colour = diffuse.clamp(Vec3::ZERO, Vec3::ONE).extend(opacity.unwrap_or(1.0));
        material.roughness = share("pr")?.or(number("ns")?.map(roughness_of)).unwrap_or(material.roughness);
        let reflects = self.from_blender && matches!(number("illum")?, Some(3.0 | 6.0));
        material.metallic = share("pm")?.or(share("ka")?.filter(|_| reflects)).unwrap_or(0.0);
        // An index of one is what programs write when they have none, and would remove all reflection.
        material.ior = number("ni")?.filter(|&ior| ior > 1.0).unwrap_or(material.ior);
        material.sheen.colour = Vec3::splat(share("ps")?.unwrap_or(0.0));
        material.clearcoat.strength = share("pc")?.unwrap_or(0.0);
        if material.clearcoat.strength > 0.0 {
            material.clearcoat.roughness = share("pcr")?.unwrap_or(0.0);
        }
        material.anisotropy.strength = share("aniso")?.unwrap_or(0.0);
        if material.anisotropy.strength > 0.0 {
            material.anisotropy.rotation = number("anisor")?.unwrap_or(0.0) * TAU;
        }
        set_emission(material, self.colour("ke")?.unwrap_or(Vec3::ZERO));
        set_phong_specular(material, self.colour("ks")?.unwrap_or(Vec3::splat(0.5)));
        Ok(())
    }

    /// Three numbers, or one for all three.
    fn colour(&self, key: &str) -> Result<Option<Vec3>, ReadFault> {
        let Some((line, text)) = self.statements.get(key) else { return Ok(None) };
        let mut cursor = Cursor::new(text.strip_prefix("-halo").unwrap_or(text).as_bytes());
        if !cursor.has_more() || text.starts_with("spectral") || text.starts_with("xyz") {
            return Ok(None);
        }
        let mut parse = || {
            let first = cursor.finite()?;
            let mut next = || if cursor.has_more() { cursor.finite() } else { Ok(first) };
            Ok(Some(Vec3::new(first as f32, next()? as f32, next()? as f32)))
        };
        let place = format_args!("line {line} of {}", self.file.display());
        parse().map_err(|cause: String| ReadFault::malformed(place, cause))
    }

    /// The map under the first of `keys` that is there, and its bump multiplier.
    fn map(&self, keys: &[&str], assets: &mut Assets) -> Result<Option<(ScalarMap, f32)>, ReadFault> {
        let Some((_, text)) = keys.iter().find_map(|&key| self.statements.get(key)) else { return Ok(None) };
        let Map { mut map, strength, name } = Map::parse(text);
        // Blender writes `.` for an image that has no file.
        if ["", "."].contains(&&*name) {
            return Ok(None);
        }
        let Some(image) = assets.image_file(&name, self.file.parent())? else { return Ok(None) };
        map.texture.image = image;
        Ok(Some((map, strength)))
    }

    /// Keeps an output from replacing any of its pictures, even those that are not read.
    fn protect_maps(&self, assets: &mut Assets) {
        let is_map =
            |key: &str| key.starts_with("map_") || ["bump", "decal", "disp", "norm", "refl"].contains(&key);
        for (_, (_, text)) in self.statements.iter().filter(|(key, _)| is_map(key)) {
            assets.protect(&Map::parse(text).name, self.file.parent());
        }
    }
}

/// What a statement says of a map.
struct Map {
    map: ScalarMap,
    strength: f32,
    name: String,
}

impl Map {
    /// Options stand before the file's name, or after it as Maya puts them.
    fn parse(text: &str) -> Self {
        let (mut cursor, mut name) = (Cursor::new(text.as_bytes()), None::<String>);
        let mut map = ScalarMap::from(Texture::default());
        let (mut scale, mut offset, mut strength) = ([1.0; 3], [0.0; 3], [1.0]);
        loop {
            let mut ahead = cursor.clone();
            match &ahead.word().to_ascii_lowercase()[..] {
                b"-s" => numbers(&mut ahead, &mut scale),
                b"-o" => numbers(&mut ahead, &mut offset),
                b"-bm" => numbers(&mut ahead, &mut strength),
                b"-t" | b"-mm" | b"-boost" | b"-texres" => numbers(&mut ahead, &mut [0.0; 3]),
                b"-imfchan" => {
                    let word = ahead.word();
                    map.channel = b"rgbm".iter().position(|letter| word.eq_ignore_ascii_case(&[*letter]));
                }
                b"-clamp" if ahead.word().eq_ignore_ascii_case(b"on") => {
                    map.texture.sampler.wrap = [Wrap::Clamp; 2]
                }
                b"-clamp" => {}
                b"-blendu" | b"-blendv" | b"-cc" | b"-type" | b"-colorspace" => _ = ahead.word(),
                _ if name.is_some() => break,
                _ => {
                    let rest = &text[text.len() - cursor.name().len()..];
                    let (own, options) = rest.split_at(end_of_name(rest));
                    (name, ahead) = (Some(unquoted(own.trim()).to_owned()), Cursor::new(options.as_bytes()));
                }
            }
            cursor = ahead;
        }
        let transform =
            Affine2::from_scale_angle_translation(Vec2::from_slice(&scale), 0.0, Vec2::from_slice(&offset));
        map.texture.transform = transform_with_v_down(transform);
        Self { map, strength: strength[0], name: name.unwrap_or_default() }
    }
}

/// Where options follow an extension, or else the end. A name may have a dash elsewhere, as in `wood - copy.png`.
fn end_of_name(text: &str) -> usize {
    let follows_extension = |&(at, _): &(usize, &str)| {
        let extension = text[..at]
            .trim_end()
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension.trim_end_matches('"'));
        (2..=4).contains(&extension.len())
            && extension.bytes().all(|byte| byte.is_ascii_alphabetic())
            && text[at + 2..].starts_with(char::is_alphabetic)
    };
    text.match_indices(" -").find(follows_extension).map_or(text.len(), |(at, _)| at)
}

/// Reads as many numbers as come next and fit.
fn numbers(cursor: &mut Cursor, values: &mut [f32]) {
    for value in values {
        let mut ahead = cursor.clone();
        let Ok(number) = ahead.finite() else { return };
        (*value, *cursor) = (number as f32, ahead);
    }
}
