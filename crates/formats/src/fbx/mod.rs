//! Autodesk FBX, binary and text, through ufbx.

mod animation;
mod material;
mod mesh;
mod read;

use glam::{DAffine3, DVec3, Vec3};

pub(crate) use read::read;

fn point(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

fn vector(v: ufbx::Vec3) -> Vec3 {
    point(v).as_vec3()
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

/// An element's index among those of its type, which is also its index in our scene.
fn index(element: &ufbx::Element) -> usize {
    element.typed_id as usize
}
