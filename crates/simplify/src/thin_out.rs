use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// Fewer triangles on the same vertices, within about `error` of these. Seams between vertices may be
/// crossed, unless it `keeps_seams`.
pub fn thin_out(positions: &[Vec3], indices: &[u32], error: f32, keeps_seams: bool) -> Vec<u32> {
    let options = SimplifyOptions::ErrorAbsolute
        | if keeps_seams { SimplifyOptions::None } else { SimplifyOptions::Permissive };
    match VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0) {
        Ok(vertices) if !indices.is_empty() => meshopt::simplify(indices, &vertices, 0, error, options, None),
        _ => indices.to_vec(),
    }
}
