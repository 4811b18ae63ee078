use std::fs;

use glam::{DAffine3, DVec3, Vec3, Vec4, dvec3};
use meshkiln_formats::{Moment, ReadOptions, TextureFormat, Up, WriteOptions, read, write};
use meshkiln_scene::{AlphaMode, Pixels, Primitive, Scene, Source};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::samples::{everything, ramps, sheet, showing, textured};
use crate::support::{Folder, assert_says, first, seeded, texels, triangles};

const WRITABLE: [&str; 5] = ["a.glb", "a.gltf", "a.obj", "a.ply", "a.stl"];

#[test]
fn gltf_keeps_everything() {
    let mut scene = everything();
    let copy = Folder::new().round_trip(&scene, "a.glb", &WriteOptions::default());
    assert_eq!(Scene { source: Source::default(), ..copy }, scene);
    // An image in a file of its own is named after that.
    scene.images[0].name = "my_model_0.png".into();
    let copy = Folder::new().round_trip(&scene, "my model.GLTF", &WriteOptions::default());
    assert_eq!(Scene { source: Source::default(), ..copy }, scene);
}

fn soup() -> impl Strategy<Value = Primitive> {
    let coordinate = prop_oneof![-1e3..1e3f32, -1e-3..1e-3f32, Just(0.0)];
    (vec([coordinate.clone(), coordinate.clone(), coordinate], 1..40), vec(any::<[u8; 3]>(), 1..60)).prop_map(
        |(points, corners)| {
            let positions: Vec<Vec3> =
                [Vec3::ZERO].into_iter().chain(points.into_iter().map(Vec3::from)).collect();
            let corners = [0].iter().chain(&corners.as_flattened()[1..]);
            Primitive {
                indices: corners.map(|&i| u32::from(i) % positions.len() as u32).collect(),
                positions,
                ..Primitive::default()
            }
        },
    )
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_format_keeps_every_triangle_exactly(soup in soup(), mirror in any::<bool>()) {
        let mut scene = showing(soup);
        scene.add_root("", DAffine3::from_scale(dvec3(if mirror { -2.0 } else { 1.0 }, 1.0, 1.0)));
        for name in WRITABLE {
            let copy = Folder::new().round_trip(&scene, name, &WriteOptions::default());
            // Collapsed triangles may go with stray vertices, which is warned of.
            let is_kept = |[a, b, c]: &[DVec3; 3]| copy.source.warnings.is_empty() || (a != b && b != c && c != a);
            let [found, given] = [&copy, &scene].map(|it| Vec::from_iter(triangles(it).into_iter().filter(is_kept)));
            prop_assert_eq!(found, given, "{}", name);
        }
    }
}

#[test]
fn files_of_many_blocks_come_out_and_back_the_same_on_any_thread_count() {
    let scene = showing(sheet(330));
    for name in WRITABLE {
        let folder = Folder::new();
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let copy = pool.install(|| folder.round_trip(&scene, name, &WriteOptions::default()));
            (copy, fs::read(folder.path(name)).unwrap())
        };
        let (one, three) = (on(1), on(3));
        assert!(one == three && triangles(&one.0) == triangles(&scene), "{name}");
        assert_eq!(first(&one.0).positions.len(), if name == "a.stl" { 330 * 330 * 6 } else { 331 * 331 });
    }
}

#[test]
fn a_far_model_keeps_its_detail() {
    let mut scene = showing(sheet(4));
    scene.add_root("", DAffine3::from_translation(dvec3(4_500_000.125, 30.0, -600_000.5)));
    for name in &WRITABLE[..4] {
        let copy = triangles(&Folder::new().round_trip(&scene, name, &WriteOptions::default()));
        assert!(
            copy.concat().iter().zip(triangles(&scene).concat()).all(|(a, b)| a.distance(b) < 1e-6),
            "{name}"
        );
    }
    let report = write(&scene, &Folder::new().path("a.stl"), &WriteOptions::default()).unwrap();
    assert!(report.dropped.contains(&"precision far from the origin"));
}

