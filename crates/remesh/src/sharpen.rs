//! The full contour, for when nothing simplifies it.
//!
//! Closest points never land in a crease between two faces, and only sometimes on a ridge. The simplifier
//! recovers both from the planes; without it, vertices beside such an edge are moved onto it here.

use glam::{Mat3, Vec3};
use meshkiln_simplify::Surface;
use rayon::prelude::*;

use crate::contour::{Contour, fuller_diagonal};
use crate::project::{Projector, Sample};

/// The cosine of the angle between two planes from which they meet in a sharp edge.
const SHARP: f32 = 0.87;
/// In voxels: how far a vertex may move, and how near to the source it must end.
const FURTHEST: f32 = 1.5;
const ON_SOURCE: f32 = 0.02;

pub fn dense_surface(projector: &Projector) -> Surface {
    let mut contour = Contour::new(projector, 0..projector.grid.size.z);
    let moves: Vec<_> =
        contour.quads.par_iter().filter_map(|quad| sharp_move(projector, &contour.samples, quad)).collect();
    // A move onto a corner of three planes wins over one onto an edge.
    for onto_corner in [false, true] {
        for &(vertex, sample, _) in moves.iter().filter(|(_, _, is_corner)| *is_corner == onto_corner) {
            contour.samples[vertex as usize] = sample;
        }
    }
    let distance = |a: Vec3, b: Vec3| projector.distance(a.midpoint(b));
    contour.into_surface(projector, |quad| {
        let is_smooth = quad.iter().all(|sample| sample.normal.dot(quad[0].normal) > 0.98);
        let gain = || distance(quad[1].point, quad[3].point) - distance(quad[0].point, quad[2].point);
        match (!is_smooth).then(gain).filter(|gain| gain.abs() > ON_SOURCE * projector.grid.voxel) {
            Some(gain) => gain > 0.0,
            None => fuller_diagonal(quad),
        }
    })
}

/// If the quad straddles a sharp edge or corner: the vertex nearest to it, its sample there, and whether it
/// is a corner.
fn sharp_move(projector: &Projector, samples: &[Sample], quad: &[u32; 4]) -> Option<(u32, Sample, bool)> {
    let mut planes: Vec<Sample> = Vec::new();
    let first = samples[quad[0] as usize];
    let others = quad[1..].iter().map(|&vertex| samples[vertex as usize]);
    for sample in others.filter(|sample| sample.normal.dot(first.normal).abs() < SHARP) {
        if planes.iter().all(|plane| plane.normal.dot(sample.normal).abs() < SHARP) {
            planes.push(sample);
        }
    }
    let second = *planes.first()?;
    let along = first.normal.cross(second.normal).normalize();
    let third = planes.get(1).filter(|plane| plane.normal.dot(along).abs() > 0.5);
    let target = |from: Vec3| {
        let rows = [first, second, third.copied().unwrap_or(Sample { point: from, normal: along })];
        let heights = Vec3::from(rows.map(|plane| plane.normal.dot(plane.point - from)));
        from + Mat3::from_cols(rows[0].normal, rows[1].normal, rows[2].normal).transpose().inverse() * heights
    };
    let moves = quad
        .map(|vertex| (vertex, samples[vertex as usize].point))
        .map(|(vertex, from)| (vertex, from, target(from)));
    let (vertex, from, point) =
        moves.into_iter().min_by(|a, b| a.1.distance(a.2).total_cmp(&b.1.distance(b.2)))?;

    let voxel = projector.grid.voxel;
    let is_real = from.distance(point) < FURTHEST * voxel
        && projector.distance(point) < projector.distance(from) + ON_SOURCE * voxel;
    // The old normal stays, so that vertices that move to one point are still lifted apart.
    is_real.then_some((vertex, Sample { point, ..samples[vertex as usize] }, third.is_some()))
}
