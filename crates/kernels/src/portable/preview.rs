//! Draws a stage as a game engine would: lamps and an even sky, with no shadows and no bounces.

use glam::{Vec3A, Vec4};

use super::bvh::Pending;
use super::material::{EMITS, UNLIT};
use super::maths::luminance;
use super::shot::{Shot, Stage};
use super::triangle::{MISS, ONE_SIDED, Rules, SEE_THROUGH};

const MOST_LAYERS: u32 = 32;

/// The colour of pixel `id` over black, and in w how much of it the stage covers.
#[inline(always)]
pub fn preview_pixel(id: u32, stage: &Stage, shot: &Shot) -> Vec4 {
    let rules = Rules::nearest(ONE_SIDED);
    let sky = Vec3A::from_vec4(stage.lights.sky[0]);
    let mut pending = Pending::empty();
    let mut sum = Vec4::ZERO;
    for sample in 0..shot.settings.samples {
        let mut ray = shot.start(id, sample).ray;
        let mut clear = Vec3A::ONE;
        let mut seen = Vec3A::ZERO;
        for _ in 0..MOST_LAYERS {
            let hit = stage.world.cast(&ray, &rules, &mut pending);
            if hit.triangle == MISS {
                break;
            }
            let width = shot.camera.pixel_width(hit.distance);
            let mut place = stage.world.place_of(&hit, width * width * shot.settings.texture_blur);
            let spot = stage.world.spot(&hit, &place);
            let colour = stage.world.surfaces.base_colour(&mut place);
            let flags = stage.world.surfaces.materials[place.corners.w as usize].flags;
            let wo = -Vec3A::from(ray.direction);
            if flags & EMITS != 0 {
                seen += clear * colour.w * stage.world.surfaces.emission(&mut place, colour);
            }
            if flags & UNLIT == 0 && colour.w > 0.0 {
                let bsdf = stage.bsdf_at(&hit, &mut place, colour, &spot, wo, false);
                let mut light = sky * (bsdf.diffuse_albedo + bsdf.specular_albedo);
                for lamp in 0..stage.lights.index.lamps {
                    let incident = stage.lights.lamps[lamp as usize].shine_on(spot.position);
                    let response = bsdf.respond(incident.direction);
                    light += incident.weight * (response.diffuse + response.specular);
                }
                seen += clear * colour.w * light;
            }
            if hit.traits & SEE_THROUGH == 0 {
                clear = Vec3A::ZERO;
                break;
            }
            clear *= stage.world.passage(place.corners.w, colour, wo.dot(spot.flat));
            ray.near = hit.distance;
        }
        sum += seen.extend(1.0 - luminance(clear));
    }
    sum / shot.settings.samples as f32
}
