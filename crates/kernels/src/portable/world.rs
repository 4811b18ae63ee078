//! A scene of two levels: one tree for what is placed once, and a tree of instances over those of shared meshes.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::bsdf::{dielectric_f0, dielectric_f90};
use super::bvh::{LEAF, NO_CHILD, Pending, Slabs};
use super::ggx::schlick;
use super::layers::{Layers, TRANSMISSION};
use super::material::{Appearance, CLEAR_PANE};
use super::maths::{between, interpolate, unit_or};
use super::surface::{Place, Surfaces};
use super::triangle::{Hit, MISS, OUTLINE, Ray, Rules, SEE_THROUGH};
use super::voxels::Voxels;

/// The most see-through surfaces that one ray passes.
pub const MOST_VEILS: u32 = 256;

/// An affine transform.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Transform {
    /// The rows of its matrix, with the translation in w.
    pub rows: [Vec4; 3],
}

/// One copy of a tree of triangles.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Instance {
    /// From the world to the tree.
    pub to_local: Transform,
    /// From the tree to the world.
    pub to_world: Transform,
    /// The same, one frame ago.
    pub before: Transform,
    /// The tree's root node.
    pub root: u32,
    /// What a unit of the world's area measures in the tree, on average.
    pub area_scale: f32,
    /// Pads the struct to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

/// The numbers of a [`World`]. They share a buffer, since Metal allows a kernel few.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct WorldIndex {
    /// The last entry of [`World::moves`].
    pub last_move: u32,
    /// The root of the tree whose leaves are the instances after the first, or [`NO_CHILD`].
    pub top: u32,
}

/// Everything that rays can meet.
#[derive(Clone, Copy)]
pub struct World<'a> {
    /// The triangles of every tree, with their materials.
    pub surfaces: Surfaces<'a>,
    /// The first is what is placed once, as it lies, with the root 0.
    pub instances: &'a [Instance],
    /// For each vertex, where it was one frame ago less where it is; one entry if none has moved.
    pub moves: &'a [Vec4],
    /// Where things are in those.
    pub index: WorldIndex,
    /// What is made of voxels.
    pub voxels: Voxels<'a>,
}

/// Where a hit lies in the world.
#[derive(Clone, Copy)]
pub struct Spot {
    /// The point.
    pub position: Vec3A,
    /// The triangle's unit normal, on the side that was hit.
    pub flat: Vec3A,
}

impl Transform {
    /// Transforms a point if `w` is one, and a direction if it is zero.
    #[inline(always)]
    pub fn apply(&self, vector: Vec3A, w: f32) -> Vec3A {
        let lanes = vector.extend(w);
        Vec3A::new(self.rows[0].dot(lanes), self.rows[1].dot(lanes), self.rows[2].dot(lanes))
    }

    /// Takes a normal the opposite way to points, and scales it by the inverse of what areas are.
    #[inline(always)]
    pub fn pull_back(&self, normal: Vec3A) -> Vec3A {
        Vec3A::from_vec4(interpolate(self.rows[0], self.rows[1], self.rows[2], Vec3::from(normal)))
    }
}

impl Spot {
    /// A ray that leaves this point along `direction`, from far enough off the surface not to meet it.
    #[inline(always)]
    pub fn ray_towards(&self, direction: Vec3A, far: f32) -> Ray {
        let gap = 2e-6 * (self.position.abs().max_element() + 0.5);
        let origin = self.position + self.flat * if direction.dot(self.flat) > 0.0 { gap } else { -gap };
        Ray { origin: Vec3::from(origin), near: 0.0, direction: Vec3::from(direction), far }
    }
}

