use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use meshkiln::{ConvertReport, Error};

use crate::console::Console;
use crate::files::FileArgs;

#[derive(Args)]
pub struct Convert {
    /// The model: GLB, glTF, OBJ, PLY, STL or FBX
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The result; its extension chooses GLB, glTF, OBJ, PLY or STL
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    files: FileArgs,
}

impl Convert {
    pub fn run(self, console: &Console) -> Result<(), Error> {
        let written = self.files.to(self.output.clone()).convert(&self.input)?;
        let ConvertReport { triangles, materials, textures } = written.report;
        let counts =
            format!("triangles: {}, materials: {materials}, textures: {textures}", HumanCount(triangles));
        console.written(&written, &self.output, vec![counts]);
        Ok(())
    }
}
