//! Reduces a mesh by edge collapses, after Garland and Heckbert, "Surface Simplification Using Quadric Error
//! Metrics" (1997).
//!
//! Invariant: a closed, oriented 2-manifold stays one, and ends within the budget. When no ordinary collapse
//! is left at a fair price, the smallest tunnels are closed, the thinnest links cut and the smallest pieces
//! dropped. Vertices on open or non-manifold edges stay where they are. The result may intersect itself.

pub mod attributed;
mod collapse;
mod decimator;
mod partition;
mod quadric;
mod queue;
mod settle;
mod surface;
mod surgery;

use decimator::{Decimator, Goal};
use meshkiln_geometry::{Cancelled, Progress, TriangleMesh};
pub use quadric::Quadric;
pub use settle::settle;
pub use surface::{Patch, Surface};

/// An error below this share of the mesh's size is rounding noise, and more triangles would not lessen it.
const NOISE: f32 = 2e-5;
/// How many times the root-mean-square error of a vertex the surface around it may be off.
const PEAK_OVER_MEAN: f32 = 3.0;

/// When to stop. With both limits, the result has the fewest triangles that the error allows, and never
/// more than the budget.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The most triangles in the result; 4 or more.
    pub triangles: Option<usize>,
    /// How far the result may be from the surface's planes, in the mesh's units. It is an estimate.
    pub error: Option<f32>,
    /// Whether to trade some accuracy for triangles of even size and shape.
    pub regularize: bool,
}

/// What simplifying did beyond collapsing edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// Tunnels that were closed.
    pub tunnels_closed: usize,
    /// Thin links that were cut.
    pub links_cut: usize,
    /// Small pieces that were dropped.
    pub pieces_dropped: usize,
}

/// A simplified mesh.
#[derive(Clone, Debug)]
pub struct Simplified {
    /// The result, [`settle`]d.
    pub mesh: TriangleMesh,
    /// What it took.
    pub report: Report,
}

/// Simplifies `surface`. The result is the same on any number of threads.
pub fn simplify(
    mut surface: Surface,
    options: &Options,
    progress: &Progress,
) -> Result<Simplified, Cancelled> {
    progress.report("simplify", 0.0)?;
    let size = surface.mesh.bounds().size();
    let goal = Goal {
        budget: options.triangles.unwrap_or(usize::MAX).max(4),
        floor: 4,
        error: (options.error.unwrap_or(0.0) / PEAK_OVER_MEAN).max(NOISE * size),
        cost: f32::MAX,
        may_change_topology: true,
        regularize: options.regularize,
    };
    partition::reduce_in_parallel(&mut surface, &goal, progress)?;
    progress.report("simplify", 0.6)?;

    let keeps_cavities = surface.keeps_cavities;
    let mut decimator = Decimator::new(surface, &[], goal);
    decimator.run();
    let (Patch { surface, .. }, report) = decimator.finish();
    let mut mesh = surface.mesh;
    settle(&mut mesh, surface.detail, keeps_cavities);
    progress.report("simplify", 1.0)?;
    Ok(Simplified { mesh, report })
}
