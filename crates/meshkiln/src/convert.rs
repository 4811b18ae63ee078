//! From one file format to another.

use std::path::Path;

use meshkiln_formats::{Format, TextureFormat, Textures};
use meshkiln_scene::Primitive;
use rayon::prelude::*;
use serde::Serialize;

use crate::memory::Held;
use crate::{Error, Files, Seconds, Written};

/// What [`Files::convert`] was given to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ConvertReport {
    /// Triangles drawn, with instances expanded.
    pub triangles: u64,
    /// Materials.
    pub materials: usize,
    /// The images that they show.
    pub textures: usize,
}

impl Files {
    /// Writes the model at `input` in the output's format, keeping all that the format can hold.
    pub fn convert(&self, input: &Path) -> Result<Written<ConvertReport>, Error> {
        let needs_textures = Format::of(&self.output) != Some(Format::Stl);
        let textures = if needs_textures { self.read.textures } else { Textures::IfFound };
        let mut files = self.clone();
        let mut maps = &[][..];
        if let Some(Held::Model(model)) = self.memory.get(input) {
            files.write.inputs.extend_from_slice(&model.write.inputs);
            files.write.compress |= model.write.compress;
            files.write.exact_positions |= model.write.exact_positions;
            if files.write.textures == TextureFormat::Keep {
                files.write.textures = model.write.textures;
            }
            maps = &model.maps;
        }
        files.run_with(&[(input, textures)], |mut scenes, write| {
            self.add_loose_maps(maps, write)?;
            let (mut scene, mut seconds) = (scenes.remove(0), Seconds::default());
            // STL repeats each vertex for every triangle around it.
            if Format::of(input) == Some(Format::Stl) {
                let primitives = scene.meshes.par_iter_mut().flat_map(|mesh| &mut mesh.primitives);
                seconds.time("weld", || primitives.for_each(Primitive::weld));
            }
            let (materials, textures) = (scene.materials.len(), scene.images.len());
            let report = ConvertReport { triangles: scene.triangle_count(), materials, textures };
            Ok((scene, seconds, report))
        })
    }
}
