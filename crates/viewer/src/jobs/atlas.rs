//! Small pictures of a result's maps, and of the seams between its charts.

use std::collections::HashSet;

use eframe::egui::{Color32, ColorImage};
use meshkiln::Scene;
use meshkiln::formats::decode_image;
use meshkiln::glam::{UVec2, UVec4, Vec2};
use meshkiln::scene::{Pixels, Primitive};
use rayon::prelude::*;

use crate::Failure;

const SIDE: u32 = 512;

#[derive(Default)]
pub struct Atlas {
    /// Each map's name, side and picture.
    pub maps: Vec<(String, u32, ColorImage)>,
    pub seams: ColorImage,
}

fn picture(pixels: Vec<Color32>) -> ColorImage {
    ColorImage::new([SIDE as usize; 2], pixels)
}

fn resized(map: &Pixels) -> ColorImage {
    let size = UVec2::new(map.width, map.height);
    let mean = |index: u32| {
        let at = UVec2::new(index % SIDE, index / SIDE);
        let (low, high) = (at * size / SIDE, ((at + 1) * size / SIDE).max(at * size / SIDE + 1));
        let texels = (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (y * size.x + x) as usize));
        let sum: UVec4 = texels.map(|texel| UVec4::from(map.rgba[texel].map(u32::from))).sum();
        let [r, g, b, _] = (sum / (high - low).element_product()).to_array().map(|channel| channel as u8);
        Color32::from_rgb(r, g, b)
    };
    picture((0..SIDE * SIDE).into_par_iter().map(mean).collect())
}

/// The ends of the edges that have a triangle on one side only.
fn borders(primitive: &Primitive) -> Vec<[Vec2; 2]> {
    let Some(uvs) = primitive.uv_sets.first() else { return Vec::new() };
    let key = |vertex: u32| uvs[vertex as usize].to_array().map(f32::to_bits);
    let triangles = primitive.indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(key));
    let edges: HashSet<_> = triangles.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let lone = edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a]));
    lone.map(|ends| ends.map(|end| Vec2::from(end.map(f32::from_bits)))).collect()
}

impl Atlas {
    /// That of a remeshed scene, whose first material is the baked one.
    pub fn of(scene: &Scene) -> Result<Self, Failure> {
        let mut used = Vec::from_iter(
            scene.materials.first().into_iter().flat_map(|it| it.textures()).map(|it| it.image),
        );
        used.sort_unstable();
        used.dedup();
        let map = |image: usize| {
            let pixels = decode_image(&scene.images[image])?;
            Ok((scene.images[image].name.clone(), pixels.width, resized(&pixels)))
        };
        let maps = used.into_iter().map(map).collect::<Result<_, Failure>>()?;

        let mut seams = vec![Color32::TRANSPARENT; (SIDE * SIDE) as usize];
        let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
        for ends in primitives.filter(|primitive| primitive.material == Some(0)).flat_map(borders) {
            let [from, to] = ends.map(|uv| uv.clamp(Vec2::ZERO, Vec2::ONE) * (SIDE as f32 - 0.01));
            let steps = from.distance(to).ceil().max(1.0);
            for at in (0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps).as_uvec2()) {
                seams[(at.y * SIDE + at.x) as usize] = Color32::WHITE;
            }
        }
        Ok(Self { maps, seams: picture(seams) })
    }
}
