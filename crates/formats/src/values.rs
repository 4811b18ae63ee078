//! Numbers that every format has to put right.

use std::borrow::Cow;

use glam::{Vec2, Vec3, Vec4};
pub(crate) use meshkiln_geometry::srgb::{linear_to_srgb, srgb_to_linear};
use meshkiln_scene::Primitive;
use rayon::prelude::*;

/// The direction at unit length. One that is so already keeps its bits, and one that has no length
/// or is NaN becomes zero, which stands for "none".
#[inline]
pub(crate) fn unit(direction: Vec3) -> Vec3 {
    if is_unit(direction) { direction } else { direction.normalize_or_zero() }
}

#[inline]
fn is_unit(direction: Vec3) -> bool {
    (direction.length_squared() - 1.0).abs() < 1e-5
}

/// The primitive's normals at unit length. A vertex without one takes that of a triangle around it.
pub(crate) fn unit_normals(primitive: &Primitive) -> Cow<'_, [Vec3]> {
    if primitive.normals.par_chunks(1 << 16).all(|block| block.iter().all(|&normal| is_unit(normal))) {
        return Cow::Borrowed(&primitive.normals);
    }
    let mut normals: Vec<Vec3> = primitive.normals.iter().copied().map(unit).collect();
    for triangle in primitive.indices.as_chunks::<3>().0.iter().take(primitive.triangle_count()) {
        for &vertex in triangle {
            if normals[vertex as usize] == Vec3::ZERO {
                let [a, b, c] = triangle.map(|vertex| primitive.positions[vertex as usize].as_dvec3());
                normals[vertex as usize] = (b - a).cross(c - a).normalize_or_zero().as_vec3();
            }
        }
    }
    normals.iter_mut().filter(|normal| **normal == Vec3::ZERO).for_each(|normal| *normal = Vec3::Y);
    Cow::Owned(normals)
}

/// Between glTF's UVs and those of the formats whose v points up.
#[inline]
pub(crate) fn flip_v(uv: Vec2) -> Vec2 {
    Vec2::new(uv.x, 1.0 - uv.y)
}

/// A share from 0 to 1 as a byte.
pub(crate) fn to_byte(share: f32) -> u8 {
    (share * 255.0 + 0.5) as u8
}

/// Makes linear the sRGB vertex colours of OBJ and PLY, given from 0 to 1 or, if any is well above
/// that, from 0 to 255.
pub(crate) fn linearise_colours(colours: &mut [Vec4]) {
    let are_bytes = colours.par_iter().any(|colour| colour.truncate().max_element() > 2.0);
    let scale = if are_bytes { 1.0 / 255.0 } else { 1.0 };
    colours.par_iter_mut().with_min_len(1 << 12).for_each(|colour| {
        let rgb = (colour.truncate() * scale).clamp(Vec3::ZERO, Vec3::ONE).map(srgb_to_linear);
        *colour = rgb.extend(if colour.w > 1.0 { colour.w * scale } else { colour.w }.clamp(0.0, 1.0));
    });
}
