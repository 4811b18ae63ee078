//! Runs work off the calling thread, which releases the GIL, watches for Ctrl-C and calls back with progress.
//!
//! Invariant: rayon's global pool is never started, since a forked child would wait for its threads for ever.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use meshkiln::{Error, Progress, Runtime};
use meshkiln_commands::RuntimeArgs;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::errors::{OptionError, raised};

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
const MOST_IDLE: usize = 8;

/// Threads and a GPU, which outlive a call so that the next need not start them.
struct Worker {
    process: u32,
    options: RuntimeArgs,
    pool: ThreadPool,
    runtime: Runtime,
}

/// The idle workers of this process. Only a thread that has the GIL locks them, so no fork finds them locked.
fn idle(_: Python) -> MutexGuard<'static, Vec<Worker>> {
    static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // A parent's threads do not exist here, and cannot be stopped.
    idle.extract_if(.., |worker| worker.process != std::process::id()).for_each(std::mem::forget);
    idle
}

/// Stops the idle threads and closes the GPU.
#[pyfunction]
pub fn stop_workers(py: Python) {
    idle(py).clear();
}

impl Worker {
    fn take(py: Python, options: RuntimeArgs) -> PyResult<Self> {
        let mut idle = idle(py);
        if let Some(index) = idle.iter().rposition(|worker| worker.options.can_share(&options)) {
            return Ok(idle.remove(index));
        }
        let pool = options
            .pool()
            .map_err(|error| OptionError::new_err(format!("threads: {error}; ask for fewer")))?;
        Ok(Self { process: std::process::id(), options, pool, runtime: options.runtime(Progress::none()) })
    }

    fn put_back(self, py: Python) {
        let mut idle = idle(py);
        idle.push(self);
        if idle.len() > MOST_IDLE {
            idle.remove(0);
        }
    }
}

enum Event<T> {
    Progress(&'static str, f32),
    Ended(T),
}

/// Runs `work`. An exception from `callback` or from a signal handler cancels it, and is raised once it has stopped.
pub fn run<T: Send + 'static>(
    py: Python,
    options: RuntimeArgs,
    callback: Option<&Bound<PyAny>>,
    work: impl FnOnce(&Runtime) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (mut worker, (sender, events)) = (Worker::take(py, options)?, channel());
    let teller = sender.clone();
    let listener = move |stage, done| drop(teller.send(Event::Progress(stage, done)));
    worker.runtime.progress = if callback.is_some() { Progress::new(listener) } else { Progress::none() };
    worker.runtime.seed = options.seed();
    let runtime = &worker.runtime;
    let result = worker.pool.in_place_scope(|scope| {
        // PyO3's own exception for a panic is no `Exception`, so a loop over files would not catch it.
        scope.spawn(move |_| drop(sender.send(Event::Ended(Error::catch_panic(|| work(runtime))))));
        watch(py, events, callback, &runtime.progress)
    });
    worker.put_back(py);
    result?.map_err(raised)
}

/// [`run`] for work that has no options.
pub fn run_plain<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    run(py, RuntimeArgs::default(), None, |_| work())
}

fn watch<T: Send>(
    py: Python,
    mut events: Receiver<Event<T>>,
    callback: Option<&Bound<PyAny>>,
    progress: &Progress,
) -> PyResult<T> {
    let mut stopped = Ok(());
    loop {
        let waiting = &mut events;
        let first = py.detach(move || waiting.recv_timeout(BETWEEN_SIGNAL_CHECKS));
        let mut pending = first.into_iter().chain(Vec::from_iter(events.try_iter())).peekable();
        while let Some(event) = pending.next() {
            match (event, pending.peek(), callback) {
                (Event::Ended(result), ..) => return stopped.map(|()| result),
                // A slow callback hears only the latest of each stage.
                (Event::Progress(stage, _), Some(Event::Progress(next, _)), _) if stage == *next => {}
                (Event::Progress(stage, done), _, Some(callback)) => {
                    stopped = stopped.and_then(|()| callback.call1((stage, done)).map(drop));
                }
                _ => {}
            }
        }
        stopped = stopped.and_then(|()| py.check_signals());
        if stopped.is_err() {
            progress.cancel();
        }
    }
}
