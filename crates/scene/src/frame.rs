use glam::{DAffine3, DVec3, Vec3};

use crate::origin_for;

/// A shift and a scale under which a model is near zero and about one in size, so that `f32` serves it well.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The point of the world that becomes zero.
    pub origin: DVec3,
    /// What lengths are multiplied by: a power of two, which loses nothing.
    pub scale: f64,
}

impl Default for Frame {
    fn default() -> Self {
        Self { origin: DVec3::ZERO, scale: 1.0 }
    }
}

impl Frame {
    /// The frame for a model within these bounds. Its longest side becomes from one to two.
    pub fn around([min, max]: [DVec3; 2]) -> Self {
        let size = (max - min).max_element();
        let scale = if size.is_normal() { (-size.log2().floor()).clamp(-126.0, 126.0).exp2() } else { 1.0 };
        Self { origin: origin_for(min, max), scale }
    }

    /// A point of the world in this frame.
    #[inline]
    pub fn local(&self, point: DVec3) -> Vec3 {
        ((point - self.origin) * self.scale).as_vec3()
    }

    /// From the world to this frame.
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_scale(DVec3::splat(self.scale)) * DAffine3::from_translation(-self.origin)
    }
}
