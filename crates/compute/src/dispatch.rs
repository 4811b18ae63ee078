//! Runs a kernel on a GPU in short dispatches, because desktop drivers reset a device that is busy for 2 s.

use std::ops::Range;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;
use std::time::Instant;

use meshkiln_kernels::{Binding, Kernel, WORKGROUP_SIZE};
use wgpu::BufferUsages;

use crate::gpu::Gpu;
use crate::{Error, Resident};

/// What a dispatch aims to take. It leaves room for a tile that costs several times more than the last.
const TILE_SECONDS: f32 = 0.03;
const SMALLEST_TILE: u32 = 1 << 12;
/// Stays below the 65,535 workgroups that every adapter allows in one dimension.
const LARGEST_TILE: u32 = 1 << 21;

/// How a picture's run compares with others of its kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// It is as heavy as any.
    Full,
    /// It skips pixels or work, so its speed must not make the dispatches of other runs longer.
    Partial,
}

/// What a kernel does for each id.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// Anything.
    Any,
    /// Anything, but much the same as for the ids around it in a picture of this width.
    Picture(u32, Load),
    /// Little, so there is no need to time it.
    Light,
}

impl Gpu {
    pub(crate) fn run<K: Kernel>(
        &self,
        kernel: &K,
        ids: Range<u32>,
        resident: &[&Resident],
        outputs: &wgpu::Buffer,
        work: Work,
    ) -> Result<(), Error> {
        let pipeline = self.pipeline(K::ENTRY_POINT)?;
        let group = |index: u32, buffers: &[(u32, &wgpu::Buffer)]| {
            let entries: Vec<_> = buffers
                .iter()
                .map(|(binding, buffer)| wgpu::BindGroupEntry {
                    binding: *binding,
                    resource: buffer.as_entire_binding(),
                })
                .collect();
            let layout = pipeline.compiled.get_bind_group_layout(index);
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries: &entries,
            })
        };

        let kept = || resident.iter().flat_map(|resident| &resident.buffers);
        let copied = self.upload(kernel, |&Binding { slot, .. }| {
            K::SLOTS.contains(&slot) && kept().all(|(held, _)| *held != slot)
        })?;
        let bound = |slot: &u32| {
            kept().chain(&copied).find(|(held, _)| held == slot).map(|(_, buffer)| (*slot, buffer))
        };
        let inputs = group(0, &K::SLOTS.iter().filter_map(bound).collect::<Vec<_>>());

        let mut first = ids.start;
        while first < ids.end {
            let is_light = work == Work::Light;
            let tile = if is_light { LARGEST_TILE } else { pipeline.tile.load(Ordering::Relaxed) };
            let count = tile.min(ids.end - first);
            let row = if let Work::Picture(width, _) = work { width } else { 0 };
            let range = [first, count, first - ids.start, row];
            let range = self.filled_buffer(bytemuck::bytes_of(&range), BufferUsages::UNIFORM)?;
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline.compiled);
            pass.set_bind_group(0, &inputs, &[]);
            pass.set_bind_group(1, &group(1, &[(0, outputs), (1, &range)]), &[]);
            pass.dispatch_workgroups(count.div_ceil(WORKGROUP_SIZE), 1, 1);
            drop(pass);
            first += count;
            if is_light {
                self.queue.submit([encoder.finish()]);
                continue;
            }

            // One at a time, or the wait for other threads' dispatches would be taken for this one's time.
            let _turn = self.dispatching.lock().unwrap_or_else(PoisonError::into_inner);
            let start = Instant::now();
            self.execute(encoder)?;
            if count >= tile / 2 {
                let fitting = count as f32 * (TILE_SECONDS / start.elapsed().as_secs_f32()).min(8.0);
                let most = if matches!(work, Work::Picture(_, Load::Partial)) { tile } else { LARGEST_TILE };
                pipeline.tile.store((fitting as u32).clamp(SMALLEST_TILE, most), Ordering::Relaxed);
            }
        }
        self.check()
    }
}
