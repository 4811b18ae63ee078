//! Times a job as a call within a running Rust program, for `benchmarks/all.py`.
//!
//! It takes the words of a command. For each line of input it runs the job, and prints the seconds.

use std::time::Instant;

use clap::{CommandFactory, FromArgMatches, Parser};
use meshkiln::Progress;
use meshkiln_commands::{Command, RuntimeArgs};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Call {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    runtime: RuntimeArgs,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let matches = Call::command().get_matches();
    let options = Call::from_arg_matches(&matches)?.runtime;
    let (pool, runtime) = (options.pool()?, options.runtime(Progress::none()));
    for _ in std::io::stdin().lines() {
        let (command, start) = (Call::from_arg_matches(&matches)?.command, Instant::now());
        pool.install(|| command.run(&runtime)).map_err(|error| error.to_string())?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
