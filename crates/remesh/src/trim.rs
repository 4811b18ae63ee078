//! Takes off a surface what is not wanted: floating specks, or the backs of its sheets.

use glam::Vec3;
use meshkiln_geometry::bvh::Bvh;
use meshkiln_geometry::topology::{NONE, twins};
use meshkiln_geometry::{Bounds, DisjointSets, Piece, pieces};
use meshkiln_kernels::{MISS, Ray};
use meshkiln_simplify::Surface;
use meshkiln_trace::Tracer;
use rayon::prelude::*;

/// A speck is smaller than this share of the largest piece, and further than its own size from anything else.
const SPECK: f32 = 0.01;
/// The most area that all specks may have, as a share of the whole. More is not dirt, but the model's nature.
const ALL_SPECKS: f64 = 0.02;
/// In voxels: a patch of front or back with less area than this goes with what surrounds it.
const LEAST_PATCH: f32 = 60.0;

/// Removes the floating specks of `surface` that have no point at a `protected` place, and returns their number.
pub fn drop_specks(surface: &mut Surface, protected: impl Fn(Vec3) -> bool) -> usize {
    let pieces = pieces(&surface.mesh);
    let largest = pieces.iter().map(|piece| piece.bounds.size()).fold(0.0, f32::max);
    let is_small = |piece: &&Piece| {
        piece.bounds.size() < SPECK * largest && !protected(surface.mesh.centre(piece.triangles[0] as usize))
    };
    let mut specks: Vec<&Piece> = pieces.iter().filter(is_small).collect();
    if specks.is_empty() {
        return 0;
    }
    let mut is_speck = vec![false; surface.mesh.triangles.len()];
    specks.iter().flat_map(|piece| &piece.triangles).for_each(|&triangle| is_speck[triangle as usize] = true);
    let room = |piece: &Piece| 1.5 * piece.bounds.size();
    let around = Bvh::new(specks.len(), 1, |index| {
        Bounds::of([-1.0, 1.0].map(|sign| specks[index].bounds.centre() + sign * room(specks[index])))
    });
    let is_near = |(triangle, is_speck): (usize, &bool)| {
        !is_speck && around.any_near(Bounds::of(surface.mesh.corners(triangle)), |_| true)
    };
    let is_near: Vec<bool> = is_speck.par_iter().enumerate().with_min_len(1 << 12).map(is_near).collect();
    let rest = Tracer::new(&surface.mesh.subset(|triangle| is_near[triangle]));
    specks.retain(|piece| rest.distance(piece.bounds.centre()) > room(piece));
    if specks.is_empty()
        || specks.iter().map(|piece| piece.area).sum::<f64>()
            > ALL_SPECKS * pieces.iter().map(|piece| piece.area).sum::<f64>()
    {
        return 0;
    }
    is_speck.fill(false);
    specks.iter().flat_map(|piece| &piece.triangles).for_each(|&triangle| is_speck[triangle as usize] = true);
    surface.retain_pieces(|triangle| !is_speck[triangle]);
    specks.len()
}

/// `surface` without the backs and rims of walls that stand for a sheet of `source` and are `thickness` thick.
pub fn single_sided(surface: &Surface, source: &Tracer, thickness: f32) -> Surface {
    let (mesh, own) = (&surface.mesh, Tracer::new(&surface.mesh));
    let is_back = |triangle: usize| {
        let (centre, normal) = (mesh.centre(triangle), mesh.area_normal(triangle).normalize_or_zero());
        let hit = source.bvh().closest(centre, f32::MAX, MISS);
        let front = source.bvh().triangles[hit.triangle as usize].area_normal().normalize_or_zero();
        let inward = Ray {
            origin: centre,
            near: 0.02 * thickness,
            direction: -normal,
            far: 2.0 * thickness + 0.5 * surface.detail,
        };
        match front.dot(normal.into()) {
            0.3.. => false,
            -0.3.. => hit.weights.min_element() == 0.0 && hit.distance < thickness,
            _ => own.bvh().trace(&inward, 0.0).triangle != MISS,
        }
    };
    let mut backs: Vec<bool> = (0..mesh.triangles.len()).into_par_iter().map(is_back).collect();
    let twins = twins(&mesh.triangles, mesh.positions.len());
    for side in [true, false] {
        let mut patches = DisjointSets::new(backs.len());
        let joined = (0..)
            .zip(&twins)
            .filter(|&(edge, &twin)| twin != NONE && backs[edge as usize / 3] == backs[twin as usize / 3]);
        joined.for_each(|(edge, twin): (u32, _)| patches.join(edge / 3, twin / 3));
        let (count, labels) = patches.into_labels();
        let mut areas = vec![0.0; count];
        labels.iter().enumerate().for_each(|(triangle, &patch)| {
            areas[patch as usize] += mesh.area_normal(triangle).length() / 2.0
        });
        let least = (LEAST_PATCH * surface.detail.powi(2)).min(areas.iter().sum::<f32>() / 20.0);
        backs
            .iter_mut()
            .zip(labels)
            .filter(|(back, patch)| **back == side && areas[*patch as usize] < least)
            .for_each(|(back, _)| *back = !side);
    }
    surface.retain(|triangle| !backs[triangle])
}
