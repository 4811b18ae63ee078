//! Where jobs run, and who hears of their progress.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;

use meshkiln_compute::{self as compute, Device, GpuOptions};
use meshkiln_geometry::Progress;

use crate::Error;

/// With fewer samples than this for each thread, the CPU is done before a GPU has started. A sample is about the work
/// of one baked texel, or of one path.
const WORTH_A_GPU: u64 = 400_000;

/// Which device bakes and renders. Geometry and UVs never depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// A real GPU if there is one, the job is large enough to gain from it and the job fits; else the CPU.
    #[default]
    Auto,
    /// The CPU, which gives the same bytes on any number of threads.
    Cpu,
    /// Any adapter, even a software one. The job fails if there is none.
    Gpu,
}

/// What jobs share. Keep one for many jobs, and the GPU starts only once.
///
/// Jobs use the current rayon pool; run them inside `ThreadPool::install` to choose the number of threads.
#[derive(Default)]
pub struct Runtime {
    /// Hears how far each stage has come, and can cancel the job.
    pub progress: Progress,
    /// Seeds the jobs that make random choices.
    pub seed: u64,
    choice: DeviceChoice,
    /// Whether even a small job is worth the GPU.
    is_eager: bool,
    gpu: Arc<SharedGpu>,
    starting: OnceLock<JoinHandle<()>>,
}

#[derive(Default)]
struct SharedGpu(Mutex<Option<Result<Device, compute::Error>>>);

impl SharedGpu {
    /// Opens the GPU at first, and again once it has failed, so that one job's failure does not pass to the next.
    fn get(&self, options: GpuOptions) -> Result<Device, compute::Error> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        held.take_if(|opened| opened.iter().filter_map(Device::as_gpu).any(|gpu| gpu.check().is_err()));
        held.get_or_insert_with(|| Device::gpu(options)).clone()
    }
}

impl Runtime {
    /// A runtime that works on this device.
    pub fn new(device: DeviceChoice, progress: Progress) -> Self {
        Self {
            progress,
            seed: 0,
            choice: device,
            is_eager: false,
            gpu: Arc::default(),
            starting: OnceLock::new(),
        }
    }

    /// A runtime that takes every job to a GPU that is open already, and to the CPU if that cannot do it.
    pub fn preferring(gpu: Device, progress: Progress) -> Self {
        let gpu = Arc::new(SharedGpu(Mutex::new(Some(Ok(gpu)))));
        Self { progress, seed: 0, choice: DeviceChoice::Auto, is_eager: true, gpu, starting: OnceLock::new() }
    }

    /// A runtime with the same GPU and seed, for a job that reports to `progress`.
    pub fn with_progress(&self, progress: Progress) -> Self {
        Self {
            progress,
            seed: self.seed,
            choice: self.choice,
            is_eager: self.is_eager,
            gpu: self.gpu.clone(),
            starting: OnceLock::new(),
        }
    }

    /// The device that was asked for.
    pub fn device(&self) -> DeviceChoice {
        self.choice
    }

    /// How to open the GPU, if a job of this many samples should use one.
    fn gpu_options(&self, samples: u64) -> Option<GpuOptions> {
        let is_worth_it = self.is_eager
            || self.starting.get().is_some()
            || samples / rayon::current_num_threads() as u64 >= WORTH_A_GPU;
        let wanted = self.choice == DeviceChoice::Gpu || (self.choice == DeviceChoice::Auto && is_worth_it);
        wanted.then_some(GpuOptions { allow_software: self.choice == DeviceChoice::Gpu, binding_limit: None })
    }

    /// Starts the GPU and runs `compile` in the background, if a job of this many samples will use it.
    pub(crate) fn warm_up(
        &self,
        samples: u64,
        compile: impl FnOnce(&Device) -> Result<(), compute::Error> + Send + 'static,
    ) {
        let (Some(options), gpu) = (self.gpu_options(samples), self.gpu.clone()) else { return };
        // A failure here comes up again, and is reported, when the device is used.
        let start = move || drop(gpu.get(options).as_ref().map(compile));
        self.starting.get_or_init(|| std::thread::spawn(start));
    }

    /// Runs `job` on the chosen device, or on the CPU if the choice was ours and the GPU cannot do it.
    pub(crate) fn on_device<T>(
        &self,
        samples: u64,
        mut job: impl FnMut(Device) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(options) = self.gpu_options(samples) else { return job(Device::cpu()) };
        match self.gpu.get(options).map_err(Into::into).and_then(&mut job) {
            Err(Error::Device(_)) if self.choice == DeviceChoice::Auto => job(Device::cpu()),
            result => result,
        }
    }
}

impl Drop for Runtime {
    /// Drivers can crash if the process exits while they start.
    fn drop(&mut self) {
        drop(self.starting.take().map(JoinHandle::join));
    }
}