impl World<'_> {
    /// The first hit on a triangle along `ray`.
    #[inline(always)]
    pub fn cast(&self, ray: &Ray, rules: &Rules, pending: &mut Pending) -> Hit {
        let mut hit = Hit::none(ray.far);
        if self.surfaces.bvh.descend(0, ray, rules, &mut hit, pending) || self.index.top == NO_CHILD {
            return hit;
        }
        let slabs = Slabs::along(ray);
        let mut above = Pending::empty();
        let mut child = self.index.top;
        loop {
            let leaf = self.surfaces.bvh.next_leaf(child, &slabs, hit.distance, &mut above);
            if leaf == NO_CHILD {
                break;
            }
            let index = (leaf - LEAF) >> 2;
            let instance = &self.instances[index as usize];
            let local = Ray {
                origin: Vec3::from(instance.to_local.apply(Vec3A::from(ray.origin), 1.0)),
                near: ray.near,
                direction: Vec3::from(instance.to_local.apply(Vec3A::from(ray.direction), 0.0)),
                far: ray.far,
            };
            let before = hit.distance;
            // A lead is a length of the instance's own space.
            let own = Rules {
                back_delay: rules.back_delay,
                lead: rules.lead / local.direction.length(),
                ignored: rules.ignored,
                stops_at_any: rules.stops_at_any,
            };
            let is_over = self.surfaces.bvh.descend(instance.root, &local, &own, &mut hit, pending);
            hit.instance = if hit.distance < before { index } else { hit.instance };
            if is_over {
                break;
            }
            child = above.resume(hit.distance);
        }
        hit
    }

    /// [`Surfaces::place`], for an area of the world.
    #[inline(always)]
    pub fn place_of(&self, hit: &Hit, area: f32) -> Place {
        self.surfaces.place(hit, area * self.instances[hit.instance as usize].area_scale)
    }

    /// A unit normal of an instance's tree, in the world.
    #[inline(always)]
    pub fn world_normal(&self, instance: u32, normal: Vec3A) -> Vec3A {
        if instance == 0 {
            return normal;
        }
        unit_or(self.instances[instance as usize].to_local.pull_back(normal), normal)
    }

    /// Where `hit`, whose place is `place`, lies in the world.
    #[inline(always)]
    pub fn spot(&self, hit: &Hit, place: &Place) -> Spot {
        let mut position = self.surfaces.bvh.triangles[hit.triangle as usize].point(hit.weights);
        if hit.instance != 0 {
            position = self.instances[hit.instance as usize].to_world.apply(position, 1.0);
        }
        Spot { position, flat: self.world_normal(hit.instance, place.flat * place.side) }
    }

    /// Where the point of `hit` was one frame ago.
    #[inline(always)]
    pub fn earlier_position(&self, hit: &Hit) -> Vec3A {
        let at = self.surfaces.corners[hit.triangle as usize];
        let moved = interpolate(
            self.moves[at.x.min(self.index.last_move) as usize],
            self.moves[at.y.min(self.index.last_move) as usize],
            self.moves[at.z.min(self.index.last_move) as usize],
            hit.weights,
        );
        let local =
            self.surfaces.bvh.triangles[hit.triangle as usize].point(hit.weights) + Vec3A::from_vec4(moved);
        self.instances[hit.instance as usize].before.apply(local, 1.0)
    }

    /// Turns the directions of a look and its layers from an instance's tree to the world.
    #[inline(always)]
    pub fn orient(&self, instance: u32, look: &mut Appearance, layers: &mut Layers) {
        if instance != 0 {
            look.normal = self.world_normal(instance, look.normal);
            layers.coat_normal = self.world_normal(instance, layers.coat_normal);
            layers.grain = self.instances[instance as usize].to_world.apply(layers.grain, 0.0);
        }
    }

    /// The light that goes straight through a surface of this material and base colour, at this cosine.
    #[inline(always)]
    pub fn passage(&self, material_index: u32, colour: Vec4, cosine: f32) -> Vec3A {
        let material = &self.surfaces.materials[material_index as usize];
        if material.flags & CLEAR_PANE == 0 {
            return Vec3A::splat(1.0 - colour.w);
        }
        let ior = material.medium.w;
        let unreflected = 1.0 - between(dielectric_f0(ior), dielectric_f90(ior), schlick(cosine.abs()));
        let clear = material.layers[TRANSMISSION].x * (1.0 - material.surface.z) * unreflected;
        Vec3A::from_vec4(colour).min(Vec3A::ONE) * (colour.w * clear) + (1.0 - colour.w)
    }

    /// The share of light that passes along `ray`, which ends on the triangle `last`, if on any.
    #[inline(always)]
    pub fn transmittance(&self, mut ray: Ray, last: u32, pending: &mut Pending) -> Vec3A {
        let rules = Rules { back_delay: 0.0, lead: 1.0, ignored: OUTLINE, stops_at_any: true };
        let mut voxel = Hit::none(ray.far);
        self.cast_at_voxels(&ray, Vec2::ZERO, &mut voxel, pending);
        if voxel.triangle != MISS {
            return Vec3A::ZERO;
        }
        let mut passed = Vec3A::ONE;
        for _ in 0..MOST_VEILS {
            let hit = self.cast(&ray, &rules, pending);
            // A lead can bring the last triangle within the ray.
            if hit.triangle == MISS || (hit.triangle == last && hit.distance > 0.98 * ray.far) {
                return passed;
            }
            if hit.traits & SEE_THROUGH == 0 {
                break;
            }
            let mut place = self.place_of(&hit, 0.0);
            let colour = self.surfaces.base_colour(&mut place);
            let cosine = self.world_normal(hit.instance, place.flat).dot(Vec3A::from(ray.direction));
            passed *= self.passage(place.corners.w, colour, cosine);
            if passed.max_element() < 1e-4 {
                break;
            }
            ray.near = hit.distance;
        }
        Vec3A::ZERO
    }
}
