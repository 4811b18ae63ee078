//! The GLB container: a header, a chunk of JSON, and a chunk of binary data.

use std::io::{self, Write};

use crate::ReadFault;

const MAGIC: &[u8; 4] = b"glTF";
const JSON: &[u8; 4] = b"JSON";
const BINARY: &[u8; 4] = b"BIN\0";
const HEADER: usize = 12;
const CHUNK_HEADER: usize = 8;

/// The JSON of a GLB or plain glTF file, and the binary chunk if there is one.
pub fn split(file: &[u8]) -> Result<(&[u8], Option<&[u8]>), ReadFault> {
    if !file.starts_with(MAGIC) {
        return Ok((file, None));
    }
    let cut_short = || ReadFault::malformed("the file", format_args!("is cut short at byte {}", file.len()));
    let word = |at: usize| file.get(at..).and_then(<[u8]>::first_chunk::<4>).ok_or_else(cut_short);
    let number = |at: usize| word(at).map(|&bytes| u32::from_le_bytes(bytes) as usize);
    let chunk = |at: usize| {
        let (length, kind) = (number(at)?, word(at + 4)?);
        Ok::<_, ReadFault>((kind, file[at + CHUNK_HEADER..].get(..length).ok_or_else(cut_short)?))
    };
    match number(4)? {
        2 => {}
        version => return Err(other_version(version)),
    }
    let (JSON, json) = chunk(HEADER)? else {
        return Err(ReadFault::malformed("the first chunk", "is not JSON"));
    };
    let next = HEADER + CHUNK_HEADER + json.len();
    let second = (next.next_multiple_of(4) < number(8)?).then(|| chunk(next)).transpose()?;
    Ok((json, second.filter(|&(kind, _)| kind == BINARY).map(|(_, data)| data)))
}

pub fn other_version(version: impl std::fmt::Display) -> ReadFault {
    ReadFault::Unsupported { what: format!("glTF version {version}"), remedy: "export the model as glTF 2.0" }
}

/// The size of a GLB file with this much JSON and binary data, if the format can hold it.
pub fn size(json: usize, binary: usize) -> Option<u32> {
    let binary = if binary == 0 { 0 } else { CHUNK_HEADER + binary };
    (HEADER + CHUNK_HEADER + json.next_multiple_of(4) + binary).try_into().ok()
}

/// Writes all of a GLB file up to its binary data, whose length must be a multiple of four.
pub fn write_start(out: &mut impl Write, size: u32, json: &[u8], binary: usize) -> io::Result<()> {
    let padded = json.len().next_multiple_of(4);
    let header = [*MAGIC, 2u32.to_le_bytes(), size.to_le_bytes(), (padded as u32).to_le_bytes(), *JSON];
    out.write_all(header.as_flattened())?;
    out.write_all(json)?;
    out.write_all(&b"   "[..padded - json.len()])?;
    if binary > 0 {
        out.write_all([(binary as u32).to_le_bytes(), *BINARY].as_flattened())?;
    }
    Ok(())
}
