//! A camera that orbits or flies. It never rolls, so `--eye` and `--target` describe it.

use meshkiln::glam::{DMat3, DQuat, DVec2, DVec3};
use meshkiln::scene::Hull;
use meshkiln::stages::render::{Lens, View};

use crate::command::Setting;

/// How near to straight up or down it can look, in radians.
const STEEPEST: f64 = 1.56;
/// The least and the most distance to the target, in sizes of the model.
const DISTANCES: (f64, f64) = (1e-4, 1e3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    target: DVec3,
    /// From looking along -z with y up.
    rotation: DQuat,
    distance: f64,
    /// The diagonal of what was framed.
    size: f64,
    /// Vertical, in degrees.
    pub fov: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { target: DVec3::ZERO, rotation: DQuat::IDENTITY, distance: 1.0, size: 1.0, fov: 35.0 }
    }
}

impl Camera {
    fn lens(&self) -> Lens {
        Lens::Perspective(self.fov.to_radians())
    }

    /// From the target towards the eye.
    pub fn direction(&self) -> DVec3 {
        self.rotation * DVec3::Z
    }

    pub fn view(&self) -> View {
        View::new(self.target + self.direction() * self.distance, self.target, self.lens())
    }

    /// Looks from along `direction` so that `hull` fills a picture that is `aspect` times as wide as it is high.
    pub fn frame(&mut self, hull: &Hull, direction: DVec3, aspect: f64) {
        let (view, [min, max]) = (View::framing(hull, direction, self.lens(), aspect), hull.bounds());
        let [right, up, forward] = view.axes();
        self.rotation = DQuat::from_mat3(&DMat3::from_cols(right, up, -forward));
        (self.target, self.distance) = (view.target, view.eye.distance(view.target));
        self.size = min.distance(max).max(self.distance / 100.0);
    }

    /// Goes around the target, by radians to the left and upwards.
    pub fn orbit(&mut self, by: DVec2) {
        let height = self.direction().y.clamp(-1.0, 1.0).asin();
        let rise = (height + by.y).clamp(-STEEPEST, STEEPEST) - height;
        self.rotation =
            (DQuat::from_rotation_y(-by.x) * self.rotation * DQuat::from_rotation_x(-rise)).normalize();
    }

    /// Turns where it stands, by radians to the right and downwards.
    pub fn look(&mut self, by: DVec2) {
        let eye = self.view().eye;
        self.orbit(by);
        self.target = eye - self.direction() * self.distance;
    }

    /// Drags what is at the target's distance, by heights of the picture to the right and downwards.
    pub fn pan(&mut self, by: DVec2) {
        let height = 2.0 * self.distance * (self.fov.to_radians() / 2.0).tan();
        self.target += self.rotation * DVec3::new(-by.x, by.y, 0.0) * height;
    }

    pub fn zoom(&mut self, factor: f64) {
        self.distance = (self.distance / factor).clamp(DISTANCES.0 * self.size, DISTANCES.1 * self.size);
    }

    /// Moves to its right, to the world's top and backwards, by sizes of the model.
    pub fn fly(&mut self, by: DVec3) {
        self.target += (self.rotation * by.with_y(0.0) + DVec3::Y * by.y) * self.size;
    }

    /// The options for this camera, with as many digits as can be seen.
    pub fn settings(&self) -> [Setting; 3] {
        let text = |point: DVec3| meshkiln_commands::point_text(point, self.distance);
        [
            Setting::new("eye", text(self.view().eye)),
            Setting::new("target", text(self.target)),
            Setting::new("fov", self.fov),
        ]
    }
}
