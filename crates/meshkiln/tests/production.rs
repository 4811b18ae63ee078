//! What makes a result fit for a game: its layers, sheets, skins, parts and levels.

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

#[test]
fn a_thin_wavy_sheet_never_crosses_itself() {
    let cloth = shapes::grid(60, 60, |uv| uv.extend(0.08 * (uv.x * 17.0).sin() * (uv.y * 11.0).cos()));
    for triangles in [4, 12, 60, 400, 5000] {
        let mesh =
            remesh(&scene([(cloth.clone(), matte(0.5))]), &options(triangles)).0.flatten().unwrap().mesh;
        assert!(
            Health::of(&mesh).is_watertight() && self_intersecting_triangles(&mesh) == 0,
            "at {triangles}"
        );
    }
}

#[test]
fn only_the_extensions_that_the_source_needs_are_baked() {
    let (mut coated, mut velvet) = (matte(0.1), matte(0.1));
    (coated.clearcoat.strength, coated.clearcoat.roughness) = (1.0, 0.1);
    (velvet.sheen.colour, velvet.sheen.roughness, velvet.specular.strength) =
        (Vec3::new(0.9, 0.2, 0.2), 0.6, 0.2);
    let even = &remesh(&scene([(block(), coated.clone())]), &options(100)).0.materials[0];
    assert!(
        even.clearcoat.strength == 1.0
            && (even.clearcoat.roughness - 0.1).abs() < 0.005
            && even.clearcoat.texture.is_none()
    );
    assert!(even.sheen == Default::default() && even.specular == Default::default());

    let source = scene([
        (block(), coated),
        (shapes::cuboid(Vec3::new(1.5, -1.0, -1.0), Vec3::new(3.0, 1.0, 1.0)), velvet),
    ]);
    let mut core = options(100);
    core.paint.core_materials = true;
    let (full, plain) = (remesh(&source, &options(100)).0, remesh(&source, &core).0);
    assert!(
        plain.materials[0].clearcoat == Default::default() && plain.materials[0].sheen == Default::default()
    );
    let (full, plain) = (compare(&source, &full).flip, compare(&source, &plain).flip);
    assert!(full < 0.02 && 3.0 * full < plain, "{full} with the extensions, {plain} without");
}

#[test]
fn a_window_stays_a_sheet_and_a_decal_is_painted_in() {
    let veil = |alpha: f32| Material {
        base_colour: Vec4::new(0.9, 0.0, 0.0, alpha),
        alpha_mode: AlphaMode::Blend,
        ..matte(0.0)
    };
    let source = scene([
        (block(), matte(0.5)),
        (pane(1.001), veil(0.5)),
        (pane(1.5), veil(0.3)),
        (ball(Vec3::Y * 1.5, 0.3), veil(1.0)),
    ]);
    let (result, report) = remesh(&source, &options(1000));
    assert_eq!((report.see_through_triangles, report.pieces), (32, 2));
    assert!(
        result.materials[0].alpha_mode == AlphaMode::Opaque && result.materials[1] == source.materials[2]
    );
    assert!(compare(&source, &result).flip < 0.04);

    let closed = remesh(&source, &RemeshOptions { watertight: true, ..options(1000) }).0;
    assert!(closed.materials.len() == 1 && Health::of(&closed.flatten().unwrap().mesh).is_watertight());
}

#[test]
fn an_outline_hull_neither_hides_nor_colours_the_model() {
    let mut hull = ball(Vec3::ZERO, 1.03);
    hull.triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    let result = remesh(&scene([(ball(Vec3::ZERO, 1.0), matte(0.8)), (hull, matte(0.0))]), &options(2000)).0;
    assert!(
        (result.materials[0].base_colour.x - 0.8).abs() < 0.01
            && result.materials[0].base_colour_texture.is_none()
    );
    assert!(result.flatten().unwrap().mesh.bounds().size() < 2.01);
}

#[test]
fn a_hole_is_capped_and_a_cup_is_not() {
    let whole = ball(Vec3::ZERO, 1.0);
    let volume = |rim: f32| {
        let (result, report) = remesh(
            &scene([(whole.subset(|triangle| whole.centre(triangle).y < rim), matte(0.5))]),
            &options(2000),
        );
        (
            report.holes_closed,
            meshkiln::geometry::pieces(&meshkiln::geometry::topology::weld(&result.flatten().unwrap().mesh))
                [0]
            .volume,
        )
    };
    let (scan, cup) = (volume(0.9), volume(0.2));
    assert!(scan.0 == 1 && scan.1 > 4.0 && cup.0 == 0 && cup.1 < 0.2, "{scan:?} {cup:?}");
}

