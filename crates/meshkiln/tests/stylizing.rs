//! Samples against known answers, and what each style draws.

mod common;

use std::collections::HashSet;

use common::{bare, cpu, image, primitive, scene, square};
use glam::{DAffine3, DVec3, UVec2, Vec3, Vec3Swizzles};
use meshkiln::geometry::shapes::{cuboid, sphere};
use meshkiln::geometry::{Health, TriangleMesh};
use meshkiln::scene::{AlphaMode, Influences, Material, Node, Sampler, Skin, Texture};
use meshkiln::{
    Background, CameraOptions, Facing, Length, Placement, RenderOptions, Sample, Scene, Shading, Style,
    StylizeOptions, render, stylize, stylize_cloud,
};

const RED: [u8; 4] = [200, 30, 7, 255];
const BLUE: [u8; 4] = [1, 90, 250, 255];

fn samples(scene: &Scene, placement: Placement, count: Option<u64>) -> Vec<Sample> {
    let options = StylizeOptions { placement: Some(placement), count, ..Default::default() };
    stylize_cloud(scene, &options, &cpu()).unwrap().samples
}

fn style(style: Style) -> StylizeOptions {
    StylizeOptions { style, ..Default::default() }
}

/// The unit square in eight by eight fields, red at the top left.
fn chequered(other: [u8; 4], alpha_mode: AlphaMode) -> Scene {
    let texture = Texture { sampler: Sampler { nearest: true, ..Sampler::default() }, ..Texture::default() };
    let material = Material { base_colour_texture: Some(texture), alpha_mode, ..Material::default() };
    scene(vec![(square(0.0), material)], vec![image(8, |x, y| if (x + y) % 2 == 0 { RED } else { other })])
}

/// Whether a point of that square is on a red field; nothing if it is too near a border to tell.
fn is_red(point: Vec3) -> Option<bool> {
    let place = point.xy() * 8.0;
    ((place - place.round()).abs().min_element() > 1e-4).then(|| (place.x as u32 + place.y as u32) % 2 == 1)
}

#[test]
fn samples_are_spread_by_area() {
    // The unit square as a fan whose areas range over three powers of ten, wound both ways.
    let positions =
        [[0.002, 0.1], [0., 0.], [0.3, 0.], [1., 0.], [1., 1.], [0., 1.]].map(|[x, y]| Vec3::new(x, y, 0.0));
    let triangles = vec![[0, 1, 2], [2, 0, 3], [4, 0, 3], [0, 4, 5], [5, 1, 0]];
    let fan = bare(primitive(&TriangleMesh { positions: positions.to_vec(), triangles }));
    let chi_square = |placement, count: u64| {
        let mut cells = [0.0; 400];
        for sample in samples(&fan, placement, Some(count)) {
            let cell = (sample.position.xy() * 20.0).as_uvec2().min(UVec2::splat(19));
            cells[(cell.y * 20 + cell.x) as usize] += 1.0;
        }
        let expected = count as f64 / 400.0;
        cells.iter().map(|found: &f64| (found - expected).powi(2) / expected).sum::<f64>()
    };
    // With 399 degrees of freedom, one value in a thousand lies beyond each bound.
    let random = chi_square(Placement::Random, 400_000);
    assert!((317.0..492.0).contains(&random), "{random}");
    assert!(chi_square(Placement::BlueNoise, 20_000) < 120.0);
}

#[test]
fn colours_come_from_each_samples_own_texel() {
    let board = chequered(BLUE, AlphaMode::Opaque);
    for (placement, count) in
        [(Placement::Random, Some(5000)), (Placement::BlueNoise, Some(500)), (Placement::Pattern, None)]
    {
        let found = samples(&board, placement, count);
        assert_eq!(found.len() as u64, count.unwrap_or(18));
        for sample in found {
            assert!(
                is_red(sample.position).is_none_or(|red| sample.colour == if red { RED } else { BLUE }),
                "{sample:?}"
            );
            assert_eq!(sample.unit_normal(), Vec3::Z);
        }
    }
}

