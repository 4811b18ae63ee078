//! Scenes whose radiance is known.

use std::f32::consts::PI;

use glam::{DAffine3, DQuat, DVec3, Vec3, Vec4};
use meshkiln_compute::Device;
use meshkiln_geometry::shapes;
use meshkiln_kernels::{FAR, LIGHTS_ALONE, Settings, Shot, TracePixel};
use meshkiln_render::{Background, Lens, Options, Sky, Stage, View};
use meshkiln_scene::{AlphaMode, Light, LightKind, Material, Node, Radiance, Scene};
use meshkiln_trace::{Arrangement, PackedWorld};

use crate::support::*;

on_both!(
    white_lobes_vanish_in_a_furnace,
    an_area_light_gives_its_form_factor,
    either_strategy_alone_agrees_with_both,
    lamps_follow_the_specification,
    a_medium_absorbs_by_its_depth,
    alpha_and_culling_let_light_through,
    instances_look_as_their_expansion_does,
    a_shared_cut_out_shows_however_small_it_is,
    a_clearcoat_dims_emission_by_what_it_reflects,
    the_ground_catches_a_shadow,
);

fn edited(mut material: Material, edit: impl FnOnce(&mut Material)) -> Material {
    edit(&mut material);
    material
}

/// Each lobe of the material model, in white.
pub fn lobes(roughness: f32) -> Vec<(&'static str, Material)> {
    let plastic = Material { metallic: 0.0, roughness, double_sided: true, ..Material::default() };
    let with = |edit: &dyn Fn(&mut Material)| edited(plastic.clone(), edit);
    vec![
        ("diffuse", chalk(1.0)),
        ("dielectric", plastic.clone()),
        ("metal", with(&|m| m.metallic = 1.0)),
        ("half metal", with(&|m| m.metallic = 0.5)),
        ("specular", with(&|m| (m.ior, m.specular.strength) = (2.4, 0.6))),
        (
            "clearcoat",
            with(&|m| (m.clearcoat.strength, m.clearcoat.roughness, m.roughness) = (1.0, roughness, 0.5)),
        ),
        ("sheen", with(&|m| (m.sheen.colour, m.sheen.roughness) = (Vec3::ONE, roughness.max(0.3)))),
        ("iridescence", with(&|m| (m.iridescence.strength, m.metallic) = (1.0, 1.0))),
        ("anisotropy", with(&|m| (m.anisotropy.strength, m.metallic) = (0.4, 1.0))),
        ("thin glass", with(&|m| m.transmission.strength = 1.0)),
        ("solid glass", with(&|m| (m.transmission.strength, m.volume.thickness) = (1.0, 1.0))),
        ("air", with(&|m| (m.transmission.strength, m.volume.thickness, m.ior) = (1.0, 1.0, 1.0))),
    ]
}

fn white_lobes_vanish_in_a_furnace(device: &Device) {
    for roughness in [0.0, 0.4, 1.0] {
        for (name, material) in lobes(roughness) {
            let ball = stage(&scene([(shapes::sphere(Vec3::ZERO, 1.0, 12), material)]), 1.0, device);
            let picture =
                shoot(&ball, &View::new(DVec3::Z * 5.0, DVec3::ZERO, Lens::Orthographic(1.6)), raw(24, 128));
            assert!(
                picture.rgba.iter().all(|pixel| pixel.is_finite()),
                "{name} at {roughness} is not finite"
            );
            assert_near(mean(&picture), Vec3::ONE, 0.015, &format!("{name} at roughness {roughness}"));
        }
    }
}

/// Grey chalk under a square light of half its height in half-width.
fn lit_floor(floor_material: Material) -> Scene {
    scene([(floor(4.0), floor_material), (sheet(Vec3::Y, Vec3::X * 0.5, Vec3::Z * 0.5), glowing(10.0))])
}

fn an_area_light_gives_its_form_factor(device: &Device) {
    let side = 0.5 / 1.25f32.sqrt();
    let form_factor = 4.0 / PI * side * side.atan();
    let picture = shoot(
        &stage(&lit_floor(chalk(0.5)), 0.0, device),
        &looking([2.0, 0.5, 0.0], [0.0; 3], 0.1),
        raw(8, 256),
    );
    assert_near(mean(&picture), Vec3::splat(0.5 * 10.0 * form_factor), 0.005, "the floor");
}

