use std::num::NonZeroU16;

use clap::{Args, ValueEnum};
use meshkiln::{DeviceChoice, Progress, Runtime};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// The options that every job takes.
#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Everywhere", about = None)]
pub struct RuntimeArgs {
    /// Where to bake and render. Geometry and UVs never depend on it
    #[arg(long, global = true, value_enum, default_value_t = Device::Auto, ignore_case = true)]
    device: Device,
    /// Threads to use, up to 1024 [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = parse_threads)]
    threads: Option<NonZeroU16>,
    /// Seeds the jobs that make random choices
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Device {
    /// A real GPU when the job gains from it and fits, else the CPU
    #[default]
    Auto,
    /// The same bytes on any number of threads
    Cpu,
    /// Any adapter, even a software one
    Gpu,
}

fn parse_threads(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse().ok().filter(|threads: &NonZeroU16| threads.get() <= 1024).ok_or("expected 1 to 1024")
}

impl RuntimeArgs {
    /// The pool to run jobs in.
    pub fn pool(&self) -> Result<ThreadPool, ThreadPoolBuildError> {
        ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, |threads| threads.get().into())).build()
    }

    /// Whether the pool and the runtime of `other` would do for these options, given their [`seed`](Self::seed).
    pub fn can_share(&self, other: &Self) -> bool {
        (self.device, self.threads) == (other.device, other.threads)
    }

    /// For [`Runtime::seed`].
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// A runtime on the chosen device that reports to `progress`.
    pub fn runtime(&self, progress: Progress) -> Runtime {
        let device = match self.device {
            Device::Auto => DeviceChoice::Auto,
            Device::Cpu => DeviceChoice::Cpu,
            Device::Gpu => DeviceChoice::Gpu,
        };
        let mut runtime = Runtime::new(device, progress);
        runtime.seed = self.seed;
        runtime
    }
}
