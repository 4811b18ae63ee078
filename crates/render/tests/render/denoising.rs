//! What the denoiser promises, and the faults that it must not have.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use meshkiln_compute::Device;
use meshkiln_denoise::Options as Denoise;
use meshkiln_geometry::{Progress, TriangleMesh, shapes};
use meshkiln_render::{Options, Pass, Picture, Renderer, Sky, Stage, View};
use meshkiln_scene::{AlphaMode, Frame, Image, ImageData, Material, Pixels, Sampler, Scene, Texture};
use meshkiln_trace::Arrangement;

use crate::support::*;
use crate::transport::lobes;

on_both!(
    it_removes_noise_and_converges,
    silhouettes_and_borders_keep_their_light_and_their_anti_aliasing,
    textures_stay_sharp_behind_glass_cut_outs_and_a_lens,
    both_passes_beat_either_on_an_orbit,
    moving_things_leave_no_trail,
    reflections_move_with_what_they_show,
    a_mirror_shows_what_is_unlit,
    degenerate_materials_stay_finite,
    samples_go_where_the_noise_is,
);

fn denoised(side: u32, samples: u32, spatial: bool, temporal: bool) -> Options {
    Options { denoise: Denoise { spatial, temporal, ..Denoise::default() }, ..raw(side, samples) }
}

/// A block in a corner, lit by a small light and by what the walls return.
fn corner() -> Vec<(TriangleMesh, Material)> {
    vec![
        (shapes::cuboid(Vec3::new(-0.4, 0.0, -0.4), Vec3::new(0.4, 0.8, 0.4)), chalk(0.7)),
        (floor(3.0), chalk(0.7)),
        (sheet(Vec3::new(0.0, 2.0, -1.5), Vec3::X * 3.0, Vec3::Y * 2.0), chalk(0.7)),
        (sheet(Vec3::new(-1.5, 2.8, 1.0), Vec3::X * 0.6, Vec3::Z * 0.6), glowing(12.0)),
    ]
}

fn corner_view() -> View {
    looking([1.0, 2.0, 3.5], [0.0, 0.3, 0.0], 35.0)
}

fn it_removes_noise_and_converges(device: &Device) {
    let stage = stage(&scene(corner()), 0.05, device);
    let truth = shoot(&stage, &corner_view(), Options { seed: 9, ..raw(48, 2048) });
    let error = |options| difference(&shoot(&stage, &corner_view(), options), &truth);
    let errors = [4, 32, 256].map(|samples| error(denoised(48, samples, true, false)));
    assert!(errors[0] < 0.6 * error(Options { passes: true, ..raw(48, 4) }), "{errors:?}");
    assert!(errors[1] < 0.6 * errors[0] && errors[2] < 0.6 * errors[1], "{errors:?}");
    let halved = error(Options { half_resolution: true, ..denoised(48, 16, true, false) });
    assert!(halved < 2.0 * errors[0], "{halved} at half resolution, {errors:?}");
}

fn silhouettes_and_borders_keep_their_light_and_their_anti_aliasing(device: &Device) {
    // A convex grey body under an even sky is evenly grey, and this one runs off the picture.
    let (stage, view) = (
        stage(&scene([(shapes::sphere(Vec3::ZERO, 1.0, 24), chalk(0.5))]), 1.0, device),
        looking([0.0, 0.0, 5.0], [0.7, 0.5, 0.0], 22.0),
    );
    let truth = shoot(&stage, &view, raw(40, 256));
    let blended =
        |picture: &Picture| picture.rgba.iter().filter(|pixel| (0.55..0.95).contains(&pixel.x)).count();
    for half_resolution in [false, true] {
        let picture = shoot(&stage, &view, Options { half_resolution, ..denoised(40, 4, true, false) });
        let darkest = picture.rgba.iter().map(|pixel| pixel.x).fold(1.0, f32::min);
        assert!(darkest > 0.49, "a rim of {darkest}");
        assert!(blended(&picture) * 10 > blended(&truth) * 8 && difference(&picture, &truth) < 0.01);
    }
}

/// Gives material `index` a chequered texture of these two texels, with four squares to a unit.
fn chequer(scene: &mut Scene, index: usize, texels: [[u8; 4]; 2]) {
    let rgba = (0..16).map(|at| texels[(at + at / 4) % 2]).collect();
    let sampler = Sampler { nearest: true, ..Sampler::default() };
    scene.materials[index].base_colour_texture =
        Some(Texture { image: scene.images.len(), sampler, ..Texture::default() });
    scene.images.push(Image {
        name: String::new(),
        data: ImageData::Pixels(Arc::new(Pixels { width: 4, height: 4, rgba })),
    });
}

