//! The input, welded, cut apart into oriented manifolds, and scaled to an area of one.

use glam::{DVec2, Vec3};
use meshkiln_geometry::{TriangleMesh, topology};
use rayon::prelude::*;

/// No triangle is flattened thinner than this, or `f32` UVs could not tell its sides apart.
pub const LEAST_HEIGHT: f64 = 2e-5;
/// Nor thinner than this share of its length, which keeps the flattening well-conditioned.
const LEAST_ASPECT: f64 = 3e-3;

pub struct Connected {
    /// For each triangle, its index in the input. Those with two corners in one place are left out.
    pub originals: Vec<u32>,
    pub twins: Vec<u32>,
    /// Each corner's vertex. A vertex has a single fan of triangles.
    pub corners: Vec<u32>,
    pub vertex_count: usize,
    pub triangles: Vec<Shape>,
}

pub struct Shape {
    /// The corners in the triangle's own plane, counter-clockwise.
    pub points: [DVec2; 3],
    pub normal: Vec3,
    /// The true area, which is less than that of `points` for a sliver.
    pub area: f32,
    /// The true angle at each corner.
    pub angles: [f32; 3],
}

impl Connected {
    pub fn new(input: &TriangleMesh) -> Option<Self> {
        let mut mesh = topology::weld(input);
        let is_triangle = |&[a, b, c]: &[u32; 3]| a != b && b != c && c != a;
        let originals =
            (0..).zip(&mesh.triangles).filter(|(_, corners)| is_triangle(corners)).map(|(index, _)| index);
        let originals: Vec<u32> = originals.collect();
        mesh.triangles.retain(is_triangle);

        let corners_of = |triangle: usize| mesh.corners(triangle).map(|corner| corner.as_dvec3());
        let area = |[a, b, c]: [glam::DVec3; 3]| (b - a).cross(c - a).length() / 2.0;
        let scale = (0..mesh.triangles.len()).map(corners_of).map(area).sum::<f64>().sqrt().recip();
        if !scale.is_normal() {
            return None;
        }
        let shape = |triangle: usize| Shape::new(corners_of(triangle).map(|corner| corner * scale));
        let triangles = (0..mesh.triangles.len()).into_par_iter().with_min_len(4096).map(shape).collect();
        let twins = topology::smoothest_twins(&mesh);
        let (vertex_count, corners) = topology::fans(&twins, |_, _| true);
        Some(Self { originals, twins, corners, vertex_count, triangles })
    }

    /// A half-edge in its triangle's own plane.
    #[inline]
    pub fn side(&self, edge: u32) -> DVec2 {
        let points = &self.triangles[edge as usize / 3].points;
        points[topology::next(edge) as usize % 3] - points[edge as usize % 3]
    }
}

impl Shape {
    fn new(corners: [glam::DVec3; 3]) -> Self {
        let sides = [0, 1, 2].map(|i| corners[(i + 1) % 3] - corners[i]);
        let normal = sides[0].cross(sides[1]);
        let (twice_area, lengths) = (normal.length(), glam::DVec3::from(sides.map(|side| side.length())));
        let (base, length) = (lengths.max_position(), lengths.max_element());
        let along = -sides[base].dot(sides[(base + 2) % 3]) / (length * length);
        let width = length.max(LEAST_HEIGHT);
        let height = (twice_area / length).max(LEAST_HEIGHT).max(LEAST_ASPECT * length);
        let mut points = [DVec2::ZERO, DVec2::new(width, 0.0), DVec2::new(along * width, height)];
        points.rotate_right(base);
        Self {
            points,
            normal: normal.normalize_or_zero().as_vec3(),
            area: (twice_area / 2.0).max(1e-15) as f32,
            angles: [0, 1, 2].map(|i| (twice_area as f32).atan2(-sides[i].dot(sides[(i + 2) % 3]) as f32)),
        }
    }
}
