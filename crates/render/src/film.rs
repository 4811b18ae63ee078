//! Pixels that gather samples, pass by pass.

use std::time::Instant;

use glam::{UVec2, Vec4};
use meshkiln_compute::{Load, Outputs, Resident};
use meshkiln_geometry::Progress;
use meshkiln_kernels::{
    self as kernels, AFRESH, Camera, CatchShadows, Frame, IsUnsettled, MASKED, Pixel, Quarters, Ray,
    SURFACES_ONLY, Settings, Shot, TracePixel, TraceQuarters, Tuning,
};
use rayon::prelude::*;

use crate::{Error, Stage};

/// Samples in one pass. Pixels are first asked whether they have settled after one whole pass.
const PASS: u32 = 16;
/// A GPU's pass is shorter, so that a dispatch can be.
const GPU_PASS: u32 = 4;

/// How much a pixel sees of the quarters along one axis, from the one before its own two to the one after. It is
/// as wide as [`kernels::tent`].
const QUARTER_WEIGHTS: [f32; 4] = [0.085, 0.415, 0.415, 0.085];

/// What a film records.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Subject {
    /// The scene, with all that the denoiser and the passes need.
    #[default]
    Scene,
    /// Its colour alone.
    Colour,
    /// Its ground.
    Ground,
}

#[derive(Default)]
pub(crate) struct Film {
    subject: Subject,
    /// Empty for [`Subject::Colour`].
    pub pixels: Outputs<Pixel>,
    quarters: Outputs<Quarters>,
    active: Outputs<u32>,
    /// The samples that each unsettled pixel has, and how many pixels are, once they have been counted.
    pub done: u32,
    unsettled: Option<u64>,
}

/// When a film has enough samples, if before the settings' number.
#[derive(Clone, Copy, Default)]
pub(crate) struct Enough {
    pub noise: Option<f32>,
    /// When sampling began, and the seconds that it may take.
    pub time: Option<(Instant, f32)>,
    /// The number of samples at which to pause.
    pub pause: Option<u32>,
}

impl Film {
    pub fn of(subject: Subject) -> Self {
        Self { subject, ..Self::default() }
    }

    /// The colour and alpha of each pixel, with their noise.
    pub fn colours(&self, size: UVec2) -> Result<Vec<Vec4>, Error> {
        if self.subject != Subject::Colour {
            return Ok(self
                .pixels
                .read(|pixels| pixels.par_iter().map(|p| p.radiance().extend(p.alpha)).collect())?);
        }
        let colour = |pixels: &[Quarters], id: u32| {
            let (mut sum, mut count) = (Vec4::ZERO, 0.0);
            for tap in (0..16).map(|tap| UVec2::new(tap % 4, tap / 4)) {
                let at = (2 * UVec2::new(id % size.x, id / size.x) + tap).clamp(UVec2::ONE, 2 * size) - 1;
                let (pixel, quarter) =
                    (&pixels[(at.y / 2 * size.x + at.x / 2) as usize], (at.y % 2 * 2 + at.x % 2) as usize);
                let weight = QUARTER_WEIGHTS[tap.x as usize] * QUARTER_WEIGHTS[tap.y as usize];
                sum += pixel.sums[quarter] * weight;
                count += pixel.counts[quarter] * weight;
            }
            sum / count
        };
        Ok(self.quarters.read(|pixels| {
            (0..size.element_product()).into_par_iter().map(|id| colour(pixels, id)).collect()
        })?)
    }

    /// Makes the next exposure start from nothing.
    pub fn rewind(&mut self) {
        (self.done, self.unsettled) = (0, None);
    }

    /// The share of its pixels that need no more samples, if they are to get `wanted` at most.
    pub fn settled(&self, wanted: u32) -> f32 {
        let share = |unsettled| 1.0 - unsettled as f64 / self.active.count() as f64;
        let is_finished = self.done >= wanted || self.unsettled == Some(0);
        if is_finished { 1.0 } else { (self.unsettled.map_or(0.0, share) as f32).min(1.0f32.next_down()) }
    }

