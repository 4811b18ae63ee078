//! Runs one example from file to file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use meshkiln_formats::synthesis::{NamedCells, Target, extension, object_names, read_grid, read_model};
use meshkiln_formats::vox::Voxels;
use meshkiln_formats::{Format, ReadOptions, WriteOptions, WriteReport};
use meshkiln_geometry::{Cells, Progress};
use serde::Serialize;

use super::example::{MOST_CELLS, colour_name, numbered, picture_cells, voxel_cells};
use super::keep::listed;
use super::kit::Kit;
use super::look::Look;
use super::{Example, ExampleOptions, Failure, Request, Synthesis};
use crate::memory::{Held, Memory};
use crate::{Error, Seconds, Written};

/// The most frames of an animation.
const FRAMES: usize = 96;
/// The cells of all the frames that are taken only to be watched.
const WATCHED_CELLS: usize = 1 << 25;

/// How far apart Merrell's loaders put cells.
const MODEL_CELL: f64 = 10.0;

/// The files that go with an example. Outputs are checked before any work is done, and never replace an input.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Where to write the one result, each in the format that its extension names.
    pub outputs: Vec<PathBuf>,
    /// Where to write an animated PNG of the solve.
    pub animation: Option<PathBuf>,
    /// A scene with a node for each `$Name` of a `.txt` example.
    pub tiles: Option<PathBuf>,
    /// A partly drawn picture, model, voxel file or label grid, for [`Request::drawn`].
    pub complete: Option<PathBuf>,
    /// A file of the same kinds, for [`Request::base`].
    pub base: Option<PathBuf>,
    /// How to read scenes.
    pub read: ReadOptions,
    /// How to write them.
    pub write: WriteOptions,
    /// What takes the place of files, if anything does. The animation is always written.
    pub memory: Memory,
}

/// What was made. For a job file, each count is the sum over its outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// Results.
    pub outputs: u64,
    /// Their pixels or cells.
    pub cells: u64,
    /// Patterns, tile variants or pieces in the example.
    pub labels: u64,
    /// Those that the result uses.
    pub labels_used: u64,
    /// The steps that were taken, as the effort counts them.
    pub steps: u64,
    /// Contradictions that were repaired.
    pub contradictions: u64,
    /// Blocks that were modified.
    pub blocks: u64,
    /// Those of them that were too hard as a whole, and were modified in parts.
    pub split_blocks: u64,
}

impl Report {
    pub(super) fn add(&mut self, example: &Example, result: &Synthesis) {
        self.outputs += 1;
        self.cells += result.cells.values.len() as u64;
        self.labels += example.labels() as u64;
        self.labels_used += result.labels_used as u64;
        self.steps += result.work.steps;
        self.contradictions += result.work.contradictions;
        self.blocks += result.work.blocks;
        self.split_blocks += result.work.split_blocks;
    }
}

