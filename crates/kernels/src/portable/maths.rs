//! Small functions that kernels share.
//!
//! The trigonometry is polynomial: several times as fast as the system's, and the same on every machine.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3A, Vec4};

/// `vector` at unit length, or `fallback` if it is too short to have a direction.
#[inline(always)]
pub fn unit_or(vector: Vec3A, fallback: Vec3A) -> Vec3A {
    let squared = vector.length_squared();
    if squared > 1e-36 { vector / squared.sqrt() } else { fallback }
}

/// The sum of three values, each times its weight.
#[inline(always)]
pub fn interpolate(a: Vec4, b: Vec4, c: Vec4, weights: Vec3) -> Vec4 {
    a * weights.x + b * weights.y + c * weights.z
}

/// The brightness of a linear colour.
#[inline(always)]
pub fn luminance(colour: Vec3A) -> f32 {
    colour.dot(Vec3A::new(0.2126, 0.7152, 0.0722))
}

/// The value `share` of the way from `from` to `to`.
#[inline(always)]
pub fn between(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// The cosine of each of `turns`, to within 3e-7.
#[inline(always)]
pub fn cosines(turns: Vec4) -> Vec4 {
    let x = (0.25 - (turns - (turns + 0.5).floor()).abs()) * TAU;
    let s = x * x;
    x * (1.0 + s * (-0.166_666_57 + s * (0.008_333_025 + s * (-0.000_198_074_2 + s * 0.000_002_601_9))))
}

/// The cosine and sine of `turns`.
#[inline(always)]
pub fn on_circle(turns: f32) -> Vec2 {
    let both = cosines(Vec4::new(turns, turns - 0.25, 0.0, 0.0));
    Vec2::new(both.x, both.y)
}

/// The angle of (`x`, `y`) in turns, from -0.5 to 0.5 and to within 3e-6.
#[inline(always)]
pub fn turns_of(x: f32, y: f32) -> f32 {
    let t = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(1e-30);
    let s = t * t;
    let eighth =
        t * (0.999_866 + s * (-0.330_299_5 + s * (0.180_141 + s * (-0.085_133 + s * 0.020_835_1)))) / TAU;
    let quarter = if y.abs() > x.abs() { 0.25 - eighth } else { eighth };
    let half = if x < 0.0 { 0.5 - quarter } else { quarter };
    if y < 0.0 { -half } else { half }
}

/// A unit vector at right angles to the unit vector `normal` (Duff et al. 2017).
#[inline(always)]
pub fn any_tangent(normal: Vec3A) -> Vec3A {
    let sign: f32 = if normal.z < 0.0 { -1.0 } else { 1.0 };
    let scale = -normal.x / (sign + normal.z);
    Vec3A::new(1.0 + sign * normal.x * scale, sign * normal.y * scale, -sign * normal.x)
}

/// A direction around z whose density is its z over pi.
#[inline(always)]
pub fn cosine_direction(u: Vec2) -> Vec3A {
    let disc = on_circle(u.y) * u.x.sqrt();
    Vec3A::new(disc.x, disc.y, (1.0 - u.x).max(0.0).sqrt())
}

/// The weight of a sample of density `own` that could also have been drawn with density `other` (Veach's
/// power heuristic).
#[inline(always)]
pub fn power_weight(own: f32, other: f32) -> f32 {
    let ratio = (other / own.max(1e-20)).min(1e15);
    1.0 / (1.0 + ratio * ratio)
}
