use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use meshkiln::{Error, Length, Runtime, SimplifyOptions};

use crate::Outcome;
use crate::files::FileArgs;

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of its longest side.")]
pub struct Simplify {
    /// The model
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The result; its extension chooses the format
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// The most triangles in the result, counting every instance [default: 10000, unless --error is given]
    #[arg(long, value_name = "N")]
    triangles: Option<u64>,
    /// Use as few triangles as keep surfaces and their textures within about this distance of the source
    #[arg(long, value_name = "LENGTH")]
    error: Option<Length>,
    #[command(flatten)]
    pub(super) files: FileArgs,
}

impl Simplify {
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let options = SimplifyOptions { triangles: self.triangles, error: self.error };
        let written = self.files.to(self.output.clone()).simplify(&self.input, &options, runtime)?;
        let [from, to] = [written.report.source_triangles, written.report.triangles];
        let summary = if from == to {
            format!("{} triangles, of which none had to go", HumanCount(from))
        } else {
            format!("{} -> {} triangles", HumanCount(from), HumanCount(to))
        };
        Ok(Outcome::written(&written, vec![summary]))
    }
}
