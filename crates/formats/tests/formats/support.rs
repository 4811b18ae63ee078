use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use glam::{DVec3, Vec3};
use meshkiln_formats::{ReadOptions, WriteOptions, decode_image, read, write};
use meshkiln_scene::{Primitive, Scene, Texture};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

/// A temporary folder, with a space and an accent in its name.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("modèle 1 ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str, content: impl AsRef<[u8]>) -> Scene {
        read(&self.put(name, content), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The message with which a file is refused, which must name it.
    pub fn refusal(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.put(name, content);
        let message = read(&path, &ReadOptions::default()).expect_err("the file was accepted").to_string();
        assert!(message.starts_with(path.to_str().unwrap()), "{message}");
        message
    }

    pub fn round_trip(&self, scene: &Scene, name: &str, options: &WriteOptions) -> Scene {
        write(scene, &self.path(name), options).unwrap_or_else(|error| panic!("{error}"));
        read(&self.path(name), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[track_caller]
pub fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "`{words}` is not in: {message}");
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn first(scene: &Scene) -> &Primitive {
    &scene.meshes[0].primitives[0]
}

/// The corners of every triangle, in the world.
pub fn triangles(scene: &Scene) -> Vec<[DVec3; 3]> {
    let flat = scene.flatten().unwrap();
    let place = |corner: Vec3| flat.origin + corner.as_dvec3();
    (0..flat.mesh.triangles.len()).map(|triangle| flat.mesh.corners(triangle).map(place)).collect()
}

/// Each triangle's area as seen from +z; negative if it faces away.
pub fn areas(scene: &Scene) -> Vec<f64> {
    triangles(scene).into_iter().map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).collect()
}

/// A PNG file of one row.
pub fn png(pixels: &[[u8; 4]]) -> Vec<u8> {
    let picture = image::RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

pub fn texels(scene: &Scene, texture: Option<Texture>) -> Vec<[u8; 4]> {
    decode_image(&scene.images[texture.expect("there is no texture").image]).unwrap().rgba.clone()
}

/// The same text as different people and programs save it.
pub fn spellings(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n\n"),
        text.replace(' ', " \t"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}
