//! How much each triangle shows, from rays that come at the model from all around.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3, Vec3A, Vec4};
use meshkiln_geometry::R2_STEP;
use meshkiln_kernels::{ALPHA_BLEND, ALPHA_MASK, DOUBLE_SIDED, Hit, MISS, Ray, Surfaces, UNLIT, luminance};
use meshkiln_scene::FlatMesh;
use meshkiln_trace::PackedModel;
use rayon::prelude::*;

use super::parts::Parts;
use super::state::COLOUR_COST;

const RAYS_A_VIEW: u32 = 512;
const FIRST_VIEWS: u32 = 64;
const MOST_VIEWS: u32 = 8192;
const MOST_LAYERS: usize = 12;
/// Rays that meet the model, for each triangle of a usual budget. A larger one gains little from more.
const HITS_A_TRIANGLE: f32 = 12.0;
/// A triangle's own rays count as much as its surroundings' when it is large enough for this many.
const TRUSTED_HITS: f32 = 4.0;
/// What a hidden surface counts for, beside one in the open. It may still be looked at, as a room is from inside.
const HIDDEN: f32 = 0.03;
/// The length over which a texture's contrast is taken, as a share of the model's size: about two pixels.
const STEP: f32 = 0.004;
/// What shading counts for on black, which still has highlights, beside one more on white.
const SHADING_OF_BLACK: f32 = 0.15;

/// What errors on one triangle cost. A cost of one is that of a unit of area in a plainly wrong colour.
#[derive(Clone, Copy, Debug)]
pub(super) struct Notice {
    /// Its area in all its copies, less where it is hidden.
    pub seen: f32,
    /// The cost for each unit of that and each squared length by which its textures slide.
    pub sliding: f32,
    /// The same for each squared change of its normal.
    pub shading: f32,
}

/// How much each triangle of some [`Parts`] shows.
pub struct Sight(pub(super) Vec<Notice>);

impl Sight {
    /// Everything shows alike, and textures that slide by `error` are plainly wrong.
    pub(super) fn even(all: &Parts, error: f32) -> Self {
        let notice = |triangle| Notice { seen: all.area(triangle), sliding: error.powi(-2), shading: 0.1 };
        Self((0..all.triangles.len()).map(notice).collect())
    }

    /// Looks closely enough to share out `budget` triangles. `flat` and `model` are the scene in the parts' frame.
    pub fn of(all: &Parts, flat: &FlatMesh, model: &PackedModel, budget: u64) -> Self {
        let viewer = Viewer { all, flat, model };
        let look = |views: std::ops::Range<u32>| -> Vec<Vec<_>> {
            views.into_par_iter().map(|view| viewer.sightings(view)).collect()
        };
        let mut views = look(0..FIRST_VIEWS);
        let hits_a_view = views.iter().map(Vec::len).sum::<usize>() as f32 / FIRST_VIEWS as f32;
        let wanted = HITS_A_TRIANGLE * budget.clamp(4_000, 10_000) as f32 / hits_a_view.max(1.0);
        views.extend(look(FIRST_VIEWS..(wanted as u32).min(MOST_VIEWS)));

        // A surface in the open shows a quarter of its area to the mean view, and each view covers a disc.
        let a_hit = std::f32::consts::PI * model.tracer().bounds().extent().length_squared()
            / (views.len() as f32 * RAYS_A_VIEW as f32);
        let mut sums: Vec<_> = (0..all.triangles.len()).map(|t| Vec4::W * all.area(t)).collect();
        for &(triangle, sighting) in views.iter().flatten() {
            sums[triangle] += (sighting * a_hit).extend(0.0);
        }
        let (pooled, trusted) = (pooled(all, &sums), TRUSTED_HITS * a_hit);
        let mut notices = Vec::with_capacity(sums.len());
        for part in &all.parts {
            let whole: Vec4 = sums[part.triangles.clone()].iter().sum();
            let usual = (whole + Vec4::new(1.0, 0.0, 0.5, 0.0) * a_hit) / (whole.x + a_hit);
            notices.extend(part.triangles.clone().map(|triangle| {
                // A triangle too small for many rays goes by its surroundings.
                let sum = sums[triangle] + pooled[triangle] * trusted;
                let density = sum / sum.w.max(1e-30) + usual * (HIDDEN * part.copies as f32);
                let seen = density.x * sums[triangle].w;
                Notice { seen, sliding: density.y / density.x, shading: density.z / density.x }
            }));
        }
        Self(notices)
    }

    /// The area that shows.
    pub(super) fn area(&self) -> f32 {
        self.0.iter().map(|notice| f64::from(notice.seen)).sum::<f64>() as f32
    }
}

/// For each triangle, the sums of those around it, for each unit of their area, which is in w.
fn pooled(all: &Parts, sums: &[Vec4]) -> Vec<Vec4> {
    let mut sums = sums.to_vec();
    for _ in 0..2 {
        let mut at_points = vec![Vec4::ZERO; all.positions.len()];
        for (triangle, sum) in sums.iter().enumerate() {
            all.points_of(triangle).into_iter().for_each(|point| at_points[point] += sum);
        }
        sums.par_iter_mut().enumerate().with_min_len(4096).for_each(|(triangle, sum)| {
            *sum = all.points_of(triangle).into_iter().map(|point| at_points[point]).sum();
        });
    }
    sums.into_iter().map(|sum| sum / sum.w.max(1e-30)).collect()
}

