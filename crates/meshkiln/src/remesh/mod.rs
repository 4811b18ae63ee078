//! The main job.

mod assemble;
mod bodies;
mod cards;
mod files;
mod homes;
mod importance;
mod level;
mod loaded;
mod lods;
mod options;
mod posed;
mod remesher;
mod rig;
mod shape;
mod shared_atlas;
mod sheets;
mod stage;
mod stock;

pub use lods::{LodsReport, with_lods};
use meshkiln_scene::Scene;
pub use options::{Quality, RemeshOptions, RemeshReport};
pub use remesher::Remesher;

use crate::{Error, Runtime};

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
    Remesher::for_one_run(scene).remesh(options, runtime)
}

/// [`remesh`] for each of `budgets`, which fall, from one pass over the source. A level shares the maps of the one
/// before it where that holds its quality; otherwise its own shrink with the budget.
pub fn remesh_lods(
    scene: &Scene,
    options: &RemeshOptions,
    budgets: &[usize],
    runtime: &Runtime,
) -> Result<Vec<(Scene, RemeshReport)>, Error> {
    Remesher::for_one_run(scene).remesh_lods(options, budgets, runtime)
}
