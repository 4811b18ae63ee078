//! Each mode, on a model whose looks are known.

use std::collections::HashSet;

use eframe::egui::{Color32, ColorImage};
use meshkiln::geometry::shapes::grid;
use meshkiln::glam::{UVec2, Vec3, Vec4};
use meshkiln::scene::{Material, Mesh, Node, Primitive};
use meshkiln::stages::render::{Lens, View};
use meshkiln::{Aspect, DeviceChoice, Glance, LiveScene, Scene, formats, sample};

use crate::user::{User, runtime};

/// A square that faces +z.
fn square(emissive: Vec3) -> Scene {
    let mesh = grid(1, 1, |uv| uv.extend(0.0));
    let uvs = mesh.positions.iter().map(|position| position.truncate()).collect();
    let (positions, indices) = (mesh.positions, mesh.triangles.concat());
    let primitive =
        Primitive { positions, indices, uv_sets: vec![uvs], material: Some(0), ..Primitive::default() };
    let base_colour = Vec4::new(1.0, 0.216, 0.0, 1.0);
    Scene {
        nodes: vec![Node { mesh: Some(0), ..Node::default() }],
        roots: vec![0],
        meshes: vec![Mesh { primitives: vec![primitive], ..Mesh::default() }],
        materials: vec![Material {
            base_colour,
            emissive,
            roughness: 0.6,
            metallic: 0.2,
            ..Material::default()
        }],
        ..Scene::default()
    }
}

/// Beside the square's diagonals.
fn off_centre(picture: &ColorImage) -> [u8; 3] {
    let [r, g, b, _] = picture[(picture.width() * 3 / 4, picture.height() / 2)].to_array();
    [r, g, b]
}

/// The pixels that are not the backdrop.
fn drawn(picture: &ColorImage) -> Vec<Color32> {
    picture.pixels().iter().copied().filter(|&pixel| pixel != picture.pixels()[0]).collect()
}

#[test]
fn surface_modes_show_the_known_values() {
    let mut user = User::new(Some(&square(Vec3::Z * 0.0513)), DeviceChoice::Cpu);
    let [r, g, b] = off_centre(&user.picture(0).unwrap());
    assert!(r > g && g > b && r > 150, "shaded orange is {r} {g} {b}");
    let maps = [
        ("Base colour", [255, 128, 0]),
        ("Normal map", [128, 128, 255]),
        ("Occlusion", [255; 3]),
        ("Shading normals", [128, 128, 255]),
        ("Roughness", [153; 3]),
        ("Metallic", [51; 3]),
        ("Emissive", [0, 0, 64]),
    ];
    for (map, expected) in maps {
        user.choose("Map", map);
        let found = off_centre(&user.picture(0).unwrap());
        assert!(
            found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1),
            "{map} is {found:?}"
        );
    }

    user.click("Wireframe");
    let picture = user.picture(0).unwrap();
    let (clay, row) = (
        off_centre(&picture)[0],
        &picture.pixels()[picture.height() / 2 * picture.width()..][..picture.width()],
    );
    let bright_runs =
        row.chunk_by(|a, b| (a.r() == clay) == (b.r() == clay)).filter(|run| run[0].r() == clay);
    assert_eq!(bright_runs.count(), 2, "one edge lies between the two triangles");
    user.click("UV checker");
    let hues = drawn(&user.picture(0).unwrap())
        .into_iter()
        .map(|pixel| [pixel.r() > pixel.g(), pixel.g() > pixel.b(), pixel.b() > pixel.r()]);
    assert!(hues.collect::<HashSet<_>>().len() >= 6);

    let mut user = User::new(Some(&square(Vec3::ZERO)), DeviceChoice::Cpu);
    user.click("Voxels");
    let [r, g, b] = off_centre(&user.picture(1).unwrap());
    assert!(r > g && g > b, "orange voxels are {r} {g} {b}");
}

