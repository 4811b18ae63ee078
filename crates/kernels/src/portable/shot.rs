//! What the rendering kernels read: a stage, and one shot of it.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3, Vec3A, Vec4};

use super::camera::{Camera, tent};
use super::lights::Lights;
use super::lobes::Albedos;
use super::pixel::Pixel;
use super::sequence::Sequence;
use super::triangle::Ray;
use super::world::World;

/// [`Settings::flags`]: paths end at the first surface, which gives the denoiser its guides but no light.
pub const SURFACES_ONLY: u32 = 1;
/// [`Settings::flags`]: each pixel has its own ray in [`Shot::rays`], and takes what that meets for white chalk.
pub const GATHERS: u32 = 2;
/// [`Settings::flags`]: only the sky gives light.
pub const SKY_ONLY: u32 = 4;
/// [`Settings::flags`]: motion since [`Shot::earlier`] is recorded.
pub const MOTION: u32 = 8;
/// [`Settings::flags`]: pixels whose entry in [`Shot::active`] is zero get no samples.
pub const MASKED: u32 = 16;
/// [`Settings::flags`]: the samples that a pixel already has are dropped.
pub const AFRESH: u32 = 32;
/// [`Settings::flags`]: lights are found only by drawing them.
pub const LIGHTS_ALONE: u32 = 64;

/// How to sample.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Settings {
    /// What the camera sees in place of the sky, if w is one.
    pub background: Vec4,
    /// The samples to add to each pixel.
    pub samples: u32,
    /// The base-two logarithm of the samples that a pixel is to get in all.
    pub sample_bits: u32,
    /// Chooses the random numbers.
    pub seed: u32,
    /// The most times that light is scattered before it reaches the first surface.
    pub bounces: u32,
    /// This module's constants.
    pub flags: u32,
    /// The share of a pixel's area that one sample's textures are averaged over.
    pub texture_blur: f32,
    /// How far light is followed from the first surface.
    pub reach: f32,
    /// The height of the ground that catches shadows.
    pub ground: f32,
}

/// A lit scene.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    /// What is in it.
    pub world: World<'a>,
    /// What lights it.
    pub lights: Lights<'a>,
    /// The tables of the material model.
    pub albedos: Albedos<'a>,
}

/// One picture of a stage.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    /// How it is sampled.
    pub settings: Settings,
    /// From where it is seen.
    pub camera: Camera,
    /// From where the previous frame was.
    pub earlier: Camera,
    /// For [`GATHERS`]. A pixel whose ray has no length is left blank.
    pub rays: &'a [Ray],
    /// For [`MASKED`].
    pub active: &'a [u32],
}

/// A sample's numbers, and the ray that it starts with.
pub struct Start {
    /// The numbers. Purposes 0 and 1 are taken.
    pub sequence: Sequence,
    /// The ray.
    pub ray: Ray,
    /// Where in the picture it passes.
    pub place: Vec2,
}

impl Shot<'_> {
    /// Whether any of these flags is set.
    #[inline(always)]
    pub fn has(&self, flags: u32) -> bool {
        self.settings.flags & flags != 0
    }

    /// The sums of the samples that a pixel keeps from `last`.
    #[inline(always)]
    pub fn resumed(&self, mut last: Pixel) -> Pixel {
        if self.has(AFRESH) {
            return Pixel::blank();
        }
        last.rescale(last.samples);
        last
    }

    /// The start of a sample of pixel `id`.
    #[inline(always)]
    pub fn start(&self, id: u32, sample: u32) -> Start {
        let pixel = UVec2::new(id % self.camera.size.x, id / self.camera.size.x);
        let sequence = Sequence::new(pixel, sample, self.settings.sample_bits, self.settings.seed);
        let u = sequence.numbers(0);
        let place = pixel.as_vec2() + 0.5 + tent(Vec2::new(u.x, u.y));
        if self.has(GATHERS) {
            return Start { sequence, ray: self.rays[id as usize], place };
        }
        let mut lens = Vec3::ZERO;
        if self.camera.aperture > 0.0 {
            lens = sequence.numbers(1);
        }
        Start { sequence, ray: self.camera.ray_through(place, Vec2::new(lens.x, lens.y)), place }
    }

    /// What the camera sees where it sees no surface.
    #[inline(always)]
    pub fn backdrop(&self, sky: Vec3A) -> Vec3A {
        if self.settings.background.w == 0.0 { sky } else { Vec3A::from_vec4(self.settings.background) }
    }

    /// Adds a surface to the sums of `pixel`, but for its albedos. It lies `depth` along a ray that meets it at
    /// this cosine.
    #[inline(always)]
    pub fn add_surface(&self, pixel: &mut Pixel, weight: f32, normal: Vec3A, depth: f32, cosine: f32) {
        // A lens spreads a pixel over the circle of confusion.
        let blur = self.camera.aperture * (depth / self.camera.focus - 1.0).abs();
        pixel.coverage += weight;
        pixel.normal += Vec3::from(normal * weight);
        pixel.depth += weight * depth;
        pixel.slope += weight * (self.camera.pixel_width(depth) + blur) / cosine.max(0.05);
    }

    /// Adds to the sums of `pixel` the motion of a point that moved from `earlier` to `now`.
    #[inline(always)]
    pub fn add_motion(&self, pixel: &mut Pixel, weight: f32, earlier: Vec3A, now: Vec3A) -> Vec2 {
        let then = self.earlier.seen_at(earlier);
        let moved = then - self.camera.seen_at(now);
        pixel.motion += Vec2::new(moved.x, moved.y) * weight;
        pixel.earlier_depth += then.z * weight;
        Vec2::new(moved.x, moved.y)
    }
}