impl Files {
    /// [`Example::synthesise`] on the example at `input`.
    pub fn synthesise(
        &self,
        input: &Path,
        options: &ExampleOptions,
        mut request: Request,
        progress: &Progress,
    ) -> Result<Written<Report>, Error> {
        let (start, mut seconds, mut write) = (Instant::now(), Seconds::default(), self.write.clone());
        let mut example = Example::read_in(&self.memory, input, options, &self.read)?;
        let kit = self.tiles.as_ref().map(|path| self.kit(path, &mut example, options.cell)).transpose()?;
        let read_drawing = |path| read_drawing(path, &self.memory);
        request.drawn = self.complete.as_deref().map(read_drawing).transpose()?.or(request.drawn);
        request.base = self.base.as_deref().map(read_drawing).transpose()?.or(request.base);
        seconds.add("read", start.elapsed().as_secs_f64());
        write.inputs.extend(example.files.iter().chain(&self.complete).chain(&self.base).cloned());
        if let Some(path) = &self.animation {
            if !["png", "apng"].contains(&&*extension(path)) || self.outputs.contains(path) {
                return Err(Error::option("animation", "is an animated PNG; give it a .png file of its own"));
            }
            request.solver.frames = FRAMES;
        }
        let outputs = if self.memory.keeps() { &[] } else { &self.outputs[..] };
        for path in outputs.iter().chain(&self.animation) {
            example.check_output(path, example.output_size(&request), &write)?;
        }

        if self.memory.watcher.is_some() && self.animation.is_none() {
            let cells = example.output_size(&request).into_iter().fold(1, usize::saturating_mul);
            request.solver.frames = (WATCHED_CELLS / cells.max(1)).clamp(2, FRAMES);
        }
        let show =
            |cells: &Cells<u32>| self.memory.watcher.iter().for_each(|watcher| watcher.0(&example, cells));
        let result = seconds.time("solve", || example.synthesise_watched(&request, progress, &show));
        let result = result.map_err(|error| Failure::in_file(input, error))?;
        show(&result.cells);
        let WriteReport { files, bytes, .. } = seconds.time("write", || {
            let outputs = outputs.iter().map(|path| example.save(path, &result.cells, kit.as_ref(), &write));
            let animate =
                |path| example.save_animation(Target { path, inputs: &write.inputs }, &result.frames);
            outputs.chain(self.animation.as_deref().map(animate)).sum::<Result<_, Error>>()
        })?;
        if self.memory.keeps() {
            example.keep(input, &result.cells, kit.as_ref(), (&self.memory, &write))?;
        }
        let mut report = Report::default();
        report.add(&example, &result);
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written { report, files, bytes, warnings: example.warnings, seconds, inputs: write.inputs })
    }

    fn kit(&self, path: &Path, example: &mut Example, cell: Option<[f64; 3]>) -> Result<Kit, Error> {
        let has_mesh_output = self.outputs.iter().any(|output| Format::of(output).is_some());
        let (Look::Model { numbers, objects, .. }, true) = (&example.look, has_mesh_output) else {
            return Err(Error::option("tiles", "needs a .txt example, and an output such as .glb"));
        };
        let (scene, groups) = (self.memory.read(path, &self.read)?, object_names(objects));
        let names = Vec::from_iter(
            numbers.iter().map(|&number| groups.get(number as usize).cloned().unwrap_or_default()),
        );
        example.files.extend(scene.source.files.clone());
        example.warnings.extend(scene.source.warnings.clone());
        let kit = Kit::of_names(scene, &names, cell.unwrap_or([MODEL_CELL; 3]));
        let (kit, warning) = kit.map_err(|error| Failure::in_file(path, error))?;
        example.warnings.extend(warning);
        Ok(kit)
    }
}

/// Reads a grid in which clear pixels, empty voxels, `?` and `null` are undecided.
fn read_drawing(path: &Path, memory: &Memory) -> Result<NamedCells, Error> {
    let of_voxels = |voxels: Voxels| {
        voxel_cells(&voxels)
            .map(|cells| named(&cells, colour_name))
            .map_err(|error| Failure::in_file(path, error))
    };
    Ok(match (memory.get(path), &*extension(path)) {
        (Some(Held::Labels(labels)), _) => named(&labels.cells, |number| labels.name(number)),
        (Some(Held::Voxels(tree)), _) => of_voxels(listed(tree)?)?,
        (_, "json") => read_grid(path)?,
        (_, "txt") => named(&read_model(path)?.0, |number| number.to_string()),
        (_, "vox" | "svo" | "binvox") => of_voxels(Voxels::read(path, MOST_CELLS)?)?,
        _ => named(
            &picture_cells(&memory.read_pixels(path)?).map(|&colour| (colour[3] > 0).then_some(colour)),
            colour_name,
        ),
    })
}

fn named<T: Ord + Copy>(cells: &Cells<Option<T>>, name: impl Fn(T) -> String) -> NamedCells {
    let (items, numbers) = numbered(cells);
    let cells = numbers.map(|&number| items[number as usize].map(|_| number));
    NamedCells { names: items.into_iter().map(|item| item.map(&name).unwrap_or_default()).collect(), cells }
}
