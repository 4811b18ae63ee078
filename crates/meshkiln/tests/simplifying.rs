//! What `simplify` promises, checked on the flattened result.

mod common;

use std::collections::HashMap;

use common::*;
use glam::{DAffine3, DVec3, Vec2, Vec3};
use meshkiln::geometry::shapes::{grid, sphere};
use meshkiln::geometry::{TriangleMesh, topology::weld};
use meshkiln::scene::{Influences, Material, Mesh, MorphTarget, Node, Primitive, Skin};
use meshkiln::{Length, Scene, SimplifyOptions, simplify};

fn to_budget(scene: &Scene, triangles: u64) -> Scene {
    let options = SimplifyOptions { triangles: Some(triangles), error: None };
    let (result, report) = simplify(scene, &options, &cpu()).unwrap();
    assert!(result.triangle_count() <= triangles && !report.may_have_cracks);
    assert!(
        result.nodes == scene.nodes && result.materials == scene.materials && result.skins == scene.skins
    );
    result.validate().unwrap();
    result
}

/// A node and a mesh for each.
fn separate(meshes: Vec<TriangleMesh>) -> Scene {
    Scene {
        nodes: (0..meshes.len()).map(|mesh| Node { mesh: Some(mesh), ..Node::default() }).collect(),
        roots: (0..meshes.len()).collect(),
        meshes: meshes
            .iter()
            .map(|mesh| Mesh { primitives: vec![primitive(mesh)], ..Mesh::default() })
            .collect(),
        ..Scene::default()
    }
}

/// The edges that more triangles run along one way than the other.
fn open_edges(scene: &Scene) -> usize {
    let mut balance = HashMap::<_, i32>::new();
    for [a, b, c] in weld(&scene.flatten().unwrap().mesh).triangles {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balance.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
        }
    }
    balance.values().filter(|&&sum| sum != 0).count()
}

/// A ball, cut into `bands` from pole to pole.
fn bands(bands: usize) -> Vec<TriangleMesh> {
    let ball = sphere(Vec3::ZERO, 1.0, 32);
    let band = |triangles: &[[u32; 3]]| TriangleMesh { triangles: triangles.to_vec(), ..ball.clone() };
    ball.triangles.chunks(ball.triangles.len() / bands).map(band).collect()
}

#[test]
fn no_crack_opens_between_meshes_or_materials() {
    let colour = |band: usize| Material {
        base_colour: Vec3::splat(band as f32 / 4.0).extend(1.0),
        ..Material::default()
    };
    let painted = bands(4).into_iter().enumerate().map(|(band, mesh)| (primitive(&mesh), colour(band)));
    for source in [separate(bands(4)), scene(painted.collect(), Vec::new())] {
        for budget in [1000, 200, 40] {
            let result = to_budget(&source, budget);
            assert!(result.triangle_count() + 2 >= budget);
            assert_eq!(open_edges(&result), 0, "at {budget}");
        }
    }
}

#[test]
fn a_mirrored_copy_stays_joined_or_the_report_says_not() {
    let mut half = bands(2).remove(0);
    half.positions.iter_mut().filter(|point| point.y.abs() < 1e-6).for_each(|point| point.y = 0.0);
    let mut source = separate(vec![half]);
    source.nodes[0].instances = vec![DAffine3::IDENTITY, DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0))];
    assert_eq!(open_edges(&to_budget(&source, 400)), 0);
    let (result, report) =
        simplify(&source, &SimplifyOptions { triangles: Some(40), error: None }, &cpu()).unwrap();
    assert!(result.triangle_count() <= 40 && report.may_have_cracks);
}

#[test]
fn copies_count_and_no_mesh_is_deleted() {
    let mut source = separate([1.0, 0.5, 1e-3].map(|radius| sphere(Vec3::ZERO, radius, 16)).to_vec());
    source.nodes[1].instances =
        (1..=10).map(|x| DAffine3::from_translation(DVec3::X * 2.0 * f64::from(x))).collect();
    for budget in [2000, 30] {
        let result = to_budget(&source, budget);
        assert!(result.triangle_count() + 20 >= budget);
        assert!(result.meshes.iter().all(|mesh| mesh.primitives[0].triangle_count() > 0));
    }
    let refusal =
        simplify(&source, &SimplifyOptions { triangles: Some(11), error: None }, &cpu()).unwrap_err();
    assert!(refusal.to_string().contains("ask for 12 or more"), "{refusal}");
    assert!(to_budget(&source, 1_000_000) == source);
}

