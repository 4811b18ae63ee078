//! Bakes whose right texels can be worked out by hand.

mod common;

use common::*;
use glam::{Quat, Vec2, Vec3, Vec4};
use meshkiln::geometry::shapes::{cuboid, grid, sphere};
use meshkiln::scene::{
    AlphaMode, Material, Primitive, Sampler, SpecularGlossiness, Texture, UvTransform, Wrap,
};
use meshkiln::{BakeOptions, Length, Maps, Paint, PaintOptions, RemeshOptions, Scene, bake, remesh};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn paint() -> PaintOptions {
    PaintOptions { texture: 64, ..PaintOptions::default() }
}

fn baked_with(high: &Scene, low: Primitive, paint: PaintOptions) -> Scene {
    bake(high, &bare(low), &BakeOptions { paint, ..Default::default() }, &cpu()).unwrap().0
}

fn onto_square(high: &Scene) -> Scene {
    baked_with(high, square(0.0), paint())
}

fn coloured(rgba: [f32; 4]) -> Material {
    Material { base_colour: rgba.into(), metallic: 0.0, ..Material::default() }
}

fn textured(texture: Texture) -> Material {
    Material { base_colour_texture: Some(texture), ..Material::default() }
}

/// Red and green above, blue and white below.
fn quadrants() -> meshkiln::scene::Image {
    image(32, |x, y| [RED, GREEN, BLUE, [255; 4]][(x / 16 + y / 16 * 2) as usize])
}

fn colour_at(result: &Scene, u: f32, v: f32) -> Vec3 {
    texel(&pixels(result, result.materials[0].base_colour_texture), Vec2::new(u, v))
}

fn factor(result: &Scene) -> Vec3 {
    result.materials[0].base_colour.truncate()
}

fn reversed(mut primitive: Primitive) -> Primitive {
    primitive.indices.reverse();
    primitive.normals.iter_mut().for_each(|normal| *normal = -*normal);
    primitive
}

#[test]
fn constant_maps_become_factors() {
    let material = Material {
        roughness: 0.3,
        emissive: Vec3::new(1.0, 0.5, 0.0),
        emissive_strength: 4.0,
        ..coloured([0.2, 0.4, 0.6, 1.0])
    };
    let result = onto_square(&scene(vec![(square(0.01), material)], Vec::new()));
    let baked = &result.materials[0];
    assert!(result.images.is_empty());
    assert_near(factor(&result), [0.2, 0.4, 0.6], 0.004);
    assert_near(Vec3::new(baked.roughness, baked.metallic, 0.0), [0.3, 0.0, 0.0], 0.003);
    assert_near(baked.emissive * baked.emissive_strength, [4.0, 2.0, 0.0], 0.02);
}

#[test]
fn uv_sets_transforms_and_wrap_modes_are_followed() {
    let with = |texture: Texture| {
        let mut high = square(0.0);
        high.uv_sets.push(high.uv_sets[0].iter().map(|uv| 1.0 - *uv).collect());
        let result = onto_square(&scene(vec![(high, textured(texture))], vec![quadrants()]));
        [0.125, 0.625, 0.875].map(|u| colour_at(&result, u, 0.125).to_array().map(|channel| channel as u8))
    };
    let [red, green, blue, white] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]];
    assert_eq!(with(Texture::default()), [red, green, green]);
    assert_eq!(with(Texture { uv_set: 1, ..Texture::default() }), [white, blue, blue]);
    // A quarter turn takes (u, v) to (v, -u).
    let transform = UvTransform { rotation: std::f32::consts::FRAC_PI_2, ..UvTransform::default() };
    assert_eq!(with(Texture { transform, ..Texture::default() }), [blue, red, red]);
    let doubled = |wrap: Wrap| Texture {
        transform: UvTransform { scale: Vec2::new(2.0, 1.0), ..UvTransform::default() },
        sampler: Sampler { wrap: [wrap; 2], nearest: false },
        ..Texture::default()
    };
    assert_eq!(with(doubled(Wrap::Repeat)), [red, red, green]);
    assert_eq!(with(doubled(Wrap::Clamp)), [red, green, green]);
    assert_eq!(with(doubled(Wrap::Mirror)), [red, green, red]);
}

