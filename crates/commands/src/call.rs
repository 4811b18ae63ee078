//! A command line without the program's name, as the viewer and Python spell one.

use clap::Parser;

use crate::{Command, RuntimeArgs};

/// A job with all its options.
#[derive(Parser)]
#[command(about = None, no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
pub struct Call {
    /// The job.
    #[command(subcommand)]
    pub command: Command,
    /// The options that every job takes.
    #[command(flatten)]
    pub runtime: RuntimeArgs,
}

/// What is wrong with a call, in one line and without the advice for a terminal.
pub fn mistake(error: &clap::Error) -> String {
    let text = error.to_string();
    let first = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Vec::from_iter(first.lines().map(str::trim)).join(" ")
}
