//! Cuts away the parts of triangles that their alpha makes invisible, so that a leaf is not its whole card.

use glam::Vec3;
use meshkiln_geometry::TriangleMesh;
use meshkiln_kernels::{FAINT, Hit, Surfaces};
use rayon::prelude::*;

use crate::PackedModel;

/// The finest cut, as a share of the model's size.
const FINEST: f32 = 1.0 / 300.0;
/// Cuts grow coarser to keep the number of pieces near this.
const MOST_PIECES: f32 = 6e5;

impl PackedModel {
    /// What can be seen of each triangle of the flat mesh that is `chosen`, cut along its alpha, with its index.
    pub fn visible_pieces(&self, chosen: impl Fn(usize) -> bool) -> Vec<(TriangleMesh, usize)> {
        let (surfaces, order) = (self.surfaces(), self.tracer().order());
        let triangles = surfaces.bvh.triangles;
        let candidates: Vec<usize> =
            (0..triangles.len()).filter(|&place| chosen(order[place] as usize)).collect();
        let area: f32 =
            candidates.iter().map(|&triangle| triangles[triangle].area_normal().length() / 2.0).sum();
        let step = (FINEST * self.tracer().bounds().size()).max((6.0 * area / MOST_PIECES).sqrt());
        let cut = |&triangle: &usize| {
            let mut cutter = Cutter { surfaces: &surfaces, triangle, step, kept: Vec::new() };
            let corners = if cutter.cut(Vec3::AXES, 0) { &Vec3::AXES[..] } else { &cutter.kept };
            let positions: Vec<Vec3> =
                corners.iter().map(|&weights| triangles[triangle].point(weights).into()).collect();
            let triangles = (0..positions.len() as u32 / 3).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect();
            (!positions.is_empty())
                .then_some((TriangleMesh { positions, triangles }, order[triangle] as usize))
        };
        candidates.par_iter().filter_map(cut).collect()
    }
}

struct Cutter<'a> {
    surfaces: &'a Surfaces<'a>,
    triangle: usize,
    step: f32,
    /// The corners of the visible pieces, as weights of the triangle's own.
    kept: Vec<Vec3>,
}

impl Cutter<'_> {
    /// Halves `piece` until it is small. Returns true if all of it is visible; otherwise keeps what is.
    fn cut(&mut self, piece: [Vec3; 3], depth: u32) -> bool {
        let [a, b, c] = piece.map(|weights| self.surfaces.bvh.triangles[self.triangle].point(weights));
        let lengths = Vec3::new(a.distance(b), b.distance(c), c.distance(a));
        if lengths.max_element() <= self.step || depth == 24 {
            let weights = (piece[0] + piece[1] + piece[2]) / 3.0;
            let hit = Hit { weights, triangle: self.triangle as u32, ..Hit::none(0.0) };
            return self.surfaces.base_colour(&mut self.surfaces.place(&hit, 0.0)).w >= FAINT;
        }
        let [from, to, apex] = [0, 1, 2].map(|turn| piece[(lengths.max_position() + turn) % 3]);
        let halves = [[from, from.midpoint(to), apex], [from.midpoint(to), to, apex]];
        let whole = halves.map(|half| self.cut(half, depth + 1));
        if whole[0] != whole[1] {
            self.kept.extend(halves[usize::from(whole[1])]);
        }
        whole == [true; 2]
    }
}
