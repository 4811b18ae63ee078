//! Gives a scene, or some primitives, one UV atlas.

use std::path::Path;

use glam::{DVec3, Vec2};
use meshkiln_formats::Format;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_geometry::{Progress, TriangleMesh};
use meshkiln_scene::{Placement, Pose, Primitive, Scene, Topology};
use meshkiln_unwrap::Charts;
use serde::Serialize;

use crate::{Error, Files, Runtime, Seconds, UnwrapOptions, Written};

/// How good an atlas is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct AtlasReport {
    /// Connected pieces in the texture.
    pub charts: usize,
    /// The share of the texture that triangles cover.
    pub uv_utilisation: f32,
    /// The L2 stretch of Sander et al. 2001; 1 is none.
    pub uv_stretch: f32,
    /// Texels between charts. It is less than was asked for only if the charts could not fit otherwise.
    pub padding: f32,
}

/// What [`unwrap`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct UnwrapReport {
    /// Triangles in the atlas. An instanced mesh is in it once.
    pub triangles: usize,
    /// The atlas.
    #[serde(flatten)]
    pub atlas: AtlasReport,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// Lays all the meshes of `scene` out in one atlas, which becomes their first UV set.
///
/// Everything else stays: earlier UV sets move up by one, and the materials' textures follow them.
pub fn unwrap(
    scene: &Scene,
    options: &UnwrapOptions,
    runtime: &Runtime,
) -> Result<(Scene, UnwrapReport), Error> {
    options.check()?;
    let mut report = UnwrapReport::default();
    let unwrapped = report.seconds.time("unwrap", || unwrap_scene(scene.clone(), options, &runtime.progress));
    let (result, atlas) = unwrapped.map_err(|error| error.in_file_of(scene))?;
    let triangles =
        result.meshes.iter().flat_map(|mesh| &mesh.primitives).map(Primitive::triangle_count).sum();
    Ok((result, UnwrapReport { triangles, atlas, ..report }))
}

pub(crate) fn unwrap_scene(
    mut scene: Scene,
    options: &UnwrapOptions,
    progress: &Progress,
) -> Result<(Scene, AtlasReport), Error> {
    scene.validate()?;
    let charts = chart(&scene.at_full_size(), progress)?;
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let (unwrapped, report) = with_atlas(primitives, &charts, options, progress)?;
    scene
        .meshes
        .iter_mut()
        .flat_map(|mesh| &mut mesh.primitives)
        .zip(unwrapped)
        .for_each(|(old, new)| *old = new);
    scene
        .materials
        .iter_mut()
        .flat_map(|material| material.textures_mut())
        .for_each(|texture| texture.uv_set += 1);
    Ok((scene, report))
}

/// The charts of all the meshes, each at the size of its largest copy.
fn chart(scene: &Scene, progress: &Progress) -> Result<Charts, Error> {
    let (pose, mut whole) = (Pose::of(scene)?, TriangleMesh::default());
    let largest = Placement::largest(&scene.placements()?, scene.meshes.len());
    let origin = largest.iter().flatten().next().map_or(DVec3::ZERO, |(copy, _)| copy.transform.translation);
    for (mesh, copy) in scene.meshes.iter().zip(largest) {
        for primitive in mesh.primitives.iter().filter(|primitive| primitive.topology == Topology::Triangles)
        {
            let place = |(copy, _): (Placement, u64)| {
                let posed = pose.place(&copy, primitive);
                (0..primitive.positions.len())
                    .map(|vertex| (posed.position(vertex) - origin).as_vec3())
                    .collect()
            };
            let positions = copy.map_or_else(|| primitive.positions.clone(), place);
            whole.append(&TriangleMesh { positions, triangles: primitive.indices.as_chunks().0.to_vec() });
        }
    }
    Ok(meshkiln_unwrap::chart(&whole, progress)?)
}

/// The primitives that `charts` were made of, with one atlas put before their other UV sets.
pub(crate) fn with_atlas<'a>(
    primitives: impl IntoIterator<Item = &'a Primitive>,
    charts: &Charts,
    options: &UnwrapOptions,
    progress: &Progress,
) -> Result<(Vec<Primitive>, AtlasReport), Error> {
    let atlas = meshkiln_unwrap::pack(charts, options, progress)?;
    let (mut corners, mut first_vertex) = (atlas.triangles.as_flattened(), 0);
    let unwrap = |primitive: &Primitive| {
        let (mut unwrapped, uvs) = if primitive.topology == Topology::Triangles {
            let own = corners.split_off(..primitive.indices.len()).unwrap_or_default();
            let (indices, firsts) = number_distinct(own.iter());
            let vertices = firsts.iter().map(|&corner| own[corner as usize] as usize);
            let copied: Vec<u32> =
                vertices.clone().map(|vertex| atlas.vertices[vertex] - first_vertex).collect();
            first_vertex += primitive.positions.len() as u32;
            (primitive.select_vertices(&copied, indices), vertices.map(|vertex| atlas.uvs[vertex]).collect())
        } else {
            (primitive.clone(), vec![Vec2::ZERO; primitive.positions.len()])
        };
        unwrapped.uv_sets.insert(0, uvs);
        unwrapped
    };
    let meshkiln_unwrap::Report { charts, utilisation, stretch, padding } = atlas.report;
    let report = AtlasReport { charts, uv_utilisation: utilisation, uv_stretch: stretch, padding };
    Ok((primitives.into_iter().map(unwrap).collect(), report))
}

impl Files {
    /// [`unwrap`] on the model at `input`. A format with room for one UV set gets the atlas, and so no textures.
    pub fn unwrap(
        &self,
        input: &Path,
        options: &UnwrapOptions,
        runtime: &Runtime,
    ) -> Result<Written<UnwrapReport>, Error> {
        options.check()?;
        let format = Format::of(&self.output).filter(|_| !self.memory.keeps());
        Error::first_failed([(
            "output",
            format != Some(Format::Stl),
            "cannot hold UVs; write a .glb, .obj or .ply file",
        )])?;
        let mut loses_textures = false;
        let mut written = self.run(&[(input, self.read.textures)], |scenes| {
            let (mut result, report) = unwrap(&scenes[0], options, runtime)?;
            if matches!(format, Some(Format::Obj | Format::Ply)) {
                loses_textures = !std::mem::take(&mut result.images).is_empty();
                result.materials.iter_mut().for_each(|material| material.retain_textures(|_| false));
            }
            Ok((result, report.seconds.clone(), report))
        })?;
        let warning = "the output's one UV set is the atlas, so the textures were dropped; write a .glb file to keep them";
        written.warnings.extend(loses_textures.then(|| warning.to_owned()));
        Ok(written)
    }
}
