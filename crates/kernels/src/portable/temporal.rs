//! The denoiser's temporal pass: each pixel is blended with the same point of the previous frame.
//!
//! History is dropped where depth or normal show another surface, and shortened where the new samples disagree
//! with it by more than their noise, so that a moving shadow or reflection leaves no trail.

use glam::{Vec2, Vec3A, Vec4};

use super::maths::luminance;
use super::pixel::nearer_reflection;
use super::signals::{Frame, Moments};

/// The most that depth, in slopes, and the guiding normal may differ between frames on one surface.
const DEPTH_TOLERANCE: f32 = 4.0;
const NORMAL_TOLERANCE: f32 = 0.6;
/// Standard errors from which history begins to be doubted.
const DOUBT: f32 = 2.5;
/// The share of a new frame in the picture, for each of its camera rays.
const NEW_PICTURE: f32 = 0.25;

/// What the previous frame left.
#[derive(Clone, Copy)]
pub struct History<'a> {
    /// Its guides.
    pub guides: &'a [Vec4],
    /// Its output of [`blend_history`].
    pub moments: &'a [Moments],
    /// Its picture.
    pub picture: &'a [Vec4],
    /// This frame's picture, before [`steady_pixel`].
    pub recombined: &'a [Vec4],
}

impl History<'_> {
    /// The history at `place`, from those of the four pixels around it that match `expected`.
    #[inline(always)]
    fn recall(&self, frame: &Frame, place: Vec2, expected: Vec4, depth_tolerance: f32) -> Moments {
        let corner = (place - 0.5).floor();
        let share = place - 0.5 - corner;
        let mut sum = Moments {
            diffuse: Vec4::ZERO,
            specular: Vec4::ZERO,
            ages: Vec2::ZERO,
            slope: 0.0,
            roughness: 0.0,
        };
        let mut total = 0.0f32;
        for tap in 0i32..4 {
            let x = corner.x.clamp(-2.0, 1e6) as i32 + (tap & 1);
            let y = corner.y.clamp(-2.0, 1e6) as i32 + (tap >> 1);
            let at = frame.clamped(x, y);
            let step = self.guides[at as usize] - expected;
            let matches = step.w.abs() < depth_tolerance
                && Vec3A::from_vec4(step).length_squared() < NORMAL_TOLERANCE * NORMAL_TOLERANCE;
            if frame.holds(x, y) && matches && self.moments[at as usize].ages.x > 0.0 {
                let near = (Vec2::new((1 - (tap & 1)) as f32, (1 - (tap >> 1)) as f32) - share).abs();
                sum.diffuse += self.moments[at as usize].diffuse * (near.x * near.y);
                sum.specular += self.moments[at as usize].specular * (near.x * near.y);
                sum.ages += self.moments[at as usize].ages * (near.x * near.y);
                total += near.x * near.y;
            }
        }
        sum.diffuse /= total.max(1e-20);
        sum.specular /= total.max(1e-20);
        // History from only a corner of the pixel counts for that much less.
        sum.ages /= total.sqrt().max(1e-20);
        sum
    }

    /// The previous picture at `place`, by a cubic, since bilinear filtering would blur it more with each frame.
    #[inline(always)]
    fn earlier_colour(&self, frame: &Frame, place: Vec2) -> Vec4 {
        let size = frame.tuning.picture_size;
        let corner = (place - 0.5).floor();
        let across = cubic(place.x - 0.5 - corner.x).to_array();
        let down = cubic(place.y - 0.5 - corner.y).to_array();
        let mut sum = Vec4::ZERO;
        for tap in 0i32..16 {
            let x = (corner.x as i32 + (tap & 3) - 1).min(size.x as i32 - 1).max(0);
            let y = (corner.y as i32 + (tap >> 2) - 1).min(size.y as i32 - 1).max(0);
            sum += self.picture[(y as u32 * size.x + x as u32) as usize]
                * (across[(tap & 3) as usize] * down[(tap >> 2) as usize]);
        }
        sum
    }
}

/// The weights of a Catmull-Rom spline.
#[inline(always)]
fn cubic(t: f32) -> Vec4 {
    ((Vec4::new(-0.5, 1.5, -1.5, 0.5) * t + Vec4::new(1.0, -2.5, 2.0, -0.5)) * t
        + Vec4::new(-0.5, 0.0, 0.5, 0.0))
        * t
        + Vec4::new(0.0, 1.0, 0.0, 0.0)
}

