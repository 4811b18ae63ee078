//! Every job as a command: the one definition of option names, defaults and help, which the command line,
//! the viewer and Python share. Nothing here prints.
//!
//! ```
//! use clap::Parser;
//! use meshkiln_commands::Command;
//!
//! let command = Command::try_parse_from(["meshkiln", "info", "absent.glb"]).unwrap();
//! let error = command.run(&Default::default()).unwrap_err();
//! assert!(error.to_string().contains("absent.glb"));
//! ```

mod call;
mod denoise;
mod files;
mod folders;
mod jobs;
mod outcome;
mod paint;
mod runtime;
mod values;

pub use call::{Call, mistake};
pub use files::TexturedReadArgs;
pub use jobs::{Command, pinned_cell};
pub use outcome::Outcome;
pub use runtime::RuntimeArgs;
pub use values::point_text;
