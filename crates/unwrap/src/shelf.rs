//! The free space of a strip that is filled from its low end, as gaps in rows.

use crate::outline::Span;

/// A chart in one orientation.
pub struct Stencil {
    /// In the order in which they are tested: the widest, then the rest scattered, to fail early.
    spans: Vec<Span>,
    rows: i32,
    width: i32,
    /// The row of its centre of area.
    centre: i32,
}

impl Stencil {
    pub fn new(spans: &[Span]) -> Self {
        let length = |span: &Span| i64::from(span.end - span.start);
        let bits = spans.len().next_power_of_two().ilog2().max(1);
        let scattered =
            (0..1usize << bits).filter_map(|index| spans.get(index.reverse_bits() >> (usize::BITS - bits)));
        let moment: i64 = spans.iter().map(|span| length(span) * i64::from(span.row)).sum();
        let mut ordered: Vec<Span> = scattered.copied().collect();
        let widest = (0..ordered.len()).max_by_key(|&index| length(&ordered[index])).unwrap_or(0);
        ordered.swap(0, widest);
        Self {
            rows: spans.last().map_or(0, |span| span.row + 1),
            width: spans.iter().map(|span| span.end).max().unwrap_or(0),
            centre: (moment / spans.iter().map(length).sum::<i64>()) as i32,
            spans: ordered,
        }
    }
}

#[derive(Clone)]
struct Row {
    gaps: Vec<(i32, i32)>,
    widest: i32,
}

pub struct Shelf {
    width: i32,
    /// Gaps narrower than this hold nothing, and are forgotten.
    narrowest: i32,
    /// The rows that hold anything; all later ones are free.
    rows: Vec<Row>,
}

impl Shelf {
    pub fn new(width: i32, narrowest: i32) -> Self {
        Self { width, narrowest, rows: Vec::new() }
    }

    pub fn height(&self) -> i32 {
        self.rows.len() as i32
    }

    /// The x, the y from about `lowest` on, and the choice of stencil that put a chart's weight lowest.
    pub fn lowest_place(&self, stencils: [&Stencil; 4], lowest: i32) -> Option<(i32, i32, usize)> {
        // A tall chart is tried at few heights, and then lowered.
        let step = (stencils[0].rows / 4).max(1);
        let mut best: Option<(i32, i32, i32, usize)> = None;
        for (choice, stencil) in stencils.into_iter().enumerate() {
            let weight = stencil.centre.midpoint(stencil.rows);
            let highest = best.map_or(self.height(), |best| (best.0 - weight).min(self.height()));
            let fit = |y: i32| self.fit(stencil, y).map(|x| (y + weight, x, y, choice));
            let mut heights =
                (lowest..highest).step_by(step as usize).chain((highest >= 0).then_some(highest));
            let Some(found) = heights.find_map(fit) else { continue };
            let lowered = ((found.2 - step + 1).max(0)..found.2).find_map(fit).unwrap_or(found);
            best = Some(best.map_or(lowered, |best| best.min(lowered)));
        }
        best.map(|(_, x, y, choice)| (x, y, choice))
    }

    /// The least x at which `stencil` fits with its first row at `y`.
    #[inline]
    fn fit(&self, stencil: &Stencil, y: i32) -> Option<i32> {
        let (mut x, mut index) = (0, 0);
        while let Some(span) = stencil.spans.get(index) {
            index += 1;
            let Some(row) = self.rows.get((y + span.row) as usize) else { continue };
            let length = span.end - span.start;
            if row.widest < length {
                return None;
            }
            let from = row.gaps.partition_point(|gap| gap.1 < x + span.end);
            let gap = row.gaps[from..].iter().find(|gap| gap.1 - gap.0 >= length)?;
            if gap.0 > x + span.start {
                (x, index) = (gap.0 - span.start, usize::from(index == 1));
            }
        }
        (x + stencil.width <= self.width).then_some(x)
    }

    /// Takes the space of `stencil` at a place where it fits.
    pub fn take(&mut self, stencil: &Stencil, x: i32, y: i32) {
        let free = Row { gaps: vec![(0, self.width)], widest: self.width };
        self.rows.resize(self.height().max(y + stencil.rows) as usize, free);
        for span in &stencil.spans {
            let row = &mut self.rows[(y + span.row) as usize];
            let at = row.gaps.partition_point(|gap| gap.1 <= x + span.start);
            // An earlier span of this stencil may have left too little around this one to remember.
            let Some(&gap) = row.gaps.get(at).filter(|gap| gap.0 <= x + span.start) else { continue };
            let left = [(gap.0, x + span.start), (x + span.end, gap.1)];
            row.gaps.splice(at..=at, left.into_iter().filter(|gap| gap.1 - gap.0 >= self.narrowest));
            if gap.1 - gap.0 == row.widest {
                row.widest = row.gaps.iter().map(|gap| gap.1 - gap.0).max().unwrap_or(0);
            }
        }
    }
}
