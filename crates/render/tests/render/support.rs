use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, Vec4};
use meshkiln_compute::{Device, GpuOptions};
use meshkiln_geometry::{Progress, TriangleMesh, shapes};
use meshkiln_render::{Lens, Options, Picture, Renderer, Sky, Stage, View, lamps};
use meshkiln_scene::{Material, Mesh, Node, Primitive, Scene};
use meshkiln_trace::PackedWorld;

/// One for all tests, since compiling the kernels takes a software driver many seconds.
pub fn gpu() -> &'static Device {
    static GPU: std::sync::OnceLock<Device> = std::sync::OnceLock::new();
    GPU.get_or_init(|| Device::gpu(GpuOptions { allow_software: true, binding_limit: None }).unwrap())
}

/// Makes a test for each back end from a function of the device.
macro_rules! on_both {
    ($($check:ident),+ $(,)?) => {
        mod cpu { $(#[test] fn $check() { super::$check(&meshkiln_compute::Device::cpu()) })+ }
        mod gpu { $(#[test] #[ignore = "needs a Vulkan driver"] fn $check() { super::$check(crate::support::gpu()) })+ }
    };
}
pub(crate) use on_both;

/// A material that only scatters, evenly.
pub fn chalk(albedo: f32) -> Material {
    let mut material = Material {
        base_colour: Vec3::splat(albedo).extend(1.0),
        metallic: 0.0,
        double_sided: true,
        ..Material::default()
    };
    material.specular.strength = 0.0;
    material
}

pub fn glowing(radiance: f32) -> Material {
    Material { emissive: Vec3::ONE, emissive_strength: radiance, ..chalk(0.0) }
}

/// A rectangle around `centre`, facing along `across` times `up`.
pub fn sheet(centre: Vec3, across: Vec3, up: Vec3) -> TriangleMesh {
    shapes::grid(1, 1, |uv| centre + across * (2.0 * uv.x - 1.0) + up * (2.0 * uv.y - 1.0))
}

pub fn floor(half: f32) -> TriangleMesh {
    sheet(Vec3::ZERO, Vec3::X * half, Vec3::NEG_Z * half)
}

pub fn scene(parts: impl IntoIterator<Item = (TriangleMesh, Material)>) -> Scene {
    let mut scene = Scene::default();
    for (index, (mesh, material)) in parts.into_iter().enumerate() {
        let uvs =
            mesh.positions.iter().map(|position| Vec2::new(position.x, position.y + position.z)).collect();
        let primitive = Primitive {
            indices: mesh.triangles.concat(),
            positions: mesh.positions,
            uv_sets: vec![uvs],
            material: Some(index),
            ..Primitive::default()
        };
        scene.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
        scene.materials.push(material);
        scene.nodes.push(Node { mesh: Some(index), transform: DAffine3::IDENTITY, ..Node::default() });
        scene.roots.push(index);
    }
    scene
}

pub fn stage_under(scene: &Scene, sky: Sky, device: &Device) -> Stage {
    let world = PackedWorld::of(scene).unwrap();
    let lamps = lamps(scene, world.frame()).unwrap();
    Stage::new(Arc::new(world), Arc::new(sky), lamps, device.clone()).unwrap()
}

pub fn stage(scene: &Scene, sky: f32, device: &Device) -> Stage {
    stage_under(scene, Sky::even(Vec3::splat(sky)), device)
}

pub fn looking(eye: [f64; 3], target: [f64; 3], degrees: f64) -> View {
    View::new(DVec3::from(eye), DVec3::from(target), Lens::Perspective(degrees.to_radians()))
}

pub fn raw(side: u32, samples: u32) -> Options {
    Options {
        size: UVec2::splat(side),
        samples,
        bounces: 64,
        denoise: meshkiln_denoise::Options::none(),
        ..Options::default()
    }
}

pub fn next_frame(renderer: &mut Renderer, stage: &Stage, view: &View) -> Picture {
    renderer.trace(stage, view, &Progress::none(), |done| done).unwrap();
    renderer.denoise().unwrap();
    renderer.picture().unwrap()
}

pub fn shoot(stage: &Stage, view: &View, options: Options) -> Picture {
    next_frame(&mut Renderer::new(stage.device(), options).unwrap(), stage, view)
}

pub fn mean(picture: &Picture) -> Vec3 {
    picture.rgba.iter().sum::<Vec4>().truncate() / picture.rgba.len() as f32
}

/// The root mean square difference of the colours, each clipped at white.
pub fn difference(a: &Picture, b: &Picture) -> f32 {
    let squares = a
        .rgba
        .iter()
        .zip(&b.rgba)
        .map(|(a, b)| a.truncate().min(Vec3::ONE).distance_squared(b.truncate().min(Vec3::ONE)));
    (squares.sum::<f32>() / (3 * a.rgba.len()) as f32).sqrt()
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, share: f32, what: &str) {
    assert!((found - expected).abs().cmple(expected * share + 1e-5).all(), "{what}: {found}, not {expected}");
}
