//! Finds a small solution that repeats, from which a grid of any size can start.
//!
//! Some such solutions are traps: open water that no island may enter, say, so that no block can change
//! much. Several are therefore found, and the one in which a trial block comes out most varied is taken.

use meshkiln_geometry::{Cancelled, Cells};
use rustc_hash::FxHashSet;

use crate::blocks::solve_block;
use crate::solve::Job;
use crate::solver::Search;
use crate::window::Window;
use crate::{Label, OPEN, Problem, mix_seed};

const PERIODS: [usize; 22] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 24, 30, 32, 48];

/// Searches at each period, and periods with a solution that are compared at most.
const TRIES: u64 = 24;
const MOST_PERIODS: usize = 3;

/// The longest side of a trial block.
const TRIAL: usize = 32;

impl Job<'_> {
    /// A solution that wraps along the `repeating` axes, with periods that divide the sides of the grid where
    /// that wraps, and is as large as the grid along the others.
    pub fn find_base(
        &mut self,
        problem: &Problem,
        repeating: [bool; 3],
        block: [usize; 3],
    ) -> Result<Option<Cells<Label>>, Cancelled> {
        let mut search = Search::new(problem.rules, self.options);
        let (mut best, mut periods) = (None, 0);
        for size in sizes(problem, repeating) {
            let small =
                problem.resized(size, [0, 1, 2].map(|axis| repeating[axis] || problem.periodic[axis]));
            let (window, mut tried) = (Window::whole(&small), Vec::new());
            for attempt in 0..TRIES {
                self.progress.report("solve", 0.0)?;
                let seed = mix_seed(self.options.seed, [size[0] as u64, attempt]);
                let mut base = Cells::from_fn(size, |_| OPEN);
                let steps = (self.steps_left() / 4).min(100_000 + 2000 * window.cells() as u64);
                let labels = search.fill(&small, window, &base, seed, steps, |_, _| ());
                self.report.add_work(&search);
                let Some(mut labels) = labels else { break };
                window.swap(&mut base, &mut labels);
                if !tried.contains(&base) {
                    let variety = self.variety(&mut search, problem, repeating, block, &base);
                    if best.as_ref().is_none_or(|(most, _)| variety > *most) {
                        best = Some((variety, base.clone()));
                    }
                    tried.push(base);
                }
            }
            periods += usize::from(!tried.is_empty());
            if periods == MOST_PERIODS
                || best.as_ref().is_some_and(|(most, _)| 2 * most >= problem.rules.labels())
            {
                break;
            }
        }
        Ok(best.map(|(_, base)| base))
    }

    /// How many labels come into cells that change when one block amid `base` is modified.
    fn variety(
        &mut self,
        search: &mut Search,
        problem: &Problem,
        repeating: [bool; 3],
        block: [usize; 3],
        base: &Cells<Label>,
    ) -> usize {
        let inner =
            [0, 1, 2].map(|axis| if repeating[axis] { block[axis].min(TRIAL) } else { base.size[axis] });
        let outer = [0, 1, 2].map(|axis| inner[axis] + 2 * usize::from(repeating[axis]));
        let trial = problem.resized(outer, [0, 1, 2].map(|axis| problem.periodic[axis] && !repeating[axis]));
        let grid = Cells::from_fn(outer, |cell| *base.wrapped(cell));
        let (window, mut new) =
            (Window::new(&trial, repeating.map(usize::from), inner), FxHashSet::default());
        if let Some(labels) = solve_block(search, &trial, window, &grid, self.options.seed, &mut self.report)
        {
            window.visit(|local, cell| {
                new.extend(Some(labels[window.number(local)]).filter(|&it| it != grid[cell]))
            });
        }
        new.len()
    }
}

fn sizes(problem: &Problem, repeating: [bool; 3]) -> Vec<[usize; 3]> {
    let mut sizes = Vec::new();
    for period in PERIODS {
        let size = [0, 1, 2].map(|axis| match problem.size[axis] {
            side if !repeating[axis] => side,
            side if problem.periodic[axis] => {
                (1..=period).rfind(|&part| side.is_multiple_of(part)).unwrap_or(1)
            }
            _ => period,
        });
        sizes.extend(Some(size).filter(|size| repeating.contains(&true) && !sizes.contains(size)));
    }
    sizes
}
