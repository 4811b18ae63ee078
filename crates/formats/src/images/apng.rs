//! The chunks of an animated PNG that loops for ever, around frames that are already compressed.

use std::io::Write;

use png::{EncodingError, Writer, chunk};

/// A rectangle of pixels that replace those of the frame before.
pub(crate) struct Frame<D> {
    pub size: [u32; 2],
    pub corner: [u32; 2],
    /// Seconds, as a numerator and a denominator.
    pub delay: [u16; 2],
    pub data: D,
}

pub(crate) fn write_frames(
    writer: &mut Writer<impl Write>,
    frames: &[Frame<impl AsRef<[u8]>>],
) -> Result<(), EncodingError> {
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    writer.write_chunk(chunk::acTL, &words(&[frames.len() as u32, 0]))?;
    for (index, frame) in (0u32..).zip(frames) {
        let ([width, height], [x, y], data) = (frame.size, frame.corner, frame.data.as_ref());
        let delay = u32::from(frame.delay[0]) << 16 | u32::from(frame.delay[1]);
        let control = words(&[(2 * index).saturating_sub(1), width, height, x, y, delay]);
        writer.write_chunk(chunk::fcTL, &[&control[..], &[0, 0]].concat())?;
        match index {
            0 => writer.write_chunk(chunk::IDAT, data)?,
            _ => writer.write_chunk(chunk::fdAT, &[&words(&[2 * index])[..], data].concat())?,
        }
    }
    Ok(())
}
