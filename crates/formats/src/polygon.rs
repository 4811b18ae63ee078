//! Polygons and strips as triangles.

/// The triangles of a strip, all wound alike, without the empty ones that join its pieces.
pub(crate) fn strip(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let triangles = indices.windows(3).enumerate().map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]]);
    triangles.filter(|&[a, b, c]| a != b && b != c && c != a)
}
