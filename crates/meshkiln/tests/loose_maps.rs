//! Maps of shape, loose files and pairing, on models whose right texels can be worked out by hand.

mod common;

use common::*;
use glam::{Vec2, Vec3};
use meshkiln::formats::{decode_image, read_environment, write};
use meshkiln::geometry::shapes::{cuboid, grid};
use meshkiln::scene::{Image, ImageData, Material, Mesh, Node, Primitive};
use meshkiln::{
    BakeOptions, BakeReport, DeviceChoice, Files, Length, LooseOptions, MapFormat, Maps, PaintOptions,
    Pairing, Progress, Runtime, Scene, bake,
};

const SHAPE: Maps = Maps {
    object_normal: true,
    height: true,
    curvature: true,
    thickness: true,
    position: true,
    material_id: true,
    ..Maps::NONE
};

fn options(maps: Maps) -> BakeOptions<'static> {
    let paint =
        PaintOptions { texture: 64, maps, max_distance: Some(Length::Units(0.5)), ..Default::default() };
    BakeOptions { paint, ..Default::default() }
}

fn value(report: &BakeReport, name: &str, u: f32, v: f32) -> Vec3 {
    let map = report.paint.loose_maps.iter().find(|map| map.name == name).expect(name);
    map.picture.rgba[(v * 64.0) as usize * 64 + (u * 64.0) as usize].truncate()
}

/// Part of a sphere of radius 4 that touches the middle of [`square`], bending down or up from it.
fn cap(sign: f32) -> Primitive {
    let centre = Vec3::new(0.5, 0.5, -4.0 * sign);
    let height = |at: Vec2| sign * ((16.0 - (at - 0.5).length_squared()).sqrt() - 4.0);
    let mut cap = primitive(&grid(40, 40, |uv| (uv * 3.0 - 1.0).extend(height(uv * 3.0 - 1.0))));
    cap.normals = cap.positions.iter().map(|&point| (point - centre) * sign / 4.0).collect();
    cap
}

#[test]
fn a_slab_gives_its_height_thickness_and_place() {
    let slab = |x: f32| primitive(&cuboid(Vec3::new(x, -2.0, -0.1), Vec3::new(x + 2.5, 3.0, 0.2)));
    let high = scene(vec![(slab(-2.0), Material::default()), (slab(0.5), Material::default())], Vec::new());
    let mut low = bare(square(0.0));
    low.materials[0].roughness = 0.25;
    let (result, report) = bake(&high, &low, &options(SHAPE), &cpu()).unwrap();
    assert!(result.materials == low.materials);
    let at = |name: &str| value(&report, name, 0.125, 0.25);
    assert_near(at("height"), [0.2; 3], 1e-5);
    assert_near(at("thickness"), [0.3; 3], 1e-5);
    assert_near(at("curvature"), [0.0; 3], 1e-3);
    assert_near(at("position"), [8.5 / 64.0, 1.0 - 16.5 / 64.0, 0.2], 1e-5);
    assert_near(at("object_normal"), [0.5, 0.5, 1.0], 1e-5);
    assert!(at("material_id").distance(value(&report, "material_id", 0.9, 0.25)) > 0.5);
}

#[test]
fn curvature_is_one_over_the_radius_and_negative_in_a_hollow() {
    for sign in [1.0, -1.0] {
        let report = bake(&bare(cap(sign)), &bare(square(0.0)), &options(SHAPE), &cpu()).unwrap().1;
        assert_near(value(&report, "curvature", 0.3, 0.6), [sign / 4.0; 3], 0.005);
    }
}

