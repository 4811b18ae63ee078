//! Sums of squared distances to planes.

use std::ops::{Add, Mul};

use glam::{DVec3, Vec3, Vec3A};

/// How strongly a solved position is tied to the edge that it replaces, against the pull of the planes.
/// It only decides directions in which the planes hardly care.
const DAMPING: f64 = 1e-3;

/// The weighted sum of squared distances to some planes, as a function of position.
///
/// It is held in `f64` because its terms are as large as the model and cancel to the size of the error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quadric {
    diagonal: DVec3,
    /// The entries yz, zx and xy.
    off_diagonal: DVec3,
    linear: DVec3,
    constant: f64,
    /// The weighted sum of the planes' normals.
    normal_sum: Vec3,
}

impl Quadric {
    /// The plane through `point` with this unit `normal`, counted `weight` times.
    #[inline]
    pub fn of_plane(point: Vec3, normal: Vec3, weight: f32) -> Self {
        let n = normal.as_dvec3();
        let (weighted, offset) = (n * f64::from(weight), -n.dot(point.as_dvec3()));
        Self {
            diagonal: weighted * n,
            off_diagonal: DVec3::new(weighted.y * n.z, weighted.z * n.x, weighted.x * n.y),
            linear: weighted * offset,
            constant: f64::from(weight) * offset * offset,
            normal_sum: normal * weight,
        }
    }

    /// The total weight of the planes.
    #[inline]
    pub fn weight(&self) -> f32 {
        self.diagonal.element_sum() as f32
    }

    /// The mean of the planes' normals, which is short where they disagree.
    #[inline]
    pub(crate) fn facing(&self) -> Vec3A {
        Vec3A::from(self.normal_sum) / self.weight().max(f32::MIN_POSITIVE)
    }

    /// How much the sum counts when collapses are put in order. The eye finds a slight error over a wide area sooner
    /// than its square suggests.
    #[inline]
    pub(crate) fn salience(&self) -> f32 {
        self.weight().sqrt()
    }

    #[inline]
    fn times(&self, v: DVec3) -> DVec3 {
        let o = self.off_diagonal;
        self.diagonal * v + DVec3::new(o.z * v.y + o.y * v.z, o.z * v.x + o.x * v.z, o.y * v.x + o.x * v.y)
    }

    /// The sum at `point`.
    #[inline]
    pub fn at(&self, point: Vec3A) -> f32 {
        let p = point.as_dvec3();
        (p.dot(self.times(p) + self.linear * 2.0) + self.constant).max(0.0) as f32
    }

    /// This sum less its value at `least`, its minimum. Where planes miss each other by detail that is finer
    /// than the mesh, no vertex could lie on them all, and that should not count as error.
    #[inline]
    pub fn without_residual(mut self, least: Vec3A) -> Self {
        self.constant -= f64::from(self.at(least));
        self
    }

    /// The point of the segment from `a` to `b` with the least sum; near its middle if all are alike.
    #[inline]
    fn best_between(&self, a: DVec3, b: DVec3) -> DVec3 {
        let (middle, step) = (a.midpoint(b), b - a);
        let stiffness =
            step.dot(self.times(step)) + 1e-9 * self.diagonal.element_sum() * step.length_squared();
        let along = -step.dot(self.times(middle) + self.linear) / stiffness.max(f64::MIN_POSITIVE);
        middle + step * along.clamp(-0.5, 0.5)
    }

    /// The point near the segment from `a` to `b` with the least sum.
    #[inline]
    pub fn best_near(&self, a: Vec3A, b: Vec3A) -> Vec3A {
        let mut point = self.best_between(a.as_dvec3(), b.as_dvec3());
        let (d, o) = (self.diagonal + DAMPING * self.diagonal.element_sum(), self.off_diagonal);
        let adjugate = Self {
            diagonal: DVec3::new(d.y * d.z, d.z * d.x, d.x * d.y) - o * o,
            off_diagonal: DVec3::new(o.y * o.z, o.z * o.x, o.x * o.y) - d * o,
            ..Self::default()
        };
        let determinant =
            d.x * adjugate.diagonal.x + o.z * adjugate.off_diagonal.z + o.y * adjugate.off_diagonal.y;
        if determinant > f64::MIN_POSITIVE {
            // The second step removes nearly all of the damping's bias, so that corners come out exact.
            let scale = determinant.recip();
            point -= adjugate.times(self.times(point) + self.linear) * scale;
            point -= adjugate.times(self.times(point) + self.linear) * scale;
        }
        point.as_vec3().into()
    }
}

impl Add for Quadric {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            off_diagonal: self.off_diagonal + other.off_diagonal,
            linear: self.linear + other.linear,
            constant: self.constant + other.constant,
            normal_sum: self.normal_sum + other.normal_sum,
        }
    }
}

impl Mul<f32> for Quadric {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        let wide = f64::from(factor);
        Self {
            diagonal: self.diagonal * wide,
            off_diagonal: self.off_diagonal * wide,
            linear: self.linear * wide,
            constant: self.constant * wide,
            normal_sum: self.normal_sum * factor,
        }
    }
}
