//! Files on their way to disk.
//!
//! Invariant: each is written under a temporary name in its folder, and none is renamed into place
//! until all are complete, so a failure leaves what was there before.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::assets::folder_of;
use crate::unfinished::Unfinished;
use crate::{WriteFault, WriteReport};

/// `name` as the files beside a model have it. It goes into a line of text, where spaces and `#` would end it for many
/// readers.
pub fn plain_name(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || c == '#' || c == '\\', "_")
}

/// A model's file, and those that go beside it.
pub(crate) struct Output<'a> {
    target: &'a Path,
    inputs: Vec<&'a Path>,
    staged: Vec<(Unfinished, PathBuf)>,
}

impl<'a> Output<'a> {
    /// Fails if `target` could not be written.
    pub fn new(target: &'a Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self, WriteFault> {
        let folder = folder_of(target);
        if !folder.is_dir() {
            return Err(WriteFault::MissingFolder(folder.to_owned()));
        }
        let inputs = inputs.into_iter().map(PathBuf::as_path).collect();
        let output = Self { target, inputs, staged: Vec::new() };
        output.create(target)?;
        Ok(output)
    }

    /// Writes the model's own file, and puts everything in place.
    pub fn finish(
        mut self,
        content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<WriteReport, WriteFault> {
        self.stage_target(content)?;
        self.put_target_in_place()
    }

    /// Writes the model's own file under a temporary name.
    pub fn stage_target(
        &mut self,
        content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), WriteFault> {
        self.stage(self.target.to_owned(), content)
    }

    /// Goes on to another model, keeping what was staged.
    pub fn turn_to(&mut self, target: &'a Path) {
        self.target = target;
    }

    /// [`Output::put_in_place`] when the model's own file was staged last, which the report names first.
    pub fn put_target_in_place(self) -> Result<WriteReport, WriteFault> {
        let mut report = self.put_in_place()?;
        report.files.rotate_right(1);
        Ok(report)
    }

    /// Renames what was staged into place.
    pub fn put_in_place(self) -> Result<WriteReport, WriteFault> {
        let bytes = Unfinished::put_in_place(&self.staged)?;
        Ok(WriteReport {
            files: self.staged.into_iter().map(|(_, path)| path).collect(),
            bytes,
            dropped: Vec::new(),
        })
    }

    /// Writes a file named as the target, with `ending` for its extension, and returns that name.
    pub fn beside(
        &mut self,
        ending: &str,
        content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<String, WriteFault> {
        let name = plain_name(&(self.target.file_stem().unwrap_or_default().to_string_lossy() + ending));
        let namesake = self
            .target
            .with_file_name(plain_name(&self.target.file_name().unwrap_or_default().to_string_lossy()));
        if namesake.file_name() != self.target.file_name() && namesake.exists() {
            let cause = format!("{name} would go beside it, and belongs to {}", namesake.display());
            return Err(WriteFault::Unsuitable { cause, remedy: "choose another name" });
        }
        self.stage(self.target.with_file_name(&name), content)?;
        Ok(name)
    }

    /// Writes a file under a temporary name.
    pub fn stage(
        &mut self,
        path: PathBuf,
        content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), WriteFault> {
        let (file, unfinished) = self.create(&path)?;
        let mut writer = BufWriter::with_capacity(1 << 18, &file);
        content(&mut writer)?;
        writer.flush()?;
        drop(writer);
        self.staged.push((unfinished, path));
        Ok(())
    }

    fn create(&self, path: &Path) -> Result<(File, Unfinished), WriteFault> {
        if path.is_dir() {
            return Err(WriteFault::IsFolder(path.to_owned()));
        }
        let replaced =
            |input: &&&Path| path.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
        if let Some(input) = self.inputs.iter().find(replaced) {
            return Err(WriteFault::ReplacesInput(input.to_path_buf()));
        }
        Ok(Unfinished::create_in(folder_of(path))?)
    }
}