#[test]
fn fine_detail_is_averaged_in_linear_light() {
    let checks = image(512, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let mut high = square(0.0);
    high.colours = vec![Vec4::new(1.0, 0.5, 1.0, 1.0); 4];
    let result = onto_square(&scene(vec![(high, textured(Texture::default()))], vec![checks]));
    assert_near(factor(&result), [0.5, 0.25, 0.5], 0.006);
}

#[test]
fn an_edge_between_materials_is_anti_aliased() {
    // The white strip ends 0.4 of the way across texel 20.
    let strip = primitive(&grid(1, 1, |uv| Vec3::new(uv.x * 20.4 / 64.0, uv.y, 0.001)));
    let high =
        scene(vec![(square(0.0), coloured([0.0, 0.0, 0.0, 1.0])), (strip, coloured([1.0; 4]))], Vec::new());
    let result = onto_square(&high);
    let row = [19.5, 20.5, 21.5].map(|x| colour_at(&result, x / 64.0, 0.5).x);
    assert_near(row.into(), [255.0, 170.0, 0.0], 2.0);
}

#[test]
fn normals_come_back_through_mirrored_uvs_and_source_maps() {
    let tilt = Quat::from_rotation_x(-0.3) * Quat::from_rotation_y(0.4) * Vec3::Z;
    let bytes = |normal: Vec3| (normal * 127.5 + 127.5).to_array();
    let by_vertices = bare(Primitive { normals: vec![tilt; 4], ..square(0.0) });
    let [r, g, b] = bytes(tilt).map(|channel| channel.round() as u8);
    let bumpy = Material { normal_texture: Some(Texture::default()), ..Material::default() };
    let by_map = scene(vec![(square(0.0), bumpy)], vec![image(4, |_, _| [r, g, b, 255])]);
    for (high, mirror) in [(&by_vertices, 1.0), (&by_vertices, -1.0), (&by_map, 1.0), (&by_map, -1.0)] {
        let mut low = square(0.0);
        low.uv_sets[0].iter_mut().for_each(|uv| uv.x *= mirror);
        let result = baked_with(high, low.clone(), paint());
        let found = texel(&pixels(&result, result.materials[0].normal_texture), Vec2::splat(0.3));
        assert_near(found, bytes(tilt * Vec3::new(mirror, 1.0, 1.0)), 1.5);
        let kept = result.flatten().unwrap();
        assert!(
            kept.uv_sets[0].iter().all(|uv| low.uv_sets[0].contains(uv))
                && kept.normals.iter().all(|&n| n == Vec3::Z)
        );
    }
}

#[test]
fn rays_find_the_surface_that_a_viewer_would_see() {
    let two_sided = |rgba| Material { double_sided: true, ..coloured(rgba) };
    let (red, green) = ([1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]);
    let blended = |rgba| Material { alpha_mode: AlphaMode::Blend, ..coloured(rgba) };
    let masked = Material { alpha_mode: AlphaMode::Mask(0.5), ..coloured([1.0, 0.0, 0.0, 0.4]) };
    let cases = [
        (
            "the outer layer",
            vec![(square(0.003), coloured(green)), (square(0.0), coloured(red))],
            [0.0, 1.0, 0.0],
        ),
        ("behind", vec![(square(-0.2), coloured(green))], [0.0, 1.0, 0.0]),
        ("in front", vec![(square(0.2), coloured(green))], [0.0, 1.0, 0.0]),
        (
            "past a hull",
            vec![(reversed(square(0.002)), coloured(red)), (square(-0.003), coloured(green))],
            [0.0, 1.0, 0.0],
        ),
        (
            "the same way",
            vec![(reversed(square(0.0)), two_sided(red)), (square(0.0), two_sided(green))],
            [0.0, 1.0, 0.0],
        ),
        (
            "inside out",
            vec![(reversed(square(0.0)), two_sided(green)), (square(-0.004), two_sided(red))],
            [0.0, 1.0, 0.0],
        ),
        (
            "a decal",
            vec![(square(0.0), coloured(red)), (square(0.0), blended([0.0, 1.0, 0.0, 0.25]))],
            [0.75, 0.25, 0.0],
        ),
        ("a hole", vec![(square(0.002), masked), (square(0.0), coloured(green))], [0.0, 1.0, 0.0]),
    ];
    for (name, parts, expected) in cases {
        let result = onto_square(&scene(parts, Vec::new()));
        assert!(
            result.images.is_empty() && factor(&result).abs_diff_eq(expected.into(), 0.006),
            "{name}: {}",
            factor(&result)
        );
    }
}

#[test]
fn haze_does_not_glow_as_if_it_were_solid() {
    let haze =
        Material { alpha_mode: AlphaMode::Blend, emissive: Vec3::ONE, ..coloured([1.0, 1.0, 1.0, 0.04]) };
    let baked = &onto_square(&scene(vec![(square(0.0), haze)], Vec::new())).materials[0];
    assert!(baked.emissive.max_element() < 0.4, "{}", baked.emissive);
}

#[test]
fn a_distance_or_a_cage_overrides_the_reach_and_misses_are_counted() {
    let high = scene(
        vec![(square(0.1), coloured([1.0, 0.0, 0.0, 1.0])), (square(-0.02), coloured([0.0, 1.0, 0.0, 1.0]))],
        Vec::new(),
    );
    let run = |paint: PaintOptions, cage: Option<&Scene>| {
        let (result, report) =
            bake(&high, &bare(square(0.0)), &BakeOptions { paint, cage, ..Default::default() }, &cpu())
                .unwrap();
        (factor(&result).to_array(), report.paint.missed_texels)
    };
    assert_eq!(run(paint(), None), ([0.0, 1.0, 0.0], 0));
    assert_eq!(
        run(PaintOptions { max_distance: Some(Length::Units(0.2)), ..paint() }, None),
        ([1.0, 0.0, 0.0], 0)
    );
    assert_eq!(
        run(PaintOptions { max_distance: Some(Length::Percent(1.0)), ..paint() }, None),
        ([0.0, 1.0, 0.0], 64 * 64)
    );
    assert_eq!(run(PaintOptions { cage: Some(Length::Units(0.2)), ..paint() }, None), ([1.0, 0.0, 0.0], 0));
    assert_eq!(run(paint(), Some(&bare(square(0.2)))), ([1.0, 0.0, 0.0], 0));
}

#[test]
fn no_seam_shows_under_bilinear_filtering() {
    // Each face has its own colour, and a chart's border must show that colour and not its neighbour's.
    let faces = (0..6).map(|face| {
        let mut mesh = cuboid(Vec3::ZERO, Vec3::new(1.0, 1.0, 0.02));
        mesh.triangles = mesh.triangles[2 * face..][..2].to_vec();
        mesh.positions.iter_mut().for_each(|position| position.x += 2.0 * face as f32);
        (primitive(&mesh), coloured([face as f32 / 5.0, 1.0 - face as f32 / 5.0, (face % 2) as f32, 1.0]))
    });
    let high = scene(faces.collect(), Vec::new());
    let (result, report) = bake(
        &high,
        &high,
        &BakeOptions { paint: PaintOptions { padding: Some(3), ..paint() }, ..Default::default() },
        &cpu(),
    )
    .unwrap();
    let colours = pixels(&result, result.materials[0].base_colour_texture);
    assert!(
        report.atlas.is_some() && colours.rgba.iter().all(|texel| texel[3] == 255 && texel[..3] != [0; 3])
    );
    for primitive in &result.meshes[0].primitives {
        let ends =
            primitive.indices.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let along = |[from, to]: [Vec2; 2]| (0..=50u8).map(move |step| from.lerp(to, f32::from(step) / 50.0));
        let border =
            ends.map(|ends| ends.map(|vertex| primitive.uv_sets[0][vertex as usize])).flat_map(along);
        let taps = border.flat_map(|uv| {
            [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)]
                .map(|tap| uv + Vec2::from(tap) * 0.499 / 64.0)
        });
        let shown: Vec<Vec3> = taps.map(|uv| texel(&colours, uv)).collect();
        assert!(shown.iter().all(|&colour| colour == shown[0]));
    }
}