fn either_strategy_alone_agrees_with_both(device: &Device) {
    let texel = |index: usize| {
        [1.0, 0.5, 2.0].map(|tint| if index % 16 < 3 && index < 48 { 12.0 * tint } else { 0.0 })
    };
    let window = Radiance { width: 16, height: 8, rgb: (0..128).map(texel).collect() };
    let glossy = Material { roughness: 0.5, metallic: 0.5, ..Material::default() };
    let view = looking([2.0, 0.8, 0.3], [0.0; 3], 20.0);
    for (name, scene, sky) in [
        ("a lamp", lit_floor(glossy.clone()), Sky::even(Vec3::ZERO)),
        ("a window", scene([(floor(4.0), glossy)]), Sky::of_map(&window)),
    ] {
        let mut stage = stage_under(&scene, sky, device);
        stage.turn_sky(1.0);
        let mean_with = |stage: &Stage, flags: u32| {
            let camera = view.camera(stage.world().frame(), [32, 32].into());
            let settings = Settings {
                samples: 256,
                sample_bits: 8,
                bounces: 0,
                flags,
                reach: FAR,
                ..Settings::default()
            };
            let kernel = TracePixel {
                stage: &stage.view(),
                shot: &Shot { settings, camera, earlier: camera, rays: &[], active: &[] },
            };
            let pixels = device.run(&kernel, 0..1024, &[stage.resident()]).unwrap().into_vec().unwrap();
            pixels.iter().map(|pixel| Vec3::from(pixel.radiance())).sum::<Vec3>() / 1024.0
        };
        let (both, lights) = (mean_with(&stage, 0), mean_with(&stage, LIGHTS_ALONE));
        stage.draw_no_lights();
        assert!(both.min_element() > 0.05, "{name} gives no light");
        assert_near(lights, both, 0.01, &format!("drawing {name}"));
        assert_near(mean_with(&stage, 0), both, 0.01, &format!("scattering towards {name}"));
    }
}

fn lamps_follow_the_specification(device: &Device) {
    let (inner, outer) = (0.2f32, 0.6f32);
    let cone = ((0.8f32.sqrt() - outer.cos()) / (inner.cos() - outer.cos())).powi(2);
    // The point that is looked at lies 200 below the lamp and 100 aside.
    let near = 0.8f32.sqrt() / 50_000.0;
    let cases = [
        (LightKind::Directional, None, 1.0),
        (LightKind::Point, None, near),
        (LightKind::Point, Some(300.0), near * (1.0 - (50_000.0f32 / 90_000.0).powi(2))),
        (LightKind::Spot { inner, outer }, None, near * cone),
    ];
    for (kind, range, irradiance) in cases {
        let mut scene = scene([(floor(400.0), chalk(0.5))]);
        let light = Light {
            name: String::new(),
            kind,
            colour: Vec3::new(1.0, 0.5, 0.25),
            intensity: 1.0 / irradiance,
            range,
        };
        let transform = DAffine3::from_rotation_translation(
            DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2),
            DVec3::Y * 200.0,
        );
        // Twelve alike, which is more than are weighed at once.
        scene.roots.extend(1..13);
        scene.nodes.extend(vec![Node { light: Some(0), transform, ..Node::default() }; 12]);
        scene.lights.push(light);
        let picture = shoot(
            &stage(&scene, 0.0, device),
            &looking([100.0, 300.0, 50.0], [100.0, 0.0, 0.0], 0.01),
            raw(4, 16),
        );
        assert_near(mean(&picture), Vec3::new(1.0, 0.5, 0.25) * 12.0 * 0.5 / PI, 0.003, &format!("{kind:?}"));
    }
}

fn a_medium_absorbs_by_its_depth(device: &Device) {
    let (_, mut air) = lobes(0.0).pop().unwrap();
    (air.volume.attenuation_colour, air.volume.attenuation_distance) = (Vec3::new(0.9, 0.5, 0.3), 10.0);
    let slab = scene([(shapes::cuboid(Vec3::new(-50.0, -50.0, -10.0), Vec3::new(50.0, 50.0, 10.0)), air)]);
    let picture =
        shoot(&stage(&slab, 1.0, device), &looking([3.0, 1.0, 90.0], [3.0, 1.0, 0.0], 1.0), raw(8, 16));
    assert_near(mean(&picture), Vec3::new(0.81, 0.25, 0.09), 0.005, "the sky through the slab");
}

fn alpha_and_culling_let_light_through(device: &Device) {
    let veil = |alpha: f32, alpha_mode| Material {
        base_colour: Vec4::new(0.0, 0.0, 0.0, alpha),
        alpha_mode,
        ..chalk(0.0)
    };
    let cases = [
        (veil(0.3, AlphaMode::Blend), 0.7),
        (veil(0.3, AlphaMode::Mask(0.5)), 1.0),
        (veil(0.6, AlphaMode::Mask(0.5)), 0.0),
        (veil(0.3, AlphaMode::Opaque), 0.0),
        (Material { double_sided: false, ..chalk(0.0) }, 1.0),
        (Material { unlit: true, ..chalk(0.25) }, 0.25),
    ];
    for (material, expected) in cases {
        let what = format!("{:?}", (material.alpha_mode, material.double_sided, material.unlit));
        let picture = shoot(
            &stage(&scene([(floor(1.0), material)]), 1.0, device),
            &looking([0.1, -2.0, 0.3], [0.0; 3], 5.0),
            raw(8, 64),
        );
        assert_near(mean(&picture), Vec3::splat(expected), 0.01, &what);
    }
    let roofed = scene([
        (floor(1.0), chalk(1.0)),
        (sheet(Vec3::Y * 0.01, Vec3::X * 9.0, Vec3::Z * 9.0), veil(0.3, AlphaMode::Blend)),
    ]);
    let picture = shoot(&stage(&roofed, 1.0, device), &looking([0.1, 2.0, 0.3], [0.0; 3], 5.0), raw(16, 64));
    assert_near(mean(&picture), Vec3::splat(0.49), 0.02, "a floor under a veil");
}

