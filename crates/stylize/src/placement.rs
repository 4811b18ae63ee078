//! Where samples go: the placements that follow the mesh, and its edges.

use glam::Vec3;
use meshkiln_geometry::Progress;
use meshkiln_geometry::topology::{next, number_distinct, position_key};
use rayon::prelude::*;

use crate::surface::Spot;
use crate::{Error, GRAIN, Sample, Surface};

/// Where samples go. None goes where the material is cut out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// At each distinct position of a vertex, with the mean of the normals there.
    Vertices,
    /// At the centre of each triangle, with that triangle's own normal.
    Centres,
    /// At the centres of the equal triangles that dividing each edge into this many gives.
    Pattern(u32),
    /// This many, each anywhere with equal chance by area. Any first part of them is as good a sample.
    Random(usize),
    /// This many, at random but keeping their distance.
    BlueNoise(usize),
}

/// The weights of the centre of piece `index` of a triangle whose edges are divided into `divisions`.
fn piece_centre(index: u32, divisions: u32) -> Vec3 {
    // The pieces pair up into the cells of a square, whose far half folds back onto the near one.
    let (column, row) = (index % divisions, index / divisions);
    let [u, v] = [column, row].map(|cell| (cell as f32 + 1.0 / 3.0) / divisions as f32);
    let [u, v] = if column + row < divisions { [u, v] } else { [1.0 - u, 1.0 - v] };
    Vec3::new(1.0 - u - v, u, v)
}

impl Surface<'_> {
    /// The samples of a placement, and the area of surface that they stand for.
    pub fn samples(
        &self,
        placement: Placement,
        seed: u64,
        progress: &Progress,
    ) -> Result<(Vec<Sample>, f64), Error> {
        let (samples, tried) = match placement {
            Placement::Random(count) => return self.random(count, seed, progress),
            Placement::BlueNoise(count) => return self.blue_noise(count, seed, progress),
            Placement::Vertices => self.at_vertices(),
            Placement::Centres => self.in_pattern(1, true),
            Placement::Pattern(divisions) => self.in_pattern(divisions, false),
        };
        progress.report("sample", 1.0)?;
        let area = self.area() * samples.len() as f64 / tried as f64;
        if samples.is_empty() { Err(Error::CutOut) } else { Ok((samples, area)) }
    }

    /// Each edge once, however many triangles share it and whatever seams run along it, and the samples at the ends.
    pub fn edges(&self) -> (Vec<Sample>, Vec<[u32; 2]>) {
        let (places, _) = number_distinct(self.mesh().positions.iter().copied().map(position_key));
        let vertices = self.mesh().triangles.as_flattened();
        let key = |corner: u32| {
            let [from, to] = [corner, next(corner)].map(|end| places[vertices[end as usize] as usize]);
            u64::from(from.min(to)) << 32 | u64::from(from.max(to))
        };
        let mut edges = Vec::from_iter(self.corners().map(|corner| (key(corner), corner)));
        edges.par_sort_unstable();
        edges.dedup_by_key(|(key, _)| *key);
        edges.retain(|&(key, _)| key >> 32 != key & u64::from(u32::MAX));
        let ends = Vec::from_iter(edges.iter().flat_map(|&(_, corner)| [corner, next(corner)]));
        let (indices, firsts) = number_distinct(ends.iter().map(|&corner| vertices[corner as usize]));
        let sample = |&first: &u32| self.sample_at(at_corner(ends[first as usize]), None);
        (firsts.par_iter().with_min_len(GRAIN).map(sample).collect(), indices.as_chunks().0.to_vec())
    }

    fn corners(&self) -> impl Iterator<Item = u32> {
        self.triangles.iter().flat_map(|&triangle| 3 * triangle..3 * triangle + 3)
    }

    fn at_vertices(&self) -> (Vec<Sample>, usize) {
        let (mesh, corners) = (self.mesh(), Vec::from_iter(self.corners()));
        let vertex = |corner: u32| mesh.triangles.as_flattened()[corner as usize] as usize;
        let (places, firsts) =
            number_distinct(corners.iter().map(|&corner| position_key(mesh.positions[vertex(corner)])));
        let mut normals = vec![Vec3::ZERO; firsts.len()];
        for (&corner, place) in corners.iter().zip(places) {
            let ([a, b, c], at) = (mesh.corners(corner as usize / 3), corner as usize % 3);
            let (face, [from, to]) =
                ((b - a).cross(c - a), [[b - a, c - a], [c - b, a - b], [a - c, b - c]][at]);
            let own = self.flat.normals.get(vertex(corner)).copied().unwrap_or_default();
            normals[place as usize] +=
                own.normalize_or(face.normalize_or_zero()) * face.length().atan2(from.dot(to));
        }
        let sample = |(&first, normal): (&u32, Vec3)| {
            let spot = at_corner(corners[first as usize]);
            // The two sides of a sheet cancel, and then either will do.
            (!self.is_cut_out(spot))
                .then(|| self.sample_at(spot, Some(normal).filter(|it| it.length() > 1e-3)))
        };
        (firsts.par_iter().zip(normals).with_min_len(GRAIN).filter_map(sample).collect(), firsts.len())
    }

    fn in_pattern(&self, divisions: u32, is_flat: bool) -> (Vec<Sample>, usize) {
        let pieces = (divisions * divisions) as usize;
        let sample = |index: usize| {
            let triangle = self.triangles[index / pieces];
            let spot = Spot { triangle, weights: piece_centre((index % pieces) as u32, divisions) };
            let normal = is_flat.then(|| self.mesh().area_normal(triangle as usize));
            (!self.is_cut_out(spot)).then(|| self.sample_at(spot, normal))
        };
        let count = self.triangles.len() * pieces;
        ((0..count).into_par_iter().with_min_len(GRAIN).filter_map(sample).collect(), count)
    }
}

fn at_corner(corner: u32) -> Spot {
    Spot { triangle: corner / 3, weights: Vec3::AXES[corner as usize % 3] }
}
