//! The `.svo` file, whose layout `docs/svo.md` gives: a header, a directory of chunks, and their streams.

mod codec;
mod read;
mod write;

use bytemuck::{Pod, Zeroable};
use meshkiln_voxel::Streams;
pub use read::{Selection, SvoFile};
pub use write::Precision;
pub(super) use write::write;

const MAGIC: [u8; 8] = *b"\x89SVO64\r\n";
const VERSION: u32 = 1;

/// The start of a file.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Head {
    magic: [u8; 8],
    version: u32,
    /// Of all that follows it, up to the end of the directory.
    checksum: u32,
    origin: [f64; 3],
    pitch: f64,
    size: [u32; 3],
    materials: u32,
    chunks: u32,
    /// Bits 0 to 2 for the streams of materials, colours and normals, and bit 3 if anything is filled.
    flags: u8,
    colour_step: u8,
    normal_step: u8,
    root_colour: [u8; 3],
    root_normal: [u8; 2],
    root_material: u16,
    reserved: [u8; 2],
}

/// Where the checksummed part of the head starts.
const CHECKED: usize = 16;
const IS_FILLED: u8 = 8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PaletteEntry {
    colour: [u8; 3],
    reserved: u8,
    finish: [f32; 5],
}

/// A chunk's line of the directory. The streams of all chunks follow the directory, in its order.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
struct Entry {
    level: u16,
    corner: [u16; 3],
    masks: u32,
    cells: u32,
    /// For the masks, materials, colours and normals: the number of bytes, and their checksum.
    streams: [[u32; 2]; 4],
}

fn flags(streams: Streams) -> u8 {
    u8::from(streams.materials) | u8::from(streams.colours) << 1 | u8::from(streams.normals) << 2
}

fn streams(flags: u8) -> Streams {
    Streams { materials: flags & 1 != 0, colours: flags & 2 != 0, normals: flags & 4 != 0 }
}
