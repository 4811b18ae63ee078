//! Polygons and strips as triangles.

use earcut::Earcut;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

/// The triangles of a strip, all wound alike, without the empty ones that join its pieces.
pub(crate) fn strip(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let triangles = indices.windows(3).enumerate().map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]]);
    triangles.filter(|&[a, b, c]| a != b && b != c && c != a)
}

/// Faces whose vertices' positions may not be known yet.
///
/// Each is stored as a fan, which is right for nearly all; the concave ones are cut again at the end.
#[derive(Default)]
pub(crate) struct Polygons {
    triangles: Vec<[u32; 3]>,
    /// The first triangle and the number of triangles of each fan of more than one.
    fans: Vec<(usize, usize)>,
}

/// Marks a triangle that a polygon turned out not to need.
const SPARE: [u32; 3] = [u32::MAX; 3];

impl Polygons {
    /// Adds a face. One with fewer than three corners adds nothing.
    #[inline]
    pub fn push(&mut self, corners: &[u32]) {
        match *corners {
            [a, b, c] => self.triangles.push([a, b, c]),
            [hub, _, _, ..] => {
                self.fans.push((self.triangles.len(), corners.len() - 2));
                self.triangles.extend(corners[1..].windows(2).map(|edge| [hub, edge[0], edge[1]]));
            }
            _ => {}
        }
    }

    pub fn push_triangles(&mut self, triangles: impl ParallelIterator<Item = [u32; 3]>) {
        self.triangles.par_extend(triangles);
    }

    pub fn append(&mut self, other: &Self) {
        let first = self.triangles.len();
        self.fans.extend(other.fans.iter().map(|&(start, count)| (first + start, count)));
        self.triangles.extend_from_slice(&other.triangles);
    }

    pub fn reserve(&mut self, faces: usize) {
        self.triangles.reserve(faces);
    }

    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    /// Three indices a triangle. Every index must be within `positions`.
    pub fn triangulate(mut self, positions: &[Vec3]) -> Vec<u32> {
        let recut = |&(start, count): &(usize, usize)| {
            Some((start, recut(&self.triangles[start..][..count], positions)?))
        };
        let concave: Vec<_> = self.fans.par_iter().with_min_len(1 << 12).filter_map(recut).collect();
        for (start, triangles) in &concave {
            self.triangles[*start..][..triangles.len()].copy_from_slice(triangles);
        }
        if !concave.is_empty() {
            self.triangles.retain(|&triangle| triangle != SPARE);
        }
        self.triangles.into_flattened()
    }
}

/// As many triangles as `fan` has, in place of it, if it folds over itself.
fn recut(fan: &[[u32; 3]], positions: &[Vec3]) -> Option<Vec<[u32; 3]>> {
    let point =
        |vertex: u32| positions[vertex as usize].as_dvec3() - positions[fan[0][0] as usize].as_dvec3();
    let area = |&[a, b, c]: &[u32; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let normal = fan.iter().map(area).sum::<DVec3>().try_normalize()?;
    if fan.iter().all(|triangle| area(triangle).dot(normal) > 0.0) {
        return None;
    }
    let corners: Vec<u32> =
        fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2])).collect();
    // Dropping an axis, unlike rotating, keeps the points that are in line exactly so.
    let axis = normal.abs().max_position();
    let flat = corners.iter().map(|&vertex| [1, 2].map(|step| point(vertex)[(axis + step) % 3]));
    let mut cut: Vec<usize> = Vec::new();
    Earcut::new().earcut(flat, &[], &mut cut);
    let mut triangles: Vec<[u32; 3]> =
        cut.as_chunks::<3>().0.iter().map(|cut| cut.map(|i| corners[i])).collect();
    if triangles.iter().map(area).sum::<DVec3>().dot(normal) < 0.0 {
        triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    (!triangles.is_empty()).then(|| {
        triangles.resize(fan.len(), SPARE);
        triangles
    })
}
