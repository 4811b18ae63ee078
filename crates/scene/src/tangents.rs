//! MikkTSpace tangents (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008), by meshoptimizer.

use bytemuck::cast_slice;
use glam::{Vec2, Vec3, Vec4};
use meshopt::TangentOptions;
use rustc_hash::FxHashMap;

use crate::Primitive;

/// One finite unit tangent for each of `indices`, with the sign of the bitangent in w.
///
/// `normal.cross(tangent) * w` points to the top of the image, where v is lowest, as glTF's normal
/// maps expect. Where the UVs have no area, the tangent is some direction across the normal.
///
/// # Panics
/// If the attributes differ in length, or `indices` are not whole triangles within them.
pub fn tangents(positions: &[Vec3], normals: &[Vec3], uvs: &[Vec2], indices: &[u32]) -> Vec<Vec4> {
    assert!(
        indices.len().is_multiple_of(3) && indices.iter().all(|&index| (index as usize) < positions.len())
    );
    let v_up: Vec<[f32; 2]> = uvs.iter().map(|uv| [uv.x, 1.0 - uv.y]).collect();
    let options = TangentOptions::Compatible | TangentOptions::ZeroFallback;
    let raw =
        meshopt::generate_tangents(Some(indices), cast_slice(positions), cast_slice(normals), &v_up, options);
    let finish = |([x, y, z, w], &vertex): ([f32; 4], &u32)| {
        let across = || normals[vertex as usize].normalize_or(Vec3::Z).any_orthonormal_vector();
        Vec3::new(x, y, z).try_normalize().unwrap_or_else(across).extend(if w < 0.0 { -1.0 } else { 1.0 })
    };
    raw.into_iter().zip(indices).map(finish).collect()
}

impl Primitive {
    /// These triangles with vertices of their own, the normals of their planes, and no tangents.
    pub fn shaded_flat(&self) -> Self {
        let corners = self.select_vertices(&self.indices, (0..self.indices.len() as u32).collect());
        let flat = |&[a, b, c]: &[Vec3; 3]| [(b - a).cross(c - a).normalize_or(Vec3::Z); 3];
        let normals = corners.positions.as_chunks().0.iter().flat_map(flat).collect();
        Self { normals, tangents: Vec::new(), ..corners }
    }

    /// These triangles with MikkTSpace tangents for a UV set. Vertices split where tangents differ.
    pub fn with_tangents(&self, uv_set: usize) -> Self {
        let shaded = if self.normals.is_empty() { &self.shaded_flat() } else { self };
        let uvs = match shaded.uv_sets.get(uv_set) {
            Some(uvs) if !uvs.is_empty() => uvs,
            _ => &vec![Vec2::ZERO; shaded.positions.len()],
        };
        let by_corner = tangents(&shaded.positions, &shaded.normals, uvs, &shaded.indices);

        // Most vertices keep their place; only a second tangent makes a copy.
        let mut source: Vec<u32> = (0..self.positions.len() as u32).collect();
        let mut by_vertex = vec![None; source.len()];
        let mut copies = FxHashMap::default();
        let mut indices = self.indices.clone();
        for (index, tangent) in indices.iter_mut().zip(by_corner) {
            if *by_vertex[*index as usize].get_or_insert(tangent) != tangent {
                *index = *copies.entry((*index, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
                    source.push(*index);
                    by_vertex.push(Some(tangent));
                    source.len() as u32 - 1
                });
            }
        }
        let mut result = self.select_vertices(&source, indices);
        result.tangents = by_vertex.into_iter().map(|tangent| tangent.unwrap_or(Vec4::X + Vec4::W)).collect();
        result.morph_targets.iter_mut().for_each(|target| target.tangents.clear());
        result
    }
}
