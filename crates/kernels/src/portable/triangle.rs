//! One triangle against one ray or one point. The three corners share each SIMD instruction.
//!
//! Invariant: a ray cannot pass between two triangles that share an edge. After Woop, Benthin and Wald,
//! "Watertight Ray/Triangle Intersection" (2013). We compare the two products of each edge function instead
//! of subtracting them, because a GPU fuses the subtraction and then rounds the two sides differently.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3, Vec3A, Vec4, Vec4Swizzles};

/// The [`Hit::triangle`] of a query that found nothing.
pub const MISS: u32 = u32::MAX;
/// A `back_delay` under which no back face is ever hit.
pub const CULL: f32 = 1e30;

/// A trait: only the front is drawn.
pub const ONE_SIDED: u32 = 1;
/// A trait: some light passes straight through.
pub const SEE_THROUGH: u32 = 2;
/// A trait: the triangle is part of an inward-facing hull that draws an outline, and blocks no light.
pub const OUTLINE: u32 = 4;

/// Triangles that share the closest corner or edge tie but for rounding, which differs between devices. So a
/// later one wins only if its squared distance is below this share of the best.
const CLEARLY: f32 = 0.999_98;

/// The corners of a triangle, by axis.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Triangle {
    /// The corners' x, y and z. The fourth lane of the first is the *lead*: rays find the triangle this
    /// much nearer than it is, which puts a decal in front of the surface that it lies on. That of the
    /// second is the sum of its *traits*, and that of the third how brightly it glows as a light.
    pub axes: [Vec4; 3],
}

/// A stretch of a line.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Ray {
    /// The point at distance zero.
    pub origin: Vec3,
    /// Hits lie beyond this distance.
    pub near: f32,
    /// The step for a distance of one.
    pub direction: Vec3,
    /// Hits lie before this distance.
    pub far: f32,
}

/// A point on a triangle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Hit {
    /// The weights of the three corners.
    pub weights: Vec3,
    /// How far the point is from the query.
    pub distance: f32,
    /// The triangle's place in the tree, or [`MISS`].
    pub triangle: u32,
    /// 1 if a ray met the back of the triangle, else 0.
    pub back: u32,
    /// The traits of a triangle that a ray met.
    pub traits: u32,
    /// The copy that it met, where there are [instances](crate::Instance).
    pub instance: u32,
}

/// Which triangles a ray meets.
#[derive(Clone, Copy)]
pub struct Rules {
    /// Back faces count as this much further away than they are.
    pub back_delay: f32,
    /// How much earlier a triangle is met for each unit of its lead; 0 to meet it where it is.
    pub lead: f32,
    /// Triangles with any of these traits are passed by; with [`ONE_SIDED`], only from behind.
    pub ignored: u32,
    /// Whether any hit that is not [`SEE_THROUGH`] will do, as for a shadow.
    pub stops_at_any: bool,
}

/// A change of coordinates after which a ray runs from zero along z.
#[derive(Clone, Copy)]
pub struct Shear {
    axes: UVec3,
    origin: Vec3,
    slope: Vec3,
}

impl Hit {
    /// Nothing within `distance`.
    #[inline(always)]
    pub fn none(distance: f32) -> Self {
        Self { weights: Vec3::ZERO, distance, triangle: MISS, back: 0, traits: 0, instance: 0 }
    }
}

impl Rules {
    /// For the nearest hit on a triangle without these traits.
    #[inline(always)]
    pub fn nearest(ignored: u32) -> Self {
        Self { back_delay: 0.0, lead: 1.0, ignored, stops_at_any: false }
    }
}

impl Shear {
    /// The shear for `ray`.
    #[inline(always)]
    pub fn along(ray: &Ray) -> Self {
        let size = ray.direction.abs();
        let z: u32 = if size.x > size.y.max(size.z) { 0 } else { 1 + (size.z > size.y) as u32 };
        let direction = ray.direction.to_array();
        let origin = ray.origin.to_array();
        // Swapping x and y for a ray that runs backwards keeps the winding.
        let backwards = (direction[z as usize] < 0.0) as u32;
        let x = (z + 1 + backwards) % 3;
        let y = 3 - x - z;
        Self {
            axes: UVec3::new(x, y, z),
            origin: Vec3::new(origin[x as usize], origin[y as usize], origin[z as usize]),
            slope: Vec3::new(direction[x as usize], direction[y as usize], 1.0) / direction[z as usize],
        }
    }
}

impl Triangle {
    /// The triangle with these corners and this lead.
    #[inline(always)]
    pub fn new(a: Vec3, b: Vec3, c: Vec3, lead: f32) -> Self {
        Self {
            axes: [
                Vec4::new(a.x, b.x, c.x, lead),
                Vec4::new(a.y, b.y, c.y, 0.0),
                Vec4::new(a.z, b.z, c.z, 0.0),
            ],
        }
    }

