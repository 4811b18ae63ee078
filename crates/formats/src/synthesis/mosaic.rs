//! Pictures that are put together from tiles, as PNG and animated PNG.
//!
//! The tiles are converted once, to a palette if they have few colours, and rows are copied from them.
//! Rows are not filtered, since repeats of whole tiles compress better as they are.

use std::io::{self, Write};
use std::ops::Range;

use meshkiln_geometry::Cells;
use meshkiln_scene::Pixels;
use rustc_hash::FxHashMap;

use super::Target;
use crate::images::apng::{Frame, write_frames};
use crate::images::png::zlib;
use crate::{MAX_IMAGE_SIDE, WriteError, WriteFault, WriteReport};

const NO_FILTER: u8 = 0;

/// Tiles, ready to be laid out.
#[derive(Clone, Debug)]
pub struct Mosaic {
    /// The width and height of a tile.
    pub tile_size: [usize; 2],
    /// Empty if the tiles have too many colours.
    palette: Vec<[u8; 4]>,
    bytes_per_pixel: usize,
    /// The pixels of one tile after another.
    bytes: Vec<u8>,
}

impl Mosaic {
    /// Takes tiles of one size.
    pub fn new(tiles: &[Pixels]) -> Self {
        let tile_size = tiles.first().map_or([1; 2], |tile| [tile.width as usize, tile.height as usize]);
        let pixels = || tiles.iter().flat_map(|tile| &tile.rgba);
        let (mut palette, mut numbers) = (Vec::new(), FxHashMap::default());
        let index = |&colour: &[u8; 4]| {
            let number = numbers.entry(colour).or_insert_with(|| {
                palette.push(colour);
                palette.len() - 1
            });
            u8::try_from(*number).ok()
        };
        if let Some(bytes) = pixels().map(index).collect() {
            return Self { tile_size, palette, bytes_per_pixel: 1, bytes };
        }
        let bytes_per_pixel = if tiles.iter().any(Pixels::has_transparency) { 4 } else { 3 };
        let bytes = pixels().flat_map(|pixel| &pixel[..bytes_per_pixel]).copied().collect();
        Self { tile_size, palette: Vec::new(), bytes_per_pixel, bytes }
    }

    /// The size in pixels of so many tiles. Fails if a picture cannot be that large.
    pub fn size_of([columns, rows, _]: [usize; 3], tile: [usize; 2]) -> Result<[u32; 2], WriteFault> {
        let [width, height] = [columns.saturating_mul(tile[0]), rows.saturating_mul(tile[1])];
        if width.max(height) > MAX_IMAGE_SIDE as usize {
            let cause =
                format!("the picture would be {width}x{height}, and the limit is {MAX_IMAGE_SIDE} a side");
            return Err(WriteFault::Unsuitable {
                cause,
                remedy: "lower --size, or write .json or a Tiled map",
            });
        }
        Ok([width as u32, height as u32])
    }

    /// The picture's rows, compressed.
    fn image_data(&self, cells: &Cells<u32>) -> io::Result<Vec<u8>> {
        let (run, height) = (self.tile_size[0] * self.bytes_per_pixel, self.tile_size[1]);
        let mut rows = Vec::with_capacity((cells.values.len() * run + cells.size[1]) * height);
        for tiles in cells.values.chunks(cells.size[0]) {
            for y in 0..height {
                rows.push(NO_FILTER);
                tiles
                    .iter()
                    .for_each(|&tile| rows.extend(&self.bytes[(tile as usize * height + y) * run..][..run]));
            }
        }
        zlib(&rows, 1).map_err(io::Error::other)
    }

    fn encoder<W: Write>(&self, file: W, [width, height]: [u32; 2]) -> png::Encoder<'_, W> {
        let mut encoder = png::Encoder::new(file, width, height);
        match self.bytes_per_pixel {
            3 => encoder.set_color(png::ColorType::Rgb),
            4 => encoder.set_color(png::ColorType::Rgba),
            _ => {
                encoder.set_color(png::ColorType::Indexed);
                encoder.set_palette(Vec::from_iter(self.palette.iter().flat_map(|&[r, g, b, _]| [r, g, b])));
            }
        }
        if self.palette.iter().any(|colour| colour[3] != 255) {
            encoder.set_trns(Vec::from_iter(self.palette.iter().map(|colour| colour[3])));
        }
        encoder
    }

    pub(super) fn encode(&self, file: impl Write, cells: &Cells<u32>, size: [u32; 2]) -> io::Result<()> {
        Ok(self
            .encoder(file, size)
            .write_header()?
            .write_chunk(png::chunk::IDAT, &self.image_data(cells)?)?)
    }
}

/// Writes one layer of tile numbers as a PNG file.
pub fn write_mosaic(target: Target, mosaic: &Mosaic, cells: &Cells<u32>) -> Result<WriteReport, WriteError> {
    target.write(|output| {
        let size = Mosaic::size_of(cells.size, mosaic.tile_size)?;
        output.finish(|file| mosaic.encode(file, cells, size))
    })
}

/// Writes layers of one size as an animated PNG file, which rests on the last.
pub fn write_animation(
    target: Target,
    mosaic: &Mosaic,
    frames: &[Cells<u32>],
) -> Result<WriteReport, WriteError> {
    target.write(|output| {
        let size = Mosaic::size_of(frames.first().map_or([0; 3], |frame| frame.size), mosaic.tile_size)?;
        output.finish(|file| {
            let pixels = |tiles: [usize; 2]| [0, 1].map(|axis| (tiles[axis] * mosaic.tile_size[axis]) as u32);
            let patches = frames.iter().enumerate().map(|(index, frame)| {
                let [columns, rows] = changes(frames[..index].last(), frame);
                let changed = Cells::from_fn([columns.len(), rows.len(), 1], |[x, y, _]| {
                    frame[[columns.start + x, rows.start + y, 0]]
                });
                Ok(Frame {
                    size: pixels([columns.len(), rows.len()]),
                    corner: pixels([columns.start, rows.start]),
                    delay: [if index + 1 == frames.len() { 24 } else { 1 }, 12],
                    data: mosaic.image_data(&changed)?,
                })
            });
            let patches = patches.collect::<io::Result<Vec<_>>>()?;
            Ok(write_frames(&mut mosaic.encoder(file, size).write_header()?, &patches)?)
        })
    })
}

/// The columns and rows within which `frame` differs from the one before it; at least one of each.
fn changes(before: Option<&Cells<u32>>, frame: &Cells<u32>) -> [Range<usize>; 2] {
    let changed = frame.positions().filter(|&cell| before.is_none_or(|before| before[cell] != frame[cell]));
    [0, 1].map(|axis| {
        let places = changed.clone().map(|cell| cell[axis]);
        places.clone().min().unwrap_or(0)..places.max().unwrap_or(0) + 1
    })
}
