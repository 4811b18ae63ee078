//! Points of view, in the scene's own coordinates.

use glam::{DAffine3, DQuat, DVec3, UVec2, Vec2};
use meshkiln_kernels::{self as kernels, Camera, FAR};
use meshkiln_scene::{Frame, Projection};

/// How directions become places in the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Through a point, with this vertical field of view in radians.
    Perspective(f64),
    /// Along parallel rays, showing this height.
    Orthographic(f64),
    /// Every direction, by longitude and latitude.
    Equirectangular,
}

/// Where a picture is taken from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera's place.
    pub eye: DVec3,
    /// The point in the middle of the picture, which is in focus.
    pub target: DVec3,
    /// Which way is up.
    pub up: DVec3,
    /// The projection.
    pub lens: Lens,
    /// The diameter of the lens; zero for a picture that is sharp everywhere.
    pub aperture: f64,
    /// Nothing is seen nearer ahead than the first, or further than the second.
    pub clip: [f64; 2],
}

impl View {
    /// An upright view that is sharp and clips nothing.
    pub fn new(eye: DVec3, target: DVec3, lens: Lens) -> Self {
        Self { eye, target, up: DVec3::Y, lens, aperture: 0.0, clip: [0.0, f64::INFINITY] }
    }

    /// The view of a scene's camera that `to_world` places, with its target `distance` ahead.
    pub fn of_camera(camera: &meshkiln_scene::Camera, to_world: DAffine3, distance: f64) -> Self {
        let lens = match camera.projection {
            Projection::Perspective { fov, .. } => Lens::Perspective(fov.into()),
            Projection::Orthographic { half_height, .. } => {
                Lens::Orthographic(2.0 * f64::from(half_height.abs()))
            }
        };
        let (eye, forward) =
            (to_world.translation, to_world.transform_vector3(DVec3::NEG_Z).normalize_or(DVec3::NEG_Z));
        let clip = [camera.near.into(), camera.far.map_or(f64::INFINITY, f64::from)];
        Self {
            up: to_world.transform_vector3(DVec3::Y),
            clip,
            ..Self::new(eye, eye + forward * distance, lens)
        }
    }

    /// The unit directions to the picture's right, to its top, and of view.
    pub fn axes(&self) -> [DVec3; 3] {
        let forward = (self.target - self.eye).normalize_or(DVec3::NEG_Z);
        let right = forward
            .cross(self.up)
            .normalize_or(forward.cross(DVec3::Z * forward.y.signum()).normalize_or(DVec3::X));
        [right, right.cross(forward), forward]
    }

    /// This view, carried counter-clockwise around the vertical line through `pivot`.
    pub fn orbited(&self, pivot: DVec3, radians: f64) -> Self {
        let turn = DQuat::from_rotation_y(radians);
        let [eye, target] = [self.eye, self.target].map(|point| pivot + turn * (point - pivot));
        Self { eye, target, up: turn * self.axes()[1], ..*self }
    }

    /// How far counter-clockwise from along z it looks from, in radians.
    pub fn bearing(&self) -> f64 {
        let right = self.axes()[0];
        (-right.z).atan2(right.x)
    }

    /// The kernels' camera for a picture of `size`, of a scene in `frame`.
    pub fn camera(&self, frame: Frame, size: UVec2) -> Camera {
        let [right, up, forward] = self.axes().map(DVec3::as_vec3);
        let (projection, half_height) = match self.lens {
            Lens::Perspective(fov) => (kernels::PERSPECTIVE, (fov / 2.0).tan()),
            Lens::Orthographic(height) => (kernels::ORTHOGRAPHIC, height / 2.0 * frame.scale),
            Lens::Equirectangular => (kernels::EQUIRECTANGULAR, 1.0),
        };
        Camera {
            eye: frame.local(self.eye),
            projection,
            right,
            aperture: (self.aperture / 2.0 * frame.scale) as f32,
            up,
            focus: ((self.eye.distance(self.target) * frame.scale) as f32).max(1e-9),
            forward,
            half_height: half_height as f32,
            size,
            clip: Vec2::from(self.clip.map(|distance| ((distance * frame.scale) as f32).min(FAR))),
        }
    }
}
