//! One job on many files, side by side.
//!
//! ```no_run
//! use meshkiln::folders::{FolderJob, FolderOptions, Job};
//!
//! # fn main() -> Result<(), meshkiln::Error> {
//! let job = FolderJob::new(Job::Convert);
//! let report = job.run(&["models".into()], "out".as_ref(), &FolderOptions::default(), &Default::default())?;
//! println!("{} done, {} failed", report.done, report.failed);
//! # Ok(())
//! # }
//! ```
//!
//! A scheduler of your own can use the parts: [`plan`] or [`output_names`], [`FolderJob::run_on`], and [`Log`].

mod job;
mod log;
mod plan;
mod room;
mod shelf;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

pub use job::{FolderJob, Job};
pub use log::{Log, Row, Stamp, Status};
pub use plan::{Task, is_model, output_names, plan};
use room::Room;
use serde::Serialize;
use shelf::{Shelf, at, bench};

use crate::capacity::free_memory;
use crate::{Error, Runtime, Seconds};

/// The log's name in the output folder, unless another is given.
pub const LOG_NAME: &str = "meshkiln.jsonl";
/// The errors that a report repeats from the log.
const MOST_ERRORS: usize = 20;
const UNPOISONED: &str = "nothing that holds the lock panics";

/// How to run a folder job. None of it changes a result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FolderOptions {
    /// The bytes that the running files may be expected to need; one that needs more runs alone. By default, three
    /// quarters of what is free.
    pub memory: Option<u64>,
    /// The log, if not [`LOG_NAME`] in the output folder.
    pub log: Option<PathBuf>,
    /// Whether to run even the files that are done.
    pub redo: bool,
}

/// What a folder job did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct FolderReport {
    /// The inputs.
    pub files: usize,
    /// Those whose results were written.
    pub done: usize,
    /// Those that an earlier run had done.
    pub skipped: usize,
    /// Those that failed.
    pub failed: usize,
    /// Why the first twenty did.
    pub errors: Vec<String>,
    /// Those whose rows have warnings.
    pub warned: usize,
    /// The size of what was written.
    pub bytes: u64,
    /// Where the log is.
    pub log: String,
    /// The time of the whole, as `total`.
    pub seconds: Seconds,
}

impl FolderReport {
    /// Counts one more file.
    pub fn count(&mut self, row: &Row) {
        self.warned += usize::from(row.report["warnings"].get(0).is_some());
        if row.status == Status::Done {
            self.done += 1;
            self.bytes += row.report["bytes"].as_u64().unwrap_or(0);
        } else {
            self.failed += 1;
            self.errors.extend(row.error.clone().filter(|_| self.failed <= MOST_ERRORS));
        }
    }
}

/// What the threads of one run share.
struct Run<'a> {
    job: &'a FolderJob,
    folder: &'a Path,
    key: String,
    runtime: &'a Runtime,
    /// For the files, whose own stages are not told.
    silent: Runtime,
    room: Room,
    results: Mutex<(Shelf, FolderReport)>,
}

