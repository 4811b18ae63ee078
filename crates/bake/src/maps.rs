//! Turns baked planes into a material. A map that is the same everywhere becomes a factor.

use glam::Vec4;
use meshkiln_geometry::R2_STEP;
use meshkiln_kernels::SRGB;
use meshkiln_scene::{Image, Material, Texture};
use meshkiln_trace::colour_tables;
use rayon::prelude::*;

use crate::shrink::finished;
use crate::texels::{Plane, Texels};

const MEAN_SAMPLES: u32 = 4096;

/// A channel that varies by no more than this, out of 255, varies by rounding alone.
const ROUNDING: u8 = 1;

/// Which maps to make. One that is left out becomes its mean, as a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Maps {
    /// Base colour. When it is the only map, it also shows occlusion, relief and emission.
    pub colour: bool,
    /// Tangent-space normals.
    pub normal: bool,
    /// Occlusion, roughness and metalness, in red, green and blue.
    pub orm: bool,
    /// Emission.
    pub emissive: bool,
    /// Ambient occlusion, traced. It replaces the source's.
    pub ao: bool,
    /// The light that reaches the surface, traced.
    pub lightmap: bool,
    /// Normals in the model's space.
    pub object_normal: bool,
    /// How far the source lies outside the surface.
    pub height: bool,
    /// The source's mean curvature.
    pub curvature: bool,
    /// How deep the source is under its surface.
    pub thickness: bool,
    /// Where the source's surface is.
    pub position: bool,
    /// A colour for each of the source's materials.
    pub material_id: bool,
}

impl Default for Maps {
    fn default() -> Self {
        Self { colour: true, normal: true, orm: true, emissive: true, ..Self::NONE }
    }
}

impl Maps {
    /// No map.
    pub const NONE: Self = Self {
        colour: false,
        normal: false,
        orm: false,
        emissive: false,
        ao: false,
        lightmap: false,
        object_normal: false,
        height: false,
        curvature: false,
        thickness: false,
        position: false,
        material_id: false,
    };
    /// Colour alone.
    pub const COLOUR: Self = Self { colour: true, ..Self::NONE };

    /// Whether any of the maps is copied from the source's materials.
    pub fn has_materials(self) -> bool {
        self.colour || self.normal || self.orm || self.emissive
    }

    /// Whether any is made by tracing light.
    pub fn has_light(self) -> bool {
        self.ao || self.lightmap
    }

    /// Whether any describes the source's shape or parts. No material can hold those.
    pub fn has_shape(self) -> bool {
        self.object_normal
            || self.height
            || self.curvature
            || self.thickness
            || self.position
            || self.material_id
    }

    pub(crate) fn folds(self) -> bool {
        self.colour && !(self.normal || self.orm || self.emissive)
    }
}

/// A baked material.
#[derive(Clone, Debug)]
pub struct Baked {
    /// Its textures refer to `images`.
    pub material: Material,
    /// The maps that are not constant.
    pub images: Vec<Image>,
    /// Texels that were baked; the others were filled from their neighbours.
    pub texels: usize,
    /// Baked texels whose ray met nothing, and which show the closest point instead.
    pub missed_texels: usize,
}

impl Plane {
    pub(crate) fn varies_in(&self, channel: usize) -> bool {
        self.range[1][channel].saturating_sub(self.range[0][channel]) > ROUNDING
    }

    pub(crate) fn varies(&self) -> bool {
        (0..3).any(|channel| self.varies_in(channel))
    }

    /// The linear mean of the baked texels, from an even sample of them.
    pub(crate) fn mean(&self, flags: u32) -> Vec4 {
        let tables = colour_tables();
        let value = |texel: &[u8; 4]| match u32::from_le_bytes(*texel) {
            0 => Vec4::ZERO,
            word => tables.decode(word, flags),
        };
        let side = self.rgba.len().isqrt();
        let sample = |index: u32| {
            let at = ((R2_STEP * f64::from(index)).fract() * side as f64).as_usizevec2();
            self.rgba.get(at.y * side + at.x)
        };
        let sum =
            Some((0..MEAN_SAMPLES).filter_map(sample).map(value).sum::<Vec4>()).filter(|sum| sum.w > 64.0);
        let sum = sum.unwrap_or_else(|| self.rgba.iter().map(value).sum());
        (sum / sum.w.max(1.0)).min(Vec4::ONE).with_w(1.0)
    }
}

pub fn assemble(texels: Texels, maps: Maps, brightest: f32, may_shrink: bool) -> Baked {
    let Texels { side, planes: [colour, normal, orm, emissive], covered, missed } = texels;
    let (mut material, mut kept) = (Material { name: "baked".to_owned(), ..Material::default() }, Vec::new());
    let mut keep = |name: &'static str, plane: Plane| {
        kept.push((name, plane.rgba));
        Some(Texture { image: kept.len() - 1, ..Texture::default() })
    };

    if maps.colour && colour.varies() {
        material.base_colour_texture = keep("colour", colour);
    } else {
        material.base_colour = colour.mean(SRGB);
    }

    let is_flat =
        normal.range.iter().all(|bound| bound[..2].iter().all(|byte| byte.abs_diff(128) <= ROUNDING));
    if maps.normal && !is_flat {
        material.normal_texture = keep("normal", normal);
    }

    let has_occlusion = maps.orm && orm.range[0][0] < 255 - ROUNDING;
    let has_surface = maps.orm && (orm.varies_in(1) || orm.varies_in(2));
    if !has_surface {
        [_, material.roughness, material.metallic, _] = orm.mean(0).to_array();
    }
    let texture = if has_occlusion || has_surface { keep("orm", orm) } else { None };
    material.occlusion_texture = texture.filter(|_| has_occlusion);
    material.metallic_roughness_texture = texture.filter(|_| has_surface);

    if !maps.folds() && emissive.range[1] != [0; 4] {
        material.emissive_strength = brightest.max(1.0);
        material.emissive = glam::Vec3::splat(brightest.min(1.0));
        if maps.emissive && emissive.varies() {
            material.emissive_texture = keep("emissive", emissive);
        } else {
            material.emissive *= emissive.mean(SRGB).truncate();
        }
    }

    let image = |(name, rgba)| finished(name, rgba, side, may_shrink);
    Baked {
        material,
        images: kept.into_par_iter().map(image).collect(),
        texels: covered,
        missed_texels: missed,
    }
}
