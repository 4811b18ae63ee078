//! Snapshots of a solve.

use meshkiln_geometry::Cells;

use crate::Label;

/// Evenly spaced snapshots of a process whose length is not known in advance.
pub(crate) struct Film {
    most: usize,
    /// One in this many offers is taken.
    interval: usize,
    offers: usize,
    frames: Vec<Cells<Label>>,
}

impl Film {
    pub fn new(most: usize) -> Self {
        Self { most, interval: 1, offers: 0, frames: Vec::new() }
    }

    pub fn is_running(&self) -> bool {
        self.most > 0
    }

    pub fn offer(&mut self, snapshot: impl FnOnce() -> Cells<Label>) {
        if self.is_running() && self.offers.is_multiple_of(self.interval) {
            self.frames.push(snapshot());
        }
        self.offers += 1;
        if self.is_running() && self.frames.len() >= self.most.max(2) {
            self.frames = std::mem::take(&mut self.frames).into_iter().step_by(2).collect();
            self.interval *= 2;
        }
    }

    /// The frames, of which the last is `result`.
    pub fn finish(mut self, result: &Cells<Label>) -> Vec<Cells<Label>> {
        self.frames.extend(self.is_running().then(|| result.clone()));
        self.frames
    }
}
