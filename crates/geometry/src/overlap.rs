//! Triangles that pass through or lie on each other, decided with exact predicates (Shewchuk 1997).
//!
//! Touching is not overlapping, so neighbours need no special case.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use robust::{Coord, Coord3D};

use crate::bvh::Bvh;
use crate::{Bounds, TriangleMesh};

const UNKNOWN: u8 = 0;
const CLEAR: u8 = 1;
const OVERLAPPING: u8 = 2;

/// How many triangles pass through another, or share an area with another in one plane.
pub fn self_intersecting_triangles(mesh: &TriangleMesh) -> usize {
    let has_area = |corners: &[Vec3; 3]| axis_with_area(*corners).is_some();
    let triangles = (0..mesh.triangles.len()).into_par_iter().map(|triangle| mesh.corners(triangle));
    let crossing = |own: [Vec3; 3]| {
        let plane = Plane::new(own);
        move |other: [Vec3; 3]| intersect(other, plane.heights(other), own)
    };
    count_overlapping(triangles.filter(has_area).collect(), |corners| Bounds::of(*corners), crossing)
}

/// How many triangles share an area of the texture with another.
pub fn overlapping_uv_triangles(uvs: &[Vec2], triangles: &[[u32; 3]]) -> usize {
    let corners = triangles.par_iter().map(|triangle| triangle.map(|vertex| uvs[vertex as usize]));
    let triangles: Vec<_> = corners.filter(|&[a, b, c]| turn(a, b, c) != 0.0).collect();
    let bounds = |corners: &[Vec2; 3]| Bounds::of(corners.map(|uv| uv.extend(0.0)));
    count_overlapping(triangles, bounds, |own| move |other| share_area(own, other))
}

/// Triangles with no area must be left out first: they overlap nothing, yet thousands may lie in one place.
/// `test_for` a triangle tells whether another overlaps it, which must be so both ways or neither.
fn count_overlapping<T: Copy + Send + Sync, Test: Fn(T) -> bool>(
    triangles: Vec<T>,
    bounds: impl Fn(&T) -> Bounds + Sync,
    test_for: impl Fn(T) -> Test + Sync,
) -> usize {
    let mut bvh = Bvh::new(triangles.len(), 4, |index| bounds(&triangles[index]));
    let sorted = |&index: &u32| (bounds(&triangles[index as usize]), triangles[index as usize]);
    let sorted: Vec<_> = bvh.order.par_iter().with_min_len(1024).map(sorted).collect();
    bvh.order.iter_mut().zip(0..).for_each(|(index, place)| *index = place);
    // What is known of one triangle spares its neighbours work, and never changes what they find.
    let verdicts = Vec::from_iter(sorted.iter().map(|_| AtomicU8::new(UNKNOWN)));
    let overlaps_any = |&index: &usize| {
        let (region, own) = sorted[index];
        let overlaps = test_for(own);
        let is_hit = |other: usize| {
            let (bounds, triangle) = sorted[other];
            let is_open = bounds.touches(region) && other != index && verdicts[other].load(Relaxed) != CLEAR;
            (is_open && overlaps(triangle)).then(|| verdicts[other].store(OVERLAPPING, Relaxed)).is_some()
        };
        let found = verdicts[index].load(Relaxed) == OVERLAPPING || bvh.any_near(region, is_hit);
        verdicts[index].store(if found { OVERLAPPING } else { CLEAR }, Relaxed);
        found
    };
    (0..sorted.len()).into_par_iter().filter(overlaps_any).count()
}

/// A triangle's plane, which settles most points with one product, and leaves the rest to the exact predicate.
struct Plane {
    corners: [Vec3; 3],
    normal: DVec3,
    /// Bounds the rounding of a height, for each unit along each axis.
    doubt: DVec3,
}

impl Plane {
    fn new(corners: [Vec3; 3]) -> Self {
        let [u, v] = [2, 1].map(|corner| corners[corner].as_dvec3() - corners[0].as_dvec3());
        let terms = (u.yzx() * v.zxy()).abs() + (u.zxy() * v.yzx()).abs();
        Self { corners, normal: u.cross(v), doubt: terms * 8.0 * f64::EPSILON }
    }

    /// Numbers with the signs of [`side`].
    #[inline]
    fn heights(&self, points: [Vec3; 3]) -> [f64; 3] {
        let [a, b, c] = self.corners;
        let height = |point: Vec3| {
            let offset = point.as_dvec3() - a.as_dvec3();
            let (height, doubt) = (self.normal.dot(offset), self.doubt.dot(offset.abs()));
            if height.abs() > doubt || doubt == 0.0 { height } else { side(a, b, c, point) }
        };
        [height(points[0]), height(points[1]), height(points[2])]
    }
}

/// `point` as seen along an axis.
fn along(axis: usize, point: Vec3) -> Vec2 {
    Vec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3])
}

/// An axis along which the triangle is not seen edge on.
fn axis_with_area([a, b, c]: [Vec3; 3]) -> Option<usize> {
    (0..3).find(|&axis| turn(along(axis, a), along(axis, b), along(axis, c)) != 0.0)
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

/// `heights` are those of the corners of `a` over `b`.
#[inline]
fn intersect(a: [Vec3; 3], heights: [f64; 3], b: [Vec3; 3]) -> bool {
    if heights == [0.0; 3] {
        let axis = axis_with_area(b).unwrap_or_default();
        let flatten = |point: Vec3| along(axis, point);
        return share_area(a.map(flatten), b.map(flatten));
    }
    let straddles = |heights: [f64; 3]| heights.iter().any(|&h| h < 0.0) && heights.iter().any(|&h| h > 0.0);
    straddles(heights) && {
        let others = Plane::new(a).heights(b);
        straddles(others) && (pierces(a, heights, b) || pierces(b, others, a))
    }
}

/// Whether an edge of `a`, whose corners have `heights` over `b`, passes through the inside of `b`.
fn pierces(a: [Vec3; 3], heights: [f64; 3], b: [Vec3; 3]) -> bool {
    (0..3).filter(|&i| heights[i] * heights[(i + 1) % 3] < 0.0).any(|i| {
        let around = [0, 1, 2].map(|j| side(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3]));
        around.iter().all(|&s| s > 0.0) || around.iter().all(|&s| s < 0.0)
    })
}
