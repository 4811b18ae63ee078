//! Prepares a source once and bakes from it many times, on the CPU and on a GPU.
//!
//! `cargo run --release -p meshkiln --example rebake -- MODEL…` prints, for 2048 maps, the median time of a
//! bake on each device, and how many texels differ between the two.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use meshkiln::formats::{decode_image, read};
use meshkiln::stages::bake::{Options, Source, Target, bake};
use meshkiln::stages::compute::{Device, GpuOptions};
use meshkiln::stages::trace::{PackedModel, Tracer};
use meshkiln::{DeviceChoice, Progress, RemeshOptions, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BAKES: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let devices = [Device::cpu(), Device::gpu(GpuOptions { allow_software: true, binding_limit: None })?];
    println!("| Model | CPU, ms | {}, ms | Texels off by more than 2, worst map |", devices[1].name());
    println!("| --- | --: | --: | --: |");
    for path in std::env::args_os().skip(1).map(std::path::PathBuf::from) {
        let scene = read(&path, &Default::default())?;
        let runtime = Runtime::new(DeviceChoice::Cpu, Progress::none());
        let (high, low) =
            (scene.flatten()?, meshkiln::remesh(&scene, &RemeshOptions::default(), &runtime)?.0.flatten()?);
        let images =
            scene.images.iter().map(|image| decode_image(image).map(Some)).collect::<Result<Vec<_>, _>>()?;
        let tracer = Arc::new(Tracer::of_model(&high, &scene.materials));
        let model = Arc::new(PackedModel::new(&high, tracer, &scene.materials, &images)?);
        let target = Target {
            mesh: &low.mesh,
            normals: &low.normals,
            tangents: &low.tangents,
            uvs: &low.uv_sets[0],
            only: None,
        };

        let (mut times, mut maps) = (Vec::new(), Vec::new());
        for device in &devices {
            let (source, mut runs, mut images) =
                (Source::new(model.clone(), device.clone())?, Vec::new(), Vec::new());
            for _ in 0..BAKES {
                let start = Instant::now();
                images = bake(
                    &source,
                    &target,
                    &Options { wraps_source: true, ..Options::default() },
                    &Progress::none(),
                )?
                .images;
                runs.push(start.elapsed());
            }
            runs.sort();
            times.push(runs[BAKES / 2].as_secs_f64() * 1e3);
            maps.push(images.iter().map(decode_image).collect::<Result<Vec<_>, _>>()?);
        }
        let shares = maps[0].iter().zip(&maps[1]).map(|(a, b)| {
            let differs = |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 2);
            100.0 * a.rgba.iter().zip(&b.rgba).filter(differs).count() as f64 / a.rgba.len() as f64
        });
        let name = path.file_stem().unwrap_or_default().display();
        println!("| {name} | {:.0} | {:.0} | {:.3}% |", times[0], times[1], shares.fold(0.0, f64::max));
    }
    Ok(())
}
