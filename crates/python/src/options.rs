//! The commands' options: described to Python, and parsed from what it spells.

use std::any::TypeId;
use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use meshkiln_commands::{Call, mistake};
use pyo3::prelude::*;

use crate::errors::OptionError;

fn grammar() -> MutexGuard<'static, clap::Command> {
    static GRAMMAR: LazyLock<Mutex<clap::Command>> = LazyLock::new(|| {
        let mut grammar = Call::command();
        grammar.build();
        grammar.into()
    });
    GRAMMAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Parses a job's name and its options, as on the command line.
pub fn parse(arguments: Vec<OsString>) -> PyResult<Call> {
    let matches = grammar().try_get_matches_from_mut(arguments);
    let call = matches.and_then(|mut matches| Call::from_arg_matches_mut(&mut matches));
    call.map_err(|error| OptionError::new_err(mistake(&error)))
}

#[derive(IntoPyObject)]
pub struct Job {
    name: String,
    help: String,
    notes: String,
    options: Vec<Parameter>,
}

#[derive(IntoPyObject)]
struct Parameter {
    /// The long option, or for a positional one its own name.
    name: String,
    help: String,
    heading: String,
    kind: &'static str,
    /// How a value is laid out, such as `WxH`.
    form: String,
    choices: Vec<String>,
    default: Option<String>,
    positional: bool,
    required: bool,
    repeats: bool,
    /// Whether it may be given without a value.
    bare: bool,
}

fn form(arg: &Arg) -> String {
    text(arg.get_value_names().and_then(<[_]>::first))
}

fn kind(arg: &Arg) -> &'static str {
    let is = |types: &[TypeId]| types.iter().any(|&id| arg.get_value_parser().type_id() == id);
    let whole = [TypeId::of::<u8>(), TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()];
    let kinds = [
        ("flag", !arg.get_action().takes_values()),
        ("choice", !arg.get_possible_values().is_empty()),
        ("value", form(arg) == "BYTES"),
        ("int", is(&whole) || is(&[TypeId::of::<NonZeroU16>()])),
        ("float", is(&[TypeId::of::<f32>(), TypeId::of::<f64>()])),
        ("path", is(&[TypeId::of::<PathBuf>()])),
        ("text", is(&[TypeId::of::<String>()])),
    ];
    kinds.into_iter().find(|kind| kind.1).map_or("value", |kind| kind.0)
}

fn text(text: Option<impl ToString>) -> String {
    text.map(|text| text.to_string()).unwrap_or_default()
}

fn parameter(arg: &Arg) -> Parameter {
    Parameter {
        name: arg.get_long().unwrap_or(arg.get_id().as_str()).to_owned(),
        help: text(arg.get_help()),
        heading: text(arg.get_help_heading()),
        kind: kind(arg),
        form: form(arg),
        choices: arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect(),
        default: arg.get_default_values().first().map(|value| value.to_string_lossy().into_owned()),
        positional: arg.is_positional(),
        required: arg.is_required_set(),
        repeats: matches!(arg.get_action(), ArgAction::Append),
        bare: arg.get_num_args().is_some_and(|count| count.min_values() == 0),
    }
}

/// Every job, with its options.
#[pyfunction]
pub fn describe() -> Vec<Job> {
    let job = |job: &clap::Command| Job {
        name: job.get_name().to_owned(),
        help: text(job.get_about()),
        notes: text(job.get_after_help()),
        options: job.get_arguments().map(parameter).collect(),
    };
    grammar().get_subcommands().map(job).collect()
}
