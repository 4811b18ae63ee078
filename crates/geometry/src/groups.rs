//! Two ways to put numbered things into groups.

/// Lists of items by key, in two flat arrays.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// Where each key's list starts in `items`, and last the number of items.
    pub starts: Vec<u32>,
    /// The lists, one after another.
    pub items: Vec<u32>,
}

impl Groups {
    /// Groups `(key, item)` pairs, keeping their order within each key. Keys are below `keys`.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0u32; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![0; starts[keys + 1] as usize];
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    /// Groups the indices of `labels` by their label, which is below `keys`.
    pub fn by_label(keys: usize, labels: &[u32]) -> Self {
        Self::new(keys, labels.iter().copied().zip(0..))
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items of one key.
    #[inline]
    pub fn of(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// Union-find in which the root of a set is its smallest member, so labels do not depend on join order.
#[derive(Clone, Debug)]
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// `count` sets of one member each.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The smallest member of `member`'s set.
    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges two members' sets.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// The number of sets, and each member's set, numbered in order of first appearance.
    pub fn into_labels(mut self) -> (usize, Vec<u32>) {
        let mut count = 0;
        for member in 0..self.parents.len() {
            // A parent precedes its child, so it already holds its label.
            let parent = self.parents[member] as usize;
            self.parents[member] = if parent == member { count } else { self.parents[parent] };
            count += u32::from(parent == member);
        }
        (count as usize, self.parents)
    }
}
