//! From a request in terms of output cells and names to a problem in terms of labels.

use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;

use meshkiln_formats::synthesis::{Ground, NamedCells};
use meshkiln_geometry::positions;
use meshkiln_synth::{Count, Label, LabelSet, Path, Problem};

use super::look::Look;
use super::{Border, Example, Failure, Request};
use crate::Error;

/// How the solver's cells cover the output.
pub(super) struct Layout<'a> {
    example: &'a Example,
    request: &'a Request,
    /// The output's extents.
    pub size: [usize; 3],
    /// The solver's. They are smaller where the last patterns draw the last few rows too.
    cells: [usize; 3],
    periodic: [bool; 3],
}

impl<'a> Layout<'a> {
    pub fn new(
        example: &'a Example,
        request: &'a Request,
        size: [usize; 3],
        periodic: [bool; 3],
    ) -> Result<Self, Error> {
        if example.height.is_none() && size[2] > 1 {
            return Err(Error::option("size", "has a depth, and the example is flat; give WxH"));
        }
        let mut cells = size;
        if let Some((patterns, wraps)) = &example.patterns {
            // Counts, paths and chunks need a cell for every pixel, and a ground pattern starts on the last row.
            let needs_all = !request.counts.is_empty() || request.path.is_some() || request.chunk.is_some();
            let stands = request.ground == Some(Ground::Bottom) && *wraps && example.height.is_none();
            for axis in (0..3).filter(|&axis| !(periodic[axis] || request.overhang || needs_all || stands)) {
                cells[axis] =
                    size[axis].saturating_sub(patterns.windows[0].size[axis] - 1).max(size[axis].min(1));
            }
        }
        Ok(Self { example, request, size, cells, periodic })
    }

