//! Runs a [`Kernel`] on threads or on a GPU, behind one interface.
//!
//! On the CPU, outputs are the same bytes on any number of threads and with any instruction set.

mod cpu;
mod dispatch;
mod gpu;
mod pages;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
pub use cpu::with_simd;
pub use dispatch::Load;
use dispatch::Work;
pub use gpu::Gpu;
use meshkiln_kernels::{Binding, BindingKind, Kernel, Resource, Slot};

const OUTPUT_USAGE: wgpu::BufferUsages = wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_SRC);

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

    /// The GPU itself, for shaders that are no kernels.
    pub fn as_gpu(&self) -> Option<&Gpu> {
        self.gpu.as_deref()
    }

    /// `CPU`, or the adapter's name.
    pub fn name(&self) -> &str {
        self.gpu.as_ref().map_or("CPU", |gpu| &gpu.name)
    }

    /// Compiles a kernel now, which its first run would otherwise do.
    pub fn compile<K: Kernel>(&self) -> Result<(), Error> {
        self.gpu.as_ref().map_or(Ok(()), |gpu| gpu.pipeline(K::ENTRY_POINT).map(drop))
    }

    /// Copies the slices of `resource` to the device, for runs whose kernel holds those same ones.
    pub fn keep(&self, resource: &impl Resource) -> Result<Resident, Error> {
        let is_slice = |binding: &Binding| binding.kind != BindingKind::Uniform;
        let buffers = self.gpu.as_ref().map_or(Ok(Vec::new()), |gpu| gpu.upload(resource, is_slice))?;
        Ok(Resident { buffers })
    }

    /// Calls `kernel` for each of `ids`. What it reads and is not in `resident` is copied for this run.
    pub fn run<K: Kernel>(
        &self,
        kernel: &K,
        ids: Range<u32>,
        resident: &[&Resident],
    ) -> Result<Outputs<K::Output>, Error> {
        let mut outputs = Outputs::default();
        self.run_into(kernel, ids, resident, &mut outputs, Work::Any).map(|()| outputs)
    }

    /// [`Device::run`] for the pixels of a picture, into the memory of `outputs`. If that has as many already, a
    /// kernel with a `last` parameter gets them.
    pub fn rerun<K: Kernel>(
        &self,
        kernel: &K,
        ([width, height], load): ([u32; 2], Load),
        resident: &[&Resident],
        outputs: &mut Outputs<K::Output>,
    ) -> Result<(), Error> {
        self.run_into(kernel, 0..width * height, resident, outputs, Work::Picture(width, load))
    }

    /// [`Device::rerun`] for a kernel that does little for each id, as an image filter does. A GPU is not waited
    /// for; later runs and reads still see the outputs.
    pub fn queue<K: Kernel>(
        &self,
        kernel: &K,
        count: u32,
        resident: &[&Resident],
        outputs: &mut Outputs<K::Output>,
    ) -> Result<(), Error> {
        self.run_into(kernel, 0..count, resident, outputs, Work::Light)
    }

    /// Returns when all that was queued has run.
    pub fn wait(&self) -> Result<(), Error> {
        self.gpu
            .as_ref()
            .map_or(Ok(()), |gpu| gpu.execute(gpu.device.create_command_encoder(&Default::default())))
    }

    /// Puts `values` on the device, as if a kernel had made them.
    pub fn outputs_of<T: Pod>(&self, values: Vec<T>) -> Result<Outputs<T>, Error> {
        Ok(Outputs(match &self.gpu {
            Some(gpu) if !values.is_empty() => {
                Stored::Gpu(gpu.clone(), gpu.filled_buffer(bytemuck::cast_slice(&values), OUTPUT_USAGE)?)
            }
            _ => Stored::Host(values),
        }))
    }

    fn run_into<K: Kernel>(
        &self,
        kernel: &K,
        ids: Range<u32>,
        resident: &[&Resident],
        outputs: &mut Outputs<K::Output>,
        work: Work,
    ) -> Result<(), Error> {
        let gpu = self.gpu.as_ref().filter(|_| !ids.is_empty());
        let size = (ids.len() * size_of::<K::Output>()) as u64;
        match (gpu, &outputs.0) {
            (Some(gpu), Stored::Gpu(owner, buffer)) if Arc::ptr_eq(gpu, owner) && buffer.size() == size => {}
            (Some(gpu), _) => outputs.0 = Stored::Gpu(gpu.clone(), gpu.buffer(size, OUTPUT_USAGE)?),
            (None, Stored::Host(values)) if values.len() == ids.len() => {}
            (None, _) => outputs.0 = Stored::Host(bytemuck::zeroed_vec(ids.len())),
        }
        match &mut outputs.0 {
            Stored::Gpu(gpu, buffer) => gpu.run(kernel, ids, resident, buffer, work)?,
            Stored::Host(values) => cpu::run(kernel, ids.start, values),
        }
        Ok(())
    }
}

impl<T> Default for Outputs<T> {
    fn default() -> Self {
        Self(Stored::Host(Vec::new()))
    }
}

impl<T: Pod> Outputs<T> {
    /// Feeds the outputs to a later run without moving them: put the slice in the resource's field for
    /// `slot`, and pass `resident` to the run. The slice is empty when the outputs are on a GPU.
    pub fn as_input(&self, slot: Slot<T>, resident: &mut Resident) -> &[T] {
        match &self.0 {
            Stored::Host(outputs) => outputs,
            Stored::Gpu(_, buffer) => {
                resident.buffers.push((slot.number, buffer.clone()));
                &[]
            }
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        match &self.0 {
            Stored::Host(outputs) => outputs.len(),
            Stored::Gpu(_, buffer) => buffer.size() as usize / size_of::<T>(),
        }
    }

    /// Brings the outputs to the host.
    pub fn into_vec(self) -> Result<Vec<T>, Error> {
        match self.0 {
            Stored::Host(outputs) => Ok(outputs),
            Stored::Gpu(..) => self.read(<[T]>::to_vec),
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
