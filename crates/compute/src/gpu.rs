//! A wgpu device: starting it, compiling kernels, and moving data to and from it.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, mpsc};

use meshkiln_kernels::{Binding, BindingKind, Resource};
use wgpu::{BufferUsages, DeviceType};

use crate::pages::{page_count, source_with_pages};
use crate::{Error, GpuOptions};

/// Stands in for an empty slice, since a binding must hold at least one element.
const PLACEHOLDER_BYTES: u64 = 2048;
/// Ids in the first dispatch of a kernel, before its speed is known.
const FIRST_TILE: u32 = 1 << 16;

pub(crate) struct Pipeline {
    pub compiled: wgpu::ComputePipeline,
    /// Ids in one dispatch, which follows the time that earlier dispatches took.
    pub tile: AtomicU32,
}

/// An open GPU, whose failures come back as errors.
pub struct Gpu {
    pub(crate) name: String,
    /// The device, with its adapter's limits.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    pub(crate) dispatching: Mutex<()>,
    module: wgpu::ShaderModule,
    binding_limit: u64,
    /// The bindings behind a paged slice.
    pages: u32,
    pipelines: Mutex<HashMap<&'static str, Arc<OnceLock<Arc<Pipeline>>>>>,
    /// Mappable buffers that are free. Making one costs more than filling it.
    spare_downloads: Mutex<Vec<wgpu::Buffer>>,
    /// The driver's first complaint. After one, nothing that the device returns is trusted.
    failure: Arc<OnceLock<String>>,
}

/// The kernels, without the counter that wgpu adds to every loop, which halves the speed of image filters.
#[allow(unsafe_code)]
fn kernel_module(device: &wgpu::Device, pages: u32) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(source_with_pages(pages).into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: bounds checks stay on, and what is left to promise is that every loop ends. Each has a fixed count
    // or walks a finite tree, and the CPU runs the same code.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

/// Never dropped, since that would unload the drivers, whose code still runs when a thread that has used them ends.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
});

