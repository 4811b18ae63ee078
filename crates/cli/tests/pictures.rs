//! `render`, `compare` and the maps of light, as a user runs them.

use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use meshkiln::formats::{decode_image, read, read_environment, write};
use meshkiln::scene::{Image, ImageData, Pixels};
use serde_json::Value;

fn folder_with_a_model() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(&meshkiln::sample(), &folder.path().join("kiln.glb"), &Default::default()).unwrap();
    folder
}

fn run(folder: &Path, line: &str) -> assert_cmd::assert::Assert {
    cargo_bin_cmd!("meshkiln").current_dir(folder).args(line.split(' ')).assert()
}

fn report(folder: &Path, line: &str) -> Value {
    serde_json::from_slice(&run(folder, &format!("{line} --json")).success().get_output().stdout).unwrap()
}

fn picture(path: &Path) -> Pixels {
    let data = ImageData::Encoded(std::fs::read(path).unwrap().into());
    Pixels::clone(&decode_image(&Image { name: String::new(), data }).unwrap())
}

#[test]
fn a_render_frames_the_model_and_is_the_same_on_any_threads() {
    let folder = folder_with_a_model();
    let folder = folder.path();
    let line = "render kiln.glb --size 96x64 --samples 4 --background transparent --device cpu";
    run(folder, &format!("{line} -o one.png --threads 1")).success();
    run(folder, &format!("{line} -o three.png --threads 3")).success();
    run(folder, &format!("{line} -o seeded.png --seed 1")).success();
    let one = picture(&folder.join("one.png"));
    assert!(one == picture(&folder.join("three.png")) && one != picture(&folder.join("seeded.png")));
    let covered = || (0..96 * 64).filter(|&at| one.rgba[at][3] > 127);
    let span = |of: fn(usize) -> usize| (covered().map(of).min().unwrap(), covered().map(of).max().unwrap());
    let ((left, right), (top, bottom)) = (span(|at| at % 96), span(|at| at / 96));
    assert!(left > 0 && right < 95 && top > 0 && bottom < 63 && (right - left > 76 || bottom - top > 51));
}

#[test]
fn frames_passes_and_linear_light_go_to_the_files_that_are_named() {
    let folder = folder_with_a_model();
    let folder = folder.path();
    let line = "render kiln.glb --size 16 --samples 1";
    assert_eq!(report(folder, &format!("{line} -o turn.png --turntable 3"))["frames"], 3);
    let bytes = std::fs::read(folder.join("turn.png")).unwrap();
    assert_eq!(bytes.windows(4).filter(|name| name == b"fcTL").count(), 3);
    run(folder, &format!("{line} -o f##.png --turntable 2 --passes depth")).success();
    assert!(["f01.png", "f02.png", "f02_depth.png"].iter().all(|name| folder.join(name).is_file()));

    run(folder, &format!("{line} -o sky.exr --sky 7.5 --eye=0,0,50 --passes samples")).success();
    assert_eq!(read_environment(&folder.join("sky.exr")).unwrap().rgb[0], [7.5; 3]);
    assert_eq!(read_environment(&folder.join("sky_samples.exr")).unwrap().rgb[0], [1.0; 3]);
    run(folder, &format!("{line} -o sky.exr --environment sky.exr")).code(1);
    for wrong in
        ["--fov 180", "--samples 0", "--size 20000x1", "--camera none", "--half-resolution --denoise none"]
    {
        run(folder, &format!("render kiln.glb -o wrong.png {wrong}")).code(2);
    }
    run(folder, "render kiln.glb -o wrong.jpg").code(1);
    assert!(!folder.join("wrong.png").exists());
}

#[test]
fn compare_finds_no_error_in_a_copy_and_more_in_a_coarser_result() {
    let folder = folder_with_a_model();
    let folder = folder.path();
    let same = report(folder, "compare kiln.glb kiln.glb --size 64 --sheet sheet.png");
    assert!(same["flip"] == 0.0 && same["a_to_b"]["max"].as_f64().unwrap() < 1e-5);
    assert_eq!(picture(&folder.join("sheet.png")).rgba.len(), 4 * 64 * 3 * 64);
    let [coarse, fine] = [100, 2000].map(|triangles| {
        run(
            folder,
            &format!("remesh kiln.glb -o low.glb --triangles {triangles} --texture 256 --resolution 96"),
        )
        .success();
        let report = report(folder, "compare kiln.glb low.glb --size 128");
        [&report["flip"], &report["a_to_b"]["mean"], &report["b_to_a"]["p99"]]
            .map(|value| value.as_f64().unwrap())
    });
    assert!(
        fine.iter().zip(coarse).all(|(&fine, coarse)| 0.0 < fine && fine < coarse),
        "{fine:?} {coarse:?}"
    );
}

#[test]
fn one_model_gets_its_own_light_in_a_second_uv_set() {
    let folder = folder_with_a_model();
    let folder = folder.path();
    let report = report(folder, "bake kiln.glb -o lit.glb --maps ao,lightmap --texture 64 --samples 4");
    assert_eq!(report["light_uv_set"], 1);
    let (before, after) = (meshkiln::sample(), read(&folder.join("lit.glb"), &Default::default()).unwrap());
    assert!(
        after
            .materials
            .iter()
            .all(|material| material.occlusion_texture.is_some_and(|texture| texture.uv_set == 1))
    );
    let coloured = |scene: &meshkiln::Scene| {
        scene.materials.iter().filter(|m| m.base_colour_texture.is_some_and(|t| t.uv_set == 0)).count()
    };
    assert_eq!(coloured(&after), coloured(&before));
    assert_eq!(read_environment(&folder.join("lit_lightmap.exr")).unwrap().width, 64);
    run(folder, "bake kiln.glb -o lit.glb --maps normal").code(2);
}

#[test]
fn the_summary_names_the_files_and_a_camera_that_gives_the_same_picture() {
    let folder = folder_with_a_model();
    let folder = folder.path();
    let said =
        |line: &str| String::from_utf8(run(folder, line).success().get_output().stdout.clone()).unwrap();
    let line = "render kiln.glb --size 48 --samples 4 --sky 1 --device cpu";
    let first = said(&format!("{line} -o a.png"));
    let camera = first.lines().find_map(|line| line.strip_prefix("camera: ")).unwrap();
    said(&format!("{line} -o b.png {camera}"));
    let [a, b] = ["a.png", "b.png"].map(|name| picture(&folder.join(name)).rgba.into_flattened());
    assert!(a.iter().zip(&b).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>() < a.len() / 2);
    assert!(said(&format!("{line} -o t.exr --turntable 2")).contains("wrote t_0001.exr, t_0002.exr ("));
}
