//! What a folder job does to one file.

use std::fmt::{self, Write};
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::time::Instant;

use meshkiln_formats::voxels::{Precision, VoxelFormat, holds_voxels, read_world};
use meshkiln_formats::{
    self as formats, Format, PictureFormat, ReadOptions, Textures, WriteOptions, image_header,
};
use serde::Serialize;

use super::plan::resolved;
use super::{Row, Stamp, Status};
use crate::compare::p99_distance;
use crate::{
    Error, Files, Length, RemeshOptions, RenderOptions, Runtime, VoxelInput, VoxelizeOptions, Written,
};

/// What any job holds, and what reading takes for each byte of a file, which may be compressed.
const LEAST_MEMORY: u64 = 48 << 20;
const MEMORY_A_FILE_BYTE: u64 = 16;

/// A job that can run on many files.
#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    /// [`Files::remesh`], or [`Files::remesh_lods`] if there are `lods`.
    Remesh {
        /// How to remesh.
        options: RemeshOptions,
        /// The budgets of the levels of detail.
        lods: Vec<usize>,
        /// Whether they share one file.
        together: bool,
    },
    /// [`Files::convert`], or [`Files::convert_voxels`] from or to voxels.
    Convert,
    /// [`Files::render`].
    Render(RenderOptions),
    /// [`Files::voxelize`].
    Voxelize(VoxelizeOptions, Precision),
}

impl Job {
    /// The extension of its results unless another is asked for.
    pub fn usual_extension(&self) -> &'static str {
        match self {
            Self::Remesh { .. } | Self::Convert => "glb",
            Self::Render(_) => "png",
            Self::Voxelize(..) => "svo",
        }
    }
}

/// A job with all that decides its results.
#[derive(Clone, Debug, PartialEq)]
pub struct FolderJob {
    /// What to do.
    pub job: Job,
    /// The extension of the results, without its dot.
    pub extension: String,
    /// How to read.
    pub read: ReadOptions,
    /// How to write.
    pub write: WriteOptions,
    /// A remeshed model fails if its p99 distance is more than this.
    pub fail_above: Option<Length>,
}

/// Hashes text as it is written, since options may hold a whole picture.
struct TextHasher(DefaultHasher);

impl Write for TextHasher {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

impl FolderJob {
    /// `job` with the usual extension, reading and writing.
    pub fn new(job: Job) -> Self {
        let extension = job.usual_extension().to_owned();
        Self {
            job,
            extension,
            read: ReadOptions::default(),
            write: WriteOptions::default(),
            fail_above: None,
        }
    }

    /// Refuses what would be wrong for every file.
    pub fn check(&self, runtime: &Runtime) -> Result<(), Error> {
        let name = format!("name.{}", self.extension);
        let (name, is_remesh) = (Path::new(&name), matches!(self.job, Job::Remesh { .. }));
        let is_mesh = Format::of(name).is_some_and(|format| format != Format::Fbx);
        let (is_known, cause) = match self.job {
            Job::Remesh { .. } => (is_mesh, "must be glb, gltf, obj, ply or stl"),
            Job::Render(_) => (PictureFormat::of(name).is_ok(), "must be png or exr"),
            _ => (
                is_mesh || VoxelFormat::of(name).is_some(),
                "must be glb, gltf, obj, ply, stl, svo, vox or binvox",
            ),
        };
        Error::first_failed([
            ("format", is_known && self.extension.bytes().all(|byte| byte.is_ascii_alphabetic()), cause),
            ("fail-above", is_remesh || self.fail_above.is_none(), "is only for remesh"),
        ])?;
        match &self.job {
            Job::Remesh { options, lods, .. } if lods.is_empty() => options.start(runtime),
            Job::Remesh { options, lods, .. } => {
                options.check_lods(lods).and_then(|()| options.start(runtime))
            }
            Job::Convert => Ok(()),
            Job::Render(options) => options.start(runtime),
            Job::Voxelize(options, _) => options.check(),
        }
    }

    /// A digest of the options, the seed and this version. Equal keys give results that agree on any device.
    pub fn key(&self, runtime: &Runtime) -> String {
        let (mut hasher, Self { job, extension, read, write, .. }) = (TextHasher(DefaultHasher::new()), self);
        let all = (env!("CARGO_PKG_VERSION"), job, extension, read, write, runtime.seed);
        write!(hasher, "{all:?}").expect("hashing cannot fail");
        format!("{:016x}", hasher.0.finish())
    }

    /// Why the result of `row` is too poor to keep, if it is.
    pub fn objection(&self, row: &Row) -> Option<String> {
        let (found, limit, unit) = match self.fail_above? {
            Length::Units(limit) => (row.p99_distance?, limit, ""),
            Length::Percent(limit) => (row.p99_percent?, limit, "%"),
        };
        let input = &row.input;
        (found > limit).then(|| {
            format!(
                "{input}: the p99 distance is {}{unit}, above --fail-above {limit}{unit}; raise --triangles",
                found as f32
            )
        })
    }

