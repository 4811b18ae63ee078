//! What jobs share when they run from file to file. Each adds its own method to [`Files`].

use std::path::{Path, PathBuf};
use std::time::Instant;

use meshkiln_formats::{self as formats, ReadOptions, TextureFormat, Textures, WriteOptions, WriteReport};
use meshkiln_scene::Scene;
use rayon::prelude::*;
use serde::Serialize;

use crate::memory::Memory;
use crate::{Error, LooseMap, Seconds};

/// How models are read, and where and how the result is written.
///
/// The output is checked before any work is done, appears whole or not at all, and never replaces an input.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// The result's path. Its extension chooses the format.
    pub output: PathBuf,
    /// How to read.
    pub read: ReadOptions,
    /// How to write.
    pub write: WriteOptions,
    /// What takes the place of files, if anything does.
    pub memory: Memory,
}

/// A job's report, and what became of its result.
#[derive(Clone, Debug, Serialize)]
pub struct Written<R> {
    /// The job's own report.
    #[serde(flatten)]
    pub report: R,
    /// The files that were written, with the main one first.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// Their size.
    pub bytes: u64,
    /// What was left out or mended on reading, and what the output's format could not hold.
    pub warnings: Vec<String>,
    /// The time of each stage, from reading to writing, and their `total`.
    pub seconds: Seconds,
    /// The files that were read.
    #[serde(skip)]
    pub inputs: Vec<PathBuf>,
}

impl<R> Written<R> {
    pub(crate) fn new(
        report: R,
        output: WriteReport,
        mut warnings: Vec<String>,
        seconds: Seconds,
        inputs: Vec<PathBuf>,
    ) -> Self {
        if !output.dropped.is_empty() {
            warnings.push(format!(
                "the output's format cannot hold {}, which were dropped",
                output.dropped.join(", ")
            ));
        }
        Self { report, files: output.files, bytes: output.bytes, warnings, seconds, inputs }
    }
}

impl Files {
    /// Has `maps` written beside the model, or keeps them with it.
    pub(crate) fn add_loose_maps(&self, maps: &[LooseMap], write: &mut WriteOptions) -> Result<(), Error> {
        if self.memory.keeps() {
            self.memory.keep_model(0, |model| model.maps = maps.to_vec());
            return Ok(());
        }
        let files = maps.par_iter().map(LooseMap::files).collect::<Result<Vec<_>, _>>();
        let files = files.map_err(|fault| formats::WriteError { file: self.output.clone(), fault })?;
        write.beside.extend(files.into_iter().flatten());
        Ok(())
    }

    /// Baked maps have no format of their own to keep, so by default they are made light.
    pub(crate) fn for_baked_maps(&self) -> Self {
        let mut files = self.clone();
        if files.write.textures == TextureFormat::Keep {
            files.write.textures = TextureFormat::Light;
        }
        files
    }

    /// Reads `inputs`, hands them to `job`, and writes the scene that it returns.
    pub(crate) fn run<R>(
        &self,
        inputs: &[(&Path, Textures)],
        job: impl FnOnce(Vec<Scene>) -> Result<(Scene, Seconds, R), Error>,
    ) -> Result<Written<R>, Error> {
        self.run_with(inputs, |scenes, _| job(scenes))
    }

    /// [`Files::run`] for a job that adds to what is written.
    pub(crate) fn run_with<R>(
        &self,
        inputs: &[(&Path, Textures)],
        job: impl FnOnce(Vec<Scene>, &mut WriteOptions) -> Result<(Scene, Seconds, R), Error>,
    ) -> Result<Written<R>, Error> {
        let (start, mut seconds, mut write) = (Instant::now(), Seconds::default(), self.write.clone());
        write.inputs.extend(inputs.iter().map(|(path, _)| path.to_path_buf()));
        if !self.memory.keeps() {
            formats::check_output(&self.output, &write)?;
        }
        let read = |(index, &(path, textures)): (usize, &(&Path, Textures))| {
            // The animation is the source's. A low mesh or a cage seldom has it.
            let pose = self.read.pose.clone().filter(|_| index == 0);
            self.memory.read(path, &ReadOptions { textures, pose, ..self.read.clone() })
        };
        let scenes =
            seconds.time("read", || inputs.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>())?;
        write.inputs.extend(scenes.iter().flat_map(|scene| scene.source.files.clone()));
        let warnings: Vec<_> = scenes.iter().flat_map(|scene| scene.source.warnings.clone()).collect();

        let (result, stages, report) = job(scenes, &mut write)?;
        seconds.extend(stages);
        let written = seconds.time("write", || self.memory.write(result, 0, &self.output, &write))?;
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written::new(report, written, warnings, seconds, write.inputs))
    }
}
