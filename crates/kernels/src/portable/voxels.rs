//! Rays through sparse 64-trees of voxels.
//!
//! Invariant: a ray moves from a cell to one that shares a face with it, never across an edge, so it cannot slip
//! through a thin surface. A point on a border belongs to the cell that the ray is heading into.
//!
//! After Laine and Karras, "Efficient Sparse Voxel Octrees" (2010): the tree spans 1 to 2, where the bits of a float
//! are a cell's address, and is mirrored so that the ray runs upwards along every axis.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, UVec4, Vec2, Vec3, Vec3A};

use super::bvh::{LEAF, NO_CHILD, Pending, Slabs};
use super::triangle::{Hit, Ray};
use super::world::{Transform, World};

/// A trait of a hit: it is on a voxel. Then its instance is the object, its triangle the cell's attributes, and its
/// weights the cell's centre in the root's cube. Above this bit, the traits hold the face's axis and the cell's shift.
pub const VOXEL: u32 = 8;
/// The lowest bit of a float from 1 to 2 that tells the root's children apart. Each level down takes two more.
pub const ROOT_SHIFT: u32 = 21;

/// [`VoxelObject::flags`]: the tree has attributes, and not structure alone.
pub const PAINTED: u32 = 1;
/// [`VoxelObject::flags`]: some of its materials let light through.
pub const GLAZED: u32 = 2;

/// One placement of a tree.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct VoxelObject {
    /// From the world to the root's cube, which spans 0 to 1.
    pub to_local: Transform,
    /// How much of that cube the grid takes up.
    pub extent: Vec3,
    /// The cube's side in the world.
    pub side: f32,
    /// The root's entry of [`Voxels::entries`], from which the tree's other numbers count.
    pub root: u32,
    /// Where its palette starts: for each material, roughness, metalness, emission and transmission, and then the
    /// index of refraction and the colour.
    pub palette: u32,
    /// [`PAINTED`] and [`GLAZED`].
    pub flags: u32,
    /// Pads the struct to a multiple of 16 bytes.
    pub padding: u32,
}

/// Every tree of a scene.
#[derive(Clone, Copy)]
pub struct Voxels<'a> {
    /// Nodes, attributes and palettes. A node is the two halves of its mask, its first child's node or zero if no
    /// child has one, and its first child's attributes. Those come two to an entry: the sRGB colour, and then the
    /// normal under the material. A child whose mask is zero is filled throughout.
    pub entries: &'a [UVec4],
    /// The placements.
    pub objects: &'a [VoxelObject],
    /// The root of the triangles' tree whose leaves are the objects, from one; or [`NO_CHILD`].
    pub top: u32,
}

/// The share of the root's side that a cell of this shift spans.
#[inline(always)]
pub fn cell_share(shift: u32) -> f32 {
    f32::from_bits((shift + 104) << 23)
}

#[inline(always)]
fn address_of(point: Vec3) -> UVec3 {
    UVec3::new(point.x.to_bits(), point.y.to_bits(), point.z.to_bits())
}

#[inline(always)]
fn point_at(address: UVec3) -> Vec3 {
    Vec3::new(f32::from_bits(address.x), f32::from_bits(address.y), f32::from_bits(address.z))
}

#[inline(always)]
fn slot_at(address: UVec3, shift: u32) -> u32 {
    ((address.x >> shift) & 3) | ((address.y >> (shift - 2)) & 12) | ((address.z >> (shift - 4)) & 48)
}

/// The half of a node's mask that holds `slot`.
#[inline(always)]
fn half_mask(node: UVec4, slot: u32) -> u32 {
    if slot < 32 { node.x } else { node.y }
}

/// How many children of a node come before `slot`.
#[inline(always)]
fn children_before(node: UVec4, slot: u32) -> u32 {
    (half_mask(node, slot) & ((1u32 << (slot & 31)) - 1)).count_ones() + (slot >> 5) * node.x.count_ones()
}

