//! Shows one aspect of a stage with a camera ray and no other, fast enough to move around in.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::bvh::Pending;
use super::camera::Camera;
use super::display::{HEAD_LAMPS, head_lamp_power, neutral_tone, room_light};
use super::layers::Layers;
use super::material::{Appearance, UNLIT};
use super::maths::{cosines, unit_or};
use super::shot::Stage;
use super::surface::Place;
use super::texture::pack_linear;
use super::triangle::{Hit, MISS, ONE_SIDED, Ray, Rules, SEE_THROUGH};
use super::voxels::VOXEL;

/// [`Inspection::aspect`]: the materials, under head lamps.
pub const SHOWS_SHADED: u32 = 0;
/// [`Inspection::aspect`]: flat triangles of one colour.
pub const SHOWS_CLAY: u32 = 1;
/// [`Inspection::aspect`]: a chequer in the first UV set.
pub const SHOWS_CHECKER: u32 = 2;
/// [`Inspection::aspect`]: the base colour.
pub const SHOWS_COLOUR: u32 = 3;
/// [`Inspection::aspect`]: the emitted light.
pub const SHOWS_EMISSIVE: u32 = 4;
/// [`Inspection::aspect`]: the shading normal in the world. From here on, values are shown as they are.
pub const SHOWS_NORMALS: u32 = 5;
/// [`Inspection::aspect`]: the normal texture.
pub const SHOWS_NORMAL_MAP: u32 = 6;
/// [`Inspection::aspect`]: occlusion, then roughness and metalness.
pub const SHOWS_OCCLUSION: u32 = 7;

const INSPECTED_LAYERS: u32 = 32;
/// Lamps are points, which a smoother surface would hardly ever show.
const LEAST_ROUGHNESS: f32 = 0.2;
const CHECKS: f32 = 32.0;
const OPAQUE_PIXEL: u32 = 0xff00_0000;

/// What to show.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Inspection {
    /// The linear colour behind the stage, as it is displayed.
    pub backdrop: Vec3,
    /// One of this module's constants.
    pub aspect: u32,
    /// How far from each pixel's centre its ray passes.
    pub offset: Vec2,
    /// The width of triangles' edges in pixels; zero for none.
    pub edges: f32,
    /// One if the stage has a UV set.
    pub has_uvs: u32,
}

/// A look at a stage.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    /// What is looked at.
    pub stage: Stage<'a>,
    /// From where.
    pub camera: Camera,
    /// For what.
    pub inspection: Inspection,
}

/// The surface at a hit, in the world.
struct Patch {
    look: Appearance,
    layers: Layers,
    place: Place,
    flat: Vec3A,
    flags: u32,
}

/// Pixel `id` as opaque bytes, ready to display.
#[inline(always)]
pub fn inspect_pixel(id: u32, inspector: &Inspector) -> u32 {
    let aspect = inspector.inspection.aspect;
    let place = inspector.camera.pixel_centre(id) + inspector.inspection.offset;
    let mut ray = inspector.camera.ray_through(place, Vec2::ZERO);
    let mut pending = Pending::empty();
    let mut clear = Vec3A::ONE;
    let mut seen = Vec3A::ZERO;
    for _ in 0..INSPECTED_LAYERS {
        let mut hit = inspector.stage.world.cast(&ray, &Rules::nearest(ONE_SIDED), &mut pending);
        inspector.stage.world.cast_at_voxels(&ray, inspector.camera.cone(), &mut hit, &mut pending);
        if hit.triangle == MISS {
            break;
        }
        let mut patch = inspector.patch_at(&hit, &ray);
        let unmarked = 1.0 - inspector.edge_ink(&hit, &ray);
        ray.near = hit.distance;
        if aspect >= SHOWS_COLOUR && patch.look.alpha < 0.5 {
            continue;
        }
        let value = inspector.aspect_of(&hit, &mut patch, -Vec3A::from(ray.direction)) * unmarked;
        if aspect >= SHOWS_NORMALS {
            return pack_linear(value.extend(0.0)) | OPAQUE_PIXEL;
        }
        if aspect != SHOWS_SHADED || hit.traits & SEE_THROUGH == 0 {
            seen += clear * value;
            clear = Vec3A::ZERO;
            break;
        }
        seen += clear * patch.look.alpha * value;
        let colour = patch.look.colour.extend(patch.look.alpha);
        let cosine = patch.flat.dot(Vec3A::from(ray.direction));
        clear *= inspector.stage.world.passage(patch.place.corners.w, colour, cosine) * unmarked;
    }
    if aspect < SHOWS_COLOUR {
        seen = neutral_tone(seen.max(Vec3A::ZERO));
    }
    let shown = (seen + clear * Vec3A::from(inspector.inspection.backdrop)).min(Vec3A::ONE);
    inspector.stage.world.surfaces.textures.pack_srgb(shown.extend(0.0)) | OPAQUE_PIXEL
}

