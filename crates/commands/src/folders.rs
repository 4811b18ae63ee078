//! The options of the commands that take many files.

use std::path::{Path, PathBuf, is_separator};

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use meshkiln::folders::{FolderJob, FolderOptions, FolderReport, Job};
use meshkiln::{Error, Files, Runtime};

use crate::{Outcome, values};

#[derive(Args)]
#[command(next_help_heading = "Folders")]
pub struct FolderArgs {
    /// The extension of the results [default: glb; png for render, svo for voxelize]
    #[arg(long, value_name = "EXTENSION")]
    format: Option<String>,
    /// Run no more files side by side than fit in this, such as 8GB [default: 3/4 of what is free]
    #[arg(long, value_name = "BYTES", value_parser = values::bytes)]
    pub memory: Option<u64>,
    /// The JSON Lines log, which also tells a rerun what is done [default: meshkiln.jsonl in the output folder]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Run even the files that are done
    #[arg(long)]
    redo: bool,
}

pub fn folders_only(option: &'static str) -> Error {
    Error::Option { option, cause: "is for folders; give -o a folder, with a / at its end".to_owned() }
}

impl FolderArgs {
    /// Whether the command names a folder job, and not one from file to file.
    pub fn apply(&self, inputs: &[PathBuf], output: &Path) -> Result<bool, Error> {
        let has_slash = output.to_string_lossy().ends_with(is_separator);
        let is_many = inputs.len() > 1 || inputs.iter().any(|input| input.is_dir());
        let is_file =
            meshkiln::folders::is_model(output) || meshkiln::formats::PictureFormat::of(output).is_ok();
        if is_many && !has_slash && (output.is_file() || (is_file && !output.is_dir())) {
            return Err(Error::Option {
                option: "output",
                cause: "must be a folder, since there are several inputs".to_owned(),
            });
        }
        if !inputs.is_empty() && (is_many || has_slash || (output.is_dir() && !is_file)) {
            return Ok(true);
        }
        let given = [("format", self.format.is_some()), ("log", self.log.is_some()), ("redo", self.redo)];
        given.into_iter().find(|it| it.1).map_or(Ok(false), |(option, _)| Err(folders_only(option)))
    }

    /// For a job from file to file that has no use for it.
    pub fn refuse_memory(&self) -> Result<(), Error> {
        self.memory.map_or(Ok(()), |_| Err(folders_only("memory")))
    }

    pub fn job(&self, job: Job, Files { read, write, .. }: Files) -> FolderJob {
        let usual = FolderJob::new(job);
        let extension = self.format.as_ref().map(|format| format.trim_start_matches('.').to_lowercase());
        FolderJob { extension: extension.unwrap_or(usual.extension), read, write, ..usual }
    }

    pub fn run(
        &self,
        job: &FolderJob,
        inputs: &[PathBuf],
        output: &Path,
        runtime: &Runtime,
    ) -> Result<Outcome, Error> {
        let options = FolderOptions { memory: self.memory, log: self.log.clone(), redo: self.redo };
        Ok(job.run(inputs, output, &options, runtime)?.into())
    }
}

impl From<FolderReport> for Outcome {
    fn from(report: FolderReport) -> Self {
        let [files, done, skipped, failed, warned] =
            [report.files, report.done, report.skipped, report.failed, report.warned]
                .map(|count| HumanCount(count as u64));
        let (log, seconds) = (&report.log, report.seconds.0.iter().map(|stage| stage.1).sum::<f64>());
        let summary = vec![
            format!("files: {files}; done: {done}, done before: {skipped}, failed: {failed}"),
            format!("wrote {} in {seconds:.2} s; the log is {log}", DecimalBytes(report.bytes)),
        ];
        let warnings =
            Vec::from_iter((report.warned > 0).then(|| format!("files with warnings: {warned}; see {log}")));
        let last = (report.failed > 0).then(|| format!("{failed} of {files} files failed; see {log}"));
        Self {
            errors: report.errors.iter().cloned().chain(last).collect(),
            ..Self::new(&report, &warnings, summary)
        }
    }
}
