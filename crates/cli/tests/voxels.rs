//! `voxelize`, and voxels as input to the other commands, as a user runs them.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use meshkiln::formats::synthesis::read_pixels;
use meshkiln::formats::voxels::read_tree;
use meshkiln::formats::{encode_png, read, write};
use meshkiln::glam::{DVec3, UVec3, Vec3};
use meshkiln::scene::Pixels;
use meshkiln::voxel::Tree;
use serde_json::Value;

const BALL: &str = "--equation sqrt(x*x+y*y+z*z)-0.8";

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        write(&meshkiln::sample(), &folder.path().join("kiln.glb"), &Default::default()).unwrap();
        Self(folder)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn tree(&self, name: &str) -> Tree {
        read_tree(&self.0.path().join(name)).unwrap()
    }

    fn try_to(&self, line: &str) -> assert_cmd::assert::Assert {
        cargo_bin_cmd!("meshkiln").current_dir(&self.0).args(line.split(' ')).assert()
    }

    fn run(&self, line: &str) -> Value {
        serde_json::from_slice(&self.try_to(&format!("{line} --json")).success().get_output().stdout).unwrap()
    }

    fn render(&self, line: &str) -> Vec<[u8; 4]> {
        self.run(&format!("render {line} -o picture.png --size 64"));
        read_pixels(&self.0.path().join("picture.png")).unwrap().rgba
    }
}

/// The mean difference of two pictures, out of 255.
fn difference(a: &[[u8; 4]], b: &[[u8; 4]]) -> f64 {
    let pairs = a.as_flattened().iter().zip(b.as_flattened());
    pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (3 * a.len()) as f64
}

#[test]
fn a_cube_is_whole_and_binvox_puts_it_back_in_its_place() {
    let folder = Folder::new();
    let corners = (0..8)
        .map(|i| format!("v {} {} {}\n", [10.1, 10.8][i & 1], [-3.3, -2.6][i >> 1 & 1], [0.0, 0.7][i >> 2]));
    folder.write(
        "cube.obj",
        String::from_iter(corners) + "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n",
    );
    assert_eq!(folder.run("voxelize cube.obj -o a.svo --solid --resolution 8")["voxels"], 512);
    assert_eq!(folder.run("voxelize cube.obj -o a.binvox --solid --resolution 50")["voxels"], 125_000);
    assert_eq!(
        folder.run("voxelize cube.obj -o b.svo --solid --resolution 2048 --geometry-only")["voxels"],
        1u64 << 33
    );
    let [min, max] = folder.tree("a.binvox").header().grid.bounds();
    assert!(
        min.abs_diff_eq(DVec3::new(10.1, -3.3, 0.0), 1e-5)
            && max.abs_diff_eq(DVec3::new(10.8, -2.6, 0.7), 1e-5)
    );
    folder.run("convert a.binvox -o cubes.glb");
    let cubes = folder.run("info cubes.glb");
    assert!(cubes["triangles"] == 12 && (cubes["bounds"][1][0].as_f64().unwrap() - 10.8).abs() < 1e-5);
}

#[test]
fn colours_come_from_vertices_materials_textures_and_points() {
    let folder = Folder::new();
    let rgba = (0..64 * 64).map(|at| if at % 64 < 32 { [0, 200, 50, 255] } else { [255, 0, 0, 0] }).collect();
    folder.write("leaf.png", encode_png(&Pixels { width: 64, height: 64, rgba }).unwrap());
    folder.write("a.mtl", "newmtl leaf\nKd 1 1 1\nmap_Kd leaf.png\nmap_d leaf.png\nnewmtl blue\nKd 0 0 1\n");
    let square = |colour: &str, material: &str| {
        let corners =
            ["0 0 0", "1 0 0", "1 1 0", "0 1 0"].map(|corner| format!("v {corner} {colour}\n")).concat();
        format!("mtllib a.mtl\n{corners}vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n{material}\nf 1/1 2/2 3/3 4/4\n")
    };
    for (model, colour, count) in [
        (square("1 0 1", ""), [255, 0, 255], 256..=256),
        (square("", "usemtl blue"), [0, 0, 255], 256..=256),
        // The edge of the leaf lies on the border of a column, which may count too.
        (square("", "usemtl leaf"), [0, 200, 50], 128..=144),
    ] {
        folder.write("a.obj", model);
        folder.run("voxelize a.obj -o a.svo --resolution 16");
        assert!(count.contains(&folder.tree("a.svo").voxel_count()));
        assert!(
            folder.tree("a.svo").voxels().all(|(_, it)| it.colour == colour && it.normal.vector() == Vec3::Z)
        );
    }
    let properties = "float x,float y,float z,uchar red,uchar green,uchar blue".replace(',', "\nproperty ");
    let points = "0 0 0 255 0 0\n0 0 0.01 255 0 0\n1 1 1 0 100 0\n";
    folder.write(
        "a.ply",
        format!("ply\nformat ascii 1.0\nelement vertex 3\nproperty {properties}\nend_header\n{points}"),
    );
    folder.run("voxelize a.ply -o a.svo --resolution 10");
    let voxels = Vec::from_iter(folder.tree("a.svo").voxels().map(|(at, voxel)| (at, voxel.colour)));
    assert_eq!(voxels, [(UVec3::ZERO, [255, 0, 0]), (UVec3::splat(9), [0, 100, 0])]);
}

