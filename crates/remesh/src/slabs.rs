//! Contours the grid a few slabs at a time and reduces them at once. The full contour of a fine grid never exists,
//! so memory follows the model's detail and not the resolution.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use meshkiln_geometry::{Cancelled, Progress};
use meshkiln_simplify::{Options, Patch, Surface};
use rayon::prelude::*;

use crate::contour::{Contour, fuller_diagonal};
use crate::project::Projector;

/// A slab ends once it has this many vertices and slices. Its two faces are left dense, so thin is wasteful.
const VERTICES: usize = 9_000;
const SLICES: usize = 10;
const MOST_SLABS: usize = 48;
/// The vertices that are contoured before any is reduced, unless that would leave threads without a slab.
const BATCH: usize = 500_000;
/// The error that a slab may take on, in voxels.
const TOLERANCE: f32 = 0.06;
/// A slab keeps this many times its share of the budget, so that the simplifier still has a choice.
const SPARE: f32 = 3.0;

fn slab_ranges(corner_counts: &[usize]) -> Vec<Range<usize>> {
    let (mut slabs, mut start, mut vertices) = (Vec::new(), 0, 0);
    for end in 1..corner_counts.len() {
        vertices += corner_counts[end];
        if (vertices >= VERTICES && end - start >= SLICES.max(corner_counts.len() / MOST_SLABS))
            || end + 1 == corner_counts.len()
        {
            slabs.push(start..end);
            (start, vertices) = (end, 0);
        }
    }
    slabs
}

/// `excess` is how many times finer the grid is than `target` needs, which loosens the slabs' tolerance.
pub fn reduced_surface(
    projector: &Projector,
    corner_counts: &[usize],
    target: &Options,
    excess: f32,
    progress: &Progress,
) -> Result<Surface, Cancelled> {
    let (slabs, done, grid) = (slab_ranges(corner_counts), AtomicUsize::new(0), projector.grid);
    let vertices: usize = corner_counts.iter().sum();
    let share = SPARE * target.triangles.unwrap_or(0) as f32 / vertices as f32;
    let error =
        (TOLERANCE * grid.voxel * excess.max(1.0)).min(target.error.map_or(f32::MAX, |error| error / 8.0));
    let report = |done: usize| progress.report("remesh", 0.1 + 0.9 * done as f32 / slabs.len() as f32);
    let reduce = |(contour, slab): (Contour, Range<usize>)| {
        let count = contour.samples.len();
        // The triangles along the two faces cannot go, and must not use up the slab's share.
        let floor =
            (share * count as f32) as usize + 3 * (corner_counts[slab.start] + corner_counts[slab.end]);
        let patch = contour.into_surface(projector, fuller_diagonal).reduce(error, floor, target.regularize);
        report(done.fetch_add(1, Ordering::Relaxed))?;
        Ok((slab.start, patch, count))
    };
    let mut reduced = Vec::new();
    for batch in slabs.chunks((slabs.len() * BATCH / vertices.max(1)).max(rayon::current_num_threads())) {
        let contour = |slab: &Range<usize>| {
            report(done.load(Ordering::Relaxed))?;
            Ok((Contour::new(projector, slab.start as u32..slab.end as u32), slab.clone()))
        };
        let mut contours: Vec<_> = batch.par_iter().map(contour).collect::<Result<_, Cancelled>>()?;
        // Largest first, so that the threads end together.
        contours.sort_by_key(|(contour, _)| Reverse(contour.samples.len()));
        reduced.extend(contours.into_iter().par_bridge().map(reduce).collect::<Result<Vec<_>, _>>()?);
    }
    reduced.sort_by_key(|(start, ..)| *start);
    let (patches, counts): (Vec<Patch>, Vec<usize>) =
        reduced.into_iter().map(|(_, patch, count)| (patch, count)).unzip();

    // A slab's first vertices are the last of the slab before it.
    let mut starts = vec![0];
    slabs.iter().for_each(|slab| starts.push(starts[starts.len() - 1] + corner_counts[slab.start]));
    let shared = |slab: usize, vertex: usize| match patches[slab].origins[vertex] as usize {
        origin if origin < corner_counts[slabs[slab].start] => Some(starts[slab] + origin),
        origin => {
            Some(starts[slab + 1] + (origin + corner_counts[slabs[slab].end]).checked_sub(counts[slab])?)
        }
    };
    let count = starts[slabs.len()] + corner_counts.last().unwrap_or(&0);
    Ok(Surface { detail: grid.voxel, ..Patch::join(&patches, count, shared).surface })
}
