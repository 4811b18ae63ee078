//! The main job.

use std::sync::Arc;

use glam::DAffine3;
use meshkiln_bake::Target;
use meshkiln_geometry::Progress;
use meshkiln_scene::{MAX_TRIANGLES, Material, Mesh, Node, Primitive, Scene};
use meshkiln_trace::PackedModel;
use serde::Serialize;

use crate::lightmap::add_light;
use crate::normals::mesh_of;
use crate::paint::Painting;
use crate::shape::Shaper;
use crate::source::Source;
use crate::{AtlasReport, BakeOptions, Error, Length, Paint, PaintOptions, PaintReport, Runtime, Seconds};

const DEFAULT_TRIANGLES: usize = 10_000;

/// How to remesh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RemeshOptions {
    /// The most triangles in the result; 4 or more. 10,000 unless `error` or `no_simplify` is given.
    pub triangles: Option<usize>,
    /// Use as few triangles as keep the result within about this distance of the source.
    pub error: Option<Length>,
    /// Keep every triangle of the voxel surface.
    pub no_simplify: bool,
    /// Voxels along the longest side, from 4 to 4,096. By default it follows the surface's area.
    pub resolution: Option<u32>,
    /// What thinner sheets and wires are thickened to. By default, a quarter of a voxel.
    pub thickness: Option<Length>,
    /// Keep the surfaces that cannot be reached from outside, making every surface a thin wall.
    pub shell: bool,
    /// Trade some accuracy for triangles of even size and shape.
    pub regularize: bool,
    /// Normals split along edges that bend by more than this many degrees, from 0 to 180. By default they
    /// split at 60, and wherever the source is faceted along the same edge.
    pub crease: Option<f32>,
    /// How to carry the source's looks over.
    pub paint: PaintOptions,
}

/// What [`remesh`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RemeshReport {
    /// Triangles in the source, with instances expanded.
    pub source_triangles: usize,
    /// Triangles in the result.
    pub triangles: usize,
    /// Vertices in the result, with those on seams and creases counted for each side.
    pub vertices: usize,
    /// Connected pieces of the result.
    pub pieces: usize,
    /// Voxels along the longest side.
    pub resolution: u32,
    /// Small tunnels that were closed to meet the budget.
    pub tunnels_closed: usize,
    /// Thin links that were cut to meet it.
    pub links_cut: usize,
    /// Small pieces that were dropped to meet it.
    pub pieces_dropped: usize,
    /// What the source has and the result does not, such as `animations` or `clearcoat`.
    pub left_out: Vec<&'static str>,
    /// The atlas, if there is one.
    #[serde(flatten)]
    pub atlas: Option<AtlasReport>,
    /// The painting.
    #[serde(flatten)]
    pub paint: PaintReport,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

impl RemeshOptions {
    /// Refuses what is wrong whatever the model, and starts the GPU if the job will need it.
    pub(crate) fn start(&self, runtime: &Runtime) -> Result<(), Error> {
        if self.triangles.is_some_and(|triangles| !(4..=MAX_TRIANGLES).contains(&(triangles as u64))) {
            return Err(Error::option("triangles", format!("must be from 4 to {MAX_TRIANGLES}")));
        }
        if self.no_simplify && (self.triangles.is_some() || self.error.is_some() || self.regularize) {
            return Err(Error::option("no-simplify", "cannot go with --triangles, --error or --regularize"));
        }
        let resolutions = meshkiln_remesh::RESOLUTIONS;
        if self.resolution.is_some_and(|resolution| !resolutions.contains(&resolution)) {
            return Err(Error::option(
                "resolution",
                format!("must be from {} to {}", resolutions.start(), resolutions.end()),
            ));
        }
        if self.crease.is_some_and(|crease| !(0.0..=180.0).contains(&crease)) {
            return Err(Error::option("crease", "must be from 0 to 180 degrees"));
        }
        self.paint.start(runtime)
    }

    fn stage_options(&self, source: &Source) -> Result<meshkiln_remesh::Options, Error> {
        let simplify = meshkiln_simplify::Options {
            triangles: self.triangles.or(self.error.is_none().then_some(DEFAULT_TRIANGLES)),
            error: source.scale.length("error", self.error, 1.0)?,
            regularize: self.regularize,
        };
        Ok(meshkiln_remesh::Options {
            resolution: self.resolution,
            thickness: source.scale.length("thickness", self.thickness, 0.25)?,
            shell: self.shell,
            simplify: (!self.no_simplify).then_some(simplify),
        })
    }
}

