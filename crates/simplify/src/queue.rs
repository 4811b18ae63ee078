//! A priority queue of edges that rounds costs to a quarter of an octave.
//!
//! Costs only grow as vertices merge, so the queue is read once from cheap to dear, and an entry that has gone
//! stale is simply priced again when its turn comes. Within a level, entries keep their order, which keeps
//! memory access local.

use glam::Vec3;

/// A rounded cost. Zero stands for "not queued".
pub type Level = u16;

const LEVELS: usize = 1 << 10;
pub const TOP: Level = LEVELS as Level - 1;

pub fn level_of(cost: f32) -> Level {
    ((cost.to_bits() >> 21) as Level).clamp(1, TOP)
}

/// The highest cost of a level.
pub fn highest_cost(level: Level) -> f32 {
    f32::from_bits((u32::from(level + 1) << 21) - 1).min(f32::MAX)
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub edge: u32,
    /// The collapse count when `target` was solved; zero if it never was.
    pub priced_at: u32,
    pub target: Vec3,
    /// How often the collapse has been put off.
    pub delays: u8,
}

pub struct Queue {
    levels: Vec<Vec<Entry>>,
    /// The level of each half-edge's entry.
    pub level_of_edge: Vec<Level>,
    /// The level that is being read.
    pub current: Level,
}

impl Queue {
    pub fn new(edges: usize) -> Self {
        Self { levels: vec![Vec::new(); LEVELS], level_of_edge: vec![0; edges], current: 0 }
    }

    /// Queues `entry` at `level`, or next if that level is already being read.
    #[inline]
    pub fn push(&mut self, entry: Entry, level: Level) {
        let level = level.max(self.current + 1).min(TOP);
        self.level_of_edge[entry.edge as usize] = level;
        self.levels[level as usize].push(entry);
    }

    /// Takes the cheapest level that has entries.
    pub fn advance(&mut self) -> Option<Vec<Entry>> {
        self.current = (self.current..=TOP).find(|&level| !self.levels[level as usize].is_empty())?;
        Some(std::mem::take(&mut self.levels[self.current as usize]))
    }
}
