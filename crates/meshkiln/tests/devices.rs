//! The GPU against the CPU.

mod common;

use std::sync::Arc;

use common::*;
use meshkiln::formats::decode_image;
use meshkiln::scene::{Image, Material, Texture};
use meshkiln::stages::compute::{self, Device, GpuOptions};
use meshkiln::stages::{bake, trace};
use meshkiln::{DeviceChoice, Paint, Progress, RemeshOptions, RenderOptions, Runtime, Scene, remesh, render};

/// The stated tolerance: in each map, at most one texel in a thousand is off by more than 2 out of 255.
fn assert_agree(on_cpu: &[Image], on_gpu: &[Image]) {
    assert!(!on_cpu.is_empty() && on_cpu.len() == on_gpu.len());
    for (a, b) in on_cpu.iter().zip(on_gpu) {
        let (expected, found) = (decode_image(a).unwrap(), decode_image(b).unwrap());
        let differs =
            |(a, b): &(&[u8; 4], &[u8; 4])| (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 2);
        let off = expected.rgba.iter().zip(&found.rgba).filter(differs).count();
        println!("{}: {off} of {} texels differ", a.name, expected.rgba.len());
        assert!(off * 1000 <= expected.rgba.len());
    }
}

fn on_both(source: &Scene, options: &RemeshOptions) -> [Scene; 2] {
    [DeviceChoice::Cpu, DeviceChoice::Gpu].map(|device| {
        let (result, report) = remesh(source, options, &Runtime::new(device, Progress::none())).unwrap();
        assert_eq!(report.paint.device == "CPU", device == DeviceChoice::Cpu);
        result
    })
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_gpu_paints_what_the_cpu_does() {
    let mut options = RemeshOptions { triangles: Some(3000), resolution: Some(100), ..Default::default() };
    options.paint.texture = 1000;
    let [on_cpu, on_gpu] = on_both(&meshkiln::sample(), &options);
    assert!(on_cpu.meshes == on_gpu.meshes && on_cpu.images.len() == 4);
    assert_agree(&on_cpu.images, &on_gpu.images);

    options.paint.mode = Paint::Vertex;
    let [on_cpu, on_gpu] =
        on_both(&meshkiln::sample(), &options).map(|result| result.flatten().unwrap().colours);
    let off = on_cpu.iter().zip(&on_gpu).filter(|(a, b)| !a.abs_diff_eq(**b, 0.01)).count();
    assert!(!on_cpu.is_empty() && off * 200 <= on_cpu.len(), "{off}");
}

#[test]
#[ignore = "needs a Vulkan driver and the outside corpus (MESHKILN_CORPUS)"]
fn the_gpu_agrees_on_real_models() {
    let models = std::path::PathBuf::from(std::env::var_os("MESHKILN_CORPUS").unwrap()).join("corpus/models");
    let mut options = RemeshOptions::default();
    options.paint.texture = 1024;
    for name in ["scan_shoe.glb", "littlest_tokyo.glb", "sheen_cloth.glb"] {
        let [on_cpu, on_gpu] =
            on_both(&meshkiln::formats::read(&models.join(name), &Default::default()).unwrap(), &options);
        assert!(on_cpu.meshes == on_gpu.meshes);
        assert_agree(&on_cpu.images, &on_gpu.images);
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn textures_span_the_bindings_of_a_small_gpu_until_they_cannot() {
    let material = Material { base_colour_texture: Some(Texture::default()), ..Material::default() };
    let high = scene(
        vec![(square(0.0), material)],
        vec![image(1024, |x, y| [(x / 4) as u8, (y / 4) as u8, 0, 255])],
    );
    let flat = high.flatten().unwrap();
    let (tracer, images) = (Arc::new(trace::Tracer::new(&flat.mesh)), [decode_image(&high.images[0]).ok()]);
    let model = Arc::new(trace::PackedModel::new(&flat, tracer, &high.materials, &images).unwrap());
    let tangents = [glam::Vec4::new(1.0, 0.0, 0.0, 1.0); 4];
    let target = bake::Target {
        mesh: &flat.mesh,
        normals: &flat.normals,
        tangents: &tangents,
        uvs: &flat.uv_sets[0],
        only: None,
    };
    let run = |device: Device| {
        let options = bake::Options { texture: 250, ..Default::default() };
        bake::bake(&bake::Source::new(model.clone(), device)?, &target, &options, &Progress::none())
    };
    let gpu = |limit: u64| software_gpu(Some(limit));
    assert_agree(&run(Device::cpu()).unwrap().images, &run(gpu(1 << 20)).unwrap().images);
    assert!(matches!(run(gpu(1 << 19)), Err(bake::Error::Device(compute::Error::TooLarge { .. }))));
}

fn software_gpu(binding_limit: Option<u64>) -> Device {
    Device::gpu(GpuOptions { allow_software: true, binding_limit }).unwrap()
}

/// A runtime whose GPU is lost once `stage` is this far.
fn losing_its_gpu(stage: &'static str, share: f32) -> Runtime {
    let gpu = software_gpu(None);
    let device = gpu.as_gpu().unwrap().device.clone();
    let lose = move |name: &'static str, done: f32| {
        if name == stage && done >= share {
            device.destroy();
        }
    };
    Runtime::preferring(gpu, Progress::new(lose))
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_cpu_takes_over_from_a_gpu_that_is_lost_or_too_small() {
    let mut options = RemeshOptions { triangles: Some(300), resolution: Some(32), ..Default::default() };
    options.paint.texture = 256;
    let expected = remesh(&meshkiln::sample(), &options, &cpu()).unwrap().0;
    for runtime in
        [losing_its_gpu("bake", 0.0), Runtime::preferring(software_gpu(Some(1 << 16)), Progress::none())]
    {
        let (result, report) = remesh(&meshkiln::sample(), &options, &runtime).unwrap();
        assert!(result == expected && report.paint.device == "CPU");
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_turntable_goes_on_from_the_frame_in_which_its_gpu_is_lost() {
    let mut options = RenderOptions { size: Some([16; 2].into()), turntable: Some(4), ..Default::default() };
    (options.denoise.spatial, options.denoise.temporal) = (false, false);
    let expected = render(&bare(square(0.0)), &options, &cpu()).unwrap().0;
    let (frames, report) = render(&bare(square(0.0)), &options, &losing_its_gpu("render", 0.55)).unwrap();
    assert_eq!(Vec::from_iter(frames.iter().map(|frame| frame.index)), [0, 1, 2, 3]);
    let light = |frame: &meshkiln::Rendered| frame.picture.rgba.iter().sum::<glam::Vec4>() / 256.0;
    assert!(
        frames.iter().zip(&expected).all(|(found, expected)| light(found).abs_diff_eq(light(expected), 0.02))
    );
    assert_eq!(report.device, "CPU");
}
