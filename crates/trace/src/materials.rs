//! Turns the scene's materials into the kernels'.

use std::sync::Arc;

use glam::{UVec2, Vec4};
use meshkiln_kernels as kernels;
use meshkiln_scene::{AlphaMode, FlatMesh, Material, Pixels, Texture, Wrap};

use crate::Error;
use crate::layers::{is_clear_pane, is_layered, layers, medium};
use crate::pool::{Pool, level_sizes};

/// Whether anything behind the material can show through it.
pub fn is_see_through(material: &Material) -> bool {
    material.alpha_mode != AlphaMode::Opaque
}

/// The textures that kernels read: base colour, surface, emissive, normal and occlusion.
fn textures(material: &Material) -> [Option<Texture>; 5] {
    [
        material.colour().1,
        material.surface_texture(),
        material.emissive_texture,
        material.normal_texture,
        material.occlusion_texture,
    ]
}

fn all_textures(material: &Material) -> impl Iterator<Item = Option<Texture>> {
    textures(material).into_iter().chain(layers(material).map(|layer| layer.texture))
}

/// The indices of the images that packing `flat` needs, in order.
pub fn images_used(flat: &FlatMesh, materials: &[Material]) -> Vec<usize> {
    let used = flat.parts.iter().filter_map(|part| materials.get(part.material?));
    let mut images: Vec<_> = used.flat_map(all_textures).flatten().map(|texture| texture.image).collect();
    images.sort_unstable();
    images.dedup();
    images
}

/// Packs materials one by one, and gives each way of reading an image its place in the pool.
pub struct MaterialPacker<'a> {
    flat: &'a FlatMesh,
    images: &'a [Option<Arc<Pixels>>],
    /// The image and flags of each texture in the pool, and its first level.
    pooled: Vec<((usize, u32), u32)>,
    levels: u32,
    /// Whether a texture asks for a UV set that the mesh lacks, and so reads zeros after the last set.
    pub needs_zero_uvs: bool,
}

impl<'a> MaterialPacker<'a> {
    pub fn new(flat: &'a FlatMesh, images: &'a [Option<Arc<Pixels>>]) -> Self {
        Self { flat, images, pooled: Vec::new(), levels: 0, needs_zero_uvs: false }
    }

    pub fn pack(&mut self, material: &Material) -> Result<kernels::Material, Error> {
        let old = material.specular_glossiness.as_ref();
        let flag = |flag: u32, is_set: bool| if is_set { flag } else { 0 };
        let (alpha_flag, alpha_cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (0, 0.0),
            AlphaMode::Mask(cutoff) => (kernels::ALPHA_MASK, cutoff),
            AlphaMode::Blend => (kernels::ALPHA_BLEND, 0.0),
        };
        let [colour, surface, emissive, normal, occlusion] = textures(material);
        let shares_surface = old.is_none() && occlusion == surface;
        let layers = layers(material);
        let mut layer_textures = [kernels::TextureSlot::default(); kernels::LAYER_COUNT];
        for (slot, layer) in layer_textures.iter_mut().zip(&layers) {
            *slot = self.slot(layer.texture, layer.flags)?;
        }
        let emission = material.emissive * material.emissive_strength;
        Ok(kernels::Material {
            medium: medium(material),
            layers: layers.map(|layer| layer.factor),
            layer_textures,
            base_colour: material.colour().0,
            surface: old.map_or(Vec4::new(1.0, material.roughness, material.metallic, 1.0), |old| {
                old.specular.extend(old.glossiness)
            }),
            emissive: emission.extend(0.0),
            normal_scale: material.normal_scale,
            occlusion_strength: occlusion.map_or(0.0, |_| material.occlusion_strength),
            alpha_cutoff,
            flags: alpha_flag
                | flag(kernels::DOUBLE_SIDED, material.double_sided)
                | flag(kernels::UNLIT, material.unlit)
                | flag(kernels::EMITS, material.unlit || emission.max_element() > 0.0)
                | flag(kernels::LAYERED, is_layered(material))
                | flag(kernels::VOLUME, material.volume.thickness > 0.0)
                | flag(kernels::CLEAR_PANE, is_clear_pane(material))
                | flag(kernels::SPECULAR_GLOSSINESS, old.is_some())
                | flag(kernels::VERTEX_COLOURS, !self.flat.colours.is_empty()),
            base_colour_texture: self
                .slot(colour, kernels::SRGB | flag(kernels::WEIGH_BY_ALPHA, alpha_flag != 0))?,
            surface_texture: self.slot(surface, flag(kernels::SRGB, old.is_some()))?,
            emissive_texture: self.slot(emissive, kernels::SRGB)?,
            normal_texture: self.slot(normal.filter(|_| !self.flat.tangents.is_empty()), 0)?,
            occlusion_texture: self.slot(occlusion.filter(|_| !shares_surface), 0)?,
        })
    }

    fn pixels(&self, image: usize) -> Result<&'a Pixels, Error> {
        let whole = |pixels: &&Pixels| {
            !pixels.rgba.is_empty() && pixels.rgba.len() == pixels.width as usize * pixels.height as usize
        };
        self.images.get(image).and_then(Option::as_deref).filter(whole).ok_or(Error::NoPixels(image))
    }

    fn slot(&mut self, texture: Option<Texture>, flags: u32) -> Result<kernels::TextureSlot, Error> {
        let Some(texture) = texture else { return Ok(Default::default()) };
        let pixels = self.pixels(texture.image)?;
        let (key, levels) = ((texture.image, flags), level_sizes(pixels).count() as u32);
        let known = self.pooled.iter().find(|(pooled, _)| *pooled == key).map(|&(_, first)| first);
        let first_level = known.unwrap_or_else(|| {
            self.pooled.push((key, self.levels));
            self.levels += levels;
            self.levels - levels
        });
        let set = texture.uv_set.min(self.flat.uv_sets.len());
        self.needs_zero_uvs |= set == self.flat.uv_sets.len();
        let transform = texture.transform.matrix();
        Ok(kernels::TextureSlot {
            u_axis: transform.matrix2.x_axis,
            v_axis: transform.matrix2.y_axis,
            offset: transform.translation,
            wrap: UVec2::from(texture.sampler.wrap.map(|wrap| match wrap {
                Wrap::Repeat => kernels::REPEAT,
                Wrap::Clamp => kernels::CLAMP,
                Wrap::Mirror => kernels::MIRROR,
            })),
            first_level,
            levels,
            first_uv: (set * self.flat.mesh.positions.len()) as u32,
            flags: flags | if texture.sampler.nearest { kernels::NEAREST } else { 0 },
            texels: pixels.rgba.len() as f32 * transform.matrix2.determinant().abs(),
            padding: [0; 3],
        })
    }

    /// The pool that the packed materials refer to: `earlier`, if that is the same.
    pub fn pool(&self, earlier: Option<&Arc<Pool>>) -> Result<Arc<Pool>, Error> {
        let keys: Vec<_> = self.pooled.iter().map(|&(key, _)| key).collect();
        if let Some(same) = earlier.filter(|earlier| earlier.keys == keys) {
            return Ok(same.clone());
        }
        let images = keys.iter().map(|&(image, flags)| Ok((self.pixels(image)?, flags)));
        let mut pool = Pool::new(&images.collect::<Result<Vec<_>, Error>>()?)?;
        pool.keys = keys;
        Ok(Arc::new(pool))
    }
}
