//! The glTF material as a sum of lobes: clearcoat over sheen over a metal, dielectric or glass base.
//!
//! Invariant: a white material neither loses nor gains light. Each layer passes on what its tabulated albedo
//! leaves, and microfacet lobes are scaled up by what single scattering misses (Turquin 2019). The price is
//! that the sum is not reciprocal.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::ggx::{Ggx, fresnel, schlick};
use super::layers::Layers;
use super::lobes::{Albedos, film_reflectance, sheen_lobe};
use super::material::{Appearance, CLEAR_PANE, VOLUME};
use super::maths::{any_tangent, between, cosine_direction, unit_or};

const COAT_F0: f32 = 0.04;

/// A surface point's response to light, for one viewer.
#[derive(Clone, Copy)]
pub struct Bsdf {
    /// The base's microfacets.
    pub base: Ggx,
    coat: Ggx,
    /// The triangle's normal on the viewer's side.
    pub flat: Vec3A,
    lambert: Vec3A,
    /// The sheen's weight, and its roughness in w.
    sheen: Vec4,
    f0: Vec3A,
    f90: Vec3A,
    transmitted: Vec3A,
    coat_weight: f32,
    /// The weight of the reflection from a medium's boundary.
    glass: f32,
    /// The density behind the surface over that before it; zero for a thin wall.
    eta: f32,
    /// How often the diffuse, specular, coat and transmitting lobes are drawn.
    pub chances: Vec4,
    /// What the diffuse lobes return of an even light.
    pub diffuse_albedo: Vec3A,
    /// What the others return.
    pub specular_albedo: Vec3A,
    /// The roughness of the base.
    pub roughness: f32,
}

/// The response to light from one direction, times its cosine.
#[derive(Clone, Copy)]
pub struct Response {
    /// From the diffuse lobes and sheen.
    pub diffuse: Vec3A,
    /// From the others.
    pub specular: Vec3A,
    /// How densely [`Bsdf::draw_direction`] gives this direction.
    pub pdf: f32,
}

/// A dielectric's reflectance at normal incidence.
#[inline(always)]
pub fn dielectric_f0(ior: f32) -> f32 {
    (ior - 1.0) * (ior - 1.0) / ((ior + 1.0) * (ior + 1.0))
}

/// Its reflectance at grazing angles: one, but fading as the index nears one, where there is no boundary.
#[inline(always)]
pub fn dielectric_f90(ior: f32) -> f32 {
    (100.0 * dielectric_f0(ior)).min(1.0)
}

/// `normal`, bent as little as keeps the mirror image of `wo` above the triangle (Keller et al. 2017).
#[inline(always)]
fn kept_above(normal: Vec3A, flat: Vec3A, wo: Vec3A) -> Vec3A {
    let mirrored = normal * (2.0 * normal.dot(wo)) - wo;
    let lack = (0.5 * flat.dot(wo)).min(0.01) - mirrored.dot(flat);
    if lack <= 0.0 && normal.dot(wo) > 0.0 {
        return normal;
    }
    unit_or(wo + unit_or(mirrored + flat * lack.max(0.0), flat), flat)
}

/// The factor that gives a GGX lobe back what it loses between microfacets.
#[inline(always)]
fn compensation(f0: Vec3A, f90: Vec3A, table: Vec4) -> Vec3A {
    let mean = f0 + (f90 - f0) * (1.0 / 21.0);
    1.0 + mean * table.z * (1.0 - table.x) / ((1.0 - mean * (1.0 - table.z)) * table.x)
}

