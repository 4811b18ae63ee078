//! Draws a styled cloud on a GPU, with sprites that turn as the camera moves.
//!
//! One sweep over the elements finds each pixel's nearest depth with atomics, and a second lets the element at that
//! depth write its colour (Schütz et al., "Rendering Point Clouds with Compute Shaders", 2021).

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use meshkiln::glam::{UVec2, Vec2, Vec3};
use meshkiln::scene::{Frame, Pixels};
use meshkiln::stages::compute::{Device, Gpu};
use meshkiln::stages::render::View;
use meshkiln::{Cloud, Sample, Style, StylizeOptions};
use meshkiln_kernels::{Camera, Stance, WGSL};
use wgpu::BufferUsages as Usage;
use wgpu::util::DeviceExt;

use super::BACKDROP;
use crate::{Failure, locked};

/// Elements in one buffer, which then fits the 128 MiB that every GPU can bind.
const BATCH: usize = 1 << 21;
/// As in the shader.
const GROUP: u32 = 128;
const MOST_GROUPS: u32 = 65_535;
/// The pixels that large elements may try in one dispatch, which must be short, and in one sweep of a batch.
const PIXELS_A_DISPATCH: u64 = 1 << 26;
const MOST_PIXELS: u64 = 1 << 33;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sweep {
    camera: Camera,
    stance: Stance,
    offset: Vec2,
    kind: u32,
    is_painting: u32,
    scale: f32,
    size: f32,
    first: u32,
    count: u32,
    first_large: u32,
    padding: [u32; 3],
}

/// The buffers of a picture, and each batch's bindings with them for both pipelines.
struct Target {
    size: UVec2,
    nearness: wgpu::Buffer,
    colours: wgpu::Buffer,
    bindings: Vec<[wgpu::BindGroup; 2]>,
}

/// A cloud on a GPU.
pub struct Splats {
    device: Device,
    options: StylizeOptions,
    frame: Frame,
    element_size: f32,
    /// For small elements, and for large ones.
    pipelines: [wgpu::ComputePipeline; 2],
    batches: Vec<(wgpu::Buffer, u32)>,
    sweep: wgpu::Buffer,
    large: wgpu::Buffer,
    tally: wgpu::Buffer,
    sprite: (wgpu::TextureView, wgpu::Sampler),
    target: Mutex<Option<Target>>,
}

fn sprite_texture(gpu: &Gpu, sprite: Option<&Pixels>) -> Result<wgpu::TextureView, Failure> {
    let white = Pixels { width: 1, height: 1, rgba: vec![[255; 4]] };
    let (Pixels { width, height, rgba }, most) =
        (sprite.unwrap_or(&white), gpu.device.limits().max_texture_dimension_2d);
    if *width.max(height) > most {
        return Err(format!("this GPU takes sprites of up to {most} pixels a side; use a smaller one").into());
    }
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: *width, height: *height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), rgba.as_flattened());
    Ok(texture.create_view(&Default::default()))
}

