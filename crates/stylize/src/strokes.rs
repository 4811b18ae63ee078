//! Points and lines as small solids, which a ray can meet.

use glam::{Mat3, Vec2, Vec3};
use meshkiln_scene::{Primitive, Topology};

/// A point is a tetrahedron past this many, when each is too small for its shape to show.
const MOST_OCTAHEDRA: usize = 500_000;

/// The corners of a solid around zero, each with the end of the line that it belongs to, and its triangles.
type Solid = (&'static [(usize, [f32; 3])], &'static [[u32; 3]]);

const OCTAHEDRON: Solid = (
    &[
        (0, [1.2, 0., 0.]),
        (0, [-1.2, 0., 0.]),
        (0, [0., 1.2, 0.]),
        (0, [0., -1.2, 0.]),
        (0, [0., 0., 1.2]),
        (0, [0., 0., -1.2]),
    ],
    &[[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], [3, 1, 5], [0, 3, 5]],
);
const TETRAHEDRON: Solid = (
    &[(0, [0.9, 0.9, 0.9]), (0, [0.9, -0.9, -0.9]), (0, [-0.9, 0.9, -0.9]), (0, [-0.9, -0.9, 0.9])],
    &[[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]],
);
const PRISM: Solid = (
    &[
        (0, [1.2, 0., 0.]),
        (0, [-0.6, 1., 0.]),
        (0, [-0.6, -1., 0.]),
        (1, [1.2, 0., 0.]),
        (1, [-0.6, 1., 0.]),
        (1, [-0.6, -1., 0.]),
    ],
    &[[0, 1, 4], [0, 4, 3], [1, 2, 5], [1, 5, 4], [2, 0, 3], [2, 3, 5]],
);

fn solid(primitive: &Primitive) -> Option<Solid> {
    match primitive.topology {
        Topology::Points if primitive.indices.len() <= MOST_OCTAHEDRA => Some(OCTAHEDRON),
        Topology::Points => Some(TETRAHEDRON),
        Topology::Lines => Some(PRISM),
        Topology::Triangles => None,
    }
}

/// The triangles that [`thickened`] would make.
pub fn thickened_triangles(primitive: &Primitive) -> usize {
    solid(primitive)
        .map_or(0, |solid| solid.1.len() * (primitive.indices.len() / primitive.topology.corners()))
}

/// Points or lines as triangles that keep their attributes, skin and morph targets; nothing for triangles.
///
/// The solids are about `widths.x` across for points and `widths.y` for lines, once `to_world` has been applied.
pub fn thickened(primitive: &Primitive, widths: Vec2, to_world: Mat3) -> Option<Primitive> {
    let (corners, triangles) = solid(primitive)?;
    let strokes = primitive.indices.chunks_exact(primitive.topology.corners());
    let vertices =
        Vec::from_iter(strokes.clone().flat_map(|ends| corners.iter().map(|corner| ends[corner.0])));
    let firsts = (0..vertices.len() as u32).step_by(corners.len());
    let indices = firsts.flat_map(|first| triangles.as_flattened().iter().map(move |corner| first + corner));
    let mut solids = Primitive {
        topology: Topology::Triangles,
        ..primitive.select_vertices(&vertices, indices.collect())
    };

    // A mirror would turn the solids inside out, and they look the same without it.
    let to_world = to_world * to_world.determinant().signum();
    let to_own = Some(to_world.inverse()).filter(|inverse| inverse.is_finite()).unwrap_or(Mat3::IDENTITY);
    let radius = if primitive.topology == Topology::Points { widths.x } else { widths.y } / 2.0;
    for positions in solids.positions.chunks_mut(corners.len()) {
        let along = (to_world * (positions[corners.len() - 1] - positions[0])).normalize_or(Vec3::Z);
        let across = along.any_orthonormal_vector();
        let frame = to_own * Mat3::from_cols(across, along.cross(across), along) * radius;
        positions
            .iter_mut()
            .zip(corners)
            .for_each(|(position, corner)| *position += frame * Vec3::from(corner.1));
    }
    Some(solids)
}
