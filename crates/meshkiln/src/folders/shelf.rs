//! The output folder.
//!
//! Invariant: a file's results are made in a folder of their own, and renamed into place once they are logged, the
//! model last. So each is whole or absent after a kill, and one that is absent is seen to be so by the next run.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};

use meshkiln_formats::{WriteError, WriteFault, missing_references};

use super::plan::{folded, is_model, resolved};
use super::{Log, Row, Stamp, Status, Task};

/// Where results are made. Only a run that was killed leaves it behind.
const BENCH: &str = ".meshkiln-unfinished";

pub(super) fn at<T>(file: &Path, result: io::Result<T>) -> Result<T, WriteError> {
    result.map_err(|error| WriteError { file: file.to_owned(), fault: error.into() })
}

/// The folder in which the results of `task` are made.
pub(super) fn bench(folder: &Path, task: &Task) -> PathBuf {
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(&task.output);
    folder.join(BENCH).join(format!("{digest:016x}"))
}

pub(super) struct Shelf {
    folder: PathBuf,
    lock: File,
    log: (Log, PathBuf),
    /// The rows of earlier runs, by output.
    earlier: HashMap<String, Row>,
    /// The output of the task that each name belongs to.
    owners: HashMap<String, PathBuf>,
    inputs: HashSet<PathBuf>,
    /// Whether inputs lie in it, so that any file may be one of theirs.
    holds_inputs: bool,
    /// Whether it is where an input's textures may lie.
    holds_assets: bool,
}

