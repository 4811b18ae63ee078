//! Moves the vertices of a simplified mesh so that its triangles, and not just they, lie on the surface.
//!
//! Quadrics put a vertex where planes meet, which knows nothing of how far its triangles sag between.

use glam::{Vec2, Vec3, Vec3A};
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::next;
use rayon::prelude::*;

use crate::Surface;
use crate::decimator::{Decimator, Goal};

const ROUNDS: usize = 2;
/// The points of a triangle that are measured, by the weight of the corner that each is nearest to.
const NEAR_CORNER: f32 = 2.0 / 3.0;

/// `mesh`, which does not intersect itself and still will not, fitted to the surface whose closest point `nearest`
/// gives. Moves of less than `least` are not made.
pub fn fit(
    mesh: TriangleMesh,
    detail: f32,
    least: f32,
    nearest: impl Fn(Vec3) -> Vec3 + Sync,
) -> TriangleMesh {
    let mut decimator = Decimator::new(Surface::with_detail(mesh, detail), &[], Goal::NONE);
    decimator.close_borders();
    decimator.build_guard();
    for _ in 0..ROUNDS {
        // For each corner: how far out the surface lies near it, and the triangle's area normal.
        let measure = |corner: u32| {
            let points = decimator.face(corner / 3)?.points;
            let normal = (points[1] - points[0]).cross(points[2] - points[0]);
            let point = points[corner as usize % 3].lerp(
                points[next(corner) as usize % 3].midpoint(points[(corner as usize + 2) % 3]),
                1.0 - NEAR_CORNER,
            );
            Some(((Vec3A::from(nearest(point.into())) - point).dot(normal.normalize_or_zero()), normal))
        };
        let gaps: Vec<_> =
            (0..decimator.corners.len() as u32).into_par_iter().with_min_len(256).map(measure).collect();
        let mut is_done = vec![false; decimator.vertices.len()];
        for corner in 0..gaps.len() as u32 {
            let vertex = decimator.corners[corner as usize] as usize;
            if gaps[corner as usize].is_none() || std::mem::replace(&mut is_done[vertex], true) {
                continue;
            }
            decimator.gather_spokes(corner);
            let outward = decimator.ring_shape().0.normalize_or_zero();
            // Least squares along the normal, held back where the triangles face other ways.
            let term = |(gap, normal): (f32, Vec3A)| {
                let (area, facing) = (normal.length(), normal.normalize_or_zero().dot(outward));
                Vec2::new(gap * facing, facing * facing + 0.15) * area
            };
            let sums: Vec2 = decimator.ring.iter().filter_map(|&spoke| gaps[spoke as usize]).map(term).sum();
            let step = sums.x / sums.y.max(f32::MIN_POSITIVE);
            let target = decimator.vertices[vertex].position + outward * step;
            if step.abs() > least && decimator.clashes_at(target, 1) == 0 {
                decimator.move_to(target);
            }
        }
    }
    crate::finished(decimator).0.mesh
}
