//! Low-discrepancy numbers: Sobol' pairs, shuffled anew for each use (Burley 2020).
//!
//! Neighbouring pixels take consecutive runs of one sequence, in Morton order (Ahmed and Wonka 2020), so their
//! errors cancel when the eye or a filter averages them.

use glam::{UVec2, Vec3};

/// The numbers of one sample of one pixel.
#[derive(Clone, Copy)]
pub struct Sequence {
    /// Its place in the sequence, bits reversed.
    reversed: u32,
    seed: u32,
}

#[inline(always)]
pub(crate) fn hashed(value: u32) -> u32 {
    let once = (value ^ (value >> 16)).wrapping_mul(0x7feb_352d);
    let twice = (once ^ (once >> 15)).wrapping_mul(0x846c_a68b);
    twice ^ (twice >> 16)
}

/// Flips each bit by a hash of those below it (Laine and Karras 2011, with Vegdahl's constants).
#[inline(always)]
fn shuffled(value: u32, seed: u32) -> u32 {
    let mut bits = value ^ value.wrapping_mul(0x3d20_adea);
    bits = bits.wrapping_add(seed).wrapping_mul((seed >> 16) | 1);
    bits ^= bits.wrapping_mul(0x0552_6c56);
    bits ^ bits.wrapping_mul(0x53a2_2864)
}

/// The low six bits of `value`, with a gap after each.
#[inline(always)]
fn spread_bits(value: u32) -> u32 {
    let fours = ((value & 63) | ((value & 63) << 4)) & 0x0f0f;
    let twos = (fours | (fours << 2)) & 0x3333;
    (twos | (twos << 1)) & 0x5555
}

impl Sequence {
    /// The numbers of this sample of this pixel. Each run of `2^bits` samples is evenly spread; `bits` is at
    /// most 20.
    #[inline(always)]
    pub fn new(pixel: UVec2, sample: u32, bits: u32, seed: u32) -> Self {
        let place =
            ((spread_bits(pixel.x) | (spread_bits(pixel.y) << 1)) << bits) | (sample & ((1u32 << bits) - 1));
        let tile = (pixel.x >> 6) | ((pixel.y >> 6) << 9) | ((sample >> bits) << 18);
        Self { reversed: place.reverse_bits(), seed: hashed(hashed(tile) ^ seed) }
    }

    /// Three numbers from 0 to below 1. The first two are evenly spread as a pair; different `purpose`s give
    /// unrelated numbers.
    #[inline(always)]
    pub fn numbers(&self, purpose: u32) -> Vec3 {
        let seed = hashed(self.seed.wrapping_add(purpose));
        let other = seed.wrapping_mul(0x9e37_79b1) ^ (seed >> 13);
        let x = shuffled(self.reversed, seed);
        // Sobol's second dimension is Pascal's triangle times the first.
        let mut y = x ^ ((x & 0x5555_5555) << 1);
        y ^= (y & 0x3333_3333) << 2;
        y ^= (y & 0x0f0f_0f0f) << 4;
        y ^= (y & 0x00ff_00ff) << 8;
        y ^= (y << 16) ^ other;
        let z = shuffled(self.reversed, other);
        Vec3::new((x >> 8) as f32, (y >> 8) as f32, (z >> 8) as f32) * (1.0 / 16_777_216.0)
    }
}