#[test]
fn faces_that_are_there_twice_are_not_holes() {
    let mut twice = shapes::sphere(Vec3::ZERO, 1.0, 8);
    twice.triangles.extend(twice.triangles.clone());
    assert_eq!(remesh(&scene([(twice, matte(0.5))]), &options(500)).1.holes_closed, 0);
}

#[test]
fn a_patterned_part_gets_more_texels_than_its_plain_twin() {
    let mut source = scene([-1.5, 1.5].map(|x| (shapes::sphere(Vec3::X * x, 1.0, 32), matte(1.0))));
    let rgba =
        (0..256 * 256).map(|texel| [[0, 0, 0, 255], [255; 4]][(texel / 2 + texel / 512) % 2]).collect();
    let data = ImageData::Pixels(Arc::new(Pixels { width: 256, height: 256, rgba }));
    source.images.push(Image { name: String::new(), data });
    source.materials[1].base_colour_texture = Some(Texture::default());
    let patterned = &mut source.meshes[1].primitives[0];
    patterned.uv_sets = vec![patterned.positions.iter().map(|position| position.truncate() / 2.0).collect()];

    let (result, mut areas) = (remesh(&source, &options(1000)).0, [0.0; 2]);
    let Primitive { positions, uv_sets, indices, .. } = &result.meshes[0].primitives[0];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|vertex| uv_sets[0][vertex as usize]);
        areas[usize::from(positions[triangle[0] as usize].x > 0.0)] += (b - a).perp_dot(c - a).abs();
    }
    assert!((1.5..3.0).contains(&(areas[1] / areas[0])), "{areas:?}");
}

#[test]
fn a_scan_with_a_ragged_hole_gets_no_inner_wall() {
    let mut scan = shapes::sphere(Vec3::ZERO, 1.0, 96);
    let is_kept = |triangle: usize| {
        let centre = scan.centre(triangle);
        centre.y > -0.88 + 0.04 * (centre.x.atan2(centre.z) * 24.0).sin()
    };
    scan = scan.subset(is_kept);
    let (result, report) = remesh(&scene([(scan, matte(0.5))]), &options(2000));
    let mesh = result.flatten().unwrap().mesh;
    let area: f32 = (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() / 2.0).sum();
    assert!(report.holes_closed == 1 && area < 4.4 * std::f32::consts::PI, "{area}");
}

#[test]
fn an_inner_shell_behind_a_narrow_tunnel_is_sealed_and_a_vase_is_not() {
    for (mouth, inner_walls) in [(0.018, 0.0), (0.15, 1.0)] {
        let hollow = shapes::grid(48, 63, |uv| {
            let row = (uv.y * 63.0).round();
            let (radius, share) =
                if row < 32.0 { (1.0, 1.0 - row / 31.0) } else { (0.9, (row - 32.0) / 31.0) };
            let down = Vec2::from_angle(mouth + (std::f32::consts::PI - mouth) * share);
            let around = Vec2::from_angle(uv.x.fract() * std::f32::consts::TAU) * down.y;
            Vec3::new(around.y, down.x, around.x) * radius
        });
        let options = RemeshOptions { resolution: Some(256), ..options(2000) };
        let mesh = remesh(&scene([(hollow, matte(0.5))]), &options).0.flatten().unwrap().mesh;
        let area: f32 =
            (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() / 2.0).sum();
        let expected = 4.0 * std::f32::consts::PI * (1.0 + 0.81 * inner_walls);
        assert!((area / expected - 1.0).abs() < 0.03, "{area} is not {expected}");
    }
}

