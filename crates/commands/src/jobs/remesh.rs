use std::path::PathBuf;

use clap::Args;
use meshkiln::folders::{FolderJob, Job};
use meshkiln::{Error, Length, RemeshOptions, RemeshReport, Remesher, Runtime};

use crate::Outcome;
use crate::files::FileArgs;
use crate::folders::{FolderArgs, folders_only};
use crate::paint::{PaintArgs, atlas_line, count, paint_line};
use crate::values::mirror;

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of its longest side.")]
pub struct Remesh {
    /// The model. Or several, or folders of them
    #[arg(value_name = "IN", required_unless_present = "sample")]
    input: Vec<PathBuf>,
    /// Remesh a small, messy, built-in model instead of a file
    #[arg(long, conflicts_with_all = ["input", "animation"])]
    sample: bool,
    /// The result; its extension chooses the format. Or a folder
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// The most triangles in the result [default: 10000, unless another target is given]
    #[arg(long, value_name = "N")]
    triangles: Option<usize>,
    /// Use as few triangles as stay within about this distance of the source
    #[arg(long, value_name = "LENGTH")]
    error: Option<Length>,
    /// Use as few triangles and texels as look right when the model is this many pixels across
    #[arg(long, value_name = "PIXELS")]
    screen_size: Option<u32>,
    /// Make a level of detail for each of these falling budgets, as OUT, OUT_lod1 and so on
    #[arg(long, value_name = "N,N,..", value_delimiter = ',')]
    lods: Vec<usize>,
    /// Put all the levels into OUT, with MSFT_lod
    #[arg(long, requires = "lods")]
    msft_lod: bool,
    /// How much time to trade for looks
    #[arg(long, value_enum, default_value_t = Quality::Normal, ignore_case = true)]
    quality: Quality,
    /// Make glass and cut-outs part of the closed surface
    #[arg(long)]
    watertight: bool,
    /// Leave sheets single-sided and holes open, as for terrain, façades and cloth
    #[arg(long)]
    open: bool,
    /// Remesh each mesh by itself, keeping names, pivots and instances
    #[arg(long)]
    parts: bool,
    /// Freeze the pose, dropping skins, morph targets and animations
    #[arg(long = "static")]
    is_static: bool,
    /// Protect the node, mesh or material of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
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
    /// Split normals along edges that bend by more than this [default: 40, and wherever the source is
    /// faceted]
    #[arg(long, value_name = "DEGREES")]
    crease: Option<f32>,
    #[command(flatten)]
    paint: PaintArgs,
    /// How far outside the surface rays start [default: measured]
    #[arg(long, value_name = "LENGTH", help_heading = "Baking")]
    cage: Option<Length>,
    #[command(flatten)]
    pub(super) files: FileArgs,
    #[command(flatten)]
    folders: FolderArgs,
    /// Fail a file, and write nothing for it, if its result's p99 distance from it is more than this
    #[arg(long, value_name = "LENGTH", help_heading = "Folders")]
    fail_above: Option<Length>,
}

mirror!(Quality: Draft, Normal, Best);

impl Remesh {
    pub fn options(&self) -> RemeshOptions {
        let files = self.files.to(self.output.clone());
        RemeshOptions {
            triangles: self.triangles,
            error: self.error,
            screen_size: self.screen_size,
            no_simplify: self.no_simplify,
            quality: self.quality.into(),
            resolution: self.resolution,
            thickness: self.thickness,
            shell: self.shell,
            open: self.open,
            watertight: self.watertight,
            parts: self.parts,
            is_static: self.is_static || files.read.pose.is_some(),
            keep: self.keep.clone(),
            regularize: self.regularize,
            crease: self.crease,
            paint: self.paint.options(self.cage, Default::default()),
        }
    }

    pub fn folder_job(&self) -> FolderJob {
        let job = Job::Remesh { options: self.options(), lods: self.lods.clone(), together: self.msft_lod };
        FolderJob { fail_above: self.fail_above, ..self.folders.job(job, self.files.to(self.output.clone())) }
    }

    /// [`Remesh::run`] with the scene of `remesher` for its input, from the stages that it has kept. Levels of
    /// detail are made anew.
    pub fn run_again(self, remesher: &mut Remesher, runtime: &Runtime) -> Result<Outcome, Error> {
        if !self.lods.is_empty() {
            return self.run(runtime);
        }
        let options = self.options();
        let written = self.files.to(self.output.clone()).remesh_again(remesher, &options, runtime)?;
        Ok(Outcome::written(&written, summary(&written.report, &options)))
    }

    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        if self.folders.apply(&self.input, &self.output)? {
            return self.folders.run(&self.folder_job(), &self.input, &self.output, runtime);
        }
        self.folders.refuse_memory()?;
        if self.fail_above.is_some() {
            return Err(folders_only("fail-above"));
        }
        let (files, options) = (self.files.to(self.output.clone()), self.options());
        let input = self.input.first().map(PathBuf::as_path);
        if self.lods.is_empty() {
            let written = files.remesh(input, &options, runtime)?;
            return Ok(Outcome::written(&written, summary(&written.report, &options)));
        }
        let written = files.remesh_lods(input, &options, &self.lods, self.msft_lod, runtime)?;
        let first = RemeshOptions { triangles: Some(self.lods[0]), ..options };
        let mut lines = summary(&written.report.first, &first);
        let line = |(level, report): (u32, &RemeshReport)| {
            let maps = if report.shares_maps { "the same maps" } else { "maps" };
            format!("level {level}: {} triangles, {maps} of {}", count(report.triangles), report.texture)
        };
        lines.extend((1..).zip(&written.report.lods).map(line));
        Ok(Outcome::written(&written, lines))
    }
}

fn summary(report: &RemeshReport, options: &RemeshOptions) -> Vec<String> {
    let [from, to, pieces] = [report.source_triangles, report.triangles, report.pieces].map(count);
    let kind = match report.see_through_triangles {
        0 if options.open => "open".to_owned(),
        0 => "watertight".to_owned(),
        sheets => format!(
            "{} of them in see-through sheets{}",
            count(sheets),
            if options.open { "" } else { ", the rest watertight" }
        ),
    };
    let mut lines =
        vec![format!("{from} -> {to} triangles; {kind}; pieces: {pieces}; resolution {}", report.resolution)];
    let mut list = |lead: String, counts: &[(&str, usize)]| {
        let items = counts
            .iter()
            .filter(|(_, number)| *number > 0)
            .map(|&(what, number)| format!("; {what}: {}", count(number)));
        lines.push(lead + &items.collect::<String>());
    };
    list(
        format!(
            "{:.0}% of the source's surface was hidden or too small to keep",
            100.0 * report.surface_removed
        ),
        &[
            ("holes closed", report.holes_closed),
            ("specks dropped", report.specks_dropped),
            ("tunnels closed", report.tunnels_closed),
            ("thin links cut", report.links_cut),
            ("pieces dropped", report.pieces_dropped),
            ("see-through cards dropped", report.cards_dropped),
            ("triangles dropped", report.triangles_dropped),
        ],
    );
    lines.extend(report.atlas.iter().map(atlas_line).chain(paint_line(&report.paint)));
    if !report.left_out.is_empty() {
        lines.push(format!("not carried over: {}", report.left_out.join(", ")));
    }
    if options.budget().is_some_and(|budget| report.source_triangles <= budget) {
        lines.push("hint: the source was within the budget; if it is clean, `convert` or `simplify` keeps its own UVs".to_owned());
    }
    lines
}
