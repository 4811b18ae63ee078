//! Sheen, thin films, and the tables that say how much light each lobe returns.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3A, Vec4};

use super::ggx::{fresnel, schlick};
use super::maths::{between, cosines, unit_or};
use super::texture::round_small;

/// Entries along each side of one table of [`Albedos`].
pub const ALBEDO_SIDE: u32 = 32;
/// The tables for glass, after the first. Table `i` is for an index of refraction of `1 + (i / 4)^2`.
pub const GLASS_TABLES: u32 = 7;

/// Tables over the square root of the viewer's cosine, in rows of equal roughness.
#[derive(Clone, Copy)]
pub struct Albedos<'a> {
    /// The first holds the albedo of white GGX, the part of it that [`schlick`] weighs, its mean over all
    /// viewers, and the albedo of sheen. The others hold that of glass from outside and from inside.
    pub tables: &'a [Vec4],
}

impl Albedos<'_> {
    /// The entry of a table for this viewer and roughness.
    #[inline(always)]
    pub fn albedo(&self, table: u32, cosine: f32, roughness: f32) -> Vec4 {
        let place =
            Vec2::new(cosine.min(1.0).sqrt(), roughness.clamp(0.0, 1.0)) * (ALBEDO_SIDE as f32 - 1.001);
        let cell = place.floor();
        let share = place - cell;
        let first = (table * ALBEDO_SIDE + round_small(cell.y)) * ALBEDO_SIDE + round_small(cell.x);
        let upper = self.tables[first as usize].lerp(self.tables[(first + 1) as usize], share.x);
        let lower = self.tables[(first + ALBEDO_SIDE) as usize]
            .lerp(self.tables[(first + ALBEDO_SIDE + 1) as usize], share.x);
        upper.lerp(lower, share.y)
    }

    /// The light that rough glass keeps, by single scattering, at a boundary to `eta` times the density.
    #[inline(always)]
    pub fn glass_albedo(&self, cosine: f32, roughness: f32, eta: f32) -> f32 {
        let place = (4.0 * (eta.max(1.0 / eta) - 1.0).sqrt()).min(GLASS_TABLES as f32 - 1.001);
        let table = 1 + round_small(place.floor());
        let both = self
            .albedo(table, cosine, roughness)
            .lerp(self.albedo(table + 1, cosine, roughness), place - place.floor());
        if eta > 1.0 { both.x } else { both.y }
    }
}

/// White sheen times the cosine of `wi`, for local directions above the surface: the "Charlie" distribution
/// of Estevez and Kulla (2017) with their fit of its shadowing.
#[inline(always)]
pub fn sheen_lobe(wo: Vec3A, wi: Vec3A, roughness: f32) -> f32 {
    let alpha = (roughness * roughness).max(0.01);
    let h = unit_or(wo + wi, Vec3A::Z);
    let density = (2.0 + 1.0 / alpha) * (1.0 - h.z * h.z).max(1e-12).powf(0.5 / alpha) / TAU;
    density / (4.0 * wo.z * (1.0 + sheen_lambda(wo.z, alpha) + sheen_lambda(wi.z, alpha)))
}

#[inline(always)]
fn sheen_lambda(cosine: f32, alpha: f32) -> f32 {
    if cosine < 0.5 {
        return sheen_fit(cosine, alpha).exp();
    }
    (2.0 * sheen_fit(0.5, alpha) - sheen_fit(1.0 - cosine, alpha)).exp()
}

#[inline(always)]
fn sheen_fit(x: f32, alpha: f32) -> f32 {
    let smoothness = (1.0 - alpha) * (1.0 - alpha);
    let k = Vec4::new(21.5473, 3.82987, 0.19823, -1.9776)
        .lerp(Vec4::new(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    k.x / (1.0 + k.y * x.max(1e-9).powf(k.z)) + k.w * x + between(-4.32054, -4.85967, smoothness)
}

/// The reflectance of a base with reflectance `f0` under a film of this index and thickness in nanometres.
///
/// Airy's sum to its second order, integrated over the spectrum as by Belcour and Barla (2017). We give each of
/// red, green and blue one Gaussian band.
#[inline(always)]
pub fn film_reflectance(cosine: f32, f0: Vec3A, ior: f32, thickness: f32) -> Vec3A {
    // A film of no thickness must vanish.
    let eta = between(1.0, ior.max(1.0), (thickness / 0.03).clamp(0.0, 1.0));
    let inside = (1.0 - (1.0 - cosine * cosine) / (eta * eta)).max(0.0).sqrt();
    let top = fresnel(cosine, eta).min(0.9999);
    let root = f0.min(Vec3A::splat(0.9999)).sqrt();
    let base_ior = (1.0 + root) / (1.0 - root);
    let step = (base_ior - eta) / (base_ior + eta);
    let bottom = step * step + (1.0 - step * step) * schlick(inside);
    let passed = (1.0 - top) * (1.0 - top) * bottom / (1.0 - top * bottom);
    let echo = (top * bottom).sqrt();

    let path = 2.0 * eta * thickness * inside;
    let flipped = Vec3A::select(step.cmplt(Vec3A::ZERO), Vec3A::splat(0.5), Vec3A::ZERO);
    let turns = path / Vec3A::new(612.0, 545.0, 455.0) + flipped;
    let blur = (path * 3.4e-4) * (path * 3.4e-4);
    let first = Vec3A::from_vec4(cosines(turns.extend(0.0))) * (-blur).exp();
    let second = Vec3A::from_vec4(cosines(turns.extend(0.0) * 2.0)) * (-4.0 * blur).exp();
    let fringes = 2.0 * (1.0 - top - passed) * echo * (first - echo * second);
    (top + passed + fringes).clamp(Vec3A::ZERO, Vec3A::ONE)
}