/// The low bits of the addresses in a box around `slot` that is empty if that is: a whole layer of the node or two,
/// else eight cells, else the one.
#[inline(always)]
fn empty_span(node: UVec4, slot: u32, shift: u32) -> UVec3 {
    let half = half_mask(node, slot);
    let both = node.x | node.y;
    let one = (1u32 << shift) - 1;
    let two = 2 * one + 1;
    let four = 4 * one + 3;
    if (both >> (slot & 12)) & 0xf_000f == 0 {
        UVec3::new(four, if (both >> (slot & 8)) & 0xff_00ff == 0 { two } else { one }, four)
    } else if (both >> (slot & 3)) & 0x1111_1111 == 0 {
        UVec3::new(if (both >> (slot & 2)) & 0x3333_3333 == 0 { two } else { one }, four, four)
    } else if (half >> (slot & 16)) & 0xffff == 0 {
        UVec3::new(four, four, if half == 0 { two } else { one })
    } else if (half >> (slot & 10)) & 0x33_0033 == 0 {
        UVec3::splat(two)
    } else {
        UVec3::splat(one)
    }
}

impl Voxels<'_> {
    /// Replaces `hit` with any nearer one in an object. Cells are not opened once they are no wider than the ray,
    /// which is `cone.x` wide at its origin and widens by `cone.y` for each unit of length.
    #[inline(always)]
    pub fn march(&self, index: u32, ray: &Ray, cone: Vec2, hit: &mut Hit) {
        let object = &self.objects[index as usize];
        let step = object.to_local.apply(Vec3A::from(ray.direction), 0.0);
        let is_mirrored = step.cmplt(Vec3A::ZERO);
        let unmirrored = object.to_local.apply(Vec3A::from(ray.origin), 1.0);
        let origin = Vec3A::select(is_mirrored, 1.0 - unmirrored, unmirrored);
        let reciprocal = 1.0 / step.abs().max(Vec3A::splat(1e-20));
        let low = Vec3A::select(is_mirrored, 1.0 - Vec3A::from(object.extent), Vec3A::ZERO);
        let high = Vec3A::select(is_mirrored, Vec3A::ONE, Vec3A::from(object.extent));
        let entries = (low - origin) * reciprocal;
        let enter = entries.max_element().max(ray.near);
        let length = ((high - origin) * reciprocal).min_element().min(hit.distance) - enter;
        if length <= 0.0 {
            return;
        }
        let start = Vec3::from(((origin + step.abs() * enter).max(low) + 1.0).min(high + 0.999_999_9));
        let direction = Vec3::from(step.abs());
        let per_step = Vec3::from(reciprocal);
        let mirror = 3 * (step.x < 0.0) as u32 + 12 * (step.y < 0.0) as u32 + 48 * (step.z < 0.0) as u32;
        let width = Vec2::new(cone.x + cone.y * enter, cone.y) / object.side;
        // The axis that the ray came in by is the one whose crossing is least.
        let mut crossings = Vec3::from(-entries);

        let mut above = [0u32; 8];
        let mut address = address_of(start);
        let mut shift = ROOT_SHIFT;
        let mut at = object.root;
        let mut node = self.entries[at as usize];
        let mut travelled = 0.0f32;
        let mut glass_end = ray.near - enter;
        loop {
            let mut slot = slot_at(address, shift) ^ mirror;
            let mut is_filled = (half_mask(node, slot) >> (slot & 31)) & 1 != 0;
            while is_filled && node.z != 0 && cell_share(shift) > width.x + width.y * travelled {
                let below = object.root + node.z + children_before(node, slot);
                let child = self.entries[below as usize];
                if child.x | child.y == 0 {
                    break;
                }
                above[((shift >> 1) & 7) as usize] = at;
                at = below;
                node = child;
                shift -= 2;
                slot = slot_at(address, shift) ^ mirror;
                is_filled = (half_mask(node, slot) >> (slot & 31)) & 1 != 0;
            }
            let last = address | empty_span(node, slot, shift);
            if is_filled {
                let cell = 2 * object.root + node.w + children_before(node, slot);
                // A ray that starts in glass runs on to the end of it.
                let is_in_glass = object.flags & GLAZED != 0
                    && travelled - glass_end < 0.05 * cell_share(shift) * object.side
                    && self.substance(index, cell, 0).w != 0;
                if !is_in_glass {
                    let centre = Vec3A::from(point_at(last + 1)) - (1.0 + 0.5 * cell_share(shift));
                    let least = crossings.min_element();
                    let axis: u32 = if crossings.x == least { 0 } else { 1 + (crossings.y != least) as u32 };
                    hit.weights = Vec3::from(Vec3A::select(is_mirrored, 1.0 - centre, centre));
                    hit.distance = enter + travelled;
                    hit.triangle = cell;
                    hit.back = 0;
                    hit.traits = VOXEL | (axis << 4) | (shift << 6);
                    hit.instance = index;
                    return;
                }
            }

            // Plain branches let a processor run ahead, which here beats doing the axes side by side.
            crossings = (point_at(last + 1) - start) * per_step;
            let mut plane = 1u32;
            if crossings.x <= crossings.y && crossings.x <= crossings.z {
                travelled = crossings.x;
                plane += last.x;
                address = address_of(start + direction * travelled).max(address).min(last);
                address.x = plane;
            } else if crossings.y <= crossings.z {
                travelled = crossings.y;
                plane += last.y;
                address = address_of(start + direction * travelled).max(address).min(last);
                address.y = plane;
            } else {
                travelled = crossings.z;
                plane += last.z;
                address = address_of(start + direction * travelled).max(address).min(last);
                address.z = plane;
            }
            glass_end = if is_filled { travelled } else { glass_end };
            let highest = plane.trailing_zeros();
            if travelled >= length || highest > ROOT_SHIFT + 1 {
                return;
            }
            if highest > shift + 1 {
                shift = (highest - 1) | 1;
                at = above[((shift >> 1) & 7) as usize];
                node = self.entries[at as usize];
            }
        }
    }

    /// Whether the cell of this shift that holds `point`, in an object's root cube, has anything in it.
    #[inline(always)]
    pub fn is_occupied(&self, index: u32, point: Vec3A, lowest: u32) -> bool {
        if point.min_element() < 0.0 || point.max_element() >= 1.0 {
            return false;
        }
        let root = self.objects[index as usize].root;
        let address = address_of(Vec3::from(point + 1.0));
        let mut node = self.entries[root as usize];
        let mut shift = ROOT_SHIFT;
        while node.x | node.y != 0 {
            let slot = slot_at(address, shift);
            if (half_mask(node, slot) >> (slot & 31)) & 1 == 0 {
                return false;
            }
            if node.z == 0 || shift == lowest {
                break;
            }
            node = self.entries[(root + node.z + children_before(node, slot)) as usize];
            shift -= 2;
        }
        true
    }
}

impl World<'_> {
    /// Replaces `hit` with any nearer one on a voxel. `cone` is that of [`Voxels::march`].
    #[inline(always)]
    pub fn cast_at_voxels(&self, ray: &Ray, cone: Vec2, hit: &mut Hit, pending: &mut Pending) {
        if self.voxels.top == NO_CHILD {
            return;
        }
        let slabs = Slabs::along(ray);
        let mut child = self.voxels.top;
        pending.clear();
        loop {
            let leaf = self.surfaces.bvh.next_leaf(child, &slabs, hit.distance, pending);
            if leaf == NO_CHILD {
                break;
            }
            self.voxels.march(((leaf - LEAF) >> 2) - 1, ray, cone, hit);
            child = pending.resume(hit.distance);
        }
    }
}