#[test]
fn what_a_fine_cage_holds_is_kept() {
    let mut cage = ball(Vec3::ZERO, 0.4);
    for bar in 0..=50 {
        let (y, low, high) = (bar as f32 / 25.0 - 1.0, Vec3::splat(-1.0), Vec3::ONE);
        cage.append(&shapes::cuboid(low.with_y(y), high.with_y(y + 0.002).with_z(-0.998)));
    }
    cage.append(&block().subset(|triangle| block().centre(triangle).z > -0.9));
    let options = RemeshOptions { resolution: Some(256), ..options(4000) };
    let mesh = remesh(&scene([(cage, matte(0.5))]), &options).0.flatten().unwrap().mesh;
    assert!(mesh.positions.iter().any(|position| position.length() < 0.5));
}

#[test]
fn the_texture_size_limits_a_cut_out_too_and_leaves_it_no_dark_fringe() {
    let texture = Some(Texture::default());
    let leaf = Material { alpha_mode: AlphaMode::Blend, base_colour_texture: texture, ..matte(1.0) };
    let mut source = scene([(pane(0.0), leaf)]);
    let primitive = &mut source.meshes[0].primitives[0];
    primitive.uv_sets = vec![primitive.positions.iter().map(|position| position.truncate()).collect()];
    let rgba = (0..1024 * 512).map(|at| if at % 1024 < 501 { [0, 200, 0, 255] } else { [0; 4] }).collect();
    let data = ImageData::Pixels(Arc::new(Pixels { width: 1024, height: 512, rgba }));
    source.images.push(Image { name: String::new(), data });
    let pixels = meshkiln::formats::decode_image(&remesh(&source, &options(100)).0.images[0]).unwrap();
    assert_eq!((pixels.width, pixels.height), (256, 128));
    assert!(pixels.rgba.iter().all(|texel| texel[3] == 0 || texel[1] >= 199));
}

#[test]
fn specks_go_unless_they_are_kept() {
    let wire = shapes::cuboid(Vec3::new(-1.0, 1.3, 0.0), Vec3::new(1.0, 1.301, 0.001));
    let source = scene([(block(), matte(0.5)), (wire, matte(0.5)), (ball(Vec3::X * 1.4, 0.004), matte(0.5))]);
    let counts = |keep: &[&str]| {
        let report = remesh(
            &source,
            &RemeshOptions { keep: keep.iter().map(|&name| name.to_owned()).collect(), ..options(200) },
        )
        .1;
        (report.pieces, report.specks_dropped)
    };
    assert_eq!((counts(&[]), counts(&["Part2"])), ((2, 1), (3, 0)));
    assert!(
        meshkiln::remesh(
            &source,
            &RemeshOptions { keep: vec!["nose".to_owned()], ..options(200) },
            &Runtime::default()
        )
        .is_err()
    );
}

#[test]
fn an_open_result_owns_up_to_the_triangles_that_a_tiny_budget_costs() {
    let tile = |index: u32| shapes::grid(1, 1, move |uv| (uv + Vec2::X * 1.5 * index as f32).extend(0.0));
    let tiles = scene((0..9).map(|index| (tile(index), matte(0.5))));
    let (_, report) = remesh(&tiles, &RemeshOptions { open: true, ..options(4) });
    assert!(
        report.triangles <= 4 && report.pieces + report.pieces_dropped + report.triangles_dropped >= 9,
        "{report:?}"
    );
}

