//! Materials as kernels read them, and what one looks like at a point.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};

use super::texture::TextureSlot;

/// [`Material::flags`]: back faces are drawn.
pub const DOUBLE_SIDED: u32 = 1;
/// [`Material::flags`]: the surface is absent where alpha is below the cutoff.
pub const ALPHA_MASK: u32 = 2;
/// [`Material::flags`]: alpha is the share of the surface that covers.
pub const ALPHA_BLEND: u32 = 4;
/// [`Material::flags`]: the base colour is emitted, and nothing is reflected.
pub const UNLIT: u32 = 8;
/// [`Material::flags`]: the base colour is a diffuse colour, and `surface` is specular colour and glossiness.
pub const SPECULAR_GLOSSINESS: u32 = 16;
/// [`Material::flags`]: vertex colours multiply the base colour.
pub const VERTEX_COLOURS: u32 = 32;

/// [`Material::flags`]: the material has [`Layers`](crate::Layers).
pub const LAYERED: u32 = 64;
/// [`Material::flags`]: the surface bounds a medium, which refracts and absorbs.
pub const VOLUME: u32 = 128;
/// [`Material::flags`]: a thin, smooth and even pane, which light passes straight through.
pub const CLEAR_PANE: u32 = 256;
/// [`Material::flags`]: the material emits light, or is unlit.
pub const EMITS: u32 = 512;

/// Entries of [`Material::layers`]; `layers.rs` names them.
pub const LAYER_COUNT: usize = 11;

/// A dielectric's reflectance at normal incidence.
pub const DIELECTRIC_SPECULAR: f32 = 0.04;

/// Factors, and the textures that multiply them.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Material {
    /// Linear colour and alpha.
    pub base_colour: Vec4,
    /// Roughness in y and metalness in z, as in the texture.
    pub surface: Vec4,
    /// Emitted radiance; w is unused.
    pub emissive: Vec4,
    /// Multiplies the x and y of the normal texture.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies.
    pub occlusion_strength: f32,
    /// For [`ALPHA_MASK`].
    pub alpha_cutoff: f32,
    /// The constants of this module.
    pub flags: u32,
    /// Multiplies `base_colour`.
    pub base_colour_texture: TextureSlot,
    /// Multiplies `surface`.
    pub surface_texture: TextureSlot,
    /// Multiplies `emissive`.
    pub emissive_texture: TextureSlot,
    /// Tangent-space normals.
    pub normal_texture: TextureSlot,
    /// Occlusion in red. With no levels but a non-zero strength, it is the red of `surface_texture`.
    pub occlusion_texture: TextureSlot,
    /// What a unit of length inside absorbs, and in w the index of refraction.
    pub medium: Vec4,
    /// The factors of the extensions, each in the channels of its texture.
    pub layers: [Vec4; LAYER_COUNT],
    /// Multiply `layers`.
    pub layer_textures: [TextureSlot; LAYER_COUNT],
}

/// What a surface looks like at one point. Appearances are mixed by weighted sums.
#[derive(Clone, Copy, Debug)]
pub struct Appearance {
    /// Linear base colour.
    pub colour: Vec3A,
    /// The shading normal, on the side that is looked at.
    pub normal: Vec3A,
    /// Occlusion, roughness and metalness.
    pub orm: Vec3A,
    /// Emitted radiance.
    pub emissive: Vec3A,
    /// The clearcoat's strength, its roughness times that strength, and transmission.
    pub coat: Vec3A,
    /// The sheen's colour, and in w its roughness times the sum of that colour's channels.
    pub sheen: Vec4,
    /// A dielectric's reflectance over that of the core material, and in w the strength of its reflection.
    pub specular: Vec4,
    /// How much of what lies behind it covers; in a sum, the total weight.
    pub alpha: f32,
}

#[inline(always)]
fn brightness(colour: Vec3A) -> f32 {
    (colour * colour).dot(Vec3A::new(0.299, 0.587, 0.114)).sqrt()
}