#[test]
fn colour_alone_shows_occlusion_and_emission() {
    let material = Material {
        occlusion_texture: Some(Texture::default()),
        emissive: Vec3::Z * 0.25,
        ..coloured([0.8, 0.4, 0.0, 1.0])
    };
    let high = scene(vec![(square(0.0), material)], vec![image(2, |_, _| [128; 4])]);
    let folded = baked_with(&high, square(0.0), PaintOptions { maps: Maps::COLOUR, ..paint() });
    assert_near(factor(&folded), [0.4, 0.2, 0.25], 0.005);
    assert!(folded.images.is_empty() && folded.materials[0].emissive == Vec3::ZERO);
    let full = onto_square(&high);
    assert_eq!(texel(&pixels(&full, full.materials[0].occlusion_texture), Vec2::ZERO).x, 128.0);
}

#[test]
fn specular_glossiness_becomes_metal_and_roughness() {
    let convert = |diffuse: Vec3, specular: Vec3| {
        let old = SpecularGlossiness {
            diffuse: diffuse.extend(1.0),
            diffuse_texture: None,
            specular,
            glossiness: 0.8,
            specular_glossiness_texture: None,
        };
        onto_square(&scene(
            vec![(square(0.0), Material { specular_glossiness: Some(old), ..Material::default() })],
            Vec::new(),
        ))
    };
    let (gold, plastic) =
        (convert(Vec3::ZERO, Vec3::new(1.0, 0.7, 0.3)), convert(Vec3::X * 0.5, Vec3::splat(0.04)));
    assert_near(factor(&gold), [1.0, 0.7, 0.3], 0.006);
    assert_near(factor(&plastic), [0.5, 0.0, 0.0], 0.006);
    assert_near(factor(&convert(Vec3::new(0.01, 0.03, 0.5), Vec3::ZERO)), [0.01, 0.03, 0.5], 0.004);
    assert_near(
        Vec3::new(gold.materials[0].metallic, plastic.materials[0].metallic, gold.materials[0].roughness),
        [1.0, 0.0, 0.2],
        0.004,
    );
}

