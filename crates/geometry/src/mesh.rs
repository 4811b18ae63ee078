use glam::Vec3;
use rayon::prelude::*;

use crate::Bounds;

/// Positions and counter-clockwise triangles, with no promise about how they connect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TriangleMesh {
    /// One position a vertex.
    pub positions: Vec<Vec3>,
    /// Three indices into `positions` a triangle.
    pub triangles: Vec<[u32; 3]>,
}

impl TriangleMesh {
    /// The three positions of a triangle.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        let [a, b, c] = self.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// The normal of a triangle, as long as twice its area.
    #[inline]
    pub fn area_normal(&self, triangle: usize) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    /// The box around the triangles. Vertices that no triangle uses do not count.
    pub fn bounds(&self) -> Bounds {
        (0..self.triangles.len())
            .into_par_iter()
            .with_min_len(1 << 14)
            .map(|triangle| Bounds::of(self.corners(triangle)))
            .reduce(|| Bounds::EMPTY, Bounds::union)
    }

    /// Adds the triangles of `other`.
    pub fn append(&mut self, other: &Self) {
        let first = self.positions.len() as u32;
        self.positions.extend(&other.positions);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
    }
}
