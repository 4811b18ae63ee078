//! Simple surfaces, for samples and tests.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use crate::{Bounds, TriangleMesh};

/// The surface that `point` maps the unit square to, as a grid whose vertices run along u first.
/// Its front is the side from which u turns counter-clockwise into v.
pub fn grid(columns: u32, rows: u32, point: impl Fn(Vec2) -> Vec3) -> TriangleMesh {
    let uv = |i: u32| {
        Vec2::new((i % (columns + 1)) as f32 / columns as f32, (i / (columns + 1)) as f32 / rows as f32)
    };
    let quad = |i: u32| {
        let (low, high) = (i + i / columns, i + i / columns + columns + 1);
        [[low, low + 1, high + 1], [low, high + 1, high]]
    };
    TriangleMesh {
        positions: (0..(columns + 1) * (rows + 1)).map(uv).map(point).collect(),
        triangles: (0..columns * rows).flat_map(quad).collect(),
    }
}

/// The point at `share` of a turn around the Y axis; exactly the same at 0 and at 1.
fn around_y(share: f32) -> Vec3 {
    let (sin, cos) = (share.fract() * TAU).sin_cos();
    Vec3::new(sin, 0.0, cos)
}

/// A sphere as a [`grid`], so with degenerate triangles at its poles.
pub fn sphere(centre: Vec3, radius: f32, rows: u32) -> TriangleMesh {
    let ring = |v: f32| if v < 1.0 { (v * PI).sin() } else { 0.0 };
    grid(2 * rows, rows, |uv| centre + (around_y(uv.x) * ring(uv.y) - Vec3::Y * (uv.y * PI).cos()) * radius)
}

/// A ring around the Y axis, as a [`grid`].
pub fn torus(centre: Vec3, radius: f32, tube_radius: f32, rows: u32) -> TriangleMesh {
    grid(4 * rows, rows, |uv| {
        let tube = around_y(uv.y) * tube_radius;
        centre + around_y(uv.x) * (radius + tube.z) + Vec3::Y * tube.x
    })
}

/// A box of eight vertices and twelve triangles.
pub fn cuboid(min: Vec3, max: Vec3) -> TriangleMesh {
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    TriangleMesh {
        positions: Bounds { min, max }.corners().into(),
        triangles: faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
    }
}
