//! An SVGF denoiser (Schied et al. 2017) over plain buffers, for any renderer that can fill in a [`Pixel`].
//!
//! ```
//! use glam::{UVec2, Vec3};
//! use meshkiln_denoise::{Denoiser, Options, Pixel};
//!
//! # fn main() -> Result<(), meshkiln_denoise::Error> {
//! let wall = Pixel { samples: 1.0, coverage: 1.0, depth: 2.0, slope: 0.01, normal: Vec3::Z, ..Pixel::default() };
//! let noisy = |index: u32| {
//!     let light = (index * 7 % 5) as f32 / 4.0;
//!     Pixel { diffuse: Vec3::splat(light), diffuse_square: light * light, diffuse_albedo: Vec3::ONE, ..wall }
//! };
//! let mut denoiser = Denoiser::new(Default::default(), Options::default())?;
//! let picture = denoiser.denoise(UVec2::splat(32), (0..32 * 32).map(noisy).collect())?;
//! assert!((picture[32 * 16 + 16].x - 0.5).abs() < 0.05);
//! # Ok(())
//! # }
//! ```

mod options;

use std::mem::swap;

use glam::{UVec2, Vec4};
use meshkiln_compute::{Device, Outputs, Resident};
pub use meshkiln_kernels::Pixel;
use meshkiln_kernels::{
    BlendHistory, DemodulatePixel, EstimateVariance, FilterLighting, Frame, GuidePixel, History, Lighting,
    Moments, RecombinePixel, SteadyPixel, Tuning,
};
pub use options::Options;

/// Why nothing was denoised.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// An option is out of range.
    #[error("--{option} {cause}")]
    Option {
        /// Its name on the command line.
        option: &'static str,
        /// What would be right.
        cause: &'static str,
    },
    /// A buffer does not have the size that was given for it.
    #[error("a frame of {0} must have one pixel for each place, and at least one")]
    Size(UVec2),
    /// The GPU could not do it.
    #[error(transparent)]
    Device(#[from] meshkiln_compute::Error),
}

/// Pixels on the denoiser's device, in rows from the top.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    /// Pixels across and down.
    pub size: UVec2,
    /// The pixels.
    pub pixels: &'a Outputs<Pixel>,
}

/// Denoises one frame after another, and keeps what the temporal pass needs between them.
pub struct Denoiser {
    device: Device,
    options: Options,
    /// Whether lights or things have moved since the last frame. History then counts for an eighth as much, since
    /// a slow change cannot be told from noise, and would lag.
    pub light_changes: bool,
    /// The sizes of the lighting and of the picture that there is history for.
    remembered: Option<[UVec2; 2]>,
    guides: Outputs<Vec4>,
    moments: Outputs<Moments>,
    lighting: Outputs<Lighting>,
    picture: Outputs<Vec4>,
    earlier_guides: Outputs<Vec4>,
    earlier_moments: Outputs<Moments>,
    earlier_picture: Outputs<Vec4>,
    spare_moments: Outputs<Moments>,
    spare_lighting: Outputs<Lighting>,
    spare_picture: Outputs<Vec4>,
}

/// Runs one kernel from the denoiser's buffers into a spare one, and swaps that with `$output`.
macro_rules! step {
    ($denoiser:ident, $inputs:expr, $count:expr, |$frame:ident, $history:pat_param| $kernel:expr, $output:ident, $spare:expr) => {{
        let (mut outputs, mut resident) = (std::mem::take(&mut $spare), Resident::default());
        let ($frame, $history) = &$denoiser.resources($inputs, &mut resident);
        $denoiser.device.queue(&$kernel, $count, &[&resident], &mut outputs)?;
        $spare = outputs;
        swap(&mut $denoiser.$output, &mut $spare);
    }};
}

#[derive(Clone, Copy)]
struct Inputs<'a> {
    lit: Layer<'a>,
    sharp: Layer<'a>,
    tuning: Tuning,
}

impl Denoiser {
    /// A denoiser with no history.
    pub fn new(device: Device, options: Options) -> Result<Self, Error> {
        options.check()?;
        let (guides, moments, lighting, picture) = Default::default();
        let (earlier_guides, earlier_moments, earlier_picture) = Default::default();
        let (spare_moments, spare_lighting, spare_picture) = Default::default();
        Ok(Self {
            device,
            options,
            light_changes: false,
            remembered: None,
            guides,
            moments,
            lighting,
            picture,
            earlier_guides,
            earlier_moments,
            earlier_picture,
            spare_moments,
            spare_lighting,
            spare_picture,
        })
    }

