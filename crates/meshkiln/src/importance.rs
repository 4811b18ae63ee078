//! Sends triangles and texels to where the model can be seen.
//!
//! What the sky does not reach may still be looked at, as a room is from inside, so it keeps a share.

use meshkiln_geometry::TriangleMesh;
use meshkiln_simplify::{Options, Surface};
use meshkiln_trace::exposure;

/// How much the error of a hidden vertex counts, beside that of one in the open.
const HIDDEN_ERROR: f32 = 0.03;
/// The texel density of a hidden triangle, and the exposure from which it is one.
const HIDDEN_DENSITY: f32 = 0.15;
const IN_THE_OPEN: f32 = 0.4;
/// Rays for the whole mesh, and the range for one vertex.
const RAYS: usize = 120_000;
const RAYS_A_VERTEX: (usize, usize) = (2, 16);

fn exposures(mesh: &TriangleMesh) -> Vec<f32> {
    exposure(mesh, (RAYS / mesh.positions.len().max(1)).clamp(RAYS_A_VERTEX.0, RAYS_A_VERTEX.1) as u32)
}

/// `surface` with its errors weighed by exposure, unless it is to keep one error everywhere or be even.
pub(crate) fn weighed(mut surface: Surface, target: &Options) -> Surface {
    if target.error.is_none() && !target.regularize {
        let exposures = exposures(&surface.mesh);

        surface.weigh(|vertex| HIDDEN_ERROR + exposures[vertex]);
    }
    surface
}

/// For each triangle, from [`HIDDEN_DENSITY`] to one.
pub(crate) fn texel_density(mesh: &TriangleMesh) -> Vec<f32> {
    let exposures = exposures(mesh);

    let density = |vertex: &u32| (HIDDEN_DENSITY + exposures[*vertex as usize] / IN_THE_OPEN).min(1.0);
    mesh.triangles.iter().map(|triangle| triangle.iter().map(density).sum::<f32>() / 3.0).collect()
}
