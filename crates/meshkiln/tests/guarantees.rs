//! The main job's promises, checked without the library's own checks.

mod common;

use std::collections::{HashMap, HashSet};

use common::*;
use glam::{DAffine3, DVec3, Vec2, Vec3};
use meshkiln::geometry::TriangleMesh;
use meshkiln::geometry::shapes::{cuboid, grid, sphere, torus};
use meshkiln::scene::Primitive;
use meshkiln::{DeviceChoice, Error, Length, Paint, Progress, RemeshOptions, Runtime, Scene, remesh};
use proptest::prelude::*;

fn only_primitive(scene: &Scene) -> &Primitive {
    &scene.meshes[0].primitives[0]
}

fn assert_watertight(primitive: &Primitive) {
    let key = |&index: &u32| (primitive.positions[index as usize] + Vec3::ZERO).to_array().map(f32::to_bits);
    let (mut after, mut faces, mut volume) = (HashMap::new(), HashSet::new(), 0.0);
    for triangle in primitive.indices.as_chunks::<3>().0 {
        let [p, q, r] =
            triangle.map(|index| (primitive.positions[index as usize] - primitive.positions[0]).as_dvec3());
        assert!((q - p).cross(r - p) != DVec3::ZERO, "a degenerate triangle");
        volume += p.dot(q.cross(r));
        let mut keys = triangle.each_ref().map(key);
        for i in 0..3 {
            assert!(
                after.insert((keys[i], keys[(i + 1) % 3]), keys[(i + 2) % 3]).is_none(),
                "an edge is used twice"
            );
        }
        keys.sort_unstable();
        assert!(faces.insert(keys), "a fin");
    }
    assert!(volume > 0.0, "inside out");
    let mut valences = HashMap::new();
    after.keys().for_each(|&(vertex, neighbour)| valences.entry(vertex).or_insert((neighbour, 0)).1 += 1);
    for (vertex, (first, valence)) in valences {
        let following = |neighbour: &[u32; 3]| {
            Some(*after.get(&(vertex, *neighbour)).expect("an open edge")).filter(|&next| next != first)
        };
        assert_eq!(
            std::iter::successors(Some(first), following).take(valence + 1).count(),
            valence,
            "a pinched vertex"
        );
    }
}

/// Tries every edge against every triangle, in a mesh that is small enough for that.
fn assert_no_edge_pierces(primitive: &Primitive) {
    let corners = primitive
        .indices
        .as_chunks::<3>()
        .0
        .iter()
        .map(|t| t.map(|index| primitive.positions[index as usize].as_dvec3()));
    let triangles: Vec<_> = corners.take(400).collect();
    let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot(d - a);
    for (p, q) in triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        for &[a, b, c] in triangles.iter().filter(|triangle| !triangle.contains(&p) && !triangle.contains(&q))
        {
            let around = DVec3::new(volume(p, q, a, b), volume(p, q, b, c), volume(p, q, c, a));
            let is_within = around.min_element() > 0.0 || around.max_element() < 0.0;
            assert!(!is_within || volume(a, b, c, p) * volume(a, b, c, q) >= 0.0, "a self-intersection");
        }
    }
}

fn assert_sound_uvs(primitive: &Primitive) {
    const SIDE: f32 = 256.0;
    let mut covered = HashSet::new();
    for triangle in primitive.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| primitive.uv_sets[0][index as usize] * SIDE);
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        assert!(min.min_element() >= 0.0 && max.max_element() <= SIDE);
        for texel in
            (min.y as u32..=max.y as u32).flat_map(|y| (min.x as u32..=max.x as u32).map(move |x| (x, y)))
        {
            let centre = Vec2::new(texel.0 as f32, texel.1 as f32) + 0.5;
            let sides = [(a, b), (b, c), (c, a)]
                .map(|(from, to)| (to - from).as_dvec2().perp_dot((centre - from).as_dvec2()));
            let is_inside = sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0);
            assert!(!is_inside || covered.insert(texel), "overlapping UVs");
        }
    }
}

