//! Bakes the light that reaches a mesh, by the path tracer and its denoiser.
//!
//! Invariant: no texel takes light from another chart. The denoiser is told that charts lie at different depths.

use glam::{UVec2, Vec2, Vec3, Vec3A, Vec4};
use meshkiln_denoise::Denoiser;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_geometry::{DisjointSets, Progress};
use meshkiln_kernels::{
    FAR, Facet, MISS, OUTLINE, Pending, Ray, Rules, SEE_THROUGH, SKY_ONLY, Settings, Spot, any_tangent,
    cosine_direction,
};
use meshkiln_render::{Stage, gather};
use rayon::prelude::*;

use crate::fill::fill;
use crate::tiles::Tiles;
use crate::{Cage, Error, Options, Target, cage};

/// How far above its own surface a texel's ray starts, in a model of about unit size.
const SKIN: f32 = 1e-5;
/// Rays that must all meet the inside of something for a texel to count as buried in it.
const BURIAL_RAYS: u32 = 8;
const NO_RAY: Ray = Ray { origin: Vec3::ZERO, near: 0.0, direction: Vec3::Z, far: 0.0 };

/// Which light to bake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    /// The sky's alone, blocked by what is within this distance.
    Occlusion(f32),
    /// All of it, with this many bounces.
    Irradiance(u32),
}

/// How to bake light.
#[derive(Clone, Copy, Debug)]
pub struct LightOptions<'a> {
    /// Which.
    pub light: Light,
    /// Paths for each texel.
    pub samples: u32,
    /// Chooses the random numbers.
    pub seed: u32,
    /// Whether the target is part of the stage. If not, its texels show the stage's surface, found as for other maps.
    pub is_on_stage: bool,
    /// The texture's side, and how that surface is found.
    pub rays: Options<'a>,
}

/// For each texel of `target`, what white chalk would reflect there: the irradiance over pi. Texels between charts
/// are filled. The target's front is lit, and it lies in the stage's frame.
pub fn bake_light(
    stage: &Stage,
    target: &Target,
    options: &LightOptions,
    progress: &Progress,
) -> Result<Vec<Vec4>, Error> {
    let side = options.rays.texture;
    target.check_for_texture(side)?;
    let on_skin = Options { cage: Some(Cage::Offset(SKIN)), max_distance: Some(SKIN), ..options.rays };
    let finding = if options.is_on_stage { &on_skin } else { &options.rays };
    let facets = cage::facets(stage.world().tracer(), target, finding, Some(side))?;
    let (mut rays, charts) =
        texel_rays(&facets, &Tiles::new(target, side)?, &charts(target), options.is_on_stage);
    unbury(stage, &mut rays, &charts, side as i32);

    let (flags, bounces, reach) = match options.light {
        Light::Occlusion(reach) => (SKY_ONLY, 0, reach),
        Light::Irradiance(bounces) => (0, bounces, FAR),
    };
    let settings = Settings {
        samples: options.samples,
        seed: options.seed,
        flags,
        bounces,
        reach,
        ..Settings::default()
    };
    let mut pixels = gather(stage, &rays, side, settings, progress)?;
    pixels.par_iter_mut().zip(&charts).for_each(|(pixel, &chart)| {
        (pixel.depth, pixel.slope) = ((chart + 1) as f32 * pixel.coverage, 1e-4 * pixel.coverage);
    });
    let covers: Vec<f32> = pixels.iter().map(|pixel| pixel.diffuse_albedo.x).collect();
    let denoise = meshkiln_denoise::Options { temporal: false, ..Default::default() };
    let denoised = Denoiser::new(stage.device().clone(), denoise)
        .and_then(|mut denoiser| denoiser.denoise(UVec2::splat(side), pixels));
    let mut texels = denoised.map_err(meshkiln_render::Error::from)?;
    texels.par_iter_mut().zip(covers).for_each(|(texel, cover)| {
        *texel = if cover > 0.0 { (*texel / cover).with_w(1.0) } else { Vec4::ZERO }
    });
    fill(&mut texels, side as usize);
    Ok(texels)
}

