//! The path tracer: next-event estimation and scattering, combined by multiple importance sampling.
//!
//! Nothing is clamped, so the mean of many samples is the true picture. The denoiser's guides come from the first
//! surface that is not a mirror or smooth glass, so what is seen in those is filtered as itself.

use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::bsdf::Bsdf;
use super::bvh::Pending;
use super::layers::Layers;
use super::material::{Appearance, DOUBLE_SIDED, EMITS, UNLIT, VOLUME};
use super::maths::{luminance, power_weight};
use super::pixel::{Pixel, nearer_reflection};
use super::sequence::Sequence;
use super::shot::{GATHERS, LIGHTS_ALONE, MOTION, SKY_ONLY, SURFACES_ONLY, Shot, Stage, Start};
use super::surface::Place;
use super::triangle::{Hit, MISS, ONE_SIDED, OUTLINE, Ray, Rules, SEE_THROUGH};
use super::voxel_look::VoxelLook;
use super::voxels::VOXEL;
use super::world::{MOST_VEILS, Spot};

/// The roughness up to which a surface with no diffuse part is a mirror, and the most of them looked through.
const MIRROR_ROUGHNESS: f32 = 0.08;
const MOST_MIRRORS: u32 = 4;
/// The albedo that a mirror counts for itself, so that the lights drawn there have one to be divided by.
const MIRROR_ALBEDO: f32 = 0.03;
/// The roughness up to which a reflection moves as the things in it do.
const SMOOTH: f32 = 0.25;
/// How fast the area that textures are averaged over widens after a rough bounce.
const BOUNCE_SPREAD: f32 = 0.1;
/// A path this bright is always followed, and a darker one by chance.
const ROULETTE: f32 = 0.5;

/// A path on its way from the camera.
pub struct Path {
    ray: Ray,
    throughput: Vec3A,
    /// What a unit of length absorbs where the path now runs.
    absorption: Vec3A,
    /// The share of what the path now finds that the guiding surface reflects diffusely.
    diffuse_share: Vec3A,
    /// The light found so far, for [`Pixel::diffuse`].
    pub diffuse: Vec3A,
    /// That for [`Pixel::specular`].
    pub specular: Vec3A,
    /// That for [`Pixel::unfiltered`].
    pub unfiltered: Vec3A,
    /// The density of the ray's direction.
    pdf: f32,
    /// The length of the rays before this one.
    travelled: f32,
    /// How wide the rough bounces have spread the path: at the ray's origin, and for each unit of length.
    width: f32,
    spread: f32,
    bounces: u32,
    veils: u32,
    /// Whether the guiding surface is yet to come.
    is_seeking: bool,
    /// Whether the next hit is the sharp reflection in a flat guiding surface, and that surface's motion.
    is_reflecting: bool,
    motion: Vec2,
}

impl Path {
    #[inline(always)]
    fn along(ray: Ray) -> Self {
        Self {
            ray,
            throughput: Vec3A::ONE,
            absorption: Vec3A::ZERO,
            diffuse_share: Vec3A::ZERO,
            diffuse: Vec3A::ZERO,
            specular: Vec3A::ZERO,
            unfiltered: Vec3A::ZERO,
            pdf: 0.0,
            travelled: 0.0,
            width: 0.0,
            spread: 0.0,
            bounces: 0,
            veils: 0,
            is_seeking: true,
            is_reflecting: false,
            motion: Vec2::ZERO,
        }
    }

    /// Counts light that comes back along the ray, and that drawing a light would give with this density.
    #[inline(always)]
    fn receive(&mut self, radiance: Vec3A, light_pdf: f32, shot: &Shot) {
        let light = self.throughput * radiance;
        if self.bounces == 0 {
            self.unfiltered += light;
        } else if light_pdf == 0.0 || !shot.has(LIGHTS_ALONE) {
            let weighed = light * power_weight(self.pdf, light_pdf);
            self.diffuse += weighed * self.diffuse_share;
            self.specular += weighed - weighed * self.diffuse_share;
        }
    }

    /// Ends a path that has left the scene.
    #[inline(always)]
    fn escape(&mut self, pixel: &mut Pixel, stage: &Stage, shot: &Shot, first: &Ray) {
        let sky = stage.lights.sky_towards(Vec3A::from(self.ray.direction));
        let mut radiance = Vec3A::from_vec4(sky);
        if self.bounces == 0 {
            radiance = shot.backdrop(radiance);
            pixel.alpha -= luminance(self.throughput);
        } else if self.is_seeking {
            pixel.specular_albedo += Vec3::from(self.throughput);
        }
        self.guide_by_mirror(pixel, shot, first);
        self.receive(radiance, sky.w + stage.lights.even_chance() * self.pdf, shot);
    }

