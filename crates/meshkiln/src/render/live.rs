//! A scene that stays on its device, to be looked at from a camera that moves.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DVec3, UVec2, Vec2, Vec3};
use meshkiln_compute::Load;
use meshkiln_kernels::{Camera, InspectPixel, Inspection, Inspector, Lamp};
use meshkiln_render::{self as stage, Lens, Renderer, Stage, View, best_direction, lamps};
use meshkiln_scene::{Frame, Hull, Pixels, Scene};
use meshkiln_trace::{Arrangement, PackedWorld, Streamer};

use super::{Lighting, RenderOptions, strokes};
use crate::{DenoiseOptions, Error, Progress, Runtime, world};

/// The picture that points, lines and the first voxels are sized for.
const USUAL_SIZE: UVec2 = UVec2::splat(1024);

/// What [`LiveScene::inspect`] shows of a surface. The order is that of the kernel's constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aspect {
    /// Its materials, under lamps that move with the camera and cast no shadows.
    #[default]
    Shaded,
    /// Its flat triangles in one colour.
    Clay,
    /// A chequer of 32 by 32 in its first UV set; clay where it has none.
    Checker,
    /// Its base colour.
    Colour,
    /// The light that it emits.
    Emissive,
    /// Its shading normal in the world.
    Normals,
    /// Its normal texture.
    NormalMap,
    /// Its occlusion.
    Occlusion,
    /// Its roughness.
    Roughness,
    /// Its metalness.
    Metallic,
}

/// How to look at a scene with one ray for each pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Glance {
    /// What to show.
    pub aspect: Aspect,
    /// The width of triangles' edges in pixels; zero for none.
    pub edges: f32,
    /// The linear colour behind the scene.
    pub backdrop: Vec3,
    /// How far from its centre a pixel is sampled. The mean of pictures with several offsets is smooth.
    pub offset: Vec2,
}

/// How far a path-traced picture has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settling {
    /// The samples in the pixels that have most.
    pub samples: u32,
    /// The share of the pixels that need no more. At one, the picture is finished.
    pub settled: f32,
}

/// A scene that is ready to be drawn again and again.
pub struct LiveScene {
    hull: Hull,
    direction: DVec3,
    lamps: Vec<Lamp>,
    runtime: Runtime,
    streamer: Streamer,
    /// The camera that voxels were last loaded for.
    loaded_for: Option<Camera>,
    world: Arc<PackedWorld>,
    /// Made when it is needed, since voxels cannot change while it holds them.
    stage: Option<(Stage, Lighting)>,
    /// One for a camera that moves, and one for a camera at rest.
    renderers: [Option<(Renderer, stage::Options)>; 2],
}

impl LiveScene {
    /// Packs `scene`, and copies it to the device that `runtime` chooses.
    pub fn new(scene: &Scene, runtime: &Runtime) -> Result<Self, Error> {
        Self::pack(scene, runtime).map_err(|error| error.in_file_of(scene))
    }

    fn pack(scene: &Scene, runtime: &Runtime) -> Result<Self, Error> {
        super::check_drawable(scene, "view")?;
        let (mut scene, options) = (Cow::Borrowed(scene), RenderOptions::default());
        strokes::thicken(&mut scene, &options, USUAL_SIZE)?;
        let hull = world::hull(&scene)?;
        let frame = Frame::around(hull.bounds());
        let (world, _) = world::pack(&scene, frame, Arrangement::SPARE_TRIANGLES)?;
        let mut live = Self {
            direction: best_direction(&world, &hull),
            hull,
            lamps: lamps(&scene, frame)?,
            runtime: runtime.with_progress(Progress::none()),
            streamer: Streamer::new(&scene, options.memory),
            loaded_for: None,
            world,
            stage: None,
            renderers: [None, None],
        };
        let coarse = View::framing(&live.hull, live.direction, Lens::Perspective(0.6), 1.0);
        live.load_voxels(&coarse, USUAL_SIZE / 4)?;
        live.light(None)?;
        Ok(live)
    }

    /// What it fills.
    pub fn hull(&self) -> &Hull {
        &self.hull
    }

    /// The direction from which [`render`](crate::render) would look at it.
    pub fn direction(&self) -> DVec3 {
        self.direction
    }

    /// `CPU`, or the name of the GPU that draws it.
    pub fn device(&self) -> &str {
        self.stage.as_ref().map_or("CPU", |(stage, _)| stage.device().name())
    }

    /// Loads the voxels that a picture calls for. Until then it is drawn with those that are there.
    pub fn load_voxels(&mut self, view: &View, size: UVec2) -> Result<(), Error> {
        let camera = view.camera(self.world.frame(), size);
        let is_first = self.loaded_for.is_none();
        if self.loaded_for.replace(camera) == Some(camera) {
            return Ok(());
        }
        if is_first || !self.streamer.suffices(&self.world, &camera)? {
            self.stage = None;
            self.streamer.refine(Arc::get_mut(&mut self.world).expect("no stage holds it"), &camera)?;
        }
        Ok(())
    }