impl Gpu {
    pub(crate) fn open(options: GpuOptions) -> Result<Self, Error> {
        let rank = |adapter: &wgpu::Adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        };
        let adapters = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY));
        let allowed = |adapter: &&wgpu::Adapter| options.allow_software || rank(adapter) < 3;
        let best = adapters.iter().filter(allowed).map(rank).min().ok_or(Error::NoGpu)?;
        let equals = Vec::from_iter(adapters.iter().filter(|adapter| rank(adapter) == best));
        // A scheduler's number for a GPU wraps, since a container may show only that one.
        let number = std::env::var("MESHKILN_GPU").ok().and_then(|number| number.parse::<usize>().ok());
        let adapter = equals[number.unwrap_or(0) % equals.len()];

        let (name, limits) = (adapter.get_info().name, adapter.limits());
        let binding_limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let pages = page_count(limits.max_buffers_and_acceleration_structures_per_shader_stage);
        let request = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&request))
            .map_err(|error| Error::Failed { gpu: name.clone(), cause: error.to_string() })?;

        let failure = Arc::new(OnceLock::new());
        let (refused, lost) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| drop(refused.set(error.to_string()))));
        device.set_device_lost_callback(move |_, message| drop(lost.set(message)));
        let module = kernel_module(&device, pages);
        let binding_limit = binding_limit.min(options.binding_limit.unwrap_or(u64::MAX));
        let (dispatching, pipelines, spare_downloads) = Default::default();
        let gpu = Self {
            name,
            device,
            queue,
            dispatching,
            module,
            binding_limit,
            pages,
            pipelines,
            spare_downloads,
            failure,
        };
        gpu.check().map(|()| gpu)
    }

    fn failed(&self, cause: impl ToString) -> Error {
        let cause = self.failure.get_or_init(|| cause.to_string());
        Error::Failed {
            gpu: self.name.clone(),
            cause: cause.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// Fails if the driver has complained.
    pub fn check(&self) -> Result<(), Error> {
        self.failure.get().map_or(Ok(()), |cause| Err(self.failed(cause)))
    }

    /// The base-two logarithm of the words in one page of a paged slice.
    fn page_shift(&self) -> u32 {
        (self.binding_limit / 4).max(1).ilog2().min(30)
    }

    pub(crate) fn pipeline(&self, entry_point: &'static str) -> Result<Arc<Pipeline>, Error> {
        // The lock is released before compiling, so that different kernels compile side by side.
        let cell = self
            .pipelines
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(entry_point)
            .or_default()
            .clone();
        let pipeline = cell.get_or_init(|| {
            let constants = [("page_shift", f64::from(self.page_shift()))];
            let compiled = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry_point),
                layout: None,
                module: &self.module,
                entry_point: Some(entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            });
            Arc::new(Pipeline { compiled, tile: AtomicU32::new(FIRST_TILE) })
        });
        self.check().map(|()| pipeline.clone())
    }

    fn check_size(&self, needed: u64, limit: u64) -> Result<(), Error> {
        if needed <= limit { Ok(()) } else { Err(Error::TooLarge { gpu: self.name.clone(), needed, limit }) }
    }

    /// A buffer of zeros that can be bound whole.
    pub fn buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer, Error> {
        self.check_size(size, self.binding_limit)?;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        self.check().map(|()| buffer)
    }

    /// One that holds `bytes`.
    pub fn filled_buffer(&self, bytes: &[u8], usage: BufferUsages) -> Result<wgpu::Buffer, Error> {
        let size = if bytes.is_empty() { PLACEHOLDER_BYTES } else { bytes.len() as u64 };
        let buffer = self.buffer(size, usage | BufferUsages::COPY_DST)?;
        self.queue.write_buffer(&buffer, 0, bytes);
        self.check().map(|()| buffer)
    }

    /// Copies the bindings of `resource` that are `wanted`.
    pub(crate) fn upload(
        &self,
        resource: &impl Resource,
        wanted: impl Fn(&Binding) -> bool,
    ) -> Result<Vec<(u32, wgpu::Buffer)>, Error> {
        let mut bindings = Vec::new();
        resource.for_each_binding(&mut |binding| bindings.extend(wanted(&binding).then_some(binding)));
        let mut buffers = Vec::new();
        for binding in bindings {
            let (slot, bytes) = (binding.slot, binding.bytes);
            match binding.kind {
                BindingKind::Storage => {
                    buffers.push((slot, self.filled_buffer(bytes, BufferUsages::STORAGE)?))
                }
                BindingKind::Uniform => {
                    buffers.push((slot, self.filled_buffer(bytes, BufferUsages::UNIFORM)?))
                }
                BindingKind::Paged => {
                    let page_bytes = 4u64 << self.page_shift();
                    self.check_size(bytes.len() as u64, page_bytes * u64::from(self.pages))?;
                    let mut pages = bytes.chunks(page_bytes as usize);
                    for slot in slot..slot + self.pages {
                        let page = pages.next().unwrap_or_default();
                        buffers.push((slot, self.filled_buffer(page, BufferUsages::STORAGE)?));
                    }
                }
            }
        }
        Ok(buffers)
    }

    /// Submits the commands and returns when they have run.
    pub fn execute(&self, encoder: wgpu::CommandEncoder) -> Result<(), Error> {
        let submission_index = Some(self.queue.submit([encoder.finish()]));
        self.check()?;
        // wgpu panics if the device is lost, or out of memory, while it waits.
        let wait =
            AssertUnwindSafe(|| self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None }));
        catch_unwind(wait)
            .map_err(|_| self.failed("the device was lost"))?
            .map_err(|error| self.failed(error))?;
        self.check()
    }

    /// Brings `buffer` to the host and lends it to `reader`.
    pub fn download<R>(&self, buffer: &wgpu::Buffer, reader: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        let spares = || self.spare_downloads.lock().unwrap_or_else(PoisonError::into_inner);
        let size = buffer.size();
        let spare = spares().pop().filter(|spare| spare.size() >= size);
        let mappable =
            spare.map_or_else(|| self.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST), Ok)?;

        let (sender, receiver) = mpsc::channel();
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &mappable, 0, size);
        encoder.map_buffer_on_submit(&mappable, wgpu::MapMode::Read, ..size, move |result| {
            drop(sender.send(result))
        });
        self.execute(encoder)?;
        receiver.recv().map_err(|error| self.failed(error))?.map_err(|error| self.failed(error))?;
        let result = reader(&mappable.get_mapped_range(..size).map_err(|error| self.failed(error))?);
        mappable.unmap();
        spares().push(mappable);
        Ok(result)
    }
}
