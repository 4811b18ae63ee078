//! The parts of a folder job, for a scheduler in Python. Rows travel as JSON.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use meshkiln::folders::{self, FolderReport, LOG_NAME, Row, Status};
use meshkiln_commands::Call;
use meshkiln_commands::RuntimeArgs;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{OptionError, OutputError, raised};
use crate::options::parse;
use crate::worker;

fn json<T>(result: serde_json::Result<T>) -> PyResult<T> {
    result.map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyclass(frozen, module = "meshkiln._native")]
pub struct FolderJob {
    job: folders::FolderJob,
    runtime: RuntimeArgs,
    key: String,
}

impl FolderJob {
    fn keyed(&self, row: Row) -> PyResult<String> {
        json(serde_json::to_string(&Row { key: self.key.clone(), ..row }))
    }
}

#[pymethods]
impl FolderJob {
    /// Of a command line, whose paths are ignored.
    #[new]
    fn new(py: Python, arguments: Vec<OsString>) -> PyResult<Self> {
        let Call { command, runtime } = parse(arguments)?;
        let job = command.folder_job().map_err(raised)?;
        let job = job.ok_or_else(|| OptionError::new_err("`job` must be one that takes folders"))?;
        let key = worker::run(py, runtime, None, |runtime| job.check(runtime).map(|()| job.key(runtime)))?;
        Ok(Self { job, runtime, key })
    }

    fn output_names(&self, inputs: Vec<PathBuf>) -> Vec<PathBuf> {
        folders::output_names(&inputs, &self.job.extension)
    }

    /// Whether an earlier row stands, provided that its files are unchanged.
    fn is_done(&self, row: &str) -> PyResult<bool> {
        let row: Row = json(serde_json::from_str(row))?;
        Ok(row.status == Status::Done && row.key == self.key && self.job.objection(&row).is_none())
    }

    fn run_on(&self, py: Python, input: PathBuf, output: PathBuf) -> PyResult<String> {
        self.keyed(worker::run(py, self.runtime, None, |runtime| {
            Ok(self.job.run_on(&input, &output, runtime))
        })?)
    }

    /// The row of a file that could not be run.
    fn failed(&self, error: String) -> PyResult<String> {
        self.keyed(Row { error: Some(error), ..Row::default() })
    }
}

#[pyclass(module = "meshkiln._native")]
pub struct Log {
    file: Option<folders::Log>,
    earlier: HashMap<String, Row>,
    report: FolderReport,
}

#[pymethods]
impl Log {
    #[classattr]
    const NAME: &str = LOG_NAME;

    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        let opened = folders::Log::open(&path);
        let (file, earlier) = opened.map_err(|error| OutputError::new_err(format!("{LOG_NAME}: {error}")))?;
        Ok(Self { file: Some(file), earlier, report: FolderReport::default() })
    }

    /// The row that an earlier run left for this output.
    fn take_earlier(&mut self, output: &str) -> PyResult<Option<String>> {
        json(self.earlier.remove(output).as_ref().map(serde_json::to_string).transpose())
    }

    fn add(&mut self, row: &str) -> PyResult<()> {
        let row = json(serde_json::from_str(row))?;
        self.report.count(&row);
        Ok(self.file.as_mut().ok_or_else(|| PyValueError::new_err("the log is closed"))?.add(&row)?)
    }

    /// Returns the report of the rows that were added.
    fn close(&mut self) -> PyResult<String> {
        self.file.take().map(folders::Log::close).transpose()?;
        json(serde_json::to_string(&self.report))
    }
}

/// Whether a file in a folder is taken as an input.
#[pyfunction]
pub fn is_model(path: PathBuf) -> bool {
    folders::is_model(&path)
}

/// The files that a model refers to and lacks.
#[pyfunction]
pub fn missing_references(py: Python, path: PathBuf) -> PyResult<Vec<String>> {
    worker::run_plain(py, || Ok(meshkiln::formats::missing_references(&path, &[])))
}
