//! A box within a grid, which is what the solver works on.

use meshkiln_geometry::Cells;

use crate::{Label, Problem};

/// A box of cells, which may run over the edge of a grid that wraps.
///
/// Its cells are numbered with z varying fastest, then y, then x. That is the order of the scan: it
/// keeps a column's cells close together, so that a building is settled before the next is begun.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Window {
    pub start: [usize; 3],
    pub size: [usize; 3],
    /// Along which axes it meets itself.
    pub wraps: [bool; 3],
    grid: [usize; 3],
}

impl Window {
    pub fn new(problem: &Problem, start: [usize; 3], size: [usize; 3]) -> Self {
        let wraps = [0, 1, 2].map(|axis| problem.periodic[axis] && size[axis] == problem.size[axis]);
        Self { start, size, wraps, grid: problem.size }
    }

    pub fn whole(problem: &Problem) -> Self {
        Self::new(problem, [0; 3], problem.size)
    }

    /// The cells of this window within `radius` of one of them, as a window within this one.
    pub fn around(&self, centre: [usize; 3], radius: usize) -> Self {
        let spans = [0, 1, 2].map(|axis| match (self.size[axis], self.wraps[axis]) {
            (side, true) if 2 * radius + 1 >= side => (0, side),
            (side, true) => ((centre[axis] + side - radius) % side, 2 * radius + 1),
            (side, false) => {
                let start = centre[axis].saturating_sub(radius);
                (start, side.min(centre[axis] + radius + 1) - start)
            }
        });
        let wraps = [0, 1, 2].map(|axis| self.wraps[axis] && spans[axis].1 == self.size[axis]);
        Self { start: spans.map(|span| span.0), size: spans.map(|span| span.1), wraps, grid: self.size }
    }

    pub fn cells(&self) -> usize {
        self.size.iter().product()
    }

    #[inline]
    pub fn number(&self, [x, y, z]: [usize; 3]) -> usize {
        (x * self.size[1] + y) * self.size[2] + z
    }

    /// The position within the window of the cell with this number.
    pub fn local(&self, number: usize) -> [usize; 3] {
        let [_, length, height] = self.size;
        [number / (length * height), number / height % length, number % height]
    }

    /// The position in the grid of a position within the window.
    #[inline]
    pub fn global(&self, local: [usize; 3]) -> [usize; 3] {
        [0, 1, 2].map(|axis| {
            let at = self.start[axis] + local[axis];
            if at < self.grid[axis] { at } else { at - self.grid[axis] }
        })
    }

    /// Visits each cell in order, with its position within the window and in the grid.
    #[inline]
    pub fn visit(&self, mut visit: impl FnMut([usize; 3], [usize; 3])) {
        for x in 0..self.size[0] {
            for y in 0..self.size[1] {
                (0..self.size[2]).for_each(|z| visit([x, y, z], self.global([x, y, z])));
            }
        }
    }

    /// Exchanges the window's part of `grid` with `labels`, which are in the window's order.
    pub fn swap(&self, grid: &mut Cells<Label>, labels: &mut [Label]) {
        self.visit(|local, cell| std::mem::swap(&mut grid[cell], &mut labels[self.number(local)]));
    }
}
