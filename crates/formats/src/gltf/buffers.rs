//! The bytes behind a document's buffer views.

use std::borrow::Cow;
use std::fs;

use base64::Engine;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::schema::{Document, View};
use super::{lookup, meshopt};
use crate::ReadFault;
use crate::assets::Assets;

/// What a `uri` stands for.
pub enum Uri<'a> {
    /// The base64 text of a data URI.
    Data(&'a str),
    /// A reference to a file.
    File(Cow<'a, str>),
}

impl<'a> Uri<'a> {
    pub fn parse(uri: &'a str) -> Self {
        match uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            Some((_, text)) => Self::Data(text),
            None => Self::File(percent_decode_str(uri).decode_utf8_lossy()),
        }
    }
}

pub fn decode_base64(text: &str, place: impl ToString) -> Result<Vec<u8>, ReadFault> {
    let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
    let cause = |error| ReadFault::malformed(place, format_args!("is not valid base64 ({error})"));
    engine.decode(text.trim_end_matches('=')).map_err(cause)
}

/// A document with its binary data.
pub struct Data<'a> {
    pub document: &'a Document,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each view, its decoded bytes if it is compressed.
    unpacked: Vec<Option<Vec<u32>>>,
}

impl<'a> Data<'a> {
    pub fn load(
        document: &'a Document,
        chunk: Option<&'a [u8]>,
        assets: &mut Assets,
    ) -> Result<Self, ReadFault> {
        let mut buffers = Vec::new();
        for (index, buffer) in document.buffers.iter().enumerate() {
            // A buffer that only compressed views name is a fallback, and need not exist.
            let needed = document.buffer_views.iter().any(|view| stored_at(view).0 == index);
            buffers.push(match buffer.uri.as_deref().filter(|_| needed).map(Uri::parse) {
                Some(Uri::Data(text)) => decode_base64(text, format_args!("buffer {index}"))?.into(),
                Some(Uri::File(reference)) => fs::read(assets.buffer(&reference)?)?.into(),
                None => chunk.filter(|_| index == 0).unwrap_or_default().into(),
            });
        }
        let mut data = Self { document, buffers, unpacked: Vec::new() };
        let unpack = |(index, view): (usize, &View)| {
            let Some(layout) = &view.extensions.meshopt else { return Ok(None) };
            let decoded = meshopt::decode(layout, data.stored(index)?);
            decoded
                .map(Some)
                .map_err(|cause| ReadFault::malformed(format_args!("buffer view {index}"), cause))
        };
        let unpacked: Vec<_> = document.buffer_views.par_iter().enumerate().map(unpack).collect();
        data.unpacked = unpacked.into_iter().collect::<Result<_, _>>()?;
        Ok(data)
    }

    /// The bytes of a buffer view.
    pub fn view(&self, index: usize) -> Result<&[u8], ReadFault> {
        match lookup(&self.unpacked, "buffer view", index)? {
            Some(words) => Ok(bytemuck::cast_slice(words)),
            None => self.stored(index),
        }
    }

    /// How much data there is in all, which bounds the counts that no buffer view bounds.
    pub fn byte_count(&self) -> usize {
        let unpacked = self.unpacked.iter().flatten().map(|words| words.len() * 4);
        self.buffers.iter().map(|buffer| buffer.len()).chain(unpacked).sum()
    }

    fn stored(&self, index: usize) -> Result<&[u8], ReadFault> {
        let (number, offset, length) = stored_at(&self.document.buffer_views[index]);
        let buffer = lookup(&self.buffers, "buffer", number)?;
        buffer.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            let cause =
                format!("wants {length} bytes from byte {offset}, but buffer {number} has {}", buffer.len());
            ReadFault::malformed(format_args!("buffer view {index}"), cause)
        })
    }
}

/// The buffer, offset and length of a view's bytes as they lie in the file.
fn stored_at(view: &View) -> (usize, usize, usize) {
    match &view.extensions.meshopt {
        Some(packed) => (packed.buffer, packed.byte_offset, packed.byte_length),
        None => (view.buffer, view.byte_offset, view.byte_length),
    }
}
