//! How much to take back after a contradiction.
//!
//! Remedies form a ladder: backtracking, then erasing ever wider neighbourhoods. A rung is left for the
//! next when some tries of it have not brought the search further than it had been. After a wide erasure
//! the lower rungs start afresh, so the small troubles met in refilling it do not count against it.

pub(crate) fn tune(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}
static BACKTRACKS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| tune("BT", 8));
static ERASURES: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| tune("ER", 2));
static FIRST: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| tune("R0", 2));
pub static RING: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| tune("RING", 2));
pub static CENTRE: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| tune("CENTRE", 2));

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
    /// How often the whole window was erased.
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
        for rung in self.rungs.iter_mut().filter(|rung| settled > rung.furthest) {
            *rung = Rung { furthest: settled, tries: 0 };
        }
        for level in 0.. {
            if level == self.rungs.len() {
                self.rungs.push(Rung { furthest: settled, tries: 0 });
            }
            let rung = &mut self.rungs[level];
            rung.tries += 1;
            match level {
                0 if can_backtrack && rung.tries <= *BACKTRACKS => break,
                1.. if rung.tries <= *ERASURES => {
                    return Remedy::Erase { radius: (1..level).fold(*FIRST, |radius, _| radius + radius.div_ceil(2)) };
                }
                _ => *rung = Rung::default(),
            }
        }
        Remedy::Backtrack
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
