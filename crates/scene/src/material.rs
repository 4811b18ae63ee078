use glam::{Affine2, Vec2, Vec3, Vec4};

/// A glTF metal-rough material. Each texture multiplies the factor beside it.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The name in the file; may be empty.
    pub name: String,
    /// Linear colour and alpha.
    pub base_colour: Vec4,
    /// sRGB colour and linear alpha.
    pub base_colour_texture: Option<Texture>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness, 0 to 1.
    pub roughness: f32,
    /// Roughness in green, metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// Tangent-space normals, green up.
    pub normal_texture: Option<Texture>,
    /// Multiplies the x and y of the normal texture.
    pub normal_scale: f32,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<Texture>,
    /// How much of the occlusion applies, 0 to 1.
    pub occlusion_strength: f32,
    /// Linear emitted colour, 0 to 1.
    pub emissive: Vec3,
    /// sRGB emitted colour.
    pub emissive_texture: Option<Texture>,
    /// Multiplies the emission, past 1 if need be.
    pub emissive_strength: f32,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is, without lighting.
    pub unlit: bool,
    /// When present, takes the place of base colour, metalness and roughness.
    pub specular_glossiness: Option<SpecularGlossiness>,
}

impl Default for Material {
    /// glTF's default material.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_colour: Vec4::ONE,
            base_colour_texture: None,
            metallic: 1.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            emissive_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            specular_glossiness: None,
        }
    }
}

/// The older way to describe a surface (`KHR_materials_pbrSpecularGlossiness`).
#[derive(Clone, Debug, PartialEq)]
pub struct SpecularGlossiness {
    /// Linear diffuse colour and alpha.
    pub diffuse: Vec4,
    /// sRGB diffuse colour and linear alpha.
    pub diffuse_texture: Option<Texture>,
    /// Linear reflectance at normal incidence.
    pub specular: Vec3,
    /// One minus roughness.
    pub glossiness: f32,
    /// sRGB specular colour, with linear glossiness in alpha.
    pub specular_glossiness_texture: Option<Texture>,
}

/// What the alpha of the base colour means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface is absent where alpha is below this cutoff.
    Mask(f32),
    /// The share of the surface that covers what lies behind it.
    Blend,
}

/// An image, and how a material lays it on a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Texture {
    /// Index into the scene's images.
    pub image: usize,
    /// Which of the primitive's UV sets to use.
    pub uv_set: usize,
    /// Applied to the UVs before the look-up.
    pub transform: UvTransform,
    /// Wrapping and filtering.
    pub sampler: Sampler,
}

/// Scale, then rotation, then offset (`KHR_texture_transform`).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// Added last.
    pub offset: Vec2,
    /// Radians, counter-clockwise as seen in the image, where v points down.
    pub rotation: f32,
    /// Applied first.
    pub scale: Vec2,
}

impl Default for UvTransform {
    fn default() -> Self {
        Self { offset: Vec2::ZERO, rotation: 0.0, scale: Vec2::ONE }
    }
}

impl UvTransform {
    /// The transform as a matrix.
    pub fn matrix(self) -> Affine2 {
        Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}

/// How a texture is wrapped and filtered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    /// Whether magnified texels show as squares.
    pub nearest: bool,
}

/// What lies outside the unit square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image's edge.
    Clamp,
    /// The image, mirrored each time.
    Mirror,
}
