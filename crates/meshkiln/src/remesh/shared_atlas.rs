//! A level of detail that keeps the atlas of a finer one, and so can share its maps.
//!
//! Seams stay as they are and only the insides of charts lose triangles, which suits smooth models and near budgets.

use glam::Vec3;
use meshkiln_geometry::topology::{compact, weld};
use meshkiln_geometry::{Health, TriangleMesh, overlapping_uv_triangles, self_intersecting_triangles};
use meshkiln_kernels::{CULL, Ray};
use meshkiln_scene::Primitive;
use meshkiln_simplify::simplify_between;
use meshkiln_trace::Tracer;
use rayon::prelude::*;

use super::shape::Shaper;
use crate::normals::mesh_of;

/// How many times as far from the source as a level with its own atlas the result may be, on average.
const MOST_ERROR: f32 = 1.5;
/// The mean angle, in radians, by which its normals may stray from those that the normal map was made for.
const MOST_TURN: f32 = 0.035;
const SAMPLES: usize = 4096;

/// `finer` with no more triangles than `own`, if it is then nearly as good and keeps the guarantees.
pub fn within_atlas(finer: &Primitive, own: &TriangleMesh, shaper: Shaper) -> Option<Primitive> {
    let rig = &shaper.stock.rig;
    let is_plain = |body: usize| !rig.bends(body) && rig.bodies.list[body].copies == 1;
    let uvs = finer.uv_sets.first().filter(|_| (0..rig.bodies.list.len()).all(is_plain))?;
    let split = mesh_of(finer);
    let welded = weld(&split);
    let (mut copy_of, mut on_seams) = (vec![None; welded.positions.len()], Vec::new());
    for (&vertex, &copy) in welded.triangles.as_flattened().iter().zip(&finer.indices) {
        on_seams.extend((*copy_of[vertex as usize].get_or_insert(copy) != copy).then_some(vertex));
    }
    let (mesh, kept) = simplify_between(&welded, &on_seams, own.triangles.len());
    let spread = |mesh: &TriangleMesh| mesh.spread(0..mesh.triangles.len(), SAMPLES);
    let error = |mesh: &TriangleMesh| -> f32 {
        let distance = |(triangle, weights)| shaper.stock.tracer.distance(mesh.point(triangle, weights));
        spread(mesh).into_par_iter().map(distance).collect::<Vec<_>>().into_iter().sum()
    };
    if mesh.triangles.len() > own.triangles.len() || error(&mesh) > MOST_ERROR * error(own) {
        return None;
    }

    // A ray, unlike the closest point, cannot land on the far side of a thin wall.
    let (tracer, reach) =
        (Tracer::new(&split), 8.0 * error(&mesh) / SAMPLES as f32 + 1e-4 * split.bounds().size());
    let under = |point: Vec3, normal: Vec3| {
        let hit =
            tracer.bvh().trace(&Ray { origin: point, near: -reach, direction: -normal, far: reach }, CULL);
        let corners = split.triangles[*tracer.order().get(hit.triangle as usize)? as usize];
        let terms = corners.map(|vertex| vertex as usize).into_iter().zip(hit.weights.to_array());
        let normal: Vec3 = terms.clone().map(|(vertex, weight)| finer.normals[vertex] * weight).sum();
        Some((
            terms.map(|(vertex, weight)| uvs[vertex] * weight).sum::<glam::Vec2>(),
            normal.normalize_or_zero(),
        ))
    };
    let (mut moved, mut triangles) = (finer.clone(), Vec::new());
    for (vertices, &old) in mesh.triangles.iter().zip(&kept) {
        let is_same = |corner: usize| vertices[corner] == welded.triangles[old][corner];
        let copy = |corner: usize| {
            if is_same(corner) {
                Some(split.triangles[old][corner])
            } else {
                copy_of[vertices[corner] as usize]
            }
        };
        let copies = [copy(0)?, copy(1)?, copy(2)?];
        for (copy, &vertex) in copies.map(|copy| copy as usize).into_iter().zip(vertices) {
            let point = mesh.positions[vertex as usize];
            if moved.positions[copy] != point {
                moved.positions[copy] = point;
                (moved.uv_sets[0][copy], moved.normals[copy]) = under(point, finer.normals[copy])?;
            }
        }
        triangles.push(copies);
    }

    let turn = |(triangle, weights): (usize, Vec3)| {
        let normals = triangles[triangle].map(|vertex| moved.normals[vertex as usize]);
        let normal =
            (normals[0] * weights.x + normals[1] * weights.y + normals[2] * weights.z).normalize_or_zero();
        under(mesh.point(triangle, weights), normal).map_or(1.0, |(_, finer)| finer.distance(normal))
    };
    let holds = spread(&mesh).into_iter().map(turn).sum::<f32>() <= MOST_TURN * SAMPLES as f32
        && overlapping_uv_triangles(&moved.uv_sets[0], &triangles) == 0
        && (shaper.options.open || Health::of(&mesh).is_watertight())
        && self_intersecting_triangles(&mesh) == 0;
    let vertices = compact(&mut triangles, moved.positions.len());
    holds.then(|| moved.select_vertices(&vertices, triangles.concat()).with_tangents(0))
}
