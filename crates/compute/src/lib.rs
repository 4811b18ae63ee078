//! Runs a [`Kernel`] on threads or on a GPU, behind one interface.
//!
//! On the CPU, outputs are the same bytes on any number of threads and with any instruction set.

mod cpu;
mod dispatch;
mod gpu;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
pub use cpu::with_simd;
use gpu::Gpu;
use meshkiln_kernels::{Kernel, Resource, Slot};

/// Why a GPU could not do the work. The CPU never fails.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// No usable adapter.
    #[error("no GPU was found; install a Vulkan, Metal or Direct3D 12 driver, or use the CPU")]
    NoGpu,
    /// One buffer is larger than the adapter can bind.
    #[error("{gpu} can bind {limit} bytes at once, and this job needs {needed}; use the CPU")]
    TooLarge {
        /// The adapter's name.
        gpu: String,
        /// The buffer's size.
        needed: u64,
        /// The adapter's limit.
        limit: u64,
    },
    /// The driver ran out of memory, lost the device or refused a call.
    #[error("{gpu} failed ({cause}); use the CPU")]
    Failed {
        /// The adapter's name.
        gpu: String,
        /// The driver's words.
        cause: String,
    },
}

/// Which adapters [`Device::gpu`] may take, and how much of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct GpuOptions {
    /// Whether a driver that only imitates a GPU on the CPU will do.
    pub allow_software: bool,
    /// Binds no more bytes at once than this, as a smaller GPU would.
    pub binding_limit: Option<u64>,
}

/// Where kernels run. Clones share the GPU and its compiled kernels.
#[derive(Clone, Default)]
pub struct Device {
    gpu: Option<Arc<Gpu>>,
}

/// Data that stays on a device between runs. On the CPU there is nothing to hold.
#[derive(Clone, Default)]
pub struct Resident {
    buffers: Vec<(u32, wgpu::Buffer)>,
}

/// The outputs of a run, still on the device that made them.
pub struct Outputs<T>(Stored<T>);

enum Stored<T> {
    Host(Vec<T>),
    Gpu(Arc<Gpu>, wgpu::Buffer),
}

impl Device {
    /// The threads of the current rayon pool.
    pub fn cpu() -> Self {
        Self::default()
    }

    /// Starts the best adapter. This takes tenths of a second, so do it beside other work.
    pub fn gpu(options: GpuOptions) -> Result<Self, Error> {
        Ok(Self { gpu: Some(Arc::new(Gpu::open(options)?)) })
    }

    /// Whether kernels run through a graphics driver.
    pub fn is_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    /// `CPU`, or the adapter's name.
    pub fn name(&self) -> &str {
        self.gpu.as_ref().map_or("CPU", |gpu| &gpu.name)
    }

    /// Compiles a kernel now, which its first run would otherwise do.
    pub fn compile<K: Kernel>(&self) -> Result<(), Error> {
        self.gpu.as_ref().map_or(Ok(()), |gpu| gpu.pipeline(K::ENTRY_POINT).map(drop))
    }

    /// Copies `resource` to the device, for runs whose kernel holds that same data.
    pub fn keep(&self, resource: &impl Resource) -> Result<Resident, Error> {
        let buffers = self.gpu.as_ref().map_or(Ok(Vec::new()), |gpu| gpu.upload(resource, |_| true))?;
        Ok(Resident { buffers })
    }

    /// Calls `kernel` for each of `ids`. What it reads and is not in `resident` is copied for this run.
    pub fn run<K: Kernel>(
        &self,
        kernel: &K,
        ids: Range<u32>,
        resident: &[&Resident],
    ) -> Result<Outputs<K::Output>, Error> {
        Ok(Outputs(match &self.gpu {
            Some(gpu) if !ids.is_empty() => Stored::Gpu(gpu.clone(), gpu.run(kernel, ids, resident)?),
            _ => Stored::Host(cpu::run(kernel, ids)),
        }))
    }
}

impl<T: Pod> Outputs<T> {
    /// Feeds the outputs to a later run without moving them: put the slice in the resource's field for
    /// `slot`, and pass the [`Resident`] to the run. The slice is empty when the outputs are on a GPU.
    pub fn as_input(&self, slot: Slot<T>) -> (&[T], Resident) {
        match &self.0 {
            Stored::Host(outputs) => (outputs, Resident::default()),
            Stored::Gpu(_, buffer) => (&[], Resident { buffers: vec![(slot.number, buffer.clone())] }),
        }
    }

    /// Brings the outputs to the host and lends them to `reader`.
    pub fn read<R>(&self, reader: impl FnOnce(&[T]) -> R) -> Result<R, Error> {
        match &self.0 {
            Stored::Host(outputs) => Ok(reader(outputs)),
            Stored::Gpu(gpu, buffer) => gpu.download(buffer, |bytes| reader(bytemuck::cast_slice(bytes))),
        }
    }
}
