use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use meshkiln::formats::voxels::{VoxelFormat, holds_voxels};
use meshkiln::{ConvertReport, Error, Runtime};

use crate::Outcome;
use crate::files::FileArgs;

#[derive(Args)]
pub struct Convert {
    /// The model: GLB, glTF, OBJ, PLY, STL or FBX; or voxels: SVO, VOX, binvox or a world
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The result; its extension chooses GLB, glTF, OBJ, PLY or STL, and for voxels SVO, VOX or binvox too
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    files: FileArgs,
}

impl Convert {
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let files = self.files.to(self.output.clone());
        if holds_voxels(&self.input) || VoxelFormat::of(&self.output).is_some() {
            return Ok(super::voxelize::outcome(&files.convert_voxels(&self.input, runtime)?, &self.output));
        }
        let written = files.convert(&self.input)?;
        let ConvertReport { triangles, materials, textures } = written.report;
        let counts =
            format!("triangles: {}, materials: {materials}, textures: {textures}", HumanCount(triangles));
        Ok(Outcome::written(&written, &self.output, vec![counts]))
    }
}
