//! The `meshkiln` command: options in, a summary out, and no job logic of its own.

mod commands;
mod console;
mod denoise;
mod files;
mod paint;
mod values;

use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum};
use console::Console;
use meshkiln::{DeviceChoice, Error, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Turns any 3D model into a light, watertight, unwrapped, PBR-baked GLB.
#[derive(Parser)]
#[command(name = "meshkiln", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    everywhere: Everywhere,
}

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
struct Everywhere {
    /// Where to bake and render. Geometry and UVs never depend on it
    #[arg(long, global = true, value_enum, default_value_t = Device::Auto, ignore_case = true)]
    device: Device,
    /// Threads to use, up to 1024 [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = parse_threads)]
    threads: Option<NonZeroU16>,
    /// Seeds the jobs that make random choices
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print nothing but errors and warnings
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Print the report as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    /// A real GPU when the job gains from it and fits, else the CPU
    Auto,
    /// The same bytes on any number of threads
    Cpu,
    /// Any adapter, even a software one
    Gpu,
}

fn parse_threads(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse().ok().filter(|threads: &NonZeroU16| threads.get() <= 1024).ok_or("expected 1 to 1024")
}

/// Mesa's layer for choosing a display's GPU prints errors where there is no desktop, and we need no display.
#[allow(unsafe_code)]
fn silence_mesa_without_a_desktop() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: this runs first in `main`, so no other thread can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn main() -> ExitCode {
    silence_mesa_without_a_desktop();
    let Cli { command, everywhere } = Cli::parse();
    let console = Console::new(everywhere.quiet, everywhere.json);
    let threads = everywhere.threads.map_or(0, |threads| threads.get().into());
    let pool = match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool,
        Err(error) => return console.fail(&format!("--threads: {error}; ask for fewer"), 1),
    };
    let device = match everywhere.device {
        Device::Auto => DeviceChoice::Auto,
        Device::Cpu => DeviceChoice::Cpu,
        Device::Gpu => DeviceChoice::Gpu,
    };
    let mut runtime = Runtime::new(device, console.progress());
    runtime.seed = everywhere.seed;
    match pool.install(|| command.run(&runtime, &console)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => console.fail(&error, if matches!(error, Error::Option { .. }) { 2 } else { 1 }),
    }
}
