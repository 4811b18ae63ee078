//! Skins, morph targets, and parts that move or stay apart.

use super::*;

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
fn a_part_that_only_swells_does_not_dent_its_neighbour() {
    let mut source = scene([(ball(Vec3::X * 3.0, 1.0), matte(0.5)), (ball(Vec3::ZERO, 1.0), matte(0.2))]);
    source.animations.push(changing(1, Property::Scale, Vec3::ONE, Vec3::splat(3.0)));
    let area = area_of(&remesh(&source, &options(1500)).0);
    assert!((area / area_of(&source) - 1.0).abs() < 0.02, "{area}");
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
