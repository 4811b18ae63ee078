//! The denoiser's spatial pass: a variance for each pixel, then à-trous steps that stop at edges.
//!
//! A tap counts by how likely its difference from the centre is to be noise, so as the variance falls with more
//! samples, the filter closes and the picture converges to the true one. The variances of both pixels count,
//! which lets a bright outlier spread its light instead of being dropped.

use glam::{Vec2, Vec3A, Vec4};

use super::maths::luminance;
use super::signals::{Frame, Lighting, falloff, guide_scales};

/// With fewer samples than this, a pixel's own say too little about its variance.
const YOUNG: f32 = 4.0;
/// The variance of a pixel that has no samples.
const UNKNOWN: f32 = 1e12;

/// The lighting of pixel `id`, with the variance of that mean.
#[inline(always)]
pub fn estimate_variance(id: u32, frame: &Frame) -> Lighting {
    let own = frame.guides[id as usize];
    if own.w == 0.0 {
        return Lighting { diffuse: Vec4::ZERO, specular: Vec4::ZERO };
    }
    let centre = frame.moments[id as usize];
    let x = (id % frame.tuning.size.x) as i32;
    let y = (id / frame.tuning.size.x) as i32;
    let is_young = centre.ages.x.min(centre.ages.y) < YOUNG;
    let radius: i32 = if is_young { 2 } else { 1 };
    let scales = guide_scales(&frame.tuning, 2.0 * centre.slope) * 0.25;
    let mut diffuse = Vec4::ZERO;
    let mut specular = Vec4::ZERO;
    let mut within = Vec2::ZERO;
    let mut total = 1e-20f32;
    for down in -radius..radius + 1 {
        for across in -radius..radius + 1 {
            let at = frame.clamped(x + across, y + down);
            let tap = &frame.moments[at as usize];
            let step = frame.guides[at as usize] - own;
            let weight = tap.ages.x.min(1.0) / (1.0 + (step * step).dot(scales).min(1e9));
            let means = Vec2::new(
                luminance(Vec3A::from_vec4(tap.diffuse)),
                luminance(Vec3A::from_vec4(tap.specular)),
            );
            diffuse += tap.diffuse * weight;
            specular += tap.specular * weight;
            within += (Vec2::new(tap.diffuse.w, tap.specular.w) - means * means) * weight;
            total += weight;
        }
    }
    diffuse /= total;
    specular /= total;
    if centre.ages.x == 0.0 {
        let variance = if total > 1e-15 { diffuse.w + specular.w } else { UNKNOWN };
        return Lighting {
            diffuse: Vec3A::from_vec4(diffuse).extend(variance),
            specular: Vec3A::from_vec4(specular).extend(variance),
        };
    }
    let means = Vec2::new(luminance(Vec3A::from_vec4(diffuse)), luminance(Vec3A::from_vec4(specular)));
    let across_pixels = (Vec2::new(diffuse.w, specular.w) - means * means) / centre.ages;
    let in_pixels = within / (total * (centre.ages - 1.0).max(Vec2::ONE));
    let own_means =
        Vec2::new(luminance(Vec3A::from_vec4(centre.diffuse)), luminance(Vec3A::from_vec4(centre.specular)));
    let own_variance = (Vec2::new(centre.diffuse.w, centre.specular.w) - own_means * own_means) / centre.ages;
    let variance = (if is_young { across_pixels } else { in_pixels }).max(own_variance).max(Vec2::ZERO);
    Lighting {
        diffuse: Vec3A::from_vec4(centre.diffuse).extend(variance.x),
        specular: Vec3A::from_vec4(centre.specular).extend(variance.y),
    }
}

/// The lighting of pixel `id` after one more step of the filter.
#[inline(always)]
pub fn filter_lighting(id: u32, frame: &Frame) -> Lighting {
    let own = frame.guides[id as usize];
    if own.w == 0.0 {
        return Lighting { diffuse: Vec4::ZERO, specular: Vec4::ZERO };
    }
    let centre = frame.lighting[id as usize];
    let x = (id % frame.tuning.size.x) as i32;
    let y = (id / frame.tuning.size.x) as i32;
    let radius = frame.tuning.radius;
    let step = frame.tuning.step;
    let scales = guide_scales(&frame.tuning, frame.moments[id as usize].slope * (step * radius) as f32);
    // The smoother the surface, the less its normal has to turn for a reflection to show something else.
    let gloss = 1.0 / (0.05 + frame.moments[id as usize].roughness).min(1.0);
    let specular_scales = scales * Vec4::new(gloss, gloss, gloss, 1.0);
    let channels = Vec4::new(0.3, 0.55, 0.15, 0.0) * frame.tuning.per_light;
    let per_offset = 1.0 / (radius as f32 + 0.44);

    let mut sum = centre;
    let mut totals = Vec4::ONE;
    for down in -radius..radius + 1 {
        for across in -radius..radius + 1 {
            if (across == 0 && down == 0) || !frame.holds(x + across * step, y + down * step) {
                continue;
            }
            let at = (id as i32 + (down * frame.tuning.size.x as i32 + across) * step) as u32;
            let guide = frame.guides[at as usize];
            let tap = &frame.lighting[at as usize];
            let apart = (guide - own) * (guide - own);
            let diffuse = tap.diffuse - centre.diffuse;
            let specular = tap.specular - centre.specular;
            let unlike_diffuse = (apart * scales
                + diffuse * diffuse * channels / (tap.diffuse.w + centre.diffuse.w + 1e-12))
                .dot(Vec4::ONE);
            let unlike_specular = (apart * specular_scales
                + specular * specular * channels / (tap.specular.w + centre.specular.w + 1e-12))
                .dot(Vec4::ONE);
            let far = if guide.w > 0.0 {
                (across * across + down * down) as f32 * per_offset / radius as f32
            } else {
                8.0
            };
            let weights = falloff(Vec4::new(unlike_diffuse, unlike_specular, 0.0, 0.0) + far);
            sum.diffuse += tap.diffuse * Vec4::new(1.0, 1.0, 1.0, weights.x) * weights.x;
            sum.specular += tap.specular * Vec4::new(1.0, 1.0, 1.0, weights.y) * weights.y;
            totals += weights;
        }
    }
    let shares = 1.0 / totals;
    Lighting {
        diffuse: sum.diffuse * Vec4::new(1.0, 1.0, 1.0, shares.x) * shares.x,
        specular: sum.specular * Vec4::new(1.0, 1.0, 1.0, shares.y) * shares.y,
    }
}

/// 1 if pixel `id` of the lighting, or one beside it, is noisier than [`Tuning::per_light`](crate::Tuning) allows:
/// here that is one over the square of the tolerated error in the square root of the luminance.
#[inline(always)]
pub fn is_unsettled(id: u32, frame: &Frame) -> u32 {
    let x = (id % frame.tuning.size.x) as i32;
    let y = (id / frame.tuning.size.x) as i32;
    let mut worst = 0.0f32;
    for tap in 0i32..9 {
        let pixel = &frame.lit[frame.clamped(x + tap % 3 - 1, y + tap / 3 - 1) as usize];
        let mean = luminance(pixel.radiance());
        let variance = (pixel.square - mean * mean) / (pixel.samples - 1.0).max(1.0);
        // Above white, only the relative error can show.
        worst = worst.max(variance / (4.0 * mean.max(mean * mean) + 0.01));
    }
    (worst * frame.tuning.per_light > 1.0) as u32
}
