//! Draws triangles into a dense cube of 64 voxels a side.

use glam::{UVec3, Vec3, Vec3A, Vec3Swizzles};
use meshkiln_voxel::{Builder, Cube};

use crate::clip::Clipper;
use crate::sparse::{Job, Paint};

pub(crate) const TILE_LEVEL: u32 = 3;
const VOXELS: usize = 1 << (6 * TILE_LEVEL);

/// What a step along x adds to a voxel's place in Morton order. One along y adds four times that, and z sixteen.
fn spread(x: u32) -> usize {
    (x & 3 | (x & 12) << 4 | (x & 48) << 8) as usize
}

/// A thread's scratch memory, in Morton order. Between tiles, no bit is set.
pub(crate) struct Tile {
    bricks: Vec<u64>,
    /// For each voxel that is set, how far its triangle counts as being, and that triangle's place in `facets`.
    owners: Vec<(f32, u32)>,
    facets: Vec<Facet>,
}

/// A triangle, relative to a tile's corner.
struct Facet {
    triangle: u32,
    origin: Vec3A,
    edges: [Vec3A; 2],
    /// The gradients of the second and the third corner's weight.
    gradients: [Vec3A; 2],
}

impl Facet {
    fn new(triangle: u32, [a, b, c]: [Vec3A; 3]) -> Self {
        let (edges, normal) = ([b - a, c - a], (b - a).cross(c - a));
        let per_area = normal / normal.length_squared().max(1e-30);
        Self { triangle, origin: a, edges, gradients: [edges[1].cross(per_area), per_area.cross(edges[0])] }
    }

    /// The weights of the point of the triangle that is nearest to `point`, and the square of their distance.
    #[inline]
    fn nearest(&self, point: Vec3A) -> (Vec3, f32) {
        let (offset, [ab, ac]) = (point - self.origin, self.edges);
        let [mut v, mut w] = self.gradients.map(|gradient| gradient.dot(offset));
        if v < 0.0 || w < 0.0 || v + w > 1.0 {
            let along = |from: Vec3A, edge: Vec3A| {
                (from.dot(edge) / edge.length_squared().max(1e-30)).clamp(0.0, 1.0)
            };
            let across = along(offset - ab, ac - ab);
            let mut least = f32::MAX;
            for candidate in [(along(offset, ab), 0.0), (0.0, along(offset, ac)), (1.0 - across, across)] {
                let squared = offset.distance_squared(ab * candidate.0 + ac * candidate.1);
                (least, (v, w)) = if squared < least { (squared, candidate) } else { (least, (v, w)) };
            }
        }
        (Vec3::new(1.0 - v - w, v, w), offset.distance_squared(ab * v + ac * w))
    }

    /// Whether the triangle meets the diamond between the centres of a voxel's faces, as seen along each axis, and
    /// its plane passes between two of those centres.
    fn is_in_thin_surface(&self, centre: Vec3A, margin: f32) -> bool {
        let (offset, [ab, ac]) = (centre - self.origin, self.edges);
        let (normal, reach) = (ab.cross(ac), 0.5 + margin);
        let is_within = |(from, edge): (Vec3A, Vec3A)| {
            let inwards = edge.cross(from) * normal.signum();
            (inwards + edge.yzx().abs().max(edge.zxy().abs()) * reach).min_element() >= 0.0
        };
        normal.dot(offset).abs() <= reach * normal.abs().max_element()
            && [(offset, ab), (offset - ab, ac - ab), (offset, -ac)].into_iter().all(is_within)
    }
}

impl Tile {
    pub fn new(has_attributes: bool) -> Self {
        let owners = vec![(0.0, 0); if has_attributes { VOXELS } else { 0 }];
        Self { bricks: vec![0; VOXELS / 64], owners, facets: Vec::new() }
    }

    /// Tells `builder` what `triangles` fill of `cube`, which is no larger than a tile.
    pub fn describe(
        &mut self,
        job: &Job<impl Paint>,
        builder: &mut Builder,
        cube: Cube,
        triangles: &[u32],
    ) -> bool {
        self.facets.clear();
        triangles.iter().for_each(|&triangle| self.draw(job, cube, triangle));
        self.hand_over(job, builder, Cube { corner: UVec3::ZERO, ..cube }, 0)
    }

    fn draw(&mut self, job: &Job<impl Paint>, cube: Cube, triangle: u32) {
        let corners = job.mesh.corners(triangle as usize).map(|corner| corner - cube.corner.as_vec3());
        let (facet, owner) = (Facet::new(triangle, corners.map(Vec3A::from)), self.facets.len() as u32);
        // Slices lie as nearly in the triangle's plane as they can, and runs are then as long as can be.
        let steepness = facet.edges[0].cross(facet.edges[1]).abs();
        let slices = steepness.max_position();
        let [next, last] = [(slices + 1) % 3, (slices + 2) % 3];
        let axes =
            if steepness[next] <= steepness[last] { [next, last, slices] } else { [last, next, slices] };
        let extent = (job.size - cube.corner).min(UVec3::splat(cube.side()));
        let clipper =
            Clipper { start: UVec3::ZERO, end: axes.map(|axis| extent[axis]).into(), margin: job.margin };
        let turned = corners.map(|corner| Vec3::from(axes.map(|axis| corner[axis])));
        let (has_alpha, steps) = (job.paint.has_alpha(triangle), axes.map(|axis| Vec3A::AXES[axis]));

        clipper.for_each_run(turned, |run, y, z| {
            let row = spread(y) << (2 * axes[1]) | spread(z) << (2 * axes[2]);
            let row_centre = steps[1] * y as f32 + steps[2] * z as f32 + 0.5;
            for x in run {
                let (place, centre) = (row | spread(x) << (2 * axes[0]), row_centre + steps[0] * x as f32);
                if job.is_thin && !facet.is_in_thin_surface(centre, job.margin) {
                    continue;
                }
                let (brick, bit) = (&mut self.bricks[place / 64], 1 << (place % 64));
                if job.has_attributes || has_alpha {
                    let (weights, mut distance) = facet.nearest(centre);
                    if has_alpha {
                        // A decal hides the surface that it lies on, and a faint veil does not.
                        match job.paint.alpha(triangle, weights) {
                            0.0 => continue,
                            0.5.. => distance -= 0.25,
                            _ => distance += 4.0,
                        }
                    }
                    if job.has_attributes && (*brick & bit == 0 || distance < self.owners[place].0) {
                        self.owners[place] = (distance, owner);
                    }
                }
                *brick |= bit;
            }
        });
        self.facets.push(facet);
    }

    /// Describes and clears the cube of the tile that is the `index`th of its level.
    fn hand_over(&mut self, job: &Job<impl Paint>, builder: &mut Builder, cube: Cube, index: usize) -> bool {
        if cube.level == 1 {
            return builder.brick(std::mem::take(&mut self.bricks[index]), |slot| {
                let facet = &self.facets[self.owners[index * 64 + slot as usize].1 as usize];
                job.paint.voxel(facet.triangle, facet.nearest(cube.child(slot).corner.as_vec3a() + 0.5).0)
            });
        }
        let each = 1 << (6 * (cube.level - 2));
        let children = self.bricks[index * 64 * each..][..64 * each].chunks_exact(each);
        let filled = children.map(|bricks| bricks.iter().fold(0, |any, brick| any | brick) != 0);
        let candidates =
            filled.zip(0..).fold(0, |mask, (is_filled, slot)| mask | u64::from(is_filled) << slot);
        builder.split(cube, candidates, |builder, slot| {
            self.hand_over(job, builder, cube.child(slot), index * 64 + slot as usize)
        })
    }
}
