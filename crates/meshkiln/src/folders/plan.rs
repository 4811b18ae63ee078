//! Which input becomes which output.
//!
//! Invariant: no two inputs get one output, even where letter case is ignored.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use meshkiln_formats::Format;
use meshkiln_formats::voxels::VoxelFormat;
use walkdir::{DirEntry, WalkDir};

/// One file's part of a folder job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// The model.
    pub input: PathBuf,
    /// Its result, relative to the output folder.
    pub output: PathBuf,
}

/// Whether a file that is found in a folder is taken as an input: a model or voxels, and not hidden.
pub fn is_model(path: &Path) -> bool {
    (Format::of(path).is_some() || VoxelFormat::of(path).is_some()) && !is_hidden(path)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// What is equal for two paths that some file system takes for the same.
pub(super) fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// The output for each of some relative paths: the same with another extension. Where that would join two, as for
/// `a.obj` and `a.fbx`, or is a folder's name, they keep their own as well (`a.obj.glb`), and if need be get a number.
pub fn output_names(inputs: &[PathBuf], extension: &str) -> Vec<PathBuf> {
    let mut uses = HashMap::<String, usize>::new();
    inputs.iter().for_each(|input| *uses.entry(folded(&input.with_extension(extension))).or_default() += 1);
    let folders: HashSet<String> =
        inputs.iter().flat_map(|input| input.ancestors().skip(1)).map(folded).collect();
    uses.retain(|name, uses| *uses == 1 && !folders.contains(name));
    let mut taken: HashSet<String> = uses.keys().cloned().chain(folders).collect();
    let name = |input: &PathBuf| {
        let plain = input.with_extension(extension);
        if uses.contains_key(&folded(&plain)) {
            return plain;
        }
        let numbered = (2..).map(|number| input.with_added_extension(format!("{number}.{extension}")));
        let mut names = [input.with_added_extension(extension)].into_iter().chain(numbered);
        names.find(|name| taken.insert(folded(name))).expect("the numbers never end")
    };
    inputs.iter().map(name).collect()
}

/// `path` from the root, with links and `..` resolved in its folder if that exists.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let file = || Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
    if whole.is_dir() { whole.canonicalize().ok() } else { file() }.unwrap_or(whole)
}

/// A task for each file among `inputs`, and for each model below the folders among them, in order of their paths.
///
/// Outputs mirror the tree below the deepest folder that holds all the inputs. The search leaves out hidden folders,
/// links to folders, and the files and folders whose absolute paths are `passed_over`. What cannot be read still
/// gets a task, which will fail.
pub fn plan(inputs: &[PathBuf], extension: &str, passed_over: &HashSet<PathBuf>) -> Vec<Task> {
    let (mut found, mut base) = (Vec::new(), None::<PathBuf>);
    for input in inputs {
        let whole = resolved(input);
        let below = |path: &Path| whole.join(path.strip_prefix(input).unwrap_or(path));
        let folder = if whole.is_dir() { &whole } else { whole.parent().unwrap_or(&whole) };
        let shared =
            folder.ancestors().find(|above| base.as_ref().is_none_or(|base| base.starts_with(above)));
        base = Some(shared.unwrap_or(Path::new("")).to_owned());
        if !whole.is_dir() {
            found.push((whole, input.clone()));
            continue;
        }
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0 || !(is_hidden(entry.path()) || passed_over.contains(&below(entry.path())))
        };
        let paths = WalkDir::new(input).into_iter().filter_entry(is_wanted).filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir() && is_model(entry.path())).then(|| entry.into_path()),
            Err(error) => error.path().map(Path::to_owned),
        });
        found.extend(paths.map(|path| (below(&path), path)));
    }
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    // Only plain names are kept, so that no output can leave the output folder.
    let relative = |whole: &Path| -> PathBuf {
        let rest = base.as_ref().and_then(|base| whole.strip_prefix(base).ok()).unwrap_or(whole);
        let names = PathBuf::from_iter(
            rest.components().filter(|part| matches!(part, std::path::Component::Normal(_))),
        );
        if names.as_os_str().is_empty() { "_".into() } else { names }
    };
    let outputs = output_names(&Vec::from_iter(found.iter().map(|(whole, _)| relative(whole))), extension);
    found.into_iter().zip(outputs).map(|((_, input), output)| Task { input, output }).collect()
}