/// The samples of `history` that are still believed, given the pixel's `own` new ones and the mean of `count`
/// around it.
#[inline(always)]
fn believed(history: Vec4, age: f32, own: Vec4, own_count: f32, around: Vec4, count: f32) -> f32 {
    let old = luminance(Vec3A::from_vec4(history));
    let near = luminance(Vec3A::from_vec4(around)) - old;
    let here = luminance(Vec3A::from_vec4(own)) - old;
    let per_age = 1.0 / age.max(1.0);
    let old_variance = (history.w - old * old).max(0.0);
    let new_variance = (around.w - (near + old) * (near + old)).max(0.0);
    let least = 1e-4 * old * old + 1e-12;
    let in_noise = near * near / (old_variance.max(new_variance) * (1.0 / count + per_age) + least);
    // At the edge of a shadow the neighbours differ among themselves, so the pixel has to tell too.
    let variance = old_variance + new_variance * per_age;
    let agreed = (near * near / (variance * (1.0 / count + per_age) + least))
        .min(2.0 * here * here / (variance * (1.0 / own_count.max(1e-9) + per_age) + least));
    let excess = in_noise.max(if near * here > 0.0 { agreed } else { 0.0 }) / (DOUBT * DOUBT);
    age / (excess * excess * excess).clamp(1.0, 1e9)
}

/// The lighting of pixel `id`, blended with its history.
#[inline(always)]
pub fn blend_history(id: u32, frame: &Frame, history: &History) -> Moments {
    let mut new = frame.moments[id as usize];
    let pixel = frame.surface_of(id);
    if pixel.coverage <= 0.0 {
        return new;
    }
    let x = (id % frame.tuning.size.x) as i32;
    let y = (id / frame.tuning.size.x) as i32;
    let own = frame.guides[id as usize];
    let is_smooth = new.roughness < 0.25;
    let mut diffuse = Vec4::ZERO;
    let mut specular = Vec4::ZERO;
    let mut count = 1e-9f32;
    let mut further = Vec2::ZERO;
    for tap in 0i32..9 {
        let at = frame.clamped(x + tap % 3 - 1, y + tap / 3 - 1);
        let near = &frame.moments[at as usize];
        let weight = if at == id { 0.0 } else { near.ages.x };
        diffuse += near.diffuse * weight;
        specular += near.specular * weight;
        count += weight;
        // Only some pixels have followed their reflection.
        if is_smooth {
            further = nearer_reflection(further, frame.lit[at as usize].reflection_motion);
        }
    }

    let place = Vec2::new(x as f32, y as f32) + 0.5 + pixel.motion / pixel.coverage;
    let expected = Vec3A::from_vec4(own).extend(pixel.earlier_depth / pixel.coverage);
    let mut old = history.recall(frame, place, expected, DEPTH_TOLERANCE * new.slope);
    if further.dot(further) > 0.0 {
        let reflected = history.recall(
            frame,
            place + further,
            expected,
            (DEPTH_TOLERANCE + further.length()) * new.slope,
        );
        old.specular = reflected.specular;
        // Each resampling blurs a sharp reflection a little more.
        old.ages.y =
            reflected.ages.y.min(new.ages.y.max(1.0) * (1.0 + 1.0 / further.length() + 40.0 * new.roughness));
    }
    let ages = Vec2::new(
        believed(old.diffuse, old.ages.x, new.diffuse, new.ages.x, diffuse / count, count),
        believed(old.specular, old.ages.y, new.specular, new.ages.y, specular / count, count),
    )
    .min(Vec2::splat(frame.tuning.history));
    let share = ages / (ages + new.ages).max(Vec2::splat(1e-20));
    new.diffuse = new.diffuse.lerp(old.diffuse, share.x);
    new.specular = new.specular.lerp(old.specular, share.y);
    new.ages += ages;
    new
}

/// Pixel `id` of the picture, anti-aliased by the previous picture so far as that agrees with its neighbours.
#[inline(always)]
pub fn steady_pixel(id: u32, frame: &Frame, history: &History) -> Vec4 {
    let size = frame.tuning.picture_size;
    let x = (id % size.x) as i32;
    let y = (id / size.x) as i32;
    let new = history.recombined[id as usize];
    let share = NEW_PICTURE * frame.sharp[id as usize].samples;
    if share >= 1.0 {
        return new;
    }
    let mut low = new;
    let mut high = new;
    // An edge moves with what is in front.
    let mut nearest = 1e30f32;
    let mut motion = Vec2::ZERO;
    for tap in 0i32..9 {
        let column = (x + tap % 3 - 1).min(size.x as i32 - 1).max(0);
        let row = (y + tap / 3 - 1).min(size.y as i32 - 1).max(0);
        let near = history.recombined[(row as u32 * size.x + column as u32) as usize];
        low = low.min(near);
        high = high.max(near);
        let pixel = &frame.sharp[(row as u32 * size.x + column as u32) as usize];
        if tap & 1 == 0 && pixel.depth < nearest * pixel.coverage {
            nearest = pixel.depth / pixel.coverage;
            motion = pixel.motion / pixel.coverage;
        }
    }
    let place = Vec2::new(x as f32, y as f32) + 0.5 + motion;
    if nearest == 1e30
        || place.x < 0.0
        || place.y < 0.0
        || place.x >= size.x as f32
        || place.y >= size.y as f32
    {
        return new;
    }
    history.earlier_colour(frame, place).clamp(low, high).lerp(new, share)
}
