//! The labels that each cell of a window may still take.
//!
//! Invariant: no cell is ever empty, and after a propagation that succeeds every label has a partner in
//! every neighbouring cell.

use std::collections::VecDeque;

use meshkiln_compute::with_simd;

use super::Support;
use crate::Rules;
use crate::window::Window;

/// Bits 0 to 5 of a cell's flags tell on which sides it lies at the window's edge.
const QUEUED: u8 = 1 << 6;

/// A word of a cell's set as it was before a change.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub cell: u32,
    word: u32,
    before: u64,
}

/// A cell that allows none of the labels of its neighbour on `side`.
#[derive(Clone, Copy)]
pub(super) struct Clash {
    pub cell: usize,
    pub side: usize,
    pub neighbour: usize,
}

#[derive(Default)]
pub(super) struct Wave {
    pub words: usize,
    /// One set for each cell.
    pub sets: Vec<u64>,
    /// What can be undone, oldest first.
    pub trail: Vec<Change>,
    /// How many times a cell was revised.
    pub steps: u64,
    flags: Vec<u8>,
    /// For each side, what leads to the neighbour from a cell inside and from one at the edge.
    strides: [[isize; 2]; 6],
    /// The sides that have no neighbour at the edge.
    closed: u8,
    queue: VecDeque<u32>,
}

impl Wave {
    /// Makes room for `window`, with every cell empty and waiting to be revised.
    pub fn reset(&mut self, window: &Window, words: usize) {
        (self.words, self.steps, self.closed) = (words, 0, 0);
        self.sets.clear();
        self.sets.resize(window.cells() * words, 0);
        self.trail.clear();
        self.flags.clear();
        window.visit(|local, _| {
            let edges = |axis: usize| {
                u8::from(local[axis] == 0) | u8::from(local[axis] + 1 == window.size[axis]) << 1
            };
            self.flags.push(QUEUED | edges(0) | edges(1) << 2 | edges(2) << 4);
        });
        self.queue.clear();
        self.queue.extend(0..window.cells() as u32);
        for axis in 0..3 {
            let step = window.size[axis + 1..].iter().product::<usize>() as isize;
            let across = step * (window.size[axis] as isize - 1);
            self.strides[2 * axis] = [-step, across];
            self.strides[2 * axis + 1] = [step, -across];
            self.closed |= if window.wraps[axis] { 0 } else { 3 << (2 * axis) };
        }
    }

    #[inline]
    pub fn set(&self, cell: usize) -> &[u64] {
        &self.sets[cell * self.words..][..self.words]
    }

    /// The set of a cell, for changes that cannot be undone.
    #[inline]
    pub fn set_mut(&mut self, cell: usize) -> &mut [u64] {
        &mut self.sets[cell * self.words..][..self.words]
    }

    #[inline]
    pub fn enqueue(&mut self, cell: usize) {
        if self.flags[cell] & QUEUED == 0 {
            self.flags[cell] |= QUEUED;
            self.queue.push_back(cell as u32);
        }
    }

    /// Leaves a cell with only `label`, or with all that it has but `label`.
    pub fn decide(&mut self, cell: usize, label: usize, keep: bool) {
        for word in 0..self.words {
            let bit = u64::from(word == label / 64) << (label % 64);
            let before = self.sets[cell * self.words + word];
            let after = before & if keep { bit } else { !bit };
            if after != before {
                self.trail.push(Change { cell: cell as u32, word: word as u32, before });
                self.sets[cell * self.words + word] = after;
            }
        }
        self.enqueue(cell);
    }

    /// Takes back the changes after the first `mark`, and tells `reopened` of their cells.
    pub fn undo(&mut self, mark: usize, mut reopened: impl FnMut(usize)) {
        for Change { cell, word, before } in self.trail.drain(mark..).rev() {
            self.sets[cell as usize * self.words + word as usize] = before;
            reopened(cell as usize);
        }
    }

    /// Revises the neighbours of the waiting cells until nothing changes.
    pub fn propagate(
        &mut self,
        rules: &Rules,
        support: &mut impl Support,
        undoable: bool,
    ) -> Result<(), Clash> {
        let result = with_simd(
            #[inline(always)]
            || match self.words {
                1 => self.revise::<1>(rules, support, undoable),
                2 => self.revise::<2>(rules, support, undoable),
                3 => self.revise::<3>(rules, support, undoable),
                4 => self.revise::<4>(rules, support, undoable),
                6 => self.revise::<6>(rules, support, undoable),
                8 => self.revise::<8>(rules, support, undoable),
                _ => self.revise::<0>(rules, support, undoable),
            },
        );
        self.queue.drain(..).for_each(|cell| self.flags[cell as usize] &= !QUEUED);
        result
    }

