//! Pictures of a scene: stills, turntables and animations.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3, Vec3A};
use meshkiln_compute::Device;
use meshkiln_kernels::luminance;
use meshkiln_render::{
    self as stage, Background, MAX_SAMPLES, Pass, Picture, Renderer, Sky, Stage, Tonemap, View, lamps,
};
use meshkiln_scene::{Frame, Hull, Radiance, Scene};
use meshkiln_trace::{Arrangement, PackedWorld, Streamer};
use serde::Serialize;

use crate::camera::Rig;
use crate::runtime::check_memory;
use crate::{CameraOptions, DenoiseOptions, Error, Runtime, Seconds, world};

const MOST_FRAMES: u32 = 100_000;
/// The samples that a pixel gets at most when the noise is to decide.
const SETTLING_SAMPLES: u32 = 4096;
/// What the program, its tables and its allocator take besides pictures and voxels.
const OWN_MEMORY: u64 = 64_000_000;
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

/// One frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    /// Its number, from 0.
    pub index: u32,
    /// How many there are.
    pub count: u32,
    /// Its light. [`Picture::to_pixels`] makes it fit to show.
    pub picture: Picture,
    /// The passes that were asked for, in that order.
    pub passes: Vec<Picture>,
}

/// What [`render`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RenderReport {
    /// Triangles drawn, with instances expanded.
    pub triangles: u64,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Frames.
    pub frames: u32,
    /// The mean number of samples in a pixel.
    pub samples: f64,
    /// `CPU`, or the name of the GPU.
    pub device: String,
    /// The first frame's camera.
    pub eye: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
    /// How much of the scene's voxels was loaded, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voxels: Option<Streamed>,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// What a render loaded of its voxels, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Streamed {
    /// The most that was in memory for any frame.
    pub peak_bytes: u64,
    /// What every level of every file would take there.
    pub full_bytes: u64,
    /// What had been read of `.svo` files when the first frame was done.
    pub first_read_bytes: u64,
    /// What had been read at the end.
    pub read_bytes: u64,
    /// The size of those files.
    pub file_bytes: u64,
}

pub(crate) fn check_sky(radiance: f32) -> Result<(), Error> {
    if (0.0..=1e9).contains(&radiance) { Ok(()) } else { Err(Error::option("sky", "must be from 0 to 1e9")) }
}

impl RenderOptions {
    /// The frames that the camera's movement calls for.
    fn moving_frames(&self) -> Option<u32> {
        self.turntable.or(self.flight.map(|flight| flight.frames))
    }

    fn stage_options(&self, size: UVec2, frames: u32) -> stage::Options {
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
        if let Some((option, _, cause)) = checks.into_iter().find(|check| !check.1) {
            return Err(Error::option(option, cause));
        }
        check_memory(
            "size",
            stage::Options { ground: self.ground.then_some(0.0), ..options }.memory_needed(),
        )?;
        runtime.warm_up(work(&options, frames), move |device| stage::compile(device, &options));
        Ok(())
    }
}

/// The paths that a job traces; for one that is timed, as many as a core could.
fn work(options: &stage::Options, frames: u32) -> u64 {
    let paths = options.size.as_u64vec2().element_product() * u64::from(options.samples);
    let timed = options
        .seconds
        .map(|seconds| (f64::from(seconds) * 1e6) as u64 * rayon::current_num_threads() as u64);
    timed.map_or(paths, |timed| timed.min(paths)).saturating_mul(frames.into())
}

/// Renders every frame of `scene`: one, unless the options ask for a turntable or an animation.
pub fn render(
    scene: &Scene,
    options: &RenderOptions,
    runtime: &Runtime,
) -> Result<(Vec<Rendered>, RenderReport), Error> {
    let mut frames = Vec::new();
    let report = render_each(scene, options, runtime, |frame| {
        frames.push(frame);
        Ok(())
    })?;
    Ok((frames, report))
}

