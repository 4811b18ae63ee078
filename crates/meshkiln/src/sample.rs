//! A model to try the jobs on.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::shapes::{cuboid, grid, sphere, torus};
use meshkiln_scene::{Image, ImageData, Material, Mesh, Node, Pixels, Primitive, Scene, Texture};

use crate::normals::{CREASE, with_normals};

/// A small brick kiln with everything that makes a mesh messy: open surfaces, parts that pass through each
/// other, one that is inside out, one that is hidden, a sheet with no thickness and a wire.
pub fn sample() -> Scene {
    let around = |turn: f32, radius: f32, height: f32| {
        Vec3::new((turn * TAU).sin() * radius, height, (turn * TAU).cos() * radius)
    };
    let (columns, rows) = (160, 96);
    let body = grid(columns, rows, |uv| {
        let ripple = 0.004 * (uv.y * 24.0 * PI).sin().abs();
        around(uv.x, 0.17 + 0.5 * (1.0 - uv.y.powi(2)).powi(3) + ripple, 0.1 + 1.4 * uv.y)
    });
    let uvs = grid(columns, rows, |uv| Vec2::new(3.0 * uv.x, 3.0 - 3.0 * uv.y).extend(0.0));
    let flag =
        grid(32, 12, |uv| Vec3::new(0.2 + 0.5 * uv.x, 1.72 + 0.25 * uv.y, 0.05 * uv.x * (uv.x * 9.0).sin()));
    let pole = grid(6, 1, |uv| Vec3::X * 0.2 + around(uv.x, 0.004, 1.3 + 0.7 * uv.y));
    let mut inside_out = cuboid(Vec3::new(-0.2, 0.1, 0.4), Vec3::new(0.2, 0.5, 0.74));
    inside_out.triangles.iter_mut().for_each(|triangle| triangle.reverse());

    let plain = |rgb: [f32; 3], metallic: f32, roughness: f32| Material {
        base_colour: Vec4::from((Vec3::from(rgb), 1.0)),
        metallic,
        roughness,
        double_sided: true,
        ..Material::default()
    };
    let (stone, iron) = (plain([0.3, 0.3, 0.28], 0.0, 0.9), plain([0.35, 0.37, 0.4], 1.0, 0.35));
    let parts = [
        (body, Material { base_colour_texture: Some(Texture::default()), ..plain([1.0; 3], 0.0, 0.85) }),
        (cuboid(Vec3::new(-0.85, 0.0, -0.85), Vec3::new(0.85, 0.12, 0.85)), stone.clone()),
        (sphere(Vec3::Y * 1.36, 0.19, 32), stone.clone()),
        (sphere(Vec3::Y * 0.4, 0.25, 32), stone.clone()),
        (inside_out, stone),
        (torus(Vec3::Y * 0.66, 0.47, 0.025, 24), iron.clone()),
        (torus(Vec3::Y * 1.5, 0.17, 0.035, 24), iron.clone()),
        (pole, iron),
        (flag, plain([0.02, 0.2, 0.6], 0.0, 0.7)),
        (
            cuboid(Vec3::new(-0.12, 0.14, 0.7), Vec3::new(0.12, 0.4, 0.745)),
            Material { emissive: Vec3::new(1.0, 0.3, 0.02), ..plain([0.1, 0.02, 0.0], 0.0, 1.0) },
        ),
    ];
    let primitive = |(index, (mesh, _)): (usize, &(TriangleMesh, Material))| {
        let uv_sets = if index == 0 {
            vec![uvs.positions.iter().map(|uv| uv.truncate()).collect()]
        } else {
            Vec::new()
        };
        let (positions, indices) = (mesh.positions.clone(), mesh.triangles.concat());
        with_normals(
            &Primitive { positions, indices, uv_sets, material: Some(index), ..Primitive::default() },
            CREASE,
        )
    };
    Scene {
        nodes: vec![Node { name: "kiln".to_owned(), mesh: Some(0), ..Node::default() }],
        roots: vec![0],
        meshes: vec![Mesh {
            primitives: parts.iter().enumerate().map(primitive).collect(),
            ..Mesh::default()
        }],
        materials: parts.into_iter().map(|(_, material)| material).collect(),
        images: vec![Image { name: "bricks".to_owned(), data: ImageData::Pixels(Arc::new(bricks())) }],
        ..Scene::default()
    }
}

fn bricks() -> Pixels {
    const SIDE: u32 = 512;
    let texel = |index: u32| {
        let course = index / SIDE / 64;
        let (x, y) = ((index + course % 2 * 32) % SIDE, index / SIDE);
        let shade = ((x / 64 + 8 * course + 1).wrapping_mul(2_654_435_761) >> 27) as u8;
        if x % 64 < 4 || y % 64 < 7 {
            [200, 192, 176, 255]
        } else {
            [150 + 2 * shade, 62 + shade, 44 + shade / 2, 255]
        }
    };
    Pixels { width: SIDE, height: SIDE, rgba: (0..SIDE * SIDE).map(texel).collect() }
}