#[test]
fn vertex_colours_average_the_area_around_each_vertex() {
    let stripes = image(64, |x, _| if x % 8 < 4 { RED } else { BLUE });
    let high = scene(vec![(square(0.0), textured(Texture::default()))], vec![stripes]);
    let result = baked_with(&high, square(0.0), PaintOptions { mode: Paint::Vertex, ..paint() });
    let colours = &result.meshes[0].primitives[0].colours;
    assert_eq!(colours.len(), 4);
    colours.iter().for_each(|colour| assert_near(colour.truncate(), [0.5, 0.0, 0.5], 0.15));
}

#[test]
fn each_material_of_the_low_model_gets_its_own_maps() {
    let high = scene(
        vec![(square(0.0), coloured([1.0, 0.0, 0.0, 1.0])), (square(0.5), coloured([0.0, 0.0, 1.0, 1.0]))],
        Vec::new(),
    );
    let (result, _) =
        bake(&high, &high, &BakeOptions { paint: paint(), ..Default::default() }, &cpu()).unwrap();
    assert_eq!(
        result.materials.iter().map(|material| material.base_colour.x).collect::<Vec<_>>(),
        [1.0, 0.0]
    );
}

#[test]
fn a_remeshed_model_shows_the_colour_of_each_place() {
    let mut ball = primitive(&sphere(Vec3::ZERO, 1.0, 60));
    ball.colours = ball.positions.iter().map(|position| (*position * 0.4 + 0.5).extend(1.0)).collect();
    let options = RemeshOptions {
        triangles: Some(800),
        resolution: Some(40),
        paint: PaintOptions { texture: 256, ..paint() },
        ..Default::default()
    };
    let (result, _) = remesh(&bare(ball), &options, &cpu()).unwrap();
    let (low, colours) =
        (&result.meshes[0].primitives[0], pixels(&result, result.materials[0].base_colour_texture));
    for (position, &uv) in low.positions.iter().zip(&low.uv_sets[0]) {
        let srgb = (*position * 0.4 + 0.5).powf(1.0 / 2.4) * 1.055 - 0.055;
        assert_near(texel(&colours, uv), (srgb * 255.0).to_array(), 5.0);
    }
}

