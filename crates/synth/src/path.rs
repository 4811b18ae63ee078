//! Cells that must be connected.

use std::collections::VecDeque;

use meshkiln_geometry::{Cells, DisjointSets};

use crate::Random;
use crate::{Conflict, Label, LabelSet, Problem, Rules};

/// Asks that every cell that holds an end can be reached from every other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    ends: LabelSet,
    /// For each side, the labels that can be left and entered by it.
    pub(crate) exits: [LabelSet; 6],
}

impl Path {
    /// A path that steps between any neighbours that are `through` or `ends`.
    pub fn new(rules: &Rules, through: &LabelSet, ends: &LabelSet) -> Self {
        let walkable = LabelSet::of(rules.labels(), |label| through.contains(label) || ends.contains(label));
        Self { ends: ends.clone(), exits: std::array::from_fn(|_| walkable.clone()) }
    }

    /// For tiles such as roads, which can lie side by side without joining: a side counts as an exit only if
    /// the rules make the path go on there. If some label would then have no exit, nothing is changed.
    pub fn by_exits(self, rules: &Rules) -> Self {
        let (labels, walkable) = (rules.labels(), &self.exits[0]);
        let exits: [LabelSet; 6] = std::array::from_fn(|side| {
            LabelSet::of(labels, |label| {
                let Some(sockets) = rules.sides.get(side).filter(|_| walkable.contains(label)) else {
                    return false;
                };
                let offered = sockets.offered.of(label.into()).iter();
                let mut neighbours =
                    offered.flat_map(|&socket| sockets.takers.of(socket as usize)).peekable();
                neighbours.peek().is_some() && neighbours.all(|&other| walkable.contains(other as Label))
            })
        });
        let with_exit = LabelSet::of(labels, |label| exits.iter().any(|exit| exit.contains(label)));
        if with_exit == *walkable { Self { exits, ..self } } else { self }
    }

    /// Fails if cells that must be ends cannot be joined, given the labels that each cell could hold.
    pub(crate) fn refute(&self, problem: &Problem, sets: &Cells<&[u64]>) -> Result<(), Conflict> {
        let others = LabelSet::of(problem.rules.labels(), |label| !self.ends.contains(label));
        let exits = sets.map(|set| self.exit_bits(|exit| exit.meets(set)));
        let survey = Survey::new(problem, exits, |cell| !others.meets(sets.values[cell]));
        survey.stray().map_or(Ok(()), |cell| Err(Conflict::Path(cell)))
    }

    pub(crate) fn survey(&self, problem: &Problem, grid: &Cells<Label>) -> Survey {
        let of_label = |label| self.exit_bits(|exit| exit.contains(label as Label));
        let of_label = Vec::from_iter((0..problem.rules.labels()).map(of_label));
        let exits = grid.map(|&label| of_label[usize::from(label)]);
        Survey::new(problem, exits, |cell| self.ends.contains(grid.values[cell]))
    }

    fn exit_bits(&self, is_open: impl Fn(&LabelSet) -> bool) -> u8 {
        self.exits.iter().enumerate().map(|(side, exit)| u8::from(is_open(exit)) << side).sum()
    }
}

/// How the groups of joined ends lie to the largest of them.
pub(crate) struct Survey {
    /// The exits that are missing on the best way to each other group, summed.
    pub distance: usize,
    /// For each cell, one bit for each side that is an exit.
    exits: Cells<u8>,
    /// For each cell, the missing exits on its best way, and the side by which that way leaves it.
    ways: Vec<(u32, u8)>,
    /// An end in each other group.
    strays: Vec<usize>,
}

impl Survey {
    fn new(problem: &Problem, exits: Cells<u8>, is_end: impl Fn(usize) -> bool) -> Self {
        let cells = exits.values.len();
        let mut survey = Self { distance: 0, exits, ways: vec![(u32::MAX, 0); cells], strays: Vec::new() };
        let mut joined = DisjointSets::new(cells);
        for (cell, position) in
            survey.exits.positions().enumerate().filter(|&(cell, _)| survey.exits.values[cell] != 0)
        {
            for (next, _) in [1, 3, 5]
                .iter()
                .filter_map(|&side| survey.step(problem, position, side))
                .filter(|step| step.1 == 0)
            {
                joined.join(cell as u32, next as u32);
            }
        }
        let (count, group_of) = joined.into_labels();
        let mut groups = vec![(0, 0); count];
        for end in (0..cells).filter(|&cell| is_end(cell)) {
            let (ends, last) = &mut groups[group_of[end] as usize];
            (*ends, *last) = (*ends + 1, end);
        }
        let Some(&(_, home)) = groups.iter().max() else { return survey };
        survey.strays =
            groups.iter().filter(|&&(ends, last)| ends > 0 && last != home).map(|group| group.1).collect();
        if !survey.strays.is_empty() {
            survey.find_ways(problem, home);
            survey.distance = survey.strays.iter().map(|&stray| survey.ways[stray].0 as usize).sum();
        }
        survey
    }

    /// The neighbour on `side`, and how many of the two exits between them are missing.
    #[inline]
    fn step(&self, problem: &Problem, cell: [usize; 3], side: usize) -> Option<(usize, u32)> {
        let next = self.exits.offset(problem.neighbour(cell, side)?);
        let open = (self.exits[cell] >> side & 1) + (self.exits.values[next] >> (side ^ 1) & 1);
        Some((next, 2 - u32::from(open)))
    }

    /// Shortest ways by Dial's buckets, since a step costs 0, 1 or 2.
    fn find_ways(&mut self, problem: &Problem, home: usize) {
        self.ways[home].0 = 0;
        let (mut buckets, mut reached) = (VecDeque::from([vec![home], Vec::new(), Vec::new()]), 0);
        while buckets.iter().any(|bucket| !bucket.is_empty()) {
            while let Some(cell) = buckets[0].pop() {
                let position = self.exits.position(cell);
                for side in 0..6 {
                    let Some((next, cost)) = self.step(problem, position, side) else { continue };
                    if reached + cost < self.ways[next].0 {
                        self.ways[next] = (reached + cost, side as u8 ^ 1);
                        buckets[cost as usize].push(next);
                    }
                }
            }
            buckets.rotate_left(1);
            reached += 1;
        }
    }

    /// An end that is cut off, if any is.
    pub fn stray(&self) -> Option<[usize; 3]> {
        self.strays.first().map(|&cell| self.exits.position(cell))
    }

    /// A cell and its side where an exit is missing, on the way from one of the strays.
    pub fn gap(&self, problem: &Problem, random: &mut Random) -> ([usize; 3], usize) {
        let (mut cell, mut gaps) = (self.strays[random.below(self.strays.len())], Vec::new());
        while self.ways[cell].0 > 0 {
            let (position, side) = (self.exits.position(cell), usize::from(self.ways[cell].1));
            let Some(next) = problem.neighbour(position, side) else { break };
            let ends = [(position, side), (next, side ^ 1)];
            gaps.extend(ends.into_iter().filter(|&(cell, side)| self.exits[cell] >> side & 1 == 0));
            cell = self.exits.offset(next);
        }
        gaps[random.below(gaps.len())]
    }
}