/// [`render`], handing each frame to `take` as it is finished instead of keeping them all.
pub fn render_each(
    scene: &Scene,
    options: &RenderOptions,
    runtime: &Runtime,
    mut take: impl FnMut(Rendered) -> Result<(), Error>,
) -> Result<RenderReport, Error> {
    options.start(runtime)?;
    run(scene, options, runtime, &mut take).map_err(|error| error.in_file_of(scene))
}

/// When each frame is.
struct Timeline {
    frames: u32,
    animation: Option<usize>,
    seconds_a_frame: f32,
}

impl Timeline {
    fn of(scene: &Scene, options: &RenderOptions) -> Result<Self, Error> {
        let animation = options.animation.as_ref().map(|name| scene.find_animation(name)).transpose()?;
        let duration = animation.map_or(0.0, |index| scene.animations[index].duration());
        let frames = options.moving_frames().unwrap_or(((duration * options.fps).round() as u32).max(1));
        if frames > MOST_FRAMES {
            return Err(Error::option(
                "fps",
                format!("gives {frames} frames, and the limit is {MOST_FRAMES}; lower it"),
            ));
        }
        Ok(Self { frames, animation, seconds_a_frame: duration / frames as f32 })
    }

    fn pose(&self, scene: &mut Cow<Scene>, frame: u32) -> Result<(), Error> {
        Ok(self.animation.map_or(Ok(()), |animation| {
            scene.to_mut().pose(animation, frame as f32 * self.seconds_a_frame)
        })?)
    }

    /// The hull of up to a dozen poses. The scene is left in the first.
    fn hull(&self, scene: &mut Cow<Scene>) -> Result<Hull, Error> {
        let poses = (0..self.animation.map_or(1, |_| self.frames)).step_by(self.frames.div_ceil(12) as usize);
        poses.rev().try_fold(Hull::default(), |hull, frame| {
            self.pose(scene, frame)?;
            Ok(hull.union(world::hull(scene)?))
        })
    }
}

