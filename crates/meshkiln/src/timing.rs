use std::time::Instant;

use serde::{Serialize, Serializer};

/// How long each stage of a job took, in order. Stages that ran side by side overlap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seconds(pub Vec<(&'static str, f64)>);

impl Seconds {
    /// Runs `stage` and adds its time under `name`.
    pub fn time<T>(&mut self, name: &'static str, stage: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = stage();
        self.add(name, start.elapsed().as_secs_f64());
        result
    }

    /// Adds the times of `other`.
    pub fn extend(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, seconds)| self.add(name, seconds));
    }

    pub(crate) fn add(&mut self, name: &'static str, seconds: f64) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += seconds,
            None => self.0.push((name, seconds)),
        }
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|&(name, seconds)| (name, (seconds * 1e4).round() / 1e4)))
    }
}
