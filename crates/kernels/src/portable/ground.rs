//! An endless, invisible ground that catches shadows.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3A};

use super::bvh::Pending;
use super::lights::{FAR, Incident};
use super::maths::{cosine_direction, luminance, power_weight};
use super::pixel::Pixel;
use super::shot::{MOTION, Shot, Stage};
use super::triangle::MISS;
use super::world::Spot;

/// Pixel `id` of the ground alone, with more samples. Its diffuse albedo is the light that would reach the
/// ground, its diffuse light what does, and its unfiltered light the background.
#[inline(always)]
pub fn catch_shadows(id: u32, last: Pixel, stage: &Stage, shot: &Shot) -> Pixel {
    let mut pixel = shot.resumed(last);
    let mut pending = Pending::empty();
    let first = pixel.samples as u32;
    for sample in first..first + shot.settings.samples {
        let start = shot.start(id, sample);
        let direction = Vec3A::from(start.ray.direction);
        pixel.unfiltered += Vec3::from(shot.backdrop(Vec3A::from_vec4(stage.lights.sky_towards(direction))));
        let height = start.ray.origin.y - shot.settings.ground;
        if height <= 0.0 || direction.y > -1e-4 {
            continue;
        }
        let depth = height / -direction.y;
        let spot = Spot { position: Vec3A::from(start.ray.origin) + direction * depth, flat: Vec3A::Y };
        shot.add_surface(&mut pixel, 1.0, Vec3A::Y, depth, -direction.y);
        if shot.has(MOTION) {
            shot.add_motion(&mut pixel, 1.0, spot.position, spot.position);
        }

        let mut arrived = 0.0f32;
        for strategy in 0u32..2 {
            let u = start.sequence.numbers(2 + strategy);
            let mut light = Incident::dark();
            if strategy == 0 {
                let local = cosine_direction(Vec2::new(u.x, u.y));
                light.direction = Vec3A::new(local.x, local.z, local.y);
                let sky = stage.lights.sky_towards(light.direction);
                light.weight = Vec3A::from_vec4(sky) * power_weight(local.z / PI, sky.w);
            } else {
                light = stage.lights.draw_light(&stage.world, spot.position, u);
                let cosine = light.direction.y.max(0.0) / PI;
                light.weight *= cosine;
                if light.pdf > 0.0 {
                    light.weight *= power_weight(light.pdf, cosine);
                }
            }
            // The model's own glow casts no shadow worth showing.
            let brightness = luminance(light.weight);
            if brightness > 0.0 && light.triangle == MISS {
                let ray = spot.ray_towards(light.direction, light.distance.min(FAR));
                arrived += brightness * luminance(stage.world.transmittance(ray, MISS, &mut pending));
                pixel.diffuse_albedo += brightness;
            }
        }
        pixel.diffuse += arrived;
        pixel.diffuse_square += arrived * arrived;
    }
    pixel.samples += shot.settings.samples as f32;
    pixel.rescale(1.0 / pixel.samples);
    pixel
}
