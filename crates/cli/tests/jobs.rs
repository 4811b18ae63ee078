//! `remesh`, `simplify`, `unwrap`, `bake` and `stylize` as a user runs them.

mod common;

use std::fs;

use common::{refuses, report, run};
use tempfile::TempDir;

const QUICK: &str = "--resolution 40 --triangles 600 --texture 128";

#[test]
fn one_job_feeds_the_next() {
    let folder = TempDir::new().unwrap();
    let high = report(&folder, &format!("remesh --sample -o high.glb {QUICK}"));
    assert!(high["triangles"].as_u64().unwrap() <= 600 && high["device"] == "CPU");
    assert_eq!(high["bytes"], fs::metadata(folder.path().join("high.glb")).unwrap().len());
    for stage in ["read", "prepare", "remesh", "simplify", "unwrap", "bake", "write", "total"] {
        assert!(high["seconds"][stage].is_number(), "{stage}");
    }
    let low = report(&folder, "remesh high.glb -o low.glb --resolution 30 --triangles 200 --paint none");
    assert!(low["source_triangles"] == high["triangles"] && low["charts"].is_null());
    assert!(report(&folder, "unwrap low.glb -o unwrapped.glb --texture 128")["charts"].as_u64().unwrap() > 0);
    let baked = report(&folder, "bake high.glb unwrapped.glb -o baked.glb --texture 128 --maps color,NORMAL");
    assert!(baked["maps"] == serde_json::json!(["colour", "normal"]) && baked["charts"].is_null());
    assert!(
        report(&folder, "bake high.glb low.glb -o baked.glb --texture 128 --cage 2%")["charts"].is_number()
    );
    let fewer = report(&folder, "simplify high.glb -o fewer.glb --triangles 300");
    assert!((298..=300).contains(&fewer["triangles"].as_u64().unwrap()));
    let shape = report(&folder, "bake fewer.glb -o own.glb --texture 64 --maps thickness --map-format exr");
    assert!(
        shape["loose_maps"][0]["name"] == "thickness" && folder.path().join("own_thickness.exr").exists()
    );
}

#[test]
fn threads_do_not_change_a_byte() {
    let folder = TempDir::new().unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let output = run(
            &folder,
            &format!("remesh --sample -o out.glb {QUICK} --device cpu --quiet --threads {threads}"),
        );
        assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());
        fs::read(folder.path().join("out.glb")).unwrap()
    });
    assert!(one == three);
}

#[test]
fn a_failure_names_its_cause_and_changes_no_file() {
    let folder = TempDir::new().unwrap();
    report(&folder, &format!("remesh --sample -o in.glb {QUICK}"));
    let model = fs::read(folder.path().join("in.glb")).unwrap();
    fs::write(folder.path().join("cut.glb"), &model[..model.len() / 2]).unwrap();
    fs::write(folder.path().join("empty.gltf"), r#"{"asset":{"version":"2.0"}}"#).unwrap();
    let cases = [
        ("remesh in.glb -o out.glb --triangles 3", 2, "--triangles"),
        ("remesh in.glb -o out.glb --resolution 4097", 2, "--resolution"),
        ("remesh in.glb -o out.glb --texture 20000", 2, "--texture"),
        ("remesh in.glb -o out.glb --texture 64 --padding 9", 2, "--padding"),
        ("remesh in.glb -o out.glb --crease NaN", 2, "--crease"),
        ("remesh in.glb -o out.glb --error 0", 2, "--error"),
        ("remesh in.glb -o out.glb --thickness 90%", 2, "--thickness"),
        ("remesh in.glb -o out.glb --no-simplify --triangles 100", 2, "--no-simplify"),
        ("bake in.glb in.glb -o out.glb --paint none", 2, "--paint"),
        ("bake in.glb in.glb -o out.glb --map-format exr", 2, "--loose-maps"),
        ("bake in.glb in.glb -o out.glb --maps height --directx", 2, "--directx"),
        ("remesh in.glb -o out.glb --maps height", 2, "--maps"),
        ("simplify in.glb -o out.glb --triangles 0", 2, "--triangles"),
        ("simplify empty.gltf -o out.glb", 1, "empty.gltf: there are no triangles"),
        ("simplify in.glb -o in.glb", 1, "in.glb"),
        ("remesh cut.glb -o out.glb", 1, "cut.glb"),
        ("remesh absent.glb -o out.glb", 1, "absent.glb"),
        ("remesh empty.gltf -o out.glb", 1, "empty.gltf: the model has no triangles"),
        ("unwrap empty.gltf -o out.glb", 1, "empty.gltf: the model has no triangles"),
        ("bake in.glb empty.gltf -o out.glb", 1, "empty.gltf: there are no triangles"),
        ("remesh in.glb -o ./in.glb", 1, "in.glb"),
        ("remesh in.glb -o nowhere/out.glb", 1, "nowhere"),
    ];
    for (arguments, status, cause) in cases {
        let output = run(&folder, arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    assert!(fs::read(folder.path().join("in.glb")).unwrap() == model);
}

#[test]
fn styles_are_written_read_back_and_drawn() {
    let folder = TempDir::new().unwrap();
    report(&folder, "voxelize --equation sqrt(x*x+y*y+z*z)-0.8 --resolution 8 -o ball.svo");
    report(&folder, "render ball.svo -o sprite.png --size 8 --background transparent");
    for (output, style, triangles) in [
        ("points.ply", "points --count 300", 0),
        ("lines.obj", "lines", 0),
        ("normals.glb", "normals --count 300", 0),
        ("quads.glb", "quads --count 300 --sprite sprite.png", 600),
        ("cubes.glb", "cubes --count 300 --instanced --compress", 3600),
    ] {
        let made = report(&folder, &format!("stylize ball.svo -o {output} --style {style}"));
        let drawn = report(&folder, &format!("render {output} -o picture.png --size 16 --samples 1"));
        assert!(made["triangles"] == triangles && drawn["triangles"] == triangles, "{style}");
        assert!(made["eye"].is_null() || made["eye"] == drawn["eye"]);
    }
    assert_eq!(report(&folder, "stylize points.ply -o fewer.stl --style cubes --count 7")["triangles"], 84);
    refuses(&folder, "stylize ball.svo -o a.png", 2, "meshkiln render");
    refuses(&folder, "stylize ball.svo -o a.ply --style lines", 2, "cannot hold lines");
    refuses(&folder, "stylize ball.svo -o a.glb --placement vertices --count 9", 2, "--count is only for");
    refuses(&folder, "stylize ball.svo -o a.glb --style cubes --count 50000000", 2, "limit is 41666666");
}