fn run(
    scene: &Scene,
    options: &RenderOptions,
    runtime: &Runtime,
    take: &mut dyn FnMut(Rendered) -> Result<(), Error>,
) -> Result<RenderReport, Error> {
    scene.validate()?;
    let mut report = RenderReport { triangles: scene.triangle_count(), ..RenderReport::default() };
    if report.triangles == 0 && scene.voxels.is_empty() {
        return Err(Error::NoTriangles("render"));
    }
    let (timeline, mut scene) = (Timeline::of(scene, options)?, Cow::Borrowed(scene));
    let size = options.size.map_or_else(|| options.camera.natural_size(&scene), Ok)?;
    let hull = report.seconds.time("prepare", || timeline.hull(&mut scene))?;
    let frame = Frame::around(hull.bounds());
    let sky = || match &options.lighting {
        Lighting::Studio => Sky::studio(),
        Lighting::Sky(radiance) => Sky::even(Vec3::splat(*radiance)),
        Lighting::Environment(map) => Sky::of_map(map),
    };
    let (packed, sky) = report
        .seconds
        .time("prepare", || rayon::join(|| world::pack(&scene, frame, Arrangement::SPARE_TRIANGLES), sky));
    let ((mut packed, images), sky) = (packed?, Arc::new(sky));
    let rig = Rig::new(&options.camera, &scene, &hull, &packed, size, options.turntable.is_some())?;
    let ground = options.ground.then(|| hull.bounds()[0].y);
    let stage_options =
        stage::Options { ground, seed: runtime.seed, ..options.stage_options(size, timeline.frames) };

    let view_of = |scene: &Scene, index: u32| {
        let view =
            rig.view(scene, options.turntable.map_or(0.0, |frames| f64::from(index) / f64::from(frames)))?;
        let flown = |Flight { to, frames }| (to - view.eye) * f64::from(index) / f64::from(frames.max(2) - 1);
        let shift = options.flight.map_or(DVec3::ZERO, flown);
        Ok::<_, Error>(View { eye: view.eye + shift, target: view.target + shift, ..view })
    };
    let spare = options.memory.saturating_sub(stage_options.memory_needed() + OWN_MEMORY);
    let mut streamer = Streamer::new(&scene, spare.max(options.memory / 4));
    let refine = |streamer: &mut Streamer, world: &mut Arc<PackedWorld>, view: View| {
        streamer.refine(Arc::get_mut(world).expect("no stage holds it"), &view.camera(frame, size))
    };
    let first_view = view_of(&scene, 0)?;
    report.seconds.time("prepare", || refine(&mut streamer, &mut packed, first_view))?;
    let [first_read_bytes, file_bytes] = streamer.traffic();

    let light = |scene: &Scene, world: Arc<PackedWorld>, device: Device| {
        Ok::<_, Error>(Stage::new(world, sky.clone(), lamps(scene, frame)?, device)?)
    };
    let shoot = |scene: &Scene,
                 (stage, renderer): &mut (Stage, Renderer),
                 index: u32,
                 report: &mut RenderReport| {
        let view = view_of(scene, index)?;
        stage.turn_sky(
            options.environment_rotation.to_radians()
                + if options.lighting == Lighting::Studio { view.bearing() } else { 0.0 },
        );
        let share = |done: f32| (index as f32 + done) / timeline.frames as f32;
        let paths =
            report.seconds.time("render", || renderer.trace(stage, &view, &runtime.progress, share))?;
        let picture =
            report.seconds.time("denoise", || renderer.denoise().and_then(|()| renderer.picture()))?;
        let passes =
            options.passes.iter().map(|&pass| renderer.pass(pass, frame.scale)).collect::<Result<_, _>>()?;
        report.samples += paths as f64 / f64::from(size.element_product()) / f64::from(timeline.frames);
        if index == 0 {
            (report.eye, report.target, report.device) =
                (view.eye.into(), view.target.into(), stage.device().name().to_owned());
        }
        Ok::<_, Error>(Rendered { index, count: timeline.frames, picture, passes })
    };

    let (mut set, first) = runtime.on_device(work(&stage_options, timeline.frames), |device| {
        let mut set = (
            report.seconds.time("prepare", || light(&scene, packed.clone(), device.clone()))?,
            Renderer::new(&device, stage_options)?,
        );
        let first = shoot(&scene, &mut set, 0, &mut report)?;
        Ok((set, first))
    })?;
    drop(packed);
    let is_metered = options.lighting == Lighting::Studio && !set.0.view().lights.lamps.is_empty();
    let gain =
        options.exposure.map_or_else(|| if is_metered { metered(&first.picture) } else { 1.0 }, f32::exp2);
    let mut finish = |mut rendered: Rendered| {
        rendered.picture.expose(gain, stage_options.background);
        take(rendered)
    };
    finish(first)?;
    for index in 1..timeline.frames {
        if timeline.animation.is_some() {
            set.0 = report.seconds.time("prepare", || {
                timeline.pose(&mut scene, index)?;
                let moved = Arrangement::new(&scene, frame, Arrangement::SPARE_TRIANGLES)?
                    .pack(&images, Some(set.0.world()))?;
                light(&scene, Arc::new(moved), set.0.device().clone())
            })?;
        }
        let view = view_of(&scene, index)?;
        if !streamer.suffices(set.0.world(), &view.camera(frame, size))? {
            set.0 = report.seconds.time("prepare", || {
                let (device, mut world) = (set.0.device().clone(), set.0.into_world());
                refine(&mut streamer, &mut world, view)?;
                light(&scene, world, device)
            })?;
        }
        finish(shoot(&scene, &mut set, index, &mut report)?)?;
    }
    let ([peak_bytes, full_bytes], [read_bytes, _]) = (streamer.bytes(), streamer.traffic());
    let streamed = Streamed { peak_bytes, full_bytes, first_read_bytes, read_bytes, file_bytes };
    report.voxels = (!scene.voxels.is_empty()).then_some(streamed);
    Ok(RenderReport { width: size.x, height: size.y, frames: timeline.frames, ..report })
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