    #[inline(always)]
    fn revise<const WORDS: usize>(
        &mut self,
        rules: &Rules,
        support: &mut impl Support,
        undoable: bool,
    ) -> Result<(), Clash> {
        let words = if WORDS == 0 { self.words } else { WORDS };
        while let Some(cell) = self.queue.pop_front() {
            let cell = cell as usize;
            self.steps += 1;
            self.flags[cell] &= !QUEUED;
            let edges = self.flags[cell];
            let allowed = support.of::<WORDS>(rules, cell, &self.sets[cell * words..][..words]);
            for (side, allowed) in allowed.chunks_exact(words).take(6).enumerate() {
                if (edges & self.closed) >> side & 1 != 0 {
                    continue;
                }
                let neighbour = cell.wrapping_add_signed(self.strides[side][usize::from(edges >> side & 1)]);
                let set = &mut self.sets[neighbour * words..][..words];
                if set.iter().zip(allowed).fold(0, |lost, (word, allowed)| lost | word & !allowed) == 0 {
                    continue;
                }
                if set.iter().zip(allowed).all(|(word, allowed)| word & allowed == 0) {
                    return Err(Clash { cell, side, neighbour });
                }
                for (index, (word, allowed)) in set.iter_mut().zip(allowed).enumerate() {
                    // For short sets, a test of each word costs more than it saves.
                    if undoable && (WORDS != 0 || *word & !allowed != 0) {
                        self.trail.push(Change { cell: neighbour as u32, word: index as u32, before: *word });
                    }
                    *word &= allowed;
                }
                self.enqueue(neighbour);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use meshkiln_geometry::Cells;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::{ac3::Ac3, ac4::Ac4};
    use super::*;
    use crate::Random;
    use crate::labels::members;
    use crate::{Label, LabelSet, Problem};

    type Sets = Cells<Vec<usize>>;

    /// Arc consistency by its definition.
    fn plain_fixed_point(problem: &Problem, mut sets: Sets) -> Option<Sets> {
        loop {
            let before = sets.clone();
            for (cell, side) in before.positions().flat_map(|cell| (0..6).map(move |side| (cell, side))) {
                let Some(next) = problem.neighbour(cell, side) else { continue };
                let fits = |own: usize, other: usize| {
                    let [lower, higher] = if side % 2 == 1 { [own, other] } else { [other, own] };
                    problem.rules.allows(side / 2, lower as Label, higher as Label)
                };
                sets[cell].retain(|&own| before[next].iter().any(|&other| fits(own, other)));
            }
            if sets == before {
                return sets.values.iter().all(|set| !set.is_empty()).then_some(sets);
            }
        }
    }

    fn fixed_point(problem: &Problem, sets: &Sets, support: &mut impl Support) -> Option<Sets> {
        let (window, mut wave, rules) = (Window::whole(problem), Wave::default(), problem.rules);
        wave.reset(&window, rules.words());
        for cell in sets.positions() {
            let set = LabelSet::of(rules.labels(), |label| sets[cell].binary_search(&label.into()).is_ok());
            wave.set_mut(window.number(cell)).copy_from_slice(&set.0);
        }
        wave.propagate(rules, support, true).ok()?;
        Some(Cells::from_fn(sets.size, |cell| members(wave.set(window.number(cell))).collect()))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn both_propagators_reach_the_plain_fixed_point(
            labels in prop::sample::select(vec![2, 9, 64, 65, 150, 200, 300, 500, 600]),
            size in [1..4usize, 1..4, 1..3],
            periodic: [bool; 3],
            seed: u64,
        ) {
            let mut random = Random(seed);
            let axes = [(); 3].map(|()| {
                Vec::from_iter((0..labels * 9).map(|_| [(); 2].map(|()| random.below(labels) as Label)))
            });
            let rules = Rules::of_pairs(vec![1.0; labels], &axes).unwrap();
            let mut problem = Problem::new(&rules, size).unwrap();
            problem.periodic = periodic;
            let (mut ac3, mut ac4) = (Ac3::new(&rules), Ac4::default());
            ac4.reserve(&rules, problem.cells());
            // Later rounds meet the cache and the counts that earlier ones left.
            for share in [0.6, 0.3, 0.9] {
                let sets = Cells::from_fn(size, |_| {
                    Vec::from_iter((0..labels).filter(|&label| label == 0 || random.share() < share))
                });
                let expected = plain_fixed_point(&problem, sets.clone());
                prop_assert_eq!(&fixed_point(&problem, &sets, &mut ac3), &expected);
                prop_assert_eq!(&fixed_point(&problem, &sets, &mut ac4), &expected);
            }
        }
    }
}
