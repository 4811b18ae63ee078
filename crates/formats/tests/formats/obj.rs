use glam::{Vec2, Vec3, Vec4, vec2};
use meshkiln_scene::{AlphaMode, Material, Scene, Topology, Wrap};

use crate::support::{Folder, areas, assert_says, first, png, spellings, texels, triangles};

pub const SQUARE: &str = "mtllib a.mtl\no lid\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 0 2\n\
                          usemtl paint\nf 1/1/1 2/2/1 3/2/1 -1/-2/-1\n";

#[test]
fn a_face_has_uvs_with_v_down_and_unit_normals() {
    let folder = Folder::new();
    folder.put("a.mtl", "newmtl paint\nKd 1 0 0");
    let scene = folder.read("a.OBJ", SQUARE);
    assert_eq!((scene.meshes[0].name.as_str(), areas(&scene)), ("lid", vec![0.5, 0.5]));
    assert_eq!(first(&scene).uv_sets, [[Vec2::Y, vec2(1.0, 0.75), vec2(1.0, 0.75), Vec2::Y]]);
    assert_eq!(first(&scene).normals, [Vec3::Z; 4]);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let (folder, library) = (Folder::new(), "newmtl paint\nKd 1 0 0\nNs 250\nmap_Kd -s 2 2 a.png\n");
    folder.put("a.png", png(&[[9; 4]]));
    folder.put("a.mtl", library);
    let clean = folder.read("a.obj", SQUARE);
    for (model, library) in spellings(SQUARE).into_iter().zip(spellings(library)) {
        folder.put("a.mtl", library);
        assert_eq!(folder.read("a.obj", model), clean);
    }
    let latin = [
        b"# caf\xE9\n",
        SQUARE.replace("2/2/1 ", "2/2/1 \\\n").replace("1 1 0", "1 1 0 # corner").as_bytes(),
    ]
    .concat();
    assert_eq!(folder.read("a.obj", latin), clean);
}

#[test]
fn concave_polygons_are_covered_exactly_and_keep_every_corner() {
    let comb = [(0, 0), (2, 0), (5, 0), (5, 3), (4, 3), (4, 1), (1, 1), (1, 3), (0, 3)];
    for (outline, area) in [(&comb[..], 9.0), (&[(0, 0), (2, 1), (4, 0), (2, 3)], 4.0)] {
        let count = outline.len();
        for (start, step, facing) in (0..count).flat_map(|start| [(start, 1, 1.0), (start, count - 1, -1.0)])
        {
            let vertices: String = outline.iter().map(|(x, y)| format!("v {x} {y} 0\n")).collect();
            let face: String = (0..count).map(|i| format!(" {}", (start + i * step) % count + 1)).collect();
            let areas = areas(&Folder::new().read("a.obj", format!("{vertices}f{face}")));
            assert!(areas.iter().all(|area| area * facing > 0.0), "{face}: {areas:?}");
            assert_eq!((areas.len(), areas.iter().sum::<f64>() * facing), (count - 2, area), "{face}");
        }
    }
}

#[test]
fn negative_indices_and_line_numbers_hold_across_blocks() {
    let text: String =
        (0..20_000).map(|i| format!("v {i} 0 0\nv {i} 1 0\nv {i} 0 1\nf -3 -2 \\\n -1\n")).collect();
    let folder = Folder::new();
    let read = triangles(&folder.read("a.obj", &text));
    assert!(
        read.len() == 20_000
            && read.iter().zip(0..).all(|(corners, i)| corners.iter().all(|c| c.x == f64::from(i)))
    );
    assert_says(
        &folder.refusal("a.obj", text + "f 1 2 60001"),
        "line 100001 refers to vertex 60001, but there are 60000",
    );
}

#[test]
fn points_lines_colours_and_smoothing_groups() {
    let folder = Folder::new();
    for colours in ["v 0 0 0 1 0.5 0\nv 1 0 0", "v 0 0 0 255 127.5 0\nv 1 0 0 255 255 255"] {
        let cloud = folder.read("a.obj", colours);
        assert_eq!((first(&cloud).topology, first(&cloud).colours[1]), (Topology::Points, Vec4::ONE));
        assert!(first(&cloud).colours[0].abs_diff_eq(Vec4::new(1.0, 0.214, 0.0, 1.0), 1e-3));
    }
    let fold = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n";
    assert_eq!(first(&folder.read("a.obj", format!("{fold}l 1 2 3"))).indices, [0, 1, 1, 2]);
    let normals = |between| {
        first(&folder.read("a.obj", format!("{fold}s 1\nf 1 2 3\n{between}\nf 1 4 2"))).normals.clone()
    };
    assert_eq!(normals("")[0], (Vec3::Y + Vec3::Z).normalize());
    assert_eq!(normals("s 2"), [[Vec3::Z; 3], [Vec3::Y; 3]].concat());
}

