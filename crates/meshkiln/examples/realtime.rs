//! Times an orbit of 1080p frames, one sample at four bounces with both denoiser passes, and the spatial pass alone.
//!
//! `cargo run --release -p meshkiln --example realtime -- gpu|cpu MODEL EYE TARGET`, with points as `x,y,z`.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use meshkiln::glam::{DVec3, UVec2};
use meshkiln::scene::ImageData;
use meshkiln::stages::compute::{Device, GpuOptions};
use meshkiln::stages::render::{Lens, Options, Renderer, Sky, Stage, View};
use meshkiln::stages::trace::PackedWorld;
use meshkiln::{DenoiseOptions, Progress, formats};

const FRAMES: usize = 40;

fn point(text: &str) -> Result<DVec3, Box<dyn Error>> {
    let numbers = text.split(',').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    Ok(<[f64; 3]>::try_from(numbers).map_err(|_| "a point has three numbers")?.into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, device, model, eye, target] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected gpu|cpu MODEL EYE TARGET".into());
    };
    let device = if device == "gpu" { Device::gpu(GpuOptions::default())? } else { Device::cpu() };
    let mut scene = formats::read(model.as_ref(), &Default::default())?;
    for image in &mut scene.images {
        image.data = ImageData::Pixels(formats::decode_image(image)?);
    }
    let stage =
        Stage::new(Arc::new(PackedWorld::of(&scene)?), Arc::new(Sky::studio()), Vec::new(), device.clone())?;
    let view = View::new(point(eye)?, point(target)?, Lens::Perspective(40f64.to_radians()));

    for (name, temporal, guide_samples) in [
        ("both passes", true, None),
        ("both, one camera ray", true, Some(1)),
        ("spatial pass", false, Some(1)),
    ] {
        let denoise = DenoiseOptions { temporal, ..Default::default() };
        let options = Options {
            size: UVec2::new(1920, 1080),
            samples: 1,
            bounces: 4,
            denoise,
            guide_samples,
            ..Default::default()
        };
        let (mut renderer, mut times) = (Renderer::new(&device, options)?, [Vec::new(), Vec::new()]);
        for frame in 0..if device.is_gpu() { FRAMES } else { 5 } {
            let start = Instant::now();
            renderer.trace(
                &stage,
                &view.orbited(view.target, frame as f64 * 0.005),
                &Progress::none(),
                |done| done,
            )?;
            let traced = Instant::now();
            renderer.denoise()?;
            device.wait()?;
            times[0].push(traced - start);
            times[1].push(traced.elapsed());
        }
        let [tracing, denoising] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2]
        });
        println!("{}, {name}: tracing {tracing:.2?}, denoising {denoising:.2?} a frame", device.name());
    }
    Ok(())
}
