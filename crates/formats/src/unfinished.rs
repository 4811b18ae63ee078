//! Files under temporary names, which a process that is being stopped can still remove.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every file that this process is still writing, and runs `exit` before any other is begun or put in place.
pub fn abandon_writes(exit: impl FnOnce()) {
    let paths = paths();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    exit();
}

/// A file that is removed unless it is put in place.
pub(crate) struct Unfinished(PathBuf);

impl Unfinished {
    pub fn create_in(folder: &Path) -> io::Result<(File, Self)> {
        let mut paths = paths();
        // Opened as any new file is, since a temporary file's own permissions are private.
        let made =
            tempfile::Builder::new().prefix(".meshkiln-").make_in(folder, |path| File::create_new(path))?;
        let (file, path) = made.keep()?;
        paths.insert(path.clone());
        Ok((file, Self(path)))
    }

    /// Renames each file to the path beside it, all before the process can be stopped, and returns their size.
    pub fn put_in_place(files: &[(Self, PathBuf)]) -> io::Result<u64> {
        let mut paths = paths();
        let put = |(Self(from), to): &(Self, PathBuf)| {
            let bytes = from.metadata()?.len();
            fs::rename(from, to)?;
            paths.remove(from);
            Ok(bytes)
        };
        files.iter().map(put).sum()
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let mut paths = paths();
        if paths.remove(&self.0) {
            drop(fs::remove_file(&self.0));
        }
    }
}
