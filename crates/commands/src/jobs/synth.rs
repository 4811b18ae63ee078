mod values;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use meshkiln::formats::synthesis::is_job_file;
use meshkiln::memory::Memory;
use meshkiln::synth::{
    Border, Dialect, ExampleOptions, Files, Ground, Order, PatternOptions, Propagator, Request, SolverOptions,
};
use meshkiln::{Error, Runtime};
use values::Extents;

use crate::Outcome;

#[derive(Args)]
#[command(
    after_help = "LABELS are colours (#rrggbb), tiles (road, or \"road 1\"), a model's numbers or a scene's \
                        meshes, separated by commas; `empty` and `any` are labels too."
)]
pub struct Synth {
    /// A picture, a tileset (.xml), a model (.txt), a voxel file, a scene of pieces, or a samples.xml of jobs
    #[arg(value_name = "EXAMPLE")]
    input: PathBuf,
    /// The result: .png, .json, .tmx, .tmj, .txt, .vox, .glb and so on; may be repeated. For jobs, a folder
    #[arg(long, short, value_name = "OUT", required = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    single: Single,
    /// The dialect of a job file [default: told from the file]
    #[arg(long, value_parser = values::dialect(), ignore_case = true, help_heading = "Solver")]
    dialect: Option<Dialect>,
    /// Which cell is decided next [default: scan]
    #[arg(long, value_parser = values::order(), ignore_case = true, help_heading = "Solver")]
    order: Option<Order>,
    /// Never changes the result [default: the faster for the rules]
    #[arg(long, value_parser = values::propagator(), ignore_case = true, help_heading = "Solver")]
    propagator: Option<Propagator>,
    /// Give up after this many steps [default: 100 million, and 1,000 for each cell]
    #[arg(long, value_name = "STEPS", help_heading = "Solver")]
    effort: Option<u64>,
    #[arg(skip)]
    pub(super) memory: Memory,
}