impl Splats {
    /// Copies `cloud`, which was made with `options`, to `device`.
    pub fn new(device: Device, cloud: &Cloud, options: StylizeOptions) -> Result<Self, Failure> {
        let gpu = device.as_gpu().ok_or("styles are drawn on a GPU")?;
        let source = wgpu::ShaderSource::Wgsl([WGSL, include_str!("splats.wgsl")].concat().into());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipelines = ["draw_small_splats", "draw_large_splats"].map(|name| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: None,
                module: &module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let upload = |samples: &[Sample], count: usize| {
            gpu.filled_buffer(bytemuck::cast_slice(samples), Usage::STORAGE)
                .map(|buffer| (buffer, count as u32))
        };
        let ends = |segments: &[[u32; 2]]| {
            Vec::from_iter(segments.as_flattened().iter().map(|&end| cloud.samples[end as usize]))
        };
        let batches: Result<Vec<_>, _> = if cloud.segments.is_empty() {
            cloud.samples.chunks(BATCH).map(|samples| upload(samples, samples.len())).collect()
        } else {
            cloud.segments.chunks(BATCH).map(|segments| upload(&ends(segments), segments.len())).collect()
        };
        let reach = cloud.samples.iter().fold(Vec3::ZERO, |reach, sample| reach.max(sample.position.abs()));
        let linear = wgpu::FilterMode::Linear;
        let sampler =
            wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
        Ok(Self {
            frame: Frame { origin: cloud.origin, ..Frame::around([Default::default(), reach.as_dvec3()]) },
            element_size: cloud.element_size,
            pipelines,
            batches: batches?,
            sprite: (sprite_texture(gpu, options.sprite.as_deref())?, gpu.device.create_sampler(&sampler)),
            sweep: gpu.buffer(size_of::<Sweep>() as u64, Usage::UNIFORM | Usage::COPY_DST)?,
            large: gpu.buffer(4 * BATCH as u64, Usage::STORAGE)?,
            tally: gpu.buffer(12, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)?,
            target: Mutex::default(),
            options,
            device,
        })
    }

    /// How many points, lines, quads or cubes it has.
    pub fn count(&self) -> u64 {
        self.batches.iter().map(|&(_, count)| u64::from(count)).sum()
    }

    /// The GPU's name.
    pub fn device(&self) -> &str {
        self.device.name()
    }

    fn gpu(&self) -> &Gpu {
        self.device.as_gpu().expect("it was checked to be one")
    }

    fn target(&self, size: UVec2) -> Result<Target, Failure> {
        let (gpu, usage) = (self.gpu(), Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
        let bytes = 4 * size.as_u64vec2().element_product();
        let (nearness, colours) = (gpu.buffer(bytes, usage)?, gpu.buffer(bytes, usage)?);
        let bind = |samples: &wgpu::Buffer, pipeline: usize| {
            let buffers = [&self.sweep, samples, &nearness, &colours, &self.large, &self.tally];
            let sprite = [
                wgpu::BindingResource::TextureView(&self.sprite.0),
                wgpu::BindingResource::Sampler(&self.sprite.1),
            ];
            let resources = buffers.map(wgpu::Buffer::as_entire_binding).into_iter().chain(sprite);
            let entries =
                (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
            // Only the small elements' pipeline keeps the tally.
            let entries = Vec::from_iter(entries.filter(|entry| pipeline == 0 || entry.binding != 5));
            let layout = &self.pipelines[pipeline].get_bind_group_layout(0);
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            })
        };
        let bindings = self.batches.iter().map(|(samples, _)| [bind(samples, 0), bind(samples, 1)]).collect();
        Ok(Target { size, nearness, colours, bindings })
    }

    fn dispatch(&self, sweep: Sweep, (pipeline, bindings): (usize, &[wgpu::BindGroup; 2]), groups: u32) {
        let gpu = self.gpu();
        gpu.queue.write_buffer(&self.sweep, 0, bytemuck::bytes_of(&sweep));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&self.tally, 0, None);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipelines[pipeline]);
        pass.set_bind_group(0, &bindings[pipeline], &[]);
        pass.dispatch_workgroups(groups, 1, 1);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
    }

    fn sweep_batch(&self, sweep: Sweep, bindings: &[wgpu::BindGroup; 2]) -> Result<(), Failure> {
        self.dispatch(sweep, (0, bindings), sweep.count.div_ceil(GROUP));
        let [large, high, low] =
            self.gpu().download(&self.tally, bytemuck::pod_read_unaligned::<[u32; 3]>)?;
        let pixels = (u64::from(high) << 14) + (u64::from(low) << 6);
        if pixels > MOST_PIXELS {
            return Err(
                "the elements cover the picture too many times over; lower their size or their count".into(),
            );
        }
        let step = (large / (1 + pixels / PIXELS_A_DISPATCH) as u32).clamp(1, MOST_GROUPS);
        for first_large in (0..large).step_by(step as usize) {
            self.dispatch(Sweep { first_large, ..sweep }, (1, bindings), step.min(large - first_large));
        }
        Ok(())
    }

    /// A picture through a perspective lens, with each pixel sampled `offset` from its centre.
    pub fn draw(&self, view: &View, size: UVec2, offset: Vec2) -> Result<Pixels, Failure> {
        let (gpu, mut slot) = (self.gpu(), locked(&self.target));
        let kept = slot.take().filter(|target| target.size == size);
        let target = slot.insert(kept.map_or_else(|| self.target(size), Ok)?);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        [&target.nearness, &target.colours]
            .into_iter()
            .for_each(|buffer| encoder.clear_buffer(buffer, 0, None));
        gpu.queue.submit([encoder.finish()]);

        let (camera, scale) = (view.camera(self.frame, size), self.frame.scale as f32);
        let sweep = Sweep {
            camera,
            stance: self.options.elements(camera.eye).stance(),
            offset,
            kind: match self.options.style {
                Style::Points => 0,
                Style::Lines | Style::Normals => 1,
                Style::Quads => 2,
                Style::Cubes => 3,
            },
            scale,
            size: self.element_size * scale,
            ..Zeroable::zeroed()
        };
        for is_painting in 0..2 {
            for ((&(_, count), bindings), first) in
                self.batches.iter().zip(&target.bindings).zip((0..).step_by(BATCH))
            {
                self.sweep_batch(Sweep { is_painting, first, count, ..sweep }, bindings)?;
            }
        }
        let [r, g, b] = meshkiln::voxel::srgb(BACKDROP.into());
        let or_backdrop = |&pixel: &[u8; 4]| if pixel == [0; 4] { [r, g, b, 255] } else { pixel };
        let rgba =
            gpu.download(&target.colours, |bytes| bytes.as_chunks().0.iter().map(or_backdrop).collect())?;
        Ok(Pixels { width: size.x, height: size.y, rgba })
    }
}
