//! Pictures that are put together from tiles, as PNG and animated PNG.
//!
//! The tiles are converted once, to a palette if they have few colours, and rows are copied from them.
//! Rows are not filtered, since repeats of whole tiles compress better as they are.

use std::io::{self, Write};

use libdeflater::{CompressionLvl, Compressor};
use meshkiln_geometry::Cells;
use meshkiln_scene::Pixels;
use rustc_hash::FxHashMap;

use super::Target;
use crate::{MAX_IMAGE_SIDE, WriteError, WriteFault, WriteReport};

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

    /// The picture's rows, each after `prefix`.
    fn rows(&self, cells: &Cells<u32>, prefix: &[u8]) -> Vec<u8> {
        let (run, height) = (self.tile_size[0] * self.bytes_per_pixel, self.tile_size[1]);
        let mut rows = Vec::with_capacity((cells.values.len() * run + cells.size[1]) * height);
        for (tiles, y) in
            cells.values.chunks(cells.size[0]).flat_map(|tiles| (0..height).map(move |y| (tiles, y)))
        {
            rows.extend(prefix);
            tiles
                .iter()
                .for_each(|&tile| rows.extend(&self.bytes[(tile as usize * height + y) * run..][..run]));
        }
        rows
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
        let rows = self.rows(cells, &[0]);
        let mut compressor = Compressor::new(CompressionLvl::new(1).unwrap_or_default());
        let mut compressed = vec![0; compressor.zlib_compress_bound(rows.len())];
        let length = compressor.zlib_compress(&rows, &mut compressed).map_err(io::Error::other)?;
        let mut writer = self.encoder(file, size).write_header()?;
        Ok(writer.write_chunk(png::chunk::IDAT, &compressed[..length])?)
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
            let mut encoder = mosaic.encoder(file, size);
            encoder.set_animated(frames.len() as u32, 0)?;
            let mut writer = encoder.write_header()?;
            for (number, frame) in (1..).zip(frames) {
                writer.set_frame_delay(if number == frames.len() { 24 } else { 1 }, 12)?;
                writer.write_image_data(&mosaic.rows(frame, &[]))?;
            }
            Ok(writer.finish()?)
        })
    })
}
