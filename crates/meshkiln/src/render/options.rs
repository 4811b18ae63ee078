//! What a render is asked for, and the checks that need no model.

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3, Vec3A};
use meshkiln_kernels::luminance;
use meshkiln_render::{self as stage, Background, MAX_SAMPLES, Pass, Picture, Sky, Tonemap, View};
use meshkiln_scene::Radiance;

use crate::capacity::check_memory;
use crate::{CameraOptions, DenoiseOptions, Error, Length, Runtime};

pub(super) const MOST_FRAMES: u32 = 100_000;
/// The samples that a pixel gets at most when the noise is to decide.
const SETTLING_SAMPLES: u32 = 4096;
/// What is behind a model in the studio.
const BACKDROP: Vec3 = Vec3::new(0.47, 0.48, 0.5);
/// The brightest that the middle of a model's tones may be when its own lamps add to the studio's.
const MIDDLE_TONE: f32 = 0.4;

/// What lights a model, besides its own lights and emission.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Lighting {
    /// Soft boxes that move with the camera.
    #[default]
    Studio,
    /// This radiance from every direction.
    Sky(f32),
    /// An equirectangular picture, such as [`read_environment`](crate::formats::read_environment) gives.
    Environment(Arc<Radiance>),
}

/// A camera that moves in a straight line without turning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    /// Where the eye is in the last frame.
    pub to: DVec3,
    /// Frames, from 1 to 100,000.
    pub frames: u32,
}

/// How to render.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderOptions {
    /// Pixels across and down, each from 1 to 16,384. By default a megapixel, in the camera's proportions.
    pub size: Option<UVec2>,
    /// The most samples in a pixel, from 1 to 65,536. By default 16; 4,096 with `noise`; no fewer with `seconds`.
    pub samples: Option<u32>,
    /// The most times that light is scattered before it reaches the surface that is seen, up to 1,024.
    pub bounces: u32,
    /// A pixel stops when its standard error, as displayed from 0 to 1, is about this.
    pub noise: Option<f32>,
    /// Sampling each frame stops after about this long.
    pub seconds: Option<f32>,
    /// How to denoise. A single frame has no use for the temporal pass.
    pub denoise: DenoiseOptions,
    /// Whether light is traced at half the width and height.
    pub half_resolution: bool,
    /// Camera rays that give the denoiser its albedos and edges, if more than `samples`. By default four for each
    /// sample, up to 16.
    pub guide_samples: Option<u32>,
    /// The diameter of points. By default, about as far as they would be apart on a surface.
    pub point_size: Option<Length>,
    /// The width of lines. By default, about a pixel.
    pub line_width: Option<Length>,
    /// Where to look from.
    pub camera: CameraOptions,
    /// What lights the model.
    pub lighting: Lighting,
    /// Degrees by which the lighting is turned, counter-clockwise as seen from above.
    pub environment_rotation: f64,
    /// What is behind the model. By default a pale backdrop in the studio, and otherwise the sky.
    pub background: Option<Background>,
    /// Whether an invisible ground under the model catches its shadow.
    pub ground: bool,
    /// Stops by which the picture is brightened. By default none, unless the model's lamps outshine the studio.
    pub exposure: Option<f32>,
    /// How [`Files::render`](crate::Files::render) brings light into a PNG's range.
    pub tonemap: Tonemap,
    /// What to return beside each picture.
    pub passes: Vec<Pass>,
    /// Frames in one turn around the model.
    pub turntable: Option<u32>,
    /// Where the camera goes.
    #[doc(alias = "fly_to")]
    pub flight: Option<Flight>,
    /// The bytes to stay within. Voxels get what the picture leaves of them, and at least a quarter. Levels of detail
    /// that do not fit are left out, the least visible first.
    pub memory: u64,
    /// The animation to play, by name or by its number from 0. On a turntable it plays once in the turn.
    pub animation: Option<String>,
    /// Frames in a second, from 0.01 to 600.
    pub fps: f32,
}

impl Default for RenderOptions {
    fn default() -> Self {
        let stage::Options { bounces, noise, seconds, denoise, half_resolution, .. } = Default::default();
        Self {
            size: None,
            samples: None,
            bounces,
            noise,
            seconds,
            denoise,
            half_resolution,
            guide_samples: None,
            point_size: None,
            line_width: None,
            camera: CameraOptions::default(),
            lighting: Lighting::Studio,
            environment_rotation: 0.0,
            background: None,
            ground: false,
            exposure: None,
            tonemap: Tonemap::default(),
            passes: Vec::new(),
            turntable: None,
            flight: None,
            memory: 2_000_000_000,
            animation: None,
            fps: 24.0,
        }
    }
}

pub(crate) fn check_sky(radiance: f32) -> Result<(), Error> {
    if (0.0..=1e9).contains(&radiance) { Ok(()) } else { Err(Error::option("sky", "must be from 0 to 1e9")) }
}

impl Lighting {
    pub(super) fn sky(&self) -> Sky {
        match self {
            Self::Studio => Sky::studio(),
            Self::Sky(radiance) => Sky::even(Vec3::splat(*radiance)),
            Self::Environment(map) => Sky::of_map(map),
        }
    }
}

