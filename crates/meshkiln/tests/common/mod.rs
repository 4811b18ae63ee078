//! Scenes to test with.
#![allow(dead_code, reason = "each test file uses some of these")]

use std::sync::Arc;

use glam::{Vec2, Vec3};
use meshkiln::geometry::TriangleMesh;
use meshkiln::geometry::shapes::grid;
use meshkiln::scene::{Image, ImageData, Material, Mesh, Node, Pixels, Primitive, Texture};
use meshkiln::{DeviceChoice, Progress, Runtime, Scene};

pub fn cpu() -> Runtime {
    Runtime::new(DeviceChoice::Cpu, Progress::none())
}

pub fn primitive(mesh: &TriangleMesh) -> Primitive {
    Primitive { positions: mesh.positions.clone(), indices: mesh.triangles.concat(), ..Primitive::default() }
}

/// The unit square at this z, facing +z, with the top left of its texture at x = 0, y = 1.
pub fn square(z: f32) -> Primitive {
    let mut square = primitive(&grid(1, 1, |uv| uv.extend(z)));
    square.uv_sets = vec![square.positions.iter().map(|p| Vec2::new(p.x, 1.0 - p.y)).collect()];
    square.normals = vec![Vec3::Z; 4];
    square
}

pub fn image(side: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let rgba = (0..side * side).map(|i| pixel(i % side, i / side)).collect();
    Image {
        name: String::new(),
        data: ImageData::Pixels(Arc::new(Pixels { width: side, height: side, rgba })),
    }
}

pub fn scene(parts: Vec<(Primitive, Material)>, images: Vec<Image>) -> Scene {
    let (mut primitives, materials): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    primitives.iter_mut().enumerate().for_each(|(index, primitive)| primitive.material = Some(index));
    Scene {
        nodes: vec![Node { mesh: Some(0), ..Node::default() }],
        roots: vec![0],
        meshes: vec![Mesh { primitives, ..Mesh::default() }],
        materials,
        images,
        ..Scene::default()
    }
}

pub fn bare(primitive: Primitive) -> Scene {
    scene(vec![(primitive, Material::default())], Vec::new())
}

pub fn pixels(scene: &Scene, texture: Option<Texture>) -> Arc<Pixels> {
    meshkiln::formats::decode_image(&scene.images[texture.expect("the map was baked").image]).unwrap()
}

/// The red, green and blue of the texel that holds `uv`.
pub fn texel(pixels: &Pixels, uv: Vec2) -> Vec3 {
    let place = (uv * pixels.width as f32).as_uvec2().min(glam::UVec2::splat(pixels.width - 1));
    let [r, g, b, _] = pixels.rgba[(place.y * pixels.width + place.x) as usize];
    Vec3::new(r.into(), g.into(), b.into())
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: [f32; 3], tolerance: f32) {
    assert!(found.abs_diff_eq(expected.into(), tolerance), "{found} is not {expected:?}");
}
