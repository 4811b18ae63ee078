//! JPEG encoding on all threads.
//!
//! A restart marker resets all that a decoder carries along (ITU-T T.81, E.1.4), so bands of rows that are encoded
//! alone, with the standard tables, join into one scan.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use meshkiln_scene::Pixels;
use rayon::prelude::*;

/// Rows in a band: whole blocks, and at most 65,535 of those at any width.
const BAND: usize = 56;

const BASELINE_FRAME: u8 = 0xc0;
const FIRST_RESTART: u8 = 0xd0;
const START_OF_SCAN: u8 = 0xda;
const END: [u8; 2] = [0xff, 0xd9];

pub(crate) fn encode(pixels: &Pixels, quality: u8) -> Result<Vec<u8>, String> {
    let side = |side: u32| u16::try_from(side).map_err(|_| "it is too large for JPEG");
    let (width, height) = (side(pixels.width)?, side(pixels.height)?);
    let encode_band = |rows: &[[u8; 4]]| {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, quality);
        // Halving the chroma would blur colour across the borders of charts, and roughness into metalness.
        encoder.set_sampling_factor(SamplingFactor::F_1_1);
        encoder.set_restart_interval(width.div_ceil(8) * (BAND / 8) as u16);
        let own_height = (rows.len() / usize::from(width)) as u16;
        encoder
            .encode(rows.as_flattened(), width, own_height, ColorType::Rgba)
            .map_err(|error| error.to_string())?;
        Ok(file)
    };
    let bands: Vec<Vec<u8>> = pixels
        .rgba
        .par_chunks(usize::from(width.max(1)) * BAND)
        .map(encode_band)
        .collect::<Result<_, String>>()?;

    let first = bands.first().ok_or("it has no pixels")?;
    let scan = segment(first, START_OF_SCAN).end;
    let mut file = first[..scan].to_vec();
    file[segment(first, BASELINE_FRAME).start + 5..][..2].copy_from_slice(&height.to_be_bytes());
    for (index, band) in bands.iter().enumerate() {
        file.extend(&band[scan..band.len() - END.len()]);
        file.extend(if index + 1 == bands.len() { END } else { [0xff, FIRST_RESTART + (index % 8) as u8] });
    }
    Ok(file)
}

/// The bytes of the header's segment with this marker.
fn segment(file: &[u8], marker: u8) -> std::ops::Range<usize> {
    let mut found = 0..2;
    while file[found.start + 1] != marker {
        let length = u16::from_be_bytes([file[found.end + 2], file[found.end + 3]]);
        found = found.end..found.end + 2 + usize::from(length);
    }
    found
}
