//! How a quad or a cube stands at a sample of a surface, in a file and in a live view alike.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};

use super::maths::unit_or;
use super::sequence::hashed;

/// [`Stance::turn`]: along the world's axes.
pub const ALONG_AXES: u32 = 0;
/// [`Stance::turn`]: along the sample's normal.
pub const ALONG_NORMAL: u32 = 1;
/// [`Stance::turn`]: to the eye.
pub const TO_EYE: u32 = 2;
/// [`Stance::turn`]: to the eye, but only around the vertical.
pub const UPRIGHT_TO_EYE: u32 = 3;

/// Elements lie up to this share of their size off the surface, so that no two fight for one plane.
const ELEMENT_LIFT: f32 = 0.04;

/// What all the elements of a cloud have in common.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Stance {
    /// The point that they may be turned to.
    pub eye: Vec3,
    /// One of this module's constants.
    pub turn: u32,
    /// The unit direction towards the light that shades each as a whole; zero for none.
    pub light: Vec3,
    /// The least share of its colour that this light leaves a sample.
    pub floor: f32,
}

/// The unit axes and the centre of one element.
#[derive(Clone, Copy)]
pub struct Element {
    /// Its x.
    pub right: Vec3A,
    /// Its y.
    pub up: Vec3A,
    /// Its z.
    pub front: Vec3A,
    /// Its middle.
    pub centre: Vec3A,
}

impl Stance {
    /// The element of the sample that is numbered `index`. Its normal is a unit or zero.
    #[inline(always)]
    pub fn element(&self, position: Vec3A, normal: Vec3A, size: f32, index: u32) -> Element {
        let mut towards = (Vec3A::from(self.eye) - position) / size;
        if self.turn == ALONG_AXES {
            towards = Vec3A::Z;
        } else if self.turn == ALONG_NORMAL {
            towards = normal;
        } else if self.turn == UPRIGHT_TO_EYE {
            towards = Vec3A::new(towards.x, 0.0, towards.z);
        }
        let front = unit_or(towards, Vec3A::Z);
        let right = unit_or(Vec3A::Y.cross(front), Vec3A::X);
        let lift = ELEMENT_LIFT * size * (hashed(index) >> 8) as f32 / 16_777_216.0;
        Element { right, up: front.cross(right), front, centre: position + normal * lift }
    }

    /// The share of its colour that a sample with this normal keeps.
    #[inline(always)]
    pub fn shade(&self, normal: Vec3A) -> f32 {
        if normal.length_squared() * self.light.length_squared() == 0.0 {
            return 1.0;
        }
        normal.dot(Vec3A::from(self.light)).max(self.floor)
    }
}