#[test]
fn what_is_hidden_gives_up_its_triangles() {
    let result = to_budget(&separate([1.0, 0.9].map(|radius| sphere(Vec3::ZERO, radius, 32)).to_vec()), 1000);
    let [outer, inner] = [0, 1].map(|mesh| result.meshes[mesh].primitives[0].triangle_count());
    assert!(outer > 2 * inner, "{outer} and {inner}");
}

#[test]
fn a_flat_sheet_becomes_two_triangles_with_its_uvs() {
    let mut sheet = primitive(&grid(20, 20, |uv| uv.extend(0.0)));
    sheet.uv_sets = vec![sheet.positions.iter().map(|point| point.truncate() * 3.0).collect()];
    let result = to_budget(&bare(sheet), 2);
    let Primitive { positions, uv_sets, .. } = &result.meshes[0].primitives[0];
    assert_eq!(positions.len(), 4);
    for (point, uv) in positions.iter().zip(&uv_sets[0]) {
        assert!((*point - 0.5).abs().abs_diff_eq(Vec3::splat(0.5), 1e-3), "{point}");
        assert!(uv.abs_diff_eq(point.truncate() * 3.0, 1e-3), "{uv} at {point}");
    }
}

#[test]
fn joints_and_morph_targets_keep_their_values_and_draw_triangles() {
    let bend = |point: Vec3| ((point.x - 0.4) * 5.0).clamp(0.0, 1.0).powi(2);
    let bulge = |point: Vec3| {
        Vec3::Z * 0.2 * (-(point.truncate() - Vec2::new(0.2, 0.5)).length_squared() * 200.0).exp()
    };
    let mut sheet = primitive(&grid(40, 40, |uv| uv.extend(0.0)));
    let influences = |&point: &Vec3| Influences {
        joints: [0, 1, 0, 0],
        weights: [1.0 - bend(point), bend(point), 0.0, 0.0],
    };
    sheet.influence_sets = vec![sheet.positions.iter().map(influences).collect()];
    let positions = sheet.positions.iter().copied().map(bulge).collect();
    sheet.morph_targets = vec![MorphTarget { positions, ..MorphTarget::default() }];
    let mut source = bare(sheet);
    source.nodes.extend([Node::default(), Node::default()]);
    source.nodes[0].skin = Some(0);
    source.skins =
        vec![Skin { joints: vec![1, 2], inverse_binds: vec![DAffine3::IDENTITY; 2], ..Skin::default() }];

    let result = to_budget(&source, 150);
    let sheet = &result.meshes[0].primitives[0];
    for (vertex, point) in sheet.positions.iter().enumerate() {
        assert_eq!(sheet.influence_sets[0][vertex], influences(point));
        assert_eq!(sheet.morph_targets[0].positions[vertex], bulge(*point));
    }
    assert!(sheet.positions.iter().any(|&point| bulge(point).z > 0.15));
    assert!(sheet.positions.iter().any(|&point| (0.2..0.8).contains(&bend(point))));
}

#[test]
fn an_error_is_spent_but_not_passed() {
    let source = separate(vec![sphere(Vec3::ZERO, 1.0, 64)]);
    for error in [0.003, 0.03] {
        let options = SimplifyOptions { triangles: None, error: Some(Length::Units(error)) };
        let mesh = simplify(&source, &options, &cpu()).unwrap().0.flatten().unwrap().mesh;
        let centres = (0..mesh.triangles.len()).map(|t| mesh.corners(t).iter().sum::<Vec3>() / 3.0);
        let gaps = centres.chain(mesh.positions.iter().copied()).map(|point| (point.length() - 1.0).abs());
        let worst = f64::from(gaps.fold(0.0, f32::max));
        assert!((0.15 * error..error).contains(&worst), "{worst} for {error}");
    }
}

#[test]
fn threads_change_nothing() {
    let source = meshkiln::sample();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| to_budget(&source, 500))
    });
    assert!(one == three);
}