fn textures_stay_sharp_behind_glass_cut_outs_and_a_lens(device: &Device) {
    let glass = lobes(0.0).into_iter().find(|(name, _)| *name == "solid glass").unwrap().1;
    let pane = shapes::cuboid(Vec3::new(-2.0, -2.0, 0.9), Vec3::new(2.0, 2.0, 1.0));
    let fence = (
        sheet(Vec3::new(0.1, 0.1, 0.5), Vec3::X * 2.0, Vec3::Y * 2.0),
        Material { alpha_mode: AlphaMode::Mask(0.5), ..chalk(0.3) },
    );
    let post = (shapes::cuboid(Vec3::new(-0.1, -2.0, 1.5), Vec3::new(0.1, 2.0, 1.6)), chalk(0.1));
    for (name, front, aperture) in
        [("glass", (pane, glass), 0.0), ("a cut-out", fence, 0.0), ("a lens", post, 0.4)]
    {
        let mut scene = scene([(sheet(Vec3::ZERO, Vec3::X * 2.0, Vec3::Y * 2.0), chalk(1.0)), front]);
        chequer(&mut scene, 0, [[250, 250, 250, 255], [40, 40, 40, 255]]);
        if name == "a cut-out" {
            chequer(&mut scene, 1, [[255; 4], [0; 4]]);
        }
        let (stage, view) =
            (stage(&scene, 1.0, device), View { aperture, ..looking([0.3, 0.2, 4.0], [0.0; 3], 20.0) });
        let truth = shoot(&stage, &view, Options { seed: 9, ..raw(48, 512) });
        let [noisy, clean] = [Options { passes: true, ..raw(48, 8) }, denoised(48, 8, true, false)]
            .map(|options| difference(&shoot(&stage, &view, options), &truth));
        assert!(clean < 0.8 * noisy && clean < 0.04, "behind {name}: {clean} denoised, {noisy} not");
    }
}

/// The last of some frames that orbit up to `view`.
fn orbit(stage: &Stage, view: &View, options: Options, step: f64) -> Picture {
    let mut renderer = Renderer::new(stage.device(), options).unwrap();
    let frames = (0..16)
        .rev()
        .map(|frame| next_frame(&mut renderer, stage, &view.orbited(view.target, f64::from(frame) * step)));
    frames.fold(Picture::default(), |_, frame| frame)
}

fn both_passes_beat_either_on_an_orbit(device: &Device) {
    let stage = stage(&scene(corner()), 0.05, device);
    let truth = shoot(&stage, &corner_view(), raw(64, 512));
    let error = |(spatial, temporal)| {
        difference(&orbit(&stage, &corner_view(), denoised(64, 1, spatial, temporal), 0.01), &truth)
    };
    let [spatial, temporal, both] = [(true, false), (false, true), (true, true)].map(error);
    assert!(both < spatial && both < temporal, "spatial {spatial}, temporal {temporal}, both {both}");
}

fn moving_things_leave_no_trail(device: &Device) {
    let (mut scene, frame) = (scene(corner()), Frame::around([DVec3::splat(-3.0), DVec3::splat(4.0)]));
    scene.materials[0].base_colour = glam::Vec4::new(0.9, 0.05, 0.05, 1.0);
    let (mut renderer, mut last) =
        (Renderer::new(device, denoised(64, 2, true, true)).unwrap(), None::<(Stage, Picture)>);
    for step in (0..10).rev() {
        scene.nodes[0].transform = DAffine3::from_translation(DVec3::X * (0.5 - 0.15 * f64::from(step)));
        let earlier = last.as_ref().map(|(stage, _)| &**stage.world());
        let world = Arrangement::new(&scene, frame, 0).unwrap().pack(&[], earlier).unwrap();
        let stage = Stage::new(world.into(), Sky::even(Vec3::splat(0.05)).into(), Vec::new(), device.clone())
            .unwrap();
        let picture = next_frame(&mut renderer, &stage, &corner_view());
        last = Some((stage, picture));
    }
    let (stage, moving) = last.unwrap();
    let (truth, fresh) = (
        shoot(&stage, &corner_view(), raw(64, 256)),
        shoot(&stage, &corner_view(), denoised(64, 2, true, false)),
    );
    let (trailing, without_history) = (difference(&moving, &truth), difference(&fresh, &truth));
    assert!(trailing < 1.6 * without_history, "{trailing} with history, {without_history} without");
}

