//! Snapshots of a solve.

use meshkiln_geometry::Cells;

use crate::Label;

/// Is shown a grid that is being solved.
pub type Watcher<'a> = &'a (dyn Fn(&Cells<Label>) + Sync);

/// Evenly spaced snapshots of a process whose length is not known in advance.
pub(crate) struct Film<'a> {
    /// Sees each snapshot as it is taken.
    pub watcher: Option<Watcher<'a>>,
    most: usize,
    /// One in this many offers is taken.
    interval: usize,
    offers: usize,
    frames: Vec<Cells<Label>>,
}

impl Film<'_> {
    pub fn new(most: usize) -> Self {
        Self { watcher: None, most, interval: 1, offers: 0, frames: Vec::new() }
    }

    pub fn is_running(&self) -> bool {
        self.most > 0
    }

    pub fn offer(&mut self, snapshot: impl FnOnce() -> Cells<Label>) {
        if self.is_running() && self.offers.is_multiple_of(self.interval) {
            let frame = snapshot();
            self.watcher.inspect(|watch| watch(&frame));
            self.frames.push(frame);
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
