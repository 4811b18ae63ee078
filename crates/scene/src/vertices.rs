//! Choosing, merging and ordering a primitive's vertices, with all their attributes.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::{MorphTarget, Primitive, Topology};

impl Primitive {
    /// A primitive with these `indices`, whose vertex `i` is a copy of this one's vertex `source[i]`.
    pub fn select_vertices(&self, source: &[u32], indices: Vec<u32>) -> Self {
        fn pick<T: Copy>(values: &[T], source: &[u32]) -> Vec<T> {
            if values.is_empty() {
                Vec::new()
            } else {
                source.iter().map(|&old| values[old as usize]).collect()
            }
        }
        let pick_target = |target: &MorphTarget| MorphTarget {
            positions: pick(&target.positions, source),
            normals: pick(&target.normals, source),
            tangents: pick(&target.tangents, source),
        };
        Self {
            topology: self.topology,
            indices,
            positions: pick(&self.positions, source),
            normals: pick(&self.normals, source),
            tangents: pick(&self.tangents, source),
            uv_sets: self.uv_sets.iter().map(|set| pick(set, source)).collect(),
            colours: pick(&self.colours, source),
            material: self.material,
            influence_sets: self.influence_sets.iter().map(|set| pick(set, source)).collect(),
            morph_targets: self.morph_targets.iter().map(pick_target).collect(),
        }
    }

    /// Orders triangles for the GPU's vertex cache, then vertices by first use. Unused vertices go.
    pub fn optimize_order(&mut self) {
        if self.topology == Topology::Triangles {
            meshopt::optimize_vertex_cache_in_place(&mut self.indices, self.positions.len());
        }
        let mut source = Vec::with_capacity(self.positions.len());
        let mut renumbered = vec![None; self.positions.len()];
        let mut indices = std::mem::take(&mut self.indices);
        for index in &mut indices {
            let old = *index;
            *index = *renumbered[old as usize].get_or_insert_with(|| {
                source.push(old);
                source.len() as u32 - 1
            });
        }
        *self = self.select_vertices(&source, indices);
    }

    /// Merges the vertices that agree, bit for bit, in every attribute.
    pub fn weld(&mut self) {
        let attributes = self.attributes();
        let values = |vertex: u32| {
            attributes.iter().map(move |&(count, bytes)| {
                let size = bytes.len() / count;
                &bytes[vertex as usize * size..][..size]
            })
        };
        let hash = |vertex: u32| {
            let mut hasher = FxHasher::default();
            values(vertex).for_each(|bytes| hasher.write(bytes));
            hasher.finish()
        };
        let mut source: Vec<u32> = Vec::new();
        let mut seen = HashTable::<u32>::new();
        let mut renumber = |old: u32| {
            let same = |&new: &u32| values(source[new as usize]).eq(values(old));
            let entry = seen.entry(hash(old), same, |&new| hash(source[new as usize]));
            let new = *entry.or_insert(source.len() as u32).get();
            if new as usize == source.len() {
                source.push(old);
            }
            new
        };
        let renumbered: Vec<u32> = (0..self.positions.len() as u32).map(&mut renumber).collect();
        if source.len() < self.positions.len() {
            let indices = self.indices.iter().map(|&old| renumbered[old as usize]).collect();
            *self = self.select_vertices(&source, indices);
        }
    }
}