fn with_material(statements: &str) -> (Material, Scene) {
    let folder = Folder::new();
    folder.put("Maps/Old Oak.PNG", png(&[[10, 20, 30, 255], [40, 50, 60, 255]]));
    folder.put("grey.png", png(&[[55, 55, 55, 255]]));
    folder.put("ridge.png", png(&[0, 128, 255, 128].map(|height| [height, height, height, 255]).repeat(64)));
    folder.put("normals.png", png(&[[128, 128, 255, 255]]));
    folder.put("a.mtl", format!("{statements}\nnewmtl unused\nmap_Kd absent.png"));
    let scene = folder.read("a.obj", SQUARE);
    (scene.materials[0].clone(), scene)
}

#[test]
fn phong_and_pbr_numbers() {
    let (phong, _) = with_material("newmtl paint\nKd 0.5\nKs 0.25 0.25 0.25\nNs 250\nTr 0.25\nKe 4 2 0");
    assert_eq!((phong.base_colour, phong.alpha_mode), (Vec4::new(0.5, 0.5, 0.5, 0.75), AlphaMode::Blend));
    assert_eq!((phong.roughness, phong.metallic, phong.specular.strength), (0.5, 0.0, 0.5));
    assert_eq!((phong.emissive, phong.emissive_strength), (Vec3::new(1.0, 0.5, 0.0), 4.0));
    let (pbr, _) = with_material("newmtl paint\nNs 1\nPr 0.2\nPm 1\nPc 0.5\nPcr 0.1\nPs 1\nTr 1");
    assert_eq!((pbr.roughness, pbr.metallic, pbr.clearcoat.roughness), (0.2, 1.0, 0.1));
    assert_eq!((pbr.sheen.colour, pbr.alpha_mode), (Vec3::ONE, AlphaMode::Opaque));
}

#[test]
fn map_options_and_foreign_names() {
    let (material, _) =
        with_material("newmtl paint\nKd 0 0 0\nmap_Kd -s 2 3 -o 0.1 0.2 0 -clamp on .\\maps\\old oak.png");
    let texture = material.base_colour_texture.unwrap();
    assert_eq!((material.base_colour, texture.sampler.wrap), (Vec4::ONE, [Wrap::Clamp; 2]));
    // With v up, (1, 0.25) goes to (2.1, 0.95).
    assert!(texture.transform.matrix().transform_point2(vec2(1.0, 0.75)).abs_diff_eq(vec2(2.1, 0.05), 1e-6));
}

#[test]
fn separate_maps_are_packed() {
    let maps = "newmtl paint\nmap_Kd Maps/Old Oak.PNG\nmap_d grey.png\nmap_Ns grey.png\nmap_Pm -imfchan r Maps/Old Oak.PNG";
    let (material, scene) = with_material(maps);
    assert_eq!(texels(&scene, material.base_colour_texture), [[10, 20, 30, 55], [40, 50, 60, 55]]);
    assert_eq!(
        texels(&scene, material.metallic_roughness_texture),
        [[255, 200, 10, 255], [255, 200, 40, 255]]
    );
    assert_eq!((material.alpha_mode, scene.images.len()), (AlphaMode::Blend, 2));
    let (material, scene) = with_material(&format!("# Blender 4.2 MTL File\n{maps}"));
    assert_eq!(texels(&scene, material.metallic_roughness_texture)[0][1], 55);
}

#[test]
fn a_bump_map_holds_normals_or_heights() {
    let (material, scene) = with_material("newmtl paint\nmap_Bump -bm 0.5 normals.png");
    assert_eq!(
        (texels(&scene, material.normal_texture), material.normal_scale),
        (vec![[128, 128, 255, 255]], 0.5)
    );
    let (material, scene) = with_material("newmtl paint\nbump ridge.png");
    let reds: Vec<u8> = texels(&scene, material.normal_texture)[..4].iter().map(|texel| texel[0]).collect();
    assert_eq!(reds, [128, 70, 128, 185]);
}