    /// Drops the history, as at a cut.
    pub fn forget(&mut self) {
        self.remembered = None;
    }

    /// The denoised colour and alpha of the next frame.
    pub fn denoise(&mut self, size: UVec2, pixels: Vec<Pixel>) -> Result<Vec<Vec4>, Error> {
        let pixels = self.device.outputs_of(pixels)?;
        self.run(Layer { size, pixels: &pixels }, None)?;
        Ok(self.picture.read(<[Vec4]>::to_vec)?)
    }

    /// Denoises the next frame without leaving the device. The picture takes its albedos, its unfiltered light and
    /// its size from `sharp`, if there is one; that needs no other light, and may be larger or better sampled.
    pub fn run(&mut self, lit: Layer, sharp: Option<Layer>) -> Result<(), Error> {
        let sharp = sharp.unwrap_or(lit);
        let is_wrong = |layer: &&Layer| {
            layer.size.min_element() == 0
                || layer.pixels.count() as u64 != layer.size.as_u64vec2().element_product()
        };
        if let Some(layer) = [lit, sharp].iter().find(is_wrong) {
            return Err(Error::Size(layer.size));
        }
        let mut inputs = Inputs { lit, sharp, tuning: self.options.tuning(lit.size, sharp.size) };
        inputs.tuning.history /= if self.light_changes { 8.0 } else { 1.0 };
        let (count, picture_count) = (lit.size.element_product(), sharp.size.element_product());
        let sizes = Some([lit.size, sharp.size]).filter(|_| self.options.temporal);
        let has_history =
            std::mem::replace(&mut self.remembered, sizes).is_some_and(|last| Some(last) == sizes);

        step!(self, inputs, count, |frame, _| GuidePixel { frame }, guides, self.earlier_guides);
        step!(self, inputs, count, |frame, _| DemodulatePixel { frame }, moments, self.earlier_moments);
        if has_history {
            step!(
                self,
                inputs,
                count,
                |frame, history| BlendHistory { frame, history },
                moments,
                self.spare_moments
            );
        }
        step!(self, inputs, count, |frame, _| EstimateVariance { frame }, lighting, self.spare_lighting);
        for iteration in 0..if self.options.spatial { self.options.iterations } else { 0 } {
            inputs.tuning.step = 1 << iteration;
            step!(self, inputs, count, |frame, _| FilterLighting { frame }, lighting, self.spare_lighting);
        }
        step!(
            self,
            inputs,
            picture_count,
            |frame, _| RecombinePixel { frame },
            picture,
            self.earlier_picture
        );
        if has_history {
            step!(
                self,
                inputs,
                picture_count,
                |frame, history| SteadyPixel { frame, history },
                picture,
                self.spare_picture
            );
        }
        Ok(())
    }

    /// The colour and alpha that the last [`Denoiser::run`] made.
    pub fn picture(&self) -> &Outputs<Vec4> {
        &self.picture
    }

    fn resources<'a>(&'a self, inputs: Inputs<'a>, resident: &mut Resident) -> (Frame<'a>, History<'a>) {
        let frame = Frame {
            lit: inputs.lit.pixels.as_input(Frame::LIT, resident),
            sharp: inputs.sharp.pixels.as_input(Frame::SHARP, resident),
            guides: self.guides.as_input(Frame::GUIDES, resident),
            moments: self.moments.as_input(Frame::MOMENTS, resident),
            lighting: self.lighting.as_input(Frame::LIGHTING, resident),
            tuning: inputs.tuning,
        };
        let history = History {
            guides: self.earlier_guides.as_input(History::GUIDES, resident),
            moments: self.earlier_moments.as_input(History::MOMENTS, resident),
            picture: self.earlier_picture.as_input(History::PICTURE, resident),
            recombined: self.picture.as_input(History::RECOMBINED, resident),
        };
        (frame, history)
    }
}

/// Compiles the kernels that these options need, which the first frames would otherwise wait for.
pub fn compile(device: &Device, options: &Options) -> Result<(), meshkiln_compute::Error> {
    device.compile::<GuidePixel>()?;
    device.compile::<DemodulatePixel>()?;
    device.compile::<EstimateVariance>()?;
    device.compile::<FilterLighting>()?;
    device.compile::<RecombinePixel>()?;
    if options.temporal {
        device.compile::<BlendHistory>().and(device.compile::<SteadyPixel>())
    } else {
        Ok(())
    }
}
