//! Sends triangles and texels to where the model can be seen.
//!
//! What the sky does not reach may still be looked at, as a room is from inside, so it keeps a share.

use meshkiln_geometry::TriangleMesh;
use meshkiln_trace::{Tracer, exposure_behind};

/// How much the error of a hidden vertex counts, beside that of one in the open.
const HIDDEN_ERROR: f32 = 0.03;
/// The texel density of a hidden triangle, and the exposure from which it is one.
const HIDDEN_DENSITY: f32 = 0.15;
const IN_THE_OPEN: f32 = 0.4;
/// Rays for the whole mesh, and the range for one vertex.
const RAYS: usize = 120_000;
const RAYS_A_VERTEX: (usize, usize) = (2, 16);

fn exposures(mesh: &TriangleMesh, veils: Option<&Tracer>) -> Vec<f32> {
    exposure_behind(
        mesh,
        veils,
        (RAYS / mesh.positions.len().max(1)).clamp(RAYS_A_VERTEX.0, RAYS_A_VERTEX.1) as u32,
    )
}

/// How much error counts at each vertex. `veils` are the sheets in front of the mesh.
pub fn error_weights(mesh: &TriangleMesh, veils: Option<&Tracer>) -> Vec<f32> {
    exposures(mesh, veils).into_iter().map(|exposure| HIDDEN_ERROR + exposure).collect()
}

/// For each triangle, from [`HIDDEN_DENSITY`] to one.
pub fn texel_density(mesh: &TriangleMesh, veils: Option<&Tracer>) -> Vec<f32> {
    let exposures = exposures(mesh, veils);
    let density = |vertex: &u32| (HIDDEN_DENSITY + exposures[*vertex as usize] / IN_THE_OPEN).min(1.0);
    mesh.triangles.iter().map(|triangle| triangle.iter().map(density).sum::<f32>() / 3.0).collect()
}
