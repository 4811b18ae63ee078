//! From a pixel to a ray, and from a point back to its pixel.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3, Vec3A};

use super::lights::{from_equirectangular, to_equirectangular};
use super::maths::{on_circle, unit_or};
use super::triangle::Ray;

/// [`Camera::projection`]: through a point or a lens.
pub const PERSPECTIVE: u32 = 0;
/// [`Camera::projection`]: along parallel rays.
pub const ORTHOGRAPHIC: u32 = 1;
/// [`Camera::projection`]: every direction, by longitude and latitude.
pub const EQUIRECTANGULAR: u32 = 2;

/// A point of view and a picture's size.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Camera {
    /// Where it is.
    pub eye: Vec3,
    /// One of this module's constants.
    pub projection: u32,
    /// The unit direction to the picture's right.
    pub right: Vec3,
    /// The radius of the lens; zero for a picture that is sharp everywhere.
    pub aperture: f32,
    /// The unit direction to its top.
    pub up: Vec3,
    /// How far ahead things are sharp.
    pub focus: f32,
    /// The unit direction of view.
    pub forward: Vec3,
    /// Half the picture's height: one unit ahead or, if orthographic, anywhere.
    pub half_height: f32,
    /// Pixels across and down.
    pub size: UVec2,
    /// Nothing is seen nearer ahead than x, or further than y.
    pub clip: Vec2,
}

/// An offset from a pixel's centre, spread as a tent two pixels wide.
#[inline(always)]
pub fn tent(u: Vec2) -> Vec2 {
    let centred = u * 2.0 - 1.0;
    centred / (1.0 + (1.0 - centred.abs()).sqrt())
}

impl Camera {
    /// The centre of pixel `id`, counted in rows.
    #[inline(always)]
    pub fn pixel_centre(&self, id: u32) -> Vec2 {
        Vec2::new((id % self.size.x) as f32, (id / self.size.x) as f32) + 0.5
    }

    /// The width of a pixel at this distance.
    #[inline(always)]
    pub fn pixel_width(&self, distance: f32) -> f32 {
        let height = if self.projection == EQUIRECTANGULAR { PI } else { 2.0 * self.half_height };
        height / self.size.y as f32 * if self.projection == ORTHOGRAPHIC { 1.0 } else { distance }
    }

    /// The ray through a place in the picture, in pixels, and the part of the lens that `u` chooses.
    #[inline(always)]
    pub fn ray_through(&self, place: Vec2, u: Vec2) -> Ray {
        let size = self.size.as_vec2();
        let right = Vec3A::from(self.right);
        let up = Vec3A::from(self.up);
        let forward = Vec3A::from(self.forward);
        let mut origin = Vec3A::from(self.eye);
        let mut direction = forward;
        let mut slant = 1.0f32;
        let offset = (place * 2.0 - size) * (self.half_height / size.y);
        let aside = right * offset.x - up * offset.y;
        if self.projection == EQUIRECTANGULAR {
            let local = from_equirectangular(place / size);
            direction = forward * local.x + up * local.y + right * local.z;
        } else {
            if self.projection == PERSPECTIVE {
                direction += aside;
            } else {
                origin += aside;
            }
            if self.aperture > 0.0 {
                let disc = on_circle(u.y) * (self.aperture * u.x.sqrt());
                let shift = right * disc.x + up * disc.y;
                origin += shift;
                direction -= shift / self.focus;
            }
            slant = direction.length();
        }
        Ray {
            origin: Vec3::from(origin),
            near: self.clip.x * slant,
            direction: Vec3::from(direction / slant),
            far: self.clip.y * slant,
        }
    }

    /// Where `point` lies in the picture, in pixels, and in z how far its ray runs.
    #[inline(always)]
    pub fn seen_at(&self, point: Vec3A) -> Vec3A {
        let size = self.size.as_vec2();
        let offset = point - Vec3A::from(self.eye);
        let local = Vec3A::new(
            offset.dot(Vec3A::from(self.forward)),
            offset.dot(Vec3A::from(self.up)),
            offset.dot(Vec3A::from(self.right)),
        );
        let is_parallel = self.projection == ORTHOGRAPHIC;
        let ahead = if is_parallel { 1.0 } else { local.x.max(1e-9) };
        let mut place = (Vec2::new(local.z, -local.y) * (size.y / (ahead * self.half_height)) + size) * 0.5;
        if self.projection == EQUIRECTANGULAR {
            place = to_equirectangular(unit_or(local, Vec3A::X)) * size;
        }
        Vec3A::new(place.x, place.y, if is_parallel { local.x } else { offset.length() })
    }
}