#[test]
fn a_cut_out_shapes_a_watertight_result() {
    let left_half = image(64, |x, _| if x < 32 { GREEN } else { [255, 0, 0, 0] });
    let leaf = Material {
        alpha_mode: AlphaMode::Mask(0.5),
        ..textured(Texture {
            sampler: Sampler { wrap: [Wrap::Clamp; 2], nearest: false },
            ..Texture::default()
        })
    };
    let options = RemeshOptions {
        triangles: Some(100),
        resolution: Some(40),
        watertight: true,
        paint: paint(),
        ..Default::default()
    };
    let (result, _) = remesh(&scene(vec![(square(0.0), leaf)], vec![left_half]), &options, &cpu()).unwrap();
    assert_near(result.flatten().unwrap().mesh.bounds().extent(), [0.5, 1.0, 0.0], 0.03);
    let shown = result.materials[0].base_colour_texture.map(|texture| pixels(&result, Some(texture)));
    assert!(
        shown.map_or(factor(&result).x < 0.01, |shown| shown.rgba.iter().all(|texel| texel[0] < 8)),
        "a fringe"
    );
}

#[test]
fn uvs_that_tile_or_have_no_area_give_way_to_an_atlas() {
    let high = scene(vec![(square(0.01), textured(Texture::default()))], vec![quadrants()]);
    for (scale, is_unwrapped) in [(1.0, false), (0.0, true), (3.0, true), (40.0, true)] {
        let mut low = primitive(&grid(8, 8, |uv| uv.extend(0.0)));
        low.uv_sets = vec![low.positions.iter().map(|position| position.truncate() * scale).collect()];
        let options = BakeOptions { paint: paint(), ..Default::default() };
        let (result, report) = bake(&high, &bare(low), &options, &cpu()).unwrap();
        assert_eq!(report.atlas.is_some(), is_unwrapped, "{scale}");
        let baked = &result.meshes[0].primitives[0];
        for (place, colour) in [((0.25, 0.75), RED), ((0.75, 0.75), GREEN), ((0.25, 0.25), BLUE)] {
            let vertex = baked.positions.iter().position(|at| at.truncate() == place.into()).unwrap();
            let uv = baked.uv_sets[0][vertex];
            assert_near(colour_at(&result, uv.x, uv.y), [0, 1, 2].map(|i| colour[i].into()), 2.0);
        }
    }
}

#[test]
fn the_factor_for_a_map_that_is_left_out_is_its_mean_all_over() {
    let diagonal = image(64, |x, y| if x.abs_diff(y) < 3 { RED } else { BLUE });
    let high = scene(vec![(square(0.01), textured(Texture::default()))], vec![diagonal]);
    let maps = Maps { colour: false, normal: true, ..Maps::COLOUR };
    let result = baked_with(&high, square(0.0), PaintOptions { texture: 2048, maps, ..paint() });
    assert_near(factor(&result), [0.077, 0.0, 0.923], 0.01);
}

fn baked_onto(high: &Scene, low: &Scene) -> Scene {
    bake(high, low, &BakeOptions { paint: paint(), ..Default::default() }, &cpu()).unwrap().0
}

