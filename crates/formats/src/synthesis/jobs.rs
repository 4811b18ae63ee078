//! `samples.xml`: a list of jobs, in either dialect.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::xml::{Element, read_xml};
use super::{Target, extension, in_file};
use crate::assets::folder_of;
use crate::listings::Listings;
use crate::{ReadError, ReadFault, WriteError, WriteReport};

/// The most outputs of one job.
const MOST_OUTPUTS: usize = 10_000;

/// Whose conventions a file follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Those of model-synthesis.
    Merrell,
    /// Those of WaveFunctionCollapse.
    Gumin,
}

/// What a job's example is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// A picture.
    Overlapping,
    /// A tileset.
    Tiles,
    /// A 3D model as text.
    Model,
}

/// Which pattern fills the last row of a picture, and no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// One from the bottom of the example.
    Bottom,
    /// The one with this number, in the order in which they are met. Negative counts from the end.
    Numbered(i64),
}

/// The order in which a job wants its cells decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heuristic {
    /// `Scanline`.
    Scan,
    /// `Entropy`.
    Entropy,
    /// `MRV`.
    Fewest,
}

/// One job, with its dialect's defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// Its place in the file, from 1.
    pub number: usize,
    /// The example's name.
    pub name: String,
    /// What the example is.
    pub kind: JobKind,
    /// The example's file, which lies under the job file's folder; or else the places that were tried.
    pub example: Result<PathBuf, String>,
    /// The output's extents.
    pub size: [usize; 3],
    /// The extents of a block, if any is given.
    pub block: Option<[usize; 3]>,
    /// Whether the output wraps.
    pub periodic: bool,
    /// A window's side.
    pub pattern: usize,
    /// Whether the example wraps.
    pub periodic_input: bool,
    /// How many variants of a window count.
    pub symmetry: usize,
    /// The ground, if there is one.
    pub ground: Option<Ground>,
    /// The subset of tiles to use.
    pub subset: Option<String>,
    /// The order of cells.
    pub heuristic: Heuristic,
    /// How many outputs to make.
    pub outputs: usize,
    /// The first output's seed, if the file fixes it.
    pub seed: Option<u64>,
    /// Whether the job asks to be stopped before it is done.
    pub has_limit: bool,
    /// Whether tiles are also written as text.
    pub text_output: bool,
}

/// A job file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobFile {
    /// The dialect that it was read in.
    pub dialect: Dialect,
    /// The jobs, in order.
    pub jobs: Vec<Job>,
}

impl Job {
    /// The name, never a path, that the dialect gives to the output with this index and seed.
    pub fn output_name(&self, dialect: Dialect, index: usize, seed: u64) -> String {
        let Self { number, name, .. } = self;
        let name = match (self.kind, dialect) {
            (JobKind::Model, _) if extension(name.as_ref()) == "txt" => format!("{number} {index} {name}"),
            (JobKind::Model, _) => format!("{number} {index} {name}.txt"),
            (_, Dialect::Gumin) => format!("{name}-{seed}.png"),
            _ => format!("{number:02} {name} {} {index}.png", self.subset.as_deref().unwrap_or_default()),
        };
        name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_")
    }
}

/// Whether `path` is an XML file of jobs rather than an example.
pub fn is_job_file(path: &Path) -> Result<bool, ReadError> {
    Ok(extension(path) == "xml" && in_file(path, || read_xml(path, |root| Ok(root.is("samples"))))?)
}

/// Reads a job file. Without a `dialect`, its attributes and the folders beside it tell which it is in.
pub fn read_jobs(path: &Path, dialect: Option<Dialect>) -> Result<JobFile, ReadError> {
    let read = |root: Element| {
        let uses =
            |names: &[&str]| root.children().any(|job| names.iter().any(|name| job.text(name).is_some()));
        let is_gumins = !uses(&["length", "blockWidth", "blockLength", "blockHeight"])
            && (uses(&[
                "size",
                "heuristic",
                "screenshots",
                "seed",
                "limit",
                "textOutput",
                "blackBackground",
            ]) || folder_of(path).join("tilesets").is_dir());
        let dialect = dialect.unwrap_or(if is_gumins { Dialect::Gumin } else { Dialect::Merrell });
        let jobs =
            root.children().zip(1..).map(|(element, number)| job(element, number, dialect, folder_of(path)));
        match jobs.collect::<Result<Vec<_>, _>>()? {
            jobs if jobs.is_empty() => Err(root.mistake("has no jobs; add one")),
            jobs => Ok(JobFile { dialect, jobs }),
        }
    };
    in_file(path, || read_xml(path, read))
}