    /// Lets the last mirror guide the denoiser, if the path ends on what only shines: the sky or an unlit surface.
    #[inline(always)]
    fn guide_by_mirror(&self, pixel: &mut Pixel, shot: &Shot, first: &Ray) {
        if self.is_seeking && self.bounces > 0 {
            shot.add_surface(pixel, 1.0, -Vec3A::from(self.ray.direction), self.travelled, 0.05);
            if shot.has(MOTION) {
                let mirror = Vec3A::from(first.origin + first.direction * self.travelled);
                shot.add_motion(pixel, 1.0, mirror, mirror);
            }
        }
    }

    /// Notes how far the reflection of something `distance` along the ray has moved.
    #[inline(always)]
    fn note_reflection(&mut self, pixel: &mut Pixel, shot: &Shot, first: &Ray, distance: f32) {
        let image = Vec3A::from(first.origin + first.direction * (self.travelled + distance.min(1e3)));
        let moved = shot.earlier.seen_at(image) - shot.camera.seen_at(image);
        pixel.reflection_motion =
            nearer_reflection(pixel.reflection_motion, Vec2::new(moved.x, moved.y) - self.motion);
        self.is_reflecting = false;
    }

    /// Adds the light that reaches `spot` straight from a light that is drawn for `u`.
    #[inline(always)]
    fn add_direct(
        &mut self,
        stage: &Stage,
        shot: &Shot,
        spot: &Spot,
        bsdf: &Bsdf,
        u: Vec3,
        pending: &mut Pending,
    ) {
        let mut light = stage.lights.draw_light(&stage.world, spot.position, u);
        // An even sky is best drawn as the surface scatters. That is a second such ray, but a cheap one.
        let even_chance = stage.lights.even_chance();
        if u.x < even_chance {
            light.direction = bsdf.draw_direction(Vec3::new(u.x / even_chance, u.y, u.z));
        }
        if light.weight.max_element() <= 0.0 {
            return;
        }
        let response = bsdf.respond(light.direction);
        if (response.diffuse + response.specular).max_element() <= 0.0
            || light.direction.length_squared() == 0.0
        {
            return;
        }
        if u.x < even_chance {
            light.pdf = (even_chance * response.pdf).max(1e-12);
            light.weight /= light.pdf;
        }
        let ray =
            spot.ray_towards(light.direction, (light.distance * 0.9999 - 1e-5).min(shot.settings.reach));
        let mut arriving =
            self.throughput * light.weight * stage.world.transmittance(ray, light.triangle, pending);
        if light.pdf > 0.0 && !shot.has(LIGHTS_ALONE) {
            arriving *= power_weight(light.pdf, response.pdf);
        }
        let all = arriving * (response.diffuse + response.specular);
        let diffuse = if self.is_seeking { arriving * response.diffuse } else { all * self.diffuse_share };
        self.diffuse += diffuse;
        self.specular += all - diffuse;
    }

    /// Sends the path on from `spot`. Returns false if it ends there.
    #[inline(always)]
    fn scatter(&mut self, shot: &Shot, spot: &Spot, bsdf: &Bsdf, sequence: &Sequence) -> bool {
        let u = sequence.numbers(2 * self.bounces + 2);
        let wi = bsdf.draw_direction(u);
        let response = bsdf.respond(wi);
        if wi.length_squared() == 0.0 || response.pdf < 1e-12 {
            return false;
        }
        let all = response.diffuse + response.specular;
        if self.is_seeking {
            self.diffuse_share = response.diffuse / all.max(Vec3A::splat(1e-30));
        }
        self.throughput *= all / response.pdf;
        self.pdf = response.pdf;
        self.spread += BOUNCE_SPREAD * (1.0 / response.pdf).min(1.0);
        self.is_reflecting = self.is_reflecting && u.x >= bsdf.chances.x;
        self.ray = spot.ray_towards(wi, shot.settings.reach);
        self.bounces += 1;
        self.throughput.max_element() > 0.0
    }

    /// Ends dim paths by chance, and brightens the others to make up for them.
    #[inline(always)]
    fn survives(&mut self, u: f32) -> bool {
        let chance = (self.throughput.max_element() * (1.0 / ROULETTE)).sqrt().min(1.0);
        self.throughput /= chance.max(1e-20);
        u < chance
    }

