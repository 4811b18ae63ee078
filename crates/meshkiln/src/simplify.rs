//! Gives a model fewer triangles, and keeps all else.

use std::path::Path;
use std::sync::Arc;

use meshkiln_scene::{Frame, Scene};
use meshkiln_simplify::attributed::{Parts, Reduced, Sight};
use meshkiln_trace::{PackedModel, Tracer, images_used};
use serde::Serialize;

use crate::capacity::check_memory;
use crate::textures::decode;
use crate::{Error, Files, Length, Runtime, Seconds, Written};

const USUAL_TRIANGLES: u64 = 10_000;
/// What looking at the model holds for each drawn triangle.
const BYTES_A_TRIANGLE: u64 = 200;

/// When to stop. With both limits, the result has the fewest triangles that the error allows, and never more than
/// the budget. With neither, the budget is 10,000.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SimplifyOptions {
    /// The most triangles in the result, with instances expanded.
    pub triangles: Option<u64>,
    /// About how far surfaces and their textures may move.
    pub error: Option<Length>,
}

/// What [`simplify`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SimplifyReport {
    /// Triangles in the source, with instances expanded.
    pub source_triangles: u64,
    /// Triangles in the result, likewise.
    pub triangles: u64,
    /// Whether the budget could be met only by moving borders along which copies of a mesh meet other surfaces.
    pub may_have_cracks: bool,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// `scene` with fewer triangles, and with its nodes, instances, materials, UVs, skins and morph targets.
///
/// Every primitive keeps a triangle, and vertices that coincide still do. A scene that is within the budget, with
/// no error to spend, comes back as it is.
pub fn simplify(
    scene: &Scene,
    options: &SimplifyOptions,
    runtime: &Runtime,
) -> Result<(Scene, SimplifyReport), Error> {
    let mut seconds = Seconds::default();
    let reduced = scene
        .validate()
        .map_err(Error::from)
        .and_then(|()| reduced(&scene.at_full_size(), options, runtime, &mut seconds));
    let Reduced { scene: result, may_have_cracks } = reduced.map_err(|error| error.in_file_of(scene))?;
    let mut result = Scene { nodes: scene.nodes.clone(), ..result };
    // What were coarser levels may now be the finer.
    result.nodes.iter_mut().for_each(|node| node.lods.clear());
    let [source_triangles, triangles] = [scene, &result].map(Scene::triangle_count);
    Ok((result, SimplifyReport { source_triangles, triangles, may_have_cracks, seconds }))
}

fn reduced(
    scene: &Scene,
    options: &SimplifyOptions,
    runtime: &Runtime,
    seconds: &mut Seconds,
) -> Result<Reduced, Error> {
    let count = scene.check_triangle_limit()?;
    if count == 0 {
        return Err(Error::NoTriangles("simplify"));
    }
    let budget =
        options.triangles.unwrap_or(if options.error.is_some() { u64::MAX } else { USUAL_TRIANGLES });
    if count <= budget && options.error.is_none() {
        return Ok(Reduced { scene: scene.clone(), may_have_cracks: false });
    }
    let [min, max] = seconds.time("prepare", || scene.hull())?.bounds();
    let frame = Frame { origin: min.midpoint(max), ..Frame::around([min, max]) };
    let parts = seconds.time("prepare", || Parts::new(scene, frame))?;
    let too_few = |least: u64| {
        let cause =
            format!("is too few to keep every part of this model; ask for {least} or more, or use `remesh`");
        Err(Error::option("triangles", cause))
    };
    if budget < parts.least_triangles() {
        return too_few(parts.least_triangles());
    }
    if let Some(error) = options.error.map(|error| error.in_units((max - min).max_element())) {
        let within = seconds.time("simplify", || parts.within(error, &runtime.progress))?;
        if within.scene.triangle_count() <= budget {
            return Ok(within);
        }
    }
    let sight = seconds.time("look", || sight(scene, frame, &parts, budget))?;
    let result = seconds.time("simplify", || parts.in_budget(budget, &sight, &runtime.progress))?;
    match result.scene.triangle_count() {
        count if count <= budget => Ok(result),
        count => too_few(count),
    }
}

fn sight(scene: &Scene, frame: Frame, parts: &Parts, budget: u64) -> Result<Sight, Error> {
    check_memory("", scene.triangle_count() * BYTES_A_TRIANGLE)?;
    let placements = scene.placements()?;
    let flat = scene.flatten_placements(&placements, &vec![frame; placements.len()])?;
    let (tracer, images) = rayon::join(
        || Arc::new(Tracer::of_model(&flat, &scene.materials)),
        || decode(scene, &images_used(&flat, &scene.materials)),
    );
    Ok(Sight::of(parts, &flat, &PackedModel::new(&flat, tracer, &scene.materials, &images?)?, budget))
}

impl Files {
    /// [`simplify`] on the model at `input`.
    pub fn simplify(
        &self,
        input: &Path,
        options: &SimplifyOptions,
        runtime: &Runtime,
    ) -> Result<Written<SimplifyReport>, Error> {
        let mut written = self.run(&[(input, self.read.textures)], |scenes| {
            let (result, report) = simplify(&scenes[0], options, runtime)?;
            Ok((result, report.seconds.clone(), report))
        })?;
        if written.report.may_have_cracks {
            let warning = "to meet the budget, borders between parts had to move, and may have cracked; raise --triangles";
            written.warnings.push(warning.to_owned());
        }
        Ok(written)
    }
}
