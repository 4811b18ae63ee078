//! Live styles against rays cast at the meshes that `stylize` makes.

use meshkiln::glam::{DVec3, UVec2, Vec2, Vec3};
use meshkiln::scene::{Frame, Pixels};
use meshkiln::stages::compute::{Device, GpuOptions};
use meshkiln::stages::render::{Lens, View};
use meshkiln::{
    Cloud, DeviceChoice, Facing, Glance, Length, LiveScene, Progress, Runtime, Sample, Shading, Style,
    StylizeOptions, sample, stylize, stylize_cloud,
};
use meshkiln_viewer::Splats;

const SIZE: UVec2 = UVec2::new(160, 120);

fn gpu() -> Device {
    Device::gpu(GpuOptions { allow_software: true, binding_limit: None }).unwrap()
}

fn from(eye: DVec3) -> View {
    View::new(eye, DVec3::Y * 0.8, Lens::Perspective(0.8))
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn quads_and_cubes_look_as_their_meshes_do_from_far_and_near() {
    let (scene, runtime, device) = (sample(), Runtime::new(DeviceChoice::Cpu, Progress::none()), gpu());
    let corner =
        (0..64 * 64).map(|index| [255, 255, 255, 255 * u8::from(index % 64 < 40 && index / 64 < 50)]);
    let sprite = Some(Pixels { width: 64, height: 64, rgba: corner.collect() }.into());
    let cases = [
        (Style::Quads, Facing::Camera, sprite),
        (Style::Quads, Facing::Upright, None),
        (Style::Cubes, Facing::Surface, None),
        (Style::Cubes, Facing::Axes, None),
    ];
    for (style, facing, sprite) in cases {
        let (count, element_size) = (Some(600), Some(Length::Percent(5.0)));
        let (facing, shading) = (Some(facing), Some(Shading::Normal));
        let mut options =
            StylizeOptions { style, facing, shading, count, element_size, sprite, ..Default::default() };
        let splats =
            Splats::new(device.clone(), &stylize_cloud(&scene, &options, &runtime).unwrap(), options.clone())
                .unwrap();
        for view in [DVec3::new(2.0, 1.5, 3.0), DVec3::new(-0.9, 0.6, -0.5)].map(from) {
            options.camera.eye = Some(view.eye);
            let mut mesh = LiveScene::new(&stylize(&scene, &options, &runtime).unwrap().0, &runtime).unwrap();
            let cast = mesh.inspect(&view, SIZE, Glance { backdrop: Vec3::Y, ..Glance::default() }).unwrap();
            let drawn = splats.draw(&view, SIZE, Vec2::ZERO).unwrap();
            let backdrop =
                splats.draw(&View { target: view.eye * 2.0, ..view }, SIZE, Vec2::ZERO).unwrap().rgba[0];
            let is_wrong = |&(cast, drawn): &(&[u8; 4], &[u8; 4])| match cast {
                [0, 255, 0, _] => *drawn != backdrop,
                _ => (0..3).any(|channel| cast[channel].abs_diff(drawn[channel]) > 3),
            };
            let covered = drawn.rgba.iter().filter(|&&pixel| pixel != backdrop).count();
            let wrong = cast.rgba.iter().zip(&drawn.rgba).filter(is_wrong).count();
            assert!(
                covered > 1000 && wrong * 25 < covered,
                "{style:?} {facing:?}: {wrong} of {covered} pixels"
            );
        }
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn points_and_lines_fall_where_the_camera_sees_them() {
    let view = from(DVec3::new(0.5, 1.0, 4.0));
    let red =
        |position| Sample::new(position, Default::default(), meshkiln::glam::Vec4::new(1.0, 0.0, 0.0, 1.0));
    // The second end is behind the camera.
    let ends = [Vec3::new(-0.7, 1.2, 0.0), Vec3::new(1.5, 0.5, 6.0)];
    let seen = |share: f32| {
        view.camera(Frame::default(), SIZE).seen_at(ends[0].lerp(ends[1], share).into()).truncate()
    };
    for (style, segments) in [(Style::Points, vec![]), (Style::Lines, vec![[0, 1]])] {
        let cloud =
            Cloud { samples: ends.map(red).to_vec(), segments, element_size: 0.01, ..Cloud::default() };
        let splats = Splats::new(gpu(), &cloud, StylizeOptions { style, ..Default::default() }).unwrap();
        let picture = splats.draw(&view, SIZE, Vec2::ZERO).unwrap();
        let lit = (0..SIZE.element_product()).filter(|&id| picture.rgba[id as usize][0] > 200);
        let lit =
            Vec::from_iter(lit.map(|id| UVec2::new(id % SIZE.x, id / SIZE.x).as_vec2() + 0.5 - seen(0.0)));
        let along = (seen(0.3) - seen(0.0)).normalize();
        assert!(lit.iter().any(|offset| offset.length() < 1.0));
        assert!(lit.iter().all(|offset| offset.perp_dot(along).abs() < 1.0 && offset.dot(along) > -1.0));
        assert_eq!(lit.len() > 60, style == Style::Lines, "{} pixels", lit.len());
    }
}
