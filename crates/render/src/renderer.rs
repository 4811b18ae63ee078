//! Renders and denoises one frame after another.

use std::time::Instant;

use glam::{DVec3, UVec2, Vec3A, Vec4};
use meshkiln_compute::Device;
use meshkiln_denoise::{Denoiser, Layer};
use meshkiln_geometry::Progress;
use meshkiln_kernels::{
    FAR, MOTION, Pixel, SURFACES_ONLY, Settings, Shot, TracePixel, TraceQuarters, luminance,
};
use rayon::prelude::*;

use crate::film::{Enough, Film, Subject};
use crate::{Error, Options, Pass, Picture, Stage, View};

/// What is rendered on its own: the scene, or its ground.
struct Plate {
    lit: Film,
    sharp: Option<Film>,
    denoiser: Option<Denoiser>,
}

/// Holds a frame's buffers on a device, and the denoiser's history.
pub struct Renderer {
    options: Options,
    scene: Plate,
    ground: Option<Plate>,
    earlier: Option<View>,
    /// The last frame's [`Stage::lighting`].
    lighting: Option<(u64, f32)>,
    frames: u32,
}

/// Compiles the kernels that these options need, which the first frame would otherwise wait for.
pub fn compile(device: &Device, options: &Options) -> Result<(), meshkiln_compute::Error> {
    // A thread of its own, since drivers block and must not hold up the pool.
    std::thread::scope(|scope| {
        scope.spawn(|| options.denoise.is_on().then(|| meshkiln_denoise::compile(device, &options.denoise)));
        if options.subject() == Subject::Colour {
            device.compile::<TraceQuarters>()
        } else {
            device.compile::<TracePixel>()
        }
    })
}

impl Plate {
    fn new(device: &Device, options: &Options, subject: Subject, has_sharp: bool) -> Result<Self, Error> {
        let denoiser =
            options.denoise.is_on().then(|| Denoiser::new(device.clone(), options.denoise)).transpose()?;
        Ok(Self { lit: Film::of(subject), sharp: has_sharp.then(Film::default), denoiser })
    }

    fn colours(&self, size: UVec2) -> Result<Vec<Vec4>, Error> {
        Ok(match &self.denoiser {
            Some(denoiser) => denoiser.picture().read(|colours| colours.par_iter().copied().collect())?,
            None => self.lit.colours(size)?,
        })
    }
}

impl Renderer {
    /// A renderer for stages on `device`.
    pub fn new(device: &Device, options: Options) -> Result<Self, Error> {
        options.check()?;
        Ok(Self {
            scene: Plate::new(device, &options, options.subject(), options.sharp_samples().is_some())?,
            ground: options
                .ground
                .map(|_| Plate::new(device, &options, Subject::Ground, false))
                .transpose()?,
            options,
            earlier: None,
            lighting: None,
            frames: 0,
        })
    }

    /// Traces the next frame, and returns the number of paths. `progress` hears of `share` of it, from 0 to 1.
    pub fn trace(
        &mut self,
        stage: &Stage,
        view: &View,
        progress: &Progress,
        share: impl Fn(f32) -> f32,
    ) -> Result<u64, Error> {
        let earlier = self.begin(stage, view);
        self.expose(stage, [view, &earlier], None, &|done| Ok(progress.report("render", share(done))?))
    }

    /// Adds up to `samples` to the last frame if it was of this view in this light, and else to the next. Returns the
    /// samples that it then has, and the share of its pixels that need no more.
    pub fn accumulate(&mut self, stage: &Stage, view: &View, samples: u32) -> Result<(u32, f32), Error> {
        if self.earlier != Some(*view) || self.lighting != Some(stage.lighting()) {
            self.begin(stage, view);
        }
        self.expose(stage, [view; 2], Some(self.scene.lit.done.saturating_add(samples)), &|_| Ok(()))?;
        Ok((self.scene.lit.done, self.scene.lit.settled(self.options.samples)))
    }

    /// Starts the next frame, and returns the view of the one before it.
    fn begin(&mut self, stage: &Stage, view: &View) -> View {
        self.frames += 1;
        let light_changes = self.lighting.replace(stage.lighting()) != Some(stage.lighting());
        for Plate { lit, sharp, denoiser } in
            [Some(&mut self.scene), self.ground.as_mut()].into_iter().flatten()
        {
            sharp.iter_mut().chain([lit]).for_each(Film::rewind);
            denoiser.iter_mut().for_each(|denoiser| denoiser.light_changes = light_changes);
        }
        self.earlier.replace(*view).unwrap_or(*view)
    }

