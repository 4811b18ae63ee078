//! What is asked of an example, and the values that come of it.

use std::ops::RangeInclusive;

use meshkiln_formats::synthesis::{Ground, NamedCells};
use meshkiln_geometry::{Cells, Progress};
use meshkiln_synth::{self as synth, Label, OPEN, Options, Problem, Solution};

use super::Example;
use super::problem::Layout;
use crate::Error;
use crate::capacity::check_memory;

/// An edge of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    /// Where x is least.
    Left,
    /// Where x is greatest.
    Right,
    /// Where y is least in 3D, and the last row in 2D.
    Front,
    /// Where y is greatest in 3D, and the first row in 2D.
    Back,
    /// The lowest layer, or in 2D the last row.
    Bottom,
    /// The highest layer, or in 2D the first row.
    Top,
}

/// What to make. Labels are named as in [`Example::names`], several being separated by commas.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Extents along x and y. If absent, those of `drawn`, or 48 for a picture and otherwise 24.
    pub size: Option<[usize; 2]>,
    /// The extent along z. If absent, that of `drawn` or of the example.
    pub layers: Option<usize>,
    /// Whether the output wraps in x and y.
    pub periodic: bool,
    /// Whether, and how, overlapping patterns stand on the ground.
    pub ground: Option<Ground>,
    /// Whether patterns that hang over the far edges must be valid too, as in Merrell's program.
    pub overhang: bool,
    /// Cells, and the labels that each may hold.
    pub pins: Vec<([usize; 3], String)>,
    /// Edges, and the labels that each may hold.
    pub borders: Vec<(Border, String)>,
    /// A partly filled grid to complete, which lies at the output's origin.
    pub drawn: Option<NamedCells>,
    /// Labels, and how many cells must hold one of them.
    pub counts: Vec<(String, RangeInclusive<usize>)>,
    /// The labels that a path runs through.
    pub path: Option<String>,
    /// Labels that must each occur and all be joined by the path. If empty, all of the path must be joined.
    pub path_ends: Vec<String>,
    /// The chunk of an endless world to make, counted in outputs from the origin.
    pub chunk: Option<[i32; 2]>,
    /// A periodic solution for the endless world to start from.
    pub base: Option<NamedCells>,
    /// The seed, and how to solve.
    pub solver: Options,
}

/// A valid output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Synthesis {
    /// Each cell's index into [`Example::names`].
    pub cells: Cells<u32>,
    /// Snapshots of the solve, in which an undecided cell has the index after the last.
    pub frames: Vec<Cells<u32>>,
    /// How many of the example's [labels](Example::labels) occur.
    pub labels_used: usize,
    /// What solving took.
    pub work: synth::Report,
}

impl Example {
    /// The extents of the output for `request`.
    pub fn output_size(&self, request: &Request) -> [usize; 3] {
        let side = if self.patterns.is_some() && self.height.is_none() { 48 } else { 24 };
        let [x, y, z] =
            request.drawn.as_ref().map_or([side, side, self.height.unwrap_or(1)], |it| it.cells.size);
        let [x, y] = request.size.unwrap_or([x, y]);
        [x, y, request.layers.unwrap_or(z)]
    }

    /// Makes an output, or says whether that is impossible or was given up, and where the rules conflict.
    pub fn synthesise(&self, request: &Request, progress: &Progress) -> Result<Synthesis, Error> {
        self.synthesise_watched(request, progress, &|_| ())
    }

    /// [`Example::synthesise`], showing `watcher` each of [`Synthesis::frames`] as it is taken, except for a chunk.
    pub(super) fn synthesise_watched(
        &self,
        request: &Request,
        progress: &Progress,
        watcher: &(dyn Fn(&Cells<u32>) + Sync),
    ) -> Result<Synthesis, Error> {
        let layout = Layout::new(
            self,
            request,
            self.output_size(request),
            [request.periodic, request.periodic, false],
        )?;
        let mut problem = layout.blank()?;
        let fits = |problem: &Problem| {
            let values = 4 * (2 + 2 * request.solver.frames) * layout.size.iter().product::<usize>();
            let needed = synth::memory_needed(problem, &request.solver) + values as u64;
            check_memory("size", needed)
        };
        // Constraints take memory themselves, and may also keep the grid from being made in blocks.
        fits(&problem)?;
        layout.add_edges(&mut problem)?;
        layout.add_wishes(&mut problem)?;
        fits(&problem)?;
        let values = |labels: &Cells<Label>| {
            Cells::from_fn(layout.size, |position| match layout.locate(position) {
                (cell, _) if labels[cell] == OPEN => self.names.len() as u32,
                (cell, offset) => self.value(labels[cell], offset),
            })
        };
        let show = |labels: &Cells<Label>| watcher(&values(labels));
        let room_for_whole = check_memory("size", synth::memory_without_base(&problem, &request.solver));
        let solver =
            Options { blocks_only: request.solver.blocks_only || room_for_whole.is_err(), ..request.solver };
        let solved = match (request.chunk, &request.base) {
            (None, None) => synth::solve_watched(&problem, &solver, progress, &show),
            (None, Some(_)) => return Err(Error::option("base", "is for an endless world; add --chunk")),
            (Some(chunk), base) => {
                let endless = [!problem.varies_along(0), !problem.varies_along(1), false];
                let base = base.as_ref().map(|base| self.base_labels(request, base, endless)).transpose()?;
                synth::solve_chunk(&problem, chunk, base.as_ref(), &request.solver, progress)
            }
        };
        if solved == Err(synth::Error::NoBase) {
            room_for_whole?;
        }
        let Solution { labels, frames, report } = solved.map_err(|error| self.explain(request, error))?;
        let mut is_used = vec![false; self.labels()];
        labels.values.iter().for_each(|&label| is_used[usize::from(label)] = true);
        let labels_used = is_used.into_iter().filter(|&used| used).count();
        Ok(Synthesis {
            cells: values(&labels),
            frames: frames.iter().map(values).collect(),
            labels_used,
            work: report,
        })
    }

    /// The labels that draw `base`, wrapping along the `endless` axes.
    fn base_labels(
        &self,
        request: &Request,
        base: &NamedCells,
        endless: [bool; 3],
    ) -> Result<Cells<Label>, Error> {
        let layout = Layout::new(self, request, base.cells.size, endless)?;
        let mut problem = layout.blank()?;
        layout.add_edges(&mut problem)?;
        layout.add_drawing(&mut problem, "base", base)?;
        let solved = synth::solve(
            &problem,
            &Options { seed: request.solver.seed, ..Options::default() },
            &Progress::none(),
        );
        let unfit = |error| {
            Error::option("base", format!("must be a solution that wraps: {}", self.explain(request, error)))
        };
        Ok(solved.map_err(unfit)?.labels)
    }
}
