//! The binary side of a document: one buffer view for each accessor or image.

use std::borrow::Cow;
use std::io::{self, Write};

use bytemuck::Pod;
use serde_json::{Value, json};

use super::schema::{Component, MeshoptFilter, MeshoptMode, SHAPES};

pub const MESHOPT: &str = "EXT_meshopt_compression";

/// What an accessor is for, which decides its view's target and its codec.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Vertices,
    TriangleIndices,
    OtherIndices,
    /// Keyframes, matrices and instances.
    Other,
}

/// The contents of one accessor.
pub struct Stream<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub count: usize,
    /// Components in each element, not counting padding.
    pub width: usize,
    pub component: Component,
    pub normalized: bool,
    pub usage: Usage,
    /// The least and greatest of each component, where the specification wants them.
    pub range: Option<[Vec<f32>; 2]>,
    /// What a reader must do to the bytes once it has decompressed them.
    pub filter: MeshoptFilter,
    pub packed: Option<Packed>,
}

/// A stream's bytes, compressed.
pub struct Packed {
    pub mode: MeshoptMode,
    pub bytes: Vec<u8>,
}

impl<'a> Stream<'a> {
    /// One element for each value, as it lies in memory.
    pub fn new<T: Pod>(values: impl Into<Cow<'a, [T]>>, component: Component, usage: Usage) -> Self {
        let values = values.into();
        let (count, width) = (values.len(), size_of::<T>() / component.size());
        let bytes = match values {
            Cow::Borrowed(values) => Cow::Borrowed(bytemuck::cast_slice(values)),
            Cow::Owned(values) => Cow::Owned(bytemuck::cast_slice(&values).to_vec()),
        };
        Self {
            bytes,
            count,
            width,
            component,
            normalized: false,
            usage,
            range: None,
            filter: MeshoptFilter::None,
            packed: None,
        }
    }

    pub fn floats<T: Pod>(values: impl Into<Cow<'a, [T]>>, usage: Usage) -> Self {
        Self::new(values, Component::F32, usage)
    }

    pub fn stride(&self) -> usize {
        self.bytes.len() / self.count
    }
}

/// Accessors, views and their bytes.
#[derive(Default)]
pub struct Buffer<'a> {
    pub accessors: Vec<Value>,
    pub views: Vec<Value>,
    pieces: Vec<Cow<'a, [u8]>>,
    /// A multiple of four.
    pub length: usize,
    /// Whether to compress the accessors.
    pub compress: bool,
    /// The length of the second buffer, which exists only in the memory of whoever decompresses.
    pub unpacked_length: usize,
}

impl<'a> Buffer<'a> {
    pub fn new(compress: bool) -> Self {
        Self { compress, ..Self::default() }
    }

    /// Adds a view of `bytes`, and returns its index.
    pub fn view(&mut self, bytes: Cow<'a, [u8]>) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.length, "byteLength": bytes.len() }));
        self.length += bytes.len().next_multiple_of(4);
        self.pieces.push(bytes);
        self.views.len() - 1
    }

    /// Adds an accessor, and returns its index.
    pub fn accessor(&mut self, mut stream: Stream<'a>) -> usize {
        if self.compress && stream.packed.is_none() {
            stream.pack();
        }
        let (stride, length) = (stream.stride(), stream.bytes.len());
        let view = match stream.packed {
            None => self.view(stream.bytes),
            Some(Packed { mode, bytes }) => {
                let view = self.view(bytes.into());
                let mut layout = self.views[view].take();
                (layout["byteStride"], layout["count"]) = (stride.into(), stream.count.into());
                layout["mode"] = json!(mode);
                layout["filter"] = json!(Some(stream.filter).filter(|&filter| filter != MeshoptFilter::None));
                self.views[view] =
                    json!({ "buffer": 1, "byteOffset": self.unpacked_length, "byteLength": length });
                self.views[view]["extensions"][MESHOPT] = layout;
                self.unpacked_length += length.next_multiple_of(4);
                view
            }
        };
        match stream.usage {
            Usage::Vertices => {
                self.views[view]["target"] = 34962.into();
                self.views[view]["byteStride"] = stride.into();
            }
            Usage::TriangleIndices | Usage::OtherIndices => self.views[view]["target"] = 34963.into(),
            Usage::Other => {}
        }
        let [min, max] = stream.range.unwrap_or_default();
        self.accessors.push(json!({
            "bufferView": view,
            "componentType": stream.component as u32,
            "normalized": stream.normalized.then_some(true),
            "count": stream.count,
            "type": SHAPES.into_iter().find(|&(_, width)| width == stream.width).map(|(name, _)| name),
            "min": min,
            "max": max,
        }));
        self.accessors.len() - 1
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.pieces.iter().try_for_each(|piece| {
            out.write_all(piece)?;
            out.write_all(&[0; 3][..piece.len().next_multiple_of(4) - piece.len()])
        })
    }
}