#[test]
fn holes_get_no_samples_and_the_count_is_still_met() {
    for mode in [AlphaMode::Mask(0.5), AlphaMode::Blend] {
        for placement in [Placement::Random, Placement::BlueNoise] {
            let found = samples(&chequered([9, 9, 9, 0], mode), placement, Some(2000));
            assert!(found.len() == 2000 && found.iter().all(|sample| is_red(sample.position) != Some(false)));
        }
    }
    let error = stylize(&chequered(BLUE, AlphaMode::Mask(2.0)), &style(Style::Points), &cpu()).unwrap_err();
    assert!(error.to_string().contains("transparent"), "{error}");
}

#[test]
fn blue_noise_keeps_its_distance_even_where_layers_coincide() {
    let least_gap = |layers: usize| {
        let stack = scene(vec![(square(0.0), Material::default()); layers], Vec::new());
        let found = samples(&stack, Placement::BlueNoise, Some(1600));
        let gaps = (0..1600).flat_map(|a| (0..a).map(move |b| (a, b)));
        gaps.map(|(a, b)| found[a].position.distance(found[b].position)).fold(1.0, f32::min) * 40.0
    };
    assert!(least_gap(1) > 0.68 && least_gap(30) > 0.68);
}

#[test]
fn placements_that_follow_the_mesh_have_known_places() {
    let cube = bare(primitive(&cuboid(Vec3::NEG_ONE, Vec3::ONE)));
    let corners = samples(&cube, Placement::Vertices, None);
    assert_eq!(corners.len(), 8);
    assert!(corners.iter().all(|it| it.unit_normal().abs_diff_eq(it.position / 3f32.sqrt(), 1e-4)));
    let (bristles, report) = stylize(
        &cube,
        &StylizeOptions { element_size: Some(Length::Units(0.5)), ..style(Style::Normals) },
        &cpu(),
    )
    .unwrap();
    let lines = &bristles.meshes[0].primitives[0];
    assert_eq!(report.elements, 12);
    for ends in lines.indices.chunks(2) {
        let [foot, tip] = [0, 1].map(|end| lines.positions[ends[end] as usize]);
        assert!(
            (tip - foot).abs_diff_eq((foot * 1.01).trunc() / 2.0, 1e-5)
                && (foot.abs().min_element() - 1.0 / 3.0).abs() < 1e-5
        );
    }
    let thirds = samples(&bare(square(0.0)), Placement::Pattern, None)
        .into_iter()
        .map(|it| (it.position.xy() * 9.0).round().as_uvec2());
    let expected = (0..9).flat_map(|cell| {
        [[1, 2], [2, 1]].map(|within| UVec2::new(cell % 3, cell / 3) * 3 + UVec2::from(within))
    });
    assert_eq!(HashSet::<UVec2>::from_iter(thirds), HashSet::from_iter(expected));
}

#[test]
fn each_edge_is_drawn_once_across_seams() {
    let cube = primitive(&cuboid(Vec3::ZERO, Vec3::ONE));
    let soup = cube.select_vertices(&cube.indices, (0..36).collect());
    assert_eq!(stylize(&bare(soup), &style(Style::Lines), &cpu()).unwrap().1.elements, 18);
}

#[test]
fn skins_are_posed_and_far_models_keep_their_detail() {
    let mut model = bare(square(0.0));
    model.meshes[0].primitives[0].influence_sets =
        vec![vec![Influences { joints: [0; 4], weights: [1., 0., 0., 0.] }; 4]];
    let joint = DAffine3::from_translation(DVec3::splat(1e7)) * DAffine3::from_rotation_y(90f64.to_radians());
    model.nodes.push(Node { transform: joint, ..Node::default() });
    model.nodes[0].skin = Some(0);
    model.skins.push(Skin { joints: vec![1], inverse_binds: vec![DAffine3::IDENTITY], ..Skin::default() });
    let cloud =
        stylize_cloud(&model, &StylizeOptions { count: Some(100), ..Default::default() }, &cpu()).unwrap();
    for sample in cloud.samples {
        let own = joint.inverse().transform_point3(cloud.origin + sample.position.as_dvec3());
        assert!(own.z.abs() < 1e-6 && own.xy().clamp(glam::DVec2::ZERO, glam::DVec2::ONE) == own.xy());
        assert!(sample.unit_normal().abs_diff_eq(Vec3::X, 1e-4));
    }
}

