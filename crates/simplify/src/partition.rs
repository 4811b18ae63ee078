//! Does the bulk of a large reduction in parallel, on cells whose shared vertices stay put.
//!
//! Each round collapses the cheaper edges of the whole mesh, so cells agree on what is cheap. The cells
//! depend on the mesh alone, and the next round's borders fall elsewhere.

use glam::{Vec3, Vec3A};
use meshkiln_geometry::topology::{NONE, number_distinct};
use meshkiln_geometry::{Bounds, Cancelled, Progress, TriangleMesh};
use rayon::prelude::*;

use crate::decimator::{Goal, cost};
use crate::{Patch, Surface};

/// Triangles in a cell, at most: about what a core's cache holds.
const CELL: usize = 24_000;
/// A round collapses edges up to the cost below which this share of them starts.
const QUANTILE: f32 = 0.75;
/// The most error that a round may make, as a share of the mesh's detail or, if that is more, of its size.
const UNGUARDED: f32 = 0.15;
const UNGUARDED_SHARE: f32 = 1e-4;
const SAMPLES: usize = 4096;

pub fn reduce_in_parallel(surface: &mut Surface, goal: &Goal, progress: &Progress) -> Result<(), Cancelled> {
    // The last halvings decide the result's quality, so they are left to the exact order of one thread.
    let enough = if goal.budget == usize::MAX { 0 } else { goal.budget.saturating_mul(3) };
    for round in 0.. {
        let count = surface.mesh.triangles.len();
        if count <= enough.max(2 * CELL) {
            break;
        }
        progress.report("simplify", 0.6 - 0.6 / (1 + round) as f32)?;
        // Nothing here looks for clashes, so the error has to stay too small to make many.
        let unguarded = (UNGUARDED * surface.detail).max(UNGUARDED_SHARE * surface.mesh.bounds().size());
        let error = if goal.budget == usize::MAX { goal.error.min(unguarded) } else { unguarded };
        let goal = Goal {
            budget: usize::MAX,
            error,
            cost: threshold(surface, goal),
            may_change_topology: false,
            ..*goal
        };
        *surface = reduce_cells(surface, goal, round);
        if surface.mesh.triangles.len() > count / 8 * 7 {
            break;
        }
    }
    Ok(())
}

fn threshold(surface: &Surface, goal: &Goal) -> f32 {
    let price = |&[a, b, _]: &[u32; 3]| {
        let quadric = surface.quadrics[a as usize] + surface.quadrics[b as usize];
        let [from, to] = [a, b].map(|vertex| Vec3A::from(surface.mesh.positions[vertex as usize]));
        cost(&quadric, quadric.best_near(from, to), from.distance_squared(to), goal)
    };
    let triangles = &surface.mesh.triangles;
    let mut costs: Vec<f32> = triangles.iter().step_by((triangles.len() / SAMPLES) | 1).map(price).collect();
    let rank = (costs.len() as f32 * QUANTILE) as usize;
    *costs.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// Reorders `triangles` into compact cells, and returns them.
fn cells(triangles: &mut [(Vec3, u32)], round: usize) -> Vec<&mut [(Vec3, u32)]> {
    if triangles.len() <= CELL {
        return vec![triangles];
    }
    let axis = Bounds::of(triangles.iter().step_by(61).map(|(place, _)| *place)).extent().max_position();
    let middle = triangles.len() / 8 * [4, 3, 5][round % 3];
    triangles.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (low, high) = triangles.split_at_mut(middle);
    let (mut low, high) = rayon::join(|| cells(low, round), || cells(high, round));
    low.extend(high);
    low
}

/// The number of triangles at each vertex.
fn valences(corners: &[u32], vertex_count: usize) -> Vec<f32> {
    let mut counts = vec![0.0; vertex_count];
    corners.iter().for_each(|&vertex| counts[vertex as usize] += 1.0);
    counts
}

fn reduce_cells(surface: &Surface, goal: Goal, round: usize) -> Surface {
    let mesh = &surface.mesh;
    let mut placed: Vec<_> = mesh.triangles.iter().map(|t| mesh.positions[t[0] as usize]).zip(0..).collect();
    let whole_valences = valences(mesh.triangles.as_flattened(), mesh.positions.len());
    let reduce = |cell: &mut [(Vec3, u32)]| {
        cell.sort_unstable_by_key(|(_, triangle)| *triangle);
        let corners: Vec<u32> =
            cell.iter().flat_map(|(_, triangle)| mesh.triangles[*triangle as usize]).collect();
        let (local, firsts) = number_distinct(corners.iter());
        let whole = |vertex: u32| corners[firsts[vertex as usize] as usize];
        let vertices = || (0..firsts.len() as u32).map(|vertex| whole(vertex) as usize);
        let share = |(vertex, here): (usize, f32)| surface.quadrics[vertex] * (here / whole_valences[vertex]);
        let part = Surface {
            mesh: TriangleMesh {
                positions: vertices().map(|vertex| mesh.positions[vertex]).collect(),
                triangles: local.as_chunks().0.to_vec(),
            },
            quadrics: vertices().zip(valences(&local, firsts.len())).map(share).collect(),
            ..*surface
        };
        let Patch { surface, origins } = part.reduce_towards(&[], Goal { floor: cell.len() / 3, ..goal });
        Patch { surface, origins: origins.into_iter().map(whole).collect() }
    };
    let patches: Vec<Patch> = cells(&mut placed, round).into_par_iter().map(reduce).collect();
    let mut joined = Surface { mesh: TriangleMesh::default(), quadrics: Vec::new(), ..*surface };
    let mut places = vec![NONE; mesh.positions.len()];
    patches.iter().for_each(|patch| joined.join(patch, &mut places, |origin| Some(origin as usize)));
    joined
}