impl RenderOptions {
    /// How far the sky is turned for `view`, in radians.
    pub(super) fn sky_turn(&self, view: &View) -> f64 {
        self.environment_rotation.to_radians()
            + if self.lighting == Lighting::Studio { view.bearing() } else { 0.0 }
    }

    /// What the light of `picture` is multiplied by.
    pub(super) fn gain(&self, picture: &Picture, has_lamps: bool) -> f32 {
        let is_metered = self.lighting == Lighting::Studio && has_lamps;
        self.exposure.map_or_else(|| if is_metered { metered(picture) } else { 1.0 }, f32::exp2)
    }

    /// The frames that the camera's movement calls for.
    pub(super) fn moving_frames(&self) -> Option<u32> {
        self.turntable.or(self.flight.map(|flight| flight.frames))
    }

    pub(super) fn stage_options(&self, size: UVec2, frames: u32) -> stage::Options {
        let unbounded = self.seconds.map(|_| MAX_SAMPLES).or(self.noise.map(|_| SETTLING_SAMPLES));
        let backdrop =
            if self.lighting == Lighting::Studio { Background::Colour(BACKDROP) } else { Background::Sky };
        // Half resolution needs one of the passes to enlarge the light.
        let temporal =
            self.denoise.temporal && (frames > 1 || (self.half_resolution && !self.denoise.spatial));
        stage::Options {
            size,
            samples: self.samples.or(unbounded).unwrap_or(stage::Options::default().samples),
            bounces: self.bounces,
            noise: self.noise,
            seconds: self.seconds,
            denoise: DenoiseOptions { temporal, ..self.denoise },
            half_resolution: self.half_resolution,
            guide_samples: self.guide_samples,
            background: self.background.unwrap_or(backdrop),
            passes: !self.passes.is_empty(),
            ..stage::Options::default()
        }
    }

    /// About the memory that a frame takes.
    pub(crate) fn picture_memory(&self) -> u64 {
        let options = self.stage_options(
            self.size.unwrap_or(stage::Options::default().size),
            self.moving_frames().unwrap_or(1),
        );
        stage::Options { ground: self.ground.then_some(0.0), ..options }.memory_needed()
    }

    /// Refuses what is wrong whatever the model.
    pub fn check(&self) -> Result<(), Error> {
        self.start(&Runtime::new(crate::DeviceChoice::Cpu, Default::default()))
    }

    /// Refuses what is wrong whatever the model, and starts the GPU if the job will need it.
    pub(crate) fn start(&self, runtime: &Runtime) -> Result<(), Error> {
        let frames = self.moving_frames().unwrap_or(if self.animation.is_some() { 24 } else { 1 });
        let options = self.stage_options(self.size.unwrap_or(stage::Options::default().size), frames);
        options.check()?;
        self.camera.check()?;
        if let Lighting::Sky(radiance) = self.lighting {
            check_sky(radiance)?;
        }
        let checks = [
            ("fly-to", self.flight.is_none() || self.turntable.is_none(), "cannot be used with --turntable"),
            ("fly-to", self.flight.is_none_or(|flight| flight.to.is_finite()), "must be a finite point"),
            (
                if self.flight.is_some() { "frames" } else { "turntable" },
                (1..=MOST_FRAMES).contains(&frames),
                "must be from 1 to 100000 frames",
            ),
            ("fps", (0.01..=600.0).contains(&self.fps), "must be from 0.01 to 600"),
            (
                "exposure",
                self.exposure.is_none_or(|stops| stops.abs() <= 64.0),
                "must be from -64 to 64 stops",
            ),
            ("environment-rotation", self.environment_rotation.is_finite(), "must be a number of degrees"),
        ];
        Error::first_failed(checks)?;
        check_memory("size", self.picture_memory())?;
        runtime.warm_up(work(&options, frames), move |device| stage::compile(device, &options));
        Ok(())
    }
}

/// The paths that a job traces; for one that is timed, as many as a core could.
pub(super) fn work(options: &stage::Options, frames: u32) -> u64 {
    let paths = options.size.as_u64vec2().element_product() * u64::from(options.samples);
    let timed = options
        .seconds
        .map(|seconds| (f64::from(seconds) * 1e6) as u64 * rayon::current_num_threads() as u64);
    timed.map_or(paths, |timed| timed.min(paths)).saturating_mul(frames.into())
}

/// The gain that keeps a model whose lamps are in physical units from burning out.
fn metered(picture: &Picture) -> f32 {
    let mut tones: Vec<f32> = picture
        .rgba
        .iter()
        .filter(|pixel| pixel.w > 0.9)
        .map(|pixel| luminance(Vec3A::from_vec4(*pixel)))
        .collect();
    if tones.is_empty() {
        return 1.0;
    }
    let middle = tones.len() * 2 / 3;
    (MIDDLE_TONE / *tones.select_nth_unstable_by(middle, f32::total_cmp).1).min(1.0)
}
