use std::path::PathBuf;

use clap::Args;
use meshkiln::{Error, Runtime};

use crate::Outcome;
use crate::files::FileArgs;
use crate::paint::{AtlasArgs, atlas_line, count};

#[derive(Args)]
#[command(
    after_help = "The atlas becomes the first UV set. Earlier sets move up by one, with their textures."
)]
pub struct Unwrap {
    /// The model
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The result; its extension chooses the format
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    atlas: AtlasArgs,
    #[command(flatten)]
    pub(super) files: FileArgs,
}

impl Unwrap {
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let written =
            self.files.to(self.output.clone()).unwrap(&self.input, &self.atlas.options(), runtime)?;
        let summary =
            vec![format!("{} triangles", count(written.report.triangles)), atlas_line(&written.report.atlas)];
        Ok(Outcome::written(&written, summary))
    }
}
