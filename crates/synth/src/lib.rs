//! Model synthesis: fills a 2D or 3D grid with labels so that all neighbours obey some [`Rules`].
//!
//! Invariant: a result has passed [`Problem::check`], and depends on the problem and the options alone,
//! never on the number of threads or on the propagator.
//!
//! After Merrell, "Example-Based Model Synthesis" (2007), with the overlapping patterns of Gumin's Wave
//! Function Collapse. Where they start again after a contradiction, we repair it in place.
//!
//! ```
//! use meshkiln_geometry::{Cells, Progress};
//! use meshkiln_synth::{Options, Problem, Rules, solve};
//!
//! # fn main() -> Result<(), meshkiln_synth::Error> {
//! let chess = Cells { size: [2, 2, 1], values: vec![0, 1, 1, 0] };
//! let rules = Rules::of_example(&chess, 2)?;
//! let board = solve(&Problem::new(&rules, [8, 8, 1])?, &Options::default(), &Progress::none())?.labels;
//! assert_eq!(board.values.iter().filter(|&&label| label == 1).count(), 32);
//! # Ok(())
//! # }
//! ```

mod base;
mod blocks;
mod endless;
mod error;
mod film;
mod goals;
mod labels;
mod path;
mod patterns;
mod problem;
mod rules;
mod solve;
mod solver;
mod symmetry;
mod window;

pub use endless::solve_chunk;
pub use error::{Conflict, Error, MAX_CELLS, MAX_LABELS};
pub use film::Watcher;
pub use goals::Count;
pub use labels::{Label, LabelSet, OPEN};
use meshkiln_geometry::Random;
pub use meshkiln_geometry::mix_seed;
pub use path::Path;
pub use patterns::{PatternOptions, Patterns};
pub use problem::Problem;
pub use rules::{Rules, Side};
pub use solve::{Options, Report, Solution, memory_needed, memory_without_base, solve, solve_watched};
pub use solver::{Order, Propagator};
pub use symmetry::{Symmetry, Variant, turned_rules, variant_source};