impl Inspector<'_> {
    #[inline(always)]
    fn patch_at(&self, hit: &Hit, ray: &Ray) -> Patch {
        if hit.traits & VOXEL != 0 {
            let voxel = self.stage.world.voxel_at(hit, ray);
            let mut own = voxel.look;
            own.alpha = 1.0;
            // A smooth normal hides the cells, so their sides are told apart as if by occlusion.
            own.orm -= Vec3A::X * (0.2 * ((((hit.traits >> 4) & 3) + 2) % 3) as f32);
            let plain = Layers::plain();
            return Patch {
                look: own,
                layers: plain,
                place: Place::nowhere(),
                flat: voxel.spot.flat,
                flags: 0,
            };
        }
        let width = self.camera.pixel_width(hit.distance);
        let area = 0.5 * width * width * self.stage.world.instances[hit.instance as usize].area_scale;
        let mut place = self.stage.world.surfaces.place(hit, area);
        let mut look = self.stage.world.surfaces.appearance(hit, area);
        let mut layers = self.stage.world.surfaces.layers_at(&mut place);
        self.stage.world.orient(hit.instance, &mut look, &mut layers);
        let flags = self.stage.world.surfaces.materials[place.corners.w as usize].flags;
        Patch { look, layers, place, flat: self.stage.world.spot(hit, &place).flat, flags }
    }

    #[inline(always)]
    fn aspect_of(&self, hit: &Hit, patch: &mut Patch, wo: Vec3A) -> Vec3A {
        let aspect = self.inspection.aspect;
        if aspect == SHOWS_SHADED {
            return self.head_lit(patch, wo);
        }
        if aspect <= SHOWS_CHECKER {
            return self.paintwork(hit, &patch.place) * self.camera.chalk_light(patch.flat);
        }
        if aspect == SHOWS_COLOUR {
            let is_unlit = patch.flags & UNLIT != 0;
            return if is_unlit { patch.look.emissive } else { patch.look.colour };
        }
        if aspect == SHOWS_EMISSIVE {
            return patch.look.emissive;
        }
        if aspect == SHOWS_NORMALS {
            return patch.look.normal * 0.5 + 0.5;
        }
        if aspect == SHOWS_NORMAL_MAP {
            if hit.traits & VOXEL == 0 {
                let slot = self.stage.world.surfaces.materials[patch.place.corners.w as usize].normal_texture;
                let mut place = patch.place;
                if slot.levels != 0 {
                    return Vec3A::from_vec4(self.stage.world.surfaces.texture(&slot, &mut place));
                }
            }
            return Vec3A::new(0.5, 0.5, 1.0);
        }
        Vec3A::splat(patch.look.orm[(aspect - SHOWS_OCCLUSION) as usize])
    }

    #[inline(always)]
    fn head_lit(&self, patch: &mut Patch, wo: Vec3A) -> Vec3A {
        let orm = patch.look.orm;
        patch.look.orm = Vec3A::new(orm.x, orm.y.max(LEAST_ROUGHNESS), orm.z);
        if patch.flags & UNLIT != 0 || patch.look.alpha == 0.0 {
            return patch.look.emissive;
        }
        let bsdf = self.stage.albedos.bsdf(
            &patch.look,
            &patch.layers,
            patch.flags,
            patch.flat,
            patch.place.side,
            wo,
        );
        let normal = patch.look.normal;
        let mirrored = normal * (2.0 * normal.dot(wo)) - wo;
        let mut light = bsdf.diffuse_albedo * room_light(normal, 1.0)
            + bsdf.specular_albedo * room_light(mirrored, orm.y);
        for lamp in 0..HEAD_LAMPS {
            let response = bsdf.respond(self.camera.head_lamp(lamp));
            light += (response.diffuse + response.specular) * head_lamp_power(lamp);
        }
        light * orm.x + patch.look.emissive
    }

    /// The colour of clay, or of the chequer, whose hue follows u and whose paleness follows v.
    #[inline(always)]
    fn paintwork(&self, hit: &Hit, place: &Place) -> Vec3A {
        let clay = Vec3A::new(0.56, 0.57, 0.6);
        if self.inspection.aspect == SHOWS_CLAY || self.inspection.has_uvs == 0 || hit.traits & VOXEL != 0 {
            return clay;
        }
        let a = self.stage.world.surfaces.uvs[place.corners.x as usize];
        let to_b = self.stage.world.surfaces.uvs[place.corners.y as usize] - a;
        let to_c = self.stage.world.surfaces.uvs[place.corners.z as usize] - a;
        if to_b.dot(to_b) + to_c.dot(to_c) == 0.0 {
            return clay;
        }
        let uv = a + to_b * place.weights.y + to_c * place.weights.z;
        let check = ((uv - uv.floor()) * CHECKS).floor();
        let block = (check / 4.0).floor() * (4.0 / CHECKS);
        let hue = Vec3A::from_vec4(cosines(Vec4::new(0.0, 0.667, 0.333, 0.0) + block.x)) * 0.4 + 0.45;
        let is_dark = (check.x + check.y) as u32 & 1 == 1;
        let tone: f32 = if is_dark { 0.3 } else { 0.9 };
        hue.lerp(Vec3A::splat(0.8), 0.6 * block.y) * tone
    }

    /// How much the edges of the triangle at `hit` darken its pixel. They fade where they would merge.
    #[inline(always)]
    fn edge_ink(&self, hit: &Hit, ray: &Ray) -> f32 {
        if self.inspection.edges == 0.0 || hit.traits & VOXEL != 0 {
            return 0.0;
        }
        let to_world = self.stage.world.instances[hit.instance as usize].to_world;
        let triangle = self.stage.world.surfaces.bvh.triangles[hit.triangle as usize];
        let a = to_world.apply(triangle.point(Vec3::X), 1.0);
        let b = to_world.apply(triangle.point(Vec3::Y), 1.0);
        let c = to_world.apply(triangle.point(Vec3::Z), 1.0);
        let along = Vec3A::from(ray.direction);
        let here = a * hit.weights.x + b * hit.weights.y + c * hit.weights.z;
        let gaps = Vec3A::new(
            unit_or((b - a).cross(along), Vec3A::ZERO).dot(here - a),
            unit_or((c - b).cross(along), Vec3A::ZERO).dot(here - b),
            unit_or((a - c).cross(along), Vec3A::ZERO).dot(here - c),
        );
        let pixels = gaps.abs() / self.camera.pixel_width(hit.distance);
        let room = (pixels.x + pixels.y + pixels.z) / self.inspection.edges;
        (0.5 * self.inspection.edges + 0.5 - pixels.min_element()).clamp(0.0, 1.0)
            * (0.4 + 0.15 * room).min(0.94)
    }
}
