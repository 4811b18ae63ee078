//! Finds the triangle at a share of the whole area, by a guide table.

/// The areas of triangles, laid end to end and cut into equal strips.
pub(crate) struct Areas {
    sums: Vec<f64>,
    /// The triangle at each border between strips, and at both ends.
    borders: Vec<u32>,
}

impl Areas {
    /// A power of two, so that rounding never puts a share into the wrong one.
    pub const STRIPS: usize = 1 << 14;

    pub fn new(areas: impl Iterator<Item = f64>) -> Self {
        let add = |sum: &mut f64, area| {
            *sum += area;
            Some(*sum)
        };
        let mut this = Self { sums: areas.scan(0.0, add).collect(), borders: Vec::new() };
        let border = |strip| this.search(strip as f64 / Self::STRIPS as f64, 0, this.sums.len()) as u32;
        this.borders = (0..=Self::STRIPS).map(border).collect();
        this
    }

    #[inline(always)]
    pub fn total(&self) -> f64 {
        self.sums.last().copied().unwrap_or(0.0)
    }

    /// The strip of a share, which is from 0 up to, but not including, 1.
    #[inline(always)]
    pub fn strip(share: f64) -> usize {
        (share * Self::STRIPS as f64) as u32 as usize
    }

    /// The triangle at such a share. There must be one.
    #[inline(always)]
    pub fn at(&self, share: f64) -> usize {
        let strip = Self::strip(share);
        self.search(share, self.borders[strip] as usize, self.borders[strip + 1] as usize)
            .min(self.sums.len() - 1)
    }

    #[inline(always)]
    fn search(&self, share: f64, first: usize, last: usize) -> usize {
        let reach = share * self.total();
        first + self.sums[first..last].partition_point(|&sum| sum <= reach)
    }
}
