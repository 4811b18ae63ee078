use std::path::{Path, PathBuf};

use meshkiln_scene::Scene;

use crate::assets::Assets;
use crate::{Format, ReadError, ReadFault, gltf};

/// How to read a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// Whether the job needs the textures.
    pub textures: Textures,
    /// More folders in which, and below which, the model's references may lie.
    pub asset_roots: Vec<PathBuf>,
}

/// What to do about a model's textures and material libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Textures {
    /// Read them, and fail if one is missing.
    #[default]
    Required,
    /// Read those that are there, and warn of the rest.
    IfFound,
    /// Leave every texture out.
    Skip,
}

/// Reads a model. The result is [valid](Scene::validate), its images are still encoded, and its
/// [`source`](Scene::source) lists the files that it came from.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Scene, ReadError> {
    read_scene(path, options).map_err(|fault| ReadError { file: path.to_owned(), fault })
}

fn read_scene(path: &Path, options: &ReadOptions) -> Result<Scene, ReadFault> {
    let format = Format::of(path).ok_or(ReadFault::UnknownFormat)?;
    let mut assets = Assets::new(path, options)?;
    let mut scene = match format {
        Format::Glb | Format::Gltf => gltf::read(path, &mut assets)?,
        _ => return Err(ReadFault::UnknownFormat),
    };
    assets.hand_over(&mut scene);
    scene.validate()?;
    Ok(scene)
}