#[test]
fn open_terrain_stays_single_sided() {
    let terrain =
        shapes::grid(80, 80, |uv| Vec3::new(uv.x, 0.1 * (uv.x * 7.0).sin() * (uv.y * 5.0).cos(), -uv.y));
    let area = |mesh: &TriangleMesh| {
        (0..mesh.triangles.len())
            .map(|triangle| mesh.area_normal(triangle))
            .fold(Vec2::ZERO, |sum, n| sum + Vec2::new(n.y, n.length()) / 2.0)
    };
    for triangles in [4, 600] {
        let mesh = remesh(
            &scene([(terrain.clone(), matte(0.5))]),
            &RemeshOptions { open: true, ..options(triangles) },
        )
        .0
        .flatten()
        .unwrap()
        .mesh;
        assert!(Health::of(&mesh).open_edges > 0 && self_intersecting_triangles(&mesh) == 0);
        assert!(
            triangles == 4 || (area(&mesh) - area(&terrain)).abs().max_element() < 0.02,
            "{} for {}",
            area(&mesh),
            area(&terrain)
        );
    }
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

/// Gives the first mesh a skin of a root and two children, with these weights for the children.
fn with_skin(mut scene: Scene, weights: impl Fn(Vec3) -> [f32; 2]) -> Scene {
    let primitive = &mut scene.meshes[0].primitives[0];
    let influences =
        |[a, b]: [f32; 2]| Influences { joints: [1, 2, 0, 0], weights: [a, b, 1.0 - a - b, 0.0] };
    primitive.influence_sets =
        vec![primitive.positions.iter().map(|&position| influences(weights(position))).collect()];
    scene.nodes[0].skin = Some(0);
    scene.nodes.extend([Node { children: vec![2, 3], ..Node::default() }, Node::default(), Node::default()]);
    scene.roots.push(1);
    scene.skins.push(Skin {
        name: String::new(),
        joints: vec![1, 2, 3],
        inverse_binds: vec![DAffine3::IDENTITY; 3],
    });
    scene.animations.push(turning(2, DVec3::X));
    scene
}

#[test]
fn a_straight_limb_gets_triangles_where_it_bends() {
    let tube = shapes::grid(12, 40, |uv| {
        let around = Vec2::from_angle(uv.x.fract() * std::f32::consts::TAU)
            * if uv.y.fract() == 0.0 { 0.0 } else { 0.2 };
        Vec3::new(around.y, 4.0 * uv.y - 2.0, around.x)
    });
    let source = with_skin(scene([(tube, matte(0.5))]), |position| [(position.y + 0.5).clamp(0.0, 1.0), 0.0]);
    let result = remesh(&source, &options(400)).0;
    assert!(apart_when_posed(&source, &result) < 0.01, "{}", apart_when_posed(&source, &result));
    assert!(remesh(&source, &RemeshOptions { is_static: true, ..options(400) }).0.skins.is_empty());
}

#[test]
fn limbs_that_the_nodes_press_together_do_not_cross() {
    let mut pair = ball(Vec3::X * -0.6, 0.5);
    pair.append(&ball(Vec3::X * 0.6, 0.5));
    let mut source =
        with_skin(scene([(pair, matte(0.5))]), |point| [f32::from(point.x < 0.0), f32::from(point.x > 0.0)]);
    source.nodes[2].transform = DAffine3::from_translation(DVec3::X * 0.26);
    let result = remesh(&source, &options(300)).0;
    assert_eq!(self_intersecting_triangles(&result.flatten().unwrap().mesh), 0);
}

#[test]
fn limbs_that_touch_come_apart() {
    let mut legs = shapes::cuboid(Vec3::new(-0.4, -2.0, -0.2), Vec3::new(-0.001, 0.0, 0.2));
    legs.append(&shapes::cuboid(Vec3::new(0.001, -2.0, -0.2), Vec3::new(0.4, 0.0, 0.2)));
    let source =
        with_skin(
            scene([(legs, matte(0.5))]),
            |position| if position.x < 0.0 { [1.0, 0.0] } else { [0.0, 1.0] },
        );
    let (result, report) = remesh(&source, &RemeshOptions { resolution: Some(256), ..options(400) });
    assert!(
        report.pieces == 2 && apart_when_posed(&source, &result) < 0.01,
        "{}",
        apart_when_posed(&source, &result)
    );
}

#[test]
fn rigid_parts_keep_moving_and_morph_targets_carry_over() {
    let lid = shapes::cuboid(Vec3::new(-1.0, 0.0, 0.0), Vec3::new(1.0, 0.3, 2.0));
    let mut source =
        scene([(block(), matte(0.5)), (lid, matte(0.2)), (ball(Vec3::X * 2.0, 0.5), matte(0.9))]);
    source.nodes[1].transform = DAffine3::from_translation(DVec3::new(0.0, 1.0, -1.0));
    let primitive = &mut source.meshes[2].primitives[0];
    let positions = primitive.positions.iter().map(|position| Vec3::Y * position.y).collect();
    primitive.morph_targets = vec![MorphTarget { positions, ..MorphTarget::default() }];
    source.animations.push(turning(1, DVec3::NEG_X));
    let swell = Channel {
        node: 2,
        property: Property::MorphWeights,
        values: vec![0.0, 1.0],
        ..source.animations[0].channels[0].clone()
    };
    source.animations[0].channels.push(swell);
    let (result, report) = remesh(&source, &RemeshOptions { resolution: Some(200), ..options(1500) });
    assert!(report.pieces == 3 && self_intersecting_triangles(&result.flatten().unwrap().mesh) == 0);
    assert!(apart_when_posed(&source, &result) < 0.01, "{}", apart_when_posed(&source, &result));
}

#[test]
fn parts_keep_their_names_pivots_and_instances() {
    let mut source = scene([(block(), matte(0.8)), (ball(Vec3::ZERO, 0.5), matte(0.1))]);
    source.nodes[1].transform =
        DAffine3::from_scale_rotation_translation(DVec3::new(-1.0, 2.0, 1.0), DQuat::IDENTITY, DVec3::Y);
    source.nodes[1].instances = [-0.7, 0.0, 0.7].map(|x| DAffine3::from_translation(DVec3::X * x)).to_vec();
    let result = remesh(&source, &RemeshOptions { parts: true, ..options(1200) }).0;
    assert!(result.nodes == source.nodes && result.materials.len() == 1);
    for primitive in result.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let mesh = TriangleMesh {
            positions: primitive.positions.clone(),
            triangles: primitive.indices.as_chunks().0.to_vec(),
        };
        assert!(Health::of(&mesh).is_watertight() && self_intersecting_triangles(&mesh) == 0);
    }
    assert!(compare(&source, &result).flip < 0.06);
}

