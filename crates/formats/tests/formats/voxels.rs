//! `.svo`, binvox, `.vox` and worlds.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use glam::{DVec3, UVec3, Vec3};
use meshkiln_formats::synthesis::Target;
use meshkiln_formats::vox::stored_counts;
use meshkiln_formats::voxels::{Precision, Selection, SvoFile, read_tree, read_world, write_tree};
use meshkiln_voxel::{Chunks, Grid, Header, Normal, Streams, Substance, Tree, Voxel};
use tempfile::tempdir;

/// A ribbon with every attribute, across several regions, and a block that collapses.
fn ribbon(length: u32, width: u32) -> Tree {
    let grid = Grid { size: UVec3::new(length, 40, 33), origin: DVec3::new(-1.5, 2.0, 1e7), pitch: 0.25 };
    let palette = vec![Substance::default(), Substance::new([9, 99, 199], [0.25, 1.0, 3.0, 0.5, 1.25])];
    let header = Header { grid, streams: Streams::ALL, palette };
    let voxels = (0..length * width).map(|index| {
        let (x, z) = (index / width, index % width);
        let normal = Normal::new(Vec3::new((x % 23) as f32 - 11.0, (x % 7) as f32 - 3.0, z as f32 - 2.5));
        let colour = [x as u8, (z * 7) as u8, (x * z) as u8];
        (UVec3::new(x, x / 3 % 40, z), Voxel { material: (x / 50 % 2) as u16, colour, normal })
    });
    let block = Tree::cuboid(header.clone(), UVec3::splat(16)..UVec3::splat(32), Voxel::default());
    block.union(&Tree::from_voxels(header, voxels)).unwrap()
}

fn saved(tree: &Tree, path: PathBuf, precision: Precision) -> PathBuf {
    write_tree(Target { path: &path, inputs: &[] }, tree, precision).unwrap();
    path
}

fn places(tree: &Tree) -> Vec<UVec3> {
    tree.voxels().map(|(at, _)| at).collect()
}

fn looks(tree: &Tree) -> HashMap<UVec3, ([u8; 3], [i32; 5])> {
    let finish = |voxel: Voxel| {
        tree.header().palette[usize::from(voxel.material)].finish().map(|it| (it * 1e3).round() as i32)
    };
    tree.voxels().map(|(at, voxel)| (at, (voxel.colour, finish(voxel)))).collect()
}

#[test]
fn a_file_of_version_one_still_opens() {
    let tree = read_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/version1.svo")).unwrap();
    let expected = ribbon(300, 2);
    assert!(tree.header() == expected.header() && tree.voxels().eq(expected.voxels()));
}

#[test]
fn svo_is_exact_or_within_its_stated_error() {
    let (folder, tree) = (tempdir().unwrap(), ribbon(1100, 33));
    let empty = Tree::from_voxels(tree.header().clone(), []);
    let full = Tree::cuboid(
        Header::new(Grid::of_size(UVec3::splat(64)), Streams::ALL),
        UVec3::ZERO..UVec3::MAX,
        Voxel::default(),
    );
    for tree in [&tree, &empty, &full] {
        assert!(read_tree(&saved(tree, folder.path().join("a.SVO"), Precision::Lossless)).unwrap() == *tree);
    }
    let compact = read_tree(&saved(&tree, folder.path().join("b.svo"), Precision::Compact)).unwrap();
    let mut degrees = Vec::new();
    for ((at, a), (other, b)) in tree.voxels().zip(compact.voxels()) {
        assert!(
            at == other
                && a.material == b.material
                && (0..3).all(|it| a.colour[it].abs_diff(b.colour[it]) <= 2)
        );
        assert_eq!(a.normal == Normal::NONE, b.normal == Normal::NONE);
        degrees.extend(
            (a.normal != Normal::NONE)
                .then(|| a.normal.vector().angle_between(b.normal.vector()).to_degrees()),
        );
    }
    assert!(degrees.iter().sum::<f32>() < 1.6 * degrees.len() as f32);
}

