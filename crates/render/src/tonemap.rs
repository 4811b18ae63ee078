//! From the scene's light to what a display can show.

use glam::{Mat3A, Vec3A};
use meshkiln_kernels::neutral_tone;

/// How light above white is brought into range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tonemap {
    /// Khronos PBR Neutral, which shows base colours as they are and compresses only highlights.
    #[default]
    Neutral,
    /// Troy Sobotka's AgX, which is softer and lets bright colours fade to white.
    Agx,
    /// Clipping.
    None,
}

impl Tonemap {
    /// The linear colour to display.
    #[inline]
    pub fn apply(self, colour: Vec3A) -> Vec3A {
        let colour = colour.clamp(Vec3A::ZERO, Vec3A::splat(1e12));
        match self {
            Self::Neutral => neutral_tone(colour),
            Self::Agx => agx(colour),
            Self::None => colour.min(Vec3A::ONE),
        }
    }
}

/// With Benjamin Wrensch's polynomial for the default contrast.
fn agx(colour: Vec3A) -> Vec3A {
    const INSET: Mat3A = Mat3A::from_cols_array(&[
        0.842_479,
        0.042_328_2,
        0.042_375_7,
        0.078_433_6,
        0.878_468_6,
        0.078_433_6,
        0.079_223_7,
        0.079_166_1,
        0.879_143,
    ]);
    const STOPS: (f32, f32) = (-12.473_93, 4.026_069);
    let contrast = |light: f32| {
        let x = (light.log2().clamp(STOPS.0, STOPS.1) - STOPS.0) / (STOPS.1 - STOPS.0);
        [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232]
            .into_iter()
            .fold(0.0, |sum, term| sum * x + term)
    };
    (INSET.inverse() * (INSET * colour).map(contrast)).clamp(Vec3A::ZERO, Vec3A::ONE).powf(2.2)
}
