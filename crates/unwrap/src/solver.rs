//! Cholesky factorisation of a symmetric matrix that is stored from each row's first non-zero to its diagonal.
//!
//! Charts are small and numbered breadth-first, so this envelope is narrow, and there is no ordering or
//! symbolic step to repeat for each of thousands of systems.

use glam::DVec2;

pub struct Envelope {
    /// Each row's first column.
    firsts: Vec<usize>,
    /// Where each row starts in `values`, and last where the last one ends.
    starts: Vec<usize>,
    values: Vec<f64>,
}

#[inline]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let lanes =
        a.iter().zip(b).fold([0.0; 4], |sum, (a, b)| [0, 1, 2, 3].map(|lane| sum[lane] + a[lane] * b[lane]));
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

impl Envelope {
    /// A matrix of zeros with room for the entries between the corners of each triangle.
    pub fn for_triangles(size: usize, triangles: &[[u32; 3]]) -> Self {
        let mut firsts: Vec<usize> = (0..size).collect();
        for triangle in triangles {
            let least = triangle[0].min(triangle[1]).min(triangle[2]) as usize;
            triangle.iter().for_each(|&row| firsts[row as usize] = firsts[row as usize].min(least));
        }
        let mut starts = vec![0];
        firsts.iter().enumerate().for_each(|(row, first)| starts.push(starts[row] + row - first + 1));
        Self { values: vec![0.0; starts[size]], firsts, starts }
    }

    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds to an entry and to its mirror image.
    #[inline]
    pub fn add(&mut self, a: u32, b: u32, value: f64) {
        let (row, column) = (a.max(b) as usize, a.min(b) as usize);
        self.values[self.starts[row] + column - self.firsts[row]] += value;
    }

    /// Replaces the matrix with its factor, whose diagonal is held as reciprocals.
    pub fn factorise(&mut self) {
        for (row, &first) in self.firsts.iter().enumerate() {
            let (earlier, own) = self.values[..self.starts[row + 1]].split_at_mut(self.starts[row]);
            for column in first..row {
                let other = &earlier[self.starts[column]..self.starts[column + 1]];
                let (shared, last) = (column - first.max(self.firsts[column]), other.len() - 1);
                let known = dot(&own[column - first - shared..column - first], &other[last - shared..last]);
                own[column - first] = (own[column - first] - known) * other[last];
            }
            let (left, diagonal) = own.split_at_mut(row - first);
            diagonal[0] = (diagonal[0] - dot(left, left)).sqrt().recip();
        }
    }

    /// Solves for two right-hand sides in place, once factorised.
    pub fn solve(&self, sides: &mut [DVec2]) {
        let row_of =
            |row: usize| self.values[self.starts[row]..self.starts[row + 1]].split_at(row - self.firsts[row]);
        for (row, &first) in self.firsts.iter().enumerate() {
            let (left, diagonal) = row_of(row);
            let known: DVec2 = sides[first..row].iter().zip(left).map(|(side, value)| *side * *value).sum();
            sides[row] = (sides[row] - known) * diagonal[0];
        }
        for (row, &first) in self.firsts.iter().enumerate().rev() {
            let (left, diagonal) = row_of(row);
            sides[row] *= diagonal[0];
            let solved = sides[row];
            sides[first..row].iter_mut().zip(left).for_each(|(side, value)| *side -= solved * *value);
        }
    }
}
