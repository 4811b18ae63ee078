//! The denoiser's first and last steps: taking the albedo out of the light, and putting it back.
//!
//! After Schied et al., "Spatiotemporal Variance-Guided Filtering" (2017). Light is divided by the albedo of the
//! same samples, so a pixel that a surface only partly covers has the same lighting as its neighbours, and
//! silhouettes keep both their brightness and their anti-aliasing.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3A, Vec4};

use super::maths::{luminance, unit_or};
use super::pixel::Pixel;

/// An albedo this small says nothing about the light, for which the pixel's mean lighting then stands in.
const LEAST_ALBEDO: f32 = 1e-3;

/// The lighting of a pixel, with what is known about its noise.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Moments {
    /// Diffuse lighting, and in w the mean square of its luminance.
    pub diffuse: Vec4,
    /// Specular lighting, likewise.
    pub specular: Vec4,
    /// The samples behind each of the two.
    pub ages: Vec2,
    /// [`Pixel::slope`].
    pub slope: f32,
    /// [`Pixel::roughness`].
    pub roughness: f32,
}

/// The lighting of a pixel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Lighting {
    /// Diffuse lighting, and in w the variance of its luminance.
    pub diffuse: Vec4,
    /// Specular lighting, likewise.
    pub specular: Vec4,
}

/// The denoiser's numbers.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Tuning {
    /// Pixels across and down, of the lighting.
    pub size: UVec2,
    /// The same of the picture.
    pub picture_size: UVec2,
    /// One over the square of the difference in normals that stops the filter.
    pub per_normal: f32,
    /// The same for the difference in depth, counted in slopes.
    pub per_depth: f32,
    /// The same for the difference in light, counted in standard deviations.
    pub per_light: f32,
    /// How much a difference in roughness counts as one in normals.
    pub roughness_scale: f32,
    /// The distance between taps.
    pub step: i32,
    /// Taps to each side of the centre.
    pub radius: i32,
    /// The most samples that history stands for.
    pub history: f32,
    /// Pads the struct to a multiple of 16 bytes.
    pub padding: u32,
}

/// The frame that is denoised.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The pixels whose light is filtered.
    pub lit: &'a [Pixel],
    /// The pixels whose albedos the picture gets: the same, or more or better sampled ones.
    pub sharp: &'a [Pixel],
    /// The output of [`guide_pixel`].
    pub guides: &'a [Vec4],
    /// The output of [`demodulate_pixel`], or of the temporal pass.
    pub moments: &'a [Moments],
    /// The output of the spatial pass's latest step.
    pub lighting: &'a [Lighting],
    /// How to filter.
    pub tuning: Tuning,
}

impl Pixel {
    /// What stops the filter: the normal, lengthened by the roughness, and the depth. Zero without a surface.
    #[inline(always)]
    pub fn guide(&self, roughness_scale: f32) -> Vec4 {
        if self.coverage <= 0.0 {
            return Vec4::ZERO;
        }
        let length = 1.0 + roughness_scale * self.roughness / self.coverage;
        (unit_or(Vec3A::from(self.normal), Vec3A::Z) * length).extend((self.depth / self.coverage).max(1e-12))
    }
}

/// One over the square of the tolerated differences in guides, for a tap that is one pixel away.
#[inline(always)]
pub fn guide_scales(tuning: &Tuning, slope: f32) -> Vec4 {
    Vec3A::splat(tuning.per_normal).extend(tuning.per_depth / (slope * slope).max(1e-20))
}

/// Nearly `exp(-x)`, for each lane, but zero from 8 on.
#[inline(always)]
pub fn falloff(x: Vec4) -> Vec4 {
    let line = (1.0 - x * 0.125).max(Vec4::ZERO);
    let square = line * line;
    (square * square) * (square * square)
}

#[inline(always)]
fn demodulated(light: Vec3A, square: f32, albedo: Vec3A, floor: f32, usual: f32) -> Vec4 {
    let lighting = (light + usual * floor) / (albedo + floor);
    let brightness = luminance(light);
    let scale = luminance(albedo) + floor;
    let variance = (square - brightness * brightness).max(0.0) / (scale * scale);
    lighting.extend(luminance(lighting) * luminance(lighting) + variance)
}

/// The guide of pixel `id` of the lighting.
#[inline(always)]
pub fn guide_pixel(id: u32, frame: &Frame) -> Vec4 {
    frame.surface_of(id).guide(frame.tuning.roughness_scale)
}

