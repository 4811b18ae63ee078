//! The default lighting: three soft boxes in a grey room.

use glam::{UVec2, Vec2, Vec3, Vec3A};
use meshkiln_kernels::from_equirectangular;
use meshkiln_scene::Radiance;

use crate::Sky;

const SIZE: UVec2 = UVec2::new(256, 128);

struct SoftBox {
    /// In degrees: to the viewer's right, and up.
    bearing: Vec2,
    /// Half its width and height, one unit away.
    half_size: Vec2,
    radiance: Vec3A,
}

const KEY: SoftBox = SoftBox {
    bearing: Vec2::new(-42.0, 46.0),
    half_size: Vec2::new(0.36, 0.28),
    radiance: Vec3A::new(5.6, 5.4, 5.1),
};
const FILL: SoftBox = SoftBox {
    bearing: Vec2::new(58.0, 14.0),
    half_size: Vec2::new(0.35, 0.5),
    radiance: Vec3A::new(0.85, 0.9, 1.0),
};
const RIM: SoftBox =
    SoftBox { bearing: Vec2::new(145.0, 38.0), half_size: Vec2::new(0.4, 0.16), radiance: Vec3A::splat(4.0) };

fn smooth_step(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

impl SoftBox {
    fn light(&self) -> impl Fn(Vec3A) -> Vec3A {
        let (across, up) =
            (Vec2::from_angle(self.bearing.x.to_radians()), Vec2::from_angle(self.bearing.y.to_radians()));
        let axis = Vec3A::new(across.y * up.x, up.y, across.x * up.x);
        let right = Vec3A::from(Vec3::Y).cross(axis).normalize();
        move |direction| {
            let place = Vec2::new(direction.dot(right), direction.dot(axis.cross(right)))
                / direction.dot(axis).max(1e-6);
            self.radiance
                * (place.abs() / self.half_size).map(|reach| smooth_step(1.2, 0.8, reach)).element_product()
        }
    }
}

impl Sky {
    /// A photographer's studio, for a viewer who looks from along z.
    pub fn studio() -> Self {
        let lights = [KEY.light(), FILL.light(), RIM.light()];
        let texel = |index: u32| {
            let direction = from_equirectangular(
                (UVec2::new(index % SIZE.x, index / SIZE.x).as_vec2() + 0.5) / SIZE.as_vec2(),
            );
            let room = 0.26 + 0.24 * smooth_step(-0.25, 0.35, direction.y);
            (lights.iter().map(|light| light(direction)).sum::<Vec3A>() + room).to_array()
        };
        Self::of_map(&Radiance {
            width: SIZE.x,
            height: SIZE.y,
            rgb: (0..SIZE.element_product()).map(texel).collect(),
        })
    }
}
