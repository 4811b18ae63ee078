//! What the user sees: a progress bar, then a summary, a JSON report or an error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write, stderr, stdout};

use indicatif::{ProgressBar, ProgressStyle};
use meshkiln::Progress;
use meshkiln_commands::Outcome;

const STEPS: f32 = 1000.0;

pub struct Console {
    quiet: bool,
    json: bool,
    bar: ProgressBar,
}

/// Prints a line in which text from a model cannot act as terminal commands.
fn print_line(mut stream: impl Write, line: &str) -> io::Result<()> {
    writeln!(stream, "{}", line.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"))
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

    /// Prints the warnings, then the report or the summary, and any errors. Returns the exit status.
    pub fn report(&self, outcome: &Outcome) -> u8 {
        self.bar.finish_and_clear();
        outcome
            .warnings
            .iter()
            .for_each(|warning| drop(print_line(stderr(), &format!("warning: {warning}"))));
        let printed = match (self.json, self.quiet) {
            (true, _) => writeln!(stdout(), "{}", outcome.json),
            (_, true) => Ok(()),
            _ => outcome.summary.iter().try_for_each(|line| print_line(stdout(), line)),
        };
        // A closed pipe is no failure.
        let lost = printed.err().filter(|error| error.kind() != ErrorKind::BrokenPipe);
        let lost = lost.map(|error| format!("standard output cannot be written: {error}"));
        outcome.errors.iter().chain(&lost).fold(0, |_, error| self.fail(error, 1))
    }

    pub fn fail(&self, error: &impl Display, status: u8) -> u8 {
        self.bar.finish_and_clear();
        drop(print_line(stderr(), &format!("error: {error}")));
        status
    }
}
