//! Evaluates a model's materials at a point of one of its triangles.

use glam::{UVec4, Vec2, Vec3, Vec3A, Vec4};

use super::bsdf::dielectric_f0;
use super::bvh::Bvh;
use super::material::{
    ALPHA_BLEND, ALPHA_MASK, Appearance, DIELECTRIC_SPECULAR, LAYERED, Material, SPECULAR_GLOSSINESS, UNLIT,
    VERTEX_COLOURS,
};
use super::maths::{interpolate, unit_or};
use super::texture::{TextureSlot, Textures};
use super::triangle::Hit;

/// A model with its materials.
#[derive(Clone, Copy)]
pub struct Surfaces<'a> {
    /// Its triangles.
    pub bvh: Bvh<'a>,
    /// Its textures.
    pub textures: Textures<'a>,
    /// For each triangle of the tree: three vertices, then a material.
    pub corners: &'a [UVec4],
    /// For each vertex; zero where triangles are flat.
    pub normals: &'a [Vec4],
    /// For each vertex, if any material has a normal texture.
    pub tangents: &'a [Vec4],
    /// For each vertex, if any material has [`VERTEX_COLOURS`].
    pub colours: &'a [Vec4],
    /// For each vertex, one set after another.
    pub uvs: &'a [Vec2],
    /// What `corners` refer to.
    pub materials: &'a [Material],
}

/// A point of a triangle, with the UVs of the set that was last asked for.
#[derive(Clone, Copy)]
pub struct Place {
    /// Its triangle's vertices and material.
    pub corners: UVec4,
    /// The weights of those vertices.
    pub weights: Vec3,
    /// The unit normal of the triangle's front.
    pub flat: Vec3A,
    /// 1 if the front is looked at, and -1 if the back is.
    pub side: f32,
    /// The area to average over, as a share of twice the triangle's.
    share: f32,
    first_uv: u32,
    uv: Vec2,
    uv_area: f32,
}

/// The variance of slopes that a mean of unit normals of this length stands for (Toksvig 2005), less what rounding
/// to bytes explains.
#[inline(always)]
pub fn normal_spread(length: f32) -> f32 {
    2.0 * (0.995 - length).max(0.0) / length.max(0.1)
}

/// The roughness of a surface whose slopes vary by `spread` more.
#[inline(always)]
pub fn roughened(roughness: f32, spread: f32) -> f32 {
    (roughness * roughness * roughness * roughness + spread).min(1.0).sqrt().sqrt()
}

impl Place {
    /// For a hit that is on no triangle.
    #[inline(always)]
    pub fn nowhere() -> Self {
        Self {
            corners: UVec4::ZERO,
            weights: Vec3::ZERO,
            flat: Vec3A::ZERO,
            side: 1.0,
            share: 0.0,
            first_uv: 0,
            uv: Vec2::ZERO,
            uv_area: 0.0,
        }
    }
}

