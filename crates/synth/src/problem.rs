//! What is asked for, and the check that a grid is it.

use std::ops::Range;

use meshkiln_geometry::{Cells, positions};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::labels::intersect;
use crate::{Conflict, Count, Error, Label, LabelSet, MAX_CELLS, Path, Rules, Side};

/// A grid to fill.
#[derive(Clone)]
pub struct Problem<'a> {
    /// Which labels may be neighbours.
    pub rules: &'a Rules,
    /// Along which axes the grid wraps.
    pub periodic: [bool; 3],
    /// How often some labels must occur.
    pub counts: Vec<Count>,
    /// Which cells must be connected.
    pub path: Option<Path>,
    pub(crate) size: [usize; 3],
    /// Each cell's index into `sets`. One cell stands for all along an axis on which nothing varies.
    restrictions: Cells<u32>,
    sets: Vec<LabelSet>,
    set_numbers: FxHashMap<LabelSet, u32>,
}

impl<'a> Problem<'a> {
    /// A grid that does not wrap, where any cell may hold any label.
    pub fn new(rules: &'a Rules, size: [usize; 3]) -> Result<Self, Error> {
        let cells = size.iter().try_fold(1usize, |cells, &side| cells.checked_mul(side));
        cells.filter(|cells| (1..=MAX_CELLS).contains(cells)).ok_or(Error::Size)?;
        if size[2] > 1 && rules.sides.len() < 6 {
            return Err(Error::Unsuitable("the rules are 2D, so the output can have only one layer"));
        }
        let all = LabelSet::of(rules.labels(), |_| true);
        Ok(Self {
            rules,
            periodic: [false; 3],
            counts: Vec::new(),
            path: None,
            size,
            restrictions: Cells { size: [1; 3], values: vec![0] },
            set_numbers: FxHashMap::from_iter([(all.clone(), 0)]),
            sets: vec![all],
        })
    }

    /// Cells along x, y and z.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// Allows only `labels` in a box of cells. What lies outside the grid is ignored.
    pub fn restrict(&mut self, cells: [Range<usize>; 3], labels: &LabelSet) {
        let cells = [0, 1, 2].map(|axis| cells[axis].start..cells[axis].end.min(self.size[axis]));
        let varies = |axis: usize| self.varies_along(axis) || cells[axis].len() < self.size[axis];
        let size = [0, 1, 2].map(|axis| if varies(axis) { self.size[axis] } else { 1 });
        if size != self.restrictions.size {
            self.restrictions = Cells::from_fn(size, |cell| *self.restrictions.wrapped(cell));
        }
        let mut last = None;
        for cell in positions([0, 1, 2].map(|axis| cells[axis].start..cells[axis].end.min(size[axis]))) {
            let before = self.restrictions[cell];
            let known = last.filter(|&(known, _)| known == before);
            let (_, after) = *last.insert(known.unwrap_or_else(|| (before, self.narrowed(before, labels))));
            self.restrictions[cell] = after;
        }
    }

    fn narrowed(&mut self, set: u32, labels: &LabelSet) -> u32 {
        let mut narrowed = self.sets[set as usize].clone();
        intersect(&mut narrowed.0, &labels.0);
        *self.set_numbers.entry(narrowed).or_insert_with_key(|narrowed| {
            self.sets.push(narrowed.clone());
            self.sets.len() as u32 - 1
        })
    }

    /// Whether the restrictions differ from cell to cell along `axis`.
    pub fn varies_along(&self, axis: usize) -> bool {
        self.restrictions.size[axis] > 1
    }

    /// The same restrictions on a grid that differs only along axes on which they do not vary.
    pub(crate) fn resized(&self, size: [usize; 3], periodic: [bool; 3]) -> Self {
        Self { size, periodic, counts: Vec::new(), path: None, ..self.clone() }
    }

    #[inline]
    pub(crate) fn allowed(&self, cell: [usize; 3]) -> &LabelSet {
        let cell = [0, 1, 2].map(|axis| cell[axis].min(self.restrictions.size[axis] - 1));
        &self.sets[self.restrictions[cell] as usize]
    }

    pub(crate) fn cells(&self) -> usize {
        self.size.iter().product()
    }

    /// The cell on the side with this number, if there is one.
    #[inline]
    pub(crate) fn neighbour(&self, mut cell: [usize; 3], side: usize) -> Option<[usize; 3]> {
        let Side { axis, high } = Side::numbered(side);
        let last = self.size[axis] - 1;
        cell[axis] = match (high, cell[axis]) {
            (true, at) if at == last => self.periodic[axis].then_some(0)?,
            (false, 0) => self.periodic[axis].then_some(last)?,
            (true, at) => at + 1,
            (false, at) => at - 1,
        };
        Some(cell)
    }

    /// Fails unless `labels` is a solution.
    pub fn check(&self, labels: &Cells<Label>) -> Result<(), Conflict> {
        let [width, length, height] = self.size;
        if labels.size != self.size {
            return Err(Conflict::Restricted(self.size));
        }
        let first_fault = |fault: &(dyn Fn([usize; 3]) -> Option<Conflict> + Sync)| {
            let rows = (0..length * height).into_par_iter().with_min_len(1 + (1 << 16) / width);
            let found =
                rows.find_map_first(|row| (0..width).find_map(|x| fault([x, row % length, row / length])));
            found.map_or(Ok(()), Err)
        };
        first_fault(&|cell| {
            (!self.allowed(cell).contains(labels[cell])).then_some(Conflict::Restricted(cell))
        })?;
        first_fault(&|cell| {
            (0..3).find_map(|axis| {
                let (label, next) = (labels[cell], labels[self.neighbour(cell, 2 * axis + 1)?]);
                let side = Side { axis, high: true };
                let conflict =
                    || Conflict::Neighbours { cell, labels: vec![label], side, beside: vec![next] };
                (!self.rules.allows(axis, label, next)).then(conflict)
            })
        })?;
        if let Some(index) = self.counts.iter().position(|count| count.miss(count.among(&labels.values)) > 0)
        {
            return Err(Conflict::Count(index));
        }
        let stray = self.path.as_ref().and_then(|path| path.survey(self, labels).stray());
        stray.map_or(Ok(()), |cell| Err(Conflict::Path(cell)))
    }
}