    /// Traces the frame that was begun, until it is finished or has `pause` samples.
    fn expose(
        &mut self,
        stage: &Stage,
        [view, earlier]: [&View; 2],
        pause: Option<u32>,
        report: &dyn Fn(f32) -> Result<(), Error>,
    ) -> Result<u64, Error> {
        let (options, frame) = (&self.options, stage.world().frame());
        let enough = Enough {
            noise: options.noise,
            time: options.seconds.map(|seconds| (Instant::now(), seconds)),
            pause,
        };
        let seed = (options.seed ^ (options.seed >> 32)) as u32 ^ (self.frames - 1).wrapping_mul(0x9e37_79b9);
        let sharp_samples = options.sharp_samples().unwrap_or(0);
        let most_samples = options.samples.max(sharp_samples);
        let shot = |size: UVec2, samples: u32, flags: u32| Shot {
            settings: Settings {
                background: options.background.packed(),
                samples,
                sample_bits: samples.next_power_of_two().ilog2(),
                seed,
                bounces: options.bounces,
                flags: flags | if options.denoise.temporal { MOTION } else { 0 },
                texture_blur: (most_samples as f32).powf(-0.75),
                reach: FAR,
                ground: frame.local(DVec3::splat(options.ground.unwrap_or(0.0))).y,
            },
            camera: view.camera(frame, size),
            earlier: earlier.camera(frame, size),
            rays: &[],
            active: &[],
        };
        if let Some(ground) = &mut self.ground {
            let brief = Enough {
                noise: None,
                time: enough.time.map(|(start, seconds)| (start, seconds / 5.0)),
                pause,
            };
            ground
                .lit
                .expose(stage, shot(options.size, options.samples.min(256), 0), brief, &|_| report(0.0))?;
        }
        if let Some(sharp) = &mut self.scene.sharp {
            sharp.expose(
                stage,
                shot(options.size, sharp_samples, SURFACES_ONLY),
                Enough::default(),
                &|_| report(0.0),
            )?;
        }
        self.scene.lit.expose(stage, shot(self.options.lit_size(), options.samples, 0), enough, report)
    }

    /// Denoises the frame that was traced, if the options ask for that. A GPU is not waited for.
    pub fn denoise(&mut self) -> Result<(), Error> {
        let size = self.options.size;
        for (plate, lit_size) in
            [(Some(&mut self.scene), self.options.lit_size()), (self.ground.as_mut(), size)]
        {
            if let Some(Plate { lit, sharp, denoiser: Some(denoiser) }) = plate {
                let sharp = sharp.as_ref().map(|sharp| Layer { size, pixels: &sharp.pixels });
                denoiser.run(Layer { size: lit_size, pixels: &lit.pixels }, sharp)?;
            }
        }
        Ok(())
    }

    /// Brings the frame that was traced and denoised to the host. Its alpha is how much of the background
    /// is hidden, until [`Picture::expose`] finishes it.
    pub fn picture(&self) -> Result<Picture, Error> {
        let mut rgba = self.scene.colours(self.options.size)?;
        if let Some(ground) = &self.ground {
            let colours = ground.colours(self.options.size)?;
            let shade = |(scene, (pixel, colour)): (&mut Vec4, (&Pixel, &Vec4))| {
                let (backdrop, full) = (Vec3A::from(pixel.unfiltered), pixel.diffuse_albedo.x);
                let arrived = luminance(Vec3A::from_vec4(*colour) - backdrop);
                let shadow =
                    if full > 0.0 { (1.0 - arrived / full).clamp(0.0, 1.0) * pixel.coverage } else { 0.0 };
                *scene = (*scene + (-backdrop).extend(1.0) * (shadow * (1.0 - scene.w))).max(Vec4::ZERO);
            };
            ground
                .lit
                .pixels
                .read(|pixels| rgba.par_iter_mut().zip(pixels.par_iter().zip(&colours)).for_each(shade))?;
        }
        Ok(Picture { size: self.options.size, rgba })
    }

    /// One of the other things that are known about each pixel of that frame, if [`Options::passes`] is set.
    /// `scale` is that of the stage's frame.
    pub fn pass(&self, pass: Pass, scale: f64) -> Result<Picture, Error> {
        let of_light = matches!(pass, Pass::Variance | Pass::Samples);
        let (film, size) = match &self.scene.sharp {
            Some(sharp) if !of_light => (sharp, self.options.size),
            _ => (&self.scene.lit, self.options.lit_size()),
        };
        let rgba =
            film.pixels.read(|pixels| pixels.par_iter().map(|pixel| pass.of(pixel, scale)).collect())?;
        Ok(Picture { size, rgba })
    }
}
