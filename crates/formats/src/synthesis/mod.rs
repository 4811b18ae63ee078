//! The files of model synthesis: job lists, tilesets, 3D models as text, label grids and mosaics.
//!
//! "Merrell" is the layout of Paul Merrell's model-synthesis, and "Gumin" that of Maxim Gumin's
//! WaveFunctionCollapse.

mod grid;
mod jobs;
mod model;
mod mosaic;
mod tiled;
mod tileset;
mod xml;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

pub use grid::{NamedCells, read_grid, write_grid, write_text_rows};
pub use jobs::{Dialect, Ground, Heuristic, Job, JobFile, JobKind, is_job_file, read_jobs, write_latest};
use meshkiln_scene::{Image, ImageData, Pixels};
pub use model::{object_names, read_model, write_model};
pub use mosaic::{Mosaic, write_animation, write_mosaic};
pub use tiled::write_tiled_map;
pub use tileset::{Neighbours, Tile, TileRef, Tileset, read_tileset};

use crate::output::Output;
use crate::window::Window;
use crate::{ReadError, ReadFault, WriteError, WriteFault, WriteReport, decode_image};

/// A file to write. It appears whole or not at all.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// Its path.
    pub path: &'a Path,
    /// The files that it must not replace.
    pub inputs: &'a [PathBuf],
}

impl Target<'_> {
    /// Fails now, before a long job, if the file could not be written.
    pub fn check(self) -> Result<(), WriteError> {
        self.write(|_| Ok(WriteReport::default())).map(drop)
    }

    pub(crate) fn write(
        self,
        write: impl FnOnce(Output) -> Result<WriteReport, WriteFault>,
    ) -> Result<WriteReport, WriteError> {
        let written = Output::new(self.path, self.inputs).and_then(write);
        written.map_err(|fault| WriteError { file: self.path.to_owned(), fault })
    }
}

/// A path's extension in lower case; empty if it has none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Reads a picture in any format that a texture may have.
pub fn read_pixels(path: &Path) -> Result<Pixels, ReadError> {
    in_file(path, || {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let pixels = decode_image(&Image { name, data: ImageData::Encoded(fs::read(path)?.into()) });
        pixels.map(Arc::unwrap_or_clone).map_err(|error| ReadFault::Mistake(error.to_string()))
    })
}

/// Runs `read` if `path` is a plain file, and names that in any error.
pub(crate) fn in_file<T>(path: &Path, read: impl FnOnce() -> Result<T, ReadFault>) -> Result<T, ReadError> {
    let result = match fs::metadata(path) {
        Ok(file) if file.is_file() => read(),
        Ok(_) => Err(io::Error::other("it is not a file").into()),
        Err(error) => Err(error.into()),
    };
    result.map_err(|fault| ReadError { file: path.to_owned(), fault })
}

pub(crate) fn read_text(path: &Path) -> io::Result<Vec<u8>> {
    let mut window = Window::text(path)?;
    while !window.is_last() {
        window.read_more()?;
    }
    Ok(window.bytes().to_vec())
}
