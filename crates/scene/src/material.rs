use glam::{Affine2, Vec2, Vec3, Vec4};

use crate::{Anisotropy, Clearcoat, Iridescence, Sheen, Specular, Transmission, Volume};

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
    /// The index of refraction.
    pub ior: f32,
    /// How far the index of refraction varies with wavelength: 20 over the Abbe number.
    pub dispersion: f32,
    /// The strength and tint of a dielectric's reflection.
    pub specular: Specular,
    /// A varnish on top.
    pub clearcoat: Clearcoat,
    /// The glow of fibres.
    pub sheen: Sheen,
    /// Light that passes through.
    pub transmission: Transmission,
    /// What that light meets inside.
    pub volume: Volume,
    /// A thin film on top.
    pub iridescence: Iridescence,
    /// Stretched highlights.
    pub anisotropy: Anisotropy,
    /// The author's own properties, as JSON.
    pub extras: Option<String>,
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
            ior: 1.5,
            dispersion: 0.0,
            specular: Specular::default(),
            clearcoat: Clearcoat::default(),
            sheen: Sheen::default(),
            transmission: Transmission::default(),
            volume: Volume::default(),
            iridescence: Iridescence::default(),
            anisotropy: Anisotropy::default(),
            extras: None,
        }
    }
}

/// What a texture's channels hold, which decides how it may be filtered and compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextureRole {
    /// sRGB colour.
    Colour,
    /// Linear numbers, unrelated from channel to channel.
    Data,
    /// A direction.
    Normal,
}

/// The one list of texture slots, borrowed as shared or as mutable.
macro_rules! slots {
    ($material:ident, $($borrow:tt)+) => {{
        use TextureRole::{Colour, Data, Normal};
        let older = ($($borrow)+ $material.specular_glossiness).into_iter().flat_map(|older| {
            [(Colour, $($borrow)+ older.diffuse_texture), (Colour, $($borrow)+ older.specular_glossiness_texture)]
        });
        [
            (Colour, $($borrow)+ $material.base_colour_texture),
            (Data, $($borrow)+ $material.metallic_roughness_texture),
            (Normal, $($borrow)+ $material.normal_texture),
            (Data, $($borrow)+ $material.occlusion_texture),
            (Colour, $($borrow)+ $material.emissive_texture),
            (Data, $($borrow)+ $material.specular.texture),
            (Colour, $($borrow)+ $material.specular.colour_texture),
            (Data, $($borrow)+ $material.clearcoat.texture),
            (Data, $($borrow)+ $material.clearcoat.roughness_texture),
            (Normal, $($borrow)+ $material.clearcoat.normal_texture),
            (Colour, $($borrow)+ $material.sheen.colour_texture),
            (Data, $($borrow)+ $material.sheen.roughness_texture),
            (Data, $($borrow)+ $material.transmission.texture),
            (Data, $($borrow)+ $material.volume.thickness_texture),
            (Data, $($borrow)+ $material.iridescence.texture),
            (Data, $($borrow)+ $material.iridescence.thickness_texture),
            (Normal, $($borrow)+ $material.anisotropy.texture),
        ]
        .into_iter()
        .chain(older)
    }};
}

impl Material {
    /// The texture of metalness and roughness, or that of specular and glossiness which takes its place.
    pub fn surface_texture(&self) -> Option<Texture> {
        let older = self.specular_glossiness.as_ref();
        older.map_or(self.metallic_roughness_texture, |older| older.specular_glossiness_texture)
    }

    /// The base colour and its texture, or the diffuse ones that take their place.
    pub fn colour(&self) -> (Vec4, Option<Texture>) {
        match &self.specular_glossiness {
            Some(older) => (older.diffuse, older.diffuse_texture),
            None => (self.base_colour, self.base_colour_texture),
        }
    }

    /// Every texture that is present.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        self.textures_by_role().map(|(_, texture)| texture)
    }

    /// Every texture that is present, with what it holds.
    pub fn textures_by_role(&self) -> impl Iterator<Item = (TextureRole, &Texture)> {
        slots!(self, &).filter_map(|(role, slot)| Some((role, slot.as_ref()?)))
    }

    /// Every texture that is present.
    pub fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
        slots!(self, &mut).filter_map(|(_, slot)| slot.as_mut())
    }

    /// Removes the textures for which `keep` is false.
    pub fn retain_textures(&mut self, mut keep: impl FnMut(&Texture) -> bool) {
        for (_, slot) in slots!(self, &mut) {
            slot.take_if(|texture| !keep(texture));
        }
    }

    /// The UV set that tangents follow, if the material needs tangents.
    pub fn tangent_uv_set(&self) -> Option<usize> {
        let directed = self.textures_by_role().find(|&(role, _)| role == TextureRole::Normal);
        directed.map(|(_, texture)| texture.uv_set).or((self.anisotropy.strength != 0.0).then_some(0))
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

impl Default for SpecularGlossiness {
    fn default() -> Self {
        Self {
            diffuse: Vec4::ONE,
            diffuse_texture: None,
            specular: Vec3::ONE,
            glossiness: 1.0,
            specular_glossiness_texture: None,
        }
    }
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
