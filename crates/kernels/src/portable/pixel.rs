//! What a renderer knows about one pixel, and hands to the denoiser.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A};

/// One pixel. Each field is a mean over all its samples, in which a sample that met no surface counts as zero,
/// unless it says otherwise. The picture is `diffuse + specular + unfiltered`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Pixel {
    /// The light that the first surface reflects diffusely.
    pub diffuse: Vec3,
    /// The square of its luminance.
    pub diffuse_square: f32,
    /// The rest of the light that it reflects or refracts.
    pub specular: Vec3,
    /// The square of its luminance.
    pub specular_square: f32,
    /// Light that is seen directly: emission and the background.
    pub unfiltered: Vec3,
    /// How much of the background is hidden.
    pub alpha: f32,
    /// What `diffuse` would be under an even, white light.
    pub diffuse_albedo: Vec3,
    /// The number of samples.
    pub samples: f32,
    /// What `specular` would be.
    pub specular_albedo: Vec3,
    /// The surface's roughness.
    pub roughness: f32,
    /// Its shading normal, in any space that stays the same between frames.
    pub normal: Vec3,
    /// One for a sample that met a surface.
    pub coverage: f32,
    /// Its distance from the camera.
    pub depth: f32,
    /// By how much that distance may differ from one pixel to the next on the same surface.
    pub slope: f32,
    /// The distance that the same point had from the previous frame's camera.
    pub earlier_depth: f32,
    /// The square of the picture's luminance.
    pub square: f32,
    /// Where the point was in the previous frame less where it is, in pixels.
    pub motion: Vec2,
    /// For a flat, smooth surface, how much further its reflection has moved: the least of any sample
    /// that followed it.
    pub reflection_motion: Vec2,
}

/// The [`Pixel::reflection_motion`] of whichever shows the nearer thing, whose edges are what moves.
#[inline(always)]
pub fn nearer_reflection(a: Vec2, b: Vec2) -> Vec2 {
    if a.dot(a) == 0.0 || (b.dot(b) > 0.0 && b.dot(b) < a.dot(a)) { b } else { a }
}

impl Pixel {
    /// A sample that met nothing.
    #[inline(always)]
    pub fn blank() -> Self {
        Self {
            diffuse: Vec3::ZERO,
            diffuse_square: 0.0,
            specular: Vec3::ZERO,
            specular_square: 0.0,
            unfiltered: Vec3::ZERO,
            alpha: 0.0,
            diffuse_albedo: Vec3::ZERO,
            samples: 0.0,
            specular_albedo: Vec3::ZERO,
            roughness: 0.0,
            normal: Vec3::ZERO,
            coverage: 0.0,
            depth: 0.0,
            slope: 0.0,
            earlier_depth: 0.0,
            square: 0.0,
            motion: Vec2::ZERO,
            reflection_motion: Vec2::ZERO,
        }
    }

    /// The pixel's colour, with its noise.
    #[inline(always)]
    pub fn radiance(&self) -> Vec3A {
        Vec3A::from(self.diffuse + self.specular + self.unfiltered)
    }

    /// Multiplies every mean by `factor`, as between means and sums.
    #[inline(always)]
    pub fn rescale(&mut self, factor: f32) {
        self.diffuse *= factor;
        self.diffuse_square *= factor;
        self.specular *= factor;
        self.specular_square *= factor;
        self.unfiltered *= factor;
        self.alpha *= factor;
        self.diffuse_albedo *= factor;
        self.specular_albedo *= factor;
        self.roughness *= factor;
        self.normal *= factor;
        self.coverage *= factor;
        self.depth *= factor;
        self.slope *= factor;
        self.earlier_depth *= factor;
        self.square *= factor;
        self.motion *= factor;
    }
}