struct Viewer<'a> {
    all: &'a Parts<'a>,
    flat: &'a FlatMesh,
    model: &'a PackedModel,
}

/// Point `index` of a sequence that covers the unit square evenly.
fn spread(index: u32) -> DVec2 {
    (R2_STEP * f64::from(index) + 0.5).fract()
}

impl Viewer<'_> {
    /// The triangles that one view's rays meet: how much each shows, and that times its two other costs.
    fn sightings(&self, view: u32) -> Vec<(usize, Vec3)> {
        let (surfaces, bounds) = (self.model.surfaces(), self.model.tracer().bounds());
        let (radius, height) = (bounds.extent().length() / 2.0, 2.0 * spread(view).x - 1.0);
        let level = DVec2::from_angle(TAU * spread(view).y) * (1.0 - height * height).sqrt();
        let direction = DVec3::new(level.x, height, level.y).as_vec3();
        let ((right, up), mut sightings) = (direction.any_orthonormal_pair(), Vec::new());
        for index in 0..RAYS_A_VIEW {
            let place = spread(view * RAYS_A_VIEW + index);
            let disc = (DVec2::from_angle(TAU * place.x) * place.y.sqrt()).as_vec2();
            let origin = bounds.centre() + (right * disc.x + up * disc.y - direction * 1.01) * radius;
            let (mut ray, mut clear) = (Ray { origin, near: 0.0, direction, far: 3.0 * radius }, 1.0);
            for _ in 0..MOST_LAYERS {
                let hit = surfaces.bvh.trace(&ray, 0.0);
                if hit.triangle == MISS || clear < 0.02 {
                    break;
                }
                ray.near = hit.distance;
                let flags = surfaces.materials[surfaces.material_of(hit.triangle) as usize].flags;
                if hit.back == 1 && flags & DOUBLE_SIDED == 0 {
                    continue;
                }
                let (triangle, transmission) = self.origin_of(&hit);
                let (costs, alpha) = costs_at(&surfaces, &hit, index as usize % 3, STEP * bounds.size());
                sightings.push((triangle, costs * clear));
                clear *= 1.0 - alpha * (1.0 - 0.8 * transmission);
            }
        }
        sightings
    }

    /// The parts' triangle that was hit, and the share of light that its material lets through.
    fn origin_of(&self, hit: &Hit) -> (usize, f32) {
        let (scene, triangle) = (self.all.scene, self.model.tracer().order()[hit.triangle as usize] as usize);
        let copy = &self.flat.parts[self.flat.part_of(triangle)];
        let part = scene.nodes[copy.node].mesh.and_then(|mesh| self.all.find(mesh, copy.primitive));
        (
            part.expect("every drawn primitive is a part").triangles.start + triangle - copy.triangles.start,
            copy.material.map_or(0.0, |material| scene.materials[material].transmission.strength),
        )
    }
}

/// The three costs of [`Notice`] at `hit`, each for a unit of area, and the alpha there. Textures are compared
/// with themselves, one `step` along the edge that starts at `corner`.
fn costs_at(surfaces: &Surfaces, hit: &Hit, corner: usize, step: f32) -> (Vec3, f32) {
    let material = &surfaces.materials[surfaces.material_of(hit.triangle) as usize];
    let axes = surfaces.bvh.triangles[hit.triangle as usize].axes;
    let length = Vec3::from(axes.map(|axis| axis[(corner + 1) % 3] - axis[corner])).length().max(1e-4 * step);
    let along = (Vec3::AXES[(corner + 1) % 3] - Vec3::AXES[corner]) * (step / length);
    let mut places =
        [*hit, Hit { weights: hit.weights + along, ..*hit }].map(|hit| surfaces.place(&hit, step * step));
    let colour = surfaces.base_colour(&mut places[0]);
    let is_cut_out = material.flags & (ALPHA_MASK | ALPHA_BLEND) != 0;
    let [here, there] = places.map(|mut place| {
        let base = material.base_colour * surfaces.texture(&material.base_colour_texture, &mut place);
        let glow = material.emissive * surfaces.texture(&material.emissive_texture, &mut place);
        let alpha = if is_cut_out { base.w } else { 1.0 };
        let shown =
            (Vec3A::from_vec4(base + glow).clamp(Vec3A::ZERO, Vec3A::ONE).sqrt() * alpha).extend(alpha);
        (shown, surfaces.texture(&material.normal_texture, &mut place) * material.normal_scale)
    });
    let brightness = luminance(Vec3A::from_vec4(colour));
    let shading = if material.flags & UNLIT == 0 { SHADING_OF_BLACK + brightness } else { 0.0 };
    let contrast =
        COLOUR_COST * here.0.distance_squared(there.0) + shading * here.1.distance_squared(there.1);
    let shows = colour.w.max(0.1);
    (Vec3::new(shows, contrast / (step * step), shows * shading), colour.w)
}