    /// Records the surface at `hit` as what guides the denoiser, for `share` of the sample. Returns its weight.
    #[inline(always)]
    fn guide_by(&self, pixel: &mut Pixel, shot: &Shot, hit: &Hit, bsdf: &Bsdf, share: f32) -> f32 {
        let albedo = self.throughput * share;
        let is_direct = self.bounces == 0;
        let weight = if is_direct { albedo.max_element() } else { 1.0 };
        let depth = self.travelled + hit.distance;
        let cosine = -bsdf.flat.dot(Vec3A::from(self.ray.direction));
        pixel.diffuse_albedo += Vec3::from(albedo * bsdf.diffuse_albedo);
        pixel.specular_albedo += Vec3::from(albedo * bsdf.specular_albedo);
        pixel.roughness += weight * bsdf.roughness;
        shot.add_surface(pixel, weight, bsdf.base.normal, depth, if is_direct { cosine } else { 0.1 });
        weight
    }
}

impl Stage<'_> {
    /// The response of the surface at `hit` to a viewer along `wo`.
    #[inline(always)]
    pub fn bsdf_at(
        &self,
        hit: &Hit,
        place: &mut Place,
        colour: Vec4,
        spot: &Spot,
        wo: Vec3A,
        is_chalk: bool,
    ) -> Bsdf {
        let mut look = Appearance::nothing();
        let mut layers = Layers::plain();
        if is_chalk {
            look.colour += 1.0;
            look.orm += Vec3A::new(1.0, 1.0, 0.0);
            look.normal += self.world.surfaces.smooth_normal(place) * place.side;
            layers.specular = Vec4::ZERO;
        } else {
            look = self.world.surfaces.reflectance(place, colour);
            layers = self.world.surfaces.layers_at(place);
        }
        self.world.orient(hit.instance, &mut look, &mut layers);
        let flags = self.world.surfaces.materials[place.corners.w as usize].flags;
        self.albedos.bsdf(&look, &layers, flags, spot.flat, place.side, wo)
    }

    /// Records how the point that guides the denoiser has moved. Behind a mirror or glass, it is taken to lie
    /// where it appears to.
    #[inline(always)]
    fn track(
        &self,
        pixel: &mut Pixel,
        path: &mut Path,
        shot: &Shot,
        camera_ray: &Ray,
        hit: &Hit,
        weight: f32,
    ) {
        let now = Vec3A::from(camera_ray.origin + camera_ray.direction * (path.travelled + hit.distance));
        let mut earlier = now;
        if path.bounces == 0 && hit.traits & VOXEL == 0 {
            earlier = self.world.earlier_position(hit);
        }
        path.motion = shot.add_motion(pixel, weight, earlier, now);
    }

    /// Follows one sample, adds its guides to the sums of `pixel`, and returns the path with its light.
    #[inline(always)]
    pub fn follow(&self, pixel: &mut Pixel, shot: &Shot, start: &Start, pending: &mut Pending) -> Path {
        let mut path = Path::along(start.ray);
        let has_lights = self.lights.index.chances.max_element() > 0.0;
        while path.veils < MOST_VEILS {
            let is_chalk = path.bounces == 0 && shot.has(GATHERS);
            let mut rules = Rules::nearest(if path.bounces == 0 { ONE_SIDED } else { OUTLINE });
            // A texel's ray starts nearer to its surface than a lead is long.
            rules.lead = if is_chalk { 0.0 } else { 1.0 };
            let mut hit = self.world.cast(&path.ray, &rules, pending);
            // Later rays start outside the cells that camera rays stop at, so they can see the finest.
            let cone: Vec2 = if path.bounces == 0 { shot.camera.cone() } else { Vec2::ZERO };
            self.world.cast_at_voxels(&path.ray, cone, &mut hit, pending);
            if path.is_reflecting && path.bounces > 0 {
                path.note_reflection(pixel, shot, &start.ray, hit.distance);
            }
            if hit.triangle == MISS {
                path.escape(pixel, self, shot, &start.ray);
                break;
            }
            let is_voxel = hit.traits & VOXEL != 0;
            let mut voxel = VoxelLook::absent();
            let mut flags = 0u32;
            if is_voxel {
                // Voxels are not drawn as lights, so this is the only way that their glow is found.
                voxel = self.world.voxel_at(&hit, &path.ray);
                path.receive(voxel.look.emissive, 0.0, shot);
            } else {
                flags |= self.world.surfaces.materials
                    [self.world.surfaces.material_of(hit.triangle) as usize]
                    .flags;
            }
            let is_veil = hit.traits & SEE_THROUGH != 0 && !is_chalk;
            let is_last = path.bounces > shot.settings.bounces;
            if is_last && !is_veil && flags & EMITS == 0 {
                break;
            }
            if path.absorption.max_element() > 0.0 {
                path.throughput *= (path.absorption * (path.ray.near - hit.distance)).exp();
            }

            let pixel_width = shot.camera.pixel_width(path.travelled + hit.distance);
            // Shadows and lights are sampled sharp, and this ray has to agree with them.
            let is_sharp = path.bounces > 0 && (is_veil || flags & EMITS != 0);
            let width = path.width + path.spread * hit.distance;
            let area = pixel_width * pixel_width * shot.settings.texture_blur + width * width;
            let mut place = Place::nowhere();
            let mut spot = voxel.spot;
            let mut colour = Vec4::ONE;
            if !is_voxel {
                place = self.world.place_of(&hit, if is_sharp { 0.0 } else { area });
                spot = self.world.spot(&hit, &place);
                colour = self.world.surfaces.base_colour(&mut place);
            }
            let wo = -Vec3A::from(path.ray.direction);

            let emits = flags & EMITS != 0 && (hit.back == 0 || flags & DOUBLE_SIDED != 0);
            if emits && !is_chalk && !shot.has(SKY_ONLY) {
                let emitted =
                    self.world.surfaces.emission_at(&mut place, colour, wo.dot(spot.flat)) * colour.w;
                let offset = spot.position - Vec3A::from(path.ray.origin);
                path.receive(
                    emitted,
                    self.lights.triangle_density(&self.world, &hit, place.flat, offset),
                    shot,
                );
                if path.is_seeking && path.bounces > 0 {
                    pixel.specular_albedo += Vec3::from(path.throughput * emitted.min(Vec3A::ONE));
                }
            }

            let mut through = Vec3A::ZERO;
            // With no light to follow, every layer can be counted instead of one being chosen.
            let counts_all = path.bounces == 0 && shot.has(SURFACES_ONLY);
            if is_veil {
                through = self.world.passage(place.corners.w, colour, wo.dot(spot.flat));
                let stops = !is_last && flags & UNLIT == 0 && colour.w > 0.0;
                let chance = if stops { through.max_element().min(1.0 - 0.05 * colour.w) } else { 1.0 };
                path.veils += 1;
                if !stops || (!counts_all && start.sequence.numbers(0x1000 + path.veils).x < chance) {
                    path.throughput *= through / chance;
                    path.ray.near = hit.distance;
                    if path.throughput.max_element() <= 0.0 {
                        path.guide_by_mirror(pixel, shot, &start.ray);
                        break;
                    }
                    continue;
                }
                path.throughput *= if counts_all { 1.0 } else { colour.w / (1.0 - chance) };
            }
            if is_last || (flags & UNLIT != 0 && !is_chalk) {
                path.guide_by_mirror(pixel, shot, &start.ray);
                break;
            }

            let bsdf: Bsdf = if is_voxel {
                self.albedos.bsdf(&voxel.look, &voxel.glazing(), 0, spot.flat, 1.0, wo)
            } else {
                self.bsdf_at(&hit, &mut place, colour, &spot, wo, is_chalk)
            };
            let mut is_guide = false;
            if path.is_seeking {
                let is_mirror = bsdf.roughness < MIRROR_ROUGHNESS && bsdf.chances.x < 0.01 && !is_veil;
                is_guide = !is_mirror || path.bounces >= MOST_MIRRORS.min(shot.settings.bounces);
            }
            if path.is_seeking && !is_guide && path.bounces == 0 {
                pixel.specular_albedo += Vec3::from(path.throughput * MIRROR_ALBEDO);
            }
            if is_guide {
                let is_counted = counts_all && is_veil;
                let weight = path.guide_by(pixel, shot, &hit, &bsdf, if is_counted { colour.w } else { 1.0 });
                if shot.has(MOTION) {
                    self.track(pixel, &mut path, shot, &start.ray, &hit, weight);
                    path.is_reflecting = path.bounces == 0
                        && bsdf.roughness < SMOOTH
                        && bsdf.base.normal.dot(bsdf.flat) > 0.9999;
                }
                if is_counted && through.max_element() > 0.0 {
                    path.throughput *= through;
                    path.ray.near = hit.distance;
                    continue;
                }
                if shot.has(SURFACES_ONLY) {
                    break;
                }
            }
            let u = start.sequence.numbers(2 * path.bounces + 3);
            if has_lights && !shot.has(SURFACES_ONLY) {
                path.add_direct(self, shot, &spot, &bsdf, u, pending);
            }
            path.travelled += hit.distance;
            path.width = width;
            if !path.scatter(shot, &spot, &bsdf, &start.sequence) || (!path.is_seeking && !path.survives(u.z))
            {
                break;
            }
            path.is_seeking = path.is_seeking && !is_guide;
            if flags & VOLUME != 0 && Vec3A::from(path.ray.direction).dot(spot.flat) < 0.0 {
                let medium = Vec3A::from_vec4(self.world.surfaces.materials[place.corners.w as usize].medium);
                path.absorption = if hit.back == 0 { medium } else { Vec3A::ZERO };
            }
        }
        path
    }
}
