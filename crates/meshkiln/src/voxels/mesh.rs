//! The triangles and points of a scene as voxels.

use glam::{DVec3, Vec3};
use meshkiln_geometry::TriangleMesh;
use meshkiln_scene::{Pose, Posed, Scene, Topology};
use meshkiln_trace::is_see_through;
use meshkiln_voxel::{Grid, Header, Normal, Streams, Tree, Voxel, srgb};
use meshkiln_voxelize::{Coverage, Unpainted, sparse_tree};

use super::check_room;
use super::paint::Painter;
use crate::capacity::{check_memory, check_triangles};
use crate::{Error, Runtime, Seconds, world};

/// Each placement of a primitive whose topology is `wanted`.
fn placed<'a>(scene: &'a Scene, pose: &'a Pose, wanted: &[Topology]) -> Result<Vec<Posed<'a>>, Error> {
    let mut posed = world::posed(scene, pose)?;
    posed.retain(|it| wanted.contains(&it.primitive.topology) && !it.primitive.indices.is_empty());
    Ok(posed)
}

/// The box around the triangles and points, if there are any.
pub(super) fn bounds(scene: &Scene) -> Result<Option<[DVec3; 2]>, Error> {
    check_triangles(scene)?;
    Ok(Posed::bounds(&placed(scene, &Pose::of(scene)?, &[Topology::Triangles, Topology::Points])?))
}

pub(super) fn tree(
    scene: &Scene,
    grid: Grid,
    coverage: Coverage,
    streams: Streams,
    runtime: &Runtime,
    seconds: &mut Seconds,
) -> Result<Tree, Error> {
    let points = seconds.time("voxelize", || points(scene, grid, streams))?;
    let mut flat = seconds.time("voxelize", || scene.flatten())?;
    if flat.mesh.triangles.is_empty() {
        return points.ok_or(Error::NoTriangles("voxelize"));
    }
    // Rounding must not put a face that lies on the bounds outside the grid.
    let in_voxels = |position: Vec3| (position.as_dvec3() + (flat.origin - grid.origin)) / grid.pitch;
    for position in &mut flat.mesh.positions {
        *position = in_voxels(*position).as_vec3().clamp(Vec3::ZERO, grid.size.as_vec3());
    }
    check_room(surface_voxels(&flat.mesh), streams)?;
    if coverage == Coverage::Solid {
        check_memory("resolution", 32 * u64::from(grid.size.y) * u64::from(grid.size.z))?;
    }

    let (header, progress) = (Header::new(grid, streams), &runtime.progress);
    let has_alpha =
        flat.parts.iter().filter_map(|part| part.material).any(|it| is_see_through(&scene.materials[it]));
    let tree = if streams == Streams::NONE && !has_alpha {
        seconds.time("voxelize", || sparse_tree(header, &flat.mesh, coverage, &Unpainted, progress))?
    } else {
        let model = Painter::pack(scene, flat, streams, seconds)?;
        seconds.time("voxelize", || {
            let (painter, palette) = Painter::new(&model)?;
            let palette = if streams.materials { palette } else { header.palette.clone() };
            let mut tree =
                sparse_tree(Header { palette, ..header }, &model.mesh, coverage, &painter, progress)?;
            tree.tidy_palette();
            Ok::<_, Error>(tree)
        })?
    };
    Ok(match points {
        Some(points) => tree.union(&points)?,
        None => tree,
    })
}

/// About how many voxels a mesh touches: the areas of its shadows along the three axes.
fn surface_voxels(mesh: &TriangleMesh) -> f64 {
    (0..mesh.triangles.len())
        .map(|triangle| f64::from(mesh.area_normal(triangle).abs().element_sum()) / 2.0)
        .sum()
}

/// The voxels that hold points, each with the mean of their colours and normals.
fn points(scene: &Scene, grid: Grid, streams: Streams) -> Result<Option<Tree>, Error> {
    let pose = Pose::of(scene)?;
    let clouds = placed(scene, &pose, &[Topology::Points])?;
    let voxels = clouds.iter().flat_map(|cloud| {
        let tint =
            cloud.primitive.material.map_or(glam::Vec4::ONE, |index| scene.materials[index].colour().0);
        cloud.primitive.indices.iter().map(|&vertex| vertex as usize).map(move |vertex| {
            let colour = cloud.primitive.colours.get(vertex).map_or(tint, |&colour| colour * tint);
            let place = ((cloud.position(vertex) - grid.origin) / grid.pitch).as_uvec3().min(grid.size - 1);
            let normal = Normal::new(cloud.normal(vertex));
            (place, Voxel { material: 0, colour: srgb(colour.truncate().into()), normal })
        })
    });
    let normals = streams.normals && clouds.iter().any(|cloud| !cloud.primitive.normals.is_empty());
    let header = Header::new(grid, Streams { materials: false, normals, ..streams });
    Ok((!clouds.is_empty()).then(|| Tree::from_voxels(header, voxels)))
}
