//! Does the bulk of a reduction in parallel, in rounds over [cells](crate::cells).
//!
//! Each round collapses the edges below one cost in the whole mesh, so cells agree on what is cheap. The cells depend
//! on the mesh alone. What their walls hold up is left to the next round, and in the end to one thread.

use std::borrow::Cow;

use glam::Vec3A;
use meshkiln_geometry::topology::{self, NONE};
use meshkiln_geometry::{Cancelled, Progress};

use crate::cells::{Cut, LARGEST_CELL, change_cells};
use crate::decimator::{Decimator, Goal, cost};
use crate::queue::level_of;
use crate::{Patch, Report, Surface};

/// Enough triangles to make a cell's walls a small part of it.
const SMALLEST_CELL: usize = 1_200;
const CELLS: usize = 64;
/// A round collapses edges up to the cost below which this share of them starts.
const QUANTILE: f32 = 0.75;
const GUARDED_QUANTILE: f32 = 0.55;
/// The most error of a round that looks for no clashes, as a share of the mesh's detail or, if more, of its size.
const UNGUARDED: f32 = 0.15;
const UNGUARDED_SHARE: f32 = 1e-4;
/// The last collapses are left to the exact order of one thread: those from this many times the budget. Rounds
/// aim a little lower.
const LAST: f32 = 1.45;
const AIM: f32 = 1.3;
/// The guarded rounds that first untangle their cells. The second reaches what lay on the walls of the first.
const UNTANGLING: usize = 2;
const SAMPLES: usize = 4096;

/// Takes `surface` most of the way to `goal`.
pub fn reduce_in_rounds(
    surface: &Surface,
    goal: &Goal,
    progress: &Progress,
) -> Result<(Surface, Report), Cancelled> {
    let budget = if goal.budget == usize::MAX { 0 } else { goal.budget };
    let mut surface = Cow::Borrowed(surface);
    let (mut round, mut report) = (0, Report::default());
    let mut next_cut = |count: usize| {
        round += 1;
        progress.report("simplify", 0.9 - 3.6 / (3 + round) as f32)?;
        Ok(Cut { size: (count / CELLS).clamp(SMALLEST_CELL, LARGEST_CELL), round, least_kept: 0.33 })
    };

    // Nothing looks for clashes yet, so the error has to stay too small to make many.
    let unguarded = (UNGUARDED * surface.detail).max(UNGUARDED_SHARE * surface.mesh.bounds().size());
    let error = if budget == 0 { goal.error.min(unguarded) } else { unguarded };
    while let count = surface.mesh.triangles.len()
        && count > budget.saturating_mul(3).max(2 * LARGEST_CELL)
    {
        let cost = quantile(&sampled_costs(&surface, goal), QUANTILE);
        let goal = Goal { budget: usize::MAX, error, cost, may_change_topology: false, ..*goal };
        surface = Cow::Owned(change_cells(&surface, goal, next_cut(count)?, Decimator::sweep).0.surface);
        if surface.mesh.triangles.len() > count / 8 * 7 {
            break;
        }
    }

    // Open borders stay dense until the end, and the rest must not pay for that.
    let twins = topology::twins(&surface.mesh.triangles, surface.mesh.positions.len());
    let kept = budget + 2 * twins.iter().filter(|&&twin| twin == NONE).count();
    let mut reached = 0.0;
    for guarded in 0.. {
        let count = surface.mesh.triangles.len();
        if count as f32 <= LAST * kept as f32 || count <= 2 * SMALLEST_CELL {
            break;
        }
        let costs = sampled_costs(&surface, goal);
        // Most edges that were cheap enough for the last round and are still there will stay in this one too.
        let stuck = 0.7 * costs.partition_point(|&cost| cost < reached) as f32 / costs.len() as f32;
        let wanted = (1.0 - AIM * kept as f32 / count as f32).min(GUARDED_QUANTILE);
        let cost = quantile(&costs, stuck + (1.0 - stuck) * wanted).max(reached);
        let goal = Goal { budget: if budget == 0 { usize::MAX } else { 0 }, cost, ..*goal };
        let change = |cell: &mut Decimator| {
            cell.build_guard();
            if guarded < UNTANGLING {
                cell.untangle_all();
            }
            cell.retry_from = level_of(reached);
            cell.sweep();
        };
        let (Patch { surface: reduced, .. }, forced) = change_cells(&surface, goal, next_cut(count)?, change);
        if reduced.mesh.triangles.len() < budget {
            break;
        }
        (surface, reached, report) = (Cow::Owned(reduced), cost, report + forced);
        if guarded >= UNTANGLING && surface.mesh.triangles.len() > count / 20 * 19 {
            break;
        }
    }
    Ok((surface.into_owned(), report))
}

/// The costs of some edges from all over the surface, rising.
fn sampled_costs(surface: &Surface, goal: &Goal) -> Vec<f32> {
    let price = |(index, triangle): (usize, &[u32; 3])| {
        let [a, b] = [index, index + 1].map(|corner| triangle[corner % 3] as usize);
        let quadric = surface.quadrics[a] + surface.quadrics[b];
        let [from, to] = [a, b].map(|vertex| Vec3A::from(surface.mesh.positions[vertex]));
        cost(&quadric, quadric.best_near(from, to), from.distance_squared(to), goal)
    };
    let sample = surface.mesh.triangles.iter().step_by((surface.mesh.triangles.len() / SAMPLES) | 1);
    let mut costs: Vec<f32> = sample.enumerate().map(price).collect();
    costs.sort_unstable_by(f32::total_cmp);
    costs
}

fn quantile(rising: &[f32], share: f32) -> f32 {
    rising[((rising.len() - 1) as f32 * share) as usize]
}