impl Albedos<'_> {
    /// The response of a point with this look, these layers and these material flags to a viewer along `wo`.
    /// `flat` is the triangle's normal on the viewer's side, and `side` is -1 if that is its back.
    #[inline(always)]
    pub fn bsdf(
        &self,
        look: &Appearance,
        layers: &Layers,
        flags: u32,
        flat: Vec3A,
        side: f32,
        wo: Vec3A,
    ) -> Bsdf {
        let normal = kept_above(look.normal, flat, wo);
        let metal = look.orm.z.clamp(0.0, 1.0);
        let colour = look.colour.clamp(Vec3A::ZERO, Vec3A::ONE);
        let is_medium = flags & VOLUME != 0 && layers.transmission > 0.0;
        let refracts = is_medium && layers.ior > 1.005;
        // With no change of index, nothing bends the light, however rough the boundary is.
        let roughness = if is_medium && !refracts { 0.0 } else { look.orm.y.clamp(0.0, 1.0) };
        let mut alpha = Vec2::splat(roughness * roughness);
        let mut tangent = any_tangent(normal);
        let mut table_roughness = roughness;
        if layers.anisotropy > 0.0 {
            alpha.x = between(alpha.x, 1.0, (layers.anisotropy * layers.anisotropy).min(1.0));
            tangent = unit_or(layers.grain - normal * normal.dot(layers.grain), tangent);
            table_roughness = (0.5 * alpha.dot(alpha)).sqrt().sqrt();
        }
        let base = Ggx::new(normal, tangent, alpha, wo);

        let mut under = 1.0f32;
        let mut coat = base;
        let mut coat_weight = 0.0f32;
        if layers.coat.x > 0.0 {
            let coat_normal = kept_above(layers.coat_normal, flat, wo);
            coat = Ggx::new(
                coat_normal,
                any_tangent(coat_normal),
                Vec2::splat(layers.coat.y * layers.coat.y),
                wo,
            );
            let table = self.albedo(0, coat.wo.z, layers.coat.y);
            coat_weight = layers.coat.x.min(1.0);
            under -= coat_weight * (COAT_F0 * (table.x - table.y) + table.y);
        }
        let coat_albedo = 1.0 - under;

        let mut sheen = Vec4::ZERO;
        let mut sheen_albedo = Vec3A::ZERO;
        let sheen_colour = Vec3A::from_vec4(layers.sheen);
        if sheen_colour.max_element() > 0.0 {
            let white = self.albedo(0, base.wo.z, layers.sheen.w).w;
            let weight = sheen_colour.min(Vec3A::ONE) * (under / white.max(1.0));
            sheen = weight.extend(layers.sheen.w);
            sheen_albedo = weight * white;
            under -= sheen_albedo.max_element();
        }

        let tint = Vec3A::from_vec4(layers.specular);
        let mut clear_f0 = (tint * dielectric_f0(layers.ior)).min(Vec3A::ONE) * layers.specular.w;
        let mut clear_f90 = Vec3A::splat(dielectric_f90(layers.ior) * layers.specular.w);
        let mut metal_f0 = colour;
        let mut metal_f90 = Vec3A::ONE;
        if layers.film.x > 0.0 {
            let on_clear = film_reflectance(base.wo.z, clear_f0, layers.film.y, layers.film.z);
            let on_metal = film_reflectance(base.wo.z, colour, layers.film.y, layers.film.z);
            clear_f0 = clear_f0.lerp(on_clear, layers.film.x);
            clear_f90 = clear_f90.lerp(on_clear, layers.film.x);
            metal_f0 = metal_f0.lerp(on_metal, layers.film.x);
            metal_f90 = metal_f90.lerp(on_metal, layers.film.x);
        }
        let table = self.albedo(0, base.wo.z, table_roughness);
        let passing = layers.transmission.clamp(0.0, 1.0);
        let glass_share = if refracts { under * (1.0 - metal) * passing } else { 0.0 };
        let clear_share = under * (1.0 - metal) - glass_share;
        let clear_scale = compensation(clear_f0, clear_f90, table);
        let metal_scale = compensation(metal_f0, metal_f90, table) * (under * metal);
        let f0 = clear_f0 * clear_scale * clear_share + metal_f0 * metal_scale;
        let f90 = clear_f90 * clear_scale * clear_share + metal_f90 * metal_scale;
        let clear_albedo = (clear_f0 * (table.x - table.y) + clear_f90 * table.y) * clear_scale;
        let reflected = f0 * (table.x - table.y) + f90 * table.y;
        let body = colour * (clear_share * (1.0 - clear_albedo.max_element()).max(0.0));

        let mut lambert = body;
        let mut passed = Vec3A::ZERO;
        let mut transmitted = Vec3A::ZERO;
        let mut glass = 0.0f32;
        let mut eta = 0.0f32;
        if refracts {
            eta = if side > 0.0 { layers.ior } else { 1.0 / layers.ior };
            glass = glass_share / self.glass_albedo(base.wo.z, table_roughness, eta);
            transmitted = colour * glass;
            passed = colour.lerp(Vec3A::ONE, fresnel(base.wo.z, eta)) * glass_share;
        } else if passing > 0.0 {
            lambert = body * (1.0 - passing);
            // Paths step through a clear pane without scattering.
            passed = if flags & CLEAR_PANE == 0 { body * passing } else { Vec3A::ZERO };
            transmitted = passed / table.x;
        }

        let diffuse_albedo = lambert + sheen_albedo;
        let sizes = Vec4::new(
            diffuse_albedo.max_element(),
            reflected.max_element(),
            coat_albedo,
            passed.max_element(),
        );
        Bsdf {
            base,
            coat,
            flat,
            lambert: lambert * (1.0 / PI),
            sheen,
            f0,
            f90,
            transmitted,
            coat_weight,
            glass,
            eta,
            chances: sizes / sizes.dot(Vec4::ONE).max(1e-20),
            diffuse_albedo,
            specular_albedo: reflected + passed + coat_albedo,
            roughness,
        }
    }
}

