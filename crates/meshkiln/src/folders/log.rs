//! The JSON Lines log, which also tells a rerun what is done.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

/// How every row begins.
const LEAD: &[u8] = b"{\"input\":";

/// A file as it was at some moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Where it is.
    pub path: String,
    /// Its size.
    pub bytes: u64,
    /// When it last changed, in microseconds since 1970.
    pub modified: u64,
}

impl Stamp {
    /// The file at `path` within `folder`, as it is now. The times and sizes of a missing file are zero.
    pub fn of(folder: &Path, path: &Path) -> Self {
        let file = fs::metadata(folder.join(path)).ok();
        let time = file.as_ref().and_then(|file| file.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        Self {
            path: path.to_string_lossy().into_owned(),
            bytes: file.map_or(0, |file| file.len()),
            modified: time.map_or(0, |time| time.as_micros() as u64),
        }
    }

    pub(super) fn is_current(&self, folder: &Path) -> bool {
        *self == Self::of(folder, Path::new(&self.path))
    }
}

/// What became of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Its result was written.
    Done,
    /// It was not, and `error` says why.
    #[default]
    Failed,
}

/// One line of the log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The model.
    pub input: String,
    /// Its result, relative to the output folder.
    pub output: String,
    /// What became of it.
    pub status: Status,
    /// Why it failed.
    pub error: Option<String>,
    /// The time that it took, measuring included.
    pub seconds: f64,
    /// After remeshing: all but a hundredth of either visible surface is this near to the other, in the model's units.
    pub p99_distance: Option<f64>,
    /// The same in percent of the model's longest side.
    pub p99_percent: Option<f64>,
    /// Baked texels whose ray met nothing.
    pub missed_texels: Option<u64>,
    /// The job's own report, with the time of each stage and any warnings.
    pub report: serde_json::Value,
    /// The [`FolderJob::key`](super::FolderJob::key) of its options.
    pub key: String,
    /// The model's file and the others that the job read, by absolute paths.
    pub read: Vec<Stamp>,
    /// What the model refers to and was done without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
    /// The files that are its own, relative to the output folder.
    pub wrote: Vec<Stamp>,
}

impl Row {
    /// Marks the row as failed.
    pub fn fail(&mut self, error: impl ToString) {
        (self.status, self.error) = (Status::Failed, Some(error.to_string()));
    }
}

/// A log that is open for more rows.
pub struct Log {
    path: PathBuf,
    file: File,
    /// The number of the last line for each output, and of all lines.
    last_lines: HashMap<String, usize>,
    lines: usize,
}

impl Log {
    /// Opens or starts the log at `path`. Returns the last row for each output too, without its report.
    pub fn open(path: &Path) -> io::Result<(Self, HashMap<String, Row>)> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        let mut log = Self { path: path.to_owned(), file, last_lines: HashMap::new(), lines: 0 };
        let (mut reader, mut line, mut rows) = (BufReader::new(&log.file), Vec::new(), HashMap::new());
        if !reader.fill_buf()?.iter().zip(LEAD).all(|(found, expected)| found == expected) {
            return Err(io::Error::other("it is there already, and is not a log of meshkiln's"));
        }
        while reader.read_until(b'\n', &mut line)? > 0 {
            // A kill or a full disk may have cut a line short.
            if let Ok(row) = serde_json::from_slice::<Row>(&line) {
                log.last_lines.insert(row.output.clone(), log.lines);
                rows.insert(row.output.clone(), Row { report: serde_json::Value::Null, ..row });
            }
            if !line.ends_with(b"\n") {
                (&log.file).write_all(b"\n")?;
                log.lines += 1;
                break;
            }
            log.lines += 1;
            line.clear();
        }
        Ok((log, rows))
    }

    /// Appends a row, which takes the place of any earlier one for its output.
    pub fn add(&mut self, row: &Row) -> io::Result<()> {
        self.file.write_all((serde_json::to_string(row)? + "\n").as_bytes())?;
        self.last_lines.insert(row.output.clone(), self.lines);
        self.lines += 1;
        Ok(())
    }

    /// Leaves one row for each output.
    pub fn close(self) -> io::Result<()> {
        if self.last_lines.len() == self.lines {
            return Ok(());
        }
        let mut is_kept = vec![false; self.lines];
        self.last_lines.values().for_each(|&line| is_kept[line] = true);
        let path = self.path.canonicalize()?;
        let fresh =
            tempfile::Builder::new().prefix(".meshkiln-").tempfile_in(path.parent().unwrap_or(&path))?;
        fresh.as_file().set_permissions(self.file.metadata()?.permissions())?;
        let mut out = BufWriter::new(fresh);
        for (line, _) in BufReader::new(File::open(&path)?).split(b'\n').zip(is_kept).filter(|it| it.1) {
            out.write_all(&line?).and_then(|()| out.write_all(b"\n"))?;
        }
        drop(self.file);
        out.into_inner()?.persist(path)?;
        Ok(())
    }
}
