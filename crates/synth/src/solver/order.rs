//! Which cell is decided next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::wave::Wave;
use crate::Random;
use crate::labels::{is_open, members};

/// The order in which cells are decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Column by column. It is the fastest, and meets the fewest contradictions.
    #[default]
    Scan,
    /// The cell whose weighted labels have the least entropy, which has no bias in any direction.
    Entropy,
    /// The cell with the fewest labels left.
    Fewest,
}

const SETTLED: u64 = 0;

#[derive(Default)]
pub(super) struct Agenda {
    order: Order,
    /// In a scan, every cell before this one is settled. Otherwise, how many cells are.
    pub settled: usize,
    cells: usize,
    /// Each cell's score in the high half, and a random tie-breaker in the low half.
    keys: Vec<u64>,
    /// Entries whose key is no longer their cell's are skipped.
    heap: BinaryHeap<Reverse<(u64, u32)>>,
    changed: Vec<u32>,
    is_changed: Vec<bool>,
    /// For each label, its weight and that times its logarithm.
    terms: Vec<[f64; 2]>,
}

impl Agenda {
    pub fn new(order: Order, weights: &[f64]) -> Self {
        Self { order, terms: weights.iter().map(|&w| [w, w * w.ln()]).collect(), ..Self::default() }
    }

    pub fn reset(&mut self, cells: usize) {
        (self.cells, self.settled) = (cells, 0);
        if self.order != Order::Scan {
            (self.settled, self.keys, self.is_changed) = (cells, vec![SETTLED; cells], vec![true; cells]);
            self.changed = (0..cells as u32).collect();
            self.heap.clear();
        }
    }

    /// Notes that a cell has regained labels.
    #[inline]
    pub fn reopen(&mut self, cell: usize) {
        if self.order == Order::Scan {
            self.settled = self.settled.min(cell);
        } else if !std::mem::replace(&mut self.is_changed[cell], true) {
            self.changed.push(cell as u32);
        }
    }

    /// Notes that the cells on the trail from `mark` on have lost labels.
    pub fn narrow(&mut self, wave: &Wave, mark: usize) {
        if self.order != Order::Scan {
            wave.trail[mark..].iter().for_each(|change| self.reopen(change.cell as usize));
        }
    }

    /// The cell to decide, unless all are settled.
    pub fn next(&mut self, wave: &Wave, random: &mut Random) -> Option<usize> {
        if self.order == Order::Scan {
            self.settled = (self.settled..self.cells).find(|&cell| is_open(wave.set(cell)))?;
            return Some(self.settled);
        }
        while let Some(cell) = self.changed.pop() {
            let set = wave.set(cell as usize);
            let key = if is_open(set) { self.score(set) << 32 | random.bits() >> 32 | 1 } else { SETTLED };
            let before = std::mem::replace(&mut self.keys[cell as usize], key);
            self.settled = self.settled + usize::from(key == SETTLED) - usize::from(before == SETTLED);
            self.is_changed[cell as usize] = false;
            self.heap.extend((key != SETTLED).then_some(Reverse((key, cell))));
        }
        let is_current = |&Reverse((key, cell)): &Reverse<(u64, u32)>| self.keys[cell as usize] == key;
        if self.heap.len() > 2 * self.cells {
            self.heap.retain(is_current);
        }
        while !is_current(self.heap.peek()?) {
            self.heap.pop();
        }
        self.heap.peek().map(|&Reverse((_, cell))| cell as usize)
    }

    fn score(&self, set: &[u64]) -> u64 {
        if self.order == Order::Fewest {
            return set.iter().map(|word| u64::from(word.count_ones())).sum();
        }
        let terms = members(set).map(|label| self.terms[label]);
        let [total, spread] = terms.fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]]);
        ((total.ln() - spread / total) * 1e6) as u64
    }
}
