//! Awkward models, tight limits and interruptions.

mod common;

use std::fs;

use common::{refuses, report};
use meshkiln::glam::DVec3;
use serde_json::Value;
use tempfile::TempDir;

/// A tetrahedron of this size at this place, followed by `more` vertices that it does not use.
fn write_tetrahedron(folder: &TempDir, name: &str, size: f64, place: f64, more: &[DVec3]) {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|corner| corner * size + place);
    let vertices =
        String::from_iter(corners.iter().chain(more).map(|it| format!("{} {} {}\n", it.x, it.y, it.z)));
    let text = format!(
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty double x\nproperty double y\nproperty double z\n\
         element face 6\nproperty list uchar int vertex_indices\nend_header\n\
         {vertices}3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n3 1 2 3\n3 0 0 1\n",
        4 + more.len()
    );
    fs::write(folder.path().join(name), text).unwrap();
}

#[test]
fn size_place_and_strays_change_no_job() {
    let folder = TempDir::new().unwrap();
    let measure = |size: f64, place: f64, more: &[DVec3]| {
        write_tetrahedron(&folder, "a.ply", size, place, more);
        let number = |arguments: &str, pointer: &str| {
            report(&folder, arguments).pointer(pointer).and_then(Value::as_f64).unwrap()
        };
        let covered = |model: &str| {
            report(
                &folder,
                &format!("render {model} -o a.png --size 24 --samples 1 --background transparent"),
            );
            let pixels = meshkiln::formats::synthesis::read_pixels(&folder.path().join("a.png")).unwrap();
            pixels.rgba.iter().map(|pixel| f64::from(pixel[3])).sum::<f64>()
        };
        report(&folder, "convert a.ply -o small.glb --compress");
        report(&folder, "remesh a.ply -o light.glb --triangles 20 --resolution 16 --texture 32");
        report(&folder, "stylize a.ply -o quads.glb --style quads --count 200");
        [
            (number("info a.ply", "/bounds/1/0") - place) / size,
            number("voxelize a.ply -o a.svo --resolution 16", "/voxels"),
            number("compare a.ply small.glb --size 16 --views 1", "/a_to_b/max") / size + 0.01,
            number("compare a.ply light.glb --size 16 --views 1", "/a_to_b/mean") / size + 0.3,
            covered("a.ply"),
            covered("quads.glb"),
        ]
    };
    let plain = measure(1.0, 0.0, &[]);
    for (size, place, more) in [
        (1e-6, 0.0, &[][..]),
        (1e6, 0.0, &[]),
        (1.0, 1e7, &[]),
        (1.0, 0.0, &[DVec3::splat(1e6)]),
        (1.0, 1e7, &[DVec3::ZERO]),
    ] {
        let found = measure(size, place, more);
        assert!(
            found.iter().zip(plain).all(|(a, b)| (a / b - 1.0).abs() < 0.1),
            "{size} at {place}: {found:?} {plain:?}"
        );
    }
    write_tetrahedron(&folder, "a.ply", 1.0, 0.0, &[DVec3::ONE]);
    assert_eq!(report(&folder, "info a.ply")["vertices"], 5);
}

#[test]
fn a_point_cloud_is_told_its_way_to_a_surface() {
    let folder = TempDir::new().unwrap();
    write_tetrahedron(&folder, "a.ply", 1.0, 0.0, &[]);
    report(&folder, "stylize a.ply -o cloud.ply --count 5000");
    for job in ["remesh", "simplify", "unwrap", "bake"] {
        refuses(&folder, &format!("{job} cloud.ply -o a.glb"), 1, "run `meshkiln voxelize`");
    }
    report(&folder, "voxelize cloud.ply -o cloud.svo --resolution 12");
    assert_eq!(
        report(&folder, "remesh cloud.svo -o a.glb --triangles 50 --resolution 16 --paint none")["pieces"],
        1
    );
}

#[cfg(target_os = "linux")]
mod limits {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    fn under(limit: &str, folder: &TempDir, arguments: &str) -> Command {
        let mut command = Command::new("sh");
        let script = format!("ulimit {limit} && exec \"$0\" {arguments} --threads 2 --device cpu");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_meshkiln")]).current_dir(folder);
        command
    }

