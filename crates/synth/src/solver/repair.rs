//! How much to take back after a contradiction.
//!
//! Remedies form a ladder: backtracking, then erasing ever wider neighbourhoods. A rung is left for the
//! next when it has not brought the search further than it had been. After a wide erasure the lower rungs
//! start afresh, so the small troubles met in refilling it do not count against it.

/// Backtracks without progress before anything is erased.
const BACKTRACKS: usize = 8;

/// The radius of the first erasure. Each is half as wide again as the last.
const FIRST_RADIUS: usize = 2;

#[derive(Clone, Copy, Default)]
struct Rung {
    furthest: usize,
    tries: usize,
}

pub(super) enum Remedy {
    Backtrack,
    Erase { radius: usize },
}

#[derive(Default)]
pub(super) struct Ladder {
    rungs: Vec<Rung>,
    /// Contradictions met so far.
    pub contradictions: usize,
    /// How often an erasure reached the whole window.
    clearings: usize,
    /// Backtracks that are granted to a search for a proof, before the ladder is climbed again.
    granted: usize,
}

impl Ladder {
    /// The remedy for a contradiction met with `settled` cells settled.
    pub fn remedy(&mut self, settled: usize, can_backtrack: bool) -> Remedy {
        self.contradictions += 1;
        if can_backtrack && self.granted > 0 {
            self.granted -= 1;
            return Remedy::Backtrack;
        }
        self.granted = 0;
        for rung in self.rungs.iter_mut().filter(|rung| settled > rung.furthest) {
            *rung = Rung { furthest: settled, tries: 0 };
        }
        let tries_of = |level| if level > 0 { 1 } else { BACKTRACKS * usize::from(can_backtrack) };
        self.rungs.resize(self.rungs.len().max(1), Rung { furthest: settled, tries: 0 });
        let spent = self.rungs.iter().enumerate().take_while(|&(level, rung)| rung.tries >= tries_of(level));
        let level = spent.count();
        self.rungs.resize(self.rungs.len().max(level + 1), Rung { furthest: settled, tries: 0 });
        self.rungs[..level].fill(Rung::default());
        self.rungs[level].tries += 1;
        match level {
            0 => Remedy::Backtrack,
            _ => Remedy::Erase {
                radius: (1..level).fold(FIRST_RADIUS, |radius, _| radius + radius.div_ceil(2)),
            },
        }
    }

    /// Notes that nothing is left. Only unbroken backtracking from here can prove that there is no solution,
    /// so it is sometimes granted a share of the work done so far.
    pub fn cleared(&mut self) {
        self.clearings += 1;
        self.rungs.clear();
        self.granted = if self.clearings.is_power_of_two() { self.contradictions / 2 } else { 0 };
    }

    pub fn seeks_proof(&self) -> bool {
        self.granted > 0
    }
}