impl Bsdf {
    /// The response to light from `wi`.
    #[inline(always)]
    pub fn respond(&self, wi: Vec3A) -> Response {
        let mut response = Response { diffuse: Vec3A::ZERO, specular: Vec3A::ZERO, pdf: 0.0 };
        let local = self.base.localised(wi);
        if wi.dot(self.flat) <= 0.0 {
            if local.z < 0.0 && self.chances.w > 0.0 {
                if self.eta == 0.0 {
                    let lobe = self.base.reflection(local * Vec3A::new(1.0, 1.0, -1.0));
                    response.specular = self.transmitted * lobe.value;
                    response.pdf = self.chances.w * lobe.bounded_pdf;
                } else {
                    let lobe = self.base.refraction(local, self.eta);
                    let passing = 1.0 - fresnel(lobe.cosine, self.eta);
                    response.specular = self.transmitted * (passing * lobe.value);
                    response.pdf = self.chances.w * passing * lobe.pdf;
                }
            }
            return response;
        }
        if local.z > 0.0 {
            let lobe = self.base.reflection(local);
            response.diffuse = self.lambert * local.z;
            response.specular = self.f0.lerp(self.f90, schlick(lobe.cosine)) * lobe.value;
            response.pdf = self.chances.x * local.z * (1.0 / PI) + self.chances.y * lobe.bounded_pdf;
            if self.glass > 0.0 {
                let mirrored = fresnel(lobe.cosine, self.eta);
                response.specular += self.glass * mirrored * lobe.value;
                response.pdf += self.chances.w * mirrored * lobe.pdf;
            }
            if self.sheen.x + self.sheen.y + self.sheen.z > 0.0 {
                response.diffuse +=
                    Vec3A::from_vec4(self.sheen) * sheen_lobe(self.base.wo, local, self.sheen.w);
            }
        }
        if self.coat_weight > 0.0 && wi.dot(self.coat.normal) > 0.0 {
            let lobe = self.coat.reflection(self.coat.localised(wi));
            response.specular += self.coat_weight * between(COAT_F0, 1.0, schlick(lobe.cosine)) * lobe.value;
            response.pdf += self.chances.z * lobe.bounded_pdf;
        }
        response
    }

    /// A unit direction for the uniform numbers `u`; zero if the lobe that was drawn sent it the wrong way.
    #[inline(always)]
    pub fn draw_direction(&self, u: Vec3) -> Vec3A {
        // The number that chose the lobe is stretched and used again, which keeps each lobe's samples even.
        let mut local = Vec3A::ZERO;
        let mut lobe = self.base;
        let mut crosses = false;
        if u.x < self.chances.x {
            local = cosine_direction(Vec2::new(u.x / self.chances.x, u.y));
        } else {
            let mut rest = u.x - self.chances.x;
            let mut chance = self.chances.y;
            if rest >= chance && self.chances.z + self.chances.w > 0.0 {
                rest -= chance;
                crosses = rest >= self.chances.z && self.chances.w > 0.0;
                rest -= if crosses { self.chances.z } else { 0.0 };
                chance = if crosses { self.chances.w } else { self.chances.z };
                if !crosses {
                    lobe = self.coat;
                }
            }
            let is_glass = crosses && self.eta != 0.0;
            let h = lobe.visible_normal(Vec2::new((rest / chance.max(1e-20)).min(0.999_999), u.y), !is_glass);
            local += lobe.mirrored(h);
            if is_glass {
                crosses = u.z >= fresnel(lobe.wo.dot(h), self.eta);
                if crosses {
                    local = lobe.bent(h, self.eta);
                }
            } else if crosses {
                local *= Vec3A::new(1.0, 1.0, -1.0);
            }
        }
        let wi = lobe.globalised(local);
        if (local.z < 0.0) == crosses && (wi.dot(self.flat) <= 0.0) == crosses { wi } else { Vec3A::ZERO }
    }
}
