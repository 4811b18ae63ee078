//! Reduces a mesh by edge collapses, after Garland and Heckbert, "Surface Simplification Using Quadric Error
//! Metrics" (1997).
//!
//! Invariant: a closed, oriented 2-manifold stays one, ends within the budget, and does not intersect itself. The
//! mesh is untangled while its triangles are still small, and from then on each collapse is checked. When no ordinary collapse
//! is left at a fair price, the smallest tunnels are closed, the thinnest links cut and the smallest pieces
//! dropped.

pub mod attributed;
mod borders;
mod cells;
mod clash;
mod collapse;
mod decimator;
mod guard;
mod orient;
mod quadric;
mod queue;
mod rounds;
mod surface;
mod surgery;
mod thin_out;
mod untangle;

use decimator::{Decimator, Goal};
use meshkiln_geometry::{Cancelled, Progress, TriangleMesh};
use orient::orient;
pub use quadric::Quadric;
pub use surface::{Patch, Surface};
pub use thin_out::thin_out;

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

impl std::ops::Add for Report {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tunnels_closed: self.tunnels_closed + other.tunnels_closed,
            links_cut: self.links_cut + other.links_cut,
            pieces_dropped: self.pieces_dropped + other.pieces_dropped,
        }
    }
}

/// A simplified mesh.
#[derive(Clone, Debug)]
pub struct Simplified {
    /// The result.
    pub mesh: TriangleMesh,
    /// What it took.
    pub report: Report,
}

/// Simplifies `surface`. The result is the same on any number of threads.
pub fn simplify(surface: &Surface, options: &Options, progress: &Progress) -> Result<Simplified, Cancelled> {
    progress.report("simplify", 0.0)?;
    let size = surface.mesh.bounds().size();
    let goal = Goal {
        budget: options.triangles.unwrap_or(usize::MAX).max(4),
        floor: 4,
        error: (options.error.unwrap_or(0.0) / PEAK_OVER_MEAN).max(NOISE * size),
        noise: 2.0 * NOISE * size,
        cost: f32::MAX,
        may_change_topology: true,
        regularize: options.regularize,
    };
    let (surface, report) = rounds::reduce_in_rounds(surface, &goal, progress)?;
    progress.report("simplify", 0.9)?;
    let mut decimator = guarded(surface, goal);
    decimator.report = report;
    while {
        decimator.run();
        let before = decimator.triangles;
        let unsure = std::mem::take(&mut decimator.unsure);
        decimator.untangle(unsure);
        decimator.triangles > goal.budget && before <= goal.budget
    } {}
    progress.report("simplify", 1.0)?;
    Ok(finished(decimator).0)
}

/// Reduces `mesh`, which is closed and does not intersect itself, towards `triangles`, keeping all that and leaving its
/// `locked` vertices alone. Returns its vertices, some of them moved, and the triangles that are left, each with its
/// old index and with its corners in their old order.
pub fn simplify_between(mesh: &TriangleMesh, locked: &[u32], triangles: usize) -> (TriangleMesh, Vec<usize>) {
    let goal = Goal { budget: triangles, cost: f32::MAX, may_change_topology: false, ..Goal::NONE };
    let mut decimator =
        Decimator::new(Surface::with_detail(mesh.clone(), NOISE * mesh.bounds().size()), locked, goal);
    decimator.build_guard();
    decimator.run();
    let positions = decimator.vertices.iter().map(|vertex| vertex.position.into()).collect();
    let left =
        (0..mesh.triangles.len()).filter_map(|index| Some((decimator.face(index as u32)?.vertices, index)));
    let (triangles, indices) = left.unzip();
    (TriangleMesh { positions, triangles }, indices)
}

/// Removes the self-intersections of `surface`, and no more triangles than that takes.
/// Also returns, for each vertex, the one of `surface` that it comes from.
pub fn untangle(surface: Surface) -> (TriangleMesh, Vec<u32>) {
    let (Simplified { mesh, .. }, origins) = finished(guarded(surface, Goal::NONE));
    (mesh, origins)
}

/// A decimator whose mesh has no clashes.
fn guarded(surface: Surface, goal: Goal) -> Decimator {
    let mut decimator = Decimator::new(surface, &[], goal);
    decimator.close_borders();
    decimator.build_guard();
    decimator.untangle_all();
    decimator
}

fn finished(decimator: Decimator) -> (Simplified, Vec<u32>) {
    let (Patch { surface, origins }, report) = decimator.finish();
    let mut mesh = surface.mesh;
    orient(&mut mesh, surface.keeps_cavities);
    (Simplified { mesh, report }, origins)
}
