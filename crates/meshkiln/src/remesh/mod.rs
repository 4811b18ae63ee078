//! The main job.

mod bodies;
mod importance;
mod level;
mod lods;
mod options;
mod rig;
mod shape;
mod sheets;
mod stock;

use std::sync::Arc;

use bodies::Bodies;
use level::Level;
pub use lods::{LodsReport, with_lods};
use meshkiln_scene::Scene;
use meshkiln_trace::Role;
pub use options::{Quality, RemeshOptions, RemeshReport};
use shape::Shaper;
use stock::Stock;

use crate::lightmap::add_light;
use crate::source::Source;
use crate::{BakeOptions, Error, Length, Paint, Runtime};

/// The error that is allowed for a screen size, in pixels.
const PIXEL_ERROR: f64 = 0.6;
/// The error, in percent of its size, that a skinned model may have though the budget would allow less.
const SKIN_ERROR: f64 = 0.06;

/// Rebuilds `scene` as a closed surface within a triangle budget, with one atlas and baked materials.
///
/// Once equal positions are welded, the opaque surface is closed, 2-manifold and oriented outwards, with no fins,
/// degenerate triangles or self-intersections; its UVs lie in the unit square and do not overlap. All of that is
/// checked before it is returned. Glass and cut-outs stay sheets of their own, and skins and animations are kept,
/// unless the options say otherwise.
pub fn remesh(
    scene: &Scene,
    options: &RemeshOptions,
    runtime: &Runtime,
) -> Result<(Scene, RemeshReport), Error> {
    options.start(runtime)?;
    let mut levels =
        run(scene, options, &[options.budget()], runtime).map_err(|error| error.in_file_of(scene))?;
    Ok(levels.remove(0))
}

/// [`remesh`] for each of `budgets`, which fall, from one pass over the source. Maps shrink with the budget.
pub fn remesh_lods(
    scene: &Scene,
    options: &RemeshOptions,
    budgets: &[usize],
    runtime: &Runtime,
) -> Result<Vec<(Scene, RemeshReport)>, Error> {
    options.check_lods(budgets)?;
    options.start(runtime)?;
    run(scene, options, &budgets.iter().copied().map(Some).collect::<Vec<_>>(), runtime)
        .map_err(|error| error.in_file_of(scene))
}

fn run(
    scene: &Scene,
    options: &RemeshOptions,
    budgets: &[Option<usize>],
    runtime: &Runtime,
) -> Result<Vec<(Scene, RemeshReport)>, Error> {
    let mut report =
        RemeshReport { source_triangles: scene.triangle_count() as usize, ..RemeshReport::default() };
    let (bodies, flat) = report.seconds.time("prepare", || Bodies::of(scene, options))?;
    let mut source = Source::of_flat(scene, flat);
    report.left_out = left_out(scene, &source, &bodies, options);
    if options.paint.mode == Paint::None {
        source.keep_only_alpha();
    }
    let on_screen =
        options.screen_size.map(|pixels| Length::Percent(100.0 * PIXEL_ERROR / f64::from(pixels)));
    let error = source.scale.length("error", options.error.or(on_screen), 1.0)?;
    // Vertices between those of a skin bend less truly than none, so no more are kept than its shape needs.
    let least = (bodies.deforms && !scene.skins.is_empty()).then_some(Length::Percent(SKIN_ERROR));
    let least_error = source.scale.length("error", least, 1.0)?;
    let target = |triangles| meshkiln_simplify::Options {
        triangles,
        error,
        least_error,
        regularize: options.regularize,
    };
    let stage = meshkiln_remesh::Options {
        resolution: options.resolution,
        thickness: source.scale.length("thickness", options.thickness, 0.25)?,
        shell: options.shell,
        simplify: (!options.no_simplify).then(|| target(budgets[0])),
        fineness: Some([0.25, 1.0, 3.0][options.quality as usize]),
    };

    let mut stock = report.seconds.time("prepare", || Stock::new(&bodies, &source, options))?;
    report.holes_closed = stock.holes_closed;
    let packed = stock.model.take();
    let shaper = Shaper { stock: &stock, options, progress: &runtime.progress };
    let shape = || {
        let mut seconds = std::mem::take(&mut report.seconds);
        let has_solid = !stock.solid.triangles.is_empty() || stock.sheets.is_empty();
        let surface =
            seconds.time("remesh", || has_solid.then(|| shaper.surface(&stage, &mut report)).transpose())?;
        report.seconds = seconds;
        let level = |(index, &budget): (usize, &Option<usize>)| {
            let report = RemeshReport {
                seconds: if index == 0 { report.seconds.clone() } else { Default::default() },
                ..report.clone()
            };
            let share = budget.zip(budgets[0]).map_or(1.0, |(own, first)| own as f32 / first as f32);
            Level::shape(shaper, surface.as_ref(), stage.simplify.map(|_| target(budget)), share, report)
        };
        budgets.iter().enumerate().map(level).collect::<Result<Vec<_>, Error>>()
    };
    // The images are decoded beside the geometry, unless their alpha has had a say in it.
    let is_painted = options.paint.mode != Paint::None;
    let (levels, images) =
        rayon::join(shape, || (is_painted && packed.is_none()).then(|| source.decode()).transpose());
    let (levels, mut model) = (levels?, packed.filter(|_| is_painted));
    if let Some(images) = images? {
        let mut whole = source.pack_owned(stock.tracer.clone(), images)?;
        if stock.roles.contains(&Role::Unseen) {
            whole.remove(|triangle| stock.roles[triangle] == Role::Unseen);
        }
        model = Some(whole);
    }

    let model = model.map(Arc::new);
    let finish = |level: Level| {
        let paint = level.paint;
        let (mut result, mut report) = level.finish(shaper, &source, model.as_ref(), runtime)?;
        if paint.maps.has_light() {
            let options = BakeOptions { paint, ..BakeOptions::default() };
            report.seconds.time("light", || {
                add_light(&mut result, Some(scene), &options, runtime, &mut report.paint)
            })?;
        }
        Ok((result, report))
    };
    levels.into_iter().map(finish).collect()
}

/// The kinds of thing that the model has and its result will not.
fn left_out(scene: &Scene, source: &Source, bodies: &Bodies, options: &RemeshOptions) -> Vec<&'static str> {
    let any = |has: &dyn Fn(&meshkiln_scene::Material) -> bool| source.used_materials().any(has);
    let loses_sheets = options.watertight || options.paint.mode != Paint::Texture;
    let kinds = [
        ("skins", !bodies.deforms && source.flat.parts.iter().any(|part| part.skin.is_some())),
        ("morph targets", !bodies.deforms && scene.meshes.iter().any(|mesh| mesh.morph_target_count() > 0)),
        ("animations", !bodies.deforms && !scene.animations.is_empty()),
        (
            "blending",
            loses_sheets && any(&|material| material.alpha_mode == meshkiln_scene::AlphaMode::Blend),
        ),
        ("iridescence", any(&|material| material.iridescence.strength > 0.0)),
        ("anisotropy", any(&|material| material.anisotropy.strength > 0.0)),
    ];
    kinds.into_iter().filter_map(|(kind, is_lost)| is_lost.then_some(kind)).collect()
}
