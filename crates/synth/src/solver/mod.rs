//! Fills one window of a grid.

mod ac3;
mod ac4;
mod order;
mod repair;
mod search;
mod wave;

pub use order::Order;
pub(crate) use search::{Outcome, Search};

use crate::Rules;

/// How a cell's loss of labels is passed on to its neighbours. Both give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Propagator {
    /// Works out what a cell allows from its bit set, and remembers recent answers.
    Ac3,
    /// Counts the supporters of each label in every cell, which takes more memory.
    Ac4,
}

impl Propagator {
    /// Up to this many labels, bit sets are faster than counts.
    const FEW_LABELS: usize = 512;

    /// The faster one for `rules`.
    pub fn best_for(rules: &Rules) -> Self {
        if rules.labels() <= Self::FEW_LABELS { Self::Ac3 } else { Self::Ac4 }
    }

    /// About how much memory the search takes for each cell of a window.
    pub(crate) fn bytes_per_cell(self, rules: &Rules, order: Order) -> usize {
        let counts = if self == Self::Ac4 { ac4::Ac4::bytes_per_cell(rules) } else { 0 };
        16 * rules.words() + 8 + counts + if order == Order::Scan { 0 } else { 40 }
    }
}

/// Tells which labels a cell still allows beside it.
trait Support {
    /// One set for each side, given the labels that `cell` has left. `WORDS` is their length, or 0 if that
    /// is not known when compiling.
    fn of<const WORDS: usize>(&mut self, rules: &Rules, cell: usize, labels: &[u64]) -> &[u64];
}