#[test]
fn compression_is_small_and_close() {
    let (folder, scene) = (Folder::new(), showing(sheet(64)));
    let size = |options| write(&scene, &folder.path("size.glb"), &options).unwrap().bytes;
    assert!(size(WriteOptions::web()) * 4 < size(WriteOptions::default()));
    for (exact_positions, tolerance) in [(false, 1e-4), (true, 0.0)] {
        let copy =
            folder.round_trip(&scene, "a.glb", &WriteOptions { exact_positions, ..WriteOptions::web() });
        let (copy, source) = (first(&copy), first(&scene));
        assert_eq!(
            (copy.indices.len(), copy.positions.len()),
            (source.indices.len(), source.positions.len())
        );
        for (vertex, uv) in copy.uv_sets[0].iter().enumerate() {
            let original = (uv.y * 64.0 * 65.0 + uv.x * 64.0) as usize;
            assert!(copy.positions[vertex].distance(source.positions[original]) <= tolerance);
            assert!(copy.normals[vertex].angle_between(source.normals[original]) < 1f32.to_radians());
        }
    }
    let copy = folder.round_trip(&everything(), "b.gltf", &WriteOptions::web());
    assert_eq!((copy.animations, copy.skins), (everything().animations, everything().skins));
}

#[test]
fn obj_keeps_a_material_with_its_factors_in_the_maps() {
    let mut scene = textured(Pixels { width: 1, height: 1, rgba: vec![[255, 200, 100, 128]] });
    let material = &mut scene.materials[0];
    (material.base_colour, material.alpha_mode) = (Vec4::new(0.5, 1.0, 1.0, 0.5), AlphaMode::Blend);
    (material.metallic_roughness_texture, material.roughness) = (material.base_colour_texture, 0.5);
    (material.normal_texture, material.normal_scale) = (material.base_colour_texture, 2.0);
    let copy = Folder::new().round_trip(&scene, "a.obj", &WriteOptions::default());
    let material = &copy.materials[0];
    assert_eq!(texels(&copy, material.base_colour_texture), [[188, 200, 100, 64]]);
    assert_eq!(texels(&copy, material.metallic_roughness_texture), [[255, 100, 100, 255]]);
    assert_eq!((material.alpha_mode, material.normal_scale), (AlphaMode::Blend, 2.0));
    assert_eq!(first(&copy).uv_sets[0][..3], [0, 1, 4].map(|vertex| first(&scene).uv_sets[0][vertex]));
}

#[test]
fn ply_keeps_one_texture_or_the_colours() {
    let (folder, scene) = (Folder::new(), textured(ramps(4, 4, 255)));
    let copy = folder.round_trip(&scene, "a.ply", &WriteOptions::default());
    assert_eq!(texels(&copy, copy.materials[0].base_colour_texture), ramps(4, 4, 255).rgba);
    assert_eq!(first(&copy).uv_sets, first(&scene).uv_sets);
    let colour = Vec4::new(0.2, 0.5, 1.0, 1.0);
    for name in ["b.ply", "b.obj"] {
        let copy = folder.round_trip(
            &showing(Primitive { colours: vec![colour; 4], ..sheet(1) }),
            name,
            &WriteOptions::default(),
        );
        assert!(first(&copy).colours[0].abs_diff_eq(colour, 0.005), "{name}");
    }
}

