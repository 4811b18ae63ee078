//! Renders the frames of one job in order.
//!
//! All that outlasts a frame is on the host, so the CPU can take over from a GPU that fails on the way.

use std::borrow::Cow;
use std::sync::Arc;

use glam::DVec3;
use meshkiln_compute::Device;
use meshkiln_render::{self as stage, Lens, Renderer, Sky, Stage, View, best_direction, lamps};
use meshkiln_scene::{Frame, Pixels, Scene};
use meshkiln_trace::{Arrangement, PackedWorld, Streamer};

use super::options::work;
use super::timeline::Timeline;
use super::{CameraRig, Flight, RenderOptions, RenderReport, Rendered, Streamed, check_drawable, strokes};
use crate::{Error, Runtime, Seconds, world};

/// What the program, its tables and its allocator take besides pictures and voxels.
const OWN_MEMORY: u64 = 64_000_000;

type Take<'a> = &'a mut dyn FnMut(Rendered) -> Result<(), Error>;

pub(super) struct Series<'a> {
    options: &'a RenderOptions,
    stage_options: stage::Options,
    runtime: &'a Runtime,
    timeline: Timeline,
    rig: CameraRig<'a>,
    sky: Arc<Sky>,
    images: Vec<Option<Arc<Pixels>>>,
    streamer: Streamer,
    /// The scene and its packed form, in the pose of the frame `posed`.
    scene: Cow<'a, Scene>,
    world: Arc<PackedWorld>,
    posed: u32,
    finished: u32,
    /// The exposure, which the first frame decides.
    gain: Option<f32>,
    report: RenderReport,
}

impl<'a> Series<'a> {
    pub fn new(scene: &'a Scene, options: &'a RenderOptions, runtime: &'a Runtime) -> Result<Self, Error> {
        check_drawable(scene, "render")?;
        let (triangles, mut seconds) = (scene.triangle_count(), Seconds::default());
        let (timeline, mut scene) = (Timeline::of(scene, options)?, Cow::Borrowed(scene));
        let size = options.size.map_or_else(|| options.camera.natural_size(&scene), Ok)?;
        seconds.time("prepare", || strokes::thicken(&mut scene, options, size))?;
        let hull = seconds.time("prepare", || timeline.hull(&mut scene))?;
        let pack = || world::pack(&scene, Frame::around(hull.bounds()), Arrangement::SPARE_TRIANGLES);
        let (packed, sky) = seconds.time("prepare", || rayon::join(pack, || options.lighting.sky()));
        let (world, images) = packed?;
        let direction = || Ok(best_direction(&world, &hull));
        let rig =
            CameraRig::new(&options.camera, &scene, &hull, direction, size, options.turntable.is_some())?;
        let (ground, frames) = (options.ground.then(|| hull.bounds()[0].y), timeline.frames);
        let stage_options =
            stage::Options { ground, seed: runtime.seed, ..options.stage_options(size, frames) };
        let spare = options.memory.saturating_sub(stage_options.memory_needed() + OWN_MEMORY);
        Ok(Self {
            streamer: Streamer::new(&scene, spare.max(options.memory / 4)),
            report: RenderReport {
                triangles,
                width: size.x,
                height: size.y,
                frames,
                seconds,
                ..Default::default()
            },
            options,
            stage_options,
            runtime,
            timeline,
            rig,
            sky: Arc::new(sky),
            images,
            scene,
            world,
            posed: 0,
            finished: 0,
            gain: None,
        })
    }

    pub fn run(mut self, take: Take) -> Result<RenderReport, Error> {
        self.load_voxels(&self.view()?)?;
        let [first_read_bytes, file_bytes] = self.streamer.traffic();
        let samples = work(&self.stage_options, self.timeline.frames);
        self.runtime.on_device(samples, |device| self.finish_on(&device, take))?;
        let ([peak_bytes, full_bytes], [read_bytes, _]) = (self.streamer.bytes(), self.streamer.traffic());
        let streamed = Streamed { peak_bytes, full_bytes, first_read_bytes, read_bytes, file_bytes };
        Ok(RenderReport { voxels: (!self.scene.voxels.is_empty()).then_some(streamed), ..self.report })
    }

