//! AC-3 over bit sets, after Mackworth, "Consistency in Networks of Relations" (1977).
//!
//! The same few sets of labels come up all over a grid, so most answers come from a small cache.

use super::Support;
use crate::Rules;
use crate::labels::members;

/// Words in the cache at most, which is about what a core's own cache holds.
const CACHE_WORDS: usize = 1 << 16;

/// Beyond sets of this length, a label's neighbours are quicker to list than to add as a set.
const MOST_DENSE_WORDS: usize = 16;

pub(super) struct Ac3 {
    /// For each label, the set that it allows on each side; empty if sets are too long.
    allowed: Vec<u64>,
    /// Entries of a set, then what it allows on each side. Zeros are the true entry of the empty set.
    cache: Vec<u64>,
    hash_shift: u32,
}

impl Ac3 {
    pub fn new(rules: &Rules) -> Self {
        let (words, sides) = (rules.words(), rules.sides.len());
        let mut allowed = vec![0; if words <= MOST_DENSE_WORDS { rules.labels() * sides * words } else { 0 }];
        for (index, set) in allowed.chunks_mut(words).enumerate() {
            rules.sides[index % sides].add_allowed(index / sides, set);
        }
        let entry = (1 + sides) * words;
        let bits = (CACHE_WORDS / entry).clamp(256, 2048).ilog2();
        Self { allowed, cache: vec![0; entry << bits], hash_shift: 64 - bits }
    }
}

impl Support for Ac3 {
    #[inline(always)]
    fn of<const WORDS: usize>(&mut self, rules: &Rules, _: usize, labels: &[u64]) -> &[u64] {
        let words = if WORDS == 0 { labels.len() } else { WORDS };
        let length = rules.sides.len() * words;
        let mix = |hash: u64, word: &u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (labels.iter().fold(0, mix) >> self.hash_shift) as usize;
        let (key, sets) = self.cache[slot * (words + length)..][..words + length].split_at_mut(words);
        if key.iter().zip(labels).fold(0, |differences, (a, b)| differences | a ^ b) != 0 {
            key.copy_from_slice(labels);
            match (self.allowed.is_empty(), rules.sides.len()) {
                (false, 4) => unite(&self.allowed, labels, &mut sets[..4 * words]),
                (false, _) => unite(&self.allowed, labels, &mut sets[..6 * words]),
                (true, _) => list(rules, labels, sets),
            }
        }
        sets
    }
}

#[inline(always)]
fn unite(allowed: &[u64], labels: &[u64], sets: &mut [u64]) {
    sets.fill(0);
    members(labels).for_each(|label| {
        let row = &allowed[label * sets.len()..][..sets.len()];
        sets.iter_mut().zip(row).for_each(|(word, more)| *word |= more);
    });
}

fn list(rules: &Rules, labels: &[u64], sets: &mut [u64]) {
    sets.fill(0);
    for (side, set) in rules.sides.iter().zip(sets.chunks_mut(labels.len())) {
        members(labels).for_each(|label| side.add_allowed(label, set));
    }
}
