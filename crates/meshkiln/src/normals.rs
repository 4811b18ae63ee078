//! Vertex normals for meshes that have none.

use glam::Vec3;
use meshkiln_geometry::topology::{next, number_distinct, position_key, previous, weld};
use meshkiln_geometry::{TriangleMesh, corner_normals};
use meshkiln_kernels::MISS;
use meshkiln_scene::{FlatMesh, Primitive};
use meshkiln_trace::Tracer;

/// In degrees: the bend from which normals split, and the least at which following the source is worth a split.
pub(crate) const CREASE: f32 = 60.0;
const LEAST_BEND: f32 = 6.0;

/// The triangles of `primitive` with smooth normals that split at bends of more than `crease` degrees.
pub(crate) fn with_normals(primitive: &Primitive, crease: f32) -> Primitive {
    with_corner_normals(
        primitive,
        &corner_normals(&weld(&mesh_of(primitive)), crease.to_radians(), |_, _| false),
    )
}

/// [`with_normals`] at the usual crease, split also where `source` is faceted along the same edge. A normal
/// map could undo the smoothing there, but not in its smaller mip maps.
pub(crate) fn with_normals_like(primitive: &Primitive, source: &FlatMesh, tracer: &Tracer) -> Primitive {
    let mesh = mesh_of(primitive);
    let source_normal = |edge: u32| {
        let [a, b, apex] = [edge, next(edge), previous(edge)]
            .map(|c| mesh.positions[primitive.indices[c as usize] as usize]);
        let hit = tracer.bvh().closest(a.midpoint(b).lerp(apex, 0.02), f32::MAX, MISS);
        let triangle = tracer.order()[hit.triangle as usize] as usize;
        let normals = source.mesh.triangles[triangle]
            .map(|vertex| source.normals.get(vertex as usize).copied().unwrap_or_default());
        let smooth: Vec3 =
            normals.into_iter().zip(hit.weights.to_array()).map(|(normal, weight)| normal * weight).sum();
        smooth.normalize_or(source.mesh.area_normal(triangle).normalize_or_zero())
    };
    let is_hard = |edge: u32, twin: u32| {
        let [own, other] = [edge, twin].map(|side| mesh.area_normal(side as usize / 3).normalize_or_zero());
        let bend = own.distance(other);
        let facing = |side: u32, face: Vec3| {
            let normal = source_normal(side);
            normal * normal.dot(face).signum()
        };
        bend > LEAST_BEND.to_radians() && facing(edge, own).distance(facing(twin, other)) > 0.5 * bend
    };
    with_corner_normals(primitive, &corner_normals(&mesh, CREASE.to_radians(), is_hard))
}

pub(crate) fn mesh_of(primitive: &Primitive) -> TriangleMesh {
    TriangleMesh {
        positions: primitive.positions.clone(),
        triangles: primitive.indices.as_chunks().0.to_vec(),
    }
}

fn with_corner_normals(primitive: &Primitive, normals: &[Vec3]) -> Primitive {
    let (indices, firsts) =
        number_distinct(primitive.indices.iter().zip(normals.iter().copied().map(position_key)));
    let copied: Vec<u32> = firsts.iter().map(|&corner| primitive.indices[corner as usize]).collect();
    let normals = firsts.iter().map(|&corner| normals[corner as usize]).collect();
    Primitive { normals, ..primitive.select_vertices(&copied, indices) }
}