#[test]
fn a_part_of_a_file_is_read_without_the_rest() {
    let (folder, tree) = (tempdir().unwrap(), ribbon(3000, 33));
    let path = saved(&tree, folder.path().join("a.svo"), Precision::Lossless);
    let read = |selection: Selection, most: f64| {
        let file = SvoFile::open(&path).unwrap();
        let (part, [read, all]) = (file.read(&selection).unwrap(), file.traffic());
        assert!((read as f64) < most * all as f64, "{selection:?}: {read} of {all}");
        part
    };
    assert_eq!(places(&read(Selection { streams: Streams::NONE, ..Default::default() }, 0.2)), places(&tree));
    assert!(read(Selection { level: 2, ..Default::default() }, 0.1) == tree.clone().coarsened(2));
    let region = read(
        Selection { region: Some(UVec3::new(520, 0, 3)..UVec3::new(700, 40, 9)), ..Default::default() },
        0.3,
    );
    assert!(
        region
            .voxels()
            .eq(tree.voxels().filter(|(at, _)| (520..700).contains(&at.x) && (3..9).contains(&at.z)))
    );
}

#[test]
fn damage_anywhere_in_a_file_is_an_error_that_names_it() {
    let folder = tempdir().unwrap();
    let path = saved(&ribbon(70, 2), folder.path().join("a.svo"), Precision::Compact);
    let bytes = fs::read(&path).unwrap();
    let fails = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        read_tree(&path).is_err_and(|error| error.to_string().contains("a.svo"))
    };
    let count = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let directory_end = 80 + 24 * count(60) + 48 * count(64);
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x93;
        assert!(fails(&bytes[..at]) && fails(&flipped), "byte {at}");
        // A lie has the right checksum. It may be believed, but whatever it says can be used.
        let checksum = crc32fast::hash(&flipped[16..directory_end]);
        flipped[12..16].copy_from_slice(&checksum.to_le_bytes());
        if at >= 16 && !fails(&flipped) {
            assert!(read_tree(&path).unwrap().merged_faces().len() < 10_000);
        }
    }
}

#[test]
fn binvox_has_its_own_order_and_place() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.binvox");
    let read = |header: &str, runs: &[u8]| {
        fs::write(&path, [header.as_bytes(), runs].concat()).unwrap();
        read_tree(&path)
    };
    let runs = [0, 9 + 2 * 3, 1, 2, 0, 10];
    let tree = read("#binvox 1\ndim 3 3 3\ntranslate 1 2 -3\nscale 6\ndata\n", &runs).unwrap();
    assert_eq!(places(&tree), [UVec3::new(1, 0, 2), UVec3::new(1, 1, 2)]);
    assert_eq!(
        tree.header().grid,
        Grid { size: UVec3::splat(3), origin: DVec3::new(1.0, 2.0, -3.0), pitch: 2.0 }
    );
    let messy = "\u{feff}#BINVOX 1\r\n\r\n  scale\t6 # wide\r\nDim 3  3 3\r\ntranslate 1e0 2 -3\r\ndata\r\n";
    assert!(read(messy, &runs).unwrap() == tree);
    assert!(
        fs::read(saved(&tree, folder.path().join("b.binvox"), Precision::Compact)).unwrap().ends_with(&runs)
    );
    for (header, cause) in [
        ("#binvox 1\ndim 60000 60000 60000\ndata\n", "has 27 voxels"),
        ("#binvox 1\ndim 2 2 2\ndata\n", "needs 8"),
        ("#binvox 1\ndim 3 3\ndata\n", "line 2"),
        ("#binvox 1\ndim 3 3 3\n", "before its line"),
    ] {
        assert!(read(header, &runs).unwrap_err().to_string().contains(cause), "{header}");
    }
}

