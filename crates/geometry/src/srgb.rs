//! The sRGB curve (IEC 61966-2-1), for one channel from 0 to 1.

macro_rules! curve {
    ($float:ty) => {
        /// The light that an encoded value stands for.
        #[inline]
        pub fn srgb_to_linear(value: $float) -> $float {
            if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
        }

        /// The encoded value of some light.
        #[inline]
        pub fn linear_to_srgb(value: $float) -> $float {
            if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
        }
    };
}

curve!(f32);

/// The same in `f64`, for tables that should be rounded only once.
pub mod precise {
    curve!(f64);
}
