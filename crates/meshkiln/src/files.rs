//! Runs a job from file to file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use meshkiln_formats::{self as formats, ReadOptions, TextureFormat, Textures, WriteOptions};
use meshkiln_scene::Scene;
use rayon::prelude::*;
use serde::Serialize;

use crate::memory::Memory;
use crate::{
    BakeOptions, BakeReport, Error, LooseMap, Paint, RemeshOptions, RemeshReport, Remesher, Runtime, Seconds,
    UnwrapOptions, UnwrapReport,
};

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
    /// The size of the files that were written.
    pub bytes: u64,
    /// What was left out or mended on reading, and what the output's format could not hold.
    pub warnings: Vec<String>,
    /// The time of each stage, from reading to writing, and their `total`.
    pub seconds: Seconds,
    /// The files that were read.
    #[serde(skip)]
    pub inputs: Vec<PathBuf>,
}

impl Files {
    /// [`remesh`](crate::remesh) on the model at `input`, or on the [`sample`](crate::sample) if there is none.
    pub fn remesh(
        &self,
        input: Option<&Path>,
        options: &RemeshOptions,
        runtime: &Runtime,
    ) -> Result<Written<RemeshReport>, Error> {
        self.remesh_with(input, options, runtime, |scene, _| {
            let (result, report) = crate::remesh(scene, options, runtime)?;
            Ok((result, report.seconds.clone(), report.paint.clone(), report))
        })
    }

    /// [`Files::remesh`] on the scene of `remesher`, from the stages that it has kept.
    pub fn remesh_again(
        &self,
        remesher: &mut Remesher,
        options: &RemeshOptions,
        runtime: &Runtime,
    ) -> Result<Written<RemeshReport>, Error> {
        let mut files = self.for_remeshed();
        files.write.inputs.extend_from_slice(&remesher.scene().source.files);
        files.run_with(&[], |_, write| {
            let (result, report) = remesher.remesh(options, runtime)?;
            self.add_loose_maps(&report.paint.loose_maps, write)?;
            Ok((result, report.seconds.clone(), report))
        })
    }

    fn for_remeshed(&self) -> Self {
        let mut files = self.for_baked_maps();
        files.write.exact_positions = true;
        files
    }

    /// Reads the source of a remeshing `job`, and writes its result and its loose maps.
    pub(crate) fn remesh_with<R>(
        &self,
        input: Option<&Path>,
        options: &RemeshOptions,
        runtime: &Runtime,
        job: impl FnOnce(&Scene, &WriteOptions) -> Result<(Scene, Seconds, crate::PaintReport, R), Error>,
    ) -> Result<Written<R>, Error> {
        options.start(runtime)?;
        let textures = if options.paint.mode == Paint::None { Textures::IfFound } else { self.read.textures };
        self.for_remeshed().run_with(input.map(|input| (input, textures)).as_slice(), |scenes, write| {
            let sample = scenes.is_empty().then(crate::sample);
            let (result, seconds, paint, report) = job(sample.as_ref().unwrap_or_else(|| &scenes[0]), write)?;
            self.add_loose_maps(&paint.loose_maps, write)?;
            Ok((result, seconds, report))
        })
    }

    /// [`unwrap`](crate::unwrap) on the model at `input`.
    pub fn unwrap(
        &self,
        input: &Path,
        options: &UnwrapOptions,
        runtime: &Runtime,
    ) -> Result<Written<UnwrapReport>, Error> {
        options.check()?;
        self.run(&[(input, self.read.textures)], |scenes| {
            let (result, report) = crate::unwrap(&scenes[0], options, runtime)?;
            Ok((result, report.seconds.clone(), report))
        })
    }

    /// [`bake`](crate::bake) from the model at `high` onto the one at `low`, or onto itself. `cage` and
    /// `environment` are the files that take the place of those options.
    pub fn bake(
        &self,
        (high, low): (&Path, Option<&Path>),
        [cage, environment]: [Option<&Path>; 2],
        options: &BakeOptions,
        runtime: &Runtime,
    ) -> Result<Written<BakeReport>, Error> {
        let paint = &options.paint;
        options.start(runtime)?;
        if low.is_none() && (paint.maps.has_materials() || cage.is_some()) {
            return Err(Error::option(
                "maps",
                "can only be those of light and shape, with no cage, unless a second model is given",
            ));
        }
        let mut inputs = vec![(high, self.read.textures)];
        inputs.extend(
            low.map(|low| {
                (low, if paint.maps.has_materials() { Textures::Skip } else { self.read.textures })
            }),
        );
        inputs.extend(cage.map(|cage| (cage, Textures::Skip)));
        let mut files = self.for_baked_maps();
        files.write.inputs.extend(environment.map(Path::to_path_buf));
        files.run_with(&inputs, |scenes, write| {
            let environment = environment.map(|path| self.memory.read_environment(path)).transpose()?;
            let options =
                BakeOptions { cage: scenes.get(2), environment: environment.as_deref(), ..*options };
            let (result, report) =
                crate::bake(&scenes[0], scenes.get(1).unwrap_or(&scenes[0]), &options, runtime)?;
            self.add_loose_maps(&report.paint.loose_maps, write)?;
            Ok((result, report.seconds.clone(), report))
        })
    }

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
    fn for_baked_maps(&self) -> Self {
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
        let mut warnings: Vec<_> = scenes.iter().flat_map(|scene| scene.source.warnings.clone()).collect();

        let (result, stages, report) = job(scenes, &mut write)?;
        seconds.extend(stages);
        let written = seconds.time("write", || self.memory.write(result, 0, &self.output, &write))?;
        if !written.dropped.is_empty() {
            warnings.push(format!(
                "the output's format cannot hold {}, which were dropped",
                written.dropped.join(", ")
            ));
        }
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written { report, bytes: written.bytes, warnings, seconds, inputs: write.inputs })
    }
}
