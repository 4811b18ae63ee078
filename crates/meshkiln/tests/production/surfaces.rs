//! What the closed surface keeps, closes and drops.

use super::*;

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
