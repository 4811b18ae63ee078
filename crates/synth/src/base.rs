//! Finds a small solution that repeats, from which a grid of any size can start.

use meshkiln_geometry::Cells;

use crate::solve::Job;
use crate::solver::Search;
use crate::window::Window;
use crate::{Label, OPEN, Problem, mix_seed};

const PERIODS: [usize; 22] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 24, 30, 32, 48];

impl Job<'_> {
    /// A solution that wraps along the `repeating` axes, with periods that divide the sides of the grid where
    /// that wraps, and is as large as the grid along the others.
    pub fn find_base(&mut self, problem: &Problem, repeating: [bool; 3]) -> Option<Cells<Label>> {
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
        let mut search = Search::new(problem.rules, self.options);
        sizes.into_iter().find_map(|size| {
            let small = problem.resized(size, [0, 1, 2].map(|axis| repeating[axis] || problem.periodic[axis]));
            let (window, seed) = (Window::whole(&small), mix_seed(self.options.seed, [size[0] as u64]));
            let mut base = Cells::from_fn(size, |_| OPEN);
            let steps = (self.steps_left() / 4).min(100_000 + 2000 * window.cells() as u64);
            let labels = search.fill(&small, window, &base, seed, steps, |_, _| ());
            self.report.add_work(&search);
            window.swap(&mut base, &mut labels?);
            Some(base)
        })
    }
}
