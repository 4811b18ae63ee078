//! New images, levels and 3D models in the manner of one example.
//!
//! ```
//! use meshkiln::synth::{Example, PatternOptions, Request};
//! use meshkiln::{Progress, scene::Pixels};
//!
//! # fn main() -> Result<(), meshkiln::Error> {
//! let mut dot = Pixels { width: 4, height: 4, rgba: vec![[255; 4]; 16] };
//! dot.rgba[5] = [255, 0, 0, 255];
//! let example = Example::of_picture(&dot, PatternOptions::default())?; // or Example::read(path, …)
//! let request = Request { size: Some([20, 10]), counts: vec![("#ff0000".into(), 7..=7)], ..Default::default() };
//! let result = example.synthesise(&request, &Progress::none())?;
//!
//! let is_red = |&&value: &&u32| example.names()[value as usize] == "#ff0000";
//! assert_eq!(result.cells.values.iter().filter(is_red).count(), 7);
//! # Ok(())
//! # }
//! ```
//!
//! [`Files`] runs one example or a whole job file from file to file.

mod example;
mod failure;
mod files;
mod jobs;
mod keep;
mod kit;
mod look;
mod modular;
mod problem;
mod request;
mod save;
mod tiles;

pub use example::{Example, ExampleOptions};
pub use failure::Failure;
pub use files::{Files, Report};
pub use meshkiln_formats::synthesis::{Dialect, Ground, NamedCells};
pub use meshkiln_synth::{Options as SolverOptions, Order, PatternOptions, Propagator};
pub use request::{Border, Request, Synthesis};
