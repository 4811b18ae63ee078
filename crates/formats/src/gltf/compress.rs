//! Quantisation and `EXT_meshopt_compression`.
//!
//! Positions and UVs are snapped to a grid whose step is a power of two and travel through the
//! exponential filter, so they arrive as plain floats. No node or texture then needs a transform to
//! undo the quantisation, and points that were equal stay equal, across primitives too.

use glam::Vec4;

use super::schema::{Component, MeshoptFilter, MeshoptMode};
use super::write_buffer::{Packed, Stream, Usage};

/// The grid has at least two to this power steps along a mesh, or across a texture.
const GRID_BITS: i32 = 14;

/// Bits in each octahedral coordinate of a normal or tangent: about a degree.
const DIRECTION_BITS: i32 = 8;

/// The exponent of the grid's step for a quantity that spans `extent`.
pub fn grid_exponent(extent: f32) -> i32 {
    (extent.log2().floor().clamp(-80.0, 80.0) as i32) - GRID_BITS
}

impl Stream<'_> {
    /// Floats, snapped to multiples of two to the `exponent`.
    pub fn on_grid(self, exponent: i32) -> Self {
        const LARGEST: f32 = ((1 << 23) - 1) as f32;
        let step = 2f32.powi(exponent);
        // A value whose steps overflow is on the grid already.
        let snap =
            |value: f32| Some((value / step).round() * step).filter(|it| it.is_finite()).unwrap_or(value);
        let steps: Vec<f32> = self.floats_iter().map(|value| (value / step).round()).collect();
        let range = self.range.clone().map(|range| range.map(|end| end.into_iter().map(snap).collect()));
        // Far from zero the mantissa cannot count the steps, and the floats are kept.
        if steps.iter().any(|steps| steps.abs() > LARGEST) {
            let snapped: Vec<u8> = self.floats_iter().flat_map(|value| snap(value).to_le_bytes()).collect();
            return Self { bytes: snapped.into(), range, ..self };
        }
        let word = |&steps: &f32| (exponent << 24 | (steps as i32 & 0xFF_FFFF)).to_le_bytes();
        Self {
            bytes: steps.iter().flat_map(word).collect(),
            range,
            filter: MeshoptFilter::Exponential,
            ..self
        }
    }

    /// Unit normals or tangents, as octahedral coordinates.
    pub fn into_directions(self) -> Self {
        let numbers: Vec<f32> = self.floats_iter().collect();
        let padded = |xyzw: &[f32]| [xyzw[0], xyzw[1], xyzw[2], xyzw.get(3).copied().unwrap_or(0.0)];
        let directions: Vec<[f32; 4]> = numbers.chunks(self.width).map(padded).collect();
        let encoded = meshopt::encode_filter_oct::<i8>(&directions, DIRECTION_BITS);
        let stream = Stream::new(encoded, Component::I8, self.usage);
        Self { width: self.width, normalized: true, filter: MeshoptFilter::Octahedral, ..stream }
    }

    fn floats_iter(&self) -> impl Iterator<Item = f32> {
        self.bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
    }

    /// Compresses the bytes, without loss. A stream that the codec refuses stays as it is.
    pub fn pack(&mut self) {
        let indices = || -> Vec<u32> {
            match self.component {
                Component::U16 => {
                    self.bytes.as_chunks().0.iter().map(|&i| u16::from_le_bytes(i).into()).collect()
                }
                _ => self.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            }
        };
        let any_vertex_count = u32::MAX as usize;
        let (mode, bytes) = match self.usage {
            Usage::TriangleIndices => {
                (MeshoptMode::Triangles, meshopt::encode_index_buffer(&indices(), any_vertex_count))
            }
            Usage::OtherIndices => {
                (MeshoptMode::Indices, meshopt::encode_index_sequence(&indices(), any_vertex_count))
            }
            Usage::Vertices | Usage::Other => match self.stride() {
                4 => (MeshoptMode::Attributes, pack_rows::<4>(&self.bytes)),
                8 => (MeshoptMode::Attributes, pack_rows::<8>(&self.bytes)),
                12 => (MeshoptMode::Attributes, pack_rows::<12>(&self.bytes)),
                16 => (MeshoptMode::Attributes, pack_rows::<16>(&self.bytes)),
                _ => return,
            },
        };
        self.packed = bytes.ok().map(|bytes| Packed { mode, bytes });
    }
}

fn pack_rows<const N: usize>(bytes: &[u8]) -> meshopt::Result<Vec<u8>> {
    // The `EXT_` extension, which engines load, knows only the first version of the codec.
    meshopt::encode_vertex_buffer_level(bytes.as_chunks::<N>().0, 2, Some(0))
}

/// Colours at ten bits, which linear light needs in the dark.
pub fn quantised_colours(colours: &[Vec4]) -> Stream<'static> {
    let widen = |channel: f32| ((channel * 1023.0).round() * (65535.0 / 1023.0)).round() as u16;
    let colours: Vec<[u16; 4]> = colours.iter().map(|colour| colour.to_array().map(widen)).collect();
    Stream { normalized: true, ..Stream::new(colours, Component::U16, Usage::Vertices) }
}