#[test]
fn a_faint_glow_tints_a_voxel_and_a_bright_one_colours_it() {
    let folder = Folder::new();
    folder.write("lamp.obj", "mtllib lamp.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    for (blue, colour) in [(0.05, [255, 0, 63]), (1.0, [0, 0, 255])] {
        folder.write("lamp.mtl", format!("newmtl a\nKd 1 0 0\nKe 0 0 {blue}\n"));
        folder.run("voxelize lamp.obj -o lamp.svo --resolution 4");
        let found = folder.tree("lamp.svo").voxels().next().unwrap().1.colour;
        // The file rounds colours.
        assert!((0..3).all(|channel| found[channel].abs_diff(colour[channel]) <= 4), "{found:?}");
    }
}

#[test]
fn voxels_look_like_their_mesh_and_do_not_depend_on_threads() {
    let folder = Folder::new();
    folder.run("voxelize kiln.glb -o a.svo --resolution 300 --threads 1");
    folder.run("voxelize kiln.glb -o b.svo --resolution 300 --threads 3");
    assert!(folder.bytes("a.svo") == folder.bytes("b.svo"));
    let camera = folder.run("render kiln.glb -o picture.png --size 8");
    let [eye, target] = ["eye", "target"].map(|key| camera[key].to_string().replace(['[', ']'], ""));
    let view = format!("--eye={eye} --target={target} --fov 30 --device cpu");
    let [mesh, one, three] = ["kiln.glb", "a.svo --threads 1", "a.svo --threads 3"]
        .map(|it| folder.render(&format!("{it} {view}")));
    // Cells as wide as a pixel thicken the outline a little.
    assert!(one == three && difference(&mesh, &one) < 4.5, "{}", difference(&mesh, &one));
}

#[test]
fn light_is_baked_with_its_shadows() {
    let folder = Folder::new();
    folder.run("voxelize --equation min(y+0.8,sqrt(x*x+y*y+z*z)-0.4) -o a.svo --resolution 40 --light=0,1,0");
    let tree = folder.tree("a.svo");
    let red = |x, y| tree.get(UVec3::new(x, y, 20)).unwrap().colour[0];
    assert!(red(3, 3) >= 200 && red(20, 27) >= 200 && red(20, 3) < 110 && red(20, 12) < 110);
}

#[test]
fn voxels_are_input_to_every_job() {
    let folder = Folder::new();
    let count = folder.run(&format!("voxelize {BALL} -o ball.svo --resolution 40"))["voxels"].clone();
    for name in ["ball.vox", "ball.binvox"] {
        folder.run(&format!("convert ball.svo -o {name}"));
        assert_eq!(folder.run(&format!("info {name}"))["voxels"], count);
    }
    folder.run("remesh ball.binvox -o ball.glb --triangles 1500 --texture 128 --resolution 48");
    assert_eq!(folder.run("info ball.glb")["health"]["watertight"], true);
    let mesh = read(&folder.0.path().join("ball.glb"), &Default::default()).unwrap().flatten().unwrap().mesh;
    assert!(mesh.positions.iter().all(|position| (position.length() - 0.8).abs() < 0.025));
    folder.run("voxelize --equation y -o floor.svo --resolution 4");
    folder.run("synth floor.svo -o made.vox --pattern 2 --ground --size 9x9x4");
    assert_eq!(folder.run("info made.vox")["voxels"], 9 * 9 * 2);
}

#[test]
fn a_world_holds_voxels_triangles_and_equations() {
    let folder = Folder::new();
    let count =
        folder.run(&format!("voxelize {BALL} -o ball.svo --resolution 32"))["voxels"].as_u64().unwrap();
    let two = "[[object]]\nfile = 'ball.svo'\n[[object]]\nfile = 'ball.svo'\ntranslation = [2, 0, 0]\nrotation = [0, 90, 0]\n";
    folder.write("two.toml", two);
    assert_eq!(folder.run("voxelize two.toml -o two.svo")["voxels"], 2 * count);
    folder.write(
        "tall.toml",
        format!("{two}[lattice]\nmoves = [{}]", ["[0,0,0],[0,0,0],[0,2,0],[0,2,0]"; 2].join(",")),
    );
    assert_eq!(folder.run("voxelize tall.toml -o tall.svo")["voxels"], 4 * count);

    // The mesh of a ball and the ball itself shade each other just as two meshes do.
    folder.run(&format!("voxelize {BALL} -o fine.svo --resolution 200"));
    folder.run("remesh fine.svo -o ball.glb --triangles 3000 --texture 64 --resolution 48");
    let beside = |other: &str| {
        folder.write(
            "both.toml",
            format!("[[object]]\nfile = 'ball.glb'\n[[object]]\n{other}\ntranslation = [1, 1, -0.7]"),
        );
        folder.render("both.toml --eye=0,0,6 --target=0.5,0.5,0 --fov 30 --samples 32")
    };
    let meshes = beside("file = 'ball.glb'");
    for other in ["file = 'fine.svo'", "equation = 'x*x + y*y + z*z = 0.64'\nresolution = 65536"] {
        assert!(
            difference(&meshes, &beside(other)) < 2.0,
            "{other}: {}",
            difference(&meshes, &beside(other))
        );
    }
}

