//! An example of any kind, as rules and the values that they place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use meshkiln_formats::synthesis::{extension, read_model, read_tileset};
use meshkiln_formats::vox::Voxels;
use meshkiln_formats::{Format, ReadOptions};
use meshkiln_geometry::Cells;
use meshkiln_scene::Pixels;
use meshkiln_synth::{self as synth, Label, MAX_LABELS, PatternOptions, Patterns, Rules};

use super::Failure;
use super::keep::listed;
use super::look::Look;
use crate::Error;
use crate::memory::{Held, Memory};

/// The most cells of a 3D example.
pub(super) const MOST_CELLS: u64 = 1 << 26;

/// The name of a cell with nothing in it.
pub(super) const EMPTY: &str = "empty";

/// How to make rules of an example's file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExampleOptions {
    /// For a picture or voxels, which windows count.
    pub patterns: PatternOptions,
    /// For a tileset, the subset to use.
    pub subset: Option<String>,
    /// For a scene, the size of a cell along x, y and z, with z up.
    pub cell: Option<[f64; 3]>,
}

/// What may lie beside what, and how it looks.
///
/// An output holds *values*: colours, tiles or pieces. The solver's *labels* are the values themselves, or
/// else the overlapping patterns of them.
pub struct Example {
    pub(super) rules: Rules,
    pub(super) names: Vec<String>,
    /// The patterns, and whether the example wrapped.
    pub(super) patterns: Option<(Patterns, bool)>,
    pub(super) look: Look,
    /// The layers of a 3D example.
    pub(super) height: Option<usize>,
    /// The files that it came from.
    pub files: Vec<PathBuf>,
    /// What was left out of it.
    pub warnings: Vec<String>,
}

/// The distinct items in rising order, and each cell's index into them.
pub(super) fn numbered<T: Ord + Clone>(cells: &Cells<T>) -> (Vec<T>, Cells<u32>) {
    let items = Vec::from_iter(BTreeSet::from_iter(&cells.values).into_iter().cloned());
    let numbers = cells.map(|item| items.partition_point(|other| other < item) as u32);
    (items, numbers)
}

pub(super) fn picture_cells(picture: &Pixels) -> Cells<[u8; 4]> {
    // Editors leave any colour under what is clear.
    let values = picture.rgba.iter().map(|&pixel| if pixel[3] == 0 { [0; 4] } else { pixel }).collect();
    Cells { size: [picture.width as usize, picture.height as usize, 1], values }
}

pub(super) fn voxel_cells(voxels: &Voxels) -> Result<Cells<Option<[u8; 4]>>, Error> {
    if voxels.size.iter().map(|&side| u64::from(side)).product::<u64>() > MOST_CELLS {
        return Err(Failure::unsuitable(format!(
            "its box has more than the limit of {MOST_CELLS} voxels; crop it"
        )));
    }
    let mut cells = Cells::from_fn(voxels.size.map(|side| side as usize), |_| None);
    for &(position, colour) in &voxels.voxels {
        cells[position.map(|at| at as usize)] = Some(voxels.palette[colour as usize]);
    }
    Ok(cells)
}

pub(super) fn colour_name([r, g, b, a]: [u8; 4]) -> String {
    if a == 255 { format!("#{r:02x}{g:02x}{b:02x}") } else { format!("#{r:02x}{g:02x}{b:02x}{a:02x}") }
}

/// Rules that allow the neighbours in `values`, which are below `count`.
pub(super) fn adjacency(values: &Cells<u32>, count: usize) -> Result<Rules, Error> {
    if count > MAX_LABELS {
        return Err(synth::Error::TooManyLabels.into());
    }
    Ok(Rules::of_example(&values.map(|&value| value as Label), count)?)
}

impl Example {
    pub(super) fn new(rules: Rules, names: Vec<String>, look: Look, height: Option<usize>) -> Self {
        Self { rules, names, patterns: None, look, height, files: Vec::new(), warnings: Vec::new() }
    }

    /// Reads a picture, a tileset (`.xml`), a model (`.txt`), a voxel file or a scene of modular pieces.
    pub fn read(path: &Path, options: &ExampleOptions, read: &ReadOptions) -> Result<Self, Error> {
        Self::read_in(&Memory::default(), path, options, read)
    }