#[test]
fn vox_is_split_keeps_materials_and_fits_many_colours() {
    let (folder, tree) = (tempdir().unwrap(), ribbon(2100, 5));
    let plain = tree.repainted(Streams { materials: true, ..Streams::NONE }, |_, voxel| voxel);
    let round_trip =
        |tree: &Tree| read_tree(&saved(tree, folder.path().join("a.vox"), Precision::Compact)).unwrap();
    assert!(looks(&round_trip(&plain)) == looks(&plain));
    let fitted = round_trip(&tree);
    assert!(places(&fitted) == places(&tree) && fitted.header().palette.len() == 255);
    let errors = tree
        .voxels()
        .zip(fitted.voxels())
        .flat_map(|(a, b)| (0..3).map(move |it| a.1.colour[it].abs_diff(b.1.colour[it])));
    assert!(errors.map(u64::from).sum::<u64>() < 3 * 5 * tree.voxel_count());
}

#[test]
fn a_world_places_objects_and_names_its_mistakes() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    let block = Tree::cuboid(
        Header::new(Grid::of_size(UVec3::new(1, 2, 3)), Streams::NONE),
        UVec3::ZERO..UVec3::MAX,
        Voxel::default(),
    );
    saved(&block, folder.path().join("parts/a.svo"), Precision::Compact);
    let read = |text: &str| {
        fs::write(folder.path().join("world.toml"), text).unwrap();
        read_world(&folder.path().join("world.toml"), &Default::default())
    };
    let text = "\u{feff}[[object]]\r\nfile = 'parts\\a.svo'\r\n[[object]]\r\nfile = \"parts/a.svo\"\r\n\
        translation = [10, 0, 0.5]\r\nrotation = [90, 90, 0]\r\nscale = 2\r\n";
    let scene = read(text).unwrap().scene;
    assert!(scene.voxels.len() == 2 && scene.voxel_sources().0.len() == 1);
    assert!(scene.voxels[1].corners()[7].abs_diff_eq(DVec3::new(14.0, -6.0, -1.5), 1e-9));
    for (text, cause) in [
        ("[[object]]\nfile = 'b.svo'", "b.svo: cannot be read"),
        ("[[object]]\nfile = 'world.toml'", "another world"),
        ("[[object]]\nfile = 'parts/a.svo'\nscale = 0", "object 1 needs"),
        ("[[object]]\nposition = [1, 2, 3]", "line 2"),
        ("[[object]]\nequation = 'x +'", "at its end"),
        ("[[object]]\nfile = 'parts/a.svo'\n[lattice]\nmoves = [[0, 0, 0]]", "for each point"),
        ("", "places nothing"),
    ] {
        assert!(read(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
#[ignore = "needs the outside corpus (MESHKILN_CORPUS)"]
fn other_programs_files_have_their_counts_and_round_trip() {
    let (corpus, folder) = (PathBuf::from(std::env::var_os("MESHKILN_CORPUS").unwrap()), tempdir().unwrap());
    for (name, count) in [
        ("binvox/complex_64.binvox", 4397),
        ("binvox/complex_256.binvox", 75_287),
        ("binvox/chair.binvox", 1932),
        ("vox/scene_graph.vox", 6053),
        ("vox/axes.vox", 4372),
        ("vox/metal_material.vox", 20),
        ("vox/rgb_small.vox", 3),
    ] {
        let path = corpus.join("corpus/formats").join(name);
        let tree = read_tree(&path).unwrap();
        // Two of the scene graphs show some models more than once.
        let shown = HashMap::from([("vox/scene_graph.vox", 12_926), ("vox/axes.vox", 12_452)]);
        assert_eq!(tree.voxel_count() as usize, shown.get(name).copied().unwrap_or(count), "{name}");
        assert!(!name.starts_with("vox") || stored_counts(&path).unwrap().iter().sum::<usize>() == count);
        let stored = read_tree(&saved(&tree, folder.path().join("a.svo"), Precision::Compact)).unwrap();
        let again =
            read_tree(&saved(&stored, folder.path().join(path.file_name().unwrap()), Precision::Compact))
                .unwrap();
        assert!(looks(&again) == looks(&tree) && again.header().grid == tree.header().grid, "{name}");
    }
}
