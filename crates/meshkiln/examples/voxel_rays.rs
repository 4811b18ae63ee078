//! Prints how many camera rays a second meet a model's voxels, at 1080p and from all around.
//!
//! `cargo run --release -p meshkiln --example voxel_rays -- gpu|cpu MODEL RESOLUTION`
//!
//! The CPU uses one thread, and its own time counts. Rays are made in the kernel, and their depths stay on the device.

use std::error::Error;
use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Instant;

use meshkiln::glam::{DAffine3, UVec2};
use meshkiln::scene::VoxelObject;
use meshkiln::stages::compute::{Device, GpuOptions, Outputs};
use meshkiln::stages::render::{Lens, View, best_direction};
use meshkiln::stages::trace::PackedWorld;
use meshkiln::{Runtime, Scene, VoxelizeOptions, formats};
use meshkiln_kernels::{FAR, Viewers, VoxelDepth};

const SIZE: UVec2 = UVec2::new(1920, 1080);

fn cpu_seconds() -> f64 {
    let (mut system, own) = (sysinfo::System::new(), sysinfo::Pid::from_u32(std::process::id()));
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[own]), false);
    system.process(own).map_or(0.0, |process| process.accumulated_cpu_time() as f64 / 1e3)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, device, model, resolution] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected gpu|cpu MODEL RESOLUTION".into());
    };
    let gpu = || Device::gpu(GpuOptions { allow_software: true, ..GpuOptions::default() });
    let device = if device == "gpu" { gpu()? } else { Device::cpu() };
    let model = formats::read(model.as_ref(), &Default::default())?;
    let options = VoxelizeOptions { resolution: Some(resolution.parse()?), ..Default::default() };
    let (tree, report) = meshkiln::voxelize(&model, &options, &Runtime::default())?;
    let voxels = vec![VoxelObject { source: Arc::new(tree), transform: DAffine3::IDENTITY }];
    let packed = PackedWorld::of(&Scene { voxels, ..Scene::default() })?;
    let (voxels, hull) = (packed.world().voxels, model.hull()?);
    let whole = View::framing(&hull, best_direction(&packed, &hull), Lens::Perspective(0.7), 16.0 / 9.0);
    let close = View { eye: whole.eye.midpoint(whole.target), ..whole };

    let (frames, runs) = if device.is_gpu() { (32, 9) } else { (8, 3) };
    let (resident, one_thread) =
        (device.keep(&voxels)?, rayon::ThreadPoolBuilder::new().num_threads(1).build()?);
    for (name, view) in [("whole model", whole), ("from half as far", close)] {
        let turned = |frame: u32| view.orbited(view.target, TAU * f64::from(frame) / f64::from(frames));
        let cameras = Vec::from_iter((0..frames).map(|frame| turned(frame).camera(packed.frame(), SIZE)));
        let kernel = VoxelDepth { voxels: &voxels, viewers: &Viewers { cameras: &cameras } };
        let (rays, mut depths, mut best) = (frames * SIZE.element_product(), Outputs::default(), f64::MAX);
        for _ in 0..runs {
            let start = (Instant::now(), cpu_seconds());
            one_thread.install(|| device.queue(&kernel, rays, &[&resident], &mut depths))?;
            device.wait()?;
            best = best.min(if device.is_gpu() {
                start.0.elapsed().as_secs_f64()
            } else {
                cpu_seconds() - start.1
            });
        }
        let hits = depths.read(|depths| depths.iter().filter(|&&depth| depth < FAR).count())?;
        println!(
            "{}, {} voxels, {name}: {:.1} million rays a second, {:.0}% hit",
            device.name(),
            report.voxels,
            f64::from(rays) / best / 1e6,
            100.0 * hits as f64 / f64::from(rays)
        );
    }
    Ok(())
}