/// The options that a job file states for itself.
#[derive(Args, Default, PartialEq)]
struct Single {
    /// Pixels or cells; D is upwards [default: 48x48 pixels or 24x24 cells, and the example's height]
    #[arg(long, value_name = "WxH[xD]", value_parser = values::extents)]
    size: Option<Extents>,
    /// Make the result wrap in x and y
    #[arg(long)]
    periodic: bool,
    /// Also write an animated PNG of the solve
    #[arg(long, value_name = "FILE")]
    animation: Option<PathBuf>,
    /// The side of a pattern in a picture or voxels, up to 16 [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=16), help_heading = "Example")]
    pattern: Option<u8>,
    /// How many of a pattern's turns and mirrors count: 1 for none, 2 for the mirror, up to 8 [default: 8]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(1..=8), help_heading = "Example")]
    symmetry: Option<u8>,
    /// Take only the patterns that fit inside the example, which otherwise wraps
    #[arg(long, help_heading = "Example")]
    no_periodic_input: bool,
    /// Stand the result on the bottom of the picture or voxels
    #[arg(long, help_heading = "Example")]
    ground: bool,
    /// Use only this subset of a tileset
    #[arg(long, value_name = "NAME", help_heading = "Example")]
    subset: Option<String>,
    /// A scene with a node for each $Name of a .txt model, from which the result is built
    #[arg(long, value_name = "KIT", help_heading = "Example")]
    tiles: Option<PathBuf>,
    /// The size of a cell in a scene or kit, as one number or WxHxD [default for a kit: 10]
    #[arg(long, value_name = "SIZE", value_parser = values::cell, help_heading = "Example")]
    cell: Option<[f64; 3]>,
    /// Fix one cell; may be repeated
    #[arg(long, value_name = "X,Y[,Z]=LABELS", value_parser = values::pin, help_heading = "Constraints")]
    pin: Vec<([usize; 3], String)>,
    /// Keep what this file has drawn, and fill in the rest
    #[arg(long, value_name = "FILE", help_heading = "Constraints")]
    complete: Option<PathBuf>,
    /// Limit an edge: left, right, front, back, top, bottom, sides or all; may be repeated
    #[arg(long, value_name = "EDGE=LABELS", value_parser = values::border, help_heading = "Constraints")]
    border: Vec<(&'static [Border], String)>,
    /// How many cells hold these labels: N, MIN..MAX, MIN.. or ..MAX; may be repeated
    #[arg(long, value_name = "LABELS=RANGE", value_parser = values::count, help_heading = "Constraints")]
    count: Vec<(String, RangeInclusive<usize>)>,
    /// Connect all cells with these labels
    #[arg(long, value_name = "LABELS", help_heading = "Constraints")]
    path: Option<String>,
    /// Let the path connect only these labels, which must occur; may be repeated
    #[arg(long, value_name = "LABELS", requires = "path", help_heading = "Constraints")]
    between: Vec<String>,
    /// Make this chunk of an endless world
    #[arg(long, value_name = "X,Y", value_parser = values::chunk, allow_hyphen_values = true, help_heading = "Constraints")]
    #[arg(conflicts_with_all = ["periodic", "count", "path", "pin", "complete"])]
    chunk: Option<[i32; 2]>,
    /// A periodic result for the endless world to start from [default: one is searched for]
    #[arg(long, value_name = "FILE", requires = "chunk", help_heading = "Constraints")]
    base: Option<PathBuf>,
    /// Modify in blocks of this size, in parallel [default: only if solving as a whole stalls]
    #[arg(long, value_name = "WxH[xD]", value_parser = values::extents, help_heading = "Solver")]
    block: Option<Extents>,
}

/// The cell of one value of `--pin`.
pub fn pinned_cell(pin: &str) -> Option<[usize; 3]> {
    values::pin(pin).ok().map(|(cell, _)| cell)
}

impl Synth {
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let Self { input, output, single, dialect, order, propagator, effort, memory } = self;
        let block = single.block.map(|([x, y], z)| [x, y, z.unwrap_or(usize::MAX)]);
        let solver = SolverOptions {
            seed: runtime.seed,
            order: order.unwrap_or_default(),
            propagator,
            block,
            effort,
            ..SolverOptions::default()
        };
        let first = output[0].clone();
        let written = if !is_job_file(&input)? {
            if dialect.is_some() {
                return Err(Error::Option {
                    option: "dialect",
                    cause: "is for job files; leave it out".into(),
                });
            }
            let (files, options, request) = single.into_parts(output, solver);
            Files { memory, ..files }.synthesise(&input, &options, request, &runtime.progress)?
        } else if single == Single::default() && output.len() == 1 && !memory.keeps() {
            Files::run_jobs(&input, &first, dialect, (solver, order), &runtime.progress)?
        } else {
            let cause =
                "must be one folder for a job file, with no option for sizes, patterns or constraints, since it gives its own"
                    .into();
            return Err(Error::Option { option: "output", cause });
        };
        let report = &written.report;
        let summary = format!(
            "outputs: {}, cells: {}, labels used: {} of {}, contradictions repaired: {}",
            HumanCount(report.outputs),
            HumanCount(report.cells),
            HumanCount(report.labels_used),
            HumanCount(report.labels),
            HumanCount(report.contradictions),
        );
        Ok(Outcome::written(&written, vec![summary]))
    }
}

impl Single {
    fn into_parts(self, outputs: Vec<PathBuf>, solver: SolverOptions) -> (Files, ExampleOptions, Request) {
        let Self { animation, tiles, complete, base, subset, cell, .. } = self;
        let usual = PatternOptions::default();
        let patterns = PatternOptions {
            side: self.pattern.map_or(usual.side, usize::from),
            symmetry: self.symmetry.map_or(usual.symmetry, usize::from),
            periodic: !self.no_periodic_input,
        };
        let borders =
            self.border.iter().flat_map(|(edges, labels)| edges.iter().map(|&edge| (edge, labels.clone())));
        let request = Request {
            size: self.size.map(|(size, _)| size),
            layers: self.size.and_then(|(_, layers)| layers),
            periodic: self.periodic,
            ground: self.ground.then_some(Ground::Bottom),
            pins: self.pin,
            borders: borders.collect(),
            counts: self.count,
            path: self.path,
            path_ends: self.between,
            chunk: self.chunk,
            solver,
            ..Request::default()
        };
        let files = Files { outputs, animation, tiles, complete, base, ..Files::default() };
        (files, ExampleOptions { patterns, subset, cell }, request)
    }
}
