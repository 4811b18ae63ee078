//! Shows what the samplers draw, so that their densities can be checked on any device.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};

use super::bvh::Pending;
use super::lights::FAR;
use super::shot::Stage;
use super::triangle::{MISS, Ray, Rules};

/// Questions about one point of a stage.
pub struct SamplerProbe<'a> {
    /// A ray that meets the point.
    pub ray: Ray,
    /// With w one, three uniform numbers to draw a direction for. With w zero, a direction.
    pub queries: &'a [Vec4],
    /// 1 for the sampler of lights, and 0 for that of the surface.
    pub of_lights: u32,
}

/// An answer.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Drawn {
    /// The direction; zero if none was drawn.
    pub direction: Vec3,
    /// How densely it is drawn.
    pub pdf: f32,
}

/// The answer to query `id`.
#[inline(always)]
pub fn probe_sampler(id: u32, stage: &Stage, probe: &SamplerProbe) -> Drawn {
    let query = probe.queries[id as usize];
    let u = Vec3::new(query.x, query.y, query.z);
    let mut direction = Vec3A::from(u);
    let mut pending = Pending::empty();
    let hit = stage.world.cast(&probe.ray, &Rules::nearest(0), &mut pending);
    let mut place = stage.world.place_of(&hit, 0.0);
    let spot = stage.world.spot(&hit, &place);
    if probe.of_lights == 0 {
        let colour = stage.world.surfaces.base_colour(&mut place);
        let bsdf = stage.bsdf_at(&hit, &mut place, colour, &spot, -Vec3A::from(probe.ray.direction), false);
        if query.w > 0.0 {
            direction = bsdf.draw_direction(u);
        }
        return Drawn { direction: Vec3::from(direction), pdf: bsdf.respond(direction).pdf };
    }
    if query.w > 0.0 {
        let light = stage.lights.draw_light(&stage.world, spot.position, u);
        return Drawn {
            direction: Vec3::from(light.direction * (light.pdf > 0.0) as u32 as f32),
            pdf: light.pdf,
        };
    }
    let mut pdf = stage.lights.sky_towards(direction).w;
    let lit = stage.world.cast(&spot.ray_towards(direction, FAR), &Rules::nearest(0), &mut pending);
    if lit.triangle != MISS {
        pdf += stage.lights.triangle_density(
            &stage.world,
            &lit,
            stage.world.place_of(&lit, 0.0).flat,
            direction * lit.distance,
        );
    }
    Drawn { direction: u, pdf }
}
