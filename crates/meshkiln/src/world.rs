//! Packs a scene for the path tracer.

use std::sync::Arc;

use meshkiln_scene::{Frame, Hull, Material, Placement, Pose, Posed, Scene};
use meshkiln_trace::{Arrangement, PackedWorld};

use crate::Error;
use crate::source::{Decoded, decode};

/// The pixels of the images that the scene's drawn materials use.
pub(crate) fn decode_drawn(scene: &Scene) -> Result<Decoded, Error> {
    scene.validate()?;
    let meshes = scene.drawn_nodes().into_iter().filter_map(|node| scene.nodes[node].mesh);
    let mut is_drawn = vec![false; scene.materials.len()];
    meshes
        .flat_map(|mesh| &scene.meshes[mesh].primitives)
        .filter_map(|p| p.material)
        .for_each(|index| is_drawn[index] = true);
    let materials =
        scene.materials.iter().zip(is_drawn).filter_map(|(material, is_drawn)| is_drawn.then_some(material));
    let mut used: Vec<usize> = materials.flat_map(Material::textures).map(|texture| texture.image).collect();
    used.sort_unstable();
    used.dedup();
    decode(scene, &used)
}

/// The hull to frame a picture by. With many voxel objects, their grids do as well and need no reading.
pub(crate) fn hull(scene: &Scene) -> Result<Hull, Error> {
    if scene.voxels.len() > 8 {
        return Ok(scene.hull()?);
    }
    scene.voxels.iter().try_fold(scene.triangle_hull()?, |hull, object| Ok(hull.union(object.hull()?)))
}

/// Builds the trees while the images are decoded. Copies are expanded so far as they add `spare_triangles`.
pub(crate) fn pack(
    scene: &Scene,
    frame: Frame,
    spare_triangles: usize,
) -> Result<(Arc<PackedWorld>, Decoded), Error> {
    let (arranged, images) =
        rayon::join(|| Arrangement::new(scene, frame, spare_triangles), || decode_drawn(scene));
    let images = images?;
    Ok((Arc::new(arranged?.pack(&images, None)?), images))
}

/// Every drawn copy of every primitive.
pub(crate) fn posed<'a>(scene: &'a Scene, pose: &'a Pose) -> Result<Vec<Posed<'a>>, Error> {
    let of = |placement: Placement| {
        scene.meshes[placement.mesh].primitives.iter().map(move |it| pose.place(&placement, it))
    };
    Ok(scene.placements()?.into_iter().flat_map(of).collect())
}
