//! Gives points and lines a width, so that they can be traced.

use std::borrow::Cow;

use glam::{DVec2, Mat3, UVec2};
use meshkiln_scene::{Pose, Posed, Scene, Topology};
use meshkiln_stylize::{spacing, thickened, thickened_triangles};

use crate::capacity::check_memory;
use crate::{Error, RenderOptions, world};

/// What a triangle takes as a scene's, flattened, and in the tree.
const BYTES_A_TRIANGLE: u64 = 330;

/// Turns the points and lines of `scene` into triangles, for a picture of this size.
pub(super) fn thicken(scene: &mut Cow<Scene>, options: &RenderOptions, picture: UVec2) -> Result<(), Error> {
    let added: usize = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).map(thickened_triangles).sum();
    if added == 0 {
        return Ok(());
    }
    check_memory("", added as u64 * BYTES_A_TRIANGLE)?;
    let pose = Pose::of(scene)?;
    let parts = world::posed(scene, &pose)?;
    let [min, max] = Posed::bounds(&parts).unwrap_or_default();
    let size = Some((max - min).max_element()).filter(|size| *size > 0.0).unwrap_or(1.0);
    let points = parts.iter().filter(|part| part.primitive.topology == Topology::Points);
    let points = points.flat_map(|part| {
        part.primitive.indices.iter().map(|&vertex| (part.position(vertex as usize) - min).as_vec3())
    });
    let pixel = size / f64::from(picture.min_element());
    let apart = (1.3 * spacing(points, size)).min(size / 50.0).max(pixel);
    let widths = DVec2::new(
        options.point_size.map_or(apart, |length| length.in_units(size)),
        options.line_width.map_or(1.2 * pixel, |length| length.in_units(size)),
    );

    let mut to_world = vec![None; scene.meshes.len()];
    for placement in scene.placements()? {
        let is_skinned = scene.nodes[placement.node].skin.is_some();
        to_world[placement.mesh].get_or_insert(if is_skinned {
            Mat3::IDENTITY
        } else {
            placement.transform.matrix3.as_mat3()
        });
    }
    for (mesh, to_world) in scene.to_mut().meshes.iter_mut().zip(to_world) {
        for primitive in &mut mesh.primitives {
            if let Some(solids) =
                to_world.and_then(|to_world| thickened(primitive, widths.as_vec2(), to_world))
            {
                *primitive = solids;
            }
        }
    }
    Ok(())
}
