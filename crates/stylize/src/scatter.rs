//! Independent samples, spread by area (Turk 1990). One that falls on a hole is drawn again.

use glam::Vec3;
use meshkiln_compute::with_simd;
use meshkiln_geometry::{Progress, Random, mix_seed};
use rayon::prelude::*;

use crate::surface::Spot;
use crate::{Error, GRAIN, Sample, Surface};

/// The points that tell how much of the surface is there.
const PROBES: u64 = 1 << 15;
/// Samples between two reports of progress.
const BATCH: usize = 1 << 20;

impl Surface<'_> {
    #[inline(always)]
    fn any_spot(&self, random: &mut Random) -> Spot {
        let reach = random.share() * self.area();
        let index = self.areas.partition_point(|&sum| sum <= reach).min(self.areas.len() - 1);
        let bits = random.bits();
        let [u, v] = [bits >> 41, bits & 0x7f_ffff].map(|steps| (steps as i32 as f32 + 0.5) / 8_388_608.0);
        let [u, v] = if u + v <= 1.0 { [u, v] } else { [1.0 - u, 1.0 - v] };
        Spot { triangle: self.triangles[index], weights: Vec3::new(1.0 - u - v, u, v) }
    }

    /// Point `index` of the endless sequence for `seed`. [`Surface::covered_area`] must have found some.
    #[inline(always)]
    pub(crate) fn scattered(&self, seed: u64, index: usize) -> Spot {
        let mut random = Random(mix_seed(seed, [index as u64]));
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
        for (first, batch) in (0..).step_by(BATCH).zip(samples.chunks_mut(BATCH)) {
            progress.report("sample", first as f32 / count as f32)?;
            batch.par_chunks_mut(GRAIN).enumerate().for_each(|(block, samples)| {
                with_simd(
                    #[inline(always)]
                    || {
                        for (sample, index) in samples.iter_mut().zip(first + block * GRAIN..) {
                            *sample = self.sample_at(self.scattered(seed, index), None);
                        }
                    },
                );
            });
        }
        Ok((samples, area))
    }
}
