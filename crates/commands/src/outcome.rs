use indicatif::DecimalBytes;
use meshkiln::{Seconds, Written};
use serde::Serialize;

/// The most files that a summary names.
const NAMED: usize = 4;

/// What a finished command has to tell.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The report, as one JSON object.
    pub json: String,
    /// What was left out or mended.
    pub warnings: Vec<String>,
    /// Why some files of a folder failed. The command has failed if there are any.
    pub errors: Vec<String>,
    /// A few lines for a person. They may hold any text from the model.
    pub summary: Vec<String>,
    /// The time of each stage, if the job wrote a result.
    pub seconds: Seconds,
}

impl Outcome {
    pub(crate) fn new(report: &impl Serialize, warnings: &[String], summary: Vec<String>) -> Self {
        let json = serde_json::to_string(report).expect("reports are plain data");
        Self { json, warnings: warnings.to_vec(), errors: Vec::new(), summary, seconds: Seconds::default() }
    }

    /// For a job that wrote files, with their names, their size and the times added to `summary`.
    pub(crate) fn written(written: &Written<impl Serialize>, mut summary: Vec<String>) -> Self {
        let times = written.seconds.0.iter().map(|(stage, seconds)| format!("{stage} {seconds:.2} s"));
        let mut names =
            Vec::from_iter(written.files.iter().take(NAMED).map(|file| file.display().to_string()));
        names.extend((written.files.len() > NAMED).then(|| format!("{} more", written.files.len() - NAMED)));
        summary.push(format!("wrote {} ({})", names.join(", "), DecimalBytes(written.bytes)));
        summary.push(times.collect::<Vec<_>>().join(", "));
        Self { seconds: written.seconds.clone(), ..Self::new(written, &written.warnings, summary) }
    }

    /// The summary without its last lines, which tell what was written and how long it took.
    pub fn findings(&self) -> &[String] {
        &self.summary[..self.summary.len() - if self.seconds.0.is_empty() { 0 } else { 2 }]
    }
}
