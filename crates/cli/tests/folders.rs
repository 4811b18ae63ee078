//! Jobs on many files, as a user runs them.

mod common;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use common::{refuses, report, run};
use serde_json::Value;
use tempfile::TempDir;

const TETRAHEDRON: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn files_below(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/")).collect()
}

fn rows(folder: &TempDir) -> Vec<Value> {
    let log = fs::read_to_string(folder.path().join("out/meshkiln.jsonl")).unwrap();
    let mut rows = Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    rows.sort_by_key(|row| row["output"].to_string());
    rows
}

/// The exit status, and the files done, skipped and failed.
fn counts(folder: &TempDir, arguments: &str) -> [u64; 4] {
    let output = run(folder, &format!("{arguments} --json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let [done, skipped, failed] = ["done", "skipped", "failed"].map(|count| report[count].as_u64().unwrap());
    [output.status.code().unwrap() as u64, done, skipped, failed]
}

#[test]
fn the_tree_is_mirrored_and_a_bad_file_stops_nothing() {
    let good =
        ["in/a.obj", "in/deep/er/b.OBJ", "in/.git/c.obj", "in/._a.obj"].map(|name| (name, TETRAHEDRON));
    let folder = folder_of(&[&good[..], &[("in/a.glb", "not a model"), ("in/notes.txt", "")]].concat());
    assert_eq!(counts(&folder, "convert in -o out"), [1, 2, 0, 1]);
    assert_eq!(files_below(&folder.path().join("out")), ["a.obj.glb", "deep/er/b.glb", "meshkiln.jsonl"]);
    let found = rows(&folder);
    assert!(
        found.len() == 3
            && found[0]["status"] == "failed"
            && found[0]["error"].as_str().unwrap().contains("a.glb")
    );
    assert!(found[1]["report"]["triangles"] == 4 && found[1]["report"]["seconds"]["read"].is_number());

    assert_eq!(
        counts(&folder, "voxelize in/a.obj in/deep/er/b.OBJ absent.obj -o v --resolution 8 --format vox"),
        [1, 2, 0, 1]
    );
    assert_eq!(files_below(&folder.path().join("v")), ["in/a.vox", "in/deep/er/b.vox", "meshkiln.jsonl"]);
    assert_eq!(
        counts(&folder, "render v -o v/pictures --size 16 --passes depth --memory 1MB --threads 3 --log l"),
        [0, 2, 0, 0]
    );
    assert_eq!(files_below(&folder.path().join("v/pictures/in/deep")), ["er/b.png", "er/b_depth.png"]);

    refuses(&folder, "convert in -o one.glb", 2, "must be a folder");
    refuses(&folder, "convert in -o out --format fbx", 2, "--format must be");
    refuses(&folder, "remesh in -o out --triangles 1", 2, "--triangles");
    refuses(&folder, "convert in/a.obj -o a.glb --redo", 2, "is for folders");
    refuses(&folder, "convert in -o out --log in/a.obj", 1, "not a log");
    refuses(&folder, "convert absent -o more/", 1, "no model is there");
}

#[test]
fn a_rerun_does_only_what_has_changed() {
    let with_material = format!("mtllib a.mtl\nusemtl red\n{TETRAHEDRON}");
    let folder = folder_of(&[
        ("in/a.obj", &with_material),
        ("in/a.mtl", "newmtl red\nKd 1 0 0\n"),
        ("in/b.obj", TETRAHEDRON),
    ]);
    let write = |name: &str, text: &[u8]| fs::write(folder.path().join(name), text).unwrap();
    assert_eq!(counts(&folder, "convert in -o out"), [0, 2, 0, 0]);
    assert_eq!(counts(&folder, "convert ./in/ -o out --threads 1 --memory 1GB"), [0, 0, 2, 0]);
    write("in/a.mtl", b"newmtl red\nKd 0.9 0 0\n");
    assert_eq!(counts(&folder, "convert in -o out"), [0, 1, 1, 0]);
    write("out/b.glb", b"damaged");
    assert_eq!(counts(&folder, "convert in -o out"), [0, 1, 1, 0]);
    let log = fs::read(folder.path().join("out/meshkiln.jsonl")).unwrap();
    write("out/meshkiln.jsonl", &log[..log.len() - 30]);
    assert_eq!(counts(&folder, "convert in -o out"), [0, 1, 1, 0]);
    assert_eq!(counts(&folder, "convert in -o out --compress"), [0, 2, 0, 0]);
    assert_eq!(counts(&folder, "convert in -o out --compress --redo"), [0, 2, 0, 0]);
    assert_eq!(rows(&folder).len(), 2);
}

#[test]
fn nothing_is_replaced_that_is_an_input_or_anothers() {
    let folder = folder_of(&[("a.obj", TETRAHEDRON), ("b.obj", TETRAHEDRON), ("b.png", "someone's texture")]);
    assert_eq!(counts(&folder, "render . -o . --size 8"), [1, 1, 0, 1]);
    assert_eq!(counts(&folder, "convert . -o . --format obj --up z"), [1, 0, 0, 2]);
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!([read("b.png"), read("a.obj")], ["someone's texture", TETRAHEDRON]);
    // Results are not taken for inputs the next time.
    assert_eq!(counts(&folder, "convert . -o ."), [0, 2, 0, 0]);
    assert_eq!(counts(&folder, "convert . -o ."), [0, 0, 2, 0]);
    assert_eq!(counts(&folder, "render a.obj b.obj -o pictures --size 8"), [0, 2, 0, 0]);
    fs::write(folder.path().join("pictures/a.png"), "damaged").unwrap();
    assert_eq!(counts(&folder, "render a.obj b.obj -o pictures --size 8"), [0, 1, 1, 0]);

    fs::write(folder.path().join("a_depth.obj"), TETRAHEDRON).unwrap();
    refuses(&folder, "render a.obj a_depth.obj -o out --size 8 --passes depth", 1, "both need this name");
    let names = meshkiln::folders::output_names(
        &["a.obj", "A.obj", "a.fbx", "a.fbx.ply", "b.stl"].map(Into::into),
        "glb",
    );
    assert_eq!(names, ["a.obj.glb", "A.obj.2.glb", "a.fbx.2.glb", "a.fbx.glb", "b.glb"].map(Path::new));
    let names = meshkiln::folders::output_names(&["a.stl", "a.glb/b.stl"].map(Into::into), "glb");
    assert_eq!(names, ["a.stl.glb", "a.glb/b.glb"].map(Path::new));
}

#[test]
fn a_poor_result_is_measured_and_can_be_a_failure() {
    let folder = folder_of(&[("in/easy.obj", TETRAHEDRON)]);
    report(&folder, "voxelize --equation sqrt(x*x+y*y+z*z)-0.9 --resolution 12 -o in/ball.svo");
    let options = "--triangles 8 --resolution 24 --texture 32 --device cpu";
    assert_eq!(counts(&folder, &format!("remesh in -o out {options} --fail-above 5%")), [1, 1, 0, 1]);
    assert_eq!(files_below(&folder.path().join("out")), ["easy.glb", "meshkiln.jsonl"]);
    assert_eq!(counts(&folder, &format!("remesh in -o out {options}")), [0, 1, 1, 0]);
    assert_eq!(counts(&folder, &format!("remesh in -o out {options} --fail-above 0.1")), [1, 0, 1, 1]);

    report(&folder, &format!("remesh in/ball.svo -o alone.glb {options}"));
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    assert!(read("alone.glb") == read("out/ball.glb"));
    let (apart, row) =
        (report(&folder, "compare in/ball.svo alone.glb --size 16 --views 1"), &rows(&folder)[0]);
    let p99 = ["a_to_b", "b_to_a"].map(|way| apart[way]["p99"].as_f64().unwrap());
    assert!(row["p99_distance"] == p99[0].max(p99[1]) && row["missed_texels"].is_number(), "{row}");
}

#[test]
fn after_a_kill_every_output_is_whole_and_a_rerun_finishes() {
    let names = Vec::from_iter((0..24).map(|number| format!("in/{number}.obj")));
    let folder = folder_of(&Vec::from_iter(names.iter().map(|name| (&**name, TETRAHEDRON))));
    let (arguments, out) =
        ("voxelize in -o out --resolution 96 --format ply --threads 2", folder.path().join("out"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_meshkiln"));
    let mut child =
        command.args(arguments.split(' ')).current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
    let results = || {
        Vec::from_iter(
            files_below(&out).into_iter().filter(|name| name.ends_with("ply") && !name.starts_with('.')),
        )
    };
    while results().len() < 3 {
        assert!(child.try_wait().unwrap().is_none_or(|status| status.success()));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let survivors = Vec::from_iter(results().iter().map(|name| fs::read(out.join(name)).unwrap()));

    let before = survivors.len() as u64;
    assert_eq!(counts(&folder, arguments), [0, 24 - before, before, 0]);
    assert!(files_below(&out).len() == 25 && rows(&folder).len() == 24);
    assert!(
        results()
            .iter()
            .all(|name| survivors.iter().all(|bytes| *bytes == fs::read(out.join(name)).unwrap()))
    );
}

#[test]
fn a_file_that_the_user_may_care_for_is_not_replaced() {
    let folder = folder_of(&[
        ("set/models/a.obj", TETRAHEDRON),
        ("set/Textures/a.png", "a texture"),
        ("own/b.obj", TETRAHEDRON),
    ]);
    assert_eq!(counts(&folder, "render set/models -o set/Textures --size 8"), [1, 0, 0, 1]);
    assert_eq!(counts(&folder, "convert own -o own --format stl"), [0, 1, 0, 0]);
    fs::write(folder.path().join("own/b.stl"), "edited since").unwrap();
    assert_eq!(counts(&folder, "convert own -o own --format stl"), [1, 0, 0, 1]);
    assert_eq!(fs::read(folder.path().join("own/b.stl")).unwrap(), b"edited since");
}

#[test]
fn a_rerun_takes_up_a_library_that_was_missing_and_ignores_the_device() {
    let folder = folder_of(&[("in/a.obj", &format!("mtllib a.mtl\nusemtl a\n{TETRAHEDRON}"))]);
    let line = "convert in -o out --allow-missing-textures";
    assert_eq!(
        [counts(&folder, line), counts(&folder, &format!("{line} --device cpu"))],
        [[0, 1, 0, 0], [0, 0, 1, 0]]
    );
    fs::write(folder.path().join("in/a.mtl"), "newmtl a").unwrap();
    assert_eq!(counts(&folder, line), [0, 1, 0, 0]);
}