    /// About the most memory that reading the model at `input` takes.
    pub(super) fn memory_to_read(input: &Path) -> u64 {
        LEAST_MEMORY + Stamp::of(Path::new(""), input).bytes.saturating_mul(MEMORY_A_FILE_BYTE)
    }

    /// About the most memory that the job takes for the model at `input`, which this may read.
    pub fn memory_needed(&self, input: &Path) -> u64 {
        let (own, a_triangle) = match &self.job {
            Job::Convert => return Self::memory_to_read(input),
            Job::Remesh { options, .. } => {
                let grid = u64::from(options.resolution.unwrap_or(384)).pow(2);
                (grid * 600 + u64::from(options.paint.texture).pow(2) * 32, 450)
            }
            Job::Render(options) => (options.picture_memory(), 330),
            Job::Voxelize(options, _) => (u64::from(options.resolution.unwrap_or(256)).pow(2) * 150, 300),
        };
        let scene = Error::catch_panic(|| Ok(read_world(input, &self.read)?.scene)).unwrap_or_default();
        let headers = scene.images.iter().filter_map(|image| image_header(image).ok());
        let texels: u64 = headers.map(|header| u64::from(header.width) * u64::from(header.height)).sum();
        let model = scene.triangle_count().saturating_mul(a_triangle).saturating_add(texels * 10);
        own.saturating_add(Self::memory_to_read(input).max(model.saturating_add(LEAST_MEMORY)))
    }

    /// Runs the job on one file, and measures the result. Any failure, even a panic, is told by the row, whose
    /// `output`, `key` and `wrote` are left to the caller.
    ///
    /// A result that [`fail_above`](Self::fail_above) rejects stays where it is, so give each a folder of its own.
    pub fn run_on(&self, input: &Path, output: &Path, runtime: &Runtime) -> Row {
        let (start, stamp) = (Instant::now(), |path: &Path| Stamp::of(Path::new(""), &resolved(path)));
        let mut row =
            Row { input: input.to_string_lossy().into_owned(), read: vec![stamp(input)], ..Row::default() };
        let result = Error::catch_panic(|| {
            let written = self.write(input, output, runtime)?;
            for other in written.inputs.iter().map(|path| stamp(path)) {
                if row.read.iter().all(|known| known.path != other.path) {
                    row.read.push(other);
                }
            }
            if self.read.textures == Textures::IfFound && !written.warnings.is_empty() {
                row.lacks = formats::missing_references(input, &self.read.asset_roots);
            }
            row.missed_texels = written.report["missed_texels"].as_u64();
            row.report = json(&written);
            if matches!(self.job, Job::Remesh { .. }) {
                let source =
                    formats::read(input, &ReadOptions { textures: Textures::IfFound, ..self.read.clone() })?;
                let (distance, size) = p99_distance(source, formats::read(output, &ReadOptions::default())?)?;
                (row.p99_distance, row.p99_percent) = (Some(distance), Some(100.0 * distance / size));
            }
            Ok(())
        });
        match result.err().map(|error| error.to_string()).or_else(|| self.objection(&row)) {
            Some(error) => row.fail(error),
            None => row.status = Status::Done,
        }
        Row { seconds: (start.elapsed().as_secs_f64() * 1e4).round() / 1e4, ..row }
    }

    fn write(
        &self,
        input: &Path,
        output: &Path,
        runtime: &Runtime,
    ) -> Result<Written<serde_json::Value>, Error> {
        fn plain(written: Written<impl Serialize>) -> Written<serde_json::Value> {
            let Written { report, files, bytes, warnings, seconds, inputs } = written;
            Written { report: json(&report), files, bytes, warnings, seconds, inputs }
        }
        let (read, write) = (self.read.clone(), self.write.clone());
        let files = Files { output: output.to_owned(), read, write, ..Files::default() };
        match &self.job {
            Job::Remesh { options, lods, .. } if lods.is_empty() => {
                files.remesh(Some(input), options, runtime).map(plain)
            }
            Job::Remesh { options, lods, together } => {
                files.remesh_lods(Some(input), options, lods, *together, runtime).map(plain)
            }
            Job::Convert if holds_voxels(input) || VoxelFormat::of(output).is_some() => {
                files.convert_voxels(input, runtime).map(plain)
            }
            Job::Convert => files.convert(input).map(plain),
            Job::Render(options) => files.render(input, options, runtime).map(plain),
            Job::Voxelize(options, precision) => {
                files.voxelize(VoxelInput::File(input), options, *precision, runtime).map(plain)
            }
        }
    }
}

/// By way of text, so that an `f32` keeps its short form.
fn json(report: &impl Serialize) -> serde_json::Value {
    serde_json::to_string(report)
        .and_then(|text| serde_json::from_str(&text))
        .expect("reports are plain data")
}