/// A part of a nasty model. Coordinates are few, so faces coincide and corners touch.
fn part() -> impl Strategy<Value = TriangleMesh> {
    let point = || prop::array::uniform3(0u8..9).prop_map(|p| Vec3::from(p.map(f32::from)) / 8.0);
    (0..7, point(), point(), point(), any::<bool>(), 0usize..4).prop_map(
        |(kind, a, b, c, inverted, missing)| {
            let triangle = |c: Vec3| TriangleMesh {
                positions: vec![a, b, c],
                triangles: vec![[0, 1, 2]; 1 + missing / 3],
            };
            let mut mesh = match kind {
                0 => triangle(c),
                1 => triangle(a.lerp(b, 0.4) + c * 1e-6),
                2 => triangle(b),
                3 => cuboid(a.min(b), a.max(b)),
                4 => sphere(a, b.x * 0.4, 5),
                5 => torus(a, b.x * 0.5, b.y * 0.05, 4),
                _ => {
                    grid(6, 6, |uv| a + (b - a) * uv.x + (c - a) * uv.y + Vec3::Y * 0.1 * (uv.x * 9.0).sin())
                }
            };
            mesh.triangles.truncate(mesh.triangles.len().saturating_sub(missing).max(1));
            mesh.triangles.iter_mut().filter(|_| inverted).for_each(|triangle| triangle.reverse());
            mesh
        },
    )
}

fn small(triangles: usize, resolution: u32) -> RemeshOptions {
    let mut options =
        RemeshOptions { triangles: Some(triangles), resolution: Some(resolution), ..Default::default() };
    options.paint.texture = 64;
    options
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), max_shrink_iters: 40, ..ProptestConfig::default() })]
    #[test]
    fn any_soup_gives_a_watertight_unwrapped_result(
        parts in prop::collection::vec(part(), 1..24),
        resolution in 4..40u32,
        triangles in prop_oneof![4..16usize, 16..300usize, 300..3000usize],
        (shell, regularize, dense) in (prop::bool::weighted(0.2), prop::bool::weighted(0.2), prop::bool::weighted(0.1)),
        scale in prop::sample::select(vec![1.0, 1.0, 1e-6, 1e6]),
        offset in prop::sample::select(vec![0.0, 0.0, 30.0, 1e7]),
    ) {
        let mut soup = TriangleMesh::default();
        parts.iter().for_each(|part| soup.append(part));
        prop_assume!(soup.bounds().size() > 0.0);
        let mut source = bare(primitive(&soup));
        source.nodes[0].transform = DAffine3::from_scale(DVec3::splat(scale)) * DAffine3::from_translation(DVec3::X * offset);
        let mut options = RemeshOptions { shell, regularize, ..small(triangles, resolution) };
        if dense {
            options = RemeshOptions { no_simplify: true, triangles: None, regularize: false, ..options };
        }

        let (result, _) = remesh(&source, &options, &cpu()).unwrap();
        let primitive = only_primitive(&result);
        prop_assert!(dense || primitive.indices.len() <= 3 * triangles);
        assert_watertight(primitive);
        assert_no_edge_pierces(primitive);
        assert_sound_uvs(primitive);
        let to_soup = source.nodes[0].transform.inverse() * result.nodes[0].transform;
        let distance = |p: &Vec3| to_soup.transform_point3(p.as_dvec3()).as_vec3().distance(soup.bounds().centre());
        prop_assert!(primitive.positions.iter().all(|p| distance(p) < 3.0 * soup.bounds().size()), "it moved");
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let mut options = small(3000, 150);
    options.paint.texture = 512;
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| remesh(&meshkiln::sample(), &options, &cpu()).unwrap().0)
    };
    assert!(on(1) == on(5));
}

#[test]
fn an_error_in_place_of_a_budget_is_met() {
    let ball = bare(primitive(&sphere(Vec3::ZERO, 50.0, 200)));
    for (error, units) in [(Length::Units(0.2), 0.2), (Length::Percent(1.0), 1.0)] {
        let mut options = RemeshOptions { error: Some(error), ..Default::default() };
        options.paint.mode = Paint::None;
        let mesh = remesh(&ball, &options, &cpu()).unwrap().0.flatten().unwrap().mesh;
        let points = (0..mesh.triangles.len())
            .flat_map(|t| [mesh.corners(t)[0], mesh.corners(t).into_iter().sum::<Vec3>() / 3.0]);
        let worst = points.map(|point| (point.length() - 50.0).abs()).fold(0.0, f32::max);
        assert!(worst <= units && worst > units / 5.0, "{worst} for {units}");
    }
}

#[test]
fn a_job_can_be_cancelled_in_any_stage() {
    for stage in ["remesh", "simplify", "unwrap", "bake"] {
        let handle = std::sync::Arc::new(std::sync::OnceLock::<Progress>::new());
        let inner = handle.clone();
        let progress =
            Progress::new(move |now, _| inner.get().filter(|_| now == stage).map_or((), Progress::cancel));
        let runtime = Runtime::new(DeviceChoice::Cpu, handle.get_or_init(|| progress).clone());
        assert!(
            matches!(remesh(&meshkiln::sample(), &small(500, 32), &runtime), Err(Error::Cancelled(_))),
            "{stage}"
        );
    }
}
