use std::ops::{Index, IndexMut, Range};

/// A box of cells, stored with x varying fastest, then y, then z. A picture has one layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells<T> {
    /// Cells along x, y and z.
    pub size: [usize; 3],
    /// One for each cell.
    pub values: Vec<T>,
}

/// Every position in a box, in the order in which [`Cells`] stores them.
pub fn positions([xs, ys, zs]: [Range<usize>; 3]) -> impl Iterator<Item = [usize; 3]> + Clone {
    let rows = zs.flat_map(move |z| ys.clone().map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| xs.clone().map(move |x| [x, y, z]))
}

impl<T> Cells<T> {
    /// Cells that hold `value` of their position.
    pub fn from_fn(size: [usize; 3], mut value: impl FnMut([usize; 3]) -> T) -> Self {
        let mut values = Vec::with_capacity(size.iter().product());
        positions(size.map(|side| 0..side)).for_each(|position| values.push(value(position)));
        Self { size, values }
    }

    /// Every position, in the order of `values`.
    pub fn positions(&self) -> impl Iterator<Item = [usize; 3]> + Clone + use<T> {
        positions(self.size.map(|side| 0..side))
    }

    /// Where in `values` a position is.
    #[inline]
    pub fn offset(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.size[1] + y) * self.size[0] + x
    }

    /// The position of `values[offset]`.
    pub fn position(&self, offset: usize) -> [usize; 3] {
        let [width, length, _] = self.size;
        [offset % width, offset / width % length, offset / (width * length)]
    }

    /// The value at `position` if the cells repeat without end.
    #[inline]
    pub fn wrapped(&self, position: [usize; 3]) -> &T {
        &self[[0, 1, 2].map(|axis| position[axis] % self.size[axis])]
    }

    /// Cells of the same size, with each value changed.
    pub fn map<U>(&self, change: impl FnMut(&T) -> U) -> Cells<U> {
        Cells { size: self.size, values: self.values.iter().map(change).collect() }
    }
}

impl<T> Index<[usize; 3]> for Cells<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: [usize; 3]) -> &T {
        &self.values[self.offset(position)]
    }
}

impl<T> IndexMut<[usize; 3]> for Cells<T> {
    #[inline]
    fn index_mut(&mut self, position: [usize; 3]) -> &mut T {
        let offset = self.offset(position);
        &mut self.values[offset]
    }
}
