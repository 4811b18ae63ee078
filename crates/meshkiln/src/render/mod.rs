//! Pictures of a scene: stills, turntables and animations.

mod camera;
mod files;
mod live;
mod options;
mod strokes;
mod timeline;

use std::borrow::Cow;
use std::sync::Arc;

use glam::DVec3;
use meshkiln_compute::Device;
use meshkiln_render::{self as stage, Picture, Renderer, Stage, View, best_direction, lamps};
use meshkiln_scene::{Frame, Scene};
use meshkiln_trace::{Arrangement, PackedWorld, Streamer};
use serde::Serialize;

pub(crate) use self::camera::CameraRig;
pub use self::camera::{CameraChoice, CameraOptions, Projection};
pub use self::live::{Aspect, Glance, LiveScene, Settling};
pub(crate) use self::options::check_sky;
use self::options::work;
pub use self::options::{Flight, Lighting, RenderOptions};
use self::timeline::Timeline;
use crate::{Error, Runtime, Seconds, world};

/// What the program, its tables and its allocator take besides pictures and voxels.
const OWN_MEMORY: u64 = 64_000_000;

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

fn check_drawable(scene: &Scene, job: &'static str) -> Result<(), Error> {
    scene.validate()?;
    let is_empty = scene.count_drawn(|primitive| primitive.indices.len()) == 0 && scene.voxels.is_empty();
    if is_empty { Err(Error::Empty(job)) } else { Ok(()) }
}

fn run(
    scene: &Scene,
    options: &RenderOptions,
    runtime: &Runtime,
    take: &mut dyn FnMut(Rendered) -> Result<(), Error>,
) -> Result<RenderReport, Error> {
    check_drawable(scene, "render")?;
    let mut report = RenderReport { triangles: scene.triangle_count(), ..RenderReport::default() };
    let (timeline, mut scene) = (Timeline::of(scene, options)?, Cow::Borrowed(scene));
    let size = options.size.map_or_else(|| options.camera.natural_size(&scene), Ok)?;
    report.seconds.time("prepare", || strokes::thicken(&mut scene, options, size))?;
    let hull = report.seconds.time("prepare", || timeline.hull(&mut scene))?;
    let frame = Frame::around(hull.bounds());
    let sky = || options.lighting.sky();
    let (packed, sky) = report
        .seconds
        .time("prepare", || rayon::join(|| world::pack(&scene, frame, Arrangement::SPARE_TRIANGLES), sky));
    let ((mut packed, images), sky) = (packed?, Arc::new(sky));
    let direction = || Ok(best_direction(&packed, &hull));
    let rig = CameraRig::new(&options.camera, &scene, &hull, direction, size, options.turntable.is_some())?;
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
        stage.turn_sky(options.sky_turn(&view));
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
    let gain = options.gain(&first.picture, !set.0.view().lights.lamps.is_empty());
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
