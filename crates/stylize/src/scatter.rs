//! Independent samples, spread by area (Turk 1990). One that falls on a hole is drawn again.
//!
//! A block of samples is worked through in the order of the surface, which keeps triangles and texels in the cache,
//! but each is stored under its own number.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Vec3;
use meshkiln_compute::with_simd;
use meshkiln_geometry::{Groups, Progress, Random, mix_seed};
use rayon::prelude::*;

use crate::areas::Areas;
use crate::surface::Spot;
use crate::{Error, GRAIN, Sample, Surface};

/// The points that tell how much of the surface is there.
const PROBES: u64 = 1 << 15;
/// The most samples in a block, and the fewest blocks that a large count is divided into.
const BLOCK: usize = 1 << 19;
const BLOCKS: usize = 16;

#[inline(always)]
fn stream(seed: u64, index: usize) -> Random {
    Random(mix_seed(seed, [index as u64]))
}

impl Surface<'_> {
    #[inline(always)]
    fn any_spot(&self, random: &mut Random) -> Spot {
        let (triangle, bits) = (self.areas.at(random.share()), random.bits());
        let [u, v] = [bits >> 41, bits & 0x7f_ffff].map(|steps| (steps as i32 as f32 + 0.5) / 8_388_608.0);
        let [u, v] = if u + v <= 1.0 { [u, v] } else { [1.0 - u, 1.0 - v] };
        Spot { triangle: self.triangles[triangle], weights: Vec3::new(1.0 - u - v, u, v) }
    }

    /// Point `index` of the endless sequence for `seed`. [`Surface::covered_area`] must have found some.
    #[inline(always)]
    pub(crate) fn scattered(&self, seed: u64, index: usize) -> Spot {
        let mut random = stream(seed, index);
        loop {
            let spot = self.any_spot(&mut random);
            if !self.is_cut_out(spot) {
                return spot;
            }
        }
    }

    /// About how much of the area is not cut out.
    pub(crate) fn covered_area(&self) -> Result<f64, Error> {
        if self.area() <= 0.0 {
            return Err(Error::NoArea);
        }
        let is_covered = |&probe: &u64| !self.is_cut_out(self.any_spot(&mut Random(mix_seed(0, [probe]))));
        match (0..PROBES).into_par_iter().filter(is_covered).count() {
            // One lucky probe may have found a speck that no number of draws would find again.
            ..4 => Err(Error::CutOut),
            covered => Ok(self.area() * covered as f64 / PROBES as f64),
        }
    }

    pub(crate) fn random(
        &self,
        count: usize,
        seed: u64,
        progress: &Progress,
    ) -> Result<(Vec<Sample>, f64), Error> {
        let (area, mut samples) = (self.covered_area()?, bytemuck::zeroed_vec(count));
        let (block, done) = (count.div_ceil(BLOCKS).clamp(GRAIN, BLOCK), AtomicUsize::new(0));
        samples.par_chunks_mut(block).enumerate().try_for_each(|(number, samples)| {
            progress.report("sample", done.load(Ordering::Relaxed) as f32 / count as f32)?;
            with_simd(
                #[inline(always)]
                || self.scatter(seed, number * block, samples),
            );
            done.fetch_add(samples.len(), Ordering::Relaxed);
            Ok::<_, Error>(())
        })?;
        Ok((samples, area))
    }

    /// Fills `samples` with the sequence from point `first` on.
    #[inline(always)]
    fn scatter(&self, seed: u64, first: usize, samples: &mut [Sample]) {
        let strip = |index| Areas::strip(stream(seed, index).share()) as u32;
        let strips = Vec::from_iter((first..first + samples.len()).map(strip));
        for index in Groups::by_label(Areas::STRIPS, &strips).items {
            samples[index as usize] = self.sample_at(self.scattered(seed, first + index as usize), None);
        }
    }
}
