//! Times an orbit of 1080p frames of cubes and of sprites, off screen, each brought back to the host.
//!
//! `cargo run --release -p meshkiln-viewer --example frames -- MODEL CUBES SPRITES [FOLDER]`. The last frames are
//! written to `FOLDER`.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use meshkiln::glam::{DVec3, UVec2, Vec2};
use meshkiln::scene::Pixels;
use meshkiln::stages::compute::{Device, GpuOptions};
use meshkiln::stages::render::{Lens, View};
use meshkiln::{Placement, Runtime, Style, StylizeOptions, formats, stylize_cloud};
use meshkiln_viewer::Splats;

const SIZE: UVec2 = UVec2::new(1920, 1080);
const FRAMES: usize = 40;

fn disc() -> Pixels {
    let texel = |index: u32| {
        let is_inside = (UVec2::new(index % 64, index / 64).as_vec2() - 31.5).length() < 32.0;
        [255, 255, 255, 255 * u8::from(is_inside)]
    };
    Pixels { width: 64, height: 64, rgba: (0..64 * 64).map(texel).collect() }
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let [_, model, cubes, sprites, folder @ ..] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected MODEL CUBES SPRITES [FOLDER]".into());
    };
    let device = Device::gpu(GpuOptions { allow_software: true, binding_limit: None })?;
    let scene = formats::read(model.as_ref(), &Default::default())?;
    let framed =
        View::framing(&scene.hull()?, DVec3::new(0.5, 0.35, 0.8), Lens::Perspective(0.6), 16.0 / 9.0);
    for (style, count, sprite) in [(Style::Cubes, cubes, None), (Style::Quads, sprites, Some(disc().into()))]
    {
        let (count, placement) = (Some(count.parse()?), Some(Placement::Random));
        let options = StylizeOptions { style, count, placement, sprite, ..Default::default() };
        let splats =
            Splats::new(device.clone(), &stylize_cloud(&scene, &options, &Runtime::default())?, options)?;
        for (name, share) in [("whole", 1.0), ("close", 0.35)] {
            let view = View { eye: framed.target.lerp(framed.eye, share), ..framed };
            let (mut times, mut last) = (Vec::new(), None);
            for frame in 0..=FRAMES {
                let start = Instant::now();
                last =
                    Some(splats.draw(&view.orbited(view.target, frame as f64 * 0.02), SIZE, Vec2::ZERO)?);
                times.extend((frame > 0).then(|| start.elapsed()));
            }
            times.sort();
            let (median, slowest) = (times[FRAMES / 2], times[FRAMES - 1]);
            println!(
                "{}: {} {style:?}, {name}: {median:.2?} a frame, {slowest:.2?} at most",
                device.name(),
                splats.count()
            );
            for (folder, pixels) in folder.iter().zip(last) {
                std::fs::write(
                    Path::new(folder).join(format!("{style:?}_{name}.png")),
                    formats::encode_png(&pixels)?,
                )?;
            }
        }
    }
    Ok(())
}
