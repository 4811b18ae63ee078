//! Random numbers, and evenly spread ones. They are our own so that no update changes a seed's result.

use glam::DVec2;

/// The fractions of its multiples cover the unit square evenly (Roberts' R2 sequence, 2018).
pub const R2_STEP: DVec2 = DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);

/// A stream of random numbers, from its seed: SplitMix64, after Steele, Lea and Flood (2014).
pub struct Random(pub u64);

impl Random {
    /// Any 64 bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 up to, but not including, `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.bits()) * limit as u128) >> 64) as usize
    }

    /// From 0 up to, but not including, 1.
    #[inline]
    pub fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// A seed for one part of a job, unrelated to that of any other part or seed.
#[inline]
pub fn mix_seed(seed: u64, part: impl IntoIterator<Item = u64>) -> u64 {
    part.into_iter().fold(Random(seed).bits(), |mixed, number| Random(mixed ^ number).bits())
}
