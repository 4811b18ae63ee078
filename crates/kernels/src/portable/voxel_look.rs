//! What a voxel looks like where a ray meets it, and a kernel for camera rays alone.

use glam::{UVec2, UVec4, Vec2, Vec3A, Vec4};

use super::camera::Camera;
use super::layers::Layers;
use super::material::Appearance;
use super::maths::unit_or;
use super::texture::SRGB;
use super::triangle::{Hit, Ray};
use super::voxels::{PAINTED, Voxels, cell_share};
use super::world::{Spot, World};

/// A cell that a ray has met.
#[derive(Clone, Copy)]
pub struct VoxelLook {
    /// Where rays leave it.
    pub spot: Spot,
    /// Its colour, normal, finish and emission.
    pub look: Appearance,
    /// Its transmission and its index of refraction.
    pub glass: Vec2,
}

/// Whoever looks at voxels through [`voxel_depth`].
pub struct Viewers<'a> {
    /// One for each picture. All have one size, a multiple of eight across and of four down.
    pub cameras: &'a [Camera],
}

/// How far camera ray `id` runs before it meets the first object. Ids go through pictures in tiles of eight by four
/// pixels.
#[inline(always)]
pub fn voxel_depth(id: u32, voxels: &Voxels, viewers: &Viewers) -> f32 {
    let size = viewers.cameras[0].size;
    let camera = &viewers.cameras[(id / (size.x * size.y)) as usize];
    let tile = id % (size.x * size.y) / 32;
    let pixel = UVec2::new(tile % (size.x / 8) * 8 + id % 8, tile / (size.x / 8) * 4 + id / 8 % 4);
    let ray = camera.ray_through(pixel.as_vec2() + 0.5, Vec2::ZERO);
    let mut hit = Hit::none(ray.far);
    voxels.march(0, &ray, camera.cone(), &mut hit);
    hit.distance
}

impl Camera {
    /// The width of a pixel at the camera, and what each unit of distance adds to it.
    #[inline(always)]
    pub fn cone(&self) -> Vec2 {
        Vec2::new(self.pixel_width(0.0), self.pixel_width(1.0) - self.pixel_width(0.0))
    }
}

/// The direction of a code on the octahedral map, at any length; zero for none.
#[inline(always)]
fn unfold_normal(code: u32) -> Vec3A {
    let x = (code & 255) as f32 - 128.0;
    let y = ((code >> 8) & 255) as f32 - 128.0;
    let z = 124.0 - x.abs() - y.abs();
    let fold = z.min(0.0);
    let vector =
        Vec3A::new(if x < 0.0 { x - fold } else { x + fold }, if y < 0.0 { y - fold } else { y + fold }, z);
    if code & 0xffff == 0 { Vec3A::ZERO } else { vector }
}

impl Voxels<'_> {
    /// A cell's two words of attributes; zeros if its object has none.
    #[inline(always)]
    fn attributes(&self, index: u32, cell: u32) -> UVec2 {
        if self.objects[index as usize].flags & PAINTED == 0 {
            return UVec2::ZERO;
        }
        let pair = self.entries[(cell >> 1) as usize];
        if cell & 1 == 0 { UVec2::new(pair.x, pair.y) } else { UVec2::new(pair.z, pair.w) }
    }

    /// One of the two entries of a cell's material.
    #[inline(always)]
    pub fn substance(&self, index: u32, cell: u32, part: u32) -> UVec4 {
        let object = &self.objects[index as usize];
        self.entries
            [(object.root + object.palette + 2 * (self.attributes(index, cell).y >> 16) + part) as usize]
    }

    /// The way to the empty cells around that of `hit`. Only those beside or before `face` count, so that the two
    /// sides of a thin wall do not cancel.
    #[inline(always)]
    fn way_out(&self, hit: &Hit, face: Vec3A) -> Vec3A {
        let shift = hit.traits >> 6;
        let mut sum = Vec3A::ZERO;
        for index in 0u32..27 {
            let step = Vec3A::new((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) - 1.0;
            let point = Vec3A::from(hit.weights) + step * cell_share(shift);
            if step.dot(face) >= 0.0 && !self.is_occupied(hit.instance, point, shift) {
                sum += step * (1.0 - 0.5 * step.dot(face));
            }
        }
        sum
    }
}

impl VoxelLook {
    /// For a hit that is on no voxel.
    #[inline(always)]
    pub fn absent() -> Self {
        Self {
            spot: Spot { position: Vec3A::ZERO, flat: Vec3A::ZERO },
            look: Appearance::nothing(),
            glass: Vec2::ZERO,
        }
    }

    /// Its material's extensions.
    #[inline(always)]
    pub fn glazing(&self) -> Layers {
        let mut layers = Layers::plain();
        layers.transmission = self.glass.x;
        layers.ior = self.glass.y;
        layers
    }
}

impl World<'_> {
    /// The cell of `hit`, which is on a voxel that `ray` met.
    #[inline(always)]
    pub fn voxel_at(&self, hit: &Hit, ray: &Ray) -> VoxelLook {
        let object = &self.voxels.objects[hit.instance as usize];
        let words = self.voxels.attributes(hit.instance, hit.triangle);
        let bits = self.voxels.substance(hit.instance, hit.triangle, 0);
        let finish = Vec4::new(
            f32::from_bits(bits.x),
            f32::from_bits(bits.y),
            f32::from_bits(bits.z),
            f32::from_bits(bits.w),
        );
        let rest = self.voxels.substance(hit.instance, hit.triangle, 1);
        let is_painted = object.flags & PAINTED != 0;
        let colour =
            Vec3A::from_vec4(self.surfaces.textures.decode(if is_painted { words.x } else { rest.y }, SRGB));

        let wo = -Vec3A::from(ray.direction);
        let axis = (hit.traits >> 4) & 3;
        let mut side =
            Vec3A::new((axis == 0) as u32 as f32, (axis == 1) as u32 as f32, (axis == 2) as u32 as f32);
        side *= if object.to_local.pull_back(side).dot(wo) < 0.0 { -1.0 } else { 1.0 };
        let face = unit_or(object.to_local.pull_back(side), wo);
        let smooth: Vec3A = if is_painted { unfold_normal(words.y) } else { self.voxels.way_out(hit, side) };
        let mut normal = unit_or(object.to_local.pull_back(smooth), face);
        normal *= if normal.dot(face + wo * 0.5) < 0.0 { -1.0 } else { 1.0 };

        // Rays leave a smooth surface from above its steps, which would otherwise shade it.
        let mut position =
            Vec3A::from(ray.origin) - wo * hit.distance + face * (2e-6 * (hit.distance + object.side));
        let mut flat = face;
        if finish.w == 0.0 && normal.dot(face) < 0.9999 {
            let steps = unit_or(smooth, side).abs().dot(Vec3A::ONE);
            position += normal * (steps * cell_share(hit.traits >> 6) * object.side);
            flat = if normal.dot(wo) > 0.05 { normal } else { face };
        }
        let mut look = Appearance::nothing();
        look.colour = colour;
        look.normal = normal;
        look.orm = Vec3A::new(1.0, finish.x, finish.y);
        look.emissive = colour * finish.z;
        VoxelLook { spot: Spot { position, flat }, look, glass: Vec2::new(finish.w, f32::from_bits(rest.x)) }
    }
}
