//! What makes a result fit for a game: its layers, sheets, skins, parts and levels.

mod levels;
mod motion;
mod sheets;
mod surfaces;

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3, Vec4};
use meshkiln::geometry::{Health, TriangleMesh, self_intersecting_triangles, shapes};
use meshkiln::scene::{
    AlphaMode, Animation, Channel, Image, ImageData, Influences, Interpolation, Material, Mesh, MorphTarget,
    Node, Pixels, Primitive, Property, Skin, Texture,
};
use meshkiln::{CompareOptions, CompareReport, RemeshOptions, RemeshReport, Runtime, Scene};

fn matte(grey: f32) -> Material {
    Material {
        base_colour: Vec3::splat(grey).extend(1.0),
        metallic: 0.0,
        roughness: 0.7,
        ..Material::default()
    }
}

fn scene(parts: impl IntoIterator<Item = (TriangleMesh, Material)>) -> Scene {
    let mut scene = Scene::default();
    for (index, (mesh, material)) in parts.into_iter().enumerate() {
        let primitive = Primitive {
            indices: mesh.triangles.concat(),
            positions: mesh.positions,
            material: Some(index),
            ..Primitive::default()
        };
        scene.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
        scene.materials.push(material);
        scene.nodes.push(Node { name: format!("part{index}"), mesh: Some(index), ..Node::default() });
        scene.roots.push(index);
    }
    scene
}

fn options(triangles: usize) -> RemeshOptions {
    let mut options =
        RemeshOptions { triangles: Some(triangles), resolution: Some(96), ..RemeshOptions::default() };
    options.paint.texture = 256;
    options
}

fn remesh(source: &Scene, options: &RemeshOptions) -> (Scene, RemeshReport) {
    let (result, report) = meshkiln::remesh(source, options, &Runtime::default()).unwrap();
    result.validate().unwrap();
    assert!(
        result.triangle_count() == report.triangles as u64
            && report.triangles <= options.triangles.unwrap_or(usize::MAX)
    );
    (result, report)
}

fn compare(a: &Scene, b: &Scene) -> CompareReport {
    meshkiln::compare(a, b, &CompareOptions { size: 96, ..Default::default() }, &Runtime::default())
        .unwrap()
        .1
}

fn block() -> TriangleMesh {
    shapes::cuboid(Vec3::splat(-1.0), Vec3::ONE)
}

fn pane(z: f32) -> TriangleMesh {
    shapes::grid(4, 4, |uv| (uv * 1.6 - 0.8).extend(z))
}

fn ball(centre: Vec3, radius: f32) -> TriangleMesh {
    shapes::sphere(centre, radius, 16)
}

fn turning(node: usize, axis: DVec3) -> Animation {
    let values = [DQuat::IDENTITY, DQuat::from_axis_angle(axis, 1.2)]
        .iter()
        .flat_map(|turn| turn.as_quat().to_array())
        .collect();
    let channel = Channel {
        node,
        property: Property::Rotation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0],
        values,
    };
    Animation { name: "turn".to_owned(), channels: vec![channel] }
}

/// How far apart the two are at the end of their animation, as a share of the size.
fn apart_when_posed(source: &Scene, result: &Scene) -> f64 {
    let [source, result] = [source, result].map(|scene| {
        let mut posed = scene.clone();
        posed.pose(0, 1.0).unwrap();
        posed
    });
    let report = compare(&source, &result);
    report.a_to_b.max.max(report.b_to_a.max) / report.size
}

fn area_of(scene: &Scene) -> f32 {
    let mesh = scene.flatten().unwrap().mesh;
    (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() / 2.0).sum()
}

fn changing(node: usize, property: Property, from: Vec3, to: Vec3) -> Animation {
    let mut animation = turning(node, DVec3::X);
    (animation.channels[0].property, animation.channels[0].values) =
        (property, [from, to].map(<[f32; 3]>::from).concat());
    animation
}
