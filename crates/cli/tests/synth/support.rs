use std::fs;
use std::path::PathBuf;
use std::process::Output;

use assert_cmd::cargo::cargo_bin_cmd;
use meshkiln::formats::synthesis::{Mosaic, Target, read_pixels, write_mosaic};
use meshkiln::geometry::Cells;
use meshkiln::scene::Pixels;
use serde_json::Value;
use tempfile::TempDir;

pub type Picture = Cells<[u8; 4]>;

pub const ROOMS: &str = "........ .#####.. .#...#.. .#.o.#.. .#...#.. .#####.. ........ ........";
pub const PLANTS: &str = "......... ......... ..o...... ..|...o.. ..|...|.. ..|...|.. #########";

pub const ROADS: &str = r#"<set>
  <tiles>
    <tile name="grass" symmetry="X" weight="2"/>
    <tile name="road" symmetry="I"/>
    <tile name="bend" symmetry="L" weight="0.5"/>
  </tiles>
  <neighbors>
    <neighbor left="grass" right="grass"/>
    <neighbor left="grass" right="road"/>
    <neighbor left="grass" right="bend"/>
    <neighbor left="road 1" right="road 1"/>
    <neighbor left="bend" right="road 1"/>
    <neighbor left="bend" right="bend 2"/>
  </neighbors>
  <subsets><subset name="Straight"><tile name="grass"/><tile name="road"/></subset></subsets>
</set>"#;

/// A tower on a floor.
pub const TOWER: &str = "A tower\n\nx, y, and z extents\n3 4 5\n\n\
    1 1 1 1\n1 1 1 1\n1 1 1 1\n\n0 0 0 0\n0 2 0 0\n0 0 0 0\n\n0 0 0 0\n0 2 0 0\n0 0 0 0\n\n\
    0 0 0 0\n0 4 0 0\n0 0 0 0\n\n0 0 0 0\n0 0 0 0\n0 0 0 0\n\n\
    <Objects>\nscenes\\tower.max\none\n$Floor\n#\ntwo\n$Wall\n#\nunused\n#\nfour\n$Wall\n$Roof\n#";

/// The colour that a character stands for; `?` is clear.
pub fn colour(symbol: u8) -> [u8; 4] {
    [symbol, 0, 0, if symbol == b'?' { 0 } else { 255 }]
}

pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Saves rows of characters, separated by spaces, as a picture.
    pub fn draw(&self, name: &str, rows: &str) {
        let (height, rgba) =
            (rows.split(' ').count(), Vec::from_iter(rows.replace(' ', "").bytes().map(colour)));
        let mosaic =
            Mosaic::new(&[Pixels { width: (rgba.len() / height) as u32, height: height as u32, rgba }]);
        self.write(name, "");
        write_mosaic(Target { path: &self.path(name), inputs: &[] }, &mosaic, &Cells::from_fn([1; 3], |_| 0))
            .unwrap();
    }

    pub fn roads(&self, file: &str, images: &str) {
        self.write(file, ROADS);
        for (name, rows) in [("grass", "... ... ..."), ("road", ".#. .#. .#."), ("bend", ".#. .## ...")] {
            self.draw(&format!("{images}/{name}.png"), rows);
        }
    }

    pub fn picture(&self, name: &str) -> Picture {
        let Pixels { width, height, rgba } = read_pixels(&self.path(name)).unwrap();
        Cells { size: [width as usize, height as usize, 1], values: rgba }
    }

    /// Runs a command, in which `~` stands for a space within an argument.
    pub fn run(&self, arguments: &str) -> Output {
        let arguments = arguments.split_whitespace().map(|argument| argument.replace('~', " "));
        cargo_bin_cmd!("meshkiln").current_dir(&self.0).args(arguments).output().unwrap()
    }

    pub fn synth(&self, arguments: &str) -> Value {
        let output = self.run(&format!("synth {arguments} --json"));
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Asserts a failure that names `cause`, and leaves no new file.
    pub fn refuses(&self, arguments: &str, status: i32, cause: &str) {
        let files = || fs::read_dir(&self.0).unwrap().count();
        let (before, output) = (files(), self.run(&format!("synth {arguments}")));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(cause), "{arguments}: {message}");
        assert_eq!(files(), before, "{arguments}");
    }
}
