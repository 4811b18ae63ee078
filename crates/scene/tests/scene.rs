//! Flattening, posing and tangents, against answers worked out by hand.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3, Vec4, dvec3, vec2, vec3};
use meshkiln_scene::{
    Animation, Channel, Error, Image, ImageData, Influences, Interpolation, MAX_DEPTH, Material, Mesh,
    MorphTarget, Node, Primitive, Property, Scene, Skin, Texture, Trs, tangents,
};

/// The unit square facing +z, with its texture upright.
fn square() -> Primitive {
    Primitive {
        indices: vec![0, 1, 2, 0, 2, 3],
        positions: vec![Vec3::ZERO, Vec3::X, vec3(1.0, 1.0, 0.0), Vec3::Y],
        normals: vec![Vec3::Z; 4],
        uv_sets: vec![vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO]],
        ..Primitive::default()
    }
}

fn showing(primitive: Primitive, transform: DAffine3) -> Scene {
    Scene {
        nodes: vec![Node { mesh: Some(0), transform, ..Node::default() }],
        roots: vec![0],
        meshes: vec![Mesh { primitives: vec![primitive], ..Mesh::default() }],
        ..Scene::default()
    }
}

#[test]
fn a_scene_without_triangles_is_flat_and_empty() {
    assert_eq!(Scene::default().flatten(), Ok(Default::default()));
}

#[test]
fn a_mirrored_part_keeps_its_front_and_its_bitangent() {
    let primitive = Primitive { tangents: vec![Vec4::X + Vec4::W; 4], ..square() };
    let flat = showing(primitive, DAffine3::from_scale(dvec3(-2.0, 1.0, 1.0))).flatten().unwrap();
    assert_eq!(flat.mesh.area_normal(0).normalize(), Vec3::Z);
    assert_eq!(flat.normals[0], Vec3::Z);
    assert_eq!(flat.tangents[0].truncate(), Vec3::NEG_X);
    assert_eq!(flat.normals[0].cross(flat.tangents[0].truncate()) * flat.tangents[0].w, Vec3::Y);
}

#[test]
fn normals_stay_across_a_stretched_surface() {
    let transform = DAffine3::from_scale(dvec3(1.0, 5.0, 0.5)) * DAffine3::from_rotation_x(0.7);
    let flat = showing(square(), transform).flatten().unwrap();
    assert!(flat.normals[0].abs_diff_eq(flat.mesh.area_normal(0).normalize(), 1e-6));
}

#[test]
fn instances_become_parts_and_missing_attributes_are_filled() {
    let mut scene = showing(square(), DAffine3::from_translation(DVec3::Z));
    scene.nodes[0].instances = vec![DAffine3::IDENTITY, DAffine3::from_translation(DVec3::X * 3.0)];
    let coloured =
        Primitive { colours: vec![Vec4::X; 4], normals: Vec::new(), uv_sets: Vec::new(), ..square() };
    scene.meshes[0].primitives.push(coloured);
    let flat = scene.flatten().unwrap();
    let ranges: Vec<_> = flat.parts.iter().map(|part| (part.triangles.clone(), part.primitive)).collect();
    assert_eq!(ranges, [(0..2, 0), (2..4, 1), (4..6, 0), (6..8, 1)]);
    assert_eq!(flat.mesh.corners(4)[0], vec3(3.0, 0.0, 1.0));
    assert_eq!((flat.colours[0], flat.colours[4]), (Vec4::ONE, Vec4::X));
    assert_eq!((flat.normals[4], flat.uv_sets[0][5]), (Vec3::ZERO, Vec2::ZERO));
    assert!(flat.tangents.is_empty());
}

#[test]
fn only_a_far_model_gets_an_origin() {
    let at = |x: f64| showing(square(), DAffine3::from_translation(DVec3::X * x)).flatten().unwrap();
    assert_eq!(at(50.0).origin, DVec3::ZERO);
    let far = at(1e9 + 0.25);
    assert_eq!(far.origin + far.mesh.positions[1].as_dvec3(), dvec3(1e9 + 1.25, 0.0, 0.0));
}

#[test]
fn morphs_come_before_the_skin_and_the_node_is_ignored() {
    let primitive = Primitive {
        influence_sets: vec![vec![Influences { joints: [0, 9, 9, 9], weights: [1.0, 0.0, 0.0, 0.0] }; 4]],
        morph_targets: vec![MorphTarget { positions: vec![Vec3::X * 2.0; 4], ..MorphTarget::default() }],
        ..square()
    };
    let mut scene = showing(primitive, DAffine3::from_translation(DVec3::splat(7.0)));
    scene.nodes.push(Node { transform: DAffine3::from_rotation_y(FRAC_PI_2), ..Node::default() });
    scene.skins.push(Skin { joints: vec![1], inverse_binds: vec![DAffine3::IDENTITY], ..Skin::default() });
    (scene.nodes[0].skin, scene.meshes[0].morph_weights) = (Some(0), vec![0.5]);
    let flat = scene.flatten().unwrap();
    assert!(flat.mesh.positions[1].abs_diff_eq(vec3(0.0, 0.0, -2.0), 1e-6));
    assert!(flat.normals[1].abs_diff_eq(Vec3::X, 1e-6));
    assert_eq!(flat.parts[0].skin, Some(0));
}