/// For each triangle of the target, a number that those joined to it in the texture share.
fn charts(target: &Target) -> Vec<u32> {
    let keys = target
        .uvs
        .iter()
        .zip(&target.mesh.positions)
        .map(|(uv, at)| (uv.to_array().map(f32::to_bits), at.to_array().map(f32::to_bits)));
    let (spots, firsts) = number_distinct(keys);
    let mut sets = DisjointSets::new(firsts.len());
    for [a, b, c] in
        target.mesh.triangles.iter().map(|triangle| triangle.map(|vertex| spots[vertex as usize]))
    {
        sets.join(a, b);
        sets.join(a, c);
    }
    let labels = sets.into_labels().1;
    target
        .triangles()
        .into_iter()
        .map(|triangle| labels[spots[target.mesh.triangles[triangle as usize][0] as usize] as usize])
        .collect()
}

/// Each texel's ray to the surface, and its chart.
fn texel_rays(facets: &[Facet], tiles: &Tiles, charts: &[u32], is_on_stage: bool) -> (Vec<Ray>, Vec<u32>) {
    let atlas = tiles.atlas();
    let texel = |index: u32| {
        let (x, y) = (index % atlas.size.x, index / atlas.size.x);
        let place = atlas.locate(x, y, UVec2::new(x, y).as_vec2() + 0.5);
        let Some(facet) = facets.get(place.triangle as usize) else { return (NO_RAY, 0) };
        let mut probe = facet.probe(place.weights);
        if is_on_stage {
            let [a, b, c] = facet.positions.map(Vec3A::from_vec4);
            probe.outward = (b - a).cross(c - a).normalize_or(probe.outward);
            probe.reach *= 1.0 + probe.point.abs().max_element();
        }
        let origin = (probe.point + probe.outward * probe.reach).into();

        let ray = Ray {
            origin,
            near: 0.0,
            direction: (-probe.outward).into(),
            far: 2.0 * probe.reach + probe.depth,
        };
        (ray, charts[place.triangle as usize])
    };
    (0..atlas.size.x.pow(2)).into_par_iter().with_min_len(1024).map(texel).unzip()
}

/// Gives a texel whose centre lies inside something the ray of a neighbour that does not. Its darkness would
/// otherwise be filtered out from under a wall.
fn unbury(stage: &Stage, rays: &mut [Ray], charts: &[u32], side: i32) {
    let world = stage.world().world();
    let is_buried = |pending: &mut Pending, ray: &Ray| {
        let (normal, rules) = (-Vec3A::from(ray.direction), Rules::nearest(OUTLINE));
        let (spot, tangent) = (Spot { position: ray.origin.into(), flat: normal }, any_tangent(normal));
        let meets_a_back = |index: u32| {
            let local =
                cosine_direction(Vec2::new((index as f32 + 0.5) / BURIAL_RAYS as f32, index as f32 * 0.618));
            let direction = tangent * local.x + normal.cross(tangent) * local.y + normal * local.z;
            let hit = world.cast(&spot.ray_towards(direction, FAR), &rules, pending);
            hit.triangle != MISS && hit.back == 1 && hit.traits & SEE_THROUGH == 0
        };
        ray.far > 0.0 && (0..BURIAL_RAYS).all(meets_a_back)
    };
    let buried: Vec<bool> = rays.par_iter().with_min_len(1024).map_init(Pending::empty, is_buried).collect();
    for at in (0..rays.len()).filter(|&at| buried[at]) {
        let (x, y) = (at as i32 % side, at as i32 / side);
        let around = (0..25)
            .map(|tap| (x + tap % 5 - 2, y + tap / 5 - 2))
            .filter(|&(x, y)| x.min(y) >= 0 && x.max(y) < side);
        let index = |(x, y): (i32, i32)| (y * side + x) as usize;
        let open = around.filter(|&near| {
            !buried[index(near)] && rays[index(near)].far > 0.0 && charts[index(near)] == charts[at]
        });
        if let Some(nearest) = open.min_by_key(|near| (near.0 - x).pow(2) + (near.1 - y).pow(2)) {
            rays[at] = rays[index(nearest)];
        }
    }
}
