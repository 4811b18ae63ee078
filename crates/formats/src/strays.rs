//! Vertices that nothing uses and that lie far out. They would decide a model's size, framing and precision.
//!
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
    let (size, Primitive { indices, positions, .. }) = (bounds(primitive).size(), &*primitive);
    let is_filled = |step: usize| {
        size <= GROWTH
            * Bounds::of(indices.iter().step_by(step).map(|&index| positions[index as usize])).size()
    };
    if indices.is_empty() || is_filled(indices.len().div_ceil(GLANCE)) || is_filled(1) {
        return 0;
    }
    let (before, mut indices) = (positions.len(), indices.clone());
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