#[test]
fn quads_turn_as_asked_and_are_shaded_by_the_surface() {
    let (ball, eye) = (bare(primitive(&sphere(Vec3::ZERO, 1.0, 32))), DVec3::new(3.0, 4.0, 5.0));
    for facing in [Facing::Camera, Facing::Upright, Facing::Surface] {
        let options = StylizeOptions {
            count: Some(200),
            facing: Some(facing),
            element_size: Some(Length::Units(0.1)),
            light: DVec3::Y,
            camera: CameraOptions { eye: Some(eye), ..Default::default() },
            ..style(Style::Quads)
        };
        let flat = stylize(&ball, &options, &cpu()).unwrap().0.flatten().unwrap();
        for triangle in 0..400 {
            let (centre, normal) = (flat.mesh.centre(triangle), flat.mesh.area_normal(triangle));
            let wanted = match facing {
                Facing::Camera => eye.as_vec3() - centre,
                Facing::Upright => (eye.as_vec3() - centre).with_y(0.0),
                _ => centre,
            };
            assert!(
                normal.normalize().dot(wanted.normalize()) > 0.99 && (normal.length() - 0.01).abs() < 1e-5
            );
            let shade = flat.colours[flat.mesh.triangles[triangle][0] as usize].x;
            assert!((shade - centre.y.max(0.3)).abs() < 0.1, "{shade} at {centre}");
        }
    }
}

#[test]
fn instanced_cubes_are_the_merged_ones() {
    let board = chequered(BLUE, AlphaMode::Opaque);
    let cubes = |instanced| {
        let options = StylizeOptions {
            count: Some(50),
            instanced,
            shading: Some(Shading::Faces),
            ..style(Style::Cubes)
        };
        let result = stylize(&board, &options, &cpu()).unwrap().0;
        let flat = result.flatten().unwrap();
        assert!(Health::of(&flat.mesh.subset(|triangle| triangle < 12)).is_watertight());
        let corner = |part: &meshkiln::scene::Part, vertex: usize| {
            let tint = result.materials[part.material.unwrap()].base_colour;
            (flat.mesh.positions[vertex], tint * flat.colours.get(vertex).copied().unwrap_or(glam::Vec4::ONE))
        };
        Vec::from_iter(
            flat.parts.iter().flat_map(|part| part.vertices.clone().map(move |vertex| corner(part, vertex))),
        )
    };
    let (merged, instanced) = (cubes(false), cubes(true));
    assert_eq!([merged.len(), instanced.len()], [400; 2]);
    assert!(merged.iter().all(|a| instanced.iter().any(|b| a.0.abs_diff_eq(b.0, 1e-5) && a.1 == b.1)));
}

#[test]
fn only_the_seed_changes_the_samples() {
    let model = meshkiln::sample();
    let run = |placement, threads, seed| {
        let (options, mut runtime) =
            (StylizeOptions { placement: Some(placement), count: Some(20_000), ..Default::default() }, cpu());
        runtime.seed = seed;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| stylize_cloud(&model, &options, &runtime)).unwrap()
    };
    for placement in [Placement::Random, Placement::BlueNoise] {
        let first = run(placement, 1, 0);
        assert!(first == run(placement, 3, 0) && first != run(placement, 1, 1));
    }
}

#[test]
fn points_and_lines_are_rendered_at_their_width() {
    // Two units fill the picture, and the node's stretch must not reach the strokes.
    let cover = |options: StylizeOptions| {
        let mut strokes = stylize(&bare(square(0.0)), &options, &cpu()).unwrap().0;
        strokes.add_root("stretch", DAffine3::from_scale(DVec3::new(1.0, 1.0, -40.0)));
        let options = RenderOptions {
            size: Some(UVec2::splat(64)),
            point_size: Some(Length::Units(0.2)),
            line_width: Some(Length::Units(0.05)),
            background: Some(Background::Transparent),
            camera: CameraOptions {
                eye: Some(DVec3::new(0.5, 0.5, 20.0)),
                fov: Some(5.725),
                ..Default::default()
            },
            ..Default::default()
        };
        let frames = render(&strokes, &options, &cpu()).unwrap().0;
        frames[0].picture.rgba.iter().map(|pixel| pixel.w).sum::<f32>() / 1024.0
    };
    let points = cover(StylizeOptions { placement: Some(Placement::Vertices), ..style(Style::Points) });
    let lines = cover(style(Style::Lines));
    assert!(
        (points / (4.0 * 0.0314) - 1.0).abs() < 0.15 && (lines / (5.414 * 0.05) - 1.0).abs() < 0.15,
        "{points} {lines}"
    );
}
