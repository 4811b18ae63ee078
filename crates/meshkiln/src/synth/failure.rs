//! Why there is no output, in the example's own terms.

use std::path::Path;

use meshkiln_synth::{self as synth, Conflict, Label};

use super::{Example, Request};
use crate::Error;

/// Why synthesis failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// No output can satisfy the request.
    #[error("proved impossible: {conflict}; change the size, the constraints or the example")]
    Impossible {
        /// Where the rules conflict.
        conflict: String,
    },
    /// The effort was spent. There may be an output.
    #[error(
        "given up after {steps} steps, with no proof either way: {conflict}; raise --effort, or try another --seed"
    )]
    GaveUp {
        /// The steps that were taken.
        steps: u64,
        /// Where the rules last conflicted.
        conflict: String,
    },
    /// The example or the request cannot be used. The text gives the cause and the remedy.
    #[error("{0}")]
    Unsuitable(String),
    /// Some outputs of a job file failed. The others were written.
    #[error("{} of {outputs} outputs were not written:\n{}", failures.len(), failures.join("\n"))]
    Jobs {
        /// How many were asked for.
        outputs: usize,
        /// A line for each that failed.
        failures: Vec<String>,
    },
}

impl Failure {
    pub(super) fn unsuitable(cause: impl ToString) -> Error {
        Self::Unsuitable(cause.to_string()).into()
    }

    /// `error`, naming `file` if that is at fault.
    pub(super) fn in_file(file: &Path, error: Error) -> Error {
        match error {
            Error::Synth(_) | Error::Scene(_) => {
                Error::InFile { file: file.to_owned(), cause: Box::new(error) }
            }
            other => other,
        }
    }
}

impl From<synth::Error> for Error {
    fn from(error: synth::Error) -> Self {
        match error {
            synth::Error::Cancelled(cancelled) => cancelled.into(),
            other => Failure::unsuitable(other),
        }
    }
}

/// The first few names, quoted.
pub(super) fn some_of(names: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let names = Vec::from_iter(names.into_iter().map(|name| format!("`{name}`")));
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => names.join(", "),
        count => format!("{} and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

impl Example {
    pub(super) fn explain(&self, request: &Request, error: synth::Error) -> Error {
        match error {
            synth::Error::Impossible(conflict) => {
                Failure::Impossible { conflict: self.describe(request, conflict) }.into()
            }
            synth::Error::GaveUp { steps, conflict } => {
                Failure::GaveUp { steps, conflict: self.describe(request, conflict) }.into()
            }
            other => other.into(),
        }
    }

    fn describe(&self, request: &Request, conflict: Conflict) -> String {
        let at = |[x, y, z]: [usize; 3]| {
            if self.height.is_some() { format!("{x},{y},{z}") } else { format!("{x},{y}") }
        };
        let name = |label: Label| {
            let value = &self.names[self.value(label, [0; 3]) as usize];
            if self.patterns.is_some() { format!("pattern {label} ({value})") } else { value.clone() }
        };
        match conflict {
            Conflict::Neighbours { cell, labels, side, beside } => {
                let [labels, beside] = [labels, beside].map(|labels| some_of(labels.into_iter().map(name)));
                let side = format!("{}{}", if side.high { '+' } else { '-' }, ['x', 'y', 'z'][side.axis]);
                format!(
                    "cell {} is left with {labels}, and no rule allows {beside} on its {side} side",
                    at(cell)
                )
            }
            Conflict::Restricted(cell) => format!("the constraints on cell {} leave it no label", at(cell)),
            Conflict::Count(index) => match request.counts.get(index) {
                Some((names, _)) => format!("the count of `{names}` is not met"),
                None => "an end of the path does not occur".to_owned(),
            },
            Conflict::Path(cell) => format!("the path does not reach cell {}", at(cell)),
            Conflict::None => "no rules had conflicted yet".to_owned(),
        }
    }
}
