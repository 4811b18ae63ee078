//! Fast PNG encoding.
//!
//! On baked 2048x2048 maps, choosing a filter for each row and then deflating at level 2 gives files
//! a tenth smaller than Blender's. The `png` crate's fast mode is quicker but up to 15% larger than
//! Blender's, and it has one thread, so rows are filtered and deflated here and it only frames the chunks.

use flate2::{Compress, CompressError, Compression, FlushCompress};
use meshkiln_scene::Pixels;
use rayon::prelude::*;

/// Rows that one thread filters at a time.
const BAND: usize = 64;
/// Bytes that one thread deflates at a time.
const BLOCK: usize = 1 << 18;
/// Deflate with a window of 32 KiB, at a fast level.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];

pub(crate) fn encode(pixels: &Pixels, with_alpha: bool) -> Result<Vec<u8>, String> {
    let compressed = compress(pixels, with_alpha)?;
    frame([pixels.width, pixels.height], with_alpha, |writer| {
        writer.write_chunk(png::chunk::IDAT, &compressed)
    })
}

/// The contents of a picture's data chunk.
pub(super) fn compress(pixels: &Pixels, with_alpha: bool) -> Result<Vec<u8>, String> {
    let filtered = if with_alpha { filter::<4>(pixels) } else { filter::<3>(pixels) };
    zlib(&filtered, 2).map_err(|error| error.to_string())
}

/// Rows that start with their filter's number, compressed at one of zlib's levels. Blocks of them are deflated side
/// by side, each ending on a whole byte.
pub(crate) fn zlib(rows: &[u8], level: u32) -> Result<Vec<u8>, CompressError> {
    let last = rows.len().div_ceil(BLOCK).saturating_sub(1);
    let deflate = |index: usize| {
        let block = &rows[index * BLOCK..rows.len().min((index + 1) * BLOCK)];
        // No code of deflate's is longer than two bytes for one.
        let mut bytes = Vec::with_capacity(2 * block.len() + 64);
        let flush = if index == last { FlushCompress::Finish } else { FlushCompress::Sync };
        Compress::new(Compression::new(level), false).compress_vec(block, &mut bytes, flush)?;
        Ok(bytes)
    };
    let (blocks, checksum): (Result<Vec<_>, CompressError>, _) =
        rayon::join(|| (0..last + 1).into_par_iter().map(deflate).collect(), || simd_adler32::adler32(&rows));
    let mut parts = blocks?;
    parts.insert(0, ZLIB_HEADER.into());
    parts.push(checksum.to_be_bytes().into());
    Ok(parts.concat())
}

/// A file with the header for this size, and the chunks that `write` adds.
pub(super) fn frame(
    [width, height]: [u32; 2],
    with_alpha: bool,
    write: impl FnOnce(&mut png::Writer<&mut Vec<u8>>) -> Result<(), png::EncodingError>,
) -> Result<Vec<u8>, String> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(if with_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.write_header().and_then(|mut writer| write(&mut writer)).map_err(|error| error.to_string())?;
    Ok(file)
}

/// Each row of `N` channels as the number of its filter, then its differences from that prediction.
fn filter<const N: usize>(pixels: &Pixels) -> Vec<u8> {
    let width = pixels.width as usize;
    let length = width * N;
    // Rows start with a black pixel, which stands for what lies left of the picture.
    let load = |row: &mut [u8], y: usize| {
        for (to, from) in row[N..].as_chunks_mut::<N>().0.iter_mut().zip(&pixels.rgba[y * width..]) {
            to.copy_from_slice(&from[..N]);
        }
    };
    let mut filtered = vec![0; (length + 1) * pixels.height as usize];
    filtered.par_chunks_mut((length + 1) * BAND).enumerate().for_each(|(band, lines)| {
        let (mut above, mut row, mut trial) = (vec![0; N + length], vec![0; N + length], vec![0; length]);
        if band > 0 {
            load(&mut above, band * BAND - 1);
        }
        for (y, line) in (band * BAND..).zip(lines.chunks_mut(length + 1)) {
            load(&mut row, y);
            let mut least = u32::MAX;
            let mut offer = |filter: u8, differences: &[u8]| {
                let cost = differences.iter().map(|&byte| u32::from(byte.min(byte.wrapping_neg()))).sum();
                if cost < least {
                    (least, line[0]) = (cost, filter);
                    line[1..].copy_from_slice(differences);
                }
            };
            offer(1, subtract::<N>(&mut trial, &row, &above, |left, _, _| left));
            offer(2, subtract::<N>(&mut trial, &row, &above, |_, up, _| up));
            offer(4, subtract::<N>(&mut trial, &row, &above, paeth));
            std::mem::swap(&mut above, &mut row);
        }
    });
    filtered
}

fn subtract<'a, const N: usize>(
    differences: &'a mut [u8],
    row: &[u8],
    above: &[u8],
    predict: impl Fn(u8, u8, u8) -> u8,
) -> &'a [u8] {
    let neighbours = row.iter().zip(&above[N..]).zip(above);
    for ((difference, value), ((&left, &up), &corner)) in
        differences.iter_mut().zip(&row[N..]).zip(neighbours)
    {
        *difference = value.wrapping_sub(predict(left, up, corner));
    }
    differences
}

/// Whichever neighbour is nearest to `left + up - corner`.
#[inline]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (across, down) = (i16::from(up) - i16::from(corner), i16::from(left) - i16::from(corner));
    let (to_left, to_up, to_corner) = (across.abs(), down.abs(), (across + down).abs());
    if to_left <= to_up && to_left <= to_corner {
        left
    } else if to_up <= to_corner {
        up
    } else {
        corner
    }
}
