//! The path tracer's entry points, which sum paths into pixels.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::bvh::Pending;
use super::maths::luminance;
use super::pixel::Pixel;
use super::shot::{AFRESH, GATHERS, MASKED, Shot, Stage};

/// No path is this bright. The test also fails for NaN, which one degenerate triangle could spread over a picture.
const IMPOSSIBLE: f32 = 1e18;

/// The four quarters of a pixel, in rows. Pixels that share them get half the variance from as many paths.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Quarters {
    /// The sum of each one's colours and alphas.
    pub sums: [Vec4; 4],
    /// The number of each one's samples.
    pub counts: [f32; 4],
}

/// Pixel `id`, with more samples.
#[inline(always)]
pub fn trace_pixel(id: u32, last: Pixel, stage: &Stage, shot: &Shot) -> Pixel {
    if (shot.has(MASKED) && shot.active[id as usize] == 0)
        || (shot.has(GATHERS) && shot.rays[id as usize].far == 0.0)
    {
        return last;
    }
    let mut pixel = shot.resumed(last);
    let mut pending = Pending::empty();
    let first = pixel.samples as u32;
    for sample in first..first + shot.settings.samples {
        let start = shot.start(id, sample, true);
        let path = stage.follow(&mut pixel, shot, &start, &mut pending);
        let diffuse = luminance(path.diffuse);
        let specular = luminance(path.specular);
        let all = diffuse + specular + luminance(path.unfiltered);
        if all < IMPOSSIBLE {
            pixel.diffuse += Vec3::from(path.diffuse);
            pixel.diffuse_square += diffuse * diffuse;
            pixel.specular += Vec3::from(path.specular);
            pixel.specular_square += specular * specular;
            pixel.unfiltered += Vec3::from(path.unfiltered);
            pixel.square += all * all;
        }
        pixel.alpha += 1.0;
    }
    pixel.samples += shot.settings.samples as f32;
    pixel.rescale(1.0 / pixel.samples);
    pixel
}

/// The quarters of pixel `id`, with more samples. This is for a picture that needs nothing but its colour.
#[inline(always)]
pub fn trace_quarters(id: u32, mut last: Quarters, stage: &Stage, shot: &Shot) -> Quarters {
    if shot.has(AFRESH) {
        last =
            Quarters { sums: [Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::ZERO], counts: [0.0, 0.0, 0.0, 0.0] };
    }
    let mut pending = Pending::empty();
    let first = (last.counts[0] + last.counts[1] + last.counts[2] + last.counts[3]) as u32;
    for sample in first..first + shot.settings.samples {
        let start = shot.start(id, sample, false);
        let mut guides = Pixel::blank();
        let path = stage.follow(&mut guides, shot, &start, &mut pending);
        let light = path.diffuse + path.specular + path.unfiltered;
        let quarter = (start.offset.x > 0.0) as u32 + 2 * (start.offset.y > 0.0) as u32;
        if luminance(light) < IMPOSSIBLE {
            last.sums[quarter as usize] += light.extend(1.0 + guides.alpha);
        }
        last.counts[quarter as usize] += 1.0;
    }
    last
}
