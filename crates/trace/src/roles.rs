//! Tells the solid surface of a model from what lies on it, what is seen through, and what an engine would cull.

use glam::Vec3;
use meshkiln_geometry::topology::weld;
use meshkiln_geometry::{Piece, TriangleMesh, pieces};
use meshkiln_kernels::{Hit, MISS};
use meshkiln_scene::{FlatMesh, Material, Part};
use rayon::prelude::*;

use crate::{PackedModel, is_see_through, outline_parts};

/// An alpha from which nothing shows through, and one up to which nothing shows.
const OPAQUE: f32 = 0.97;
const INVISIBLE: f32 = 0.01;
/// The shares of a piece's area that may be see-through for it to count as solid, and for only its see-through
/// triangles to be taken off.
const STRAY: f64 = 0.005;
const MINOR: f64 = 0.1;
/// How near to a solid surface, as a share of the model's size, how much of a decal lies.
const DECAL_GAP: f32 = 0.003;
const DECAL_SHARE: f32 = 0.85;

/// What a triangle is to a remesher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Part of the opaque surface.
    Solid,
    /// A see-through layer on that surface, to be painted into it.
    Decal,
    /// Glass or a cut-out card that stands free.
    Sheet,
    /// Invisible, or an outline hull.
    Unseen,
}

/// The role of each triangle of `flat`, which `model` holds.
pub fn roles(flat: &FlatMesh, materials: &[Material], model: &PackedModel) -> Vec<Role> {
    let (mesh, tracer, surfaces) = (&flat.mesh, model.tracer(), model.surfaces());
    let mut places = vec![0; mesh.triangles.len()];
    (0..).zip(tracer.order()).for_each(|(place, &triangle)| places[triangle as usize] = place);
    let alpha = |triangle: usize, weights: Vec3| {
        let mut place = surfaces.place(&Hit { weights, triangle: places[triangle], ..Hit::none(0.0) }, 0.0);
        surfaces.base_colour(&mut place).w
    };

    let mut roles = vec![Role::Solid; mesh.triangles.len()];
    let mut veils = Vec::new();
    for (part, is_outline) in flat.parts.iter().zip(outline_parts(flat, &flat.parts, materials, tracer)) {
        let Some(material) = part.material.map(|index| &materials[index]).filter(|_| !is_outline) else {
            roles[part.triangles.clone()].fill(if is_outline { Role::Unseen } else { Role::Solid });
            continue;
        };
        if material.transmission.strength > 0.0 {
            roles[part.triangles.clone()].fill(Role::Sheet);
        } else if is_see_through(material) {
            veils.push(part);
        }
    }

    let sort = |part: &&Part| {
        let own = |piece: Piece| {
            piece
                .triangles
                .iter()
                .map(|&triangle| part.triangles.start + triangle as usize)
                .collect::<Vec<_>>()
        };
        let pieces = pieces(&weld(&part_mesh(flat, part))).into_par_iter().map(own);
        pieces.filter_map(|triangles| see_through_part(flat, triangles, &alpha)).collect::<Vec<_>>()
    };
    let sorted: Vec<(Role, Vec<usize>)> = veils.par_iter().flat_map(sort).collect();
    sorted
        .iter()
        .for_each(|(role, triangles)| triangles.iter().for_each(|&triangle| roles[triangle] = *role));
    if sorted.is_empty() {
        return roles;
    }

    let (solid, gap) =
        (tracer.without(|triangle| roles[triangle] != Role::Solid), DECAL_GAP * tracer.bounds().size());
    let is_decal = |(role, triangles): &&(Role, Vec<usize>)| {
        let points = mesh
            .spread(triangles.iter().copied(), 96)
            .into_iter()
            .filter(|&(triangle, weights)| alpha(triangle, weights) > INVISIBLE);
        let lies: Vec<bool> = points
            .map(|(triangle, weights)| {
                solid.bvh().closest(mesh.point(triangle, weights), gap, MISS).triangle != MISS
            })
            .collect();
        *role == Role::Sheet
            && lies.iter().filter(|&&lies| lies).count() as f32 > DECAL_SHARE * lies.len() as f32
    };
    let decals: Vec<_> = sorted.par_iter().filter(is_decal).collect();
    decals.iter().flat_map(|(_, triangles)| triangles).for_each(|&triangle| roles[triangle] = Role::Decal);
    roles
}

fn part_mesh(flat: &FlatMesh, Part { triangles, vertices, .. }: &Part) -> TriangleMesh {
    let local = |triangle: &[u32; 3]| triangle.map(|vertex| vertex - vertices.start as u32);
    TriangleMesh {
        positions: flat.mesh.positions[vertices.clone()].to_vec(),
        triangles: flat.mesh.triangles[triangles.clone()].iter().map(local).collect(),
    }
}

/// The triangles of a connected piece that are not solid, if any, and whether they can be seen.
fn see_through_part(
    flat: &FlatMesh,
    mut triangles: Vec<usize>,
    alpha: &(impl Fn(usize, Vec3) -> f32 + Sync),
) -> Option<(Role, Vec<usize>)> {
    let points = flat.mesh.spread(triangles.iter().copied(), (8 * triangles.len()).clamp(256, 4096));
    let alphas: Vec<f32> = points.iter().map(|&(triangle, weights)| alpha(triangle, weights)).collect();
    let share = alphas.iter().filter(|&&alpha| alpha < OPAQUE).count() as f64 / alphas.len().max(1) as f64;
    if share <= STRAY {
        return None;
    }
    if alphas.iter().all(|&alpha| alpha <= INVISIBLE) {
        return Some((Role::Unseen, triangles));
    }
    if share <= MINOR {
        triangles.retain(|&triangle| {
            flat.mesh
                .spread(triangle..triangle + 1, 16)
                .into_iter()
                .any(|(_, weights)| alpha(triangle, weights) < OPAQUE)
        });
    }
    Some((Role::Sheet, triangles))
}
