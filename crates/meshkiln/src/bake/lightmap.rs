//! Gives a scene ambient occlusion and a lightmap, in one atlas.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use meshkiln_bake::{self as bake, Light, Target};
use meshkiln_kernels::pack_linear;
use meshkiln_render::{Sky, Stage, lamps};
use meshkiln_scene::{
    FlatMesh, Frame, Image, ImageData, Material, Pixels, Sampler, Scene, Texture, Topology, Wrap,
};
use meshkiln_trace::Arrangement;

use super::light_uvs::light_uv_set;
use crate::capacity::{check_memory, check_triangles};
use crate::length::Scale;
use crate::{
    AtlasReport, BakeOptions, Error, Length, LooseMap, MapFormat, PaintReport, Runtime, UnwrapOptions, world,
};

/// What tracing and denoising hold for each texel.
const BYTES_A_TEXEL: u64 = 360;

/// How ambient occlusion and lightmaps are traced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightOptions {
    /// The side of each map, from 16 to 16,384.
    pub texture: u32,
    /// Paths for each texel, from 1 to 65,536.
    pub samples: u32,
    /// The most times that a lightmap's light is scattered on its way, up to 1,024.
    pub bounces: u32,
    /// The radiance of the even sky over a lightmap. The model's own lights and emission count too.
    pub sky: f32,
    /// How far away things still occlude.
    pub ao_distance: Length,
}

impl Default for LightOptions {
    fn default() -> Self {
        Self { texture: 1024, samples: 16, bounces: 4, sky: 1.0, ao_distance: Length::Percent(20.0) }
    }
}

impl LightOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        UnwrapOptions { texture: self.texture, padding: None }.check()?;
        meshkiln_render::Options { samples: self.samples, bounces: self.bounces, ..Default::default() }
            .check()?;
        crate::render::check_sky(self.sky)?;
        check_memory("texture", u64::from(self.texture).pow(2) * BYTES_A_TEXEL)
    }
}

/// Bakes the maps of light that `options` asks for onto `scene`, from `source` or else from the scene itself.
/// Returns the atlas, if one had to be made.
pub(crate) fn add_light(
    scene: &mut Scene,
    source: Option<&Scene>,
    options: &BakeOptions,
    runtime: &Runtime,
    report: &mut PaintReport,
) -> Result<Option<AtlasReport>, Error> {
    let (paint, light) = (&options.paint, &options.paint.light);
    scene.validate()?;
    if check_triangles(scene)? == 0 {
        return Err(Error::NoTriangles("light"));
    }
    let unwrap = UnwrapOptions { texture: light.texture, padding: paint.padding };
    let (uv_set, atlas) = light_uv_set(scene, &unwrap, runtime)?;

    let lit = source.unwrap_or(scene);
    let [min, max] = lit.hull()?.bounds();
    let (frame, scale) = (Frame::around([min, max]), Scale::for_size((max - min).max_element() as f32));
    let (packed, _) =
        world::pack(lit, frame, if source.is_some() { usize::MAX } else { Arrangement::SPARE_TRIANGLES })?;
    let in_frame = |scene: &Scene| {
        let placements = scene.placements()?;
        Ok::<_, Error>(scene.flatten_placements(&placements, &vec![frame; placements.len()])?)
    };
    let (flat, cage) = (in_frame(scene)?, options.cage.map(in_frame).transpose()?);
    let normals = some_normals(&flat);
    let target =
        Target { mesh: &flat.mesh, normals: &normals, tangents: &[], uvs: &flat.uv_sets[uv_set], only: None };
    let rays = bake::Options {
        texture: light.texture,
        ..paint.bake_options(scale, cage.as_ref().map(|cage| &cage.mesh))?
    };
    let mut trace = |kind: Light, sky: Sky, lamps: Vec<_>| {
        let (sky, samples) = (Arc::new(sky), light.samples);
        let options = bake::LightOptions {
            light: kind,
            samples,
            seed: runtime.seed as u32,
            is_on_stage: source.is_none(),
            rays,
        };
        runtime.on_device(u64::from(light.texture).pow(2) * u64::from(samples), |device| {
            report.device = device.name().to_owned();
            let mut stage = Stage::new(packed.clone(), sky.clone(), lamps.clone(), device)?;
            if matches!(kind, Light::Occlusion(_)) {
                stage.draw_no_lights();
            }
            Ok(bake::bake_light(&stage, &target, &options, &runtime.progress)?)
        })
    };

    let sky = || options.environment.map_or_else(|| Sky::even(Vec3::splat(light.sky)), Sky::of_map);
    let lightmap = paint
        .maps
        .lightmap
        .then(|| trace(Light::Irradiance(light.bounces), sky(), lamps(lit, frame)?))
        .transpose()?;
    let reach = scale.length("ao-distance", Some(light.ao_distance), 1e6)?.unwrap_or_default();
    let occlusion = paint
        .maps
        .ao
        .then(|| trace(Light::Occlusion(reach), Sky::even(Vec3::ONE), Vec::new()))
        .transpose()?;
    if let Some(rgba) = lightmap {
        report.maps.push("lightmap".to_owned());
        let mut map =
            LooseMap { is_srgb: true, ..LooseMap::new("lightmap", light.texture, rgba, &options.loose) };
        map.formats.extend(options.loose.format.is_none().then_some(MapFormat::Exr));
        report.loose_maps.push(map);
    }
    if let Some(texels) = occlusion {
        report.maps.push("ao".to_owned());
        set_occlusion(scene, &texels, light.texture, uv_set);
        report
            .loose_maps
            .extend(options.loose.all.then(|| LooseMap::new("ao", light.texture, texels, &options.loose)));
    }
    report.light_uv_set = Some(uv_set);
    Ok(atlas)
}

/// The mesh's normals, and where it has none, that of a triangle at the vertex.
fn some_normals(flat: &FlatMesh) -> Vec<Vec3> {
    let mut normals = flat.normals.clone();
    normals.resize(flat.mesh.positions.len(), Vec3::ZERO);
    for (triangle, vertices) in flat.mesh.triangles.iter().enumerate() {
        for vertex in vertices.map(|vertex| vertex as usize) {
            normals[vertex] =
                normals[vertex].normalize_or(flat.mesh.area_normal(triangle).normalize_or_zero());
        }
    }
    normals
}

fn set_occlusion(scene: &mut Scene, texels: &[Vec4], side: u32, uv_set: usize) {
    let rgba = texels.iter().map(|&texel| (pack_linear(texel) | 0xff00_0000).to_le_bytes()).collect();
    let sampler = Sampler { wrap: [Wrap::Clamp; 2], nearest: false };
    let texture = Texture { image: scene.images.len(), uv_set, sampler, ..Texture::default() };
    scene.images.push(Image {
        name: "ao".to_owned(),
        data: ImageData::Pixels(Arc::new(Pixels { width: side, height: side, rgba })),
    });
    let default = scene.materials.len();
    for primitive in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if primitive.topology == Topology::Triangles && *primitive.material.get_or_insert(default) == default
        {
            scene.materials.resize(default + 1, Material::default());
        }
    }
    for material in &mut scene.materials {
        (material.occlusion_texture, material.occlusion_strength) = (Some(texture), 1.0);
    }
    scene.remove_unused_images();
}