#[test]
fn the_bitangent_points_up_the_image() {
    let Primitive { positions, normals, uv_sets, indices, .. } = square();
    assert_eq!(tangents(&positions, &normals, &uv_sets[0], &indices), [Vec4::X + Vec4::W; 6]);
    for tangent in tangents(&positions, &normals, &[Vec2::ZERO; 4], &indices) {
        assert!(tangent.truncate().is_normalized() && tangent.z == 0.0);
    }
}

#[test]
fn a_normal_map_gets_tangents_that_split_where_the_uvs_mirror() {
    let mut primitive = Primitive { material: Some(0), ..square() };
    primitive.uv_sets[0][3] = vec2(1.0, 1.0);
    let mut scene = showing(primitive, DAffine3::IDENTITY);
    scene.materials.push(Material { normal_texture: Some(Texture::default()), ..Material::default() });
    scene.images.push(Image { name: String::new(), data: ImageData::Encoded([].into()) });
    let flat = scene.flatten().unwrap();
    let signs =
        flat.mesh.triangles.iter().map(|triangle| triangle.map(|vertex| flat.tangents[vertex as usize].w));
    assert_eq!(signs.collect::<Vec<_>>(), [[1.0; 3], [-1.0; 3]]);
    assert_eq!(flat.mesh.positions.len(), 6);
}

#[test]
fn welding_and_reordering_keep_every_corner() {
    let corners = |p: &Primitive| {
        let corner = |&i: &u32| format!("{} {}", p.positions[i as usize], p.uv_sets[0][i as usize]);
        let mut corners: Vec<String> = p.indices.iter().map(corner).collect();
        corners.sort();
        corners
    };
    let mut soup = square().select_vertices(&[3, 0, 1, 2, 0, 2, 3], (1..7).collect());
    soup.weld();
    soup.optimize_order();
    assert_eq!((soup.positions.len(), corners(&soup)), (4, corners(&square())));
}

fn posed(property: Property, interpolation: Interpolation, values: &[f32], time: f32) -> Trs {
    let mut scene = showing(square(), DAffine3::IDENTITY);
    let channel =
        Channel { node: 0, property, interpolation, times: vec![1.0, 3.0], values: values.to_vec() };
    scene.animations.push(Animation { name: "walk".into(), channels: vec![channel] });
    scene.pose(scene.find_animation("walk").unwrap(), time).unwrap();
    scene.nodes[0].trs()
}

#[test]
fn keys_are_interpolated_and_hold_at_the_ends() {
    let x = |interpolation, values: &[f32], time| {
        posed(Property::Translation, interpolation, values, time).translation.x
    };
    let keys = [2.0, 0.0, 0.0, 6.0, 0.0, 0.0];
    assert_eq!([0.0, 1.5, 9.0].map(|time| x(Interpolation::Linear, &keys, time)), [2.0, 3.0, 6.0]);
    assert_eq!(x(Interpolation::Step, &keys, 2.9), 2.0);
    // The values and slopes of t * t * t, which a cubic spline must reproduce.
    let cubic: Vec<f32> = [3.0, 1.0, 3.0, 27.0, 27.0, 27.0].into_iter().flat_map(|x| [x, 0.0, 0.0]).collect();
    assert_eq!(x(Interpolation::CubicSpline, &cubic, 1.5), 3.375);
    let turns = [DQuat::IDENTITY, -DQuat::from_rotation_y(2.0)].map(|turn| turn.as_quat().to_array());
    let turned = posed(Property::Rotation, Interpolation::Linear, turns.as_flattened(), 1.5).rotation;
    assert!(turned.angle_between(DQuat::from_rotation_y(0.5)) < 1e-6);
}

#[test]
fn factors_rebuild_mirrored_and_flattened_transforms() {
    for scale in
        [dvec3(1.0, -2.0, 3.0), dvec3(0.0, 2.0, 3.0), dvec3(0.0, 0.0, 3.0), dvec3(2.0, 0.0, 0.0), DVec3::ZERO]
    {
        let matrix = Trs { scale, rotation: DQuat::from_rotation_z(1.0), translation: DVec3::X }.matrix();
        assert!(Trs::of(matrix).matrix().abs_diff_eq(matrix, 1e-12), "{scale}");
    }
}

#[test]
fn broken_hierarchies_and_limits_are_errors() {
    let chain = |length: usize| Scene {
        nodes: (1..=length)
            .map(|next| Node { children: Vec::from_iter((next < length).then_some(next)), ..Node::default() })
            .collect(),
        roots: vec![0],
        ..Scene::default()
    };
    assert_eq!(chain(MAX_DEPTH).validate(), Ok(()));
    assert!(chain(MAX_DEPTH + 1).flatten().unwrap_err().to_string().contains("limit of 1024"));
    let mut cycle = chain(3);
    cycle.nodes[2].children.push(0);
    assert!(cycle.flatten().unwrap_err().to_string().contains("cycle"));

    let mut crowd = showing(Primitive { indices: vec![0; 30_000], ..square() }, DAffine3::IDENTITY);
    crowd.nodes[0].instances = vec![DAffine3::IDENTITY; 50_001];
    assert_eq!(crowd.flatten(), Err(Error::TooManyTriangles { count: 500_010_000 }));
}
