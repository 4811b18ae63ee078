//! Writes an output in the format that a path's extension names.

use std::path::Path;

use meshkiln_formats::synthesis::{
    Mosaic, Target, extension, write_animation, write_grid, write_model, write_mosaic, write_text_rows,
    write_tiled_map,
};
use meshkiln_formats::vox::write_vox;
use meshkiln_formats::{self as formats, Format, WriteError, WriteFault, WriteOptions, WriteReport};
use meshkiln_geometry::Cells;

use super::Example;
use super::kit::Kit;
use super::look::Look;
use crate::Error;

enum Kind {
    Picture,
    Grid,
    Map,
    Text,
    Voxels,
    Mesh,
}

impl Example {
    /// What `path` is to hold. Fails if an output cannot be that.
    fn kind_of(&self, path: &Path) -> Result<Kind, WriteError> {
        let kind = match (&*extension(path), &self.look) {
            ("png" | "apng", _) => Ok(Kind::Picture),
            ("json", _) => Ok(Kind::Grid),
            ("tmx" | "tmj", Look::Tiles(_)) => Ok(Kind::Map),
            ("txt", Look::Tiles(_) | Look::Model { .. }) => Ok(Kind::Text),
            ("vox", _) if self.height.is_some() => Ok(Kind::Voxels),
            _ if self.height.is_some() && Format::of(path).is_some() => Ok(Kind::Mesh),
            (_, look) => Err(WriteFault::Unsuitable {
                cause: "this kind of example cannot be written under that extension".into(),
                remedy: match look {
                    Look::Picture(_) => "use .png or .json",
                    Look::Tiles(_) => "use .png, .tmx, .tmj, .txt or .json",
                    Look::Model { .. } => "use .txt, .glb, .vox, .png or .json",
                    _ => "use .glb, .vox, .png or .json",
                },
            }),
        };
        kind.map_err(|fault| WriteError { file: path.to_owned(), fault })
    }

    /// Fails now, before a long solve, if [`Example::save`] would.
    pub(super) fn check_output(
        &self,
        path: &Path,
        size: [usize; 3],
        options: &WriteOptions,
    ) -> Result<(), Error> {
        match self.kind_of(path)? {
            Kind::Mesh => formats::check_output(path, options)?,
            Kind::Picture => {
                Mosaic::size_of(size, self.tile_size())
                    .map_err(|fault| WriteError { file: path.to_owned(), fault })?;
            }
            _ => {}
        }
        Ok(Target { path, inputs: &options.inputs }.check()?)
    }

    /// Writes `cells`. A mesh is made of the pieces of `kit` or of the example, or else of cubes.
    pub(super) fn save(
        &self,
        path: &Path,
        cells: &Cells<u32>,
        kit: Option<&Kit>,
        options: &WriteOptions,
    ) -> Result<WriteReport, Error> {
        let target = Target { path, inputs: &options.inputs };
        Ok(match (self.kind_of(path)?, &self.look, kit) {
            (Kind::Picture, ..) => write_mosaic(target, &self.mosaic(false), &self.flat(cells)),
            (Kind::Grid, ..) => write_grid(target, &self.names, cells),
            (Kind::Map, ..) => write_tiled_map(target, &self.mosaic(false), &self.names, cells),
            (Kind::Text, Look::Model { numbers, objects, .. }, _) => {
                write_model(target, &cells.map(|&value| numbers[value as usize]), objects)
            }
            (Kind::Text, ..) => write_text_rows(target, &self.names, cells),
            (Kind::Voxels, ..) => write_vox(target, &self.voxels(cells)),
            (Kind::Mesh, _, Some(kit)) => formats::write(&kit.assemble(cells), path, options),
            (Kind::Mesh, Look::Scene { kit, .. }, _) => formats::write(&kit.assemble(cells), path, options),
            (Kind::Mesh, ..) => formats::write(&self.voxels(cells).to_scene(1.0), path, options),
        }?)
    }

    pub(super) fn save_animation(&self, target: Target, frames: &[Cells<u32>]) -> Result<WriteReport, Error> {
        Ok(write_animation(
            target,
            &self.mosaic(true),
            &Vec::from_iter(frames.iter().map(|frame| self.flat(frame))),
        )?)
    }
}
