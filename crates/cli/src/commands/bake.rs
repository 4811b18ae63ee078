use std::path::PathBuf;

use clap::Args;
use meshkiln::{Error, Length, Maps, Runtime};

use crate::console::Console;
use crate::files::FileArgs;
use crate::paint::{PaintArgs, atlas_line, count, paint_line};

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of HIGH's longest side.")]
pub struct Bake {
    /// The model to bake from
    high: PathBuf,
    /// The model to bake onto. It keeps its UVs, normals and tangents, and is unwrapped if it has no UVs.
    /// Without it, HIGH gets its own ao or lightmap
    low: Option<PathBuf>,
    /// The result; its extension chooses the format
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    paint: PaintArgs,
    /// Where rays start: this far outside LOW, or on a copy of LOW whose vertices were moved outwards
    /// [default: measured]
    #[arg(long, value_name = "LENGTH|FILE", value_parser = parse_cage, help_heading = "Baking")]
    cage: Option<Cage>,
    /// An equirectangular HDR or EXR picture that lights a lightmap
    #[arg(long, value_name = "FILE", conflicts_with = "sky", help_heading = "Light")]
    environment: Option<PathBuf>,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(Clone)]
enum Cage {
    Offset(Length),
    File(PathBuf),
}

fn parse_cage(text: &str) -> Result<Cage, &'static str> {
    let is_model = meshkiln::formats::Format::of(text.as_ref()).is_some();
    if is_model { Ok(Cage::File(text.into())) } else { text.parse().map(Cage::Offset) }
}

impl Bake {
    pub fn run(self, runtime: &Runtime, console: &Console) -> Result<(), Error> {
        let (offset, cage) = match &self.cage {
            Some(Cage::Offset(length)) => (Some(*length), None),
            Some(Cage::File(path)) => (None, Some(path.as_path())),
            None => (None, None),
        };
        let files = self.files.to(self.output.clone());
        let usual = if self.low.is_some() { Maps::default() } else { Maps { ao: true, ..Maps::NONE } };
        let (models, paint) = ((self.high.as_path(), self.low.as_deref()), self.paint.options(offset, usual));
        let written = files.bake(models, [cage, self.environment.as_deref()], &paint, runtime)?;
        let report = &written.report;
        let mut summary = vec![format!(
            "{} triangles baked onto {}",
            count(report.source_triangles),
            count(report.triangles)
        )];
        summary.extend(report.atlas.iter().map(atlas_line).chain(paint_line(&report.paint)));
        console.written(&written, &self.output, summary);
        Ok(())
    }
}
