//! `meshkiln._native`. The package in `python/` gives it arrays of the exact type and shape that it expects.

mod arrays;
mod errors;
mod folders;
mod jobs;
mod maps;
mod material;
mod mesh;
mod model;
mod options;
mod pictures;
mod voxels;
mod worker;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        folders::{FolderJob, Log, is_model, missing_references},
        jobs::run,
        model::Model,
        options::describe,
        pictures::{encode_png, save_png, to_linear, to_srgb},
        voxels::Voxels,
        worker::stop_workers,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn variable_to_quiet_mesa() -> Option<(&'static str, &'static str)> {
        meshkiln_cli::variable_to_quiet_mesa()
    }

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| meshkiln_cli::run(arguments))
    }
}
