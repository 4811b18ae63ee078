//! From a problem to a checked solution.

use meshkiln_geometry::{Cells, Progress};

use crate::film::{Film, Watcher};
use crate::solver::{Outcome, Search};
use crate::window::Window;
use crate::{Conflict, Error, Label, OPEN, Order, Problem, Propagator, Rules, mix_seed};

/// Steps between looks at how the search is getting on.
const STRETCH: u64 = 1 << 22;

/// A search has stalled when it falls this many steps behind the pace of [`STEPS_PER_CELL`].
const STALL: u64 = 8 * STRETCH;

const STEPS_PER_CELL: u64 = 1000;

/// A grid whose search would take more bytes than this is made in blocks.
const MOST_BYTES: usize = 800 << 20;

/// How to solve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Decides every random choice.
    pub seed: u64,
    /// The order in which cells are decided.
    pub order: Order,
    /// The faster one for the rules if absent.
    pub propagator: Option<Propagator>,
    /// Modify in blocks of this size. If absent, blocks are used only when solving the grid as a whole stalls
    /// or would take too much memory.
    pub block: Option<[usize; 3]>,
    /// The steps after which to give up, each one revision of a cell's neighbours; 100 million and 1,000 for
    /// each cell if absent. Modifying a valid grid in blocks cannot fail, and is not limited.
    pub effort: Option<u64>,
    /// How many snapshots of the solve to keep at most.
    pub frames: usize,
    /// Fail with [`Error::NoBase`] where a grid that was to be made in blocks would have to be solved as a whole.
    pub blocks_only: bool,
}

impl Options {
    pub(crate) fn propagator_for(&self, rules: &Rules) -> Propagator {
        self.propagator.unwrap_or(Propagator::best_for(rules))
    }

    fn search_bytes(&self, rules: &Rules, size: [usize; 3]) -> usize {
        size.iter().product::<usize>() * self.propagator_for(rules).bytes_per_cell(rules, self.order)
    }

    /// The block to use from the start, if any.
    fn block_for(&self, problem: &Problem) -> Option<[usize; 3]> {
        let is_large = self.search_bytes(problem.rules, problem.size) > MOST_BYTES;
        let block = self.block.or(is_large.then(|| default_block(problem)));
        block.filter(|block| (0..3).any(|axis| block[axis] < problem.size[axis]))
    }
}

pub(crate) fn default_block(problem: &Problem) -> [usize; 3] {
    if problem.size[2] == 1 { [32, 32, 1] } else { [16, 16, 32] }
}

/// Along which axes a small solution can be repeated to fill the grid.
fn repeating_axes(problem: &Problem) -> [bool; 3] {
    [0, 1, 2].map(|axis| !problem.varies_along(axis) && problem.size[axis] > 1)
}

/// About how many bytes [`solve`] takes.
pub fn memory_needed(problem: &Problem, options: &Options) -> u64 {
    let searches = match options.block_for(problem).filter(|_| repeating_axes(problem)[..2].contains(&true)) {
        Some(block) => {
            let block = [0, 1, 2].map(|axis| block[axis].min(problem.size[axis]));
            options.search_bytes(problem.rules, block) * rayon::current_num_threads()
        }
        None => options.search_bytes(problem.rules, problem.size),
    };
    let per_cell = 4 + 2 * options.frames + if problem.path.is_some() { 32 } else { 0 };
    (searches + problem.cells() * per_cell) as u64
}

/// How many bytes more it takes if the blocks find nothing to start from, and the grid is solved as a whole.
pub fn memory_without_base(problem: &Problem, options: &Options) -> u64 {
    options.block_for(problem).map_or(0, |_| options.search_bytes(problem.rules, problem.size) as u64)
}

/// What solving took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Revisions of a cell's neighbours.
    pub steps: u64,
    /// Contradictions that were repaired.
    pub contradictions: u64,
    /// Blocks that were modified.
    pub blocks: u64,
    /// Those of them that were too hard as a whole, and were modified in parts.
    pub split_blocks: u64,
}

impl Report {
    pub(crate) fn add_work(&mut self, search: &Search) {
        self.steps += search.steps();
        self.contradictions += search.contradictions();
    }
}

/// A grid that satisfies a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The label of each cell.
    pub labels: Cells<Label>,
    /// Snapshots of the solve, with [`OPEN`] in undecided cells.
    pub frames: Vec<Cells<Label>>,
    /// What it took.
    pub report: Report,
}

/// Fills the problem's grid, or says whether that is impossible or was given up.
pub fn solve(problem: &Problem, options: &Options, progress: &Progress) -> Result<Solution, Error> {
    solve_watched(problem, options, progress, &|_| ())
}