fn instances_look_as_their_expansion_does(device: &Device) {
    let shiny = Material {
        roughness: 0.5,
        double_sided: false,
        emissive: Vec3::new(0.9, 0.2, 0.0),
        ..Material::default()
    };
    let mut scene =
        scene([(floor(4.0), chalk(0.8)), (shapes::torus(Vec3::splat(500.0), 100.0, 40.0, 6), shiny)]);
    let copy = |index: u32| {
        let (step, mirror) = (f64::from(index), if index.is_multiple_of(2) { 1.0 } else { -1.0 });
        let place = DVec3::new(f64::from(index % 3) - 1.0, 0.5, f64::from(index / 3) - 1.0);
        let scale = DVec3::new(0.003 * mirror, 0.002 + 0.0004 * step, 0.002);
        DAffine3::from_scale_rotation_translation(scale, DQuat::from_rotation_z(step), place)
            * DAffine3::from_translation(DVec3::splat(-500.0))
    };
    scene.nodes[1].instances = (0..9).map(copy).collect();
    let pictures = [0, usize::MAX].map(|spare| {
        let frame = meshkiln_scene::Frame::around(scene.hull().unwrap().bounds());
        let world: PackedWorld = Arrangement::new(&scene, frame, spare).unwrap().pack(&[], None).unwrap();
        assert_eq!(world.world().surfaces.bvh.triangles.len(), 2 + 288 * if spare == 0 { 1 } else { 9 });
        let stage =
            Stage::new(world.into(), Sky::even(Vec3::splat(0.1)).into(), Vec::new(), device.clone()).unwrap();
        shoot(&stage, &looking([1.0, 3.0, 4.0], [0.0; 3], 45.0), raw(32, 256))
    });
    assert_near(mean(&pictures[0]), mean(&pictures[1]), 0.005, "the shared copies");
    assert!(difference(&pictures[0], &pictures[1]) < 0.008, "{}", difference(&pictures[0], &pictures[1]));
}

fn the_ground_catches_a_shadow(device: &Device) {
    let roof = stage(&scene([(sheet(Vec3::Y, Vec3::X * 0.5, Vec3::Z * 0.5), chalk(0.0))]), 1.0, device);
    let side = 0.5 / 1.25f32.sqrt();
    let options = Options { ground: Some(0.0), background: Background::Transparent, ..raw(8, 256) };
    let alpha = shoot(&roof, &looking([2.0, 0.5, 0.0], [0.0; 3], 0.1), options)
        .rgba
        .iter()
        .map(|pixel| pixel.w)
        .sum::<f32>()
        / 64.0;
    assert_near(Vec3::splat(alpha), Vec3::splat(4.0 / PI * side * side.atan()), 0.01, "the shadow");
}

fn a_shared_cut_out_shows_however_small_it_is(device: &Device) {
    let card = Material { alpha_mode: AlphaMode::Mask(0.5), ..chalk(0.0) };
    let mut scene = scene([(floor(1000.0), glowing(1.0)), (sheet(Vec3::Y * 0.05, Vec3::X, Vec3::Z), card)]);
    scene.nodes[1].instances = [0.0, 9.0].map(|x| DAffine3::from_translation(DVec3::X * x)).to_vec();
    let frame = meshkiln_scene::Frame::around(scene.hull().unwrap().bounds());
    let world = Arrangement::new(&scene, frame, 0).unwrap().pack(&[], None).unwrap();
    let stage = Stage::new(world.into(), Sky::even(Vec3::ZERO).into(), Vec::new(), device.clone()).unwrap();
    assert_eq!(mean(&shoot(&stage, &looking([0.0, 0.2, 0.01], [0.0; 3], 5.0), raw(4, 4))), Vec3::ZERO);
}

fn a_clearcoat_dims_emission_by_what_it_reflects(device: &Device) {
    let coated = edited(glowing(1.0), |material| material.clearcoat.strength = 1.0);
    let stage = stage(&scene([(floor(1.0), coated)]), 0.0, device);
    for cosine in [0.9f64, 0.2] {
        let view = looking([(1.0 - cosine * cosine).sqrt(), cosine, 0.0], [0.0; 3], 0.1);
        let through = 0.96 * (1.0 - (1.0 - cosine as f32).powi(5));
        assert_near(mean(&shoot(&stage, &view, raw(4, 4))), Vec3::splat(through), 0.005, "the glow");
    }
}