#[test]
fn faults_name_their_line() {
    let folder = Folder::new();
    for (text, words) in [
        ("v 0 0 0\nv 1,5 0 0", "line 2 has `1,5` where a number should be"),
        ("v 0 0 0\r\nv 0 nan 0", "line 2 has `nan` where a finite number"),
        ("v 0 0", "line 1 ends where a number"),
        ("v 0 0 0\nf 1 1 0", "line 2 has `0` where an index"),
        ("v 0 0 0\nf 1 1 -2", "line 2 counts back past the first vertex"),
        ("v 0 0 0\nf 1 1 4000000000", "line 2 refers to vertex 4000000000"),
        ("v 0 0 0\nf 1/2 1/2 1/2", "line 2 refers to texture coordinate 2"),
        ("v 0 0 0\nf 1 1", "line 2 is cut short"),
        ("<html>Not found</html>", "not an OBJ model"),
        (SQUARE, "material library `a.mtl` is not in"),
    ] {
        assert_says(&folder.refusal("a.obj", text), words);
    }
}

#[test]
fn a_collapsed_face_does_not_keep_a_stray_vertex() {
    let vertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1e6 0 1e6\n";
    for (faces, expected) in [
        ("f 1 2 3\nf 1 1 2\nf 4 4 4\nf 1 4 1\n", (3, 2)),
        ("f 1 2 3\nf 1 2 4\n", (4, 2)),
        ("f 1 1 2\nf 3 4 4\n", (4, 2)),
    ] {
        let scene = Folder::new().read("a.obj", format!("{vertices}{faces}"));
        assert_eq!((first(&scene).positions.len(), scene.triangle_count()), expected, "{faces}");
    }
}

#[test]
fn a_map_is_found_however_its_line_is_spelled() {
    let folder = Folder::new();
    ["bärk - copy.png", "h.png"].into_iter().for_each(|name| drop(folder.put(name, png(&[[9; 4]]))));
    let read = |line: &[u8]| {
        folder.put("a.mtl", [b"newmtl paint\ndisp h.png\nmap_Kd ", line].concat());
        folder.read("a.obj", SQUARE)
    };
    let clean = read("-s 2 2 bärk - copy.png".as_bytes());
    for line in [
        &b"-s 2 2 b\xE4rk - copy.png"[..],
        "-s 2 2 ba\u{308}rk - copy.png".as_bytes(),
        "bärk - copy.png -s 2 2".as_bytes(),
    ] {
        assert_eq!(read(line), clean);
    }
    assert!(clean.source.files.iter().any(|file| file.ends_with("h.png")), "an output could replace it");
}

#[test]
fn colours_do_not_darken_a_texture_unless_we_wrote_them() {
    let folder = Folder::new();
    folder.put("a.png", png(&[[9; 4]]));
    folder.put("a.mtl", "newmtl paint\nmap_Kd a.png");
    let mut scene = folder.read("a.obj", SQUARE.replace("v 0 0 0", "v 0 0 0 0.5 0.5 0.5"));
    assert!(first(&scene).colours.is_empty() && scene.source.warnings.len() == 1);
    scene.meshes[0].primitives[0].colours = vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4];
    assert_eq!(
        first(&folder.round_trip(&scene, "b.obj", &Default::default())).colours,
        first(&scene).colours
    );
}

#[test]
fn zbrush_paint_and_windows_nans_are_read() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB ffff0000ff00ff00\n#MRGB ff0000ff\nvn -1.#IND00 -1.#IND00 -1.#IND00\nf 1//1 2//1 3//1\n";
    let scene = Folder::new().read("a.obj", text);
    assert_eq!(first(&scene).colours, Vec3::AXES.map(|colour| colour.extend(1.0)));
}

#[test]
fn a_library_never_replaces_that_of_a_namesake() {
    let folder = Folder::new();
    folder.put("a.mtl", "newmtl paint");
    let scene = folder.read("a.obj", SQUARE);
    folder.round_trip(&scene, "my_model.obj", &Default::default());
    let error =
        meshkiln_formats::write(&scene, &folder.path("my model.obj"), &Default::default()).unwrap_err();
    assert_says(&error.to_string(), "my_model.mtl would go beside it");
}

#[test]
fn colours_stay_under_a_map_of_opacity() {
    let folder = Folder::new();
    folder.put("a.png", png(&[[9; 4]]));
    folder.put("a.mtl", "newmtl paint\nmap_d a.png");
    let scene = folder.read("a.obj", SQUARE.replace("v 0 0 0", "v 0 0 0 1 0 0"));
    assert_eq!(first(&scene).colours[0], Vec4::new(1.0, 0.0, 0.0, 1.0));
}
