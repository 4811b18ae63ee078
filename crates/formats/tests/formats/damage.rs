//! A damaged file is refused by name, or read into a scene that every later step can take.

use std::fs;
use std::sync::LazyLock;

use meshkiln_formats::{ReadOptions, TextureFormat, WriteOptions, decode_image, read, write};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::samples::{everything, ramps, sheet, showing, textured};
use crate::support::{Folder, seeded};

/// The name and bytes of a sound file of each kind.
static FILES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let written = |name, scene, options| {
        let folder = Folder::new();
        write(&scene, &folder.path(name), &options).unwrap();
        (name, fs::read(folder.path(name)).unwrap())
    };
    let with_textures = |textures| {
        written("a.glb", textured(ramps(16, 16, 0)), WriteOptions { textures, ..WriteOptions::default() })
    };
    vec![
        written("a.glb", everything(), WriteOptions::default()),
        written("a.glb", everything(), WriteOptions::web()),
        with_textures(TextureFormat::Jpeg),
        with_textures(TextureFormat::Ktx2),
        written("a.ply", showing(sheet(3)), WriteOptions::default()),
        written("a.stl", everything(), WriteOptions::default()),
        ("a.gltf", crate::gltf::square().to_string().into()),
        ("a.obj", crate::obj::SQUARE.into()),
        ("a.ply", crate::ply::square().into()),
        ("a.stl", crate::stl::SOLID.into()),
        ("a.fbx", crate::fbx::square().into()),
    ]
});

/// The files before this one in the list are binary, and say how long they are.
const FIRST_TEXT: usize = 6;

/// Whether the file was read.
fn survives(name: &str, bytes: &[u8]) -> bool {
    let folder = Folder::new();
    folder.put("a.mtl", "newmtl paint");
    let scene = match read(&folder.put(name, bytes), &ReadOptions::default()) {
        Ok(scene) => scene,
        Err(error) => {
            assert!(error.to_string().contains(name));
            return false;
        }
    };
    assert_eq!(scene.validate(), Ok(()));
    if let Ok(flat) = scene.flatten() {
        assert!(flat.mesh.positions.iter().all(|position| position.is_finite()));
    }
    let is_decodable = scene.images.iter().all(|image| decode_image(image).is_ok());
    let compressed = WriteOptions { compress: true, ..WriteOptions::default() };
    for (name, options) in [("b.glb", compressed), ("b.obj", WriteOptions::default())] {
        assert!(write(&scene, &folder.path(name), &options).is_ok() || !is_decodable);
    }
    true
}

#[test]
fn the_sound_files_are_read() {
    assert!(FILES.iter().all(|(name, bytes)| survives(name, bytes)));
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn truncation(file in 0..FILES.len(), length in any::<Index>()) {
        let (name, bytes) = &FILES[file];
        let was_read = survives(name, &bytes[..length.index(bytes.len())]);
        prop_assert!(!was_read || file >= FIRST_TEXT);
    }

    #[test]
    fn changed_bytes(file in 0..FILES.len(), changes in vec(any::<(Index, u8, bool)>(), 1..4)) {
        let (name, mut bytes) = FILES[file].clone();
        for (place, value, keeps_syntax) in changes {
            // Changing a digit to a digit gets past the parser, to the checks behind it.
            let places: Vec<usize> = (0..bytes.len()).filter(|&at| !keeps_syntax || bytes[at].is_ascii_digit()).collect();
            if !places.is_empty() {
                bytes[*place.get(&places)] = if keeps_syntax { b'0' + value % 10 } else { value };
            }
        }
        survives(name, &bytes);
    }
}