fn job(job: Element, number: usize, dialect: Dialect, folder: &Path) -> Result<Job, ReadFault> {
    let kinds = [
        ("overlapping", JobKind::Overlapping),
        ("simpletiled", JobKind::Tiles),
        ("tiledmodel", JobKind::Model),
    ];
    let kind = kinds.into_iter().find_map(|(tag, kind)| job.is(tag).then_some(kind));
    let kind =
        kind.ok_or_else(|| job.mistake("is no kind of job; use overlapping, simpletiled or tiledmodel"))?;
    let name = job.required("name")?.to_owned();
    let side = job.whole("size")?.unwrap_or(if kind == JobKind::Overlapping { 48 } else { 24 });
    let (width, height) = (job.whole("width")?.unwrap_or(side), job.whole("height")?);
    let size = match job.whole("length")? {
        None | Some(0) => [width, height.unwrap_or(side), 1],
        Some(length) => [width, length, height.filter(|_| kind == JobKind::Model).unwrap_or(1)],
    };
    let block = [job.whole("blockWidth")?, job.whole("blockLength")?, job.whole("blockHeight")?];
    let block = block.map(|side: Option<usize>| side.filter(|&side| side > 0));
    let ground = match dialect {
        Dialect::Merrell => job.text("ground").filter(|&text| text != "1234").map(|_| Ground::Bottom),
        Dialect::Gumin => {
            let number = job.value("ground", "True, False or a pattern's number", |text| match text {
                "true" => Some(-1),
                "false" => Some(0),
                number => number.parse().ok(),
            })?;
            number.filter(|&number| number != 0).map(Ground::Numbered)
        }
    };
    let heuristic = match job.text("heuristic").map(str::to_lowercase).as_deref() {
        Some("scanline") => Heuristic::Scan,
        Some("mrv") => Heuristic::Fewest,
        None if dialect == Dialect::Merrell => Heuristic::Scan,
        _ => Heuristic::Entropy,
    };
    let outputs =
        job.value("screenshots", &format!("a number up to the limit of {MOST_OUTPUTS}"), |text| {
            text.parse().ok().filter(|&count| count <= MOST_OUTPUTS)
        })?;
    Ok(Job {
        number,
        kind,
        example: find_example(folder, kind, &name),
        name,
        size,
        block: block.iter().any(Option::is_some).then(|| block.map(|side| side.unwrap_or(usize::MAX))),
        periodic: job.flag("periodic")?.unwrap_or(false),
        pattern: job.whole("N")?.unwrap_or(3),
        periodic_input: job.flag("periodicInput")?.unwrap_or(true),
        symmetry: job.whole("symmetry")?.unwrap_or(8),
        ground: ground.filter(|_| kind == JobKind::Overlapping),
        subset: job.text("subset").filter(|name| !name.is_empty()).map(str::to_owned),
        heuristic,
        outputs: outputs.unwrap_or(2),
        seed: job.whole::<i64>("seed")?.and_then(|seed| seed.try_into().ok()),
        has_limit: job.whole::<i64>("limit")?.is_some_and(|limit| limit >= 0),
        text_output: kind == JobKind::Tiles && job.flag("textOutput")?.unwrap_or(false),
    })
}

fn find_example(folder: &Path, kind: JobKind, name: &str) -> Result<PathBuf, String> {
    let places = match kind {
        JobKind::Overlapping => vec![format!("samples/{name}.png")],
        JobKind::Tiles => vec![format!("samples/{name}/data.xml"), format!("tilesets/{name}.xml")],
        JobKind::Model => vec![format!("samples/{name}")],
    };
    let find = |place: &String| {
        let steps = Vec::from_iter(place.split(['/', '\\']).filter(|step| !step.is_empty()));
        Listings::default().follow(folder, &steps).filter(|_| !steps.contains(&".."))
    };
    places.iter().find_map(find).ok_or_else(|| places.join(" or "))
}

/// Writes the `latest.txt` that tells Merrell's 3ds Max editor which model to open.
pub fn write_latest(target: Target, model: &str) -> Result<WriteReport, WriteError> {
    target.write(|output| output.finish(|file| writeln!(file, "The newest model is in this file:\n{model}")))
}