impl FolderJob {
    /// Runs the job on the files among `inputs` and the models below the folders among them, and mirrors their tree
    /// under `folder`. It uses as many threads as the current rayon pool has.
    ///
    /// A file that fails is logged and counted, and the rest go on. A file is skipped if the log has it as done with
    /// the same options, and neither what it read nor what it wrote has changed.
    pub fn run(
        &self,
        inputs: &[PathBuf],
        folder: &Path,
        options: &FolderOptions,
        runtime: &Runtime,
    ) -> Result<FolderReport, Error> {
        let (start, silent) = (Instant::now(), runtime.with_progress(runtime.progress.silenced()));
        self.check(&silent)?;
        if !inputs.iter().any(|input| input.exists()) {
            return Err(Error::NoModels(inputs.first().cloned().unwrap_or_default()));
        }
        let log = options.log.clone().unwrap_or_else(|| folder.join(LOG_NAME));
        let mut shelf = Shelf::open(folder, &log)?;
        let mut tasks = plan(inputs, &self.extension, &shelf.own_paths());
        if tasks.is_empty() {
            shelf.close()?;
            return Err(Error::NoModels(inputs[0].clone()));
        }
        shelf.expect(&tasks, &self.read.asset_roots);
        let (files, key) = (tasks.len(), self.key(runtime));
        tasks.retain(|task| {
            options.redo
                || shelf
                    .done(task, &key, &self.read.asset_roots)
                    .is_none_or(|row| self.objection(row).is_some())
        });
        let report = FolderReport {
            files,
            skipped: files - tasks.len(),
            log: log.display().to_string(),
            ..Default::default()
        };

        // Large files go first, so that none is left running alone. But one that was running when the last run died
        // may have killed it, so those go last and one by one, the latest suspect last of all.
        let started = |task: &Task| fs::metadata(bench(folder, task)).and_then(|bench| bench.modified()).ok();
        tasks.sort_by_cached_key(|task| (started(task), Reverse(FolderJob::memory_to_read(&task.input))));
        let (tasks, suspects) = tasks.split_at(tasks.partition_point(|task| started(task).is_none()));
        let threads = rayon::current_num_threads();
        let room =
            Room::new(threads, options.memory.or(free_memory().map(|free| free / 4 * 3)).unwrap_or(u64::MAX));
        let run = Run { job: self, folder, key, runtime, silent, room, results: Mutex::new((shelf, report)) };
        let ended = run
            .side_by_side(tasks, threads)
            .and_then(|()| suspects.iter().try_for_each(|task| run.one(task, 1)));
        let (shelf, mut report) = run.results.into_inner().expect(UNPOISONED);
        ended.and(shelf.close().map_err(Into::into))?;
        report.seconds.add("total", start.elapsed().as_secs_f64());
        Ok(report)
    }
}

impl Run<'_> {
    fn side_by_side(&self, tasks: &[Task], threads: usize) -> Result<(), Error> {
        let (next, left) = (AtomicUsize::new(0), AtomicUsize::new(tasks.len()));
        let work = || {
            while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
                let ended = self.one(task, left.load(Ordering::Relaxed));
                ended.inspect_err(|_| next.store(tasks.len(), Ordering::Relaxed))?;
                left.fetch_sub(1, Ordering::Relaxed);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let workers = Vec::from_iter((0..threads.min(tasks.len())).map(|_| scope.spawn(work)));
            workers.into_iter().try_for_each(|worker| worker.join().expect("a job's panic is caught"))
        })
    }

    /// Runs a task, which is one of `left`. An error stops the whole run.
    fn one(&self, task: &Task, left: usize) -> Result<(), Error> {
        let (Task { input, output }, bench) = (task, bench(self.folder, task));
        self.silent.progress.report("files", 0.0)?;
        drop(fs::remove_dir_all(&bench));
        at(self.folder, fs::create_dir(&bench))?;
        let made = bench.join(output.file_name().unwrap_or_default());
        let row =
            (self.room.run(FolderJob::memory_to_read(input), usize::MAX, || self.job.memory_needed(input)))
                .and_then(|bytes| self.room.run(bytes, left, || self.job.run_on(input, &made, &self.silent)));
        let row = row.map_err(|error| {
            Error::option("threads", format!("cannot be started: {error}; ask for fewer"))
        })?;
        // A file that was cancelled has not failed.
        self.silent.progress.report("files", 0.0)?;

        let home = self.folder.join(output.parent().unwrap_or(Path::new(""))).join("");
        let error = row
            .error
            .as_ref()
            .map(|error| error.replace(&*bench.join("").to_string_lossy(), &home.to_string_lossy()));
        let named = |error: String| {
            if error.contains(&row.input) { error } else { format!("{}: {error}", row.input) }
        };
        let mut row = Row {
            output: output.to_string_lossy().into_owned(),
            key: self.key.clone(),
            error: error.map(named),
            ..row
        };
        let (shelf, report) = &mut *self.results.lock().expect(UNPOISONED);
        shelf.deliver(task, &mut row)?;
        report.count(&row);
        let ended = (report.done + report.failed) as f32 / (report.files - report.skipped) as f32;
        Ok(self.runtime.progress.report("files", ended)?)
    }
}
