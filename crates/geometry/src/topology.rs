//! How triangles connect.
//!
//! Corner `3 * t + i` is corner `i` of triangle `t`. It also names the half-edge that runs from that
//! corner to the next one.

use std::hash::Hash;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{DisjointSets, Groups, TriangleMesh};

/// Stands for a missing index.
pub const NONE: u32 = u32::MAX;

/// The least half-edges that are worth a task of their own.
const SHARE: usize = 1 << 16;

/// The next corner of the same triangle.
#[inline]
pub fn next(corner: u32) -> u32 {
    if corner % 3 == 2 { corner - 2 } else { corner + 1 }
}

/// The previous corner of the same triangle.
#[inline]
pub fn previous(corner: u32) -> u32 {
    if corner.is_multiple_of(3) { corner + 2 } else { corner - 1 }
}

/// A key that is equal for equal positions, zero and minus zero included.
#[inline]
pub fn position_key(position: Vec3) -> [u32; 3] {
    (position + Vec3::ZERO).to_array().map(f32::to_bits)
}

/// Numbers distinct keys in order of first appearance. Returns each key's number, and each number's first key.
pub fn number_distinct<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> (Vec<u32>, Vec<u32>) {
    let mut known = FxHashMap::with_capacity_and_hasher(keys.size_hint().0 / 2, Default::default());
    let mut firsts = Vec::new();
    let numbers = keys.zip(0..).map(|(key, index)| {
        *known.entry(key).or_insert_with(|| {
            firsts.push(index);
            firsts.len() as u32 - 1
        })
    });
    (numbers.collect(), firsts)
}

/// The same triangles, with one vertex for each distinct position.
pub fn weld(mesh: &TriangleMesh) -> TriangleMesh {
    let (numbers, firsts) = number_distinct(mesh.positions.iter().copied().map(position_key));
    TriangleMesh {
        positions: firsts.iter().map(|&vertex| mesh.positions[vertex as usize]).collect(),
        triangles: mesh.triangles.iter().map(|t| t.map(|vertex| numbers[vertex as usize])).collect(),
    }
}

/// Renumbers the vertices that `triangles` use in order of first use. Returns their old numbers.
pub fn compact(triangles: &mut [[u32; 3]], vertex_count: usize) -> Vec<u32> {
    let (mut renumbered, mut kept) = (vec![NONE; vertex_count], Vec::new());
    for vertex in triangles.as_flattened_mut() {
        if renumbered[*vertex as usize] == NONE {
            renumbered[*vertex as usize] = kept.len() as u32;
            kept.push(*vertex);
        }
        *vertex = renumbered[*vertex as usize];
    }
    kept
}

/// Finds half-edges by their ends.
pub(crate) struct Edges<'a> {
    corners: &'a [u32],
    outgoing: Groups,
    /// The end of each half-edge in `outgoing`, ascending for each start.
    ends: Vec<u32>,
}

/// Sorts each group of `items`. They begin at `starts`, counted from the first of those.
fn sort_groups(items: &mut [u32], starts: &[u32], key: &(impl Fn(&u32) -> u32 + Sync)) {
    let place = |group: usize| (starts[group] - starts[0]) as usize;
    if items.len() < 2 * SHARE || starts.len() <= 2 {
        return (1..starts.len()).for_each(|end| items[place(end - 1)..place(end)].sort_by_key(key));
    }
    let middle = starts.len() / 2;
    let (low, high) = items.split_at_mut(place(middle));
    rayon::join(|| sort_groups(low, &starts[..=middle], key), || sort_groups(high, &starts[middle..], key));
}

impl<'a> Edges<'a> {
    pub fn new(triangles: &'a [[u32; 3]], vertex_count: usize) -> Self {
        let corners = triangles.as_flattened();
        let (mut outgoing, end) =
            (Groups::by_label(vertex_count, corners), |&edge: &u32| corners[next(edge) as usize]);
        sort_groups(&mut outgoing.items, &outgoing.starts, &end);
        let ends = outgoing.items.par_iter().with_min_len(SHARE).map(end).collect();
        Self { corners, outgoing, ends }
    }