    /// Goes on with the samples of `shot`. Returns the number that were taken in all.
    pub fn expose(
        &mut self,
        stage: &Stage,
        shot: Shot,
        enough: Enough,
        report: &dyn Fn(f32) -> Result<(), Error>,
    ) -> Result<u64, Error> {
        let (device, count, wanted) =
            (stage.device(), shot.camera.size.element_product(), shot.settings.samples);
        let rays = device.keep(&shot)?;
        let (began, most) = (Instant::now(), if device.is_gpu() { GPU_PASS } else { PASS });
        let (mut done, mut total, mut sampled) = (self.done, 0, self.unsettled.unwrap_or(count.into()));
        let end = enough.pause.map_or(wanted, |pause| pause.min(wanted));
        let mut pass = if enough.time.is_some() { 1 } else { most };
        while done < end && sampled > 0 && pass > 0 {
            let (samples, mut active) = (pass.min(end - done), Resident::default());
            let mask = if self.unsettled.is_some() { MASKED } else { 0 };
            let flags = shot.settings.flags | mask | if done == 0 { AFRESH } else { 0 };
            let settings = Settings { samples, flags, ..shot.settings };
            let shot = &Shot { settings, active: self.active.as_input(Shot::ACTIVE, &mut active), ..shot };
            let (view, resident) = (&stage.view(), [&active, stage.resident(), &rays]);
            let load = if flags & (MASKED | SURFACES_ONLY) == 0 { Load::Full } else { Load::Partial };
            let run = (shot.camera.size.into(), load);
            match self.subject {
                Subject::Scene => {
                    device.rerun(&TracePixel { stage: view, shot }, run, &resident, &mut self.pixels)
                }
                Subject::Colour => {
                    device.rerun(&TraceQuarters { stage: view, shot }, run, &resident, &mut self.quarters)
                }
                Subject::Ground => {
                    device.rerun(&CatchShadows { stage: view, shot }, run, &resident, &mut self.pixels)
                }
            }?;
            done += samples;
            self.done = done;
            total += sampled * u64::from(samples);

            let mut share = done as f32 / wanted as f32;
            if let Some((start, seconds)) = enough.time {
                let (left, pace) =
                    (seconds - start.elapsed().as_secs_f32(), began.elapsed().as_secs_f32() / total as f32);
                pass = ((left / (pace * sampled as f32)) as u32).min(done).min(most);
                share = share.max(1.0 - left / seconds);
            }
            if let Some(noise) = enough.noise.filter(|_| done % PASS < samples && done < wanted) {
                sampled = self.mark_unsettled(stage, shot.camera.size, noise)?;
                self.unsettled = Some(sampled);
                share = share.max(1.0 - sampled as f32 / count as f32);
            }
            report(share.min(1.0))?;
        }
        Ok(total)
    }

    /// Finds the pixels that need more samples, and returns their number.
    fn mark_unsettled(&mut self, stage: &Stage, size: UVec2, noise: f32) -> Result<u64, Error> {
        let (mut resident, tuning) =
            (Resident::default(), Tuning { size, per_light: noise.powi(-2), ..Tuning::default() });
        let lit = self.pixels.as_input(Frame::LIT, &mut resident);
        let frame = &Frame { lit, sharp: &[], guides: &[], moments: &[], lighting: &[], tuning };
        stage.device().queue(
            &IsUnsettled { frame },
            size.element_product(),
            &[&resident],
            &mut self.active,
        )?;
        Ok(self.active.read(|active| active.iter().map(|&is_active| u64::from(is_active)).sum())?)
    }
}

/// The light that white chalk would reflect where each of `rays` meets the stage, as pixels in rows of `width`.
/// [`Settings::samples`] is the number for each.
pub fn gather(
    stage: &Stage,
    rays: &[Ray],
    width: u32,
    settings: Settings,
    progress: &Progress,
) -> Result<Vec<Pixel>, Error> {
    let size = UVec2::new(width, rays.len() as u32 / width);
    let camera = Camera { size, focus: 1.0, ..Camera::default() };
    let sample_bits = settings.samples.next_power_of_two().ilog2();
    let settings = Settings { flags: settings.flags | kernels::GATHERS, sample_bits, ..settings };
    let (shot, mut film) = (Shot { settings, camera, earlier: camera, rays, active: &[] }, Film::default());
    film.expose(stage, shot, Enough::default(), &|done| Ok(progress.report("light", done)?))?;
    Ok(film.pixels.into_vec()?)
}