#[test]
fn levels_and_screen_sizes_spend_less_as_they_shrink() {
    let (source, runtime) = (meshkiln::sample(), Runtime::default());
    let largest_map = |scene: &Scene| {
        scene
            .images
            .iter()
            .map(|image| if let ImageData::Pixels(pixels) = &image.data { pixels.width } else { 0 })
            .max()
            .unwrap()
    };
    let levels = meshkiln::remesh_lods(
        &source,
        &RemeshOptions { triangles: None, ..options(0) },
        &[3200, 800, 200],
        &runtime,
    )
    .unwrap();
    let found: Vec<_> =
        levels.iter().map(|(scene, _)| (scene.triangle_count().div_ceil(200), largest_map(scene))).collect();
    assert_eq!(found, [(16, 256), (4, 128), (1, 64)]);
    let all = meshkiln::with_lods(levels.into_iter().map(|(scene, _)| scene));
    all.validate().unwrap();
    assert!(all.nodes[0].lods.len() == 2 && all.triangle_count() <= 3200);

    let [near, far] = [400, 40].map(|pixels| {
        remesh(&source, &RemeshOptions { triangles: None, screen_size: Some(pixels), ..options(0) })
    });
    assert!(far.1.triangles * 3 < near.1.triangles && far.1.texture < near.1.texture);
    let report = compare(&source, &far.0);
    assert!(report.a_to_b.p99 < 1.5 * report.size / 40.0);
}

#[test]
fn a_smooth_model_has_one_set_of_maps_for_near_levels() {
    let mut source = scene([(shapes::sphere(Vec3::ZERO, 1.0, 96), matte(1.0))]);
    let primitive = &mut source.meshes[0].primitives[0];
    primitive.colours =
        primitive.positions.iter().map(|point| (point * 9.0).map(f32::sin).abs().extend(1.0)).collect();
    let options = RemeshOptions { triangles: None, ..options(0) };
    let levels = meshkiln::remesh_lods(&source, &options, &[8000, 6000, 60], &Runtime::default()).unwrap();
    assert_eq!(levels.iter().map(|level| level.1.shares_maps).collect::<Vec<_>>(), [false, true, false]);
    let (finer, shared) = (&levels[0].0, &levels[1].0);
    assert!(shared.images == finer.images && shared.triangle_count() <= 6000);
    assert!(Health::of(&shared.flatten().unwrap().mesh).is_watertight());
    assert!(compare(&source, shared).flip < 1.3 * compare(&source, finer).flip);
}

fn area_of(scene: &Scene) -> f32 {
    let mesh = scene.flatten().unwrap().mesh;
    (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() / 2.0).sum()
}

fn glass() -> Material {
    let mut glass = matte(1.0);
    (glass.transmission.strength, glass.volume.thickness) = (1.0, 200.0);
    glass
}