    #[inline]
    fn between(&self, from: u32, to: u32) -> &[u32] {
        let range =
            self.outgoing.starts[from as usize] as usize..self.outgoing.starts[from as usize + 1] as usize;
        let ends = &self.ends[range.clone()];
        &self.outgoing.items[range]
            [ends.partition_point(|&end| end < to)..ends.partition_point(|&end| end <= to)]
    }

    /// The half-edges that run with `edge` (itself included), and those that run against it.
    #[inline]
    pub fn along(&self, edge: u32) -> (&[u32], &[u32]) {
        let (from, to) = (self.corners[edge as usize], self.corners[next(edge) as usize]);
        (self.between(from, to), self.between(to, from))
    }
}

/// Each half-edge's twin, or [`NONE`] unless exactly two triangles use the edge, in opposite directions.
pub fn twins(triangles: &[[u32; 3]], vertex_count: usize) -> Vec<u32> {
    let edges = Edges::new(triangles, vertex_count);
    let twin = |edge: u32| match edges.along(edge) {
        ([_], &[twin]) if twin / 3 != edge / 3 => twin,
        _ => NONE,
    };
    (0..3 * triangles.len() as u32).into_par_iter().with_min_len(SHARE).map(twin).collect()
}

/// [`twins`], but where several triangles meet on an edge, those that continue each other most smoothly are paired.
/// Two-sided faces and walls that stand on floors thus stay whole sheets.
pub fn smoothest_twins(mesh: &TriangleMesh) -> Vec<u32> {
    const MOST_WAYS: usize = 64;
    let edges = Edges::new(&mesh.triangles, mesh.positions.len());
    let normal = |edge: u32| mesh.area_normal(edge as usize / 3).normalize_or_zero();
    let twin = |edge: u32| match edges.along(edge) {
        ([_], &[twin]) if twin / 3 != edge / 3 => twin,
        (with, against) if (2..=MOST_WAYS).contains(&(with.len() * against.len())) => {
            // Every half-edge here ranks the same pairs alike, so all agree on the outcome.
            let pair = |a: u32, b: u32| (-normal(a).dot(normal(b)) + 0.0, [a.min(b), a.max(b)]);
            let mut pairs =
                Vec::from_iter(with.iter().flat_map(|&a| against.iter().map(move |&b| pair(a, b))));
            pairs.retain(|&(bend, [a, b])| bend < 0.5 && a / 3 != b / 3);
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            while let Some(&(_, [a, b])) = pairs.first() {
                if a == edge || b == edge {
                    return a ^ b ^ edge;
                }
                pairs.retain(|(_, pair)| !pair.contains(&a) && !pair.contains(&b));
            }
            NONE
        }
        _ => NONE,
    };
    (0..3 * mesh.triangles.len() as u32).into_par_iter().with_min_len(SHARE).map(twin).collect()
}

/// Groups corners into fans: runs of triangles around a vertex, linked by the edges that `joins` accepts.
/// Returns the number of fans and each corner's fan.
pub fn fans(twins: &[u32], joins: impl Fn(u32, u32) -> bool) -> (usize, Vec<u32>) {
    let mut sets = DisjointSets::new(twins.len());
    for (edge, &twin) in (0..).zip(twins) {
        if twin != NONE && edge < twin && joins(edge, twin) {
            sets.join(edge, next(twin));
            sets.join(next(edge), twin);
        }
    }
    sets.into_labels()
}

/// The half-edges without twins that follow each other around a hole, from `start` on.
pub fn border_from(twins: &[u32], start: u32) -> Vec<u32> {
    let following = |&last: &u32| {
        let mut edge = next(last);
        while twins[edge as usize] != NONE {
            edge = next(twins[edge as usize]);
        }
        (edge != start).then_some(edge)
    };
    std::iter::successors(Some(start), following).collect()
}