    /// The stage, under `lighting` if that matters.
    fn light(&mut self, lighting: Option<&Lighting>) -> Result<&mut Stage, Error> {
        let lit = match self.stage.take().filter(|(_, own)| lighting.is_none_or(|wanted| wanted == own)) {
            Some(lit) => lit,
            None => {
                let lighting = lighting.cloned().unwrap_or_default();
                let sky = Arc::new(lighting.sky());
                let stage =
                    |device| Ok(Stage::new(self.world.clone(), sky.clone(), self.lamps.clone(), device)?);
                // The device may be another one now.
                self.renderers = [None, None];
                (self.runtime.on_device(u64::MAX, stage)?, lighting)
            }
        };
        Ok(&mut self.stage.insert(lit).0)
    }

    /// A quick, opaque picture.
    pub fn inspect(&mut self, view: &View, size: UVec2, glance: Glance) -> Result<Pixels, Error> {
        stage::Options { size, ..Default::default() }.check()?;
        let stage = &*self.light(None)?;
        let Glance { aspect, edges, backdrop, offset } = glance;
        let has_uvs = u32::from(!stage.view().world.surfaces.uvs.is_empty());
        let inspector = &Inspector {
            stage: stage.view(),
            camera: view.camera(stage.world().frame(), size),
            inspection: Inspection { backdrop, aspect: aspect as u32, offset, edges, has_uvs },
        };
        let mut pixels = Default::default();
        stage.device().rerun(
            &InspectPixel { inspector },
            (size.into(), Load::Full),
            &[stage.resident()],
            &mut pixels,
        )?;
        let rgba = pixels.read(|words| bytemuck::cast_slice(words).to_vec())?;
        Ok(Pixels { width: size.x, height: size.y, rgba })
    }

    /// The stage and the renderer for a picture that is still, or for one of many.
    fn prepare(
        &mut self,
        view: &View,
        size: UVec2,
        options: &RenderOptions,
        is_still: bool,
    ) -> Result<(&Stage, &mut Renderer), Error> {
        let ground = options.ground.then(|| self.hull.bounds()[0].y);
        let mut wanted = stage::Options { ground, seed: self.runtime.seed, ..options.stage_options(size, 1) };
        if !is_still {
            let denoise = DenoiseOptions { temporal: options.denoise.temporal, ..wanted.denoise };
            wanted = stage::Options { samples: 1, guide_samples: Some(1), noise: None, denoise, ..wanted };
        }
        let device = self.light(Some(&options.lighting))?.device().clone();
        let slot = &mut self.renderers[usize::from(is_still)];
        let kept = slot.take().filter(|(_, own)| *own == wanted).map(|(renderer, _)| renderer);
        let (renderer, _) = slot.insert((kept.map_or_else(|| Renderer::new(&device, wanted), Ok)?, wanted));
        let (stage, _) = self.stage.as_mut().expect("it was just lit");
        stage.turn_sky(options.sky_turn(view));
        Ok((stage, renderer))
    }

    /// The next path-traced frame of a camera that moves: one sample for each pixel, and both denoiser passes if
    /// `options` has them. Their camera, their size and their frames are ignored.
    pub fn trace_moving(
        &mut self,
        view: &View,
        size: UVec2,
        options: &RenderOptions,
    ) -> Result<Pixels, Error> {
        let (stage, renderer) = self.prepare(view, size, options, false)?;
        renderer.trace(stage, view, &Progress::none(), |done| done)?;
        self.develop(options, false)
    }

    /// Adds up to `samples` to the pixels of a still that are not settled. It starts anew if anything has changed.
    pub fn accumulate(
        &mut self,
        view: &View,
        size: UVec2,
        options: &RenderOptions,
        samples: u32,
    ) -> Result<Settling, Error> {
        let (stage, renderer) = self.prepare(view, size, options, true)?;
        let (samples, settled) = renderer.accumulate(stage, view, samples)?;
        Ok(Settling { samples, settled })
    }

    /// The still, as far as [`LiveScene::accumulate`] has brought it with these options.
    pub fn still(&mut self, options: &RenderOptions) -> Result<Pixels, Error> {
        self.develop(options, true)
    }

    fn develop(&mut self, options: &RenderOptions, is_still: bool) -> Result<Pixels, Error> {
        let Some((renderer, own)) = &mut self.renderers[usize::from(is_still)] else {
            return Ok(Pixels { width: 0, height: 0, rgba: Vec::new() });
        };
        renderer.denoise()?;
        let mut picture = renderer.picture()?;
        picture.expose(options.gain(&picture, !self.lamps.is_empty()), own.background);
        Ok(picture.to_pixels(options.tonemap))
    }
}
