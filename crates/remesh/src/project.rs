//! Moves a corner of the voxel solid onto the source.
//!
//! The closest point to a probe outside the source comes with a plane that touches the source there. At a
//! convex edge that plane contains the edge, so the planes of a neighbourhood meet exactly in the sharp
//! features, and at the rim of a sheet they fan out and hold its outline in place.

use glam::{UVec3, Vec3, Vec3A};
use meshkiln_kernels::{Bvh, Hit, MISS, unit_or};
use meshkiln_voxelize::RunGrid;

use crate::grid::Grid;

/// How far a probe moves from its corner towards the middle of the empty voxels around it. That smooths the
/// voxels' steps; all the way would put the corners of a one-voxel pit in one place.
const PROBE_SHIFT: f32 = 0.8;
/// Vertices start this many voxels off their plane, so that those that land on one sharp edge stay apart.
const LIFT: f32 = 0.01;
/// Any point that is this many voxels from the source lies in a voxel that the source does not touch.
const CLEAR: f32 = 1.75;

/// A point of the result's surface.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub point: Vec3,
    /// The unit normal of a plane through `point` that touches the surface.
    pub normal: Vec3,
}

pub struct Projector<'a> {
    pub grid: &'a Grid,
    pub voxels: &'a RunGrid,
    source: Bvh<'a>,
    thickness: f32,
    /// The voxels of other bodies, which the surface keeps out of.
    pub taken: Option<&'a RunGrid>,
    probe_shifts: [Vec3; 256],
}

impl<'a> Projector<'a> {
    pub fn new(grid: &'a Grid, voxels: &'a RunGrid, source: Bvh<'a>, thickness: f32) -> Self {
        let probe_shifts = std::array::from_fn(|pattern| {
            let empty = (0..8u32).filter(|voxel| pattern >> voxel & 1 == 0);
            let centres =
                empty.clone().map(|voxel| UVec3::new(voxel & 1, voxel >> 1 & 1, voxel >> 2).as_vec3() - 0.5);
            centres.sum::<Vec3>() * PROBE_SHIFT / empty.count().max(1) as f32
        });
        Self { grid, voxels, source, thickness, taken: None, probe_shifts }
    }

    /// Where the vertex of `sample` starts.
    #[inline]
    pub fn lifted(&self, sample: &Sample) -> Vec3 {
        sample.point + sample.normal * (LIFT * self.grid.voxel)
    }

    /// The sample for the corner with this pattern. `guess` is a triangle near it, and is updated.
    #[inline(always)]
    pub fn project(&self, corner: UVec3, pattern: u8, guess: &mut u32) -> Sample {
        let in_voxels = corner.as_vec3() + self.probe_shifts[pattern as usize];
        let probe = Vec3A::from(self.grid.to_model(in_voxels));
        let hit = self.closest(probe, *guess);
        *guess = hit.triangle;
        let triangle = &self.source.triangles[hit.triangle as usize];
        let point = triangle.point(hit.weights);
        if self.taken.is_some_and(|taken| taken.contains(self.grid.to_voxels(point.into()).as_uvec3())) {
            let point = self.grid.to_model(corner.as_vec3());
            return Sample { point, normal: (Vec3::from(probe) - point).normalize_or(Vec3::Y) };
        }
        let towards_probe = unit_or(probe - point, Vec3A::Y);
        let face = unit_or(triangle.area_normal(), towards_probe);
        let side = if face.dot(towards_probe) < 0.0 { -face } else { face };
        // The triangle's own normal is the more exact of the two where they are the same in theory.
        let normal = if side.dot(towards_probe) > 0.9999 { side } else { towards_probe };
        let point = point + side * self.thickening(point, side, hit.triangle);
        Sample { point: point.into(), normal: normal.into() }
    }

    /// How far `point` is from the source.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.closest(point.into(), MISS).distance
    }

    #[inline(always)]
    fn closest(&self, point: Vec3A, guess: u32) -> Hit {
        let near = self.source.closest(point.into(), f32::MAX, guess);
        debug_assert_ne!(near.triangle, MISS);
        near
    }

    /// How far `point` has to move for the wall behind it to be thick enough. A sheet grows towards its back, so that
    /// its front stays where it is.
    #[inline(always)]
    fn thickening(&self, point: Vec3A, side: Vec3A, triangle: u32) -> f32 {
        let steps = (self.thickness / self.grid.voxel / CLEAR * 2.0 + 0.5) as u32 + 2;
        for step in 1..steps + 1 {
            let behind = point - side * (step as f32 * CLEAR / 2.0 * self.grid.voxel);
            if !self.voxels.contains(self.grid.to_voxels(behind.into()).as_uvec3()) {
                let back = self.closest(behind, triangle);
                let wall =
                    side.dot(point - self.source.triangles[back.triangle as usize].point(back.weights));
                let [own, other] = [triangle, back.triangle]
                    .map(|index| self.source.triangles[index as usize].area_normal());
                let is_sheet = wall.abs() < 0.1 * self.thickness && own.dot(other) > 0.0;
                let share = if is_sheet { f32::from(own.dot(side) < 0.0) } else { 0.5 };
                return share * (self.thickness - wall).clamp(0.0, self.thickness);
            }
        }
        0.0
    }
}
