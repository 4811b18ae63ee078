//! Linear and quadratic functions of a step from a point.
//!
//! Each is held relative to the point that it belongs to, where its terms are as small as the error, so `f32`
//! is enough.

use std::ops::Add;

use glam::{Mat3A, Mat4, Vec3A, Vec4};

/// How strongly a solved step is tied to its first guess. It only decides directions that hardly matter.
const DAMPING: f32 = 1e-3;

/// A linear function, with its gradient in x, y and z and its value in w, and how much it counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Linear {
    terms: [f32; 4],
    pub weight: f32,
}

impl Linear {
    pub fn new(gradient: Vec3A, value: f32, weight: f32) -> Self {
        Self { terms: gradient.extend(value).into(), weight }
    }

    pub fn value(&self) -> f32 {
        self.terms[3]
    }

    /// The same function, seen from `step` further on.
    #[inline]
    pub fn moved(self, step: Vec3A) -> Self {
        let terms = Vec4::from(self.terms);
        Self { terms: terms.with_w(terms.dot(step.extend(1.0))).into(), ..self }
    }

    /// The weighted mean of the two. The squared error of standing in for both is added to `error`.
    #[inline]
    pub fn merged(self, other: Self, error: &mut Form) -> Self {
        let (weight, gap) = (self.weight + other.weight, Vec4::from(other.terms) - Vec4::from(self.terms));
        if weight <= 0.0 {
            return self;
        }
        let share = other.weight / weight;
        error.add_square(gap, self.weight * share);
        Self { terms: (Vec4::from(self.terms) + gap * share).into(), weight }
    }
}

/// A weighted sum of squares of linear functions.
#[derive(Clone, Copy, Debug)]
pub struct Form(Mat4);

impl Form {
    pub const ZERO: Self = Self(Mat4::ZERO);

    #[inline]
    pub fn add_square(&mut self, terms: Vec4, weight: f32) {
        let scaled = terms * weight;
        self.0 += Mat4::from_cols(scaled * terms.x, scaled * terms.y, scaled * terms.z, scaled * terms.w);
    }

    pub fn add_constant(&mut self, constant: f32) {
        self.0.w_axis.w += constant;
    }

    #[inline]
    pub fn at(&self, step: Vec3A) -> f32 {
        (self.0 * step.extend(1.0)).dot(step.extend(1.0)).max(0.0)
    }

    /// The same sum, seen from `step` further on.
    #[inline]
    pub fn moved(&self, step: Vec3A) -> Self {
        let Mat4 { x_axis, y_axis, z_axis, .. } = self.0;
        let last = self.0 * step.extend(1.0);
        let last = last.with_w(last.dot(step.extend(1.0)));
        Self(Mat4::from_cols(x_axis.with_w(last.x), y_axis.with_w(last.y), z_axis.with_w(last.z), last))
    }

    /// The step with the least sum, near the segment from no step to `end`.
    #[inline]
    pub fn least_near(&self, end: Vec3A) -> Vec3A {
        let (curvature, slope) = (Mat3A::from_mat4(self.0), Vec3A::from_vec4(self.0.w_axis));
        let trace = curvature.x_axis.x + curvature.y_axis.y + curvature.z_axis.z;
        if trace < 1e-30 {
            return end * 0.5;
        }
        let (curvature, slope) = (curvature * trace.recip(), slope / trace);
        let stiffness = end.dot(curvature * end) + 1e-6 * end.length_squared() + f32::MIN_POSITIVE;
        let along = -end.dot(curvature * end * 0.5 + slope) / stiffness;
        let guess = end * (0.5 + along.clamp(-0.5, 0.5));
        let damped = curvature + Mat3A::from_diagonal(glam::Vec3::splat(DAMPING));
        let correction = damped.inverse() * (curvature * guess + slope);
        if correction.length_squared() <= end.length_squared() { guess - correction } else { guess }
    }
}

impl Add for Form {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}
