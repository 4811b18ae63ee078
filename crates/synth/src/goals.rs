//! Counts and paths, which no pair of neighbours can tell to be met.
//!
//! A valid grid is brought to meet them by solving neighbourhoods anew, each with a nudge in the right
//! direction, and keeping those that leave it no further off: large neighbourhood search (Shaw, 1998).

use std::borrow::Cow;

use meshkiln_geometry::Cells;

use crate::Random;
use crate::labels::intersect;
use crate::path::Survey;
use crate::solve::Job;
use crate::solver::Search;
use crate::window::Window;
use crate::{Conflict, Error, Label, LabelSet, Problem, mix_seed};

/// How much likelier a nudge makes some labels.
const BIAS: f64 = 16.0;

/// Limits on how many cells hold any of some labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// The labels.
    pub labels: LabelSet,
    /// The fewest cells.
    pub least: usize,
    /// The most cells.
    pub most: usize,
}

impl Count {
    pub(crate) fn among(&self, labels: &[Label]) -> usize {
        labels.iter().filter(|&&label| self.labels.contains(label)).count()
    }

    /// By how many cells `found` is outside the limits.
    pub(crate) fn miss(&self, found: usize) -> usize {
        self.least.saturating_sub(found) + found.saturating_sub(self.most)
    }
}

impl Problem<'_> {
    fn others_than(&self, labels: &LabelSet) -> LabelSet {
        LabelSet::of(self.rules.labels(), |label| !labels.contains(label))
    }

    /// With each count of at most zero also as a restriction, which propagation can use.
    pub(crate) fn without_banned_labels(&self) -> Cow<'_, Self> {
        let mut problem = Cow::Borrowed(self);
        for count in self.counts.iter().filter(|count| count.most == 0) {
            problem.to_mut().restrict(self.size.map(|side| 0..side), &self.others_than(&count.labels));
        }
        problem
    }

    /// Fails if what a search of the whole grid starts from already rules out a count or the path.
    pub(crate) fn refute_goals(&self, window: &Window, search: &Search) -> Result<(), Conflict> {
        let cells_with = |labels: &LabelSet| search.initial_sets().filter(|set| labels.meets(set)).count();
        for (index, count) in self.counts.iter().enumerate() {
            let forced = self.cells() - cells_with(&self.others_than(&count.labels));
            if count.least.max(forced) > count.most.min(cells_with(&count.labels)) {
                return Err(Conflict::Count(index));
            }
        }
        let Some(path) = &self.path else { return Ok(()) };
        let sets = Vec::from_iter(search.initial_sets());
        path.refute(self, &Cells::from_fn(self.size, |cell| sets[window.number(cell)]))
    }
}

/// How far a grid is from the goals.
struct Standing {
    found: Vec<usize>,
    survey: Option<Survey>,
}

impl Standing {
    fn distance(&self, problem: &Problem) -> usize {
        let misses = problem.counts.iter().zip(&self.found).map(|(count, &found)| count.miss(found));
        misses.sum::<usize>() + self.survey.as_ref().map_or(0, |survey| survey.distance)
    }
}

/// What one step of the search asks for.
struct Nudge<'a> {
    cell: [usize; 3],
    /// What the cell must hold.
    labels: Cow<'a, LabelSet>,
    /// Whether those labels are favoured around it too.
    is_strong: bool,
    /// The goal that it serves.
    goal: Conflict,
}

impl Job<'_> {
    pub fn meet_goals(&mut self, problem: &Problem, grid: &mut Cells<Label>) -> Result<(), Error> {
        let survey = |grid: &Cells<Label>| problem.path.as_ref().map(|path| path.survey(problem, grid));
        let found = problem.counts.iter().map(|count| count.among(&grid.values)).collect();
        let mut standing = Standing { found, survey: survey(grid) };
        let first_distance = standing.distance(problem);
        if first_distance == 0 {
            return Ok(());
        }
        let mut search = Search::new(problem.rules, self.options);
        let mut random = Random(mix_seed(self.options.seed, [u64::MAX]));
        let mut fruitless = 0usize;
        while let Some(nudge) = nudge(problem, grid, &standing, &mut random) {
            let distance = standing.distance(problem);
            if self.steps_left() == 0 {
                return Err(self.give_up(nudge.goal));
            }
            self.progress.report("goals", 1.0 - distance as f32 / first_distance as f32)?;
            self.film.offer(|| grid.clone());
            fruitless += 1;
            // Wide neighbourhoods are tried as much more seldom as they cost more.
            let radius =
                (0..fruitless.trailing_zeros()).fold(1, |radius: usize, _| radius + radius.div_ceil(3));
            let window = Window::whole(problem).around(nudge.cell, radius);
            for (label, (weight, plain)) in search.weights.iter_mut().zip(&problem.rules.weights).enumerate()
            {
                *weight =
                    plain * if nudge.is_strong && nudge.labels.contains(label as Label) { BIAS } else { 1.0 };
            }
            let narrow = |cell, set: &mut [u64]| {
                if cell == nudge.cell {
                    intersect(set, &nudge.labels.0);
                }
            };
            let labels =
                search.fill(problem, window, grid, random.bits(), 100 * window.cells() as u64, narrow);
            self.report.add_work(&search);
            self.report.steps += window.cells() as u64;
            let Some(mut labels) = labels else { continue };

            let counts = problem.counts.iter().zip(&standing.found);
            let mut found = Vec::from_iter(counts.map(|(count, found)| found + count.among(&labels)));
            window.swap(grid, &mut labels);
            problem.counts.iter().zip(&mut found).for_each(|(count, found)| *found -= count.among(&labels));
            let trial = Standing { found, survey: survey(grid) };
            self.report.steps += trial.survey.as_ref().map_or(0, |_| problem.cells() as u64 / 4);
            match trial.distance(problem) {
                further if further > distance => window.swap(grid, &mut labels),
                same if same == distance => standing = trial,
                _ => (standing, fruitless) = (trial, 0),
            }
        }
        Ok(())
    }
}

/// A nudge towards one of the goals that are not met, if there are any.
fn nudge<'a>(
    problem: &'a Problem,
    grid: &Cells<Label>,
    standing: &Standing,
    random: &mut Random,
) -> Option<Nudge<'a>> {
    let missed = |&index: &usize| problem.counts[index].miss(standing.found[index]) > 0;
    let missed = Vec::from_iter((0..problem.counts.len()).filter(missed));
    let stray = standing.survey.as_ref().and_then(Survey::stray);
    let is_strong = random.bits() & 1 == 0;
    let Some(&index) = missed.get(random.below(missed.len() + usize::from(stray.is_some()))) else {
        let goal = Conflict::Path(stray?);
        let (cell, side) = standing.survey.as_ref()?.gap(problem, random);
        return Some(Nudge {
            cell,
            labels: Cow::Borrowed(&problem.path.as_ref()?.exits[side]),
            is_strong,
            goal,
        });
    };
    let count = &problem.counts[index];
    let is_short = standing.found[index] < count.least;
    let labels =
        if is_short { Cow::Borrowed(&count.labels) } else { Cow::Owned(problem.others_than(&count.labels)) };
    let start = random.below(problem.cells());
    let wrong = (start..problem.cells()).chain(0..start).find(|&cell| !labels.contains(grid.values[cell]));
    Some(Nudge {
        cell: grid.position(wrong.unwrap_or(start)),
        labels,
        is_strong,
        goal: Conflict::Count(index),
    })
}
