//! Choose, propagate, and repair what contradicts.

use meshkiln_geometry::Cells;

use super::ac3::Ac3;
use super::ac4::Ac4;
use super::order::Agenda;
use super::repair::{Ladder, Remedy};
use super::wave::{Clash, Wave};
use crate::Random;
use crate::labels::{intersect, is_open, members};
use crate::window::Window;
use crate::{Conflict, Label, OPEN, Options, Problem, Propagator, Rules, Side};

/// Choices that stay open to backtracking. Older ones can only be erased.
const RECENT_CHOICES: usize = 128;

/// The longest trail that is kept for the sake of a proof.
const LONGEST_TRAIL: usize = 1 << 22;

enum Supports {
    Sets(Ac3),
    Counts(Ac4),
}

struct Choice {
    cell: usize,
    label: usize,
    /// The trail's length before it.
    mark: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Solved,
    Impossible,
    Paused,
}

/// A solver for one window at a time. What it did for earlier windows never changes a result.
pub(crate) struct Search<'a> {
    rules: &'a Rules,
    /// How likely each label is to be chosen.
    pub weights: Vec<f64>,
    window: Window,
    wave: Wave,
    /// The wave before any choice.
    initial: Vec<u64>,
    supports: Supports,
    agenda: Agenda,
    choices: Vec<Choice>,
    is_chosen: Vec<bool>,
    /// Whether `choices` alone led from `initial` to the wave, so that running out of them is a proof.
    is_exhaustive: bool,
    ladder: Ladder,
    random: Random,
    /// The last contradiction.
    pub conflict: Conflict,
}

impl<'a> Search<'a> {
    pub fn new(rules: &'a Rules, options: &Options) -> Self {
        Self {
            rules,
            weights: rules.weights.clone(),
            window: Window::default(),
            wave: Wave::default(),
            initial: Vec::new(),
            supports: match options.propagator_for(rules) {
                Propagator::Ac3 => Supports::Sets(Ac3::new(rules)),
                Propagator::Ac4 => Supports::Counts(Ac4::default()),
            },
            agenda: Agenda::new(options.order, &rules.weights),
            choices: Vec::new(),
            is_chosen: Vec::new(),
            is_exhaustive: true,
            ladder: Ladder::default(),
            random: Random(0),
            conflict: Conflict::None,
        }
    }

    /// Begins on `window`, whose surroundings are in `grid` and whose cells `narrow` may restrict further.
    /// Returns false if that is already contradictory.
    pub fn start(
        &mut self,
        problem: &Problem,
        window: Window,
        grid: &Cells<Label>,
        seed: u64,
        narrow: impl Fn([usize; 3], &mut [u64]),
    ) -> bool {
        (self.window, self.random, self.ladder) = (window, Random(seed), Ladder::default());
        (self.is_exhaustive, self.conflict) = (true, Conflict::None);
        self.wave.reset(&window, self.rules.words());
        let mut allowed = vec![0; self.rules.words()];
        let open_axes = Vec::from_iter((0..3).filter(|&axis| window.size[axis] < problem.size[axis]));
        window.visit(|local, cell| {
            let set = self.wave.set_mut(window.number(local));
            set.copy_from_slice(&problem.allowed(cell).0);
            narrow(cell, set);
            for side in open_axes.iter().flat_map(|axis| [2 * axis, 2 * axis + 1]) {
                if local[side / 2] == side % 2 * (window.size[side / 2] - 1)
                    && let Some(outside) = problem.neighbour(cell, side)
                {
                    allowed.fill(0);
                    self.rules.sides[side ^ 1].add_allowed(grid[outside].into(), &mut allowed);
                    intersect(set, &allowed);
                }
            }
            if set.iter().all(|&word| word == 0) {
                self.conflict = Conflict::Restricted(cell);
            }
        });
        if let Supports::Counts(counts) = &mut self.supports {
            counts.reserve(self.rules, window.cells());
        }
        if self.conflict != Conflict::None || self.propagate(false).is_err() {
            return false;
        }
        self.initial.clone_from(&self.wave.sets);
        self.agenda.reset(window.cells());
        self.choices.clear();
        self.is_chosen.clear();
        self.is_chosen.resize(window.cells(), false);
        true
    }

