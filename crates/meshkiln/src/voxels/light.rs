//! Bakes a far light into the colours of voxels.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2};
use meshkiln_kernels::{FAR, Hit, MISS, Pending, Ray};
use meshkiln_scene::{Scene, VoxelObject};
use meshkiln_trace::PackedWorld;
use meshkiln_voxel::{Normal, Streams, Tree, Voxel, linear, srgb};

use crate::Error;

/// The share of its colour that a voxel keeps where the light does not reach.
const AMBIENT: f32 = 0.2;

/// `tree`, with each colour times the light that reaches it from `towards`. What glows or has no normal is kept.
pub(super) fn baked(tree: Tree, towards: DVec3) -> Result<Tree, Error> {
    let (tree, direction) = (Arc::new(tree), towards.normalize());
    let voxels = vec![VoxelObject { source: tree.clone(), transform: DAffine3::IDENTITY }];
    let packed = PackedWorld::of(&Scene { voxels, ..Scene::default() })?;
    let (world, header) = (packed.world(), tree.header());
    Ok(tree.repainted(Streams { colours: true, ..header.streams }, |cube, voxel| {
        if voxel.normal == Normal::NONE || header.palette[usize::from(voxel.material)].emission > 0.0 {
            return voxel;
        }
        // A wall is lit on whichever side faces the light, and the ray starts above its steps.
        let (normal, half) = (voxel.normal.vector().as_dvec3(), f64::from(cube.side()) / 2.0);
        let cosine = normal.dot(direction);
        let start = cube.centre() + normal * cosine.signum() * normal.abs().element_sum() * (half + 0.6);
        let origin = packed.frame().local(header.grid.to_space().transform_point3(start));
        let (ray, mut hit) =
            (Ray { origin, near: 0.0, direction: direction.as_vec3(), far: FAR }, Hit::none(FAR));
        world.cast_at_voxels(&ray, Vec2::ZERO, &mut hit, &mut Pending::empty());
        let direct = if hit.triangle == MISS { cosine.abs() as f32 } else { 0.0 };
        Voxel { colour: srgb(linear(voxel.colour) * (AMBIENT + (1.0 - AMBIENT) * direct)), ..voxel }
    }))
}
