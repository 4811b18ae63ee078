//! The `KHR_materials_*` extensions. The default of each leaves the material as it would be without it.

use glam::Vec3;

use crate::Texture;

/// The strength and tint of a dielectric's reflection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Specular {
    /// Scales the reflection at every angle, 0 to 1.
    pub strength: f32,
    /// Strength in alpha.
    pub texture: Option<Texture>,
    /// Linear colour that scales the reflection at normal incidence.
    pub colour: Vec3,
    /// sRGB colour.
    pub colour_texture: Option<Texture>,
}

impl Default for Specular {
    fn default() -> Self {
        Self { strength: 1.0, texture: None, colour: Vec3::ONE, colour_texture: None }
    }
}

/// A clear varnish with its own roughness and normals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clearcoat {
    /// How much of the surface it covers, 0 to 1.
    pub strength: f32,
    /// Strength in red.
    pub texture: Option<Texture>,
    /// Perceptual roughness, 0 to 1.
    pub roughness: f32,
    /// Roughness in green.
    pub roughness_texture: Option<Texture>,
    /// Tangent-space normals, green up.
    pub normal_texture: Option<Texture>,
    /// Multiplies the x and y of the normal texture.
    pub normal_scale: f32,
}

impl Default for Clearcoat {
    fn default() -> Self {
        Self {
            strength: 0.0,
            texture: None,
            roughness: 0.0,
            roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
        }
    }
}

/// The glow of cloth at grazing angles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sheen {
    /// Linear colour; black turns it off.
    pub colour: Vec3,
    /// sRGB colour.
    pub colour_texture: Option<Texture>,
    /// Perceptual roughness, 0 to 1.
    pub roughness: f32,
    /// Roughness in alpha.
    pub roughness_texture: Option<Texture>,
}

/// Light that passes through the surface, tinted by the base colour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transmission {
    /// The share of unreflected light that passes, 0 to 1.
    pub strength: f32,
    /// Strength in red.
    pub texture: Option<Texture>,
}

/// The medium inside a closed, transmissive mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// In the mesh's units; zero for a thin wall, which neither refracts nor absorbs.
    pub thickness: f32,
    /// Thickness in green.
    pub thickness_texture: Option<Texture>,
    /// How far white light travels, in world units, to take on `attenuation_colour`. May be infinite.
    pub attenuation_distance: f32,
    /// Linear colour.
    pub attenuation_colour: Vec3,
}

impl Default for Volume {
    fn default() -> Self {
        Self {
            thickness: 0.0,
            thickness_texture: None,
            attenuation_distance: f32::INFINITY,
            attenuation_colour: Vec3::ONE,
        }
    }
}

/// A thin film whose hue changes with the angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Iridescence {
    /// How much of the surface it covers, 0 to 1.
    pub strength: f32,
    /// Strength in red.
    pub texture: Option<Texture>,
    /// The film's index of refraction.
    pub ior: f32,
    /// Nanometres where the thickness texture is 0.
    pub thickness_min: f32,
    /// Nanometres where it is 1, or absent.
    pub thickness_max: f32,
    /// Thickness in green.
    pub thickness_texture: Option<Texture>,
}

impl Default for Iridescence {
    fn default() -> Self {
        Self {
            strength: 0.0,
            texture: None,
            ior: 1.3,
            thickness_min: 100.0,
            thickness_max: 400.0,
            thickness_texture: None,
        }
    }
}

/// Highlights stretched along one direction, as on brushed metal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Anisotropy {
    /// 0 to 1.
    pub strength: f32,
    /// Radians from the tangent towards the bitangent.
    pub rotation: f32,
    /// The direction in red and green, strength in blue.
    pub texture: Option<Texture>,
}
