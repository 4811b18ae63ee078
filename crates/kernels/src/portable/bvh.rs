//! Rays and closest points in a four-wide bounding volume hierarchy.

use bytemuck::{Pod, Zeroable};
use glam::{UVec4, Vec3, Vec4};

use super::triangle::{Hit, MISS, Ray, Shear, Triangle};

/// Set in a child that is a leaf. The rest is its first triangle times four, plus its count less one.
pub const LEAF: u32 = 0x8000_0000;
/// The most children that a traversal can put off; the builder sees to it that this is enough.
pub const STACK_SIZE: usize = 64;
/// Not a child: the traversal is over, or has yet to choose.
const NO_CHILD: u32 = u32::MAX;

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
struct Pending {
    children: [u32; STACK_SIZE],
    distances: [f32; STACK_SIZE],
    count: u32,
}

impl Pending {
    #[inline(always)]
    fn new() -> Self {
        let children = [0u32; STACK_SIZE];
        let distances = [0f32; STACK_SIZE];
        Self { children, distances, count: 0 }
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
    fn resume(&mut self, limit: f32) -> u32 {
        while self.count > 0 {
            self.count -= 1;
            if self.distances[self.count as usize] <= limit {
                return self.children[self.count as usize];
            }
        }
        NO_CHILD
    }
}

impl Bvh<'_> {
    /// The first hit along `ray`. Back faces count as `back_delay` further away than they are, so that a
    /// front face in the same place wins; with [`CULL`](crate::CULL) they are not hit at all.
    #[inline(always)]
    pub fn trace(&self, ray: &Ray, back_delay: f32) -> Hit {
        let shear = Shear::along(ray);
        let per_x = safe_reciprocal(ray.direction.x);
        let per_y = safe_reciprocal(ray.direction.y);
        let per_z = safe_reciprocal(ray.direction.z);
        let first_x = (per_x < 0.0) as u32;
        let first_y = 2 + (per_y < 0.0) as u32;
        let first_z = 4 + (per_z < 0.0) as u32;
        let mut hit = Hit::none(ray.far);
        let mut pending = Pending::new();
        let mut child = 0u32;
        while child != NO_CHILD {
            if child < LEAF {
                let node = &self.nodes[child as usize];
                let enter = ((node.planes[first_x as usize] - ray.origin.x) * per_x)
                    .max((node.planes[first_y as usize] - ray.origin.y) * per_y)
                    .max(((node.planes[first_z as usize] - ray.origin.z) * per_z).max(Vec4::splat(ray.near)));
                let leave = ((node.planes[(first_x ^ 1) as usize] - ray.origin.x) * per_x)
                    .min((node.planes[(first_y ^ 1) as usize] - ray.origin.y) * per_y)
                    .min(
                        ((node.planes[(first_z ^ 1) as usize] - ray.origin.z) * per_z)
                            .min(Vec4::splat(hit.distance)),
                    );
                // The margin covers the rounding of both distances (Ize 2013).
                let lanes = enter.cmple(leave * 1.000_002).bitmask();
                if lanes != 0 {
                    child = pending.take_nearest(&node.children, enter, lanes);
                    continue;
                }
            } else {
                let first = (child - LEAF) >> 2;
                for index in first..first + (child & 3) + 1 {
                    self.triangles[index as usize].intersect(index, &shear, ray.near, back_delay, &mut hit);
                }
            }
            child = pending.resume(hit.distance);
        }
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
        let mut pending = Pending::new();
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