/// The lighting of pixel `id`.
#[inline(always)]
pub fn demodulate_pixel(id: u32, frame: &Frame) -> Moments {
    let pixel = &frame.lit[id as usize];
    if pixel.coverage <= 0.0 {
        // Its own samples all missed, so it has no lighting to give; but a sharp frame may have it receive some.
        return Moments {
            diffuse: Vec4::ZERO,
            specular: Vec4::ZERO,
            ages: Vec2::ZERO,
            slope: 1e6,
            roughness: 1.0,
        };
    }
    let floor = LEAST_ALBEDO * pixel.coverage;
    let all_albedo = luminance(Vec3A::from(pixel.diffuse_albedo + pixel.specular_albedo));
    let usual = luminance(Vec3A::from(pixel.diffuse + pixel.specular)) / (all_albedo + floor);
    Moments {
        diffuse: demodulated(
            Vec3A::from(pixel.diffuse),
            pixel.diffuse_square,
            Vec3A::from(pixel.diffuse_albedo),
            floor,
            usual,
        ),
        specular: demodulated(
            Vec3A::from(pixel.specular),
            pixel.specular_square,
            Vec3A::from(pixel.specular_albedo),
            floor,
            usual,
        ),
        ages: Vec2::splat(pixel.samples),
        slope: pixel.slope / pixel.coverage,
        roughness: pixel.roughness / pixel.coverage,
    }
}

impl Frame<'_> {
    /// The index of the lighting's pixel nearest to (`x`, `y`).
    #[inline(always)]
    pub fn clamped(&self, x: i32, y: i32) -> u32 {
        let last_x = self.tuning.size.x as i32 - 1;
        let last_y = self.tuning.size.y as i32 - 1;
        y.min(last_y).max(0) as u32 * self.tuning.size.x + x.min(last_x).max(0) as u32
    }

    #[inline(always)]
    fn is_full_size(&self) -> bool {
        self.tuning.size.x == self.tuning.picture_size.x && self.tuning.size.y == self.tuning.picture_size.y
    }

    /// The best that is known about the surface in pixel `id` of the lighting.
    #[inline(always)]
    pub fn surface_of(&self, id: u32) -> Pixel {
        if self.is_full_size() { self.sharp[id as usize] } else { self.lit[id as usize] }
    }

    /// Whether (`x`, `y`) is a pixel of the lighting.
    #[inline(always)]
    pub fn holds(&self, x: i32, y: i32) -> bool {
        x >= 0 && y >= 0 && x < self.tuning.size.x as i32 && y < self.tuning.size.y as i32
    }

    /// The lighting for pixel `id` of a larger picture, from those around it that show the same surface.
    #[inline(always)]
    fn enlarged(&self, id: u32) -> Lighting {
        let pixel = &self.sharp[id as usize];
        let width = self.tuning.picture_size.x;
        let shrink = self.tuning.size.as_vec2() / self.tuning.picture_size.as_vec2();
        let place = (Vec2::new((id % width) as f32, (id / width) as f32) + 0.5) * shrink;
        let own = pixel.guide(self.tuning.roughness_scale);
        let scales = guide_scales(&self.tuning, 3.0 * pixel.slope / pixel.coverage);
        let mut sum = Lighting { diffuse: Vec4::ZERO, specular: Vec4::ZERO };
        let mut total = 1e-30f32;
        for tap in 0i32..9 {
            let x = place.x as i32 + tap % 3 - 1;
            let y = place.y as i32 + tap / 3 - 1;
            let at = self.clamped(x, y);
            let guide = self.guides[at as usize];
            let offset = Vec2::new(x as f32, y as f32) + 0.5 - place;
            let unlike =
                1.0 + ((guide - own) * (guide - own)).dot(scales).min(1e6) + 2.0 * offset.dot(offset);
            let weight = if guide.w > 0.0 { 1.0 / (unlike * unlike * unlike) } else { 0.0 };
            sum.diffuse += self.lighting[at as usize].diffuse * weight;
            sum.specular += self.lighting[at as usize].specular * weight;
            total += weight;
        }
        Lighting { diffuse: sum.diffuse / total, specular: sum.specular / total }
    }
}

/// The colour of pixel `id` of the picture, and in w its alpha.
#[inline(always)]
pub fn recombine_pixel(id: u32, frame: &Frame) -> Vec4 {
    let pixel = &frame.sharp[id as usize];
    let mut colour = Vec3A::from(pixel.unfiltered);
    if pixel.coverage > 0.0 {
        let lighting: Lighting =
            if frame.is_full_size() { frame.lighting[id as usize] } else { frame.enlarged(id) };
        colour += Vec3A::from(pixel.diffuse_albedo) * Vec3A::from_vec4(lighting.diffuse)
            + Vec3A::from(pixel.specular_albedo) * Vec3A::from_vec4(lighting.specular);
    }
    colour.extend(pixel.alpha)
}