impl Surfaces<'_> {
    /// The material of a triangle of the tree.
    #[inline(always)]
    pub fn material_of(&self, triangle: u32) -> u32 {
        self.corners[triangle as usize].w
    }

    /// The point of `hit`, whose textures are to be averaged over about `area` of the surface.
    #[inline(always)]
    pub fn place(&self, hit: &Hit, area: f32) -> Place {
        let area_normal = self.bvh.triangles[hit.triangle as usize].area_normal();
        let per_area = 1.0 / area_normal.length().max(1e-18);
        Place {
            corners: self.corners[hit.triangle as usize],
            weights: hit.weights,
            flat: area_normal * per_area,
            side: if hit.back == 0 { 1.0 } else { -1.0 },
            share: area * per_area,
            first_uv: u32::MAX,
            uv: Vec2::ZERO,
            uv_area: 0.0,
        }
    }

    /// A texture's value at `place`; one if the slot is empty.
    #[inline(always)]
    pub fn texture(&self, slot: &TextureSlot, place: &mut Place) -> Vec4 {
        if slot.levels == 0 {
            return Vec4::ONE;
        }
        if slot.first_uv != place.first_uv {
            let a = self.uvs[(slot.first_uv + place.corners.x) as usize];
            let to_b = self.uvs[(slot.first_uv + place.corners.y) as usize] - a;
            let to_c = self.uvs[(slot.first_uv + place.corners.z) as usize] - a;
            place.first_uv = slot.first_uv;
            place.uv = a + to_b * place.weights.y + to_c * place.weights.z;
            place.uv_area = (to_b.x * to_c.y - to_b.y * to_c.x).abs() * place.share;
        }
        self.textures.look_up(slot, place.uv, place.uv_area)
    }

    /// The unit normal that the vertices give to the front.
    #[inline(always)]
    pub fn smooth_normal(&self, place: &Place) -> Vec3A {
        let at = place.corners;
        let smooth = interpolate(
            self.normals[at.x as usize],
            self.normals[at.y as usize],
            self.normals[at.z as usize],
            place.weights,
        );
        unit_or(Vec3A::from_vec4(smooth), place.flat)
    }

    /// The unit direction that `local` stands for in the tangent space around `normal`.
    #[inline(always)]
    pub fn out_of_tangent_space(&self, place: &Place, normal: Vec3A, local: Vec3A) -> Vec3A {
        let at = place.corners;
        let frame = interpolate(
            self.tangents[at.x as usize],
            self.tangents[at.y as usize],
            self.tangents[at.z as usize],
            place.weights,
        );
        let tangent = Vec3A::from_vec4(frame);
        let bitangent = normal.cross(tangent) * if frame.w < 0.0 { -1.0 } else { 1.0 };
        unit_or(tangent * local.x + bitangent * local.y + normal * local.z, normal)
    }

    /// The base colour, and in w how much of what lies behind it the surface covers.
    #[inline(always)]
    pub fn base_colour(&self, place: &mut Place) -> Vec4 {
        let at = place.corners;
        let material = &self.materials[at.w as usize];
        let mut colour = material.base_colour * self.texture(&material.base_colour_texture, place);
        if material.flags & VERTEX_COLOURS != 0 {
            colour *= interpolate(
                self.colours[at.x as usize],
                self.colours[at.y as usize],
                self.colours[at.z as usize],
                place.weights,
            );
        }
        let mut alpha = 1.0f32;
        if material.flags & ALPHA_MASK != 0 {
            alpha = if colour.w >= material.alpha_cutoff { 1.0 } else { 0.0 };
        } else if material.flags & ALPHA_BLEND != 0 {
            alpha = colour.w.clamp(0.0, 1.0);
        }
        Vec3A::from_vec4(colour).extend(alpha)
    }

    /// The radiance that the surface emits where it covers. `colour` is its base colour.
    #[inline(always)]
    pub fn emission(&self, place: &mut Place, colour: Vec4) -> Vec3A {
        let material = &self.materials[place.corners.w as usize];
        if material.flags & UNLIT != 0 {
            return Vec3A::from_vec4(colour);
        }
        Vec3A::from_vec4(material.emissive * self.texture(&material.emissive_texture, place))
    }

    /// How the surface reflects: its appearance but for emission and an occlusion map of its own.
    #[inline(always)]
    pub fn reflectance(&self, place: &mut Place, colour: Vec4) -> Appearance {
        let material = &self.materials[place.corners.w as usize];
        let packed = self.texture(&material.surface_texture, place);
        let surface = material.surface * packed;
        let mut normal = self.smooth_normal(place);
        let mut spread = 0.0f32;
        if material.normal_texture.levels != 0 {
            let bump = Vec3A::from_vec4(self.texture(&material.normal_texture, place)) * 2.0 - 1.0;
            let scale = Vec3A::new(material.normal_scale, material.normal_scale, 1.0);
            normal = self.out_of_tangent_space(place, normal, bump * scale);
            if place.uv_area * material.normal_texture.texels > 2.0 {
                spread = material.normal_scale * material.normal_scale * normal_spread(bump.length());
            }
        }
        let mut look = Appearance {
            colour: Vec3A::from_vec4(colour),
            normal: normal * place.side,
            orm: Vec3A::new(packed.x, surface.y, surface.z),
            emissive: Vec3A::ZERO,
            coat: Vec3A::ZERO,
            sheen: Vec4::ZERO,
            specular: Vec4::ONE,
            alpha: colour.w,
        };
        if material.flags & SPECULAR_GLOSSINESS != 0 {
            look.convert_specular_glossiness(surface);
        }
        if spread > 0.0 {
            look.orm = Vec3A::new(look.orm.x, roughened(look.orm.y, spread), look.orm.z);
        }
        look
    }

    /// What the model looks like at `hit`, averaged over about `area` of its surface.
    #[inline(always)]
    pub fn appearance(&self, hit: &Hit, area: f32) -> Appearance {
        let mut place = self.place(hit, area);
        let material = &self.materials[place.corners.w as usize];
        let colour = self.base_colour(&mut place);
        let mut look = self.reflectance(&mut place, colour);
        let mut occlusion = look.orm.x;
        if material.occlusion_texture.levels != 0 {
            occlusion = self.texture(&material.occlusion_texture, &mut place).x;
        }
        look.orm = Vec3A::new(1.0 + material.occlusion_strength * (occlusion - 1.0), look.orm.y, look.orm.z);
        look.emissive = self.emission(&mut place, colour);
        if material.flags & LAYERED != 0 {
            let layers = self.layers_at(&mut place);
            let sheen = Vec3A::from_vec4(layers.sheen);
            let reflectance =
                Vec3A::from_vec4(layers.specular) * (dielectric_f0(layers.ior) / DIELECTRIC_SPECULAR);
            look.coat = Vec3A::new(layers.coat.x, layers.coat.x * layers.coat.y, layers.transmission);
            look.sheen = sheen.extend(layers.sheen.w * (sheen.x + sheen.y + sheen.z));
            look.specular = reflectance.extend(layers.specular.w);
        }
        if material.flags & UNLIT != 0 {
            // A rough black metal is the core material that reflects least.
            look.colour = Vec3A::ZERO;
            look.orm = Vec3A::ONE;
        }
        look
    }
}
