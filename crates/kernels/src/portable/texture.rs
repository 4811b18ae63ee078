//! Filtered look-ups in a pool of mip-mapped textures, and the sRGB curve.

use bytemuck::{Pod, Zeroable};
use glam::{IVec4, UVec2, UVec4, Vec2, Vec4};

use crate::Paged;

/// [`TextureSlot::wrap`]: the image again.
pub const REPEAT: u32 = 0;
/// [`TextureSlot::wrap`]: the image's edge.
pub const CLAMP: u32 = 1;
/// [`TextureSlot::wrap`]: the image, mirrored each time.
pub const MIRROR: u32 = 2;

/// [`TextureSlot::flags`]: red, green and blue are sRGB.
pub const SRGB: u32 = 1;
/// [`TextureSlot::flags`]: a texel's colour counts as much as its alpha, so that none shows through a hole.
pub const WEIGH_BY_ALPHA: u32 = 2;
/// [`TextureSlot::flags`]: magnified texels show as squares.
pub const NEAREST: u32 = 4;

/// Entries of [`Textures::to_srgb`].
pub const SRGB_STEPS: u32 = 4096;

/// How a material reads one texture.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct TextureSlot {
    /// Where the UV transform takes a step in u.
    pub u_axis: Vec2,
    /// Where it takes a step in v.
    pub v_axis: Vec2,
    /// Where it takes zero.
    pub offset: Vec2,
    /// [`REPEAT`], [`CLAMP`] or [`MIRROR`], along u and v.
    pub wrap: UVec2,
    /// The full-size entry of [`Textures::levels`].
    pub first_level: u32,
    /// The number of levels; zero when the material has no such texture.
    pub levels: u32,
    /// Where the texture's UV set begins in [`Surfaces::uvs`](crate::Surfaces::uvs).
    pub first_uv: u32,
    /// [`SRGB`], [`WEIGH_BY_ALPHA`] and [`NEAREST`].
    pub flags: u32,
    /// The texels that the unit square of UVs covers, transform included.
    pub texels: f32,
    /// Pads the struct to a multiple of 16 bytes.
    pub padding: [u32; 3],
}

/// One size of one texture.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Level {
    /// Width and height.
    pub size: UVec2,
    /// Its first texel in [`Textures::texels`].
    pub first: u32,
    /// Pads the struct to 16 bytes.
    pub padding: u32,
}

/// Every texture of a model.
#[derive(Clone, Copy)]
pub struct Textures<'a> {
    /// Each texture's levels, from large to small.
    pub levels: &'a [Level],
    /// RGBA bytes, red lowest.
    pub texels: Paged<'a>,
    /// The linear value of each sRGB byte.
    pub from_srgb: &'a [f32],
    /// The sRGB byte of a linear value, by its square root in [`SRGB_STEPS`] steps.
    pub to_srgb: &'a [u32],
}

/// The four bytes of `word`, lowest first, as numbers from 0 to 255.
#[inline(always)]
pub fn unpack_bytes(word: u32) -> Vec4 {
    IVec4::new(
        (word & 255) as i32,
        ((word >> 8) & 255) as i32,
        ((word >> 16) & 255) as i32,
        (word >> 24) as i32,
    )
    .as_vec4()
}

/// `value` as an integer, for values from 0 to 2^23. A saturating cast costs several times as much.
#[inline(always)]
pub fn round_small(value: f32) -> u32 {
    (value + 8_388_608.0).to_bits() & 0x7f_ffff
}

/// Red, green and blue from 0 to 1 as the three low bytes of a word.
#[inline(always)]
pub fn pack_linear(value: Vec4) -> u32 {
    let scaled = value.max(Vec4::ZERO).min(Vec4::ONE) * 255.0;
    round_small(scaled.x) | (round_small(scaled.y) << 8) | (round_small(scaled.z) << 16)
}

/// Two neighbouring texels along one axis, and the share of the second.
pub struct TexelPair {
    /// The first.
    pub first: u32,
    /// The second.
    pub second: u32,
    /// From 0 to 1.
    pub share: f32,
}

