//! Finds files by names that were spelt on another system.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// The folders that have been looked through, each with its entries in the order of their [`folded`] names.
#[derive(Default)]
pub(crate) struct Listings(HashMap<PathBuf, Vec<(String, PathBuf)>>);

fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase().nfc().collect()
}

impl Listings {
    /// The real path of the plain file that `steps` lead to.
    pub fn follow(&mut self, folder: &Path, steps: &[&str]) -> Option<PathBuf> {
        let path = steps.iter().try_fold(folder.to_owned(), |path, step| self.entry(&path, step))?;
        path.canonicalize().ok().filter(|path| path.is_file())
    }

    /// What `folder` holds under `name`, or else under that name in another letter case or with its accents composed
    /// otherwise. A letter that was not UTF-8 stands for any beyond ASCII, if that leaves only one file.
    pub fn entry(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        if matches!(Path::new(name).components().next()?, Component::Prefix(_)) {
            return None;
        }
        let exact = folder.join(name);
        if exact.exists() {
            return Some(exact);
        }
        let (wanted, entries) = (folded(name.as_ref()), self.of(folder));
        if !wanted.contains(char::REPLACEMENT_CHARACTER) {
            let first = entries.get(entries.partition_point(|(name, _)| *name < wanted));
            return first.filter(|(name, _)| *name == wanted).map(|(_, path)| path.clone());
        }
        let is_same = |(own, other): (char, char)| {
            own == other || (own == char::REPLACEMENT_CHARACTER && !other.is_ascii())
        };
        let mut found = entries.iter().filter(|(name, _)| {
            wanted.chars().zip(name.chars()).all(is_same) && wanted.chars().count() == name.chars().count()
        });
        found.next().filter(|_| found.next().is_none()).map(|(_, path)| path.clone())
    }

    fn of(&mut self, folder: &Path) -> &[(String, PathBuf)] {
        self.0.entry(folder.to_owned()).or_insert_with(|| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut entries = Vec::from_iter(entries.map(|entry| (folded(&entry.file_name()), entry.path())));
            entries.sort();
            entries
        })
    }
}
