//! Modifying in blocks: a valid grid stays valid while each block is solved anew within its surroundings.
//!
//! Merrell sweeps one block along in half steps. We make the same blocks in passes, each shifted by half a
//! block from the last. A line of fixed cells parts the blocks of one pass, so they can run in parallel.

use std::ops::Range;

use meshkiln_geometry::{Cells, positions};
use rayon::prelude::*;

use crate::solve::Job;
use crate::solver::Search;
use crate::window::Window;
use crate::{Error, Label, Problem, Report, mix_seed};

/// Steps for each of a block's cells before it is split.
const STEPS_PER_CELL: u64 = 400;

/// Cells that are solved between reports of progress.
const BATCH: usize = 1 << 20;

/// The blocks of one pass, as their spans along each axis.
pub(crate) type Pass = [Vec<Range<i64>>; 3];

/// For each pass, whether its blocks are shifted along each axis.
pub(crate) fn shifts(is_cut: [bool; 3]) -> Vec<[bool; 3]> {
    positions(is_cut.map(|cut| 0..1 + usize::from(cut))).map(|shift| shift.map(|half| half == 1)).collect()
}

/// Those spans of an endless row of blocks that touch `wanted`.
pub(crate) fn spans_over(wanted: &Range<i64>, block: usize, shifted: bool) -> Vec<Range<i64>> {
    let pitch = block as i64 + 1;
    let shift = i64::from(shifted) * (pitch / 2);
    let first = (wanted.start - shift + 1).div_euclid(pitch) * pitch + shift;
    (first..wanted.end).step_by(block + 1).map(|start| start..start + pitch - 1).collect()
}

/// The spans along one axis of a grid.
pub(crate) fn spans_within(problem: &Problem, axis: usize, block: usize, shifted: bool) -> Vec<Range<i64>> {
    let side = problem.size[axis] as i64;
    if block >= problem.size[axis] {
        std::iter::once(0..side).collect()
    } else if problem.periodic[axis] {
        let count = problem.size[axis].div_ceil(block + 1) as i64;
        let cut = |index: i64| index * side / count + i64::from(shifted) * (side / count / 2).max(1);
        (0..count).map(|index| cut(index)..cut(index + 1) - 1).filter(|span| !span.is_empty()).collect()
    } else {
        let spans = spans_over(&(0..side), block, shifted).into_iter();
        spans.map(|span| span.start.max(0)..span.end.min(side)).collect()
    }
}

impl Job<'_> {
    pub fn modify_all(
        &mut self,
        problem: &Problem,
        grid: &mut Cells<Label>,
        block: [usize; 3],
    ) -> Result<(), Error> {
        let shifts = shifts([0, 1, 2].map(|axis| block[axis] < problem.size[axis])).into_iter();
        let pass =
            |shift: [bool; 3]| [0, 1, 2].map(|axis| spans_within(problem, axis, block[axis], shift[axis]));
        self.modify(problem, grid, [0; 3], &Vec::from_iter(shifts.map(pass)))
    }

    /// Runs `passes` over a grid that starts at `origin`. A block's seed depends on its pass and place alone.
    pub fn modify(
        &mut self,
        problem: &Problem,
        grid: &mut Cells<Label>,
        origin: [i64; 3],
        passes: &[Pass],
    ) -> Result<(), Error> {
        let options = self.options;
        let new_search = || Search::new(problem.rules, options);
        for (number, pass) in passes.iter().enumerate() {
            let block = |index: [usize; 3]| {
                let spans = [0, 1, 2].map(|axis| &pass[axis][index[axis]]);
                let start =
                    [0, 1, 2].map(|axis| (spans[axis].start - origin[axis]) as usize % problem.size[axis]);
                let window = Window::new(problem, start, spans.map(|span| (span.end - span.start) as usize));
                (
                    window,
                    mix_seed(mix_seed(options.seed, [number as u64]), spans.map(|span| span.start as u64)),
                )
            };
            let blocks = Vec::from_iter(positions(pass.each_ref().map(|spans| 0..spans.len())).map(block));
            let largest = blocks.iter().map(|(window, _)| window.cells()).max().unwrap_or(1);
            let batch = if self.film.is_running() { blocks.len() / 32 } else { BATCH / largest }.max(1);
            for (index, blocks_now) in blocks.chunks(batch).enumerate() {
                self.film.offer(|| grid.clone());
                let done = number as f32 + (index * batch) as f32 / blocks.len() as f32;
                self.progress.report("blocks", done / passes.len() as f32)?;
                let solve = |search: &mut Search, &(window, seed): &(Window, u64)| {
                    let mut work = Report::default();
                    (solve_block(search, problem, window, grid, seed, &mut work), work)
                };
                let solved: Vec<_> = blocks_now.par_iter().map_init(new_search, solve).collect();
                for (&(window, seed), (labels, work)) in blocks_now.iter().zip(solved) {
                    self.report.blocks += 1;
                    self.report.steps += work.steps;
                    self.report.contradictions += work.contradictions;
                    match labels {
                        Some(mut labels) => window.swap(grid, &mut labels),
                        None => {
                            self.report.split_blocks += 1;
                            split(&mut new_search(), problem, window, grid, seed, &mut self.report);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn solve_block(
    search: &mut Search,
    problem: &Problem,
    window: Window,
    grid: &Cells<Label>,
    seed: u64,
    report: &mut Report,
) -> Option<Vec<Label>> {
    let steps = STEPS_PER_CELL * window.cells() as u64 + 10_000;
    let labels = search.fill(problem, window, grid, seed, steps, |_, _| ());
    report.add_work(search);
    labels
}

/// Solves the halves of a block that was too hard, so that it does not stay as it was.
fn split(
    search: &mut Search,
    problem: &Problem,
    window: Window,
    grid: &mut Cells<Label>,
    seed: u64,
    report: &mut Report,
) {
    let axis = (0..3).rev().max_by_key(|&axis| window.size[axis]).unwrap_or(0);
    let (side, middle) = (window.size[axis], window.size[axis] / 2);
    for half in [0..middle, middle..side].into_iter().filter(|half| !half.is_empty()) {
        let (mut start, mut size) = ([0; 3], window.size);
        (start[axis], size[axis]) = (half.start, half.len());
        let (part, seed) =
            (Window::new(problem, window.global(start), size), mix_seed(seed, [half.end as u64]));
        match solve_block(search, problem, part, grid, seed, report) {
            Some(mut labels) => part.swap(grid, &mut labels),
            None if part.cells() <= 1 => {}
            None => split(search, problem, part, grid, seed, report),
        }
    }
}
