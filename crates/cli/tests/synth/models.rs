use std::fs;

use meshkiln::formats;
use meshkiln::formats::synthesis::Target;
use meshkiln::formats::vox::{Voxels, read_vox, write_vox};
use meshkiln::geometry::{Cells, positions};
use meshkiln::scene::{Node, Scene};

use crate::judge::{has_only_pairs_of, model, windows};
use crate::support::{Folder, TOWER};

/// For each cell of side 10, a bit for each of the kit's pieces that is there.
fn pieces(folder: &Folder, name: &str, size: [usize; 3]) -> Cells<u32> {
    let scene = formats::read(&folder.path(name), &Default::default()).unwrap();
    let mut cells = Cells::from_fn(size, |_| 0);
    for placement in scene.placements().unwrap() {
        let at = placement.transform.translation / 10.0;
        let piece =
            ["Floor", "Wall", "Roof"].iter().position(|&name| scene.meshes[placement.mesh].name == name);
        cells[[at.x, -at.z, at.y].map(|at| at.round() as usize)] += 1 << piece.unwrap();
    }
    cells
}

#[test]
fn a_model_keeps_its_layout_and_becomes_instances_that_serve_as_an_example() {
    let folder = Folder::new();
    folder.write("tower.txt", TOWER);
    let mut kit = Scene::default();
    for (index, (name, side)) in [("Floor", 10.0), ("Wall", 8.0), ("Roof", 9.0)].into_iter().enumerate() {
        let cube = Voxels {
            size: [1; 3],
            voxels: vec![([0; 3], 0)],
            palette: vec![[255; 4]],
            materials: Vec::new(),
        }
        .to_scene(side);
        kit.meshes.extend(cube.meshes);
        (kit.materials, kit.meshes[index].name) = (cube.materials, name.into());
        kit.nodes.push(Node { name: name.into(), mesh: Some(index), ..Node::default() });
        kit.nodes[index].transform.translation.x = 30.0 * index as f64;
        kit.roots.push(index);
    }
    formats::write(&kit, &folder.path("kit.glb"), &Default::default()).unwrap();
    folder.synth("tower.txt -o town.txt -o town.glb --tiles kit.glb --size 13x9x7 --periodic --block 4x4x3");

    let (text, town) = (folder.text("town.txt"), model(&folder.text("town.txt")));
    assert!(has_only_pairs_of(&town, &model(TOWER), true) && town.values.contains(&4));
    assert!(town.values[..117] == [1; 117] && town.values[6 * 117..] == [0; 117]);
    let lines = Vec::from_iter(text.lines());
    assert!(lines[1..6] == ["", "x, y, and z extents", "13 9 7", "", &" 1 ".repeat(9)]);
    assert!((0..=7).all(|layer| lines[4 + 14 * layer].is_empty()) && lines[5 + 14 * 7] == "<Objects>");
    assert_eq!(text.split("<Objects>").last().unwrap().trim_end(), TOWER.split("<Objects>").last().unwrap());

    let placed = pieces(&folder, "town.glb", town.size);
    assert!(placed == town.map(|&label| [0, 1, 2, 0, 6][label as usize]));
    folder.synth("town.glb --cell 10 -o more.glb --size 20x20x6 --count Roof=12");
    let more = pieces(&folder, "more.glb", [20, 20, 6]);
    assert!(
        has_only_pairs_of(&more, &placed, false)
            && more.values.iter().filter(|&&held| held == 6).count() == 12
    );
    assert!(folder.run("remesh more.glb -o light.glb --resolution 40 --paint none").status.success());
    folder.refuses("town.glb -o no.glb", 2, "--cell");
    folder.refuses("tower.txt -o kit.glb --tiles kit.glb", 1, "would replace the input");
}

#[test]
fn a_model_is_read_as_people_save_it_and_completed() {
    let folder = Folder::new();
    folder.write("tower.txt", TOWER);
    folder.write(
        "loose.txt",
        format!("\u{feff}{}\r\n\r\n", TOWER.replacen("\n\n", "\n", 1).replace('\n', " \r\n")),
    );
    folder.write("start.txt", "\n\n\n2 1 3\n? ?\n-1 2\n? 4");
    for name in ["tower", "loose"] {
        folder.synth(&format!("{name}.txt -o {name}-out.txt --complete start.txt --size 6x6x5"));
    }
    assert!(
        folder.text("tower-out.txt") == folder.text("loose-out.txt")
            && model(&folder.text("tower-out.txt"))[[1, 0, 2]] == 4
    );
    for (text, cause) in [
        (TOWER.replace("3 4 5", "4000000000 4000000000 4000000000"), "has 60 labels"),
        (TOWER.replace("0 4", "0 x"), "line 19 has `x`"),
        (String::new(), "has no extents"),
    ] {
        folder.write("bad.txt", text);
        folder.refuses("bad.txt -o out.txt", 1, cause);
    }
}

#[test]
fn voxels_give_voxels_with_only_the_examples_windows() {
    let folder = Folder::new();
    let tower = model(TOWER);
    let filled = positions([0..5, 0..5, 0..5])
        .map(|[x, y, z]| ([x, y, z].map(|at| at as u32), tower[[x.min(2), y.min(3), z]]));
    let palette = Vec::from_iter((0..5).map(|index| [50 * index, 9, 9, 255]));
    let example = Voxels {
        size: [5; 3],
        voxels: filled.filter(|voxel| voxel.1 > 0).collect(),
        palette,
        materials: Vec::new(),
    };
    write_vox(Target { path: &folder.path("in.vox"), inputs: &[] }, &example).unwrap();
    // Past 256 a side, the file needs two models.
    folder.synth("in.vox -o out.vox -o out.glb --pattern 2 --ground --size 261x7x6");
    let colours = |voxels: Voxels| {
        let mut cells = Cells::from_fn(voxels.size.map(|side| side as usize), |_| [0; 4]);
        voxels
            .voxels
            .iter()
            .for_each(|&(at, colour)| cells[at.map(|at| at as usize)] = voxels.palette[colour as usize]);
        cells
    };
    let result = colours(read_vox(&folder.path("out.vox")).unwrap());
    assert!(result.size == [261, 7, 6] && result.values[..261 * 7].iter().all(|colour| colour[0] == 50));
    assert!(windows(&result, [2; 3], 1, false).is_subset(&windows(&colours(example), [2; 3], 8, true)));
    let mesh = formats::read(&folder.path("out.glb"), &Default::default()).unwrap().flatten().unwrap().mesh;
    let corners =
        mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.positions[corner as usize].as_dvec3()));
    let volume: f64 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
    assert_eq!(volume.round() as usize, result.values.iter().filter(|colour| colour[3] > 0).count());

    let bytes = fs::read(folder.path("in.vox")).unwrap();
    for at in 0..bytes.len().min(500) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0xf3;
        folder.write("bad.vox", &damaged);
        let inside =
            |read: Voxels| read.voxels.iter().all(|(at, _)| (0..3).all(|axis| at[axis] < read.size[axis]));
        assert!(read_vox(&folder.path("bad.vox")).map_or(true, inside), "byte {at}");
    }
}