#[test]
fn a_see_through_material_stays_so_even_if_it_is_unwrapped() {
    let holed =
        Material { alpha_mode: AlphaMode::Mask(0.3), double_sided: true, ..textured(Texture::default()) };
    let high = scene(vec![(square(0.0), holed)], vec![image(32, |x, _| if x < 16 { RED } else { [0; 4] })]);
    let mut without_uvs = high.clone();
    without_uvs.meshes[0].primitives[0].uv_sets.clear();
    for low in [&high, &without_uvs] {
        let result = baked_onto(&high, low);
        let (material, baked) = (&result.materials[0], &result.meshes[0].primitives[0]);
        assert!(material.double_sided && material.alpha_mode == AlphaMode::Mask(0.5));
        let map = pixels(&result, material.base_colour_texture);
        let middle = baked.uv_sets[0].iter().sum::<Vec2>() / baked.uv_sets[0].len() as f32;
        for (position, uv) in baked.positions.iter().zip(&baked.uv_sets[0]) {
            let place = (uv.midpoint(middle) * 64.0).as_uvec2();
            assert_eq!(
                map.rgba[(place.y * 64 + place.x) as usize][3],
                if position.x < 0.5 { 255 } else { 0 }
            );
        }
    }
    let tinted = Material { alpha_mode: AlphaMode::Blend, ..coloured([0.5, 0.5, 0.5, 0.3]) };
    let pane = scene(vec![(square(0.0), tinted)], Vec::new());
    assert!((baked_onto(&pane, &pane).materials[0].base_colour.w - 0.3).abs() < 0.005);
}

#[test]
fn the_low_model_is_baked_where_its_own_textures_lay() {
    let high = scene(vec![(square(0.01), textured(Texture::default()))], vec![quadrants()]);
    let transform = UvTransform { scale: Vec2::splat(16.0), ..UvTransform::default() };
    let mut packed = square(0.0);
    packed.uv_sets[0].iter_mut().for_each(|uv| *uv /= 16.0);
    let low = scene(vec![(packed, textured(Texture { transform, ..Texture::default() }))], vec![quadrants()]);
    assert_eq!(baked_onto(&high, &low).meshes[0].primitives[0].uv_sets[0], square(0.0).uv_sets[0]);
}

#[test]
fn bare_meshes_that_each_fill_the_texture_get_one_atlas() {
    let parts =
        [(square(0.0), coloured([1.0, 0.0, 0.0, 1.0])), (square(1.0), coloured([0.0, 0.0, 1.0, 1.0]))];
    let high = scene(parts.to_vec(), Vec::new());
    let mut low = high.clone();
    low.meshes[0].primitives.iter_mut().for_each(|primitive| primitive.material = None);
    let result = baked_onto(&high, &low);
    for (primitive, colour) in result.meshes[0].primitives.iter().zip([[255.0, 0.0, 0.0], [0.0, 0.0, 255.0]])
    {
        let middle = primitive.uv_sets[0].iter().sum::<Vec2>() / primitive.uv_sets[0].len() as f32;
        assert_near(colour_at(&result, middle.x, middle.y), colour, 1.0);
    }
}

#[test]
fn uvs_that_fill_the_texture_stay_whatever_was_laid_over_them() {
    let high = scene(vec![(square(0.01), textured(Texture::default()))], vec![quadrants()]);
    for scale in [30.0, 0.125] {
        let transform = UvTransform { scale: Vec2::splat(scale), ..UvTransform::default() };
        let material = textured(Texture { transform, ..Texture::default() });
        let low = scene(vec![(square(0.0), material)], vec![quadrants()]);
        assert_eq!(baked_onto(&high, &low).meshes[0].primitives[0].uv_sets, square(0.0).uv_sets);
    }
}

#[test]
fn a_blended_part_leaves_the_rest_opaque() {
    let tinted = Material { alpha_mode: AlphaMode::Blend, ..coloured([0.5, 0.5, 0.5, 0.3]) };
    let mut model = scene(vec![(square(0.0), coloured([1.0; 4])), (square(1.0), tinted)], Vec::new());
    model.meshes[0].primitives[1].uv_sets.clear();
    let result = baked_onto(&model, &model);
    let mode = |primitive: &Primitive| result.materials[primitive.material.unwrap()].alpha_mode;
    assert!(result.meshes[0].primitives.iter().map(mode).eq([AlphaMode::Opaque, AlphaMode::Blend]));
}
