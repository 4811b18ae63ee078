//! AC-3 over bit sets, after Mackworth, "Consistency in Networks of Relations" (1977).
//!
//! The same few sets of labels come up all over a grid, so many answers come from a small cache. The rest
//! are put together from a table of what each combination of a few labels allows.

use super::Support;
use crate::Rules;
use crate::labels::members;

/// Words in the cache at most, which leaves room for the table in a core's own cache.
const CACHE_WORDS: usize = 1 << 15;

/// Labels whose combinations are tabled together.
const GROUP: usize = 4;

pub(super) struct Ac3 {
    /// Entries of a set, then what it allows on each side. Zeros are the true entry of the empty set.
    cache: Vec<u64>,
    hash_shift: u32,
}

impl Ac3 {
    pub fn new(rules: &Rules) -> Self {
        let entry = (1 + rules.sides.len()) * rules.words();
        let bits = (CACHE_WORDS / entry).clamp(256, 1024).ilog2();
        Self { cache: vec![0; entry << bits], hash_shift: 64 - bits }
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
            match (WORDS, rules.sides.len()) {
                (0, _) => list(rules, labels, sets),
                (6.., _) => unite(rules, labels, sets),
                (_, 4) => unite_in_registers::<WORDS, 4>(rules, labels, sets),
                _ => unite_in_registers::<WORDS, 6>(rules, labels, sets),
            }
        }
        sets
    }
}

/// For each group of labels and each combination of them, the set that those allow on each side.
fn table(rules: &Rules) -> Vec<u64> {
    let (words, row) = (rules.words(), rules.sides.len() * rules.words());
    let mut table = vec![0; (rules.labels().div_ceil(GROUP) * row) << GROUP];
    for (label, bit) in (0..rules.labels()).map(|label| (label, 1 << (label % GROUP))) {
        let (without, with) = table[(label / GROUP * row) << GROUP..].split_at_mut(bit * row);
        with[..bit * row].copy_from_slice(without);
        for (set, side) in with[..bit * row].chunks_mut(words).zip(rules.sides.iter().cycle()) {
            side.add_allowed(label, set);
        }
    }
    table
}

#[inline(always)]
fn unite_in_registers<const WORDS: usize, const SIDES: usize>(
    rules: &Rules,
    labels: &[u64],
    sets: &mut [u64],
) {
    let mut sum = [[0; WORDS]; SIDES];
    unite(rules, labels, sum.as_flattened_mut());
    sets.copy_from_slice(sum.as_flattened());
}

#[inline(always)]
fn unite(rules: &Rules, labels: &[u64], sets: &mut [u64]) {
    let (table, row) = (rules.table.get_or_init(|| table(rules)), sets.len());
    sets.fill(0);
    for (index, mut word) in labels.iter().copied().enumerate() {
        while word != 0 {
            let shift = word.trailing_zeros() as usize / GROUP * GROUP;
            let combination = word >> shift & ((1 << GROUP) - 1);
            word ^= combination << shift;
            let entry = (((index * 64 + shift) / GROUP) << GROUP) + combination as usize;
            sets.iter_mut().zip(&table[entry * row..][..row]).for_each(|(sum, more)| *sum |= more);
        }
    }
}

fn list(rules: &Rules, labels: &[u64], sets: &mut [u64]) {
    sets.fill(0);
    for (side, set) in rules.sides.iter().zip(sets.chunks_mut(labels.len())) {
        members(labels).for_each(|label| side.add_allowed(label, set));
    }
}
