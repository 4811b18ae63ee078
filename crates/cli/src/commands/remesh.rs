use std::path::PathBuf;

use clap::Args;
use meshkiln::{Error, Length, RemeshOptions, Runtime};

use crate::console::Console;
use crate::files::FileArgs;
use crate::paint::{PaintArgs, atlas_line, count, paint_line};

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of its longest side.")]
pub struct Remesh {
    /// The model
    #[arg(value_name = "IN", required_unless_present = "sample")]
    input: Option<PathBuf>,
    /// Remesh a small, messy, built-in model instead of a file
    #[arg(long, conflicts_with = "input")]
    sample: bool,
    /// The result; its extension chooses the format
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// The most triangles in the result [default: 10000, unless --error or --no-simplify is given]
    #[arg(long, value_name = "N")]
    triangles: Option<usize>,
    /// Use as few triangles as stay within about this distance of the source
    #[arg(long, value_name = "LENGTH")]
    error: Option<Length>,
    /// Keep every triangle of the voxel surface
    #[arg(long)]
    no_simplify: bool,
    /// Voxels along the longest side, from 4 to 4096 [default: by the surface's area]
    #[arg(long, value_name = "R")]
    resolution: Option<u32>,
    /// What thinner sheets and wires are thickened to [default: a quarter of a voxel]
    #[arg(long, value_name = "LENGTH")]
    thickness: Option<Length>,
    /// Keep hidden surfaces too, making every surface a thin wall
    #[arg(long)]
    shell: bool,
    /// Trade some accuracy for even triangles
    #[arg(long)]
    regularize: bool,
    /// Split normals along edges that bend by more than this [default: 60, and wherever the source is
    /// faceted]
    #[arg(long, value_name = "DEGREES")]
    crease: Option<f32>,
    #[command(flatten)]
    paint: PaintArgs,
    /// How far outside the surface rays start [default: measured]
    #[arg(long, value_name = "LENGTH", help_heading = "Baking")]
    cage: Option<Length>,
    #[command(flatten)]
    files: FileArgs,
}

impl Remesh {
    pub fn run(self, runtime: &Runtime, console: &Console) -> Result<(), Error> {
        let Self { triangles, error, no_simplify, resolution, thickness, shell, regularize, crease, .. } =
            self;
        let paint = self.paint.options(self.cage, Default::default());
        let options = RemeshOptions {
            triangles,
            error,
            no_simplify,
            resolution,
            thickness,
            shell,
            regularize,
            crease,
            paint,
        };
        let written = self.files.to(self.output.clone()).remesh(self.input.as_deref(), &options, runtime)?;

        let report = &written.report;
        let [from, to, pieces] = [report.source_triangles, report.triangles, report.pieces].map(count);
        let mut summary = vec![format!(
            "{from} -> {to} triangles; watertight; pieces: {pieces}; resolution {}",
            report.resolution
        )];
        let forced = [report.tunnels_closed, report.links_cut, report.pieces_dropped];
        if forced != [0; 3] {
            let [tunnels, links, dropped] = forced.map(count);
            summary.push(format!("to save triangles: tunnels closed: {tunnels}; thin links cut: {links}; pieces dropped: {dropped}"));
        }
        summary.extend(report.atlas.iter().map(atlas_line).chain(paint_line(&report.paint)));
        if !report.left_out.is_empty() {
            summary.push(format!("not carried over: {}", report.left_out.join(", ")));
        }
        console.written(&written, &self.output, summary);
        Ok(())
    }
}
