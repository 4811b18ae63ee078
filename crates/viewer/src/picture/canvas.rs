//! One picture, from a quick and coarse first version to a smooth and settled one.

use std::sync::Arc;
use std::time::Instant;

use meshkiln::glam::{UVec2, Vec2};
use meshkiln::scene::Pixels;
use meshkiln::stages::render::View;
use meshkiln::{Glance, RenderOptions, Settling};

use super::Splats;
use crate::jobs::Model;
use crate::{Failure, locked};

/// Where a pixel is sampled, in sixteenths from its centre: there first, and then once in each row and column.
const OFFSETS: [[f32; 2]; 7] = [[0., 0.], [-7., 2.], [5., 7.], [2., -7.], [7., -2.], [-5., -5.], [-2., 5.]];
/// In seconds: what a frame may take while the camera moves, and a step of a path-traced still.
const FRAME_TIME: f32 = 0.05;
const STEP_TIME: f32 = 0.15;
const MOST_SHRINK: u32 = 8;
/// With fewer samples, a still looks worse than the temporal pass left the picture.
const FIRST_SHOWN: u32 = 4;

#[derive(Clone)]
pub enum Subject {
    Surface(Arc<Model>, Glance),
    Traced(Arc<Model>, Arc<RenderOptions>),
    Splats(Arc<Splats>),
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Surface(a, own), Self::Surface(b, other)) => Arc::ptr_eq(a, b) && own == other,
            (Self::Traced(a, own), Self::Traced(b, other)) => Arc::ptr_eq(a, b) && Arc::ptr_eq(own, other),
            (Self::Splats(a), Self::Splats(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

pub struct Canvas {
    pub subject: Subject,
    pub view: View,
    pub size: UVec2,
    /// How many pixels across one of a quick picture covers.
    pub shrink: u32,
    pub settling: Settling,
    /// The sum of the pictures so far, unless they are path traced.
    sums: Vec<[u16; 4]>,
    /// The samples to trace in the next step, and those in the last picture that was shown.
    batch: u32,
    shown: u32,
}

impl Canvas {
    pub fn new(subject: Subject, view: View, size: UVec2, shrink: u32) -> Self {
        Self {
            subject,
            view,
            size,
            shrink,
            settling: Settling::default(),
            sums: Vec::new(),
            batch: 1,
            shown: 0,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.settling.settled >= 1.0
    }

    pub fn device(&self) -> String {
        match &self.subject {
            Subject::Surface(model, _) | Subject::Traced(model, _) => locked(&model.live).device().to_owned(),
            Subject::Splats(splats) => splats.device().to_owned(),
        }
    }

    fn sample(&self, size: UVec2, offset: Vec2) -> Result<Pixels, Failure> {
        Ok(match &self.subject {
            Subject::Surface(model, glance) => {
                let edges = glance.edges * size.y as f32 / self.size.y as f32;
                locked(&model.live).inspect(&self.view, size, Glance { offset, edges, ..*glance })?
            }
            Subject::Traced(model, options) => locked(&model.live).trace_moving(&self.view, size, options)?,
            Subject::Splats(splats) => splats.draw(&self.view, size, offset)?,
        })
    }

    /// A picture within about a frame's time. Its size follows how long the last one took.
    pub fn quick(&mut self) -> Result<Pixels, Failure> {
        // Splats cost the same at any size.
        let shrink = if matches!(self.subject, Subject::Splats(_)) { 1 } else { self.shrink };
        let start = Instant::now();
        let pixels = self.sample((self.size / shrink).max(UVec2::ONE), Vec2::ZERO)?;
        let fitting = shrink as f32 * (start.elapsed().as_secs_f32() / FRAME_TIME).sqrt();
        // The margin keeps the size from flickering, which would also lose the denoiser's history.
        if fitting > 1.25 * shrink as f32 || fitting < shrink as f32 - 1.1 {
            self.shrink = (fitting.ceil() as u32).clamp(1, MOST_SHRINK.min(shrink + 2));
        }
        Ok(pixels)
    }

    /// Takes more samples at full size, and returns the picture if it is worth showing.
    pub fn refine(&mut self) -> Result<Option<Pixels>, Failure> {
        if let Subject::Surface(model, _) | Subject::Traced(model, _) = &self.subject {
            locked(&model.live).load_voxels(&self.view, self.size)?;
        }
        let Subject::Traced(model, options) = &self.subject else { return self.add_sample().map(Some) };
        let (mut live, start) = (locked(&model.live), Instant::now());
        self.settling = live.accumulate(&self.view, self.size, options, self.batch)?;
        self.batch =
            ((self.batch as f32 * STEP_TIME / start.elapsed().as_secs_f32()) as u32).clamp(1, 2 * self.batch);
        let least = if options.denoise.temporal { FIRST_SHOWN } else { 1 };
        if !self.is_finished() && self.settling.samples < least.max(self.shown + self.shown / 3) {
            return Ok(None);
        }
        self.shown = self.settling.samples;
        Ok(Some(live.still(options)?))
    }

    fn add_sample(&mut self) -> Result<Pixels, Failure> {
        let mut pixels =
            self.sample(self.size, Vec2::from(OFFSETS[self.settling.samples as usize]) / 16.0)?;
        let samples = self.settling.samples + 1;
        self.settling = Settling { samples, settled: samples as f32 / OFFSETS.len() as f32 };
        self.sums.resize(pixels.rgba.len(), [0; 4]);
        let share = (1u32 << 16).div_ceil(samples);
        for (sum, channel) in self.sums.as_flattened_mut().iter_mut().zip(pixels.rgba.as_flattened_mut()) {
            *sum += u16::from(*channel);
            *channel = ((u32::from(*sum) * share) >> 16) as u8;
        }
        Ok(pixels)
    }
}
