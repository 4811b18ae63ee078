//! Bakes from file to file.

use std::path::Path;

use meshkiln_formats::Textures;

use crate::{BakeOptions, BakeReport, Error, Files, Runtime, Written};

impl Files {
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
        inputs.extend(low.map(|low| {
            (low, if paint.maps.has_materials() { Textures::IfFound } else { self.read.textures })
        }));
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
}