    pub fn blank(&self) -> Result<Problem<'a>, Error> {
        let mut problem = Problem::new(&self.example.rules, self.cells)
            .map_err(|error| Error::option("size", format!("is unusable: {error}")))?;
        problem.periodic = self.periodic;
        Ok(problem)
    }

    /// The cell that draws a position of the output, and how far from that cell it lies.
    #[inline]
    pub fn locate(&self, position: [usize; 3]) -> ([usize; 3], [usize; 3]) {
        let cell = [0, 1, 2].map(|axis| position[axis].min(self.cells[axis] - 1));
        (cell, [0, 1, 2].map(|axis| position[axis] - cell[axis]))
    }

    fn labels(&self, is_member: impl FnMut(Label) -> bool) -> LabelSet {
        LabelSet::of(self.example.labels(), is_member)
    }

    fn labels_showing(&self, values: &[bool], offset: [usize; 3]) -> LabelSet {
        self.labels(|label| values[self.example.value(label, offset) as usize])
    }

    /// Allows only `values` in a box of the output.
    fn restrict(&self, problem: &mut Problem, region: [Range<usize>; 3], values: &[bool]) {
        let [first, last] =
            [region.clone().map(|it| it.start), region.map(|it| it.end - 1)].map(|it| self.locate(it));
        for offset in positions([0, 1, 2].map(|axis| first.1[axis]..last.1[axis] + 1)) {
            let cells = [0, 1, 2]
                .map(|axis| if offset[axis] > 0 { last.0[axis] } else { first.0[axis] }..last.0[axis] + 1);
            problem.restrict(cells, &self.labels_showing(values, offset));
        }
    }

    /// Adds the borders, the ground, and a 3D example's own floor and sky where no border replaces them.
    pub fn add_edges(&self, problem: &mut Problem) -> Result<(), Error> {
        let Self { example, request, size, cells, .. } = *self;
        for (border, names) in &request.borders {
            let (axis, is_last) = match (border, example.height) {
                (Border::Left | Border::Right, _) => (0, *border == Border::Right),
                (_, None) => (1, matches!(border, Border::Front | Border::Bottom)),
                (Border::Front | Border::Back, _) => (1, *border == Border::Back),
                _ => (2, *border == Border::Top),
            };
            self.restrict(problem, slice(size, axis, is_last), &example.select("border", names)?);
        }
        let [floor, sky] = match &example.look {
            Look::Model { numbers, corner, .. } => {
                let above = if numbers[0] == 0 { 0 } else { corner[corner.len() - 1] };
                let ends = [corner[0], corner.get(size[2] - 1).copied().unwrap_or(above)];
                ends.map(|value| Some(self.labels(|label| u32::from(label) == value)))
            }
            Look::Scene { bottom, .. } => [
                Some(self.labels(|label| bottom.contains(&label.into()))),
                Some(self.labels(|label| example.rules.allows(2, label, 0))),
            ],
            _ => [None, None],
        };
        for (border, labels) in [(Border::Bottom, floor), (Border::Top, sky)] {
            if let Some(labels) = labels.filter(|_| request.borders.iter().all(|(given, _)| *given != border))
            {
                problem.restrict(slice(cells, 2, border == Border::Top), &labels);
            }
        }
        request.ground.map_or(Ok(()), |ground| self.add_ground(problem, ground))
    }

    fn add_ground(&self, problem: &mut Problem, ground: Ground) -> Result<(), Error> {
        let Some((patterns, _)) = &self.example.patterns else {
            return Err(Error::option("ground", "is for pictures and voxels; use --border bottom=LABELS"));
        };
        if self.example.height.is_some() {
            let floor = self.labels(|label| usize::from(label) < patterns.in_lowest_layer);
            problem.restrict(slice(self.cells, 2, false), &floor);
            return Ok(());
        }
        let label = match ground {
            Ground::Bottom => patterns.ground(&self.example.rules),
            Ground::Numbered(number) => Some(number.rem_euclid(self.example.labels() as i64) as Label),
        };
        let none = || {
            Failure::unsuitable(
                "no pattern on its last row can repeat sideways as ground; draw a level row there",
            )
        };
        let (ground, [width, rows, _]) = (label.ok_or_else(none)?, self.cells);
        problem.restrict([0..width, rows - 1..rows, 0..1], &self.labels(|label| label == ground));
        problem.restrict([0..width, 0..rows - 1, 0..1], &self.labels(|label| label != ground));
        Ok(())
    }

    /// Adds the pins, the drawing, the counts and the path.
    pub fn add_wishes(&self, problem: &mut Problem) -> Result<(), Error> {
        let Self { example, request, size, .. } = *self;
        if request.chunk.is_some() && (request.drawn.is_some() || !request.pins.is_empty()) {
            return Err(Error::option(
                "chunk",
                "cannot go with pins or a drawing, which its neighbours would not know",
            ));
        }
        for (position, names) in &request.pins {
            if (0..3).any(|axis| position[axis] >= size[axis]) {
                return Err(Error::option(
                    "pin",
                    format!("is at {position:?}, outside {size:?}; cells count from 0"),
                ));
            }
            self.restrict(problem, position.map(|at| at..at + 1), &example.select("pin", names)?);
        }
        if let Some(drawn) = &request.drawn {
            self.add_drawing(problem, "complete", drawn)?;
        }
        let labels = |option, names: &str| {
            Ok::<_, Error>(self.labels_showing(&example.select(option, names)?, [0; 3]))
        };
        for (names, limits) in &request.counts {
            problem.counts.push(Count {
                labels: labels("count", names)?,
                least: *limits.start(),
                most: *limits.end(),
            });
        }
        let Some(through) = &request.path else { return Ok(()) };
        let ends =
            if request.path_ends.is_empty() { std::slice::from_ref(through) } else { &request.path_ends };
        let path = Path::new(&example.rules, &labels("path", through)?, &labels("between", &ends.join(","))?);
        for end in ends {
            problem.counts.push(Count { labels: labels("between", end)?, least: 1, most: usize::MAX });
        }
        problem.path = Some(if example.patterns.is_some() { path } else { path.by_exits(&example.rules) });
        Ok(())
    }

    pub fn add_drawing(
        &self,
        problem: &mut Problem,
        option: &'static str,
        drawn: &NamedCells,
    ) -> Result<(), Error> {
        if (0..3).any(|axis| drawn.cells.size[axis] > self.size[axis]) {
            return Err(Error::option(
                option,
                format!("is {:?}, larger than the output; raise --size", drawn.cells.size),
            ));
        }
        let mut sets = HashMap::new();
        for (position, name) in drawn.cells.positions().filter_map(|at| Some((at, drawn.cells[at]?))) {
            let (cell, offset) = self.locate(position);
            if let Entry::Vacant(set) = sets.entry((name, offset)) {
                set.insert(
                    self.labels_showing(&self.example.select(option, &drawn.names[name as usize])?, offset),
                );
            }
            problem.restrict(cell.map(|at| at..at + 1), &sets[&(name, offset)]);
        }
        Ok(())
    }
}

/// The first or last slice of a box across `axis`.
fn slice(size: [usize; 3], axis: usize, is_last: bool) -> [Range<usize>; 3] {
    let mut slice = size.map(|side| 0..side);
    slice[axis] = if is_last { size[axis] - 1..size[axis] } else { 0..1 };
    slice
}
