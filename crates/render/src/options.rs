use glam::{UVec2, Vec3, Vec4};
use meshkiln_geometry::first_failed;

use crate::Error;
use crate::film::Subject;

/// The most samples in a pixel.
pub const MAX_SAMPLES: u32 = 65_536;

/// What the camera sees where it sees no surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Background {
    /// The sky that lights the scene.
    #[default]
    Sky,
    /// This linear colour.
    Colour(Vec3),
    /// Nothing: the picture has alpha.
    Transparent,
}

/// How to render.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Pixels across and down, from 1 to 16,384.
    pub size: UVec2,
    /// The most samples in a pixel, from 1 to [`MAX_SAMPLES`].
    pub samples: u32,
    /// The most times that light is scattered before it reaches the surface that is seen, up to 1,024.
    pub bounces: u32,
    /// A pixel stops when the standard error of its luminance's square root, and its neighbours', is below this.
    pub noise: Option<f32>,
    /// Sampling a frame stops after about this long, and after one sample at the least.
    pub seconds: Option<f32>,
    /// How to denoise.
    pub denoise: meshkiln_denoise::Options,
    /// Whether light is traced at half the width and height, and the denoiser enlarges it.
    pub half_resolution: bool,
    /// Camera rays that give the denoiser its albedos and edges, if more than `samples`. They follow no light. By
    /// default four for each sample, up to 16.
    pub guide_samples: Option<u32>,
    /// What is behind the scene.
    pub background: Background,
    /// The height, in the scene's coordinates, of an invisible ground that catches shadows.
    pub ground: Option<f64>,
    /// Whether [`Renderer::pass`](crate::Renderer::pass) will be called.
    pub passes: bool,
    /// Chooses the random numbers.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            size: UVec2::splat(1024),
            samples: 16,
            bounces: 8,
            noise: None,
            seconds: None,
            denoise: Default::default(),
            half_resolution: false,
            guide_samples: None,
            background: Background::Sky,
            ground: None,
            passes: false,
            seed: 0,
        }
    }
}

impl Options {
    /// Fails if a value is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let is_positive = |value: Option<f32>| value.is_none_or(|value| value > 0.0 && value.is_finite());
        let checks = [
            (
                "size",
                self.size.min_element() >= 1 && self.size.max_element() <= 16_384,
                "must be from 1 to 16384 a side",
            ),
            ("samples", (1..=MAX_SAMPLES).contains(&self.samples), "must be from 1 to 65536"),
            (
                "guide-samples",
                self.guide_samples.is_none_or(|count| count <= MAX_SAMPLES),
                "must be at most 65536",
            ),
            ("bounces", self.bounces <= 1024, "must be at most 1024"),
            ("noise", is_positive(self.noise), "must be above zero; 0.01 is about what can be seen"),
            ("seconds", is_positive(self.seconds), "must be above zero"),
            (
                "half-resolution",
                !self.half_resolution || self.denoise.is_on(),
                "needs the denoiser; leave out --denoise none",
            ),
        ];
        first_failed(checks, |option, cause| Error::Option { option, cause })?;
        Ok(self.denoise.check()?)
    }

    pub(crate) fn subject(&self) -> Subject {
        if self.denoise.is_on() || self.passes || self.noise.is_some() {
            Subject::Scene
        } else {
            Subject::Colour
        }
    }

    /// The samples of a second film for the denoiser's guides, if it needs one.
    pub(crate) fn sharp_samples(&self) -> Option<u32> {
        let wanted = self.guide_samples.unwrap_or((4 * self.samples).min(16));
        (self.denoise.is_on() && (wanted > self.samples || self.half_resolution))
            .then_some(wanted.max(self.samples.min(64)))
    }

    /// The size at which light is traced.
    pub(crate) fn lit_size(&self) -> UVec2 {
        if self.half_resolution { (self.size + 1) / 2 } else { self.size }
    }

    /// The bytes that a renderer holds at most, the scene apart.
    pub fn memory_needed(&self) -> u64 {
        let denoiser = u64::from(self.denoise.is_on()) * 352 + u64::from(self.denoise.temporal) * 80;
        self.size.as_u64vec2().element_product() * (160 + denoiser) * (1 + u64::from(self.ground.is_some()))
    }
}

impl Background {
    pub(crate) fn packed(self) -> Vec4 {
        match self {
            Self::Sky => Vec4::ZERO,
            Self::Colour(colour) => colour.extend(1.0),
            Self::Transparent => Vec4::W,
        }
    }
}
