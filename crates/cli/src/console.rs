//! What the user sees: a progress bar, then a summary, a JSON report or an error.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use meshkiln::{Progress, Written};
use serde::Serialize;

const STEPS: f32 = 1000.0;

pub struct Console {
    quiet: bool,
    json: bool,
    bar: ProgressBar,
}

/// Prints a line in which text from a model cannot act as terminal commands. A closed pipe is no failure.
fn print_line(mut stream: impl Write, line: &str) {
    drop(writeln!(stream, "{}", line.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")));
}

impl Console {
    pub fn new(quiet: bool, json: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(STEPS as u64) };
        bar.set_style(
            ProgressStyle::with_template("{msg:9} {bar:40} {elapsed}").expect("the template is valid"),
        );
        Self { quiet, json, bar }
    }

    pub fn progress(&self) -> Progress {
        let bar = self.bar.clone();
        Progress::new(move |stage, done| {
            bar.set_message(stage);
            bar.set_position((done * STEPS) as u64);
        })
    }

    /// Prints `warnings`, then `report` as JSON or `summary` as it is.
    pub fn report(&self, report: &impl Serialize, warnings: &[String], summary: &[String]) {
        self.bar.finish_and_clear();
        warnings.iter().for_each(|warning| print_line(stderr(), &format!("warning: {warning}")));
        if self.json {
            drop(writeln!(stdout(), "{}", serde_json::to_string(report).expect("reports are plain data")));
        } else if !self.quiet {
            summary.iter().for_each(|line| print_line(stdout(), line));
        }
    }

    /// [`Console::report`] for a job that wrote `output`, with its size and the times added to `summary`.
    pub fn written(&self, written: &Written<impl Serialize>, output: &Path, mut summary: Vec<String>) {
        let times = written.seconds.0.iter().map(|(stage, seconds)| format!("{stage} {seconds:.2} s"));
        summary.push(format!("wrote {} ({})", output.display(), indicatif::DecimalBytes(written.bytes)));
        summary.push(times.collect::<Vec<_>>().join(", "));
        self.report(written, &written.warnings, &summary);
    }

    pub fn fail(&self, error: &impl Display, status: u8) -> ExitCode {
        self.bar.finish_and_clear();
        print_line(stderr(), &format!("error: {error}"));
        ExitCode::from(status)
    }
}