/// [`solve`], showing `watcher` each of [`Options::frames`] as it is taken.
pub fn solve_watched(
    problem: &Problem,
    options: &Options,
    progress: &Progress,
    watcher: Watcher,
) -> Result<Solution, Error> {
    let mut job = Job::new(problem, options, progress)?;
    job.film.watcher = Some(watcher);
    let problem = &*problem.without_banned_labels();
    let block = options.block_for(problem);
    let (mut grid, block) = match block.map_or(Ok(None), |block| job.repeated_base(problem, block))? {
        Some(grid) => (grid, block),
        None if block.is_some() && options.blocks_only => return Err(Error::NoBase),
        None => job.grow(problem, block)?,
    };
    if let Some(block) = block {
        let left = job.steps_left();
        job.modify_all(problem, &mut grid, block)?;
        job.effort = job.report.steps.saturating_add(left);
    }
    job.meet_goals(problem, &mut grid)?;
    job.finish(problem, grid)
}

/// What the stages of one solve share.
pub(crate) struct Job<'a> {
    pub options: &'a Options,
    pub progress: &'a Progress,
    pub report: Report,
    pub film: Film<'a>,
    effort: u64,
}

impl<'a> Job<'a> {
    pub fn new(problem: &Problem, options: &'a Options, progress: &'a Progress) -> Result<Self, Error> {
        if options.block.is_some_and(|block| block.contains(&0)) {
            return Err(Error::Unsuitable("a block needs at least one cell"));
        }
        let effort = options.effort.unwrap_or(100_000_000 + STEPS_PER_CELL * problem.cells() as u64);
        Ok(Self { options, progress, report: Report::default(), film: Film::new(options.frames), effort })
    }

    pub fn steps_left(&self) -> u64 {
        self.effort.saturating_sub(self.report.steps)
    }

    pub fn finish(self, problem: &Problem, labels: Cells<Label>) -> Result<Solution, Error> {
        problem.check(&labels).map_err(Error::Invalid)?;
        Ok(Solution { frames: self.film.finish(&labels), labels, report: self.report })
    }

    fn repeated_base(&mut self, problem: &Problem, block: [usize; 3]) -> Result<Option<Cells<Label>>, Error> {
        let base = self.find_base(problem, repeating_axes(problem), block)?;
        Ok(base.map(|base| Cells::from_fn(problem.size, |cell| *base.wrapped(cell))))
    }

    /// Solves the grid as a whole, and returns it with the block in which it is still to be modified.
    fn grow(
        &mut self,
        problem: &Problem,
        block: Option<[usize; 3]>,
    ) -> Result<(Cells<Label>, Option<[usize; 3]>), Error> {
        let (window, mut search) = (Window::whole(problem), Search::new(problem.rules, self.options));
        let snapshot = |search: &Search| {
            let mut grid = Cells { size: problem.size, values: vec![OPEN; problem.cells()] };
            window.swap(&mut grid, &mut search.labels());
            grid
        };
        if !search.start(problem, window, &Cells::default(), mix_seed(self.options.seed, []), |_, _| ()) {
            return Err(Error::Impossible(search.conflict));
        }
        problem.refute_goals(&window, &search).map_err(Error::Impossible)?;
        // The film's pauses fall between the looks at the pace, and so change nothing.
        let pause = if self.film.is_running() { 1 + problem.cells() as u64 / 64 } else { STRETCH };
        let (mut next_look, mut furthest, mut lag, mut may_use_base) =
            (search.steps(), 0, 0, block.is_none());
        loop {
            if search.steps() >= next_look {
                let gain = search.settled().saturating_sub(furthest);
                (furthest, next_look) = (furthest + gain, search.steps() + STRETCH);
                lag = (lag + STRETCH).saturating_sub(gain as u64 * STEPS_PER_CELL);
                self.progress.report("solve", furthest as f32 / problem.cells() as f32)?;
            }
            if lag > STALL
                && std::mem::take(&mut may_use_base)
                && let Some(grid) = self.repeated_base(problem, default_block(problem))?
            {
                self.report.add_work(&search);
                return Ok((grid, Some(default_block(problem))));
            }
            self.film.offer(|| snapshot(&search));
            match search.run(self.steps_left().min(next_look).min(search.steps() + pause)) {
                Outcome::Solved => break,
                Outcome::Impossible => return Err(Error::Impossible(search.conflict)),
                Outcome::Paused if search.steps() < self.steps_left() => {}
                Outcome::Paused => {
                    self.report.add_work(&search);
                    return Err(self.give_up(search.conflict));
                }
            }
        }
        self.report.add_work(&search);
        Ok((snapshot(&search), block))
    }

    pub fn give_up(&self, conflict: Conflict) -> Error {
        Error::GaveUp { steps: self.report.steps, conflict }
    }
}