    pub(super) fn read_in(
        memory: &Memory,
        path: &Path,
        options: &ExampleOptions,
        read: &ReadOptions,
    ) -> Result<Self, Error> {
        if options.subset.is_some() && extension(path) != "xml" {
            return Err(Error::option("subset", "is for tilesets; leave it out"));
        }
        let has_patterns = Format::of(path).is_none() && !["xml", "txt"].contains(&&*extension(path));
        if options.patterns != PatternOptions::default() && !has_patterns {
            let cause = "and the other options for patterns are for pictures and voxels; leave them out";
            return Err(Error::option("pattern", cause));
        }
        let example = match (memory.get(path), &*extension(path)) {
            (Some(Held::Labels(labels)), _) => Self::of_labels(labels, options.patterns),
            (Some(Held::Voxels(tree)), _) => Self::of_voxels(&listed(tree)?, options.patterns),
            (_, "xml") => Self::of_tileset(&read_tileset(path)?, options.subset.as_deref()),
            (_, "txt") => read_model(path).map(|(labels, objects)| Self::of_model(&labels, objects))?,
            (_, "vox" | "svo" | "binvox") => {
                Self::of_voxels(&Voxels::read(path, MOST_CELLS)?, options.patterns)
            }
            _ if Format::of(path).is_none() => Self::of_picture(&memory.read_pixels(path)?, options.patterns),
            _ => {
                let cell =
                    options.cell.ok_or(Error::option("cell", "must give the size of the scene's grid"))?;
                Self::of_scene(memory.read(path, read)?, cell)
            }
        };
        let mut example = example.map_err(|error| Failure::in_file(path, error))?;
        example.files.insert(0, path.to_owned());
        Ok(example)
    }

    /// The overlapping patterns of a picture. Its values are its colours, named `#rrggbb` or `#rrggbbaa`.
    pub fn of_picture(picture: &Pixels, options: PatternOptions) -> Result<Self, Error> {
        let (colours, values) = numbered(&picture_cells(picture));
        let names = colours.iter().copied().map(colour_name).collect();
        Self::of_patterns(&values, options, names, Look::of_colours(colours), None)
    }

    /// The overlapping patterns of voxels. Their values are named as in a picture, or `empty`.
    pub fn of_voxels(voxels: &Voxels, options: PatternOptions) -> Result<Self, Error> {
        let (colours, values) = numbered(&voxel_cells(voxels)?);
        let names = colours.iter().map(|colour| colour.map_or(EMPTY.to_owned(), colour_name)).collect();
        Self::of_patterns(&values, options, names, Look::Voxels(colours), Some(values.size[2]))
    }

    pub(super) fn of_patterns(
        values: &Cells<u32>,
        options: PatternOptions,
        names: Vec<String>,
        look: Look,
        height: Option<usize>,
    ) -> Result<Self, Error> {
        let (patterns, rules) = Patterns::of(values, options)?;
        Ok(Self { patterns: Some((patterns, options.periodic)), ..Self::new(rules, names, look, height) })
    }

    /// One of Merrell's models, with the lines that follow its `<Objects>`. Values are named by their numbers.
    pub fn of_model(labels: &Cells<Option<u32>>, objects: Vec<u8>) -> Result<Self, Error> {
        let (numbers, values) = numbered(labels);
        let unknown =
            || Failure::unsuitable("it has undecided cells; fill them, or give the file to --complete");
        let numbers: Vec<u32> = numbers.into_iter().collect::<Option<_>>().ok_or_else(unknown)?;
        let (rules, names) =
            (adjacency(&values, numbers.len())?, numbers.iter().map(u32::to_string).collect());
        let corner = (0..values.size[2]).map(|z| values[[0, 0, z]]).collect();
        Ok(Self::new(rules, names, Look::Model { numbers, corner, objects }, Some(values.size[2])))
    }

    /// The name of each value.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many patterns, tile variants or pieces there are.
    pub fn labels(&self) -> usize {
        self.rules.labels()
    }

    /// The value that `label` puts at `offset` from its cell.
    pub(super) fn value(&self, label: Label, offset: [usize; 3]) -> u32 {
        self.patterns
            .as_ref()
            .map_or(label.into(), |(patterns, _)| patterns.windows[usize::from(label)][offset])
    }

    /// For each value, whether one of the comma-separated `names` means it. A name without its variant's
    /// number means every variant, and a piece's name means every cell that holds it.
    pub(super) fn select(&self, option: &'static str, names: &str) -> Result<Vec<bool>, Error> {
        let plain = |name: &str| {
            Vec::from_iter(name.trim().trim_start_matches('#').split_whitespace()).join(" ").to_lowercase()
        };
        let own = Vec::from_iter(self.names.iter().map(|name| plain(name)));
        let mut selected = vec![false; own.len()];
        for wanted in names.split(',').map(plain) {
            let is_meant = |name: &String| {
                let stem = name.rsplit_once(' ').map_or(&name[..], |(stem, _)| stem);
                *name == wanted
                    || wanted == "any"
                    || stem == wanted
                    || stem.split('+').any(|piece| piece == wanted)
            };
            if !own.iter().any(is_meant) {
                let known = super::failure::some_of(self.names.iter().cloned());
                return Err(Error::option(
                    option,
                    format!("names `{wanted}`, which the example lacks; it has {known}"),
                ));
            }
            selected.iter_mut().zip(&own).for_each(|(selected, name)| *selected |= is_meant(name));
        }
        Ok(selected)
    }
}
