//! Levels of detail.

use super::*;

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
