//! Vertex normals for meshes that have none.

use glam::{Vec3, Vec4};
use meshkiln_geometry::topology::{next, number_distinct, position_key, previous, weld};
use meshkiln_geometry::{TriangleMesh, corner_normals};
use meshkiln_kernels::MISS;
use meshkiln_scene::{FlatMesh, Primitive};
use meshkiln_trace::Tracer;
use rayon::prelude::*;

/// In degrees, the bend from which normals split. It is lower where a normal map has to undo their smoothing.
pub(crate) const CREASE: f32 = 60.0;
const CREASE_OVER_SOURCE: f32 = 40.0;
/// The least at which following the source is worth a split.
const LEAST_BEND: f32 = 6.0;
/// When normals are fitted: the miss at which a sample counts half, since it fell on some detail, and how much a normal
/// holds on to where it started.
const OUTLIER: f32 = 0.4;
const STAY: f32 = 0.1;
const FITTING_ROUNDS: usize = 5;
/// The least cosine between a fitted normal and its triangles'.
const LEAST_FACING: f32 = 0.3;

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
    let source_normal = |point: Vec3, face: Vec3| {
        let hit = tracer.bvh().closest(point, f32::MAX, MISS);
        let triangle = tracer.order()[hit.triangle as usize] as usize;
        let normals = source.mesh.triangles[triangle]
            .map(|vertex| source.normals.get(vertex as usize).copied().unwrap_or_default());
        let smooth: Vec3 =
            normals.into_iter().zip(hit.weights.to_array()).map(|(normal, weight)| normal * weight).sum();
        let normal = smooth.normalize_or(source.mesh.area_normal(triangle).normalize_or_zero());
        normal * normal.dot(face).signum()
    };
    let is_hard = |edge: u32, twin: u32| {
        let [own, other] = [edge, twin].map(|side| mesh.area_normal(side as usize / 3).normalize_or_zero());
        let bend = own.distance(other);
        let facing = |side: u32, face: Vec3| {
            let [a, b, apex] = [side, next(side), previous(side)]
                .map(|c| mesh.positions[primitive.indices[c as usize] as usize]);
            source_normal(a.midpoint(b).lerp(apex, 0.02), face)
        };
        bend > LEAST_BEND.to_radians() && facing(edge, own).distance(facing(twin, other)) > 0.5 * bend
    };
    let mut shaded =
        with_corner_normals(primitive, &corner_normals(&mesh, CREASE_OVER_SOURCE.to_radians(), is_hard));
    fit_normals(&mut shaded, source_normal);
    shaded
}

/// Turns the normals of `primitive` so that between its vertices they come close to `wanted`, which takes a point and
/// its triangle's normal. That leaves less to the normal map, whose mip maps and compression lose some of its work.
fn fit_normals(primitive: &mut Primitive, wanted: impl Fn(Vec3, Vec3) -> Vec3 + Sync) {
    let mesh = mesh_of(primitive);
    let places = Vec3::AXES.map(|corner| corner / 2.0 + 1.0 / 6.0);
    let sample = |triangle: usize| {
        let face = mesh.area_normal(triangle);
        (face, places.map(|weights| wanted(mesh.point(triangle, weights), face)))
    };
    let samples: Vec<_> = (0..mesh.triangles.len()).into_par_iter().with_min_len(128).map(sample).collect();
    let (start, normals) = (primitive.normals.clone(), &mut primitive.normals);
    for _ in 0..FITTING_ROUNDS {
        let mut sums = vec![Vec4::ZERO; normals.len()];
        for (triangle, (face, values)) in mesh.triangles.iter().zip(&samples) {
            let vertices = triangle.map(|vertex| vertex as usize);
            for (weights, value) in places.into_iter().zip(values) {
                let own: Vec3 = (0..3).map(|corner| normals[vertices[corner]] * weights[corner]).sum();
                let miss = value - own.normalize_or_zero();
                let trust = 1.0 / (1.0 + miss.length_squared() / (OUTLIER * OUTLIER));
                for (corner, vertex) in vertices.into_iter().enumerate() {
                    let pull = miss * trust + (start[vertex] - normals[vertex]) * STAY;
                    sums[vertex] += pull.extend(trust + STAY) * (weights[corner] * face.length());
                }
            }
        }
        for (normal, sum) in normals.iter_mut().zip(sums) {
            *normal = (*normal + sum.truncate() / sum.w).normalize_or(*normal);
        }
    }
    for (triangle, (face, _)) in mesh.triangles.iter().zip(&samples) {
        for vertex in triangle.map(|vertex| vertex as usize) {
            if normals[vertex].dot(face.normalize_or_zero()) < LEAST_FACING {
                normals[vertex] = start[vertex];
            }
        }
    }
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
