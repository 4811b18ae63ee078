//! A window over the library, with no job logic of its own.
//!
//! Each panel is a form for one command of `meshkiln-commands`, made from that command's own definition. The form gives
//! a command line, and that line is what is shown, previewed and exported. Jobs and pictures are made on other threads,
//! so the window never waits for either.

mod command;
mod jobs;
mod picture;
mod ui;
mod viewer;
mod window;

pub use picture::Splats;
pub use viewer::Viewer;
pub use window::{NoWindow, ViewArgs, run};

/// Anything that becomes a message in the window.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Locks `mutex`, even if a job has panicked with it.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
