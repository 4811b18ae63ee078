//! Cameras and lights. Both look along their node's -z, with +y up.

use glam::Vec3;

/// A point of view.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// The name in the file; may be empty.
    pub name: String,
    /// How it maps space to the picture.
    pub projection: Projection,
    /// The distance of the near clipping plane.
    pub near: f32,
    /// The distance of the far one. An orthographic camera always has it.
    pub far: Option<f32>,
}

/// How a camera maps space to the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Through a point.
    Perspective {
        /// The vertical field of view in radians.
        fov: f32,
        /// Width over height; the picture's if absent.
        aspect: Option<f32>,
    },
    /// Along parallel rays.
    Orthographic {
        /// Half the width that is seen.
        half_width: f32,
        /// Half the height that is seen.
        half_height: f32,
    },
}

/// A light without size (`KHR_lights_punctual`).
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// The name in the file; may be empty.
    pub name: String,
    /// Where it shines.
    pub kind: LightKind,
    /// Linear colour.
    pub colour: Vec3,
    /// Lux for a directional light, otherwise candela.
    pub intensity: f32,
    /// The distance at which it has faded to nothing, if any.
    pub range: Option<f32>,
}

/// Where a light shines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// One way, from infinitely far.
    Directional,
    /// Every way.
    Point,
    /// In a cone.
    Spot {
        /// Radians from the axis at which it starts to fade.
        inner: f32,
        /// Radians from the axis at which it is gone.
        outer: f32,
    },
}