/// The texels on each side of a coordinate, in a row of `size` that wraps so.
#[inline(always)]
pub fn texels_around(coordinate: f32, size: u32, wrap: u32) -> TexelPair {
    let mut folded = coordinate;
    if wrap == REPEAT {
        folded = coordinate - coordinate.floor();
    } else if wrap == MIRROR {
        folded = 1.0 - (coordinate - 2.0 * (coordinate * 0.5).floor() - 1.0).abs();
    }
    let place = folded.clamp(0.0, 1.0) * size as f32 + 0.5;
    let above = round_small(place.floor()).min(size);
    let before_first = if wrap == REPEAT { size } else { 1 };
    let after_last = if wrap == REPEAT { 0 } else { size - 1 };
    TexelPair {
        first: (if above == 0 { before_first } else { above }) - 1,
        second: if above == size { after_last } else { above },
        share: place - place.floor(),
    }
}

impl Textures<'_> {
    /// A texel as linear values from 0 to 1.
    #[inline(always)]
    pub fn decode(&self, word: u32, flags: u32) -> Vec4 {
        if flags & SRGB == 0 {
            return unpack_bytes(word) * (1.0 / 255.0);
        }
        Vec4::new(
            self.from_srgb[(word & 255) as usize],
            self.from_srgb[((word >> 8) & 255) as usize],
            self.from_srgb[((word >> 16) & 255) as usize],
            (word >> 24) as f32 * (1.0 / 255.0),
        )
    }

    /// Linear red, green and blue as three sRGB bytes.
    #[inline(always)]
    pub fn pack_srgb(&self, colour: Vec4) -> u32 {
        let steps = colour.max(Vec4::ZERO).min(Vec4::ONE).sqrt() * (SRGB_STEPS - 1) as f32;
        self.to_srgb[round_small(steps.x) as usize]
            | (self.to_srgb[round_small(steps.y) as usize] << 8)
            | (self.to_srgb[round_small(steps.z) as usize] << 16)
    }

    /// The weighted mean of four texels, in linear light.
    #[inline(always)]
    pub fn blend(&self, words: UVec4, weights: Vec4, flags: u32) -> Vec4 {
        let a = self.decode(words.x, flags);
        let b = self.decode(words.y, flags);
        let c = self.decode(words.z, flags);
        let d = self.decode(words.w, flags);
        if flags & WEIGH_BY_ALPHA == 0 {
            return a * weights.x + b * weights.y + c * weights.z + d * weights.w;
        }
        let alphas = Vec4::new(a.w, b.w, c.w, d.w);
        let shares = weights * (alphas + 1e-4);
        let colour = (a * shares.x + b * shares.y + c * shares.z + d * shares.w) / shares.dot(Vec4::ONE);
        Vec4::new(colour.x, colour.y, colour.z, alphas.dot(weights))
    }

    /// The texture at `uv`, averaged over about `uv_area` of the untransformed UV plane.
    #[inline(always)]
    pub fn look_up(&self, slot: &TextureSlot, uv: Vec2, uv_area: f32) -> Vec4 {
        // Half the exponent of the texel count is the level. Bilinear filtering itself spans two texels,
        // so the next level takes over only at 1.7 texels across.
        let exponent = ((uv_area * slot.texels * 1.4).max(1.0).to_bits() >> 23) - 127;
        let index = (exponent >> 1).min(slot.levels - 1);
        let level = &self.levels[(slot.first_level + index) as usize];
        let place = slot.u_axis * uv.x + slot.v_axis * uv.y + slot.offset;
        let across = texels_around(place.x, level.size.x, slot.wrap.x);
        let down = texels_around(place.y, level.size.y, slot.wrap.y);
        let mut share = Vec2::new(across.share, down.share);
        if slot.flags & NEAREST != 0 && exponent == 0 {
            share = (share + 0.5).floor();
        } else {
            // The result will be filtered again when it is drawn, which blurs it by as much as `uv_area` is
            // large. A steeper ramp here leaves the two together about as sharp as the source alone.
            let covered = uv_area * slot.texels / (1u32 << (2 * index)) as f32;
            share = ((share - 0.5) * (1.0 + covered.min(2.0 - covered).max(0.0)) + 0.5)
                .clamp(Vec2::ZERO, Vec2::ONE);
        }
        let upper = level.first + down.first * level.size.x;
        let lower = level.first + down.second * level.size.x;
        let words = UVec4::new(
            self.texels[(upper + across.first) as usize],
            self.texels[(upper + across.second) as usize],
            self.texels[(lower + across.first) as usize],
            self.texels[(lower + across.second) as usize],
        );
        let weights = Vec4::new(1.0 - share.x, share.x, 1.0 - share.x, share.x)
            * Vec4::new(1.0 - share.y, 1.0 - share.y, share.y, share.y);
        self.blend(words, weights, slot.flags)
    }
}
