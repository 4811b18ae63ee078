//! The GGX distribution of microfacets, as seen from one direction.
//!
//! Visible normals are drawn from a spherical cap (Dupuy and Benyoub 2023), which for reflection is cut to the
//! part that can send light above the surface (Eto and Tokuyoshi 2023). Refraction is after Walter et al. 2007.

use std::f32::consts::PI;

use glam::{Vec2, Vec3A};

use super::maths::{on_circle, unit_or};

/// Smoother surfaces are given this alpha, so that no lobe needs a special case for a perfect mirror.
pub const LEAST_ALPHA: f32 = 5e-4;

/// A rough surface and a viewer. Local directions have the normal along z.
#[derive(Clone, Copy)]
pub struct Ggx {
    tangent: Vec3A,
    bitangent: Vec3A,
    /// The surface's normal.
    pub normal: Vec3A,
    /// The local direction to the viewer.
    pub wo: Vec3A,
    /// The alphas along the tangent and the bitangent, and one.
    pub stretch: Vec3A,
    stretched_wo: f32,
    /// How much of the cap's lower part is kept for reflection.
    bound: f32,
}

/// A lobe's value for one pair of directions, before Fresnel's factor.
#[derive(Clone, Copy)]
pub struct Facing {
    /// The lobe times the cosine of the light.
    pub value: f32,
    /// The density of the direction when normals come from the cut cap.
    pub bounded_pdf: f32,
    /// Its density when they come from the whole cap.
    pub pdf: f32,
    /// The cosine between the viewer and the microfacet.
    pub cosine: f32,
}

/// How far Schlick's reflectance has risen from its least to its greatest.
#[inline(always)]
pub fn schlick(cosine: f32) -> f32 {
    let rest = (1.0 - cosine).clamp(0.0, 1.0);
    rest * rest * (rest * rest) * rest
}

/// The reflectance of the boundary to a medium `eta` times as dense.
#[inline(always)]
pub fn fresnel(cosine: f32, eta: f32) -> f32 {
    let squared = eta * eta - 1.0 + cosine * cosine;
    if squared <= 0.0 {
        return 1.0;
    }
    let g = squared.sqrt();
    let across = (cosine - g) / (cosine + g);
    let along = (eta * eta * cosine - g) / (eta * eta * cosine + g);
    0.5 * (across * across + along * along)
}

impl Ggx {
    /// The surface with this frame and these alphas, seen from the world direction `wo`.
    #[inline(always)]
    pub fn new(normal: Vec3A, tangent: Vec3A, alpha: Vec2, wo: Vec3A) -> Self {
        let bitangent = normal.cross(tangent);
        let local = Vec3A::new(wo.dot(tangent), wo.dot(bitangent), wo.dot(normal).max(1e-4));
        let stretch = Vec3A::new(alpha.x, alpha.y, 1.0).max(Vec3A::splat(LEAST_ALPHA));
        let least = stretch.x.min(stretch.y);
        let s = 1.0 + (1.0 - local.z * local.z).max(0.0).sqrt();
        let bound = (1.0 - least * least) * s * s / (s * s + least * least * local.z * local.z);
        Self {
            tangent,
            bitangent,
            normal,
            wo: local,
            stretch,
            stretched_wo: (local * stretch).length(),
            bound,
        }
    }

    /// A world direction as a local one.
    #[inline(always)]
    pub fn localised(&self, world: Vec3A) -> Vec3A {
        Vec3A::new(world.dot(self.tangent), world.dot(self.bitangent), world.dot(self.normal))
    }

    /// A local direction as a world one.
    #[inline(always)]
    pub fn globalised(&self, local: Vec3A) -> Vec3A {
        self.tangent * local.x + self.bitangent * local.y + self.normal * local.z
    }

    /// A local microfacet normal that the viewer sees.
    #[inline(always)]
    pub fn visible_normal(&self, u: Vec2, is_bounded: bool) -> Vec3A {
        let wo = self.wo * self.stretch / self.stretched_wo;
        let lowest = if is_bounded { self.bound * wo.z } else { wo.z };
        let z = 1.0 - u.x * (1.0 + lowest);
        let around = on_circle(u.y) * (1.0 - z * z).max(0.0).sqrt();
        unit_or((wo + Vec3A::new(around.x, around.y, z)) * self.stretch, Vec3A::Z)
    }

    /// The terms that reflection and refraction share. `spread` is how densely microfacets map to directions.
    #[inline(always)]
    fn facing(&self, wi: Vec3A, h: Vec3A, cosine: f32, spread: f32) -> Facing {
        let slope = (h / self.stretch).length_squared();
        let density = spread / (PI * self.stretch.x * self.stretch.y * slope * slope);
        let pdfs = 0.5 * density / (Vec2::new(1.0, self.bound) * self.wo.z + self.stretched_wo);
        Facing { value: pdfs.x * self.unshadowed(wi), bounded_pdf: pdfs.y, pdf: pdfs.x, cosine }
    }

    /// The share of what the viewer sees that light from the local direction `wi` reaches too.
    #[inline(always)]
    pub fn unshadowed(&self, wi: Vec3A) -> f32 {
        let cos_i = wi.z.abs();
        cos_i * (self.wo.z + self.stretched_wo)
            / (cos_i * self.stretched_wo + self.wo.z * (wi * self.stretch).length())
    }

    /// Reflection from the local direction `wi`, which is above the surface.
    #[inline(always)]
    pub fn reflection(&self, wi: Vec3A) -> Facing {
        let h = unit_or(self.wo + wi, Vec3A::Z);
        self.facing(wi, h, self.wo.dot(h), 1.0)
    }

    /// Refraction from the local direction `wi`, which is in a medium `eta` times as dense.
    #[inline(always)]
    pub fn refraction(&self, wi: Vec3A, eta: f32) -> Facing {
        let sum = unit_or(self.wo + wi * eta, Vec3A::Z);
        let h = if sum.z < 0.0 { -sum } else { sum };
        let cos_o = self.wo.dot(h).max(0.0);
        let cos_i = (-wi.dot(h)).max(0.0);
        let apart = cos_o / eta - cos_i;
        self.facing(wi, h, cos_o, 4.0 * cos_o * cos_i / (apart * apart).max(1e-12))
    }

    /// The viewer's local direction, mirrored in the microfacet `h`.
    #[inline(always)]
    pub fn mirrored(&self, h: Vec3A) -> Vec3A {
        h * (2.0 * self.wo.dot(h)) - self.wo
    }

    /// The viewer's local direction, bent through the microfacet `h`.
    #[inline(always)]
    pub fn bent(&self, h: Vec3A, eta: f32) -> Vec3A {
        let cosine = self.wo.dot(h);
        (h * (cosine - (eta * eta - 1.0 + cosine * cosine).max(0.0).sqrt()) - self.wo) / eta
    }
}
