//! Which labels may be neighbours.
//!
//! On each side, labels that fit the same labels share a *socket*. Overlapping patterns offer one socket a
//! side however many patterns fit it, so the rules grow with the labels and not with their square.

use std::sync::OnceLock;

use meshkiln_geometry::{Cells, Groups, positions};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::labels::{insert, words_for};
use crate::{Error, Label, MAX_LABELS};

/// One of a cell's six sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    /// 0, 1 or 2 for x, y or z.
    pub axis: usize,
    /// Whether it faces the way in which the coordinate grows.
    pub high: bool,
}

impl Side {
    /// Sides are numbered −x, +x, −y, +y, −z, +z, so that `number ^ 1` is the opposite one.
    pub(crate) fn numbered(number: usize) -> Self {
        Self { axis: number / 2, high: number % 2 == 1 }
    }
}

/// The rules for the neighbour on one side.
pub(crate) struct Sockets {
    /// For each label, the sockets that it offers, in rising order.
    pub offered: Groups,
    /// For each socket, the neighbours that need it.
    pub takers: Groups,
    /// For each neighbour, the one socket that it needs.
    needed: Vec<u32>,
}

impl Sockets {
    fn new(sockets: usize, offers: impl Iterator<Item = (u32, u32)> + Clone, needed: Vec<u32>) -> Self {
        Self {
            offered: Groups::new(needed.len(), offers),
            takers: Groups::by_label(sockets, &needed),
            needed,
        }
    }

    fn of_pairs(labels: usize, pairs: impl Iterator<Item = [Label; 2]>) -> Self {
        let mut supporters = vec![Vec::new(); labels];
        pairs.for_each(|[label, neighbour]| supporters[usize::from(neighbour)].push(u32::from(label)));
        let (mut numbers, mut offers) = (FxHashMap::default(), Vec::new());
        let socket_of = |mut supporters: Vec<u32>| {
            supporters.sort_unstable();
            supporters.dedup();
            let next = numbers.len() as u32;
            *numbers.entry(supporters).or_insert_with_key(|supporters| {
                offers.extend(supporters.iter().map(|&label| (label, next)));
                next
            })
        };
        let needed = supporters.into_iter().map(socket_of).collect();
        Self::new(numbers.len(), offers.iter().copied(), needed)
    }

    /// Adds the neighbours that `label` allows to a set.
    #[inline]
    pub fn add_allowed(&self, label: usize, set: &mut [u64]) {
        for &socket in self.offered.of(label) {
            self.takers.of(socket as usize).iter().for_each(|&taker| insert(set, taker as usize));
        }
    }
}

/// The labels, how likely each is to be chosen, and which may be neighbours along each axis.
pub struct Rules {
    pub(crate) weights: Vec<f64>,
    pub(crate) sides: Vec<Sockets>,
    /// AC-3's table, which all searches share.
    pub(crate) table: OnceLock<Vec<u64>>,
}

impl Rules {
    /// Rules that allow, along each of two or three axes, the listed `[lower, higher]` pairs and no others.
    pub fn of_pairs(weights: Vec<f64>, axes: &[Vec<[Label; 2]>]) -> Result<Self, Error> {
        let labels = weights.len();
        if !(2..=3).contains(&axes.len())
            || axes.iter().flatten().flatten().any(|&l| usize::from(l) >= labels)
        {
            return Err(Error::Unsuitable("rules need two or three axes, and a weight for every label"));
        }
        let sides = axes.iter().flat_map(|pairs| {
            let reversed = pairs.iter().map(|&[lower, higher]| [higher, lower]);
            [Sockets::of_pairs(labels, reversed), Sockets::of_pairs(labels, pairs.iter().copied())]
        });
        Self::new(weights, sides.collect())
    }

    /// Rules that allow the pairs in `example`, whose labels are below `labels` and all equally likely.
    pub fn of_example(example: &Cells<Label>, labels: usize) -> Result<Self, Error> {
        let axes = [0, 1, 2].map(|axis| {
            let mut lower = example.size;
            lower[axis] = lower[axis].saturating_sub(1);
            let pairs = positions(lower.map(|side| 0..side)).map(|cell| {
                let mut next = cell;
                next[axis] += 1;
                [example[cell], example[next]]
            });
            Vec::from_iter(pairs.collect::<FxHashSet<_>>())
        });
        Self::of_pairs(vec![1.0; labels], &axes)
    }

    /// Rules under which a label's high face must equal its neighbour's low face. For each axis, `faces` has
    /// the numbers of every label's low face, then of every label's high face.
    pub(crate) fn of_faces(weights: Vec<f64>, faces: &[[Vec<u32>; 2]]) -> Result<Self, Error> {
        let sides = faces.iter().flat_map(|[low, high]| {
            let count = low.iter().chain(high).max().map_or(0, |&last| last as usize + 1);
            [(low, high), (high, low)]
                .map(|(own, other)| Sockets::new(count, (0..).zip(own.iter().copied()), other.clone()))
        });
        Self::new(weights, sides.collect())
    }

    fn new(weights: Vec<f64>, sides: Vec<Sockets>) -> Result<Self, Error> {
        if weights.len() > MAX_LABELS {
            return Err(Error::TooManyLabels);
        }
        if weights.is_empty() || !weights.iter().all(|weight| (0.0..1e30).contains(weight)) {
            return Err(Error::Unsuitable("rules need at least one label, and weights from 0 to 1e30"));
        }
        // A label of weight zero is still chosen where nothing else fits.
        Ok(Self {
            weights: weights.into_iter().map(|weight| weight.max(1e-30)).collect(),
            sides,
            table: OnceLock::new(),
        })
    }

    /// How many labels there are.
    pub fn labels(&self) -> usize {
        self.weights.len()
    }

    /// Whether `higher` may follow `lower` along `axis`.
    #[inline]
    pub fn allows(&self, axis: usize, lower: Label, higher: Label) -> bool {
        self.sides.get(2 * axis + 1).is_some_and(|side| {
            side.offered.of(lower.into()).binary_search(&side.needed[usize::from(higher)]).is_ok()
        })
    }

    /// The length of a set of these labels.
    pub(crate) fn words(&self) -> usize {
        words_for(self.labels())
    }
}