#[test]
fn a_flight_refines_a_world_within_its_memory() {
    let folder = Folder::new();
    folder.run("voxelize kiln.glb -o kiln.svo --resolution 128");
    let size = folder.run("info kiln.svo")["voxel_size"].as_f64().unwrap() * 128.0;
    let object = |index: u32| {
        folder.write(&format!("{index}.svo"), folder.bytes("kiln.svo"));
        let [x, z] = [index % 20, index / 20].map(|step| f64::from(step) * 2.0);
        format!("[[object]]\nfile = '{index}.svo'\nscale = {}\ntranslation = [{x}, 0, {z}]\n", 1.0 / size)
    };
    folder.write("town.toml", String::from_iter((0..400).map(object)));
    let line = "render town.toml -o f#.png --size 160x90 --samples 1 --eye=19,1,-3 --target=19,0,5 --fly-to=19,1,30 --frames 6";
    // So small a budget leaves the voxels their least share, a quarter.
    let report = folder.run(&format!("{line} --memory 16MB"));
    let [peak, full, first, read, files] = ["peak", "full", "first_read", "read", "file"]
        .map(|name| report["voxels"][format!("{name}_bytes")].as_u64().unwrap());
    assert!(peak <= 4_000_000 && full > 40_000_000 && first * 20 < files && read > first, "{report}");
    assert!(folder.bytes("f1.png") != folder.bytes("f6.png"));
    let refusal = folder.try_to(&format!("{line} --memory 10kB")).code(1);
    assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains("raise --memory"));
}

#[test]
fn mistakes_are_named_and_nothing_is_written() {
    let folder = Folder::new();
    folder.run("voxelize kiln.glb -o a.svo --resolution 20");
    folder.write("cut.svo", &folder.bytes("a.svo")[..500]);
    folder.write("fine.toml", b"[[object]]\nequation = 'y - 0.1 * sin(9 * x)'\nresolution = 65536");
    for (line, status, cause) in [
        ("voxelize kiln.glb -o b.svo --resolution 65537", 2, "--resolution"),
        ("voxelize kiln.glb -o b.svo --resolution 65536", 2, "surface voxels"),
        ("voxelize kiln.glb -o b.binvox --resolution 5000", 1, "limit of 4096"),
        ("voxelize --equation x+ -o b.svo", 2, "at its end"),
        ("voxelize a.svo -o a.svo", 1, "replace the input"),
        ("convert kiln.glb -o b.svo", 2, "meshkiln voxelize"),
        ("convert fine.toml -o b.glb", 1, "fine.toml: there are too many voxels"),
        ("render cut.svo -o b.png", 1, "cut.svo"),
    ] {
        let refusal = folder.try_to(line).code(status);
        assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains(cause), "{line}");
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 4);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_gpu_draws_voxels_as_the_cpu_does() {
    let folder = Folder::new();
    folder.run("voxelize kiln.glb -o a.svo --resolution 150");
    folder.run(&format!("voxelize {BALL} -o b.binvox --resolution 30"));
    folder.write(
        "a.toml",
        "[[object]]\nfile = 'a.svo'\n[[object]]\nfile = 'b.binvox'\ntranslation = [2, 0, 0]",
    );
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| folder.render(&format!("a.toml --device {device}")));
    assert!(difference(&cpu, &gpu) < 0.5, "{}", difference(&cpu, &gpu));
}

#[test]
fn the_first_object_of_a_world_wins_and_exponents_may_be_worked_out() {
    let folder = Folder::new();
    folder.run("voxelize --equation x^2+y^2+z^2-0.5 --resolution 16 -o a.svo");
    folder.run("voxelize --equation x^(4/2)+y^2+z^2-0.5 --resolution 16 -o b.svo");
    assert!(folder.bytes("a.svo") == folder.bytes("b.svo"));

    folder.run("voxelize kiln.glb -o kiln.svo --resolution 16");
    let ground = "[[object]]\nequation = '-1'\nresolution = 16\nbounds = [[-9, -9, -9], [9, 9, 9]]\n";
    let kiln = "[[object]]\nfile = 'kiln.svo'\n";
    let colours = |world: String| {
        folder.write("world.toml", world);
        folder.run("voxelize world.toml -o merged.svo --resolution 64 --lossless");
        let tree = meshkiln::formats::voxels::read_tree(&folder.0.path().join("merged.svo")).unwrap();
        std::collections::BTreeSet::from_iter(tree.voxels().map(|(_, voxel)| voxel.colour)).len()
    };
    assert!(colours(format!("{kiln}{ground}")) > 3 && colours(format!("{ground}{kiln}")) == 1);
}