    fn finish_on(&mut self, device: &Device, take: Take) -> Result<(), Error> {
        let (mut renderer, mut stage) = (Renderer::new(device, self.stage_options)?, None);
        // A stage is dropped before its world changes, so that a device never holds two.
        while self.finished < self.timeline.frames {
            if self.timeline.animation.is_some() && self.posed < self.finished {
                stage = None;
                self.pose()?;
            }
            let view = self.view()?;
            if self.finished > 0 && !self.streamer.suffices(&self.world, &self.camera(&view))? {
                stage = None;
                self.load_voxels(&view)?;
            }
            let lit = match &mut stage {
                Some(lit) => lit,
                None => stage.insert(self.light(device)?),
            };
            take(self.shoot(lit, &mut renderer, &view)?)?;
            self.finished += 1;
        }
        Ok(())
    }

    /// That of the next frame.
    fn view(&self) -> Result<View, Error> {
        let index = f64::from(self.finished);
        let turn = self.options.turntable.map_or(0.0, |frames| index / f64::from(frames));
        let view = self.rig.view(&self.scene, turn)?;
        let flown = |Flight { to, frames }| (to - view.eye) * index / f64::from(frames.max(2) - 1);
        let shift = self.options.flight.map_or(DVec3::ZERO, flown);
        Ok(View { eye: view.eye + shift, target: view.target + shift, ..view })
    }

    fn camera(&self, view: &View) -> meshkiln_kernels::Camera {
        view.camera(self.world.frame(), self.stage_options.size)
    }

    fn pose(&mut self) -> Result<(), Error> {
        let moved = self.report.seconds.time("prepare", || {
            self.timeline.pose(&mut self.scene, self.finished)?;
            let arrangement =
                Arrangement::new(&self.scene, self.world.frame(), Arrangement::SPARE_TRIANGLES)?;
            Ok::<_, Error>(arrangement.pack(&self.images, Some(&self.world))?)
        })?;
        (self.world, self.posed) = (Arc::new(moved), self.finished);
        Ok(())
    }

    fn load_voxels(&mut self, view: &View) -> Result<(), Error> {
        let camera = self.camera(view);
        let world = Arc::get_mut(&mut self.world).expect("no stage holds it");
        Ok(self.report.seconds.time("prepare", || self.streamer.refine(world, &camera))?)
    }

    fn light(&mut self, device: &Device) -> Result<Stage, Error> {
        self.report.seconds.time("prepare", || {
            let lamps = lamps(&self.scene, self.world.frame())?;
            Ok(Stage::new(self.world.clone(), self.sky.clone(), lamps, device.clone())?)
        })
    }

    fn shoot(&mut self, stage: &mut Stage, renderer: &mut Renderer, view: &View) -> Result<Rendered, Error> {
        let (index, count, report) = (self.finished, self.timeline.frames, &mut self.report);
        stage.turn_sky(self.options.sky_turn(view));
        let share = |done: f32| (index as f32 + done) / count as f32;
        let paths =
            report.seconds.time("render", || renderer.trace(stage, view, &self.runtime.progress, share))?;
        let mut picture =
            report.seconds.time("denoise", || renderer.denoise().and_then(|()| renderer.picture()))?;
        let passes = self.options.passes.iter().map(|&pass| renderer.pass(pass, self.world.frame().scale));
        let passes = passes.collect::<Result<_, _>>()?;

        report.samples += paths as f64 / f64::from(picture.size.element_product()) / f64::from(count);
        stage.device().name().clone_into(&mut report.device);
        if index == 0 {
            (report.eye, report.target) = (view.eye.into(), view.target.into());
            report.fov =
                if let Lens::Perspective(fov) = view.lens { Some(fov.to_degrees() as f32) } else { None };
        }
        let has_lamps = !stage.view().lights.lamps.is_empty();
        let gain = *self.gain.get_or_insert_with(|| self.options.gain(&picture, has_lamps));
        picture.expose(gain, self.stage_options.background);
        Ok(Rendered { index, count, picture, passes })
    }
}
