//! Triangles that pass through or lie on each other, decided with exact predicates (Shewchuk 1997).
//!
//! Touching is not overlapping, so neighbours need no special case.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use robust::{Coord, Coord3D};

use crate::bvh::Bvh;
use crate::{Bounds, TriangleMesh};

/// How many triangles pass through another, or share an area with another in one plane.
pub fn self_intersecting_triangles(mesh: &TriangleMesh) -> usize {
    let bounds = |triangle| Bounds::of(mesh.corners(triangle));
    count_overlapping(mesh.triangles.len(), bounds, |a, b| intersect(mesh.corners(a), mesh.corners(b)))
}

/// How many triangles share an area of the texture with another.
pub fn overlapping_uv_triangles(uvs: &[Vec2], triangles: &[[u32; 3]]) -> usize {
    let corners = |triangle: usize| triangles[triangle].map(|vertex| uvs[vertex as usize]);
    let bounds = |triangle| Bounds::of(corners(triangle).map(|uv| uv.extend(0.0)));
    count_overlapping(triangles.len(), bounds, |a, b| share_area(corners(a), corners(b)))
}

fn count_overlapping(
    count: usize,
    bounds: impl Fn(usize) -> Bounds + Sync,
    overlap: impl Fn(usize, usize) -> bool + Sync,
) -> usize {
    let bvh = Bvh::new(count, 4, &bounds);
    let overlaps_any = |&&triangle: &&u32| {
        let (triangle, mut found) = (triangle as usize, false);
        let region = bounds(triangle);
        bvh.for_each_near(region, |other| {
            found = found || (other != triangle && bounds(other).touches(region) && overlap(triangle, other));
        });
        found
    };
    bvh.order.par_iter().filter(overlaps_any).count()
}

/// Positive if `a`, `b`, `c` turn counter-clockwise, zero if they lie on a line.
fn turn(a: Vec2, b: Vec2, c: Vec2) -> f64 {
    let [a, b, c] = [a, b, c].map(|p| Coord { x: p.x, y: p.y });
    robust::orient2d(a, b, c)
}

/// The sign tells on which side of the plane through `a`, `b`, `c` the point `d` lies.
fn side(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> f64 {
    if d == a || d == b || d == c {
        return 0.0; // Shared corners are common, and the predicate is slowest when its answer is zero.
    }
    let [a, b, c, d] = [a, b, c, d].map(|p| Coord3D { x: p.x, y: p.y, z: p.z });
    robust::orient3d(a, b, c, d)
}

fn share_area(a: [Vec2; 3], b: [Vec2; 3]) -> bool {
    let separates = |own: [Vec2; 3], other: [Vec2; 3]| {
        let inside = turn(own[0], own[1], own[2]);
        (0..3).any(|i| {
            let (from, to) = (own[i], own[(i + 1) % 3]);
            other.iter().all(|&p| p == from || p == to || turn(from, to, p) * inside <= 0.0)
        })
    };
    !separates(a, b) && !separates(b, a)
}

fn intersect(a: [Vec3; 3], b: [Vec3; 3]) -> bool {
    let heights = a.map(|p| side(b[0], b[1], b[2], p));
    if heights == [0.0; 3] {
        let axis = (b[1] - b[0]).cross(b[2] - b[0]).abs().max_position();
        let flatten = |p: Vec3| Vec2::new(p[(axis + 1) % 3], p[(axis + 2) % 3]);
        return share_area(a.map(flatten), b.map(flatten));
    }
    let straddles = heights.iter().any(|&h| h < 0.0) && heights.iter().any(|&h| h > 0.0);
    straddles && (pierces(a, heights, b) || pierces(b, b.map(|p| side(a[0], a[1], a[2], p)), a))
}

/// Whether an edge of `a`, whose corners have `heights` over `b`, passes through the inside of `b`.
fn pierces(a: [Vec3; 3], heights: [f64; 3], b: [Vec3; 3]) -> bool {
    (0..3).filter(|&i| heights[i] * heights[(i + 1) % 3] < 0.0).any(|i| {
        let around = [0, 1, 2].map(|j| side(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3]));
        around.iter().all(|&s| s > 0.0) || around.iter().all(|&s| s < 0.0)
    })
}
