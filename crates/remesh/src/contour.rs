//! The faces between solid and empty voxels, with their corners projected onto the source.

use std::ops::Range;

use glam::{UVec3, Vec3};
use meshkiln_compute::with_simd;
use meshkiln_geometry::TriangleMesh;
use meshkiln_kernels::MISS;
use meshkiln_simplify::Surface;
use rayon::prelude::*;

use crate::planes;
use crate::project::{Projector, Sample};

/// Rows that one task projects. A wall puts all its corners in one plane.
const BAND: usize = 64;

/// The surface corners at one z.
struct Plane {
    /// Where each row starts in the other lists, and last where the last one ends.
    row_starts: Vec<u32>,
    /// The x and the pattern of each corner.
    corners: Vec<(u16, u8)>,
    samples: Vec<Sample>,
}

/// The contour of some slices. Vertices are in order of z, y and x, and include all of both outer planes.
pub struct Contour {
    pub samples: Vec<Sample>,
    /// Counter-clockwise seen from outside.
    pub quads: Vec<[u32; 4]>,
}

impl Plane {
    fn new(projector: &Projector, z: u32) -> Self {
        let mut plane = Self { row_starts: vec![0], corners: Vec::new(), samples: Vec::new() };
        // One row more than there are, so that every row has one after it.
        for y in 0..projector.grid.size.y + 2 {
            projector.voxels.for_each_corner(y, z, |x, pattern| plane.corners.push((x as u16, pattern)));
            plane.row_starts.push(plane.corners.len() as u32);
        }
        let project = |(band, rows): (usize, &[u32])| {
            let (mut samples, mut guess) = (Vec::new(), MISS);
            with_simd(
                #[inline(always)]
                || {
                    for (y, &start) in (band * BAND..).zip(rows) {
                        for &(x, pattern) in &plane.corners[start as usize..plane.row_starts[y + 1] as usize]
                        {
                            samples.push(projector.project(
                                UVec3::new(x.into(), y as u32, z),
                                pattern,
                                &mut guess,
                            ));
                        }
                    }
                },
            );
            samples
        };
        let rows = &plane.row_starts[..plane.row_starts.len() - 1];
        plane.samples = rows.par_chunks(BAND).enumerate().map(project).collect::<Vec<_>>().concat();
        plane
    }

    /// The faces whose lowest corner is in this plane. `firsts` are the first vertices of it and of `next`.
    fn quads(&self, next: &Self, firsts: [u32; 2]) -> Vec<[u32; 4]> {
        let mut quads = Vec::with_capacity(self.corners.len());
        for y in 0..self.row_starts.len() - 2 {
            let mut cursors = [self.row_starts[y + 1], next.row_starts[y], next.row_starts[y + 1]];
            for index in self.row_starts[y]..self.row_starts[y + 1] {
                let (x, pattern) = self.corners[index as usize];
                // The vertex at this x, one step on in y (0), in z (1) or in both (2).
                let mut beside = |row: usize| {
                    let (plane, first) = if row == 0 { (self, firsts[0]) } else { (next, firsts[1]) };
                    while plane.corners[cursors[row] as usize].0 < x {
                        cursors[row] += 1;
                    }
                    first + cursors[row]
                };
                let (own, solid) = (firsts[0] + index, pattern >> 7 == 1);
                for axis in (0..3).filter(|axis| (pattern >> (7 - (1 << axis)) & 1 == 1) != solid) {
                    let [a, b, c, d] = match axis {
                        0 => [own, beside(0), beside(2), beside(1)],
                        1 => [own, beside(1), beside(1) + 1, own + 1],
                        _ => [own, own + 1, beside(0) + 1, beside(0)],
                    };
                    quads.push(if solid { [a, d, c, b] } else { [a, b, c, d] });
                }
            }
        }
        quads
    }
}

impl Contour {
    pub fn new(projector: &Projector, slices: Range<u32>) -> Self {
        let planes: Vec<Plane> =
            (slices.start..=slices.end).into_par_iter().map(|z| Plane::new(projector, z)).collect();
        let mut firsts = vec![0];
        planes.iter().for_each(|plane| firsts.push(firsts[firsts.len() - 1] + plane.corners.len() as u32));
        let quads_at = |z: usize| planes[z].quads(&planes[z + 1], [firsts[z], firsts[z + 1]]);
        let quads: Vec<_> = (0..slices.len()).into_par_iter().map(quads_at).collect();
        Self { quads: quads.concat(), samples: planes.into_iter().flat_map(|plane| plane.samples).collect() }
    }

    /// Splits each quad along the diagonal from its first corner if `first_diagonal` says so for its
    /// samples, and else along the other.
    pub fn into_surface(
        self,
        projector: &Projector,
        first_diagonal: impl Fn([Sample; 4]) -> bool + Sync,
    ) -> Surface {
        let split = |&[a, b, c, d]: &[u32; 4]| {
            let samples = [a, b, c, d].map(|vertex| self.samples[vertex as usize]);
            let lifted = samples.map(|sample| Sample { point: projector.lifted(&sample), ..sample });
            if first_diagonal(lifted) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
        };
        let triangles =
            self.quads.par_iter().with_min_len(1 << 14).map(split).collect::<Vec<_>>().into_flattened();
        Surface {
            mesh: TriangleMesh {
                positions: self.samples.iter().map(|sample| projector.lifted(sample)).collect(),
                triangles,
            },
            quadrics: planes::quadrics(&self, projector.grid.voxel),
            detail: projector.grid.voxel,
            keeps_cavities: false,
        }
    }
}

/// Whether the diagonal from the first corner gives the fuller and less folded pair of triangles.
pub fn fuller_diagonal(quad: [Sample; 4]) -> bool {
    let outward: Vec3 = quad.iter().map(|sample| sample.normal).sum();
    let [a, b, c, d] = quad.map(|sample| sample.point);
    let area = |p: Vec3, q: Vec3, r: Vec3| (q - p).cross(r - p).dot(outward);
    area(a, b, c).min(area(a, c, d)) >= area(a, b, d).min(area(b, c, d))
}
