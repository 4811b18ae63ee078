//! Rays and closest points in a four-wide bounding volume hierarchy.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, UVec4, Vec3, Vec4};

use super::triangle::{Hit, MISS, Ray, Rules, SEE_THROUGH, Shear, Triangle};

/// Set in a child that is a leaf. The rest is its first triangle times four, plus its count less one.
pub const LEAF: u32 = 0x8000_0000;
/// The most children that a traversal can put off; the builder sees to it that this is enough.
pub const STACK_SIZE: usize = 64;
/// Not a child: the traversal is over, or has yet to choose.
pub const NO_CHILD: u32 = u32::MAX;

/// Four boxes. An unused one has its minimum above its maximum.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Node {
    /// The minima and the maxima in x, then in y, then in z.
    pub planes: [Vec4; 6],
    /// What each box holds: the index of a node, or a [`LEAF`].
    pub children: UVec4,
}

/// Triangles in a tree.
#[derive(Clone, Copy)]
pub struct Bvh<'a> {
    /// The root comes first.
    pub nodes: &'a [Node],
    /// In the order of the leaves.
    pub triangles: &'a [Triangle],
}

/// The rays of [`trace_rays`].
pub struct Rays<'a> {
    /// One for each id.
    pub rays: &'a [Ray],
}

/// The first hit of ray `id`.
#[inline(always)]
pub fn trace_rays(id: u32, bvh: &Bvh, batch: &Rays) -> Hit {
    bvh.trace(&batch.rays[id as usize], 0.0)
}

#[inline(always)]
fn safe_reciprocal(value: f32) -> f32 {
    1.0 / if value.abs() < 1e-18 { 1e-18 } else { value }
}

/// Children that a traversal has put off, and how far away their boxes are.
pub struct Pending {
    children: [u32; STACK_SIZE],
    distances: [f32; STACK_SIZE],
    count: u32,
}

impl Pending {
    /// A stack that any number of traversals can use in turn.
    #[inline(always)]
    pub fn empty() -> Self {
        let children = [0u32; STACK_SIZE];
        let distances = [0f32; STACK_SIZE];
        Self { children, distances, count: 0 }
    }

    /// Forgets what an earlier traversal left.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Returns the nearest of the children whose bit is set in `lanes`, and puts off the others.
    #[inline(always)]
    fn take_nearest(&mut self, children: &UVec4, distances: Vec4, mut lanes: u32) -> u32 {
        let apart = distances.to_array();
        let held = children.to_array();
        let mut nearest = lanes.trailing_zeros() & 3;
        lanes &= lanes - 1;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() & 3;
            lanes &= lanes - 1;
            let later = if apart[lane as usize] < apart[nearest as usize] { nearest } else { lane };
            nearest ^= lane ^ later;
            self.children[self.count as usize] = held[later as usize];
            self.distances[self.count as usize] = apart[later as usize];
            self.count += 1;
        }
        held[nearest as usize]
    }

    /// Returns the latest child that is still within `limit`.
    #[inline(always)]
    pub fn resume(&mut self, limit: f32) -> u32 {
        while self.count > 0 {
            self.count -= 1;
            if self.distances[self.count as usize] <= limit {
                return self.children[self.count as usize];
            }
        }
        NO_CHILD
    }
}

/// A ray, ready to be tested against boxes.
#[derive(Clone, Copy)]
pub struct Slabs {
    origin: Vec3,
    near: f32,
    per_step: Vec3,
    /// Along each axis, the plane that the ray meets first.
    first: UVec3,
}

impl Slabs {
    /// The form of `ray` that boxes are tested against.
    #[inline(always)]
    pub fn along(ray: &Ray) -> Self {
        let step = ray.direction;
        let per_step = Vec3::new(safe_reciprocal(step.x), safe_reciprocal(step.y), safe_reciprocal(step.z));
        let first = UVec3::new(
            (per_step.x < 0.0) as u32,
            2 + (per_step.y < 0.0) as u32,
            4 + (per_step.z < 0.0) as u32,
        );
        Self { origin: ray.origin, near: ray.near, per_step, first }
    }
}

