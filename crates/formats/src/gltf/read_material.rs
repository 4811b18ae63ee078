use glam::Vec2;
use meshkiln_scene::{AlphaMode, Material, Sampler, SpecularGlossiness, Texture, UvTransform, Wrap};
use serde_json::Value;

use super::buffers::{Data, Uri, decode_base64};
use super::material_fields::{Field, SPECULAR_GLOSSINESS, UNLIT, groups, keys};
use super::read::extras_text;
use super::schema::{Document, TextureUse, sampling};
use super::{json, lookup};
use crate::ReadFault;
use crate::assets::Assets;

/// The materials, and through `assets` the images that they use, in the file's order.
pub fn read_materials(data: &Data, assets: &mut Assets) -> Result<Vec<Material>, ReadFault> {
    let document = data.document;
    let mut materials: Vec<Material> = (0..document.materials.len())
        .map(|index| read_material(document, index))
        .collect::<Result<_, _>>()?;
    if document.materials.iter().any(|json| json["extensions"].get("MSFT_lod").is_some()) {
        assets.warn("the coarser levels of materials are left out".into());
    }
    let mut used = vec![false; document.images.len()];
    materials.iter().flat_map(Material::textures).for_each(|texture| used[texture.image] = true);
    let images = used
        .into_iter()
        .enumerate()
        .map(|(i, used)| if used { read_image(data, i, assets) } else { Ok(None) });
    let images: Vec<Option<usize>> = images.collect::<Result<_, _>>()?;
    for material in &mut materials {
        material.retain_textures(|texture| images[texture.image].is_some());
        material.textures_mut().for_each(|texture| texture.image = images[texture.image].unwrap_or_default());
    }
    Ok(materials)
}

fn read_image(data: &Data, index: usize, assets: &mut Assets) -> Result<Option<usize>, ReadFault> {
    let (image, place) = (&data.document.images[index], format!("image {index}"));
    let name = image.name.clone();
    match (image.buffer_view, image.uri.as_deref().map(Uri::parse)) {
        (Some(view), _) => assets.image(name, || Ok(data.view(view)?.into())),
        (None, Some(Uri::Data(text))) => assets.image(name, || Ok(decode_base64(text, place)?.into())),
        (None, Some(Uri::File(reference))) => assets.image_file(&reference, None),
        (None, None) => Err(ReadFault::malformed(place, "has neither a uri nor a buffer view")),
    }
}

fn read_material(document: &Document, index: usize) -> Result<Material, ReadFault> {
    let json = &document.materials[index];
    let has = |extension: &str| json["extensions"].get(extension).is_some();
    let wrong = |name: &str| {
        ReadFault::malformed(format_args!("material {index}"), format_args!("has an invalid {name}"))
    };
    let mut material = Material {
        name: json["name"].as_str().unwrap_or_default().to_owned(),
        alpha_mode: match json["alphaMode"].as_str() {
            None | Some("OPAQUE") => AlphaMode::Opaque,
            Some("MASK") => AlphaMode::Mask(json["alphaCutoff"].as_f64().unwrap_or(0.5) as f32),
            Some("BLEND") => AlphaMode::Blend,
            Some(_) => return Err(wrong("alphaMode")),
        },
        double_sided: json["doubleSided"] == true,
        unlit: has(UNLIT),
        specular_glossiness: has(SPECULAR_GLOSSINESS).then(SpecularGlossiness::default),
        extras: extras_text(&json.get("extras").cloned()),
        ..Material::default()
    };
    for (extension, fields) in groups(&mut material) {
        for (name, field) in fields {
            match (field, keys(extension, name).fold(json, |value, key| &value[key])) {
                (_, Value::Null) => {}
                (Field::Numbers(numbers, range), value) => {
                    let given = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                    if given.len() != numbers.len() {
                        return Err(wrong(name));
                    }
                    for (number, given) in numbers.iter_mut().zip(given) {
                        let given = given.as_f64().ok_or_else(|| wrong(name))? as f32;
                        *number = given.clamp(*range.start(), *range.end());
                    }
                }
                (Field::Texture(slot), value) => {
                    *slot =
                        read_texture(document, json::from_value(value.clone()).map_err(|_| wrong(name))?)?;
                }
            }
        }
    }
    Ok(material)
}

fn read_texture(document: &Document, usage: TextureUse) -> Result<Option<Texture>, ReadFault> {
    let texture = lookup(&document.textures, "texture", usage.index)?;
    // Where there are both, the plain image is the one that every program can use.
    let Some(image) = texture.source.or(texture.extensions.webp.source).or(texture.extensions.basis.source)
    else {
        return Ok(None);
    };
    lookup(&document.images, "image", image)?;
    let wrap = |code| match code {
        sampling::CLAMP => Wrap::Clamp,
        sampling::MIRROR => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let sampler = texture.sampler.map(|index| lookup(&document.samplers, "sampler", index)).transpose()?;
    let transform = usage.extensions.transform;
    Ok(Some(Texture {
        image,
        uv_set: transform.tex_coord.unwrap_or(usage.tex_coord).into(),
        transform: UvTransform {
            offset: transform.offset.into(),
            rotation: transform.rotation,
            scale: transform.scale.map_or(Vec2::ONE, Vec2::from),
        },
        sampler: sampler.map_or_else(Sampler::default, |sampler| Sampler {
            wrap: [wrap(sampler.wrap_s), wrap(sampler.wrap_t)],
            nearest: sampler.mag_filter == sampling::NEAREST,
        }),
    }))
}
