//! Sends triangles to where the model can be seen, and texels to the detail there.
//!
//! What the sky does not reach may still be looked at, as a room is from inside, so it keeps a share.

use std::sync::Arc;

use meshkiln_geometry::TriangleMesh;
use meshkiln_trace::{PackedModel, Tracer, exposure};

use crate::Error;

/// How much the error of a hidden vertex counts, beside that of one in the open.
const HIDDEN_ERROR: f32 = 0.03;
/// The texel density of a hidden triangle, and the exposure from which it is one.
const HIDDEN_DENSITY: f32 = 0.15;
const IN_THE_OPEN: f32 = 0.4;
/// The texel density of a plain triangle, beside one of average detail, and the least miss that counts as average.
const PLAIN_DENSITY: f32 = 0.5;
const LEAST_DETAIL: f32 = 0.5;
const DETAIL_POWER: f32 = 0.4;
/// Rays for the whole mesh, and the range for one vertex.
const RAYS: usize = 120_000;
const RAYS_A_VERTEX: (usize, usize) = (2, 16);

fn exposures(mesh: &TriangleMesh, veils: Option<&Tracer>) -> Vec<f32> {
    exposure(mesh, veils, (RAYS / mesh.positions.len().max(1)).clamp(RAYS_A_VERTEX.0, RAYS_A_VERTEX.1) as u32)
}

/// How much error counts at each vertex. `veils` are the sheets in front of the mesh.
pub fn error_weights(mesh: &TriangleMesh, veils: Option<&Tracer>) -> Vec<f32> {
    exposures(mesh, veils).into_iter().map(|exposure| HIDDEN_ERROR + exposure).collect()
}

/// For each triangle, from [`HIDDEN_DENSITY`] to one.
pub fn density_by_sight(mesh: &TriangleMesh, veils: Option<&Tracer>) -> Vec<f32> {
    let exposures = exposures(mesh, veils);
    let density = |vertex: &u32| (HIDDEN_DENSITY + exposures[*vertex as usize] / IN_THE_OPEN).min(1.0);
    mesh.triangles.iter().map(|triangle| triangle.iter().map(density).sum::<f32>() / 3.0).collect()
}

/// For each triangle of `mesh`, from [`PLAIN_DENSITY`] up; one for average detail in `source`.
pub fn density_by_detail(mesh: &TriangleMesh, source: &Arc<PackedModel>) -> Result<Vec<f32>, Error> {
    let misses = meshkiln_bake::detail(source, mesh)?;
    let area = |triangle: usize| mesh.area_normal(triangle).length();
    let weighted = misses.iter().enumerate().map(|(triangle, miss)| miss.unwrap_or(0.0) * area(triangle));
    let mean = (weighted.sum::<f32>() / (0..misses.len()).map(area).sum::<f32>()).max(LEAST_DETAIL);
    let density = |miss: f32| PLAIN_DENSITY + (1.0 - PLAIN_DENSITY) * (miss / mean).powf(DETAIL_POWER);
    Ok(misses.into_iter().map(|miss| miss.map_or(1.0, density)).collect())
}
