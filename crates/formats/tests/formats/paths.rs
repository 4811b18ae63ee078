//! Which files a model may have read, and which may be replaced.

use std::fs;

use meshkiln_formats::{
    ReadError, ReadOptions, Textures, WriteFault, WriteOptions, check_output, read, write,
};
use meshkiln_scene::Scene;

use crate::samples::{everything, ramps, textured};
use crate::support::{Folder, assert_says, png, texels};

/// A project whose model is in `source`. Each picture has its own shade.
fn project() -> Folder {
    let folder = Folder::new();
    let pictures =
        ["source/a.png", "source/textures/b.png", "Textures/c.png", "private/a.png", "private/d.png"];
    for (name, shade) in pictures.into_iter().zip(1..) {
        folder.put(name, png(&[[shade; 4]]));
    }
    folder
}

fn with_texture(folder: &Folder, reference: &str, options: &ReadOptions) -> Result<Scene, ReadError> {
    folder.put("source/a.mtl", format!("newmtl paint\nmap_Kd {reference}"));
    read(&folder.put("source/a.obj", crate::obj::SQUARE), options)
}

fn shade(scene: Result<Scene, ReadError>) -> u8 {
    let scene = scene.unwrap();
    texels(&scene, scene.materials[0].base_colour_texture)[0][0]
}

#[test]
fn textures_are_found_near_the_model() {
    let folder = project();
    for (reference, expected) in [
        ("A.PNG", 1),
        ("b.png", 2),
        ("..\\textures\\c.png", 3),
        ("C:\\Users\\Ann\\My Maps\\c.png", 3),
        ("/home/ann/textures/b.png", 2),
        ("../../gone/a.png", 1),
        (folder.path("source/a.png").to_str().unwrap(), 1),
    ] {
        assert_eq!(shade(with_texture(&folder, reference, &ReadOptions::default())), expected, "{reference}");
    }
}

#[test]
fn other_files_need_an_asset_root() {
    let folder = project();
    let mut outside =
        vec![("../private/a.png".to_owned(), 4), (folder.path("private/d.png").display().to_string(), 5)];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private/d.png", folder.path("source/link.png")).unwrap();
        outside.push(("link.png".into(), 5));
    }
    let widened = ReadOptions { asset_roots: vec![folder.path("private")], ..ReadOptions::default() };
    for (reference, expected) in outside {
        assert_says(
            &with_texture(&folder, &reference, &ReadOptions::default()).unwrap_err().to_string(),
            "--asset-root",
        );
        assert_eq!(shade(with_texture(&folder, &reference, &widened)), expected);
    }
}

#[test]
fn a_missing_or_unreadable_texture_stops_only_the_jobs_that_need_it() {
    let folder = project();
    for reference in ["absent.png", "a.mtl"] {
        let with =
            |textures| with_texture(&folder, reference, &ReadOptions { textures, ..ReadOptions::default() });
        assert_says(&with(Textures::Required).unwrap_err().to_string(), "--allow-missing-textures");
        assert_says(&with(Textures::IfFound).unwrap().source.warnings[0], reference);
        let bare = with(Textures::Skip).unwrap();
        assert!(bare.images.is_empty() && bare.source.warnings.is_empty());
    }
}

#[test]
fn no_input_is_replaced_and_a_failure_leaves_nothing() {
    let folder = Folder::new();
    folder.round_trip(&textured(ramps(4, 4, 255)), "a.gltf", &WriteOptions::default());
    let contents = || {
        folder
            .names()
            .into_iter()
            .map(|name| (fs::read(folder.path(&name)).unwrap(), name))
            .collect::<Vec<_>>()
    };
    let before = contents();
    let bare =
        read(&folder.path("a.gltf"), &ReadOptions { textures: Textures::Skip, ..ReadOptions::default() })
            .unwrap();
    let options = WriteOptions { inputs: bare.source.files, ..WriteOptions::default() };
    // The OBJ's first texture would be `a_0.png` too.
    for name in ["a.gltf", "./a.gltf", "a.obj"] {
        let error = write(&everything(), &folder.path(name), &options).unwrap_err();
        assert!(matches!(error.fault, WriteFault::ReplacesInput(_)), "{error}");
    }
    for (name, words) in
        [("a.gltf", "replace the input"), ("a.fbx", "use .glb"), ("no/a.glb", "does not exist")]
    {
        assert_says(&check_output(&folder.path(name), &options).unwrap_err().to_string(), words);
    }
    check_output(&folder.path("a.glb"), &options).unwrap();
    assert_eq!(contents(), before);
}

#[test]
fn output_has_the_permissions_of_any_new_file() {
    let folder = Folder::new();
    write(&everything(), &folder.path("a.glb"), &WriteOptions::default()).unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(folder.path("a.glb")), permissions(folder.put("b", "")));
}
