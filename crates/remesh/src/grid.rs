//! Where the voxels lie in the model's space.

use glam::{UVec3, Vec3, Vec3Swizzles};
use meshkiln_geometry::Bounds;

/// Voxels between the model and each side of the grid. The half puts faces that lie on the bounds in the
/// middle of a voxel.
const MARGIN: f32 = 1.5;

/// A grid whose z runs along the model's longest side, so that slabs along z are many and small.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub resolution: u32,
    pub size: UVec3,
    /// The side of a voxel.
    pub voxel: f32,
    /// The model's lowest corner.
    min: Vec3,
    /// How often the axes are rotated, which keeps space right-handed.
    turns: usize,
}

#[inline]
fn rotated(vector: Vec3, turns: usize) -> Vec3 {
    match turns % 3 {
        0 => vector,
        1 => vector.yzx(),
        _ => vector.zxy(),
    }
}

impl Grid {
    pub fn around(bounds: Bounds, resolution: u32) -> Self {
        let (voxel, turns) = (bounds.size() / resolution as f32, bounds.extent().max_position() + 1);
        let size = (rotated(bounds.extent(), turns) / voxel + 2.0 * MARGIN).ceil().as_uvec3();
        Self { resolution, size, voxel, min: bounds.min, turns }
    }

    #[inline]
    pub fn to_voxels(self, position: Vec3) -> Vec3 {
        rotated(position - self.min, self.turns) / self.voxel + MARGIN
    }

    #[inline]
    pub fn to_model(self, voxels: Vec3) -> Vec3 {
        rotated((voxels - MARGIN) * self.voxel, 3 - self.turns % 3) + self.min
    }
}
