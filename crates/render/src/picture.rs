//! A rendered picture, and the passes that can go with it.

use glam::{UVec2, Vec3, Vec3A, Vec4};
use meshkiln_kernels::{Pixel, luminance, pack_linear, round_small};
use meshkiln_scene::Pixels;
use meshkiln_trace::colour_tables;
use rayon::prelude::*;

use crate::{Background, Tonemap};

/// Linear values in rows from the top. Colour is multiplied by alpha.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// Pixels across and down.
    pub size: UVec2,
    /// The pixels.
    pub rgba: Vec<Vec4>,
}

/// Something other than colour that is known about each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// What the surface reflects of an even, white light.
    Albedo,
    /// The shading normal in the world, from -1 to 1.
    Normal,
    /// The distance from the camera, in the scene's units; zero where there is no surface.
    Depth,
    /// The variance of the luminance's mean, before denoising.
    Variance,
    /// The number of samples.
    Samples,
}

impl Pass {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["albedo", "normal", "depth", "variance", "samples"][self as usize]
    }

    pub(crate) fn of(self, pixel: &Pixel, scale: f64) -> Vec4 {
        let value = match self {
            Self::Albedo => pixel.diffuse_albedo + pixel.specular_albedo,
            Self::Normal => pixel.normal.normalize_or_zero(),
            Self::Depth => Vec3::splat((f64::from(pixel.depth / pixel.coverage.max(1e-20)) / scale) as f32),
            Self::Variance => {
                let spread = pixel.square - luminance(pixel.radiance()).powi(2);
                Vec3::splat(spread.max(0.0) / (pixel.samples - 1.0).max(1.0))
            }
            Self::Samples => Vec3::splat(pixel.samples),
        };
        value.extend(1.0)
    }
}

impl Picture {
    fn bytes(&self, word: impl Fn(Vec4) -> u32 + Sync) -> Pixels {
        let rgba = self.rgba.par_iter().with_min_len(4096).map(|&value| word(value).to_le_bytes()).collect();
        Pixels { width: self.size.x, height: self.size.y, rgba }
    }

    /// Multiplies a renderer's light by `gain`, but not a background colour, and makes it opaque if that is.
    pub fn expose(&mut self, gain: f32, background: Background) {
        let backdrop = background.packed().with_w(0.0) * (1.0 - gain);
        self.rgba.par_iter_mut().with_min_len(4096).for_each(|pixel| {
            let alpha = pixel.w.clamp(0.0, 1.0);
            let light = (*pixel * gain + backdrop * (1.0 - alpha)).max(Vec4::ZERO);
            *pixel = light.with_w(if background == Background::Transparent { alpha } else { 1.0 });
        });
    }

    /// The picture as sRGB bytes with straight alpha.
    pub fn to_pixels(&self, tonemap: Tonemap) -> Pixels {
        let tables = colour_tables();
        self.bytes(|colour| {
            // A glow over nothing has colour but no alpha, which straight alpha cannot hold without gaining some.
            let alpha = colour.w.max(colour.truncate().max_element().min(1.0) * f32::from(colour.w < 0.1));
            let shown = tonemap.apply(Vec3A::from_vec4(colour) / alpha.max(1e-6));
            tables.pack_srgb(shown.extend(0.0)) | (round_small(alpha * 255.0) << 24)
        })
    }

    /// A picture of `pass` as bytes: albedo as sRGB, normals from 0 to 255, and the rest as shares of their
    /// largest value, variance by its square root.
    pub fn pass_to_pixels(&self, pass: Pass) -> Pixels {
        let most = self.rgba.iter().map(|value| value.x).fold(f32::MIN_POSITIVE, f32::max);
        let linear = |shown: &(dyn Fn(Vec4) -> Vec4 + Sync)| {
            self.bytes(|value| pack_linear(shown(value)) | 0xff00_0000)
        };
        match pass {
            Pass::Albedo => self.to_pixels(Tonemap::None),
            Pass::Normal => linear(&|normal| normal * 0.5 + 0.5),
            Pass::Variance => linear(&|variance| (variance / most).sqrt()),
            Pass::Depth | Pass::Samples => linear(&|value| value / most),
        }
    }
}
