use std::collections::BTreeSet;

use meshkiln_scene::{AlphaMode, Material, Sampler, SpecularGlossiness, Texture, UvTransform, Wrap};
use serde_json::{Value, json};

use super::material_fields::{Field, SPECULAR_GLOSSINESS, UNLIT, groups, keys};
use super::schema::sampling;
use super::write::{extras, name, number, numbers};
use crate::ImageFormat;
use crate::images::ImageFile;

/// The materials of a document, with the textures and samplers that they share.
#[derive(Default)]
pub struct Materials {
    pub materials: Vec<Value>,
    pub extensions: BTreeSet<&'static str>,
    /// Pairs of an image and a sampler.
    textures: Vec<(usize, usize)>,
    samplers: Vec<Sampler>,
}

impl Materials {
    pub fn add(&mut self, material: &Material) {
        let (alpha_mode, cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (None, None),
            AlphaMode::Mask(cutoff) => (Some("MASK"), Some(number(cutoff.max(0.0)))),
            AlphaMode::Blend => (Some("BLEND"), None),
        };
        let mut json = json!({
            "name": name(&material.name),
            "alphaMode": alpha_mode,
            "alphaCutoff": cutoff,
            "doubleSided": material.double_sided.then_some(true),
            "extras": extras(&material.extras),
        });
        let older = material.specular_glossiness.as_ref().map(|_| SpecularGlossiness::default());
        for (extension, present) in [(UNLIT, material.unlit), (SPECULAR_GLOSSINESS, older.is_some())] {
            if present {
                json["extensions"][extension] = json!({});
                self.extensions.insert(extension);
            }
        }
        let is_unlit = material.unlit;
        let (mut material, mut defaults) =
            (material.clone(), Material { specular_glossiness: older, ..Material::default() });
        for ((extension, fields), (_, defaults)) in
            groups(&mut material).into_iter().zip(groups(&mut defaults))
        {
            // The extensions that shape reflections may not stand beside the one that turns lighting off.
            if is_unlit && extension.is_some_and(|name| name != SPECULAR_GLOSSINESS) {
                continue;
            }
            let mut absent_texture = None;
            for ((name, field), (_, default)) in fields.into_iter().zip(defaults) {
                let value = match (field, default) {
                    (Field::Texture(Some(texture)), _) => self.texture(texture),
                    (Field::Texture(None), _) => {
                        absent_texture = Some(name);
                        continue;
                    }
                    (Field::Numbers(values, range), Field::Numbers(default, _))
                        if values != default && name.split('/').next() != absent_texture =>
                    {
                        values
                            .iter_mut()
                            .for_each(|value| *value = value.max(*range.start()).min(*range.end()));
                        if let [value] = values { number(*value) } else { numbers(values) }
                    }
                    _ => continue,
                };
                *keys(extension, name).fold(&mut json, |json, key| &mut json[key]) = value;
                self.extensions.extend(extension);
            }
        }
        self.materials.push(json);
    }

    fn texture(&mut self, texture: &Texture) -> Value {
        let sampler = intern(&mut self.samplers, texture.sampler);
        let index = intern(&mut self.textures, (texture.image, sampler));
        let mut json = json!({ "index": index, "texCoord": (texture.uv_set > 0).then_some(texture.uv_set) });
        if texture.transform != UvTransform::default() {
            let UvTransform { offset, rotation, scale } = texture.transform;
            self.extensions.insert("KHR_texture_transform");
            json["extensions"]["KHR_texture_transform"] = json!({
                "offset": numbers(&offset.to_array()),
                "rotation": (rotation != 0.0).then(|| number(rotation)),
                "scale": numbers(&scale.to_array()),
            });
        }
        json
    }

    /// The textures. The extensions that their images need are added to `required`.
    pub fn textures(&self, images: &[ImageFile], required: &mut BTreeSet<&'static str>) -> Vec<Value> {
        let texture = |&(image, sampler): &(usize, usize)| {
            let extension = match images[image].format {
                ImageFormat::WebP => "EXT_texture_webp",
                ImageFormat::Ktx2 => "KHR_texture_basisu",
                _ => return json!({ "sampler": sampler, "source": image }),
            };
            required.insert(extension);
            json!({ "sampler": sampler, "extensions": { extension: { "source": image } } })
        };
        self.textures.iter().map(texture).collect()
    }

    pub fn samplers(&self) -> Vec<Value> {
        let sampler = |sampler: &Sampler| {
            let [wrap_s, wrap_t] = sampler.wrap.map(|wrap| match wrap {
                Wrap::Repeat => sampling::REPEAT,
                Wrap::Clamp => sampling::CLAMP,
                Wrap::Mirror => sampling::MIRROR,
            });
            let (magnify, minify) = match sampler.nearest {
                true => (sampling::NEAREST, sampling::NEAREST_MIPMAP_LINEAR),
                false => (sampling::LINEAR, sampling::LINEAR_MIPMAP_LINEAR),
            };
            json!({ "magFilter": magnify, "minFilter": minify, "wrapS": wrap_s, "wrapT": wrap_t })
        };
        self.samplers.iter().map(sampler).collect()
    }
}

/// The index of `item` in `items`, to which it is added if need be.
fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