#[test]
fn what_a_format_cannot_hold_is_listed() {
    let folder = Folder::new();
    let dropped =
        |scene: &Scene, name| write(scene, &folder.path(name), &WriteOptions::default()).unwrap().dropped;
    assert!(dropped(&everything(), "a.glb").is_empty());
    for (name, kept) in [("a.obj", "lines"), ("a.ply", "points"), ("a.stl", "occlusion maps")] {
        let kinds = dropped(&everything(), name);
        assert!(
            ["skins", "animations", "cameras"].iter().all(|kind| kinds.contains(kind))
                && !kinds.contains(&kept)
        );
    }
    let plain = folder.read("plain.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    assert!(WRITABLE.into_iter().all(|name| dropped(&plain, name).is_empty()));
    let options = WriteOptions { textures: TextureFormat::WebP, ..WriteOptions::default() };
    assert_says(
        &write(&plain, &folder.path("b.obj"), &options).unwrap_err().to_string(),
        "OBJ cannot hold WebP",
    );
}

#[test]
fn names_stay_text_and_never_become_paths() {
    let mut scene = textured(ramps(4, 4, 255));
    let name = "../x\nv 9 9 9\r\nend_header\nmtllib x \\";
    (scene.nodes[0].name, scene.materials[0].name, scene.images[0].name) =
        (name.into(), name.into(), name.into());
    scene.copyright = Some(name.into());
    for (name, files) in [("a.obj", &["a.mtl", "a.obj", "a_0.png"][..]), ("a.ply", &["a.ply", "a_0.png"])] {
        let folder = Folder::new();
        let copy = folder.round_trip(&scene, name, &WriteOptions::default());
        assert_eq!((triangles(&copy), copy.images.len()), (triangles(&scene), 1));
        assert_eq!(folder.names(), files);
    }
}

#[test]
fn a_model_is_posed_and_stood_up_as_it_is_read() {
    let folder = Folder::new();
    write(&everything(), &folder.path("a.glb"), &WriteOptions::default()).unwrap();
    let posed = |animation: &str| {
        let pose = Some(Moment { animation: animation.into(), time: 0.5 });
        read(&folder.path("a.glb"), &ReadOptions { pose, ..ReadOptions::default() })
    };
    assert_eq!(posed("kick").unwrap().nodes[1].transform.translation, DVec3::X);
    assert_eq!(posed("0").unwrap().nodes[3].morph_weights, [0.0]);
    assert_says(&posed("run").unwrap_err().to_string(), "no animation `run`; choose from: kick");

    let path = folder.put("a.obj", "v 0 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    let stood = read(&path, &ReadOptions { up: Up::Z, ..ReadOptions::default() }).unwrap();
    assert_eq!(triangles(&stood), [[DVec3::Y, DVec3::X, DVec3::NEG_Z]]);
}

#[test]
fn numbers_that_overflow_are_never_written() {
    let folder = Folder::new();
    let mut scene = folder.read("a.obj", "v 1 0 0\nv 0 1 0\nv 0 0 1\nvt 3e38 1\nf 1/1 2/1 3/1\n");
    let copy = folder.round_trip(&scene, "b.glb", &WriteOptions::web());
    assert_eq!(first(&copy).uv_sets[0][0].x, 3e38);
    let mut stretched = everything();
    stretched.skins[0].inverse_binds[0] = DAffine3::from_scale(DVec3::splat(1e100));
    let error = write(&stretched, &folder.path("b.glb"), &WriteOptions::default()).unwrap_err();
    assert_says(&error.to_string(), "inverse bind matrix");
    let mut adrift = everything();
    adrift.materials[0].textures_mut().for_each(|texture| texture.transform.offset.x = f32::INFINITY);
    let error = write(&adrift, &folder.path("b.glb"), &WriteOptions::default()).unwrap_err();
    assert_says(&error.to_string(), "material 0 has a number");
    for _ in 0..2 {
        scene.add_root("", DAffine3::from_scale(DVec3::splat(1e300)));
        for name in ["b.obj", "b.ply", "b.stl"] {
            let error = write(&scene, &folder.path(name), &WriteOptions::default()).unwrap_err();
            assert_says(&error.to_string(), "beyond the range");
        }
    }
}

#[test]
fn levels_of_detail_stay_with_their_node() {
    let mut scene = showing(sheet(3));
    scene.meshes.push(showing(sheet(1)).meshes.remove(0));
    scene.nodes.push(meshkiln_scene::Node { mesh: Some(1), ..Default::default() });
    scene.nodes[0].lods = vec![scene.nodes.len() - 1];
    let copy = Folder::new().round_trip(&scene, "a.glb", &WriteOptions::web());
    assert_eq!((&copy.nodes[0].lods, &copy.source.warnings), (&scene.nodes[0].lods, &Vec::new()));
    assert_eq!(copy.triangle_count(), showing(sheet(3)).triangle_count());
}
