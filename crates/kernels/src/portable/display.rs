//! Light for a quick look at a model, and the tone curve that brings light to a display.

use std::f32::consts::PI;

use glam::Vec3A;

use super::camera::Camera;

/// A key, a fill and a rim, which move with the camera and cast no shadows.
pub const HEAD_LAMPS: u32 = 3;

const NEUTRAL_F90: f32 = 0.04;
const NEUTRAL_KNEE: f32 = 0.76;
const NEUTRAL_DESATURATION: f32 = 0.15;

/// Khronos PBR Neutral, which shows base colours as they are and compresses only highlights.
#[inline(always)]
pub fn neutral_tone(light: Vec3A) -> Vec3A {
    let least = light.min_element();
    let toe: f32 =
        if least < 2.0 * NEUTRAL_F90 { least - least * least / (4.0 * NEUTRAL_F90) } else { NEUTRAL_F90 };
    let colour = light - toe;
    let peak = colour.max_element();
    if peak < NEUTRAL_KNEE {
        return colour;
    }
    let shown = 1.0 - (1.0 - NEUTRAL_KNEE) * (1.0 - NEUTRAL_KNEE) / (peak + 1.0 - 2.0 * NEUTRAL_KNEE);
    Vec3A::splat(shown).lerp(colour * (shown / peak), (NEUTRAL_DESATURATION * (peak - shown) + 1.0).recip())
}

/// The radiance of a room with a bright ceiling, along `direction`, blurred by `blur` from 0 to 1.
#[inline(always)]
pub fn room_light(direction: Vec3A, blur: f32) -> f32 {
    0.2 + 0.42 * (0.5 + direction.y / (0.2 + 1.8 * blur)).clamp(0.0, 1.0)
}

/// The irradiance of a head lamp.
#[inline(always)]
pub fn head_lamp_power(lamp: u32) -> f32 {
    if lamp == 0 { 2.3 } else { 0.7 }
}

impl Camera {
    /// The unit direction towards a head lamp.
    #[inline(always)]
    pub fn head_lamp(&self, lamp: u32) -> Vec3A {
        let mut local = Vec3A::new(-0.45, 0.6, -0.66);
        if lamp == 1 {
            local = Vec3A::new(0.82, 0.05, -0.57);
        } else if lamp == 2 {
            local = Vec3A::new(0.5, 0.55, 0.67);
        }
        Vec3A::from(self.right * local.x + self.up * local.y + self.forward * local.z).normalize()
    }

    /// The radiance of white chalk with this normal, in the room and under the head lamps.
    #[inline(always)]
    pub fn chalk_light(&self, normal: Vec3A) -> f32 {
        let mut light = room_light(normal, 1.0);
        for lamp in 0..HEAD_LAMPS {
            light += head_lamp_power(lamp) * self.head_lamp(lamp).dot(normal).max(0.0) / PI;
        }
        light
    }
}
