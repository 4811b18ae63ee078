//! How values are shown: as tiles of a picture, or as coloured cubes.

use std::collections::BTreeSet;

use meshkiln_formats::synthesis::Mosaic;
use meshkiln_formats::vox::Voxels;
use meshkiln_geometry::Cells;
use meshkiln_scene::Pixels;
use meshkiln_synth::mix_seed;

use super::Example;
use super::kit::Kit;

/// Brightnesses by which a view from above shows height.
const SHADES: usize = 6;

/// The side of a cell in that view, in pixels.
const DOT: u32 = 4;

const UNDECIDED: [u8; 4] = [96, 96, 96, 255];

/// What only one kind of example has. Lists have an item for each value.
pub(super) enum Look {
    Picture(Vec<Pixels>),
    Tiles(Vec<Pixels>),
    Voxels(Vec<Option<[u8; 4]>>),
    Model {
        numbers: Vec<u32>,
        /// The value at x = y = 0 in each layer.
        corner: Vec<u32>,
        objects: Vec<u8>,
    },
    Scene {
        kit: Box<Kit>,
        /// The values in the lowest layer.
        bottom: BTreeSet<u32>,
    },
}

impl Look {
    /// A picture with one pixel for each cell.
    pub(super) fn of_colours(colours: impl IntoIterator<Item = [u8; 4]>) -> Self {
        Self::Picture(
            colours.into_iter().map(|colour| Pixels { width: 1, height: 1, rgba: vec![colour] }).collect(),
        )
    }
}

pub(super) fn arbitrary_colour(value: usize) -> [u8; 4] {
    let [r, g, b, ..] = mix_seed(value as u64, []).to_le_bytes().map(|byte| 96 + byte / 2);
    [r, g, b, 255]
}

impl Example {
    /// The colour of each value of a 3D example, unless it is empty. Pieces get arbitrary ones.
    fn colours(&self) -> Vec<Option<[u8; 4]>> {
        let is_empty = |value: usize| {
            value == 0 && !matches!(&self.look, Look::Model { numbers, .. } if numbers[0] != 0)
        };
        match &self.look {
            Look::Voxels(colours) => colours.clone(),
            _ => (0..self.names.len())
                .map(|value| (!is_empty(value)).then(|| arbitrary_colour(value)))
                .collect(),
        }
    }

    pub(super) fn voxels(&self, cells: &Cells<u32>) -> Voxels {
        let colours = self.colours();
        // Only the first value can be empty.
        let first = u32::from(colours[0].is_none());
        let filled = cells.positions().zip(&cells.values).filter(|&(_, &value)| value >= first);
        Voxels {
            size: cells.size.map(|side| side as u32),
            voxels: filled.map(|(position, value)| (position.map(|at| at as u32), value - first)).collect(),
            palette: colours.into_iter().flatten().collect(),
            materials: Vec::new(),
        }
    }

    /// The pixels across and down that a picture has for each cell.
    pub(super) fn tile_size(&self) -> [usize; 2] {
        match &self.look {
            Look::Picture(tiles) | Look::Tiles(tiles) => [tiles[0].width as usize, tiles[0].height as usize],
            _ => [DOT as usize; 2],
        }
    }

    /// The tiles that [`Example::flat`] refers to. An animation has one more, for undecided cells.
    pub(super) fn mosaic(&self, is_animated: bool) -> Mosaic {
        Mosaic::new(&self.tiles(is_animated))
    }

    fn tiles(&self, is_animated: bool) -> Vec<Pixels> {
        let mut tiles = match &self.look {
            Look::Picture(tiles) | Look::Tiles(tiles) => tiles.clone(),
            _ => {
                let shaded = |colour: Option<[u8; 4]>, shade: usize| {
                    let [r, g, b, _] = colour
                        .unwrap_or_default()
                        .map(|it| (usize::from(it) * (shade + 5) / (SHADES + 4)) as u8);
                    Pixels { width: DOT, height: DOT, rgba: vec![[r, g, b, 255]; (DOT * DOT) as usize] }
                };
                self.colours()
                    .into_iter()
                    .flat_map(|colour| (0..SHADES).map(move |shade| shaded(colour, shade)))
                    .collect()
            }
        };
        if is_animated {
            tiles.push(Pixels { rgba: vec![UNDECIDED; tiles[0].rgba.len()], ..tiles[0] });
        }
        tiles
    }

    /// Whether its outputs are pictures or maps, and not models.
    pub fn is_flat(&self) -> bool {
        self.height.is_none()
    }

    /// How each value looks in [`Example::picture`].
    pub fn swatches(&self) -> Vec<Pixels> {
        let shades = if self.is_flat() { 1 } else { SHADES };
        self.tiles(false).into_iter().skip(shades - 1).step_by(shades).collect()
    }

    /// An output, finished or not, as a picture of at most `most` pixels a side. A model is seen from above.
    pub fn picture(&self, cells: &Cells<u32>, most: u32) -> Pixels {
        let (tiles, flat, tile) = (self.tiles(true), self.flat(cells), self.tile_size());
        let full = [0, 1].map(|axis| flat.size[axis] * tile[axis]);
        let step = full[0].max(full[1]).div_ceil(most.max(1) as usize).max(1);
        let [width, height] = full.map(|side| side.div_ceil(step));
        let pixel = |index: usize| {
            let (x, y) = (index % width * step, index / width * step);
            let number = flat[[x / tile[0], y / tile[1], 0]] as usize;
            tiles[number].rgba[y % tile[1] * tile[0] + x % tile[0]]
        };
        Pixels { width: width as u32, height: height as u32, rgba: (0..width * height).map(pixel).collect() }
    }

    /// One layer of tile numbers: the cells themselves, or what is seen of them from above.
    pub(super) fn flat(&self, cells: &Cells<u32>) -> Cells<u32> {
        let [width, length, height] = cells.size;
        if self.height.is_none() {
            return cells.clone();
        }
        let colours = self.colours();
        Cells::from_fn([width, length, 1], |[x, row, _]| {
            let column = (0..height).rev().map(|z| (z, cells[[x, length - 1 - row, z]] as usize));
            let seen = column.clone().find(|&(_, value)| colours.get(value).is_some_and(Option::is_some));
            let (z, value) = seen.unwrap_or((0, column.map(|(_, value)| value).max().unwrap_or(0)));
            (value * SHADES + z * SHADES / height) as u32
        })
    }
}
