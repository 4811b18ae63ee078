//! The `meshkiln` command: options in, a summary out, and no job logic of its own. It is a library so that the
//! Python package can install the same command.

mod console;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use console::Console;
use meshkiln::Error;
use meshkiln_commands::{Command, RuntimeArgs};

#[derive(Parser)]
#[command(name = "meshkiln", version, max_term_width = 110)]
#[command(about = "Turns any 3D model into a light, watertight, unwrapped, PBR-baked GLB")]
struct Cli {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    runtime: RuntimeArgs,
    /// Print nothing but errors and warnings
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Print the report as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    #[command(flatten)]
    Job(Box<Command>),
    /// Look at a model in a window, and try the jobs on it
    #[cfg(feature = "viewer")]
    View(meshkiln_viewer::ViewArgs),
    /// Print the script with which a shell completes commands and options
    Completions {
        #[arg(value_enum, ignore_case = true)]
        shell: Shell,
    },
}

fn print_completions(shell: Shell) -> u8 {
    // The generator would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "meshkiln", &mut script);
    std::io::stdout().write_all(&script).is_err().into()
}

/// What to set in the environment where there is no desktop, or Mesa's layer for choosing a display's GPU prints
/// errors.
pub fn variable_to_quiet_mesa() -> Option<(&'static str, &'static str)> {
    let is_headless = cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none();
    is_headless.then_some(("NODEVICE_SELECT", "1"))
}

/// Runs a command line, whose first word is the program's name, and returns the exit status. Wrong usage and
/// `--help` end the process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::parse_from(arguments);
    let console = Console::new(cli.quiet, cli.json);
    #[cfg(unix)]
    if let Err(error) = signals::tidy_up_when_stopped() {
        return console.fail(&format!("cannot listen for Ctrl-C: {error}"), 1);
    }
    let pool = match cli.runtime.pool() {
        Ok(pool) => pool,
        Err(error) => return console.fail(&format!("--threads: {error}; ask for fewer"), 1),
    };
    let command = match cli.action {
        Action::Job(command) => command,
        #[cfg(feature = "viewer")]
        Action::View(args) => {
            let shown = meshkiln_viewer::run(
                args,
                cli.runtime.runtime(Default::default()),
                pool.current_num_threads(),
            );
            return shown.map_or_else(|error| console.fail(&error, 1), |()| 0);
        }
        Action::Completions { shell } => return print_completions(shell),
    };
    let runtime = cli.runtime.runtime(console.progress());
    match pool.install(|| command.run(&runtime)) {
        Ok(outcome) => console.report(&outcome),
        Err(error) => console.fail(&error, if matches!(error, Error::Option { .. }) { 2 } else { 1 }),
    }
}
