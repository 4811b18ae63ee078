//! Work that runs beside the window.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use meshkiln::{Progress, Runtime};
use meshkiln_commands::Outcome;

use super::{Document, Job, Made};
use crate::{Failure, locked};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Preview(Job),
    Export,
}

pub enum Done {
    Opened(Document),
    Made(Job, Made),
    Exported(Outcome),
}

pub struct Task {
    pub purpose: Purpose,
    pub is_cancelled: bool,
    progress: Progress,
    stage: Arc<Mutex<(&'static str, f32)>>,
    thread: JoinHandle<Result<Done, Failure>>,
}

impl Task {
    /// The stage that it is in, and the share of that which is done.
    pub fn stage(&self) -> (&'static str, f32) {
        *locked(&self.stage)
    }
}

pub struct Tasks {
    runtime: Runtime,
    threads: usize,
    running: Vec<Task>,
}

impl Tasks {
    pub fn new(runtime: Runtime, threads: usize) -> Self {
        Self { runtime, threads, running: Vec::new() }
    }

    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Starts `work`, in the place of any with the same purpose.
    pub fn start(
        &mut self,
        purpose: Purpose,
        work: impl FnOnce(Runtime) -> Result<Done, Failure> + Send + 'static,
    ) {
        self.cancel(|other| other == purpose);
        let stage = Arc::new(Mutex::new(("", 0.0)));
        let heard = stage.clone();
        let progress = Progress::new(move |name, done| *locked(&heard) = (name, done));
        let (runtime, threads) = (self.runtime.with_progress(progress.clone()), self.threads);
        // In a shared pool, a thread that holds a lock could take on a job that waits for it.
        let in_own_pool =
            move || rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| work(runtime));
        self.running.push(Task {
            purpose,
            is_cancelled: false,
            progress,
            stage,
            thread: std::thread::spawn(in_own_pool),
        });
    }

    pub fn cancel(&mut self, is_meant: impl Fn(Purpose) -> bool) {
        for task in self.running.iter_mut().filter(|task| is_meant(task.purpose)) {
            task.is_cancelled = true;
            task.progress.cancel();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// The one with this purpose whose result is awaited.
    pub fn find(&self, purpose: Purpose) -> Option<&Task> {
        self.running.iter().find(|task| task.purpose == purpose && !task.is_cancelled)
    }

    /// The result of one that has ended. Of those that were cancelled, only a file that got written is told of.
    pub fn next_finished(&mut self) -> Option<Result<Done, Failure>> {
        loop {
            let task = self.running.remove(self.running.iter().position(|task| task.thread.is_finished())?);
            let result =
                task.thread.join().unwrap_or_else(|_| Err("the job stopped on a bug in meshkiln".into()));
            if !task.is_cancelled || matches!(result, Ok(Done::Exported(_))) {
                return Some(result);
            }
        }
    }
}

impl Drop for Tasks {
    /// Lets an export finish, and leaves no thread in a driver when the process ends.
    fn drop(&mut self) {
        self.cancel(|purpose| purpose != Purpose::Export);
        self.running.drain(..).for_each(|task| drop(task.thread.join()));
    }
}