    /// The sum of the corners, each times its weight.
    #[inline(always)]
    pub fn point(&self, weights: Vec3) -> Vec3A {
        let lanes = weights.extend(0.0);
        Vec3A::new(self.axes[0].dot(lanes), self.axes[1].dot(lanes), self.axes[2].dot(lanes))
    }

    /// The normal, as long as twice the area.
    #[inline(always)]
    pub fn area_normal(&self) -> Vec3A {
        let a = Vec3A::new(self.axes[0].x, self.axes[1].x, self.axes[2].x);
        let b = Vec3A::new(self.axes[0].y, self.axes[1].y, self.axes[2].y);
        let c = Vec3A::new(self.axes[0].z, self.axes[1].z, self.axes[2].z);
        (b - a).cross(c - a)
    }

    /// Replaces `hit` if the ray meets this triangle beyond `near` and before `hit`.
    #[inline(always)]
    pub fn intersect(&self, index: u32, shear: &Shear, near: f32, rules: &Rules, hit: &mut Hit) {
        let z = self.axes[shear.axes.z as usize] - shear.origin.z;
        let x = self.axes[shear.axes.x as usize] - shear.origin.x - z * shear.slope.x;
        let y = self.axes[shear.axes.y as usize] - shear.origin.y - z * shear.slope.y;
        let left = x.zxyz() * y.yzxy();
        let right = y.zxyz() * x.yzxy();
        let behind = left.cmplt(right).any();
        if behind && left.cmpgt(right).any() {
            return;
        }
        let areas = Vec3A::from_vec4(left - right).abs();
        let total = areas.x + areas.y + areas.z;
        if total == 0.0 {
            return;
        }
        let weights = areas / total;
        let delay = if behind { rules.back_delay } else { 0.0 };
        let distance = weights.dot(Vec3A::from_vec4(z)) * shear.slope.z - self.axes[0].w * rules.lead + delay;
        let traits = self.axes[1].w as u32;
        let ignored = if behind { rules.ignored } else { rules.ignored & OUTLINE };
        if distance > near && distance < hit.distance && traits & ignored == 0 {
            hit.traits = traits;
            hit.weights = Vec3::from(weights);
            hit.distance = distance;
            hit.triangle = index;
            hit.back = behind as u32;
        }
    }

    /// Replaces `hit` if this triangle comes nearer to `point`. Here [`Hit::distance`] is squared.
    #[inline(always)]
    pub fn approach(&self, index: u32, point: Vec3, hit: &mut Hit) {
        let x = Vec3A::from_vec4(self.axes[0]) - point.x;
        let y = Vec3A::from_vec4(self.axes[1]) - point.y;
        let z = Vec3A::from_vec4(self.axes[2]) - point.z;
        let edge_x = Vec3A::from_vec4(self.axes[0].yzxy() - self.axes[0]);
        let edge_y = Vec3A::from_vec4(self.axes[1].yzxy() - self.axes[1]);
        let edge_z = Vec3A::from_vec4(self.axes[2].yzxy() - self.axes[2]);

        let normal = Vec3A::new(edge_x.x, edge_y.x, edge_z.x).cross(Vec3A::new(edge_x.y, edge_y.y, edge_z.y));
        let areas = (y * edge_z - z * edge_y) * normal.x
            + (z * edge_x - x * edge_z) * normal.y
            + (x * edge_y - y * edge_x) * normal.z;
        let total = areas.x + areas.y + areas.z;
        if areas.cmpge(Vec3A::ZERO).all() && total > 1e-36 {
            let weights = Vec3A::new(areas.y, areas.z, areas.x) / total;
            let squared = Vec3A::new(x.dot(weights), y.dot(weights), z.dot(weights)).length_squared();
            if squared < hit.distance * CLEARLY {
                hit.weights = Vec3::from(weights);
                hit.distance = squared;
                hit.triangle = index;
            }
        }

        // The edges are tried in any case, since rounding makes the test above unreliable for a sliver.
        let lengths = (edge_x * edge_x + edge_y * edge_y + edge_z * edge_z).max(Vec3A::splat(1e-36));
        let along = (-(x * edge_x + y * edge_y + z * edge_z) / lengths).max(Vec3A::ZERO).min(Vec3A::ONE);
        let to_x = x + edge_x * along;
        let to_y = y + edge_y * along;
        let to_z = z + edge_z * along;
        let squares = to_x * to_x + to_y * to_y + to_z * to_z;
        let squared = squares.min_element();
        if squared < hit.distance * CLEARLY {
            hit.distance = squared;
            hit.triangle = index;
            if squares.x == squared {
                hit.weights = Vec3::new(1.0 - along.x, along.x, 0.0);
            } else if squares.y == squared {
                hit.weights = Vec3::new(0.0, 1.0 - along.y, along.y);
            } else {
                hit.weights = Vec3::new(along.z, 0.0, 1.0 - along.z);
            }
        }
    }
}
