//! Samples that keep their distance: dart throwing, with a radius that shrinks when darts stop landing (McCool and
//! Fiume 1992), so that any count is met exactly.
//!
//! All threads try a batch of darts against the samples before it, and only the few that pass are tried in order.

use glam::{IVec3, Vec3};
use meshkiln_geometry::Progress;
use meshkiln_geometry::topology::NONE;
use rayon::prelude::*;

use crate::{Error, GRAIN, Sample, Surface};

/// The first radius over the side of a sample's share of the area. It takes about seven darts for each sample.
const RADIUS: f64 = 0.73;
/// The radius shrinks after a batch in which fewer than one dart in this many landed.
const PATIENCE: usize = 40;

/// Points in cubic cells, which share the slots of a table.
struct Crowd {
    /// At least twice the radius, so that a ball touches only eight cells.
    cell: f32,
    last_in_slot: Vec<u32>,
    /// Each point, and the one before it in its slot.
    points: Vec<(Vec3, u32)>,
}

impl Crowd {
    fn new(radius: f32, count: usize) -> Self {
        let slots = (2 * count).next_power_of_two();
        Self { cell: 2.0 * radius, last_in_slot: vec![NONE; slots], points: Vec::with_capacity(count) }
    }

    fn slot(&self, cell: IVec3) -> usize {
        // Cells that are neighbours along x share a line of the cache.
        let mixed = cell.wrapping_mul(IVec3::new(1, 0x2545_f491, 0x5851_f42d));
        mixed.x.wrapping_add(mixed.y).wrapping_add(mixed.z) as usize & (self.last_in_slot.len() - 1)
    }

    fn add(&mut self, point: Vec3) {
        let slot = self.slot((point / self.cell).floor().as_ivec3());
        let before = std::mem::replace(&mut self.last_in_slot[slot], self.points.len() as u32);
        self.points.push((point, before));
    }

    fn has_room(&self, point: Vec3, radius: f32) -> bool {
        let place = point / self.cell;
        let own = place.floor().as_ivec3();
        let towards = (place - place.floor() - 0.5).signum().as_ivec3();
        (0..8).all(|side| {
            let cell = own.wrapping_add(towards * (IVec3::new(side, side >> 1, side >> 2) & 1));
            let at = |index: u32| self.points.get(index as usize);
            let mut near = std::iter::successors(at(self.last_in_slot[self.slot(cell)]), |entry| at(entry.1));
            near.all(|(other, _)| other.distance_squared(point) >= radius * radius)
        })
    }
}

impl Surface<'_> {
    pub(crate) fn blue_noise(
        &self,
        count: usize,
        seed: u64,
        progress: &Progress,
    ) -> Result<(Vec<Sample>, f64), Error> {
        let area = self.covered_area()?;
        let mut radius = (RADIUS * (area / count as f64).sqrt()) as f32;
        let (mut crowd, mut spots) = (Crowd::new(radius, count), Vec::with_capacity(count));
        let batch = (count / 8).clamp(1 << 9, 1 << 17);
        for first in (0..).step_by(batch) {
            progress.report("sample", spots.len() as f32 / count as f32)?;
            let throw = |index: usize| {
                let spot = self.scattered(seed, index);
                crowd.has_room(self.position(spot), radius).then_some(spot)
            };
            let passed: Vec<_> =
                (first..first + batch).into_par_iter().with_min_len(256).filter_map(throw).collect();
            let before = spots.len();
            for spot in passed {
                if spots.len() < count && crowd.has_room(self.position(spot), radius) {
                    crowd.add(self.position(spot));
                    spots.push(spot);
                }
            }
            if spots.len() == count {
                break;
            }
            if (spots.len() - before) * PATIENCE < batch {
                radius *= 0.95;
            }
            // Where many layers coincide, cells of the first size would grow crowded.
            if radius < crowd.cell / 4.0 {
                crowd = Crowd::new(radius, count);
                spots.iter().for_each(|&spot| crowd.add(self.position(spot)));
            }
        }
        Ok((spots.par_iter().with_min_len(GRAIN).map(|&spot| self.sample_at(spot, None)).collect(), area))
    }
}
