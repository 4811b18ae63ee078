use std::path::{Path, PathBuf};

use meshkiln_scene::Scene;

use crate::output::Output;
use crate::{Format, WriteError, WriteFault, gltf};

/// How to write a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteOptions {
    /// Files that must not be replaced, besides those in the scene's own [`source`](Scene::source).
    pub inputs: Vec<PathBuf>,
}

/// What was written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteReport {
    /// The model's file, then those beside it.
    pub files: Vec<PathBuf>,
    /// Their size in all.
    pub bytes: u64,
    /// The kinds of thing that the scene has and the format cannot hold.
    pub dropped: Vec<&'static str>,
}

/// Writes a scene in the format that the extension names. A failure leaves nothing behind.
pub fn write(scene: &Scene, path: &Path, options: &WriteOptions) -> Result<WriteReport, WriteError> {
    write_scene(scene, path, options).map_err(|fault| WriteError { file: path.to_owned(), fault })
}

/// Fails now, before a long job, if [`write`] would refuse this path or these options.
pub fn check_output(path: &Path, options: &WriteOptions) -> Result<(), WriteError> {
    let checked = output_format(path).and_then(|_| Output::new(path, &options.inputs));
    checked.map(drop).map_err(|fault| WriteError { file: path.to_owned(), fault })
}

fn output_format(path: &Path) -> Result<Format, WriteFault> {
    Format::of(path)
        .filter(|format| matches!(format, Format::Glb | Format::Gltf))
        .ok_or(WriteFault::UnknownFormat)
}

fn write_scene(scene: &Scene, path: &Path, options: &WriteOptions) -> Result<WriteReport, WriteFault> {
    let format = output_format(path)?;
    let output = Output::new(path, options.inputs.iter().chain(&scene.source.files))?;
    scene.validate()?;
    gltf::write(scene, format, output)
}
