//! Lightmaps and ambient occlusion against known answers.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use meshkiln::geometry::{TriangleMesh, shapes};
use meshkiln::scene::{ImageData, Material, Mesh, Node, Primitive};
use meshkiln::{BakeOptions, Length, LightOptions, Maps, PaintOptions, Runtime, Scene};

const SIDE: u32 = 128;

fn level(height: f32, half: f32) -> TriangleMesh {
    shapes::grid(1, 1, |uv| Vec3::new(half * (2.0 * uv.x - 1.0), height, half * (1.0 - 2.0 * uv.y)))
}

/// Bakes black meshes under a sky of two. Returns the lightmap and the occlusion at a point of the first.
fn baked(meshes: Vec<TriangleMesh>) -> impl Fn(Vec3) -> Vec2 {
    let primitive = |mesh: TriangleMesh| Primitive {
        indices: mesh.triangles.concat(),
        positions: mesh.positions,
        material: Some(0),
        ..Primitive::default()
    };
    let scene = Scene {
        meshes: vec![Mesh { primitives: meshes.into_iter().map(primitive).collect(), ..Mesh::default() }],
        materials: vec![Material { base_colour: glam::Vec4::W, ..Material::default() }],
        nodes: vec![Node { mesh: Some(0), ..Node::default() }],
        roots: vec![0],
        ..Scene::default()
    };
    let light =
        LightOptions { texture: SIDE, samples: 64, sky: 2.0, bounces: 0, ao_distance: Length::Units(100.0) };
    let paint =
        PaintOptions { maps: Maps { ao: true, lightmap: true, ..Maps::NONE }, light, ..Default::default() };
    let (result, report) =
        meshkiln::bake(&scene, &scene, &BakeOptions { paint, ..Default::default() }, &Runtime::default())
            .unwrap();
    move |point| {
        let floor = &result.meshes[0].primitives[0];
        let [a, b, c] = [0, 1, 2].map(|corner| floor.indices[corner] as usize);
        let flat =
            |position: Vec3| Vec2::new(position.x - floor.positions[a].x, position.z - floor.positions[a].z);
        let weights =
            glam::Mat2::from_cols(flat(floor.positions[b]), flat(floor.positions[c])).inverse() * flat(point);
        let uvs = &floor.uv_sets[0];
        let texel = ((uvs[a] + (uvs[b] - uvs[a]) * weights.x + (uvs[c] - uvs[a]) * weights.y) * SIDE as f32)
            .as_uvec2();
        let (at, ImageData::Pixels(occlusion)) =
            ((texel.y * SIDE + texel.x) as usize, &result.images[0].data)
        else {
            panic!()
        };
        Vec2::new(
            report.paint.loose_maps[0].picture.rgba[at].x / 2.0,
            f32::from(occlusion.rgba[at][0]) / 255.0,
        )
    }
}

#[test]
fn a_roof_takes_its_form_factor_from_the_sky() {
    let side = 0.5 / 1.25f32.sqrt();
    let found = baked(vec![level(0.0, 1.0), level(1.0, 0.5)])(Vec3::ZERO);
    assert!((found - (1.0 - 4.0 / PI * side * side.atan())).abs().max_element() < 0.015, "{found}");
}

#[test]
fn dark_charts_do_not_bleed_into_a_lit_one() {
    // Sheets under the floor, which face it from close by and are black, fill the atlas around it.
    let light = baked(
        [level(0.0, 1.0)].into_iter().chain((1..9).map(|step| level(-0.001 * step as f32, 0.6))).collect(),
    );
    for step in 0..=40 {
        let along = step as f32 / 20.0 - 1.0;
        for point in [
            Vec3::new(along, 0.0, 1.0),
            Vec3::new(along, 0.0, -1.0),
            Vec3::new(1.0, 0.0, along),
            Vec3::new(-1.0, 0.0, along),
        ] {
            assert!(light(point).min_element() > 0.99, "{} at {point}", light(point));
        }
    }
}

#[test]
fn no_shadow_leaks_from_under_a_block() {
    let light = baked(vec![
        level(0.0, 1.0),
        shapes::cuboid(Vec3::new(-0.31, -0.1, -0.31), Vec3::new(0.31, 0.1, 0.31)),
    ]);
    // Beside a wall, half of the sky is left. The texel there may well have its centre inside.
    assert!((0..8).all(|step| light(Vec3::new(0.31, 0.0, step as f32 * 0.03)).min_element() > 0.45));
}