/// One small picture of each, since Mesa 22's lavapipe translates this kernel anew, and leaks, on every dispatch.
#[test]
#[ignore = "needs a Vulkan driver"]
fn a_gpu_shows_surfaces_as_the_cpu_does() {
    use Aspect::*;
    let mut scenes = [DeviceChoice::Cpu, DeviceChoice::Gpu]
        .map(|device| LiveScene::new(&sample(), &runtime(device)).unwrap());
    let view = View::framing(scenes[0].hull(), scenes[0].direction(), Lens::Perspective(0.6), 1.0);
    for aspect in
        [Shaded, Clay, Checker, Colour, Emissive, Normals, NormalMap, Occlusion, Roughness, Metallic]
    {
        let glance =
            Glance { aspect, edges: f32::from(aspect == Clay), backdrop: Vec3::Y, ..Glance::default() };
        let [cpu, gpu] =
            scenes.each_mut().map(|scene| scene.inspect(&view, UVec2::splat(64), glance).unwrap().rgba);
        let covered = cpu.iter().filter(|&&pixel| pixel != cpu[0]).count();
        let wrong = cpu.iter().zip(&gpu).filter(|(a, b)| (0..4).any(|at| a[at].abs_diff(b[at]) > 3)).count();
        assert!(covered > 500 && wrong * 25 < covered, "{aspect:?}: {wrong} of {covered} pixels");
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn each_style_is_drawn_and_exported() {
    let (mut user, mut pictures) = (User::new(Some(&square(Vec3::ZERO)), DeviceChoice::Cpu), Vec::new());
    for style in ["Points", "Lines", "Normals", "Quads", "Cubes"] {
        user.choose("Style", style);
        let picture = user.picture(1).unwrap();
        let orange =
            drawn(&picture).into_iter().filter(|pixel| pixel.r() > pixel.g() && pixel.g() > pixel.b());
        assert!(orange.count() > 4 && !pictures.contains(&picture), "{style}");
        pictures.push(picture);
        assert_eq!(user.text("--eye").is_some(), style == "Quads");
        user.export_and_compare();
    }
}

fn mean_difference(picture: &ColorImage, other: &[[u8; 4]]) -> f32 {
    assert_eq!(picture.pixels().len(), other.len());
    let differences = picture.pixels().iter().zip(other).map(|(a, b)| f32::from(a.g().abs_diff(b[1])));
    differences.sum::<f32>() / other.len() as f32
}

#[test]
fn a_traced_picture_settles_on_what_its_command_renders() {
    let mut user = User::new(Some(&sample()), DeviceChoice::Cpu);
    user.click("Path traced");
    let samples =
        |user: &User| user.text("Settled after").unwrap().split(' ').nth(2).unwrap().parse::<u32>().unwrap();
    let (usual, denoised) = (samples(&user), user.picture(0).unwrap());
    let rendered = formats::synthesis::read_pixels(&user.run_shown_command()).unwrap();
    assert!(mean_difference(&denoised, &rendered.rgba) < 0.5);

    user.enter("Noise", "0.1");
    user.wait();
    assert!(samples(&user) < usual && usual < 1024, "{} and {usual} samples", samples(&user));
    let smooth = mean_difference(&user.picture(0).unwrap(), &rendered.rgba);
    user.click("Spatial denoiser");
    user.assert_reads("--denoise temporal");
    assert!(mean_difference(&user.picture(0).unwrap(), &rendered.rgba) > smooth);
    user.click("Temporal denoiser");
    user.assert_reads("--denoise none");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn so_it_does_on_a_gpu() {
    let mut user = User::new(None, DeviceChoice::Gpu);
    user.click("Path traced");
    user.enter("Samples", "4");
    formats::write(&sample(), &user.input(), &Default::default()).unwrap();
    user.drop_file(&user.input());
    user.wait();
    user.assert_reads("Settled after 4 samples");
    let rendered = formats::synthesis::read_pixels(&user.run_shown_command()).unwrap();
    assert!(mean_difference(&user.picture(0).unwrap(), &rendered.rgba) < 0.5);
}
