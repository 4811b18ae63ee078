//! Caps the holes through which only the inside of a surface shows, as in a scan.
//!
//! A cup or a room has a wide opening, or shows front faces through it; a window has glass in it. They stay open.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec2, Vec3, Vec3A};
use meshkiln_geometry::topology::{NONE, border_from, twins, weld};
use meshkiln_geometry::{Bounds, TriangleMesh, pieces};
use meshkiln_kernels::{FAR, MISS, Ray, any_tangent, cosine_direction};
use meshkiln_trace::Tracer;
use rayon::prelude::*;

/// A narrower hole, as a share of the model's size, is left for the voxels to close.
const NARROWEST: f32 = 0.004;
/// The most area that a cap may have, as a share of its piece's.
const WIDEST: f64 = 0.12;
/// How many times as long a cut across a corner counts if it would lie outside the hole.
const OUTSIDE: f32 = 4.0;
const RAYS: usize = 48;
/// The share of rays into a hole that must meet the back of its own piece.
const HOLLOW: f32 = 0.9;

/// Triangles over the holes of the triangles of `mesh` that are `solid`, each with a triangle of its rim.
/// `tracer` holds all of `mesh`.
pub fn caps(
    mesh: &TriangleMesh,
    tracer: &Tracer,
    solid: impl Fn(usize) -> bool,
) -> Vec<(TriangleMesh, usize)> {
    let originals: Vec<usize> = (0..mesh.triangles.len()).filter(|&triangle| solid(triangle)).collect();
    let welded = weld(&TriangleMesh {
        positions: mesh.positions.clone(),
        triangles: originals.iter().map(|&t| mesh.triangles[t]).collect(),
    });
    let (twins, corners) =
        (twins(&welded.triangles, welded.positions.len()), welded.triangles.as_flattened());
    let (mut is_seen, mut rims) = (vec![false; twins.len()], Vec::new());
    for start in (0..twins.len()).filter(|&edge| twins[edge] == NONE) {
        if !is_seen[start] {
            let border = border_from(&twins, start as u32);
            border.iter().for_each(|&edge| is_seen[edge as usize] = true);
            let rim: Vec<Vec3> =
                border.iter().map(|&edge| welded.positions[corners[edge as usize] as usize]).collect();
            rims.extend(
                (Bounds::of(rim.iter().copied()).size() > NARROWEST * tracer.bounds().size())
                    .then_some((rim, originals[start / 3])),
            );
        }
    }
    if rims.is_empty() {
        return Vec::new();
    }

    let (pieces, mut piece_of) = (pieces(&welded), vec![usize::MAX; mesh.triangles.len()]);
    for (index, piece) in pieces.iter().enumerate() {
        piece.triangles.iter().for_each(|&triangle| piece_of[originals[triangle as usize]] = index);
    }
    let cap = |(rim, triangle): (Vec<Vec3>, usize)| {
        let (cap, piece) = (spanning(rim), &pieces[piece_of[triangle]]);
        let normals = || (0..cap.triangles.len()).map(|index| cap.area_normal(index));
        let (area, across) = (normals().map(Vec3::length).sum::<f32>() / 2.0, normals().sum::<Vec3>() / 2.0);
        // A slit or a seam has a cap that doubles back on itself.
        if f64::from(area) > WIDEST * piece.area || across.length() <= 0.5 * area {
            return None;
        }
        let inward = Vec3A::from(-across.normalize());
        let (tangent, near) = (any_tangent(inward), -0.02 * area.sqrt());
        let meets_the_back = |(index, (own, weights)): &(usize, (usize, Vec3))| {
            let local = cosine_direction(Vec2::new(
                (*index * 7 % RAYS) as f32 / RAYS as f32 * 0.8,
                *index as f32 * 0.618,
            ));
            let direction = (tangent * local.x + inward.cross(tangent) * local.y + inward * local.z).into();
            let hit = tracer
                .bvh()
                .trace(&Ray { origin: cap.point(*own, *weights), near, direction, far: FAR }, 0.0);
            // A face that is there twice has a rim, and is its own cap.
            hit.triangle != MISS
                && hit.distance.abs() > -0.01 * near
                && hit.back == 1
                && piece_of[tracer.order()[hit.triangle as usize] as usize] == piece_of[triangle]
        };
        let mut misses = cap
            .spread(0..cap.triangles.len(), RAYS)
            .into_iter()
            .enumerate()
            .filter(|ray| !meets_the_back(ray));
        misses.nth(((1.0 - HOLLOW) * RAYS as f32) as usize).is_none().then_some((cap, triangle))
    };
    rims.into_par_iter().filter_map(cap).collect()
}

/// A surface whose border is `rim`, backwards. It cuts off the corner with the shortest cut, again and again, so a
/// ragged rim is evened out before it is spanned, and a bay is not spanned at all.
fn spanning(rim: Vec<Vec3>) -> TriangleMesh {
    let count = rim.len();
    let mut beside: Vec<[usize; 2]> =
        (0..count).map(|at| [(at + count - 1) % count, (at + 1) % count]).collect();
    let across: Vec3 = (0..count).map(|at| (rim[at] - rim[0]).cross(rim[beside[at][1]] - rim[0])).sum();
    let corner = |at: usize, [before, after]: [usize; 2]| {
        let is_outside = (rim[at] - rim[before]).cross(rim[after] - rim[at]).dot(across) < 0.0;
        let length = rim[before].distance(rim[after]) * if is_outside { OUTSIDE } else { 1.0 };
        Reverse((length.to_bits(), at, [before, after]))
    };
    let mut corners: BinaryHeap<_> = (0..count).map(|at| corner(at, beside[at])).collect();
    let mut triangles = Vec::new();
    while triangles.len() + 2 < count
        && let Some(Reverse((_, at, [before, after]))) = corners.pop()
    {
        if beside[at] == [before, after] {
            triangles.push([after, at, before].map(|vertex| vertex as u32));
            (beside[before][1], beside[after][0], beside[at]) = (after, before, [at; 2]);
            corners.extend([before, after].map(|end| corner(end, beside[end])));
        }
    }
    TriangleMesh { positions: rim, triangles }
}