#[test]
fn files_hold_the_values_in_each_format_and_directx_turns_green_over() {
    let folder = tempfile::tempdir().unwrap();
    let [high, low, output] = ["high.glb", "low.glb", "out.glb"].map(|name| folder.path().join(name));
    write(&bare(cap(1.0)), &high, &Default::default()).unwrap();
    write(&bare(square(0.0)), &low, &Default::default()).unwrap();
    let run = |format: MapFormat, directx: bool| {
        let loose = LooseOptions { all: true, format: Some(format), directx };
        let options = BakeOptions { loose, ..options(Maps { height: true, ..Maps::default() }) };
        let files = Files { output: output.clone(), ..Files::default() };
        files.bake((&high, Some(&low)), [None; 2], &options, &cpu()).unwrap().report
    };
    // At this texel the sphere leans up by 24.5 texels in its radius.
    let (place, lean) = (Vec2::new(0.5, 7.5 / 64.0), 24.5 / 64.0 / 4.0);
    for (format, bits, sign) in [(MapFormat::Png, 8, 1.0), (MapFormat::Png16, 16, -1.0)] {
        run(format, sign < 0.0);
        let file = std::fs::read(folder.path().join("out_normal.png")).unwrap();
        assert_eq!(file[24], bits);
        let pixels =
            decode_image(&Image { name: String::new(), data: ImageData::Encoded(file.into()) }).unwrap();
        assert_near(texel(&pixels, place), [127.7, 127.5 * (1.0 + sign * lean), 254.4], 1.0);
    }
    let report = run(MapFormat::Exr, false);
    assert_eq!(report.paint.loose_maps.len(), 5);
    assert_near(value(&report, "height", place.x, place.y), [-2.0 * lean * lean; 3], 1e-3);
    assert!(read_environment(&folder.path().join("out_colour.exr")).is_ok());
}

fn named(parts: [(&str, Primitive); 2]) -> Scene {
    let mut scene = Scene { roots: vec![0, 1], ..Scene::default() };
    for (index, (name, primitive)) in parts.into_iter().enumerate() {
        scene.nodes.push(Node { name: name.to_owned(), mesh: Some(index), ..Node::default() });
        let primitives = vec![Primitive { material: Some(index), ..primitive }];
        scene.meshes.push(Mesh { primitives, ..Mesh::default() });
        let base_colour = Vec3::AXES[index].extend(1.0);
        scene.materials.push(Material { name: format!("m/{index}"), base_colour, ..Material::default() });
    }
    scene
}

#[test]
fn a_part_is_baked_only_from_its_namesake() {
    let high = named([("Floor_high", square(0.0)), ("rug_HP.001", square(0.1))]);
    let low = named([("floor_low", square(0.0)), ("rug-lo", square(0.1))]);
    let run = |low: &Scene, pairing| {
        bake(
            &high,
            low,
            &BakeOptions { pairing, ..options(Maps { position: true, ..Maps::default() }) },
            &cpu(),
        )
    };
    let floor = |low: &Scene, pairing| run(low, pairing).unwrap().0.materials[0].base_colour.truncate();
    assert_near(floor(&low, Pairing::None), [0.0, 1.0, 0.0], 0.01);
    assert_near(floor(&low, Pairing::Auto), [1.0, 0.0, 0.0], 0.01);
    let report = run(&low, Pairing::Auto).unwrap().1;
    assert_eq!(report.pairs, 2);
    assert_near(value(&report, "m-1_position", 0.5, 0.5), [32.5 / 64.0, 31.5 / 64.0, 0.1], 1e-4);

    let partly = named([("floor", square(0.0)), ("carpet", square(0.1))]);
    assert_near(floor(&partly, Pairing::Auto), [0.0, 1.0, 0.0], 0.01);
    assert_near(floor(&partly, Pairing::Name), [1.0, 0.0, 0.0], 0.01);
    let refusal = run(&named([("a", square(0.0)), ("b", square(0.1))]), Pairing::Name).unwrap_err();
    assert!(refusal.to_string().contains("no high part for `a`"), "{refusal}");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_gpu_measures_what_the_cpu_does() {
    let [on_cpu, on_gpu] = [DeviceChoice::Cpu, DeviceChoice::Gpu].map(|device| {
        let runtime = Runtime::new(device, Progress::none());
        bake(&bare(cap(1.0)), &bare(square(0.0)), &options(SHAPE), &runtime).unwrap().1.paint
    });
    assert!(on_gpu.device != "CPU" && on_gpu.loose_maps.len() == 6);
    for (a, b) in on_cpu.loose_maps.iter().zip(&on_gpu.loose_maps) {
        let mut texels = a.picture.rgba.iter().zip(&b.picture.rgba);
        assert!(texels.all(|(a, b)| a.abs_diff_eq(*b, 1e-3)), "{}", a.name);
    }
}