impl Shelf {
    pub fn open(folder: &Path, log: &Path) -> Result<Self, WriteError> {
        at(folder, fs::create_dir_all(folder.join(BENCH)))?;
        let lock = at(folder, File::create(folder.join(BENCH).join("lock")))?;
        // A file system without locks is no reason to stop.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let (cause, remedy) =
                ("another run is writing here".to_owned(), "wait for it, or choose another folder");
            return Err(WriteError {
                file: folder.to_owned(),
                fault: WriteFault::Unsuitable { cause, remedy },
            });
        }
        let (file, earlier) = at(log, Log::open(log))?;
        let (owners, inputs) = Default::default();
        Ok(Self {
            folder: resolved(folder),
            lock,
            log: (file, log.to_owned()),
            earlier,
            owners,
            inputs,
            holds_inputs: false,
            holds_assets: false,
        })
    }

    /// The folder and the results in it, which are not to be taken for inputs.
    pub fn own_paths(&self) -> HashSet<PathBuf> {
        let results =
            self.earlier.values().flat_map(|row| &row.wrote).map(|file| self.folder.join(&file.path));
        results.chain([self.folder.clone()]).collect()
    }

    /// Reserves the names of `tasks`.
    pub fn expect(&mut self, tasks: &[Task], asset_roots: &[PathBuf]) {
        let names = |task: &Task| [Some(resolved(&task.input)), task.input.canonicalize().ok()];
        self.inputs = tasks.iter().flat_map(names).flatten().collect();
        self.holds_inputs = self.inputs.iter().any(|input| input.starts_with(&self.folder));
        let folders = self.inputs.iter().filter_map(|input| input.parent());
        let roots = folders.flat_map(|folder| [folder.to_owned(), folder.with_file_name("textures")]);
        let mut roots = roots.chain(asset_roots.iter().map(|root| resolved(root)));
        self.holds_assets = roots.any(|root| Path::new(&folded(&self.folder)).starts_with(folded(&root)));
        for task in tasks {
            let row = self.earlier.get(&*task.output.to_string_lossy());
            let names = row.iter().flat_map(|row| &row.wrote).map(|file| folded(Path::new(&file.path)));
            self.owners.extend(names.map(|name| (name, task.output.clone())));
        }
        self.owners.extend(tasks.iter().map(|task| (folded(&task.output), task.output.clone())));
    }

    /// The row of `task` if it was done with this key, and neither its inputs nor its results have changed since.
    pub fn done(&self, task: &Task, key: &str, asset_roots: &[PathBuf]) -> Option<&Row> {
        self.earlier.get(&*task.output.to_string_lossy()).filter(|row| {
            (row.status, &*row.key) == (Status::Done, key)
                && row.read.first().is_some_and(|model| Path::new(&model.path) == resolved(&task.input))
                && row.read.iter().chain(&row.wrote).all(|file| file.is_current(&self.folder))
                && (row.lacks.is_empty() || row.lacks == missing_references(&task.input, asset_roots))
        })
    }

    /// Logs `row`, and moves what is on the task's bench into place. Fails only if the log cannot be written.
    pub fn deliver(&mut self, task: &Task, row: &mut Row) -> Result<(), WriteError> {
        let bench = bench(&self.folder, task);
        row.wrote = self.earlier.remove(&row.output).map(|earlier| earlier.wrote).unwrap_or_default();
        let names = if row.status == Status::Done { self.claim(task, &bench, row) } else { Ok(Vec::new()) };
        let names = names.unwrap_or_else(|error| {
            row.fail(error);
            Vec::new()
        });
        at(&self.log.1, self.log.0.add(row))?;
        for (made, name) in names {
            let path = self.folder.join(name);
            if let Err(error) = at(&path, fs::rename(made, &path)) {
                row.fail(error);
                at(&self.log.1, self.log.0.add(row))?;
                break;
            }
        }
        drop(fs::remove_dir_all(bench));
        Ok(())
    }

    /// Each file on the bench with its name in the folder, if none would replace what it must not.
    fn claim(
        &mut self,
        task: &Task,
        bench: &Path,
        row: &mut Row,
    ) -> Result<Vec<(PathBuf, PathBuf)>, WriteError> {
        let name = |entry: io::Result<fs::DirEntry>| {
            entry.map(|it| (it.path(), task.output.with_file_name(it.file_name())))
        };
        let mut names: Vec<_> =
            at(bench, fs::read_dir(bench).and_then(|entries| entries.map(name).collect()))?;
        names.sort_by_key(|(_, name)| (*name == task.output, name.clone()));
        let target = self.folder.join(&task.output);
        at(&target, fs::create_dir_all(target.parent().unwrap_or(&self.folder)))?;
        for (_, name) in &names {
            let (path, unsuitable) =
                (resolved(&self.folder.join(name)), |cause, remedy| WriteFault::Unsuitable { cause, remedy });
            let is_own = row.wrote.iter().any(|file| {
                file.path == name.to_string_lossy() && (!self.holds_inputs || file.is_current(&self.folder))
            });
            let may_be_input = self.holds_inputs || (self.holds_assets && !is_model(name));
            let fault = match self.owners.get(&folded(name)).filter(|owner| **owner != task.output) {
                _ if self.inputs.contains(&path)
                    || row.read.iter().any(|file| Path::new(&file.path) == path) =>
                {
                    WriteFault::ReplacesInput(path.clone())
                }
                Some(owner) => unsuitable(
                    format!("{} and {} both need this name", task.output.display(), owner.display()),
                    "rename one of their inputs",
                ),
                None if may_be_input && !is_own && path.exists() => unsuitable(
                    "it lies among the inputs, and is not what an earlier run wrote".to_owned(),
                    "remove it, or choose another output folder",
                ),
                None => continue,
            };
            return Err(WriteError { file: path, fault });
        }
        self.owners.extend(names.iter().map(|(_, name)| (folded(name), task.output.clone())));
        let stamp = |(made, name): &(PathBuf, PathBuf)| Stamp {
            path: name.to_string_lossy().into_owned(),
            ..Stamp::of(Path::new(""), made)
        };
        let stamps = Vec::from_iter(names.iter().map(stamp));
        row.wrote
            .retain(|file| file.is_current(&self.folder) && stamps.iter().all(|new| new.path != file.path));
        row.wrote.extend(stamps);
        Ok(names)
    }

    pub fn close(self) -> Result<(), WriteError> {
        at(&self.log.1, self.log.0.close())?;
        drop(self.lock);
        drop(fs::remove_dir_all(self.folder.join(BENCH)));
        Ok(())
    }
}
