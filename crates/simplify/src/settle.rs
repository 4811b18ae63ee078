//! Makes a mesh that is manifold by its indices sound by its positions too.

use glam::Vec3;
use meshkiln_geometry::topology::{self, number_distinct, position_key};
use meshkiln_geometry::{Piece, TriangleMesh, pieces};

/// The least mean thickness of a piece, as a share of the mesh's detail.
const LEAST_THICKNESS: f64 = 0.02;
const ATTEMPTS: i32 = 12;

/// Moves vertices, as little as it can, until no two are equal, no triangle is flat, and every closed piece
/// encloses a volume. `detail` is the size of the mesh's smallest features.
///
/// Simplifying the two sides of a thin, curved sheet can pass them through each other; that piece is inflated.
pub fn settle(mesh: &mut TriangleMesh, detail: f32, keeps_cavities: bool) {
    let twins = topology::twins(&mesh.triangles, mesh.positions.len());
    let is_closed = |piece: &&Piece| {
        piece.triangles.iter().all(|&triangle| !twins[3 * triangle as usize..][..3].contains(&topology::NONE))
    };
    for _ in 0..ATTEMPTS {
        let pieces = pieces(mesh);
        let least =
            |piece: &Piece| piece.area / 2.0 * f64::from(detail.min(piece.bounds.size())) * LEAST_THICKNESS;
        let is_cavity =
            |piece: &Piece| keeps_cavities && piece.volume < -least(piece) && piece.is_cavity_in(&pieces);
        let mut changed = false;
        for piece in
            pieces.iter().filter(|piece| piece.volume <= least(piece) && !is_cavity(piece)).filter(is_closed)
        {
            give_volume(mesh, piece, least(piece));
            changed = true;
        }
        if !part_vertices(mesh) && !changed {
            return;
        }
    }
}

fn give_volume(mesh: &mut TriangleMesh, piece: &Piece, least: f64) {
    let (numbers, firsts) = number_distinct(piece.triangles.iter().flat_map(|&t| mesh.triangles[t as usize]));
    let vertex_of = |first: u32| {
        mesh.triangles[piece.triangles[first as usize / 3] as usize][first as usize % 3] as usize
    };
    let vertices: Vec<usize> = firsts.into_iter().map(vertex_of).collect();
    let mut gradients = vec![Vec3::ZERO; vertices.len()];
    for (corner, &number) in numbers.iter().enumerate() {
        gradients[number as usize] += mesh.area_normal(piece.triangles[corner / 3] as usize) / 6.0;
    }
    // Moving every vertex a step along its gradient adds this much volume for each unit of the step.
    let rate: f64 = gradients.iter().map(|gradient| f64::from(gradient.length())).sum();
    let step = ((2.0 * least - piece.volume) / rate) as f32;
    if step < 0.05 * piece.bounds.size() || piece.volume >= 0.0 {
        let step = step.min(0.05 * piece.bounds.size());
        vertices
            .iter()
            .zip(gradients)
            .for_each(|(&v, gradient)| mesh.positions[v] += gradient.normalize_or_zero() * step);
    } else {
        piece.triangles.iter().for_each(|&triangle| mesh.triangles[triangle as usize].swap(1, 2));
    }
}

/// Nudges vertices that coincide with another or make a triangle flat. Returns whether it moved any.
fn part_vertices(mesh: &mut TriangleMesh) -> bool {
    let bounds = mesh.bounds();
    // A few steps of an `f32`, so that the result stays sound when a reader transforms it.
    let clearance =
        (bounds.min.abs().max(bounds.max.abs()).max_element() * 4.0).max(bounds.size() * 8.0) * f32::EPSILON;
    for attempt in 0..4 * ATTEMPTS {
        let cell = |&position: &Vec3| position_key((position / clearance).round());
        let (numbers, firsts) = number_distinct(mesh.positions.iter().map(cell));
        let mut crowded: Vec<u32> =
            (0..).zip(numbers).filter(|&(v, number)| firsts[number as usize] != v).map(|(v, _)| v).collect();
        for (index, triangle) in mesh.triangles.iter().enumerate() {
            let [a, b, c] = mesh.corners(index);
            let opposite = Vec3::new(b.distance(c), c.distance(a), a.distance(b));
            if mesh.area_normal(index).length() <= clearance * opposite.max_element() {
                crowded.push(triangle[opposite.max_position()]);
            }
        }
        if crowded.is_empty() {
            return attempt > 0;
        }
        for vertex in crowded {
            // An additive recurrence gives every vertex and attempt a different direction.
            let turn = f64::from(vertex % 65_521) + 977.0 * f64::from(attempt) + 1.0;
            let direction =
                (glam::DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478) * turn).fract() - 0.5;
            mesh.positions[vertex as usize] +=
                direction.as_vec3().normalize_or(Vec3::X) * clearance * (3 + attempt) as f32;
        }
    }
    true
}
