//! Evaluates a model's materials at a point of one of its triangles.

use glam::{UVec4, Vec2, Vec3, Vec3A, Vec4};

use super::bvh::Bvh;
use super::material::{
    ALPHA_BLEND, ALPHA_MASK, Appearance, Material, SPECULAR_GLOSSINESS, UNLIT, VERTEX_COLOURS,
};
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
struct Place {
    corners: UVec4,
    weights: Vec3,
    /// The area to average over, as a share of twice the triangle's.
    share: f32,
    first_uv: u32,
    uv: Vec2,
    uv_area: f32,
}

/// `vector` at unit length, or `fallback` if it is too short to have a direction.
#[inline(always)]
pub fn unit_or(vector: Vec3A, fallback: Vec3A) -> Vec3A {
    let squared = vector.length_squared();
    if squared > 1e-36 { vector / squared.sqrt() } else { fallback }
}

/// The sum of three values, each times its weight.
#[inline(always)]
pub fn interpolate(a: Vec4, b: Vec4, c: Vec4, weights: Vec3) -> Vec4 {
    a * weights.x + b * weights.y + c * weights.z
}

impl Surfaces<'_> {
    /// The material of a triangle of the tree.
    #[inline(always)]
    pub fn material_of(&self, triangle: u32) -> u32 {
        self.corners[triangle as usize].w
    }

    #[inline(always)]
    fn texture(&self, slot: &TextureSlot, place: &mut Place) -> Vec4 {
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

    #[inline(always)]
    fn shading_normal(&self, material: &Material, flat: Vec3A, place: &mut Place) -> Vec3A {
        let at = place.corners;
        let smooth = interpolate(
            self.normals[at.x as usize],
            self.normals[at.y as usize],
            self.normals[at.z as usize],
            place.weights,
        );
        let normal = unit_or(Vec3A::from_vec4(smooth), flat);
        if material.normal_texture.levels == 0 {
            return normal;
        }
        let frame = interpolate(
            self.tangents[at.x as usize],
            self.tangents[at.y as usize],
            self.tangents[at.z as usize],
            place.weights,
        );
        let tangent = Vec3A::from_vec4(frame);
        let bitangent = normal.cross(tangent) * if frame.w < 0.0 { -1.0 } else { 1.0 };
        let bump = self.texture(&material.normal_texture, place) * 2.0 - 1.0;
        unit_or((tangent * bump.x + bitangent * bump.y) * material.normal_scale + normal * bump.z, normal)
    }

    /// What the model looks like at `hit`, averaged over about `area` of its surface.
    #[inline(always)]
    pub fn appearance(&self, hit: &Hit, area: f32) -> Appearance {
        let at = self.corners[hit.triangle as usize];
        let material = &self.materials[at.w as usize];
        let area_normal = self.bvh.triangles[hit.triangle as usize].area_normal();
        let per_area = 1.0 / area_normal.length().max(1e-18);
        let mut place = Place {
            corners: at,
            weights: hit.weights,
            share: area * per_area,
            first_uv: u32::MAX,
            uv: Vec2::ZERO,
            uv_area: 0.0,
        };

        let mut colour = material.base_colour * self.texture(&material.base_colour_texture, &mut place);
        if material.flags & VERTEX_COLOURS != 0 {
            colour *= interpolate(
                self.colours[at.x as usize],
                self.colours[at.y as usize],
                self.colours[at.z as usize],
                hit.weights,
            );
        }
        let mut alpha = 1.0f32;
        if material.flags & ALPHA_MASK != 0 {
            alpha = if colour.w >= material.alpha_cutoff { 1.0 } else { 0.0 };
        } else if material.flags & ALPHA_BLEND != 0 {
            alpha = colour.w.clamp(0.0, 1.0);
        }

        let packed = self.texture(&material.surface_texture, &mut place);
        let mut occlusion = packed.x;
        if material.occlusion_texture.levels != 0 {
            occlusion = self.texture(&material.occlusion_texture, &mut place).x;
        }
        let surface = material.surface * packed;
        let normal = self.shading_normal(material, area_normal * per_area, &mut place);
        let emissive = material.emissive * self.texture(&material.emissive_texture, &mut place);
        let mut look = Appearance {
            colour: Vec3A::from_vec4(colour),
            normal: if hit.back == 0 { normal } else { -normal },
            orm: Vec3A::new(1.0 + material.occlusion_strength * (occlusion - 1.0), surface.y, surface.z),
            emissive: Vec3A::from_vec4(emissive),
            alpha,
        };
        if material.flags & SPECULAR_GLOSSINESS != 0 {
            look.convert_specular_glossiness(surface);
        }
        if material.flags & UNLIT != 0 {
            // A rough black metal is the core material that reflects least.
            look.emissive = look.colour;
            look.colour = Vec3A::ZERO;
            look.orm = Vec3A::ONE;
        }
        look
    }
}