impl Bvh<'_> {
    /// The nearest leaf at or below `child`, or else among those put off, whose box the ray enters before
    /// `far`. [`NO_CHILD`] if there is none.
    #[inline(always)]
    pub fn next_leaf(&self, mut child: u32, ray: &Slabs, far: f32, pending: &mut Pending) -> u32 {
        while child < LEAF {
            let node = &self.nodes[child as usize];
            let enter = ((node.planes[ray.first.x as usize] - ray.origin.x) * ray.per_step.x)
                .max((node.planes[ray.first.y as usize] - ray.origin.y) * ray.per_step.y)
                .max(
                    ((node.planes[ray.first.z as usize] - ray.origin.z) * ray.per_step.z)
                        .max(Vec4::splat(ray.near)),
                );
            let leave = ((node.planes[(ray.first.x ^ 1) as usize] - ray.origin.x) * ray.per_step.x)
                .min((node.planes[(ray.first.y ^ 1) as usize] - ray.origin.y) * ray.per_step.y)
                .min(
                    ((node.planes[(ray.first.z ^ 1) as usize] - ray.origin.z) * ray.per_step.z)
                        .min(Vec4::splat(far)),
                );
            // The margin covers the rounding of both distances (Ize 2013).
            let lanes = enter.cmple(leave * 1.000_002).bitmask();
            if lanes != 0 {
                child = pending.take_nearest(&node.children, enter, lanes);
            } else {
                child = pending.resume(far);
            }
        }
        child
    }

    /// Replaces `hit` with any nearer one in the tree at `root`. Returns whether the search may stop.
    #[inline(always)]
    pub fn descend(&self, root: u32, ray: &Ray, rules: &Rules, hit: &mut Hit, pending: &mut Pending) -> bool {
        let shear = Shear::along(ray);
        let slabs = Slabs::along(ray);
        let mut child = root;
        pending.clear();
        loop {
            let leaf = self.next_leaf(child, &slabs, hit.distance, pending);
            if leaf == NO_CHILD {
                break;
            }
            let first = (leaf - LEAF) >> 2;
            for index in first..first + (leaf & 3) + 1 {
                self.triangles[index as usize].intersect(index, &shear, ray.near, rules, hit);
            }
            if rules.stops_at_any && hit.triangle != MISS && hit.traits & SEE_THROUGH == 0 {
                return true;
            }
            child = pending.resume(hit.distance);
        }
        false
    }

    /// The first hit along `ray`. Back faces count as `back_delay` further away than they are, so that a
    /// front face in the same place wins; with [`CULL`](crate::CULL) they are not hit at all.
    #[inline(always)]
    pub fn trace(&self, ray: &Ray, back_delay: f32) -> Hit {
        let mut hit = Hit::none(ray.far);
        let mut pending = Pending::empty();
        self.descend(
            0,
            ray,
            &Rules { back_delay, lead: 1.0, ignored: 0, stops_at_any: false },
            &mut hit,
            &mut pending,
        );
        hit
    }

    /// The point nearest to `point` within `radius`. `guess` is a triangle that is likely to be near, which
    /// speeds up the search, or [`MISS`].
    #[inline(always)]
    pub fn closest(&self, point: Vec3, radius: f32, guess: u32) -> Hit {
        let mut hit = Hit::none((radius * radius).min(1e30));
        if guess != MISS {
            self.triangles[guess as usize].approach(guess, point, &mut hit);
        }
        let mut pending = Pending::empty();
        let mut child = 0u32;
        while child != NO_CHILD {
            if child < LEAF {
                let node = &self.nodes[child as usize];
                let x = (node.planes[0] - point.x).max(point.x - node.planes[1]).max(Vec4::ZERO);
                let y = (node.planes[2] - point.y).max(point.y - node.planes[3]).max(Vec4::ZERO);
                let z = (node.planes[4] - point.z).max(point.z - node.planes[5]).max(Vec4::ZERO);
                let squared = x * x + y * y + z * z;
                let lanes = squared.cmplt(Vec4::splat(hit.distance)).bitmask();
                if lanes != 0 {
                    child = pending.take_nearest(&node.children, squared, lanes);
                    continue;
                }
            } else {
                let first = (child - LEAF) >> 2;
                for index in first..first + (child & 3) + 1 {
                    self.triangles[index as usize].approach(index, point, &mut hit);
                }
            }
            child = pending.resume(hit.distance);
        }
        hit.distance = hit.distance.sqrt();
        hit
    }
}
