//! Evaluates the `KHR_materials_*` extensions at a point.

use glam::{Vec2, Vec3A, Vec4};

use super::ggx::schlick;
use super::material::{DIELECTRIC_SPECULAR, LAYER_COUNT, LAYERED, UNLIT};
use super::surface::{Place, Surfaces};

/// In [`Material::layers`](crate::Material::layers): the strength of a dielectric's reflection, in w.
pub const SPECULAR: usize = 0;
/// Its colour.
pub const SPECULAR_COLOUR: usize = 1;
/// The clearcoat's strength, in x.
pub const COAT: usize = 2;
/// Its roughness, in y.
pub const COAT_ROUGHNESS: usize = 3;
/// Its normal. The factor is one, with the normal's scale in w.
pub const COAT_NORMAL: usize = 4;
/// The sheen's colour.
pub const SHEEN_COLOUR: usize = 5;
/// Its roughness, in w.
pub const SHEEN_ROUGHNESS: usize = 6;
/// Transmission, in x.
pub const TRANSMISSION: usize = 7;
/// The thin film's strength in x, and its index of refraction in w.
pub const FILM: usize = 8;
/// What its texture adds to its least thickness in y, and that least in w.
pub const FILM_THICKNESS: usize = 9;
/// Anisotropy: the factor is one in x and y, the strength in z and the rotation in w.
pub const ANISOTROPY: usize = 10;

/// What the extensions add to an [`Appearance`](crate::Appearance).
#[derive(Clone, Copy, Debug)]
pub struct Layers {
    /// The colour of a dielectric's reflection, and its strength in w.
    pub specular: Vec4,
    /// The sheen's colour, and its roughness in w.
    pub sheen: Vec4,
    /// The clearcoat's normal, on the side that is looked at.
    pub coat_normal: Vec3A,
    /// The direction that highlights stretch along.
    pub grain: Vec3A,
    /// The thin film's strength, index of refraction, and thickness in nanometres.
    pub film: Vec3A,
    /// The clearcoat's strength and roughness.
    pub coat: Vec2,
    /// How far highlights stretch, from 0 to 1.
    pub anisotropy: f32,
    /// The share of unreflected light that passes through.
    pub transmission: f32,
    /// The index of refraction.
    pub ior: f32,
}

impl Layers {
    /// What a material without extensions has.
    #[inline(always)]
    pub fn plain() -> Self {
        Self {
            specular: Vec4::ONE,
            sheen: Vec4::ZERO,
            coat_normal: Vec3A::Z,
            grain: Vec3A::X,
            film: Vec3A::ZERO,
            coat: Vec2::ZERO,
            anisotropy: 0.0,
            transmission: 0.0,
            ior: 1.5,
        }
    }
}

impl Surfaces<'_> {
    /// What gets through the clearcoat of [`Surfaces::emission`], at this cosine to the surface's normal.
    #[inline(always)]
    pub fn emission_at(&self, place: &mut Place, colour: Vec4, cosine: f32) -> Vec3A {
        let material = &self.materials[place.corners.w as usize];
        let mut coat = 0.0f32;
        if material.flags & (LAYERED | UNLIT) == LAYERED && material.layers[COAT].x > 0.0 {
            coat = material.layers[COAT].x * self.texture(&material.layer_textures[COAT], place).x;
        }
        let reflected = DIELECTRIC_SPECULAR + (1.0 - DIELECTRIC_SPECULAR) * schlick(cosine.abs());
        self.emission(place, colour) * (1.0 - coat * reflected)
    }

    /// The extensions' values at `place`.
    #[inline(always)]
    pub fn layers_at(&self, place: &mut Place) -> Layers {
        let material = &self.materials[place.corners.w as usize];
        let mut layers = Layers::plain();
        if material.flags & LAYERED == 0 {
            return layers;
        }
        let mut values = material.layers;
        for layer in 0..LAYER_COUNT as u32 {
            if material.layer_textures[layer as usize].levels != 0 {
                let texel = self.texture(&material.layer_textures[layer as usize], place);
                values[layer as usize] *= texel;
            }
        }
        layers.specular = Vec3A::from_vec4(values[SPECULAR_COLOUR]).extend(values[SPECULAR].w);
        layers.sheen = Vec3A::from_vec4(values[SHEEN_COLOUR]).extend(values[SHEEN_ROUGHNESS].w);
        layers.coat = Vec2::new(values[COAT].x, values[COAT_ROUGHNESS].y);
        let thickness = material.layers[FILM_THICKNESS].w + values[FILM_THICKNESS].y;
        layers.film = Vec3A::new(values[FILM].x, material.layers[FILM].w, thickness);
        layers.transmission = values[TRANSMISSION].x;
        layers.ior = material.medium.w;

        let smooth = self.smooth_normal(place);
        layers.coat_normal = smooth * place.side;
        if material.layer_textures[COAT_NORMAL].levels != 0 {
            let scale = material.layers[COAT_NORMAL].w;
            let bump = (Vec3A::from_vec4(values[COAT_NORMAL]) * 2.0 - 1.0) * Vec3A::new(scale, scale, 1.0);
            layers.coat_normal = self.out_of_tangent_space(place, smooth, bump) * place.side;
        }
        layers.anisotropy = values[ANISOTROPY].z;
        if layers.anisotropy > 0.0 {
            let is_mapped = material.layer_textures[ANISOTROPY].levels != 0;
            let mapped = Vec2::new(values[ANISOTROPY].x, values[ANISOTROPY].y) * 2.0 - 1.0;
            let along = if is_mapped { mapped } else { Vec2::new(1.0, 0.0) };
            let angle = material.layers[ANISOTROPY].w;
            let turned = along * angle.cos() + Vec2::new(-along.y, along.x) * angle.sin();
            layers.grain = self.out_of_tangent_space(place, smooth, Vec3A::new(turned.x, turned.y, 0.0));
        }
        layers
    }
}
