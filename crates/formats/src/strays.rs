//! Vertices that nothing uses and that lie far out. They would decide a model's size, framing and precision.
//!
//! A triangle that has collapsed to an edge or a point does not count as using its vertices.
//! Other unused vertices stay, since programs rely on the numbers of the rest.

use meshkiln_geometry::Bounds;
use meshkiln_scene::Primitive;
use rayon::prelude::*;

/// Unused vertices are strays if they make a primitive this many times as large.
const GROWTH: f32 = 2.0;
/// The indices that are looked at first. They nearly always show that there are no strays.
const GLANCE: usize = 1024;

pub(crate) fn bounds(primitive: &Primitive) -> Bounds {
    let blocks = primitive.positions.par_chunks(1 << 16).map(|block| Bounds::of(block.iter().copied()));
    blocks.reduce(|| Bounds::EMPTY, Bounds::union)
}

/// Drops the unused vertices of a valid primitive if there are strays among them, and says how many.
pub(crate) fn drop_strays(primitive: &mut Primitive) -> usize {
    let (size, Primitive { indices, positions, topology, .. }) = (bounds(primitive).size(), &*primitive);
    let place = |&index: &u32| positions[index as usize];
    let is_rigid = primitive.morph_targets.is_empty() && primitive.influence_sets.is_empty();
    let is_seen = |element: &&[u32]| match element {
        [a, b, c] if is_rigid => place(a) != place(b) && place(b) != place(c) && place(c) != place(a),
        _ => true,
    };
    let elements = || indices.chunks(topology.corners());
    let seen = |step: usize| Bounds::of(elements().step_by(step).filter(is_seen).flatten().map(place));
    let is_filled = |step: usize| size <= GROWTH * seen(step).size();
    if !elements().any(|element| is_seen(&element))
        || is_filled(indices.len().div_ceil(GLANCE))
        || is_filled(1)
    {
        return 0;
    }
    let Bounds { min, max } = seen(1);
    let is_within = |element: &&[u32]| element.iter().map(place).all(|point| point == point.clamp(min, max));
    let (before, mut indices) =
        (positions.len(), Vec::from_iter(elements().filter(is_within).flatten().copied()));
    let used = renumber(&mut indices);
    *primitive = primitive.select_vertices(&used, indices);
    before - used.len()
}

/// Makes `indices` refer to the returned list of the vertices that they use.
pub(crate) fn renumber(indices: &mut [u32]) -> Vec<u32> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    indices.iter_mut().for_each(|index| *index = used.partition_point(|vertex| vertex < index) as u32);
    used
}
