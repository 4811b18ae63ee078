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
    let has_area = |[a, b, c]: &[Vec3; 3]| {
        (0..3).any(|axis| turn(along(axis, *a), along(axis, *b), along(axis, *c)) != 0.0)
    };
    let triangles = (0..mesh.triangles.len()).into_par_iter().map(|triangle| mesh.corners(triangle));
    count_overlapping(
        &triangles.filter(has_area).collect::<Vec<_>>(),
        |corners| Bounds::of(*corners),
        intersect,
    )
}

/// How many triangles share an area of the texture with another.
pub fn overlapping_uv_triangles(uvs: &[Vec2], triangles: &[[u32; 3]]) -> usize {
    let corners = triangles.par_iter().map(|triangle| triangle.map(|vertex| uvs[vertex as usize]));
    let triangles: Vec<_> = corners.filter(|&[a, b, c]| turn(a, b, c) != 0.0).collect();
    count_overlapping(&triangles, |corners| Bounds::of(corners.map(|uv| uv.extend(0.0))), share_area)
}

/// Triangles with no area must be left out first: they overlap nothing, yet thousands may lie in one place.
fn count_overlapping<T: Copy + Sync>(
    triangles: &[T],
    bounds: impl Fn(&T) -> Bounds + Sync,
    overlap: impl Fn(T, T) -> bool + Sync,
) -> usize {
    let bvh = Bvh::new(triangles.len(), 4, |index| bounds(&triangles[index]));
    let overlaps_any = |&&index: &&u32| {
        let own = triangles[index as usize];
        let region = bounds(&own);
        bvh.any_near(region, |other| {
            other != index as usize
                && bounds(&triangles[other]).touches(region)
                && overlap(own, triangles[other])
        })
    };
    bvh.order.par_iter().filter(overlaps_any).count()
}

/// `point` as seen along an axis.
fn along(axis: usize, point: Vec3) -> Vec2 {
    Vec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3])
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
        let flatten = |point: Vec3| along(axis, point);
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
