//! How much of the sky each vertex of a closed mesh sees, which is how likely it is to be seen.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use meshkiln_geometry::{Groups, R2_STEP, TriangleMesh};
use meshkiln_kernels::{CULL, MISS, Ray};
use rayon::prelude::*;

use crate::Tracer;

/// Rounds of averaging with the neighbours, which pools their rays.
const SMOOTHINGS: usize = 3;

/// For each vertex, the cosine-weighted share of directions that escape `mesh`, from `rays` rays. Only a quarter of
/// the light passes through `veils`.
pub fn exposure(mesh: &TriangleMesh, veils: Option<&Tracer>, rays: u32) -> Vec<f32> {
    let corners = || Groups::by_label(mesh.positions.len(), mesh.triangles.as_flattened());
    let (tracer, corners) = rayon::join(|| Tracer::new(mesh), corners);
    let around = |vertex: usize| corners.of(vertex).iter().map(|&corner| corner as usize / 3);
    let vertices = || (0..mesh.positions.len()).into_par_iter().with_min_len(256);
    let escaping = |vertex: usize| {
        // A vertex may lie in a crease, so its rays start from the middle of its largest triangle.
        let area = |&triangle: &usize| mesh.area_normal(triangle).length_squared().to_bits();
        let Some(triangle) = around(vertex).max_by_key(area) else { return 0.0 };
        let (normal, [a, b, c]) = (mesh.area_normal(triangle).normalize_or(Vec3::Y), mesh.corners(triangle));
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        let light = |ray: u32| {
            // Consecutive vertices continue one low-discrepancy sequence.
            let step = vertex as f64 * f64::from(rays) + f64::from(ray);
            let sample = (R2_STEP * step).fract().as_vec2();
            let disc = Vec2::from_angle(TAU * sample.x) * sample.y.sqrt();
            let direction = tangent * disc.x + bitangent * disc.y + normal * (1.0 - sample.y).sqrt();
            let ray = Ray { origin: (a + b + c) / 3.0, near: 0.0, direction, far: 1e15 };
            let meets =
                |tracer: &Tracer, back_delay: f32| tracer.bvh().trace(&ray, back_delay).triangle != MISS;
            if meets(&tracer, CULL) {
                0.0
            } else if veils.is_some_and(|veils| meets(veils, 0.0)) {
                0.25
            } else {
                1.0
            }
        };
        (0..rays).map(light).sum::<f32>() / rays as f32
    };
    let mut shares: Vec<f32> = vertices().map(escaping).collect();
    for _ in 0..SMOOTHINGS {
        let mean = |vertex: usize| {
            let neighbours = around(vertex).flat_map(|triangle| mesh.triangles[triangle]);
            neighbours.map(|other| shares[other as usize]).sum::<f32>()
                / (3 * around(vertex).len()).max(1) as f32
        };
        shares = vertices().map(mean).collect();
    }
    shares
}
