//! Finds outline hulls: copies of a model, a little larger and facing inwards, of which an engine culls all but
//! a rim. Taken for real surfaces, they would hide the model and cut it off from all light.

use glam::Vec3;
use meshkiln_geometry::Bounds;
use meshkiln_kernels::{MISS, Ray};
use meshkiln_scene::{FlatMesh, Material, Part};
use rayon::prelude::*;

use crate::Tracer;

const PROBES: usize = 128;
/// The furthest that a hull lies from its model, as a share of its own size.
const GAP: f32 = 0.03;

/// For each of `parts`, whether it is an outline hull: one-sided, enclosing a negative volume, and mostly facing
/// another surface from close by. `tracer` holds them.
pub fn outline_parts(flat: &FlatMesh, parts: &[Part], materials: &[Material], tracer: &Tracer) -> Vec<bool> {
    let is_outline = |part: &Part| {
        if part.material.is_some_and(|index| materials[index].double_sided) {
            return false;
        }
        let (mesh, bounds) =
            (&flat.mesh, Bounds::of(flat.mesh.positions[part.vertices.clone()].iter().copied()));
        let cone = |triangle: usize| {
            f64::from(mesh.area_normal(triangle).dot(mesh.corners(triangle)[0] - bounds.centre()))
        };
        if part.triangles.len() < 12 || part.triangles.clone().map(cone).sum::<f64>() >= 0.0 {
            return false;
        }
        let faces_another = |&triangle: &usize| {
            let (corners, direction) =
                (mesh.corners(triangle), mesh.area_normal(triangle).normalize_or(Vec3::Y));
            let origin = corners.iter().sum::<Vec3>() / 3.0;
            let hit = tracer
                .bvh()
                .trace(&Ray { origin, near: 1e-5 * bounds.size(), direction, far: GAP * bounds.size() }, 0.0);
            hit.triangle != MISS
                && !part.triangles.contains(&(tracer.order()[hit.triangle as usize] as usize))
        };
        let probes = part.triangles.clone().step_by(part.triangles.len().div_ceil(PROBES));
        probes.clone().filter(faces_another).count() * 5 > probes.len() * 3
    };
    parts.par_iter().map(is_outline).collect()
}
