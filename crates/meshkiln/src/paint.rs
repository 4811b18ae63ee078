//! The painting that `remesh` and `bake` share.

use std::sync::Arc;

use glam::Vec4;
use meshkiln_bake::{self as bake, Cage, Maps, Target};
use meshkiln_geometry::TriangleMesh;
use meshkiln_scene::{Image, Material, Wrap};
use meshkiln_trace::PackedModel;
use serde::Serialize;

use crate::capacity::check_memory;
use crate::length::Scale;
use crate::{Error, Length, LightOptions, LooseMap, Runtime, UnwrapOptions};

/// What a bake holds at its peak for each texel: four maps, their fill and their encoding.
const BYTES_A_TEXEL: u64 = 32;

/// Where the source's looks go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Paint {
    /// Into maps in a UV atlas.
    #[default]
    Texture,
    /// Into vertex colours.
    Vertex,
    /// Nowhere: the result is geometry alone.
    None,
}

/// How to carry the source's looks over to the result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PaintOptions {
    /// Where they go.
    #[doc(alias = "paint")]
    pub mode: Paint,
    /// The side of each map, from 16 to 16,384.
    pub texture: u32,
    /// Texels between charts; see [`UnwrapOptions::padding`].
    pub padding: Option<u32>,
    /// Which maps to make.
    pub maps: Maps,
    /// How far rays look to each side of the result. By default it follows the gap to the source.
    pub max_distance: Option<Length>,
    /// How far outside the result rays start, if not at that distance.
    pub cage: Option<Length>,
    /// Whether the core material stands in for clearcoat, sheen and specular, for engines without the extensions.
    pub core_materials: bool,
    /// How the maps of light are traced.
    pub light: LightOptions,
}

impl Default for PaintOptions {
    fn default() -> Self {
        let UnwrapOptions { texture, padding } = UnwrapOptions::default();
        Self {
            mode: Paint::Texture,
            texture,
            padding,
            maps: Maps::default(),
            max_distance: None,
            cage: None,
            core_materials: false,
            light: LightOptions::default(),
        }
    }
}

/// What was painted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PaintReport {
    /// `CPU`, or the name of the GPU that baked.
    pub device: String,
    /// The names of the maps that were made.
    pub maps: Vec<String>,
    /// Texels that were baked; the others were filled from their neighbours.
    pub texels: usize,
    /// Baked texels whose ray met nothing, and which show the closest point instead.
    pub missed_texels: usize,
    /// The UV set of the maps of light, if there are any.
    pub light_uv_set: Option<usize>,
    /// The maps for files of their own. [`Files`](crate::Files) writes them beside the model.
    pub loose_maps: Vec<LooseMap>,
}

/// A material for each target, and what the materials need.
#[derive(Clone, Default)]
pub(crate) struct Painting {
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    /// For each vertex of the targets' mesh; empty unless vertices were painted.
    pub colours: Vec<Vec4>,
    pub report: PaintReport,
}

impl PaintOptions {
    pub(crate) fn unwrap_options(&self) -> UnwrapOptions {
        UnwrapOptions { texture: self.texture, padding: self.padding }
    }

    fn samples(&self) -> u64 {
        if self.mode == Paint::Texture { u64::from(self.texture).pow(2) } else { 0 }
    }

    /// Refuses what is out of range, and starts the GPU if it will be needed. Each texel counts `worth` times in that.
    pub(crate) fn start(&self, runtime: &Runtime, worth: f64) -> Result<(), Error> {
        self.unwrap_options().check()?;
        check_memory("texture", self.samples() * BYTES_A_TEXEL)?;
        if self.maps.has_light() {
            if self.mode != Paint::Texture {
                return Err(Error::option("maps", "ao and lightmap need --paint texture"));
            }
            self.light.check()?;
        }
        if self.mode != Paint::None && self.maps.has_materials() {
            runtime.warm_up((self.samples() as f64 * worth) as u64, bake::compile);
        }
        Ok(())
    }

    pub(crate) fn bake_options<'a>(
        &self,
        scale: Scale,
        cage: Option<&'a TriangleMesh>,
    ) -> Result<bake::Options<'a>, Error> {
        Ok(bake::Options {
            texture: self.texture,
            maps: self.maps,
            core_materials: self.core_materials,
            max_distance: scale.length("max-distance", self.max_distance, 10.0)?,
            cage: cage.map(Cage::Mesh).or(scale.length("cage", self.cage, 10.0)?.map(Cage::Offset)),
            ..bake::Options::default()
        })
    }

    /// Paints `targets`, which are parts of one mesh, from `model`. Each says whether it is see-through.
    pub(crate) fn paint(
        &self,
        model: &Arc<PackedModel>,
        targets: &[(Target, bool)],
        options: &bake::Options,
        runtime: &Runtime,
    ) -> Result<Painting, Error> {
        runtime.on_device(self.samples(), |device| {
            let report = PaintReport { device: device.name().to_owned(), ..PaintReport::default() };
            let (source, mut painting) =
                (bake::Source::new(model.clone(), device)?, Painting { report, ..Painting::default() });
            for &(ref target, with_alpha) in targets {
                // How much the maps before it have taken is only known now.
                check_memory("texture", if targets.len() > 1 { self.samples() * BYTES_A_TEXEL } else { 0 })?;
                let options = &bake::Options { with_alpha, ..*options };
                if self.mode == Paint::Vertex {
                    let painted = bake::paint_vertices(&source, target, options, &runtime.progress)?;
                    (painting.colours, painting.materials) = (painted.colours, vec![painted.material]);
                } else {
                    painting.add(bake::bake(&source, target, options, &runtime.progress)?, target);
                }
            }
            Ok(painting)
        })
    }
}

impl Painting {
    fn add(&mut self, mut baked: bake::Baked, target: &Target) {
        // Clamping keeps a chart at one side of the atlas from showing the other side.
        let is_inside = target.uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0);
        for texture in baked.material.textures_mut() {
            texture.image += self.images.len();
            texture.sampler.wrap = [if is_inside { Wrap::Clamp } else { Wrap::Repeat }; 2];
        }
        self.report.maps.extend(baked.images.iter().map(|image| image.name.clone()));
        self.report.texels += baked.texels;
        self.report.missed_texels += baked.missed_texels;
        self.images.extend(baked.images);
        self.materials.push(baked.material);
    }
}
