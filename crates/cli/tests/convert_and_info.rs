//! `convert`, `info`, and the options for files that every command shares.

use std::fs;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use tempfile::TempDir;

const TETRAHEDRON: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn run(folder: &TempDir, arguments: &str) -> Assert {
    Command::new(env!("CARGO_BIN_EXE_meshkiln")).current_dir(folder).args(arguments.split(' ')).assert()
}

fn info(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_slice(&run(folder, &format!("info --json {arguments}")).success().get_output().stdout)
        .unwrap()
}

#[track_caller]
fn assert_complains(result: Assert, words: &str) {
    let message = String::from_utf8_lossy(&result.get_output().stderr);
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_solid_stays_watertight_through_every_format() {
    let folder = folder_with(&[("a.obj", TETRAHEDRON)]);
    for step in [
        "a.obj -o b.stl",
        "b.stl -o c.ply",
        "c.ply -o d.gltf",
        "d.gltf -o e.glb --preset web",
        "e.glb -o f.OBJ",
    ] {
        run(&folder, &format!("convert {step}")).success();
    }
    let info = info(&folder, "f.OBJ --up z");
    assert_eq!((&info["triangles"], &info["vertices"]), (&json!(4), &json!(4)));
    assert_eq!(info["bounds"], json!([[0.0, 0.0, -2.0], [1.0, 3.0, 0.0]]));
    assert_eq!(
        (&info["health"]["watertight"], &info["health"]["overlapping_uv_triangles"]),
        (&json!(true), &Value::Null)
    );
}

#[test]
fn info_counts_each_kind_of_fault() {
    let faults = "v 0 -5 0\nf 1 2 5\nf 2 3 3\nv 0.2 0.2 -1\nv 0.2 0.2 0.5\nv 0.3 0.2 0.5\nvt 0 0\nvt 1 0\nvt 0 1\n\
                  f 6/1 7/2 8/3\nv 9 0 0\nv 9 1 0\nv 9 0 1\nf 9/1 10/2 11/3\nf 9 10 11\nl 1 2 3\n";
    let folder = folder_with(&[("a.obj", &(TETRAHEDRON.to_owned() + faults))]);
    let info = info(&folder, "a.obj");
    assert_eq!((&info["triangles"], &info["lines"]), (&json!(9), &json!(2)));
    for (fault, count) in [
        ("non_manifold_edges", 1),
        ("open_edges", 5),
        ("degenerate_triangles", 1),
        ("duplicate_triangles", 1),
        ("self_intersecting_triangles", 4),
        ("overlapping_uv_triangles", 2),
    ] {
        assert_eq!(info["health"][fault], count, "{fault}");
    }
    let table = run(&folder, "info a.obj").success().get_output().stdout.clone();
    assert!(
        String::from_utf8(table)
            .unwrap()
            .lines()
            .any(|line| line.split_whitespace().eq(["watertight", "no"]))
    );
}

#[test]
fn a_missing_texture_stops_only_what_needs_it() {
    let model = format!("mtllib a.mtl\nusemtl oak\n{TETRAHEDRON}");
    let folder = folder_with(&[("a.obj", &model), ("a.mtl", "newmtl oak\nKd 1 0 0\nmap_Kd oak.png")]);
    assert_complains(run(&folder, "convert a.obj -o b.glb").code(1), "texture `oak.png` is not in");
    assert!(!folder.path().join("b.glb").exists());
    assert_complains(
        run(&folder, "convert a.obj -o b.glb --allow-missing-textures").success(),
        "warning: texture",
    );
    assert_complains(run(&folder, "convert a.obj -o b.stl").success(), "cannot hold materials");
    assert_eq!(info(&folder, "a.obj")["materials"][0]["name"], "oak");
}

#[test]
fn wrong_requests_are_refused() {
    let folder = folder_with(&[("a.obj", TETRAHEDRON)]);
    for (arguments, status, words) in [
        ("convert a.obj -o a.obj", 1, "would replace the input"),
        ("convert a.obj -o b.stl --compress", 1, "STL cannot hold compressed geometry"),
        ("convert absent.obj -o b.glb", 1, "absent.obj: cannot be read"),
        ("info a.obj --animation walk", 1, "no animation `walk`"),
        ("info a.obj --asset-root absent", 1, "--asset-root absent"),
        ("info a.obj --time 1", 2, "--animation"),
        ("info a.obj --animation walk --time nan", 2, "--time"),
    ] {
        assert_complains(run(&folder, arguments).code(status), words);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_model_with_z_up_equals_both_itself_and_its_result() {
    let folder = folder_with(&[("a.obj", TETRAHEDRON)]);
    run(&folder, "convert a.obj --up z -o b.obj").success();
    for other in ["a.obj", "b.obj"] {
        let done = run(&folder, &format!("compare a.obj {other} --up z --json --device cpu")).success();
        let report: Value = serde_json::from_slice(&done.get_output().stdout).unwrap();
        assert!(report["flip"].as_f64().unwrap() < 0.01, "{report}");
    }
}
