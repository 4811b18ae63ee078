//! A scene as it is drawn, with its instances kept: its bounds, its primitives, and its form for the path tracer.

use std::sync::Arc;

use meshkiln_scene::{Frame, Hull, Placement, Pose, Posed, Scene};
use meshkiln_trace::{Arrangement, PackedWorld};

use crate::Error;
use crate::textures::{Decoded, decode_drawn};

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
