//! Overlapping patterns: every N×N window of a picture, or N×N×N of a volume, is a label.

use meshkiln_geometry::{Cells, positions};
use rustc_hash::FxHashMap;

use crate::{Error, Label, MAX_LABELS, Rules, variant_source};

/// Which windows of an example count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternOptions {
    /// A window's side, from 1 to 16. It is one cell deep if the example is.
    pub side: usize,
    /// How many variants of each window count, from 1 to 8. Variant `k` is `k / 2` turns about z, then a
    /// mirror if `k` is odd.
    pub symmetry: usize,
    /// Whether the example wraps in x and y.
    pub periodic: bool,
}

impl Default for PatternOptions {
    fn default() -> Self {
        Self { side: 3, symmetry: 8, periodic: true }
    }
}

/// The distinct windows of an example, numbered as they are first met.
pub struct Patterns {
    /// The values in each.
    pub windows: Vec<Cells<u32>>,
    /// The label of the unturned window that starts at each place in the example.
    example: Cells<Label>,
    /// How many labels, from the first, occur in the example's lowest layer.
    pub in_lowest_layer: usize,
}

impl Patterns {
    /// The patterns of `example`, and rules that weigh each by its count and join those that agree where
    /// they overlap.
    pub fn of(example: &Cells<u32>, options: PatternOptions) -> Result<(Self, Rules), Error> {
        let PatternOptions { side, symmetry, periodic } = options;
        if !(1..=16).contains(&side) || !(1..=8).contains(&symmetry) {
            return Err(Error::Unsuitable("a pattern's side is from 1 to 16, and its symmetry from 1 to 8"));
        }
        let size = [side, side, if example.size[2] == 1 { 1 } else { side }];
        let starts = [0, 1, 2].map(|axis| match example.size[axis] {
            length if periodic && axis < 2 => length,
            length => (length + 1).saturating_sub(size[axis]),
        });
        if starts.contains(&0) {
            return Err(Error::Unsuitable("the example is smaller than a pattern; lower --pattern"));
        }
        let variant = |k: usize| {
            Cells::from_fn(size, |[x, y, z]| {
                let [x, y] = variant_source(side, k / 2, k % 2 == 1, [x, y]);
                (z * side + y) * side + x
            })
        };
        let variants: Vec<_> = (0..symmetry).map(variant).collect();
        let mut labels: FxHashMap<Vec<u32>, usize> = FxHashMap::default();
        let (mut windows, mut weights, mut unturned) = (Vec::new(), Vec::new(), Vec::new());
        let (mut window, mut turned, mut in_lowest_layer) = (Vec::new(), Vec::new(), 0);
        for start in positions(starts.map(|count| 0..count)) {
            window.clear();
            let covered = positions([0, 1, 2].map(|axis| start[axis]..start[axis] + size[axis]));
            covered.for_each(|position| window.push(*example.wrapped(position)));
            for (k, sources) in variants.iter().enumerate() {
                turned.clear();
                turned.extend(sources.values.iter().map(|&source| window[source]));
                let label = labels.get(&turned).copied().unwrap_or(windows.len());
                if label == MAX_LABELS {
                    return Err(Error::TooManyLabels);
                } else if label == windows.len() {
                    labels.insert(turned.clone(), label);
                    windows.push(Cells { size, values: turned.clone() });
                    weights.push(0.0);
                    in_lowest_layer += usize::from(start[2] == 0);
                }
                weights[label] += 1.0;
                unturned.extend((k == 0).then_some(label as Label));
            }
        }
        let axes = if example.size[2] == 1 { 2 } else { 3 };
        let rules = Rules::of_faces(weights, &Vec::from_iter((0..axes).map(|axis| faces(&windows, axis))))?;
        Ok((Self { windows, example: Cells { size: starts, values: unturned }, in_lowest_layer }, rules))
    }

    /// The label for the last row of a picture: the least of those on the example's last row that may sit
    /// beside itself.
    pub fn ground(&self, rules: &Rules) -> Option<Label> {
        let last_row = self.example.values.rchunks(self.example.size[0]).next()?;
        let level = last_row.iter().copied().filter(|&label| rules.allows(0, label, label));
        level.min_by_key(|&label| &self.windows[usize::from(label)].values)
    }
}

/// Numbers what each window shares with the one before it along `axis`, and with the one after.
fn faces(windows: &[Cells<u32>], axis: usize) -> [Vec<u32>; 2] {
    let mut numbers = FxHashMap::default();
    [0, 1].map(|start| {
        let number = |window: &Cells<u32>| {
            let mut shared = window.size.map(|side| 0..side);
            shared[axis] = start..start + window.size[axis] - 1;
            let next = numbers.len() as u32;
            *numbers.entry(Vec::from_iter(positions(shared).map(|cell| window[cell]))).or_insert(next)
        };
        windows.iter().map(number).collect()
    })
}
