//! Decoding of `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecoderBuffer, MeshDecoder};

use super::accessor::Elements;
use super::buffers::Data;
use super::lookup;
use super::schema::{Component, Draco};
use crate::ReadFault;

/// One primitive's decoded Draco stream.
pub struct DracoMesh<'a> {
    layout: &'a Draco,
    mesh: draco_core::Mesh,
}

impl<'a> DracoMesh<'a> {
    pub fn decode(layout: &'a Draco, data: &Data) -> Result<Self, ReadFault> {
        let mut mesh = draco_core::Mesh::new();
        let mut stream = DecoderBuffer::new(data.view(layout.buffer_view)?);
        MeshDecoder::new().decode(&mut stream, &mut mesh).map_err(|error| damaged(layout, error))?;
        Ok(Self { layout, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The attribute that takes the place of `accessor`, if the stream has it.
    pub fn elements(
        &self,
        name: &str,
        accessor: usize,
        data: &Data,
    ) -> Result<Option<Elements<'static>>, ReadFault> {
        let Some(&id) = self.layout.attributes.get(name) else { return Ok(None) };
        let missing = || damaged(self.layout, format_args!("{name} is missing"));
        let attribute = self.mesh.attribute_by_unique_id(id).ok_or_else(missing)?;
        let (count, width) = (self.mesh.num_points(), usize::from(attribute.num_components()));
        let mut values = attribute.read_f32s(count, width);
        let full = match attribute.data_type() {
            DataType::Int8 => Some(127.0),
            DataType::Uint8 => Some(255.0),
            DataType::Int16 => Some(32767.0),
            DataType::Uint16 => Some(65535.0),
            _ => None,
        };
        if let (Some(full), true) = (full, lookup(&data.document.accessors, "accessor", accessor)?.normalized)
        {
            values.iter_mut().for_each(|value| *value = (*value / full).max(-1.0));
        }
        let bytes = bytemuck::cast_slice(&values).to_vec().into();
        let (stride, component) = (width * size_of::<f32>(), Component::F32);
        Ok(Some(Elements { index: accessor, bytes, stride, count, width, component, normalized: false }))
    }
}

fn damaged(layout: &Draco, cause: impl std::fmt::Display) -> ReadFault {
    let place = format_args!("buffer view {}", layout.buffer_view);
    ReadFault::malformed(place, format_args!("has damaged Draco data ({cause})"))
}
