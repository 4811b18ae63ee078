use std::path::PathBuf;

use clap::Args;
use meshkiln::{BakeOptions, Error, Length, LooseOptions, Maps, Runtime};

use crate::Outcome;
use crate::files::FileArgs;
use crate::paint::{PaintArgs, atlas_line, count, paint_line};
use crate::values::mirror;

mirror!(MapFormat: Png, Png16, Exr);
mirror!(Pairing: Auto, Name, None);

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of HIGH's longest side.")]
pub struct Bake {
    /// The model to bake from
    high: PathBuf,
    /// The model to bake onto. It keeps its UVs, normals and tangents, and is unwrapped if it has no UVs.
    /// Without it, HIGH gets its own ao, lightmap or maps of shape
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
    /// Bake each part of LOW only from the parts of HIGH that share its name, as bolt_low and bolt_high do.
    /// auto does so if every part has such a name and a partner
    #[arg(long, value_enum, default_value_t = Pairing::Auto, ignore_case = true, help_heading = "Baking")]
    pair: Pairing,
    /// The most thickness that the thickness map tells apart [default: 20%]
    #[arg(long, value_name = "LENGTH", help_heading = "Baking")]
    thickness_distance: Option<Length>,
    /// Also write the maps that are in the model's materials beside it, as OUT_colour.png and so on
    #[arg(long, help_heading = "Loose maps")]
    loose_maps: bool,
    /// The format of the maps beside the model [default: png, and for a lightmap exr too]
    #[arg(long, value_enum, value_name = "FORMAT", ignore_case = true, help_heading = "Loose maps")]
    map_format: Option<MapFormat>,
    /// Write the normal map beside the model, with green pointing down
    #[arg(long, help_heading = "Loose maps")]
    directx: bool,
    /// An equirectangular HDR or EXR picture that lights a lightmap
    #[arg(long, value_name = "FILE", conflicts_with = "sky", help_heading = "Light")]
    environment: Option<PathBuf>,
    #[command(flatten)]
    pub(super) files: FileArgs,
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
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let (offset, cage) = match &self.cage {
            Some(Cage::Offset(length)) => (Some(*length), None),
            Some(Cage::File(path)) => (None, Some(path.as_path())),
            None => (None, None),
        };
        let files = self.files.to(self.output.clone());
        let usual = if self.low.is_some() { Maps::default() } else { Maps { ao: true, ..Maps::NONE } };
        let (models, paint) = ((self.high.as_path(), self.low.as_deref()), self.paint.options(offset, usual));
        let format = self.map_format.map(Into::into);
        let options = BakeOptions {
            paint,
            pairing: self.pair.into(),
            thickness_distance: self.thickness_distance,
            loose: LooseOptions { all: self.loose_maps, format, directx: self.directx },
            ..BakeOptions::default()
        };
        let written = files.bake(models, [cage, self.environment.as_deref()], &options, runtime)?;
        let report = &written.report;
        let mut summary = vec![format!(
            "{} triangles baked onto {}",
            count(report.source_triangles),
            count(report.triangles)
        )];
        summary.extend((report.pairs > 0).then(|| format!("parts paired by name: {}", report.pairs)));
        summary.extend(report.atlas.iter().map(atlas_line).chain(paint_line(&report.paint)));
        let is_scaled = |map: &&meshkiln::LooseMap| (map.black, map.white) != ([0.0; 3], [1.0; 3]);
        for map in report.paint.loose_maps.iter().filter(is_scaled) {
            let [black, white] = [map.black, map.white].map(|value| match value {
                [x, y, z] if x == y && y == z => x.to_string(),
                _ => format!("{value:?}"),
            });
            summary.push(format!("{}: black is {black} and white {white}", map.name));
        }
        Ok(Outcome::written(&written, summary))
    }
}