#[test]
fn foliage_over_the_budget_keeps_as_many_whole_leaves_as_fit() {
    let mut leaves = TriangleMesh::default();
    for index in 0..400 {
        let corner = Vec3::new((index % 20) as f32, (index / 20) as f32, 0.0);
        leaves.append(&shapes::grid(2, 1, |uv| corner + (uv * 0.5).extend(0.0)));
    }
    let (result, report) = remesh(&scene([(leaves, glass())]), &options(300));
    assert_eq!((report.triangles, report.cards_dropped, area_of(&result)), (300, 250, 150.0 * 0.25));
    let heights = result.flatten().unwrap().mesh.bounds().extent();
    assert!(heights.truncate().min_element() > 17.0, "{heights}");
}

fn faceted_glass(mesh: TriangleMesh) -> Scene {
    let mut source = scene([(mesh, glass())]);
    let primitive = &mut source.meshes[0].primitives[0];
    primitive.uv_sets = vec![primitive.positions.iter().map(|position| position.truncate()).collect()];
    *primitive = primitive.shaded_flat();
    source.materials[0].base_colour_texture = Some(Texture::default());
    let pixels = Pixels { width: 1, height: 1, rgba: vec![[200; 4]] };
    source.images.push(Image { name: String::new(), data: ImageData::Pixels(Arc::new(pixels)) });
    source
}

#[test]
fn faceted_glass_with_a_texture_is_simplified_and_not_cut_short() {
    let source = faceted_glass(shapes::sphere(Vec3::ZERO, 1.0, 24));
    let result = remesh(&source, &options(400)).0;
    assert!(area_of(&result) > 0.95 * area_of(&source), "{}", area_of(&result));
}

#[test]
fn a_sheet_with_a_face_on_each_side_keeps_both() {
    let mut pane = shapes::grid(12, 12, |uv| uv.extend(0.0));
    pane.triangles.extend(pane.triangles.clone().into_iter().map(|[a, b, c]| [a, c, b]));
    pane.triangles.extend_from_within(..);
    let result = remesh(&faceted_glass(pane), &options(100)).0;
    assert!((area_of(&result) - 4.0).abs() < 1e-3, "{}", area_of(&result));
    let flat = result.flatten().unwrap();
    for (index, corners) in flat.mesh.triangles.iter().enumerate() {
        let own = flat.mesh.area_normal(index).normalize();
        assert!(corners.iter().all(|&vertex| flat.normals[vertex as usize].dot(own) > 0.99));
    }
}

#[test]
fn glass_that_is_smaller_than_the_error_is_simplified_too() {
    let bead = shapes::sphere(Vec3::X * 3.0, 0.02, 24);
    let rough = RemeshOptions { triangles: None, error: Some(meshkiln::Length::Percent(3.0)), ..options(0) };
    let report = remesh(&scene([(block(), matte(0.5)), (bead, glass())]), &rough).1;
    assert!(report.triangles < 100, "{}", report.triangles);
}

#[test]
fn a_part_that_only_swells_does_not_dent_its_neighbour() {
    let mut source = scene([(ball(Vec3::X * 3.0, 1.0), matte(0.5)), (ball(Vec3::ZERO, 1.0), matte(0.2))]);
    source.animations.push(changing(1, Property::Scale, Vec3::ONE, Vec3::splat(3.0)));
    let area = area_of(&remesh(&source, &options(1500)).0);
    assert!((area / area_of(&source) - 1.0).abs() < 0.02, "{area}");
}

#[test]
fn a_still_model_keeps_its_lights_and_the_depth_of_its_glass() {
    let mut source = scene([(ball(Vec3::ZERO, 100.0), glass())]);
    let (name, kind) = ("lamp".to_owned(), meshkiln::scene::LightKind::Point);
    source.lights.push(meshkiln::scene::Light { name, kind, colour: Vec3::ONE, intensity: 5.0, range: None });
    source.nodes.push(Node {
        light: Some(0),
        transform: DAffine3::from_translation(DVec3::Y * 300.0),
        ..Node::default()
    });
    source.roots.push(1);
    source.add_root("metres", DAffine3::from_scale(DVec3::splat(0.01)));
    let result = remesh(&source, &options(2000)).0;
    let lamp = result.nodes.iter().find(|node| node.light.is_some()).unwrap();
    assert!(result.lights == source.lights && lamp.transform.translation.abs_diff_eq(DVec3::Y * 3.0, 1e-9));
    assert!((result.materials[0].volume.thickness - 2.0).abs() < 1e-5);
}

