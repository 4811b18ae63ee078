//! Tilesets: tiles with symmetry classes, the pairs that may be neighbours, and subsets.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::xml::{Element, read_xml};
use super::{Dialect, extension, in_file};
use crate::assets::folder_of;
use crate::{ReadError, ReadFault};

/// A tileset as its file states it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tileset {
    /// Merrell's if the file is a `data.xml` or lies among its images, and Gumin's if they are in a folder
    /// named after it.
    pub dialect: Dialect,
    /// Whether every variant has an image of its own.
    pub unique: bool,
    /// The tiles, in the file's order.
    pub tiles: Vec<Tile>,
    /// The pairs that are allowed.
    pub neighbours: Vec<Neighbours>,
    /// Each subset's name and the names of its tiles.
    pub subsets: Vec<(String, Vec<String>)>,
    /// Where the images are.
    pub folder: PathBuf,
    images: HashMap<String, PathBuf>,
}

/// One `<tile>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    /// Its name.
    pub name: String,
    /// One of `X`, `I`, `\`, `T`, `L` and `F`.
    pub symmetry: char,
    /// How likely each of its variants is to be chosen.
    pub weight: f64,
}

/// A tile's name, and the number of a variant.
pub type TileRef = (String, usize);

/// One `<neighbor>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbours {
    /// Left and right, or top and bottom.
    pub pair: [TileRef; 2],
    /// Whether they are top and bottom.
    pub is_vertical: bool,
    /// Whether the rule also holds turned and mirrored. A vertical one never does.
    pub turns: bool,
}

impl Tileset {
    /// The file of a tile's own image, or of the image for one of its variants.
    pub fn image(&self, tile: &str, variant: Option<usize>) -> Option<&PathBuf> {
        self.images
            .get(&variant.map_or_else(|| tile.to_owned(), |number| format!("{tile} {number}")).to_lowercase())
    }
}

/// Reads a tileset in either layout, and lists the images beside it.
pub fn read_tileset(path: &Path) -> Result<Tileset, ReadError> {
    in_file(path, || read_xml(path, |set| tileset(path, set)))
}

fn tileset(path: &Path, set: Element) -> Result<Tileset, ReadFault> {
    if !set.is("set") {
        return Err(set.mistake("is the root; a tileset needs <set>, and a job file <samples>"));
    }
    let tiles =
        set.all("tiles").flat_map(|list| list.all("tile")).map(tile).collect::<Result<Vec<_>, _>>()?;
    let mut neighbours = Vec::new();
    for list in set.children().filter(|list| list.is("neighbors") || list.is("neighbours")) {
        let turns = list.flag("turn")?.or(set.flag("turn")?).unwrap_or(true);
        for rule in list.children() {
            let is_vertical = rule.text("top").or(rule.text("bottom")).is_some();
            let [first, second] = if is_vertical { ["top", "bottom"] } else { ["left", "right"] };
            let pair = [reference(rule.required(first)?, &tiles), reference(rule.required(second)?, &tiles)];
            neighbours.push(Neighbours {
                pair,
                is_vertical,
                turns: !is_vertical && rule.flag("turn")?.unwrap_or(turns),
            });
        }
    }
    let subset = |subset: Element| {
        let names = subset.all("tile").map(|tile| tile.required("name").map(str::to_owned));
        Ok((subset.required("name")?.to_owned(), names.collect::<Result<_, ReadFault>>()?))
    };
    let subsets = set.all("subsets").flat_map(|list| list.all("subset")).map(subset);
    let subsets = subsets.collect::<Result<_, ReadFault>>()?;

    let (dialect, folder) = match path.with_extension("") {
        own if own.is_dir() => (Dialect::Gumin, own),
        _ => (Dialect::Merrell, folder_of(path).to_owned()),
    };
    let mut files = Vec::from_iter(fs::read_dir(&folder)?.flatten().map(|entry| entry.path()));
    files.sort();
    let pictures = files.into_iter().filter(|file| extension(file) == "png");
    let images = pictures
        .filter_map(|file| Some((file.file_stem()?.to_string_lossy().to_lowercase(), file)))
        .collect();
    Ok(Tileset {
        dialect,
        unique: set.flag("unique")?.unwrap_or(false),
        tiles,
        neighbours,
        subsets,
        folder,
        images,
    })
}

fn tile(tile: Element) -> Result<Tile, ReadFault> {
    let symmetry = tile.value("symmetry", "X, I, \\, T, L or F", |text| match text {
        "p" => Some('F'),
        "x" | "i" | "\\" | "t" | "l" | "f" => text.to_uppercase().chars().next(),
        _ => None,
    })?;
    let weight = tile.value("weight", "a number from 0, such as 0.5", |text| {
        text.parse().ok().filter(|weight| (0.0..1e30).contains(weight))
    })?;
    Ok(Tile {
        name: tile.required("name")?.to_owned(),
        symmetry: symmetry.unwrap_or('X'),
        weight: weight.unwrap_or(1.0),
    })
}

/// `TILE` or `TILE k`, where a tile's own name may end in a number too.
fn reference(text: &str, tiles: &[Tile]) -> TileRef {
    let numbered =
        text.rsplit_once(char::is_whitespace).filter(|_| tiles.iter().all(|tile| tile.name != text));
    let numbered =
        numbered.and_then(|(name, number)| Some((name.trim_end().to_owned(), number.parse().ok()?)));
    numbered.unwrap_or_else(|| (text.to_owned(), 0))
}
