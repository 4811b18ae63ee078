use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use meshkiln::folders::{FolderJob, Job};
use meshkiln::formats::voxels::{VoxelFormat, holds_voxels};
use meshkiln::{ConvertReport, Error, Runtime};

use crate::Outcome;
use crate::files::FileArgs;
use crate::folders::FolderArgs;

#[derive(Args)]
pub struct Convert {
    /// The model: GLB, glTF, OBJ, PLY, STL or FBX; or voxels: SVO, VOX, binvox or a world. Or several, or folders of them
    #[arg(value_name = "IN", required = true)]
    input: Vec<PathBuf>,
    /// The result; its extension chooses GLB, glTF, OBJ, PLY or STL, and for voxels SVO, VOX or binvox too. Or a folder
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    pub(super) files: FileArgs,
    #[command(flatten)]
    folders: FolderArgs,
}

impl Convert {
    pub fn folder_job(&self) -> FolderJob {
        self.folders.job(Job::Convert, self.files.to(self.output.clone()))
    }

    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        if self.folders.apply(&self.input, &self.output)? {
            return self.folders.run(&self.folder_job(), &self.input, &self.output, runtime);
        }
        self.folders.refuse_memory()?;
        let (files, input) = (self.files.to(self.output.clone()), &self.input[0]);
        if holds_voxels(input) || VoxelFormat::of(&self.output).is_some() {
            return Ok(super::voxelize::outcome(&files.convert_voxels(input, runtime)?));
        }
        let written = files.convert(input)?;
        let ConvertReport { triangles, materials, textures } = written.report;
        let counts =
            format!("triangles: {}, materials: {materials}, textures: {textures}", HumanCount(triangles));
        Ok(Outcome::written(&written, vec![counts]))
    }
}
