//! AC-4, after Mohr and Henderson, "Arc and Path Consistency Revisited" (1986).
//!
//! We count supporters for each socket rather than each label, and bring a cell's counts up to date only
//! when it is asked, so undoing a choice needs no work here.

use super::Support;
use crate::Rules;
use crate::labels::members_of_word;

#[derive(Default)]
pub(super) struct Ac4 {
    /// For each cell, the labels that are counted, then the set that they allow on each side.
    sets: Vec<u64>,
    /// For each cell, side and socket, how many of those labels offer it.
    counts: Vec<u16>,
}

fn socket_count(rules: &Rules) -> usize {
    rules.sides.iter().map(|side| side.takers.len()).sum()
}

impl Ac4 {
    pub fn bytes_per_cell(rules: &Rules) -> usize {
        8 * rules.words() * (1 + rules.sides.len()) + 2 * socket_count(rules)
    }

    pub fn reserve(&mut self, rules: &Rules, cells: usize) {
        if self.counts.len() < cells * socket_count(rules) {
            self.sets = vec![0; cells * rules.words() * (1 + rules.sides.len())];
            self.counts = vec![0; cells * socket_count(rules)];
        }
    }
}

impl Support for Ac4 {
    #[inline(always)]
    fn of<const WORDS: usize>(&mut self, rules: &Rules, cell: usize, labels: &[u64]) -> &[u64] {
        let (words, sockets) = (labels.len(), socket_count(rules));
        let length = words * (1 + rules.sides.len());
        let (counted, sets) = self.sets[cell * length..][..length].split_at_mut(words);
        let mut counts = &mut self.counts[cell * sockets..][..sockets];
        let changed: u32 = counted.iter().zip(labels).map(|(a, b)| (a ^ b).count_ones()).sum();
        let left: u32 = labels.iter().map(|word| word.count_ones()).sum();
        // Counting afresh is quicker when most labels have gone.
        if changed as usize > left as usize + sockets / 256 {
            counted.fill(0);
            sets.fill(0);
            counts.fill(0);
        }
        for (side, set) in rules.sides.iter().zip(sets.chunks_mut(words)) {
            let own;
            (own, counts) = counts.split_at_mut(side.takers.len());
            for (index, (&before, &now)) in counted.iter().zip(labels).enumerate() {
                for label in members_of_word(index, before ^ now) {
                    let is_back = now >> (label % 64) & 1 != 0;
                    for &socket in side.offered.of(label) {
                        let count = &mut own[socket as usize];
                        *count = if is_back { *count + 1 } else { *count - 1 };
                        if *count == u16::from(is_back) {
                            let takers = side.takers.of(socket as usize);
                            takers.iter().for_each(|&taker| set[taker as usize / 64] ^= 1 << (taker % 64));
                        }
                    }
                }
            }
        }
        counted.copy_from_slice(labels);
        sets
    }
}
