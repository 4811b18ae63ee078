/// What a cell holds: a pattern, a tile's variant or a piece.
pub type Label = u16;

/// Stands for a cell that is not yet decided.
pub const OPEN: Label = Label::MAX;

/// Some labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LabelSet(pub(crate) Vec<u64>);

impl LabelSet {
    /// Those of `count` labels that `is_member` accepts.
    pub fn of(count: usize, mut is_member: impl FnMut(Label) -> bool) -> Self {
        let mut words = vec![0; words_for(count)];
        (0..count).filter(|&label| is_member(label as Label)).for_each(|label| insert(&mut words, label));
        Self(words)
    }

    /// Whether `label` is one of them.
    #[inline]
    pub fn contains(&self, label: Label) -> bool {
        self.0.get(usize::from(label / 64)).is_some_and(|word| word >> (label % 64) & 1 != 0)
    }

    /// Whether any of them is also in `words`.
    pub(crate) fn meets(&self, words: &[u64]) -> bool {
        self.0.iter().zip(words).any(|(own, other)| own & other != 0)
    }
}

/// The length of a set of so many labels. Short sets come in few lengths, since each has its own code.
pub(crate) fn words_for(labels: usize) -> usize {
    match labels.div_ceil(64) {
        words @ 5..=8 => words.next_multiple_of(2),
        words => words,
    }
}

#[inline]
pub(crate) fn insert(words: &mut [u64], label: usize) {
    words[label / 64] |= 1 << (label % 64);
}

#[inline]
pub(crate) fn intersect(words: &mut [u64], with: &[u64]) {
    words.iter_mut().zip(with).for_each(|(word, other)| *word &= other);
}

/// The labels in word number `index` of a set.
#[inline]
pub(crate) fn members_of_word(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(index * 64 + bit)
    })
}

#[inline]
pub(crate) fn members(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(index, &word)| members_of_word(index, word))
}

/// Whether there is more than one label.
#[inline]
pub(crate) fn is_open(words: &[u64]) -> bool {
    let mut filled = words.iter().filter(|&&word| word != 0);
    filled.next().is_some_and(|word| !word.is_power_of_two() || filled.next().is_some())
}