/// Rebuilds `scene` as one closed surface within a triangle budget, with one atlas and baked materials.
///
/// Once equal positions are welded, the result is closed, 2-manifold and oriented outwards, with no fins or
/// degenerate triangles; its UVs lie in the unit square and do not overlap. All of that is checked before it
/// is returned. It may intersect itself, and it is opaque and static.
pub fn remesh(
    scene: &Scene,
    options: &RemeshOptions,
    runtime: &Runtime,
) -> Result<(Scene, RemeshReport), Error> {
    options.start(runtime)?;
    run(scene, options, runtime).map_err(|error| error.in_file_of(scene))
}

fn run(scene: &Scene, options: &RemeshOptions, runtime: &Runtime) -> Result<(Scene, RemeshReport), Error> {
    let mut report = RemeshReport::default();
    let mut source = report.seconds.time("prepare", || Source::new(scene))?;
    report.source_triangles = source.flat.mesh.triangles.len();
    if report.source_triangles == 0 {
        return Err(meshkiln_remesh::Error::NoSurface.into());
    }
    report.left_out = source.left_out();
    let is_painted = options.paint.mode != Paint::None;
    if !is_painted {
        source.keep_only_alpha();
    }
    let bake_options =
        meshkiln_bake::Options { wraps_source: true, ..options.paint.bake_options(source.scale, None)? };
    let (mut primitive, model) = shape_and_pack(&source, options, &runtime.progress, &mut report)?;

    let mut painting = Painting::default();
    painting.report.device = meshkiln_compute::Device::cpu().name().to_owned();
    if let Some(model) = model.filter(|_| is_painted) {
        let mesh = mesh_of(&primitive);
        let uvs = primitive.uv_sets.first().map_or(&[][..], Vec::as_slice);
        let target = Target {
            mesh: &mesh,
            normals: &primitive.normals,
            tangents: &primitive.tangents,
            uvs,
            only: None,
        };
        painting =
            report.seconds.time("bake", || options.paint.paint(&model, &[target], &bake_options, runtime))?;
    }
    primitive.positions.iter_mut().for_each(|position| *position /= source.scale.factor);
    (report.triangles, report.vertices) = (primitive.indices.len() / 3, primitive.positions.len());
    report.paint = painting.report;

    let plain = || Material { metallic: 0.0, roughness: 0.6, ..Material::default() };
    let material =
        Material { unlit: source.unlit && is_painted, ..painting.materials.pop().unwrap_or_else(plain) };
    let primitives = vec![Primitive { colours: painting.colours, material: Some(0), ..primitive }];
    let mut result = Scene {
        nodes: vec![Node {
            transform: DAffine3::from_translation(source.flat.origin),
            mesh: Some(0),
            ..Node::default()
        }],
        roots: vec![0],
        meshes: vec![Mesh { primitives, ..Mesh::default() }],
        materials: vec![material],
        images: painting.images,
        copyright: scene.copyright.clone(),
        extras: scene.extras.clone(),
        source: scene.source.clone(),
        ..Scene::default()
    };
    if options.paint.maps.has_light() {
        let options = BakeOptions { paint: options.paint, ..BakeOptions::default() };
        report
            .seconds
            .time("light", || add_light(&mut result, Some(scene), &options, runtime, &mut report.paint))?;
    }
    Ok((result, report))
}

/// Makes the result's geometry and packs the source for baking: side by side, unless alpha shapes the model.
fn shape_and_pack(
    source: &Source,
    options: &RemeshOptions,
    progress: &Progress,
    report: &mut RemeshReport,
) -> Result<(Primitive, Option<Arc<PackedModel>>), Error> {
    let shaper =
        Shaper { source: &source.flat, options, stage_options: options.stage_options(source)?, progress };
    if source.has_alpha() {
        let model = report.seconds.time("prepare", || source.prepare())?;
        let visible = report.seconds.time("prepare", || model.visible_mesh());
        return Ok((shaper.shape(model.tracer(), visible, report)?, Some(model)));
    }
    let shape = || {
        let tracer = report.seconds.time("prepare", || source.tracer());
        Ok::<_, Error>((shaper.shape(&tracer, None, report)?, tracer))
    };
    let (shaped, images) = rayon::join(shape, || source.decode());
    let ((primitive, tracer), images) = (shaped?, images?);
    let pack = || report.seconds.time("prepare", || source.pack(tracer, images));
    Ok((primitive, (options.paint.mode != Paint::None).then(pack).transpose()?))
}