fn reflections_move_with_what_they_show(device: &Device) {
    let polished = Material {
        base_colour: glam::Vec4::new(0.02, 0.02, 0.02, 1.0),
        metallic: 0.0,
        roughness: 0.05,
        ior: 3.0,
        ..Material::default()
    };
    let bars = (0..5).map(|bar| {
        (
            sheet(Vec3::new(bar as f32 * 0.8 - 1.6, 2.0, -3.0), Vec3::X * 0.2, Vec3::Y * 2.0),
            Material { unlit: true, ..chalk(1.0) },
        )
    });
    let (stage, view) = (
        stage(&scene([(floor(3.0), polished)].into_iter().chain(bars)), 0.0, device),
        looking([0.0, 1.5, 3.0], [0.0; 3], 25.0),
    );
    let truth = shoot(&stage, &view, raw(64, 64));
    let [moving, still] =
        [0.03, 0.0].map(|step| difference(&orbit(&stage, &view, denoised(64, 1, false, true), step), &truth));
    let alone = difference(&shoot(&stage, &view, Options { passes: true, ..raw(64, 1) }), &truth);
    assert!(moving < 0.8 * alone && still < 0.5 * alone, "moving {moving}, still {still}, one frame {alone}");
}

fn degenerate_materials_stay_finite(device: &Device) {
    for (name, material) in lobes(0.0) {
        for ior in [0.0, 1.0] {
            let scene = scene([
                (shapes::sphere(Vec3::Y, 1.0, 6), Material { ior, ..material.clone() }),
                (floor(3.0), chalk(0.0)),
            ]);
            let (stage, mut renderer) = (
                stage_under(&scene, Sky::studio(), device),
                Renderer::new(device, denoised(16, 2, true, true)).unwrap(),
            );
            for _ in 0..2 {
                let picture =
                    next_frame(&mut renderer, &stage, &looking([0.0, 2.0, 4.0], [0.0, 1.0, 0.0], 40.0));
                assert!(picture.rgba.iter().all(|pixel| pixel.is_finite()), "{name} at an index of {ior}");
            }
        }
    }
}

fn samples_go_where_the_noise_is(device: &Device) {
    let (stage, view) = (
        stage(&scene(corner().into_iter().take(2)), 1.0, device),
        looking([1.0, 1.0, 3.5], [0.0, 0.8, 0.0], 35.0),
    );
    let mut renderer = Renderer::new(device, Options { noise: Some(0.004), ..raw(32, 4096) }).unwrap();
    let paths = renderer.trace(&stage, &view, &Progress::none(), |done| done).unwrap();
    let counts: Vec<f32> =
        renderer.pass(Pass::Samples, 1.0).unwrap().rgba.iter().map(|pixel| pixel.x).collect();
    assert_eq!(counts.iter().sum::<f32>() as u64, paths);
    assert_eq!(counts[0], 16.0, "the sky has settled at once");
    assert!(counts.iter().any(|&count| count > 256.0) && paths < 1024 * 1024);
    assert!(
        difference(&renderer.picture().unwrap(), &shoot(&stage, &view, Options { seed: 9, ..raw(32, 1024) }))
            < 0.008
    );
}

fn a_mirror_shows_what_is_unlit(device: &Device) {
    let mirror = (sheet(Vec3::ZERO, Vec3::X, Vec3::Y), Material { roughness: 0.0, ..Material::default() });
    for alpha_mode in [AlphaMode::Opaque, AlphaMode::Mask(0.5)] {
        let poster = Material { unlit: true, alpha_mode, ..chalk(0.5) };
        let parts = [mirror.clone(), (sheet(Vec3::Z * 3.0, Vec3::Y * 9.0, Vec3::X * 9.0), poster)];
        let (stage, view) = (stage(&scene(parts), 0.0, device), looking([0.0, 0.0, 2.0], [0.0; 3], 20.0));
        let picture = shoot(&stage, &view, denoised(16, 4, true, false));
        assert_near(mean(&picture), Vec3::splat(0.5), 0.02, "the reflection");
    }
}
