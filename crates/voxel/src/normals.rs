//! Normals for voxels that have none.
//!
//! A voxel faces its empty neighbours, weighed over a ball of radius 2.5. In a thin wall those cancel, so there it
//! faces the way in which its filled neighbours spread least (Hoppe et al. 1992).

use std::sync::LazyLock;

use glam::{IVec3, Mat3, Vec3};

use crate::{Cube, Normal, Streams, Tree, Voxel};

/// The steps to the neighbours, and their weights.
static BALL: LazyLock<Vec<(IVec3, f32)>> = LazyLock::new(|| {
    let around = (0..125).map(|index| IVec3::new(index % 5, index / 5 % 5, index / 25) - 2);
    around
        .filter(|step| step.length_squared() <= 6)
        .map(|it| (it, 1.0 - it.length_squared() as f32 / 8.0))
        .collect()
});

/// How far the centre of the filled neighbours is from a voxel, at least, when they lie to one side of it.
const ONE_SIDED: f32 = 0.5;

fn normal_at(is_filled: impl Fn(IVec3) -> bool) -> Normal {
    if IVec3::AXES.iter().all(|&axis| is_filled(axis) && is_filled(-axis)) {
        return Normal::NONE;
    }
    let square = |v: Vec3| Mat3::from_cols(v * v.x, v * v.y, v * v.z);
    let (mut total, mut sum, mut squares) = (0.0, Vec3::ZERO, Mat3::ZERO);
    for &(step, weight) in BALL.iter().filter(|(step, _)| is_filled(*step)) {
        total += weight;
        sum += step.as_vec3() * weight;
        squares += square(step.as_vec3()) * weight;
    }
    let outwards = -sum / total;
    let spread = squares * total.recip() - square(outwards);
    // The inverse's largest axis is the spread's least, and powers of it bring that out.
    let inverse = (spread + Mat3::IDENTITY * 0.05).inverse();
    let sharpen = |matrix: Mat3| {
        let squared = matrix * matrix;
        squared * squared.diagonal().element_sum().recip()
    };
    let power = (0..5).fold(inverse, |matrix, _| sharpen(matrix));
    let least = power.col(power.diagonal().max_position()).normalize();
    let is_solid = outwards.length() > ONE_SIDED && least.dot(spread * least) > 0.25;
    if total < 1.5 {
        Normal::NONE
    } else if is_solid {
        Normal::new(outwards)
    } else {
        Normal::new(if least.dot(outwards) < -1e-3 { -least } else { least })
    }
}

impl Tree {
    /// The same voxels, with a normal for each that has an empty neighbour and had none. A lone voxel and a
    /// collapsed cell get none, and in a wall one voxel thick it may point to either side.
    pub fn with_derived_normals(&self) -> Self {
        self.rebuilt(Streams { normals: true, ..self.header.streams }, |builder, cube, cell| {
            match (cube.level, self.mask(cell)) {
                (_, 0) => Some(builder.fill(cube, self.voxel(cell))),
                (1, mask) => {
                    let bricks = self.bricks_around(cube);
                    Some(builder.brick(mask, |slot| {
                        let voxel = self.below(cell, slot).map_or_else(Voxel::default, |it| self.voxel(it));
                        let centre = (cube.child(slot).corner - cube.corner).as_ivec3() + 4;
                        let is_filled = |step: IVec3| {
                            let at = (centre + step).as_uvec3();
                            bricks[(at.x / 4 + at.y / 4 * 3 + at.z / 4 * 9) as usize] >> cube.slot_of(at) & 1
                                == 1
                        };
                        let normal =
                            if voxel.normal == Normal::NONE { normal_at(is_filled) } else { voxel.normal };
                        Voxel { normal, ..voxel }
                    }))
                }
                _ => None,
            }
        })
    }

    /// The filled voxels of the 27 cubes of level 1 around `cube`.
    fn bricks_around(&self, cube: Cube) -> [u64; 27] {
        let mut cursor = self.cursor();
        std::array::from_fn(|index| {
            let step = IVec3::new(index as i32 % 3, index as i32 / 3 % 3, index as i32 / 9) - 1;
            cursor.seek(cube.corner.as_ivec3() + step * 4, 1).map_or(0, |cell| self.occupied(cell))
        })
    }
}