    /// Goes on until the window is full, or `steps` have been taken since the start.
    pub fn run(&mut self, steps: u64) -> Outcome {
        while let Some(cell) = self.agenda.next(&self.wave, &mut self.random) {
            if self.wave.steps >= steps {
                return Outcome::Paused;
            }
            self.forget_old_choices();
            let (label, mut mark) = (self.draw(cell), self.wave.trail.len());
            self.choices.push(Choice { cell, label, mark });
            self.is_chosen[cell] = true;
            self.wave.decide(cell, label, true);
            let settled = self.agenda.settled;
            while let Err(clash) = self.propagate(true) {
                let choice = self.choices.pop();
                if choice.is_none() && self.is_exhaustive {
                    return Outcome::Impossible;
                }
                if let Some(choice) = &choice {
                    (mark, self.is_chosen[choice.cell]) = (choice.mark, false);
                }
                self.wave.undo(mark, |cell| self.agenda.reopen(cell));
                match (self.ladder.remedy(settled, choice.is_some()), choice) {
                    (Remedy::Erase { radius }, _) => {
                        self.erase(self.window.local(clash.neighbour), radius);
                        mark = 0;
                    }
                    (_, choice) => {
                        choice.into_iter().for_each(|it| self.wave.decide(it.cell, it.label, false))
                    }
                }
            }
            self.agenda.narrow(&self.wave, mark);
        }
        Outcome::Solved
    }

    /// [`Search::start`] and [`Search::run`], then the labels if that solved the window.
    pub fn fill(
        &mut self,
        problem: &Problem,
        window: Window,
        grid: &Cells<Label>,
        seed: u64,
        steps: u64,
        narrow: impl Fn([usize; 3], &mut [u64]),
    ) -> Option<Vec<Label>> {
        let is_solved = self.start(problem, window, grid, seed, narrow) && self.run(steps) == Outcome::Solved;
        is_solved.then(|| self.labels())
    }

    /// The window's labels in its order, with [`OPEN`] where there is more than one.
    pub fn labels(&self) -> Vec<Label> {
        let label = |set| members(set).next().filter(|_| !is_open(set)).map_or(OPEN, |label| label as Label);
        self.wave.sets.chunks(self.wave.words).map(label).collect()
    }

    /// What each cell could hold before any choice, in the window's order.
    pub fn initial_sets(&self) -> impl Iterator<Item = &[u64]> {
        self.initial.chunks(self.wave.words)
    }

    pub fn steps(&self) -> u64 {
        self.wave.steps
    }

    pub fn settled(&self) -> usize {
        self.agenda.settled
    }

    pub fn contradictions(&self) -> u64 {
        self.ladder.contradictions as u64
    }

    fn propagate(&mut self, undoable: bool) -> Result<(), Clash> {
        let result = match &mut self.supports {
            Supports::Sets(sets) => self.wave.propagate(self.rules, sets, undoable),
            Supports::Counts(counts) => self.wave.propagate(self.rules, counts, undoable),
        };
        result.inspect_err(|clash| {
            let labels = |cell| members(self.wave.set(cell)).map(|label| label as Label).collect();
            self.conflict = Conflict::Neighbours {
                cell: self.window.global(self.window.local(clash.cell)),
                labels: labels(clash.cell),
                side: Side::numbered(clash.side),
                beside: labels(clash.neighbour),
            };
        })
    }

    /// One of a cell's labels, at random by weight.
    fn draw(&mut self, cell: usize) -> usize {
        let set = self.wave.set(cell);
        let mut rest = self.random.share() * members(set).map(|label| self.weights[label]).sum::<f64>();
        let mut drawn = 0;
        members(set).any(|label| {
            (drawn, rest) = (label, rest - self.weights[label]);
            rest < 0.0
        });
        drawn
    }

    fn forget_old_choices(&mut self) {
        let is_long = self.choices.len() >= 2 * RECENT_CHOICES && !self.ladder.seeks_proof();
        if is_long || self.wave.trail.len() > LONGEST_TRAIL {
            self.choices.drain(..self.choices.len().div_ceil(2));
            let forgotten = self.choices.first().map_or(self.wave.trail.len(), |choice| choice.mark);
            self.wave.trail.drain(..forgotten);
            self.choices.iter_mut().for_each(|choice| choice.mark -= forgotten);
            self.is_exhaustive = false;
        }
    }

    /// Takes back the choices within `radius` of a cell, and what followed from them some way further out.
    /// Cells only gain labels, so this cannot contradict.
    fn erase(&mut self, centre: [usize; 3], radius: usize) {
        let (window, words) = (self.window, self.wave.words);
        let (erased, reach) = (window.around(centre, radius), 2 * radius);
        erased.visit(|_, local| self.is_chosen[window.number(local)] = false);
        window.around(centre, reach).visit(|_, local| {
            let cell = window.number(local);
            if !self.is_chosen[cell] {
                self.wave.set_mut(cell).copy_from_slice(&self.initial[cell * words..][..words]);
                self.agenda.reopen(cell);
            }
        });
        window.around(centre, reach + 1).visit(|_, local| self.wave.enqueue(window.number(local)));
        let relaxed = self.propagate(false);
        debug_assert!(relaxed.is_ok());
        self.wave.trail.clear();
        self.choices.clear();
        self.is_exhaustive = erased.size == window.size;
        if self.is_exhaustive {
            self.ladder.cleared();
        }
    }
}