    #[track_caller]
    fn assert_fails(mut command: Command, words: &str) {
        let output = command.output().unwrap();
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(words),
            "{command:?} {output:?}"
        );
    }

    fn names(folder: &TempDir) -> Vec<String> {
        let names =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        std::collections::BTreeSet::from_iter(names).into_iter().collect()
    }

    #[test]
    fn what_cannot_fit_in_a_gigabyte_is_refused() {
        let folder = TempDir::new().unwrap();
        write_tetrahedron(&folder, "a.ply", 1.0, 0.0, &[]);
        // A TGA header, which is all that is read before the refusal.
        fs::write(folder.path().join("wide.tga"), [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 0, 64, 24, 0])
            .unwrap();
        fs::write(folder.path().join("a.mtl"), "newmtl a\nmap_Kd wide.tga\n").unwrap();
        fs::write(
            folder.path().join("a.obj"),
            "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n",
        )
        .unwrap();
        let mut crowd = meshkiln::sample();
        let copies = 100_000_000 / crowd.triangle_count() as usize;
        crowd.nodes.iter_mut().for_each(|node| node.instances = vec![Default::default(); copies]);
        meshkiln::formats::write(&crowd, &folder.path().join("crowd.glb"), &Default::default()).unwrap();
        fs::write(
            folder.path().join("wide.hdr"),
            "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16384 +X 16384\n",
        )
        .unwrap();
        for arguments in [
            "render a.ply -o b.png --size 8 --environment wide.hdr",
            "remesh a.ply -o b.glb --texture 8192",
            "remesh a.ply -o b.glb --resolution 4096 --texture 16",
            "remesh a.ply -o b.glb --triangles 400000000 --texture 16",
            "render a.ply -o b.png --size 4096",
            "voxelize a.ply -o b.svo --resolution 16384",
            "stylize a.ply -o b.ply --count 50000000",
            "compare a.ply a.ply --size 4096",
            "render a.obj -o b.png --size 8",
            "convert a.obj -o b.glb",
            "remesh crowd.glb -o b.glb",
            "bake crowd.glb -o b.glb",
            "voxelize crowd.glb -o b.svo",
        ] {
            assert_fails(under("-v 1048576", &folder, arguments), "MB of memory");
        }
    }

    #[test]
    fn a_write_that_fails_or_is_interrupted_leaves_what_was_there() {
        let folder = TempDir::new().unwrap();
        write_tetrahedron(&folder, "a.ply", 1.0, 0.0, &[]);
        fs::write(folder.path().join("b.gltf"), "earlier").unwrap();
        assert_fails(under("-f 16", &folder, "stylize a.ply -o b.gltf"), "cannot be written");
        assert_fails(under("-c 0", &folder, "info a.ply --json >/dev/full"), "standard output");
        // The second level can be written, and the third cannot.
        fs::create_dir(folder.path().join("b_lod2.gltf")).unwrap();
        assert_fails(
            under("-c 0", &folder, "remesh a.ply -o b.gltf --lods 8,6,4 --resolution 8 --texture 16"),
            "b_lod2.gltf",
        );
        fs::remove_dir(folder.path().join("b_lod2.gltf")).unwrap();
        for (name, number) in [("INT", 2), ("TERM", 15), ("HUP", 1)] {
            let turntable = under("-c 0", &folder, "render a.ply -o 'b#.png' --turntable 99999 --size 16");
            // The tests themselves may be run under `nohup`.
            let mut heeding = Command::new("env");
            heeding.arg("--default-signal=HUP").arg(turntable.get_program()).args(turntable.get_args());
            let mut child = heeding.current_dir(&folder).spawn().unwrap();
            while names(&folder).len() < 5 {
                assert!(child.try_wait().unwrap().is_none());
            }
            assert!(
                Command::new("sh")
                    .args(["-c", &format!("kill -{name} {}", child.id())])
                    .status()
                    .unwrap()
                    .success()
            );
            assert_eq!(child.wait().unwrap().signal(), Some(number));
            assert_eq!(names(&folder), ["a.ply", "b.gltf"]);
        }
        assert_eq!(fs::read(folder.path().join("b.gltf")).unwrap(), b"earlier");
    }

    #[test]
    fn a_command_under_nohup_outlives_its_terminal() {
        let folder = TempDir::new().unwrap();
        write_tetrahedron(&folder, "a.ply", 1.0, 0.0, &[]);
        let arguments = "render a.ply -o 'b#.png' --turntable 40 --size 16 --quiet";
        let mut child = under("-c 0 && trap '' HUP", &folder, arguments).spawn().unwrap();
        while names(&folder).len() < 2 {
            assert!(child.try_wait().unwrap().is_none_or(|status| status.success()));
        }
        Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap();
        assert!(child.wait().unwrap().success() && names(&folder).len() == 41);
    }
}
