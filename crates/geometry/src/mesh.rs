use glam::Vec3;
use rayon::prelude::*;

use crate::{Bounds, R2_STEP};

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

    /// The triangles that are `kept`, on the vertices that they use.
    pub fn subset(&self, kept: impl Fn(usize) -> bool) -> Self {
        self.select((0..self.triangles.len()).filter(|&index| kept(index)))
    }

    /// These triangles, on the vertices that they use.
    pub fn select(&self, triangles: impl Iterator<Item = usize>) -> Self {
        let mut triangles: Vec<_> = triangles.map(|index| self.triangles[index]).collect();
        let vertices = crate::topology::compact(&mut triangles, self.positions.len());
        Self {
            positions: vertices.iter().map(|&vertex| self.positions[vertex as usize]).collect(),
            triangles,
        }
    }

    /// The point of a triangle where its corners have these weights.
    #[inline]
    pub fn point(&self, triangle: usize, weights: Vec3) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        a * weights.x + b * weights.y + c * weights.z
    }

    /// The middle of a triangle.
    #[inline]
    pub fn centre(&self, triangle: usize) -> Vec3 {
        self.point(triangle, Vec3::splat(1.0 / 3.0))
    }

    /// `count` points spread by area over some triangles, each as its triangle and its corners' weights.
    pub fn spread(&self, triangles: impl Iterator<Item = usize> + Clone, count: usize) -> Vec<(usize, Vec3)> {
        let area = |triangle: usize| f64::from(self.area_normal(triangle).length());
        let (step, mut sum, mut points) =
            (triangles.clone().map(area).sum::<f64>() / count as f64, 0.0, Vec::new());
        for triangle in triangles {
            sum += area(triangle);
            while (points.len() as f64 + 0.5) * step < sum {
                let u = (R2_STEP * points.len() as f64 + 0.5).fract().as_vec2();
                points.push((
                    triangle,
                    Vec3::new(1.0 - u.x.sqrt(), u.x.sqrt() * u.y, u.x.sqrt() * (1.0 - u.y)),
                ));
            }
        }
        points
    }

    /// Adds the triangles of `other`.
    pub fn append(&mut self, other: &Self) {
        let first = self.positions.len() as u32;
        self.positions.extend(&other.positions);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
    }
}