fn changing(node: usize, property: Property, from: Vec3, to: Vec3) -> Animation {
    let mut animation = turning(node, DVec3::X);
    (animation.channels[0].property, animation.channels[0].values) =
        (property, [from, to].map(<[f32; 3]>::from).concat());
    animation
}

#[test]
fn a_part_that_grows_from_nothing_is_made_at_its_full_size() {
    for rest in [0.0, 0.001] {
        let mut source = scene([(ball(Vec3::X * 3.0, 1.0), matte(0.5)), (ball(Vec3::ZERO, 1.0), matte(0.2))]);
        source.nodes[1].transform = DAffine3::from_scale(DVec3::splat(rest.into()));
        source.animations.push(changing(1, Property::Scale, Vec3::splat(rest), Vec3::ONE));
        let fewer = meshkiln::SimplifyOptions { triangles: Some(600), error: None };
        let results = [
            remesh(&source, &options(600)).0,
            remesh(&source, &RemeshOptions { parts: true, ..options(600) }).0,
            meshkiln::simplify(&source, &fewer, &Runtime::default()).unwrap().0,
        ];
        for result in results {
            assert_eq!(result.nodes[1].transform, source.nodes[1].transform);
            assert!(apart_when_posed(&source, &result) < 0.015, "{}", apart_when_posed(&source, &result));
        }
    }
}

#[test]
fn a_drawer_comes_out_of_the_block_that_hid_it() {
    let mut source =
        scene([(block(), matte(0.5)), (shapes::cuboid(Vec3::splat(-0.5), Vec3::splat(0.5)), matte(0.2))]);
    source.animations.push(changing(1, Property::Translation, Vec3::ZERO, Vec3::X * 3.0));
    let result = remesh(&source, &options(300)).0;
    assert!(apart_when_posed(&source, &result) < 0.01, "{}", apart_when_posed(&source, &result));
}

#[test]
fn parts_are_made_for_their_largest_copy() {
    let mut source = scene([
        (ball(Vec3::ZERO, 1.0), matte(0.5)),
        (shapes::cuboid(Vec3::splat(2.0), Vec3::splat(3.0)), matte(0.2)),
    ]);
    source.nodes[0].instances = vec![DAffine3::from_scale(DVec3::splat(0.01)), DAffine3::IDENTITY];
    let report = compare(&source, &remesh(&source, &RemeshOptions { parts: true, ..options(1200) }).0);
    assert!(report.a_to_b.max < 0.01 * report.size, "{report:?}");
}

#[test]
fn what_a_joint_carries_is_not_carved_by_the_bind_pose() {
    // The nodes move the ball away from where it is bound, and put a box there.
    let mut source = with_skin(scene([(ball(Vec3::ZERO, 1.0), matte(0.5))]), |_| [1.0, 0.0]);
    let mut prop =
        scene([(shapes::cuboid(Vec3::new(-3.9, -0.4, -0.4), Vec3::new(-2.0, 0.4, 0.4)), matte(0.5))]);
    source.meshes.append(&mut prop.meshes);
    source.nodes.push(Node { mesh: Some(1), ..Node::default() });
    (source.nodes[2].transform, source.nodes[2].children) =
        (DAffine3::from_translation(DVec3::X * 3.5), vec![4]);
    let (result, report) = remesh(&source, &options(800));
    assert!(
        report.pieces == 2 && apart_when_posed(&source, &result) < 0.01,
        "{}",
        apart_when_posed(&source, &result)
    );
}

#[test]
fn every_level_in_one_file_is_animated() {
    let mut source = scene([(ball(Vec3::X, 1.0), matte(0.5))]);
    source.animations.push(turning(0, DVec3::Y));
    let by_parts = RemeshOptions { parts: true, triangles: None, ..options(0) };
    let levels = meshkiln::remesh_lods(&source, &by_parts, &[200, 50], &Runtime::default()).unwrap();
    let mut all = meshkiln::with_lods(levels.into_iter().map(|(level, _)| level));
    all.pose(0, 1.0).unwrap();
    assert!(all.nodes[0].transform != DAffine3::IDENTITY);
    assert_eq!(all.nodes[all.nodes[0].lods[0]].transform, all.nodes[0].transform);
}