impl Appearance {
    /// The empty sum.
    #[inline(always)]
    pub fn nothing() -> Self {
        Self {
            colour: Vec3A::ZERO,
            normal: Vec3A::ZERO,
            orm: Vec3A::ZERO,
            emissive: Vec3A::ZERO,
            coat: Vec3A::ZERO,
            sheen: Vec4::ZERO,
            specular: Vec4::ZERO,
            alpha: 0.0,
        }
    }

    /// Adds `other`, whatever its own alpha, with this weight.
    #[inline(always)]
    pub fn accumulate(&mut self, other: &Self, weight: f32) {
        self.colour += other.colour * weight;
        self.normal += other.normal * weight;
        self.orm += other.orm * weight;
        self.emissive += other.emissive * weight;
        self.coat += other.coat * weight;
        self.sheen += other.sheen * weight;
        self.specular += other.specular * weight;
        self.alpha += weight;
    }

    /// The mean of a sum that is not empty. Its normal is left shorter than one.
    #[inline(always)]
    pub fn mean(&self) -> Self {
        let mut mean = Self::nothing();
        mean.accumulate(self, 1.0 / self.alpha);
        mean.alpha = 1.0;
        mean
    }

    /// Takes in `film`, a smooth layer that covers `share` of this one. Its reflection becomes a clearcoat, which
    /// keeps both highlights where a mean of the two roughnesses would keep neither.
    #[inline(always)]
    pub fn varnish(&mut self, film: &Self, share: f32) {
        let reflected = Vec3A::splat(DIELECTRIC_SPECULAR).lerp(film.colour, film.orm.z) * share;
        let strength =
            (reflected.min_element() / DIELECTRIC_SPECULAR + film.coat.x * share).min(share.sqrt());
        let rest = (reflected - DIELECTRIC_SPECULAR * strength).max(Vec3A::ZERO);
        let own = self.colour * (1.0 - share) + film.colour * (share * (1.0 - film.orm.z)) + rest;
        self.colour = own / (1.0 - DIELECTRIC_SPECULAR * strength);
        self.emissive = self.emissive.lerp(film.emissive, share);
        self.coat = Vec3A::new(strength, strength * film.orm.y, self.coat.z);
    }

    /// Stands in for the clearcoat and the sheen with the colour and the roughness.
    #[inline(always)]
    pub fn fold_layers(&mut self) {
        // A coat over a metal adds a reflection. Over a dielectric it does too, but the two share one lobe here.
        let coated = self.coat.x * DIELECTRIC_SPECULAR;
        self.colour = self.colour * (1.0 - coated) + coated + Vec3A::from_vec4(self.sheen) * 0.12;
        let sharpened = 0.4 * (1.0 - self.orm.z) * (self.coat.y - self.coat.x * self.orm.y);
        self.orm += Vec3A::new(0.0, sharpened, 0.0);
    }

    /// Takes `colour` as a diffuse colour, and finds the base colour, metalness and roughness that reflect
    /// as it does together with `specular`, whose w is glossiness.
    #[inline(always)]
    pub fn convert_specular_glossiness(&mut self, specular: Vec4) {
        let reflected = Vec3A::from_vec4(specular);
        let diffuse = self.colour * ((1.0 - reflected.max_element()) / (1.0 - DIELECTRIC_SPECULAR)).min(1.0);
        // Diffuse is base * (1 - m) and specular is mix(0.04, base, m): a quadratic in m.
        let b = brightness(diffuse) + brightness(reflected) - 2.0 * DIELECTRIC_SPECULAR;
        let c = (DIELECTRIC_SPECULAR - brightness(reflected)).min(0.0);
        let metallic =
            (((b * b - 4.0 * DIELECTRIC_SPECULAR * c).sqrt() - b) / (2.0 * DIELECTRIC_SPECULAR)).min(1.0);
        let metallic = if c == 0.0 { 0.0 } else { metallic };
        self.colour = diffuse + (reflected - DIELECTRIC_SPECULAR * (1.0 - metallic)).max(Vec3A::ZERO);
        self.orm = Vec3A::new(self.orm.x, 1.0 - specular.w, metallic);
    }
}
