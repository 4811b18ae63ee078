//! Decoding of `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use meshopt::ffi;

use super::schema::{Meshopt, MeshoptFilter as Filter, MeshoptMode as Mode};

/// The most that a byte can expand to: the vertex codec spends at least two bits on each byte of a
/// block of 256 vertices.
const BEST_RATIO: usize = 1024;

/// The bytes of a compressed buffer view, in words so that the filters find them aligned.
pub fn decode(layout: &Meshopt, encoded: &[u8]) -> Result<Vec<u32>, &'static str> {
    let &Meshopt { count, byte_stride: stride, mode, filter, .. } = layout;
    let sound = match (mode, filter) {
        (Mode::Attributes, Filter::None | Filter::Exponential) => {
            (4..=256).contains(&stride) && stride % 4 == 0
        }
        (Mode::Attributes, Filter::Octahedral | Filter::Color) => stride == 4 || stride == 8,
        (Mode::Attributes, Filter::Quaternion) => stride == 8,
        (Mode::Triangles, Filter::None) => (stride == 2 || stride == 4) && count % 3 == 0,
        (Mode::Indices, Filter::None) => stride == 2 || stride == 4,
        _ => false,
    };
    if !sound {
        return Err("has a stride, count or filter that its meshopt mode does not allow");
    }
    let length = count.checked_mul(stride).filter(|length| length / BEST_RATIO <= encoded.len());
    let mut words = vec![0u32; length.ok_or("promises more than its meshopt data can hold")?.div_ceil(4)];

    // The crate's safe functions need the stride at compile time.
    #[allow(unsafe_code)]
    // SAFETY: `words` is aligned and has room for `count * stride` bytes, which is all that a decoder
    // or filter writes. The decoders are made for untrusted data and stay within `encoded`. Their
    // preconditions on the stride and count were checked above.
    unsafe {
        let decode = match mode {
            Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => ffi::meshopt_decodeIndexSequence,
        };
        let target = words.as_mut_ptr().cast();
        if decode(target, count, stride, encoded.as_ptr(), encoded.len()) != 0 {
            return Err("has damaged meshopt data");
        }
        match filter {
            Filter::None => {}
            Filter::Octahedral => ffi::meshopt_decodeFilterOct(target, count, stride),
            Filter::Quaternion => ffi::meshopt_decodeFilterQuat(target, count, stride),
            Filter::Exponential => ffi::meshopt_decodeFilterExp(target, count, stride),
            Filter::Color => ffi::meshopt_decodeFilterColor(target, count, stride),
        }
    }
    Ok(words)
}
