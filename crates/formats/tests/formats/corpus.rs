//! Files from real exporters, against the triangle counts that the corpus lists for them.

use std::fs;
use std::path::{Path, PathBuf};

use meshkiln_formats::{Format, ReadOptions, WriteOptions, decode_image, read};

use crate::support::{Folder, triangles};

/// The model that a row of the list names, by itself or by its folder.
fn model_at(path: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.chain([path.to_owned()]).find(|path| Format::of(path).is_some())
}

#[test]
#[ignore = "needs the outside corpus (MESHKILN_CORPUS)"]
fn every_model_has_its_listed_triangles_and_survives_conversion() {
    let corpus = PathBuf::from(std::env::var_os("MESHKILN_CORPUS").expect("MESHKILN_CORPUS is not set"))
        .join("corpus");
    let (mut folder, mut checked) = (corpus.clone(), 0);
    for line in fs::read_to_string(corpus.join("SOURCES.md")).unwrap().lines() {
        folder = line.strip_prefix("## ").map_or(folder, |name| corpus.join(name));
        let ["", name, _, count, ..] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            continue;
        };
        let Ok(count) = count.replace(',', "").parse::<usize>() else { continue };
        let scene =
            read(&model_at(&folder.join(name.trim_matches('`'))).unwrap(), &ReadOptions::default()).unwrap();
        assert!(scene.images.iter().all(|image| decode_image(image).is_ok()), "{name}");
        let copy = Folder::new().round_trip(&scene, "a.glb", &WriteOptions::default());
        let (before, after) = (triangles(&scene).concat(), triangles(&copy).concat());
        assert_eq!((before.len(), after.len()), (3 * count, 3 * count), "{name}");
        let size = before.iter().map(|corner| corner.length()).fold(0.0, f64::max);
        assert!(before.iter().zip(after).all(|(a, b)| a.distance(b) <= size * 1e-5), "{name}");
        checked += 1;
    }
    assert!(checked > 50, "only {checked} models are listed");
}
