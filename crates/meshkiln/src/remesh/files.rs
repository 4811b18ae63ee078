//! Remeshes from file to file.

use std::path::Path;

use meshkiln_formats::{Textures, WriteOptions};
use meshkiln_scene::Scene;

use crate::{
    Error, Files, Paint, PaintReport, RemeshOptions, RemeshReport, Remesher, Runtime, Seconds, Written,
};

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
    pub(super) fn remesh_with<R>(
        &self,
        input: Option<&Path>,
        options: &RemeshOptions,
        runtime: &Runtime,
        job: impl FnOnce(&Scene, &mut WriteOptions) -> Result<(Scene, Seconds, PaintReport, R), Error>,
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
}
