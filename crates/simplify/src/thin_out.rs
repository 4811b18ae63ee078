use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// Fewer triangles on the same vertices, within about `error` of these. Seams between vertices stay where they are.
pub fn thin_out(positions: &[Vec3], indices: &[u32], error: f32) -> Vec<u32> {
    match VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0) {
        Ok(vertices) if !indices.is_empty() => {
            meshopt::simplify(indices, &vertices, 0, error, SimplifyOptions::ErrorAbsolute, None)
        }
        _ => indices.to_vec(),
    }
}
