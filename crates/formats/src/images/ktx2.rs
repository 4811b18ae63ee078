//! KTX2 files as `KHR_texture_basisu` wants them: UASTC blocks with mipmaps, under Zstandard.
//!
//! The encoder's bindings only make `.basis` files, so its blocks are moved into a KTX2 container here.

use std::borrow::Cow;
use std::ops::Range;

use basis_universal::{BasisTextureFormat, ColorSpace, Compressor, CompressorParams, sys};
use meshkiln_scene::{Pixels, TextureRole};

use super::resize;

pub(super) const MAGIC: &[u8; 12] = b"\xABKTX 20\xBB\r\n\x1A\n";
/// Where each level's offset, length and unpacked length are listed, from the largest.
const LEVEL_TABLE: usize = 80;
/// Where the offset and the length of the key/value data are.
const KEYS_AND_VALUES: Range<usize> = 56..64;
/// Likewise for the data that all levels share.
const GLOBAL_DATA: Range<usize> = 64..80;

/// `file`, without its key/value data if that lacks its last padding, past which the transcoder would read on.
pub(super) fn with_whole_keys(file: &[u8]) -> Cow<'_, [u8]> {
    let mut file = Cow::Borrowed(file);
    let place: Option<[u32; 2]> = file.get(KEYS_AND_VALUES).map(bytemuck::pod_read_unaligned);
    if place.is_some_and(|[offset, length]| !offset.wrapping_add(length).is_multiple_of(4)) {
        file.to_mut()[KEYS_AND_VALUES].fill(0);
    }
    file
}

/// Whether the data that all levels share lies within the file. The transcoder takes that on trust.
pub(super) fn has_sound_global_data(file: &[u8]) -> bool {
    let place = file.get(GLOBAL_DATA).map(bytemuck::pod_read_unaligned);
    place.is_some_and(|[offset, length]: [u64; 2]| offset.saturating_add(length) <= file.len() as u64)
}

/// Whether the largest level lies within the file, and unpacks to no more than six faces of this size could take.
/// The transcoder takes these numbers on trust.
pub(super) fn has_sound_level(file: &[u8], width: u32, height: u32) -> bool {
    const BLOCK_BYTES: u64 = 16;
    let blocks = u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4));
    let entry = file.get(LEVEL_TABLE..LEVEL_TABLE + size_of::<[u64; 3]>()).map(bytemuck::pod_read_unaligned);
    entry.is_some_and(|[offset, length, unpacked]: [u64; 3]| {
        offset.saturating_add(length) <= file.len() as u64 && unpacked.div_ceil(6 * BLOCK_BYTES) <= blocks
    })
}

pub(super) fn encode(pixels: &Pixels, role: TextureRole, with_alpha: bool) -> Result<Vec<u8>, String> {
    // The extension wants whole blocks.
    let mut pixels = resize(pixels, pixels.width.next_multiple_of(4), pixels.height.next_multiple_of(4));
    if !with_alpha && pixels.has_transparency() {
        pixels.to_mut().rgba.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
    let is_colour = role == TextureRole::Colour;
    let basis = compress(&pixels, is_colour)?;
    let levels = basis_levels(&basis).ok_or("the encoder's output is damaged")?;
    container(&pixels, &levels, descriptor(is_colour, with_alpha)).map_err(|error| error.to_string())
}

fn compress(pixels: &Pixels, is_colour: bool) -> Result<Vec<u8>, String> {
    let space = if is_colour { ColorSpace::Srgb } else { ColorSpace::Linear };
    let mut parameters = CompressorParams::new();
    parameters.set_print_status_to_stdout(false);
    parameters.set_basis_format(BasisTextureFormat::UASTC4x4);

    parameters.set_color_space(space);
    parameters.set_mip_color_space(space);
    parameters.set_generate_mipmaps(true);
    parameters.source_image_mut(0).init(pixels.rgba.as_flattened(), pixels.width, pixels.height, 4);
    let mut compressor = Compressor::new(rayon::current_num_threads() as u32);
    #[allow(unsafe_code)]
    // SAFETY: `parameters` is alive, and sound as the bindings ask: there is one image, whose sides were
    // checked to be from 1 to the encoder's limit of 16,384. `process` only follows a successful `init`.
    let done = unsafe {
        // The safe setter ORs the level into the default one, so it cannot choose a faster level.
        sys::compressor_params_set_pack_uastc_flags(parameters.0, sys::UastcPackFlags_PackUASTCLevelFaster);
        compressor.init(&parameters) && compressor.process().is_ok()
    };
    if done { Ok(compressor.basis_file().to_vec()) } else { Err("the Basis Universal encoder failed".into()) }
}

/// The blocks of each level of a `.basis` file, from the largest.
fn basis_levels(file: &[u8]) -> Option<Vec<&[u8]>> {
    const SLICE_COUNT: usize = 14;
    const SLICE_TABLE: usize = 65;
    const SLICE_SIZE: usize = 23;
    const DATA_OFFSET: usize = 13;
    let number = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let level = |index: usize| {
        let entry = number(SLICE_TABLE)? + index * SLICE_SIZE + DATA_OFFSET;
        file.get(number(entry)?..)?.get(..number(entry + 4)?)
    };
    (0..number(SLICE_COUNT)? & 0xFF_FFFF).map(level).collect()
}

/// The Khronos data format descriptor of 4x4 UASTC blocks, with its length first.
fn descriptor(is_colour: bool, with_alpha: bool) -> [u32; 11] {
    const UASTC: u8 = 166;
    // BT.709 and sRGB, or no primaries and linear.
    let (primaries, transfer) = if is_colour { (1, 2) } else { (0, 1) };
    let channels = if with_alpha { 3 } else { 0 };
    let word = u32::from_le_bytes;
    let (version_and_size, model) = (word([2, 0, 40, 0]), word([UASTC, primaries, transfer, 0]));
    let (block_sides, block_bytes, sample) = (word([3, 3, 0, 0]), 16, word([0, 0, 127, channels]));
    [44, 0, version_and_size, model, block_sides, block_bytes, 0, sample, 0, 0, u32::MAX]
}

fn container(pixels: &Pixels, levels: &[&[u8]], descriptor: [u32; 11]) -> std::io::Result<Vec<u8>> {
    const ZSTANDARD: u32 = 2;
    let packed: Vec<Vec<u8>> =
        levels.iter().map(|level| zstd::bulk::compress(level, 9)).collect::<Result<_, _>>()?;
    let descriptor_at = LEVEL_TABLE + levels.len() * size_of::<[u64; 3]>();
    let (format, type_size, depth, layers, faces) = (0, 1, 0, 0, 1);
    let header = [
        format,
        type_size,
        pixels.width,
        pixels.height,
        depth,
        layers,
        faces,
        levels.len() as u32,
        ZSTANDARD,
    ];
    let mut file = MAGIC.to_vec();
    file.extend(bytemuck::bytes_of(&header));
    file.extend(bytemuck::bytes_of(&[descriptor_at as u32, descriptor[0]]));
    file.resize(LEVEL_TABLE, 0);
    // The table starts with the largest level, and the data with the smallest.
    let mut end = descriptor_at + size_of_val(&descriptor) + packed.iter().map(Vec::len).sum::<usize>();
    for (level, packed) in levels.iter().zip(&packed) {
        end -= packed.len();
        file.extend(bytemuck::bytes_of(&[end, packed.len(), level.len()].map(|number| number as u64)));
    }
    file.extend(bytemuck::bytes_of(&descriptor));
    file.extend(packed.iter().rev().flatten());
    Ok(file)
}
