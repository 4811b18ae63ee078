//! Glass and cut-outs, which stay sheets.

use super::*;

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
