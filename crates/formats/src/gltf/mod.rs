//! glTF 2.0, as JSON and as GLB.

mod accessor;
mod buffers;
mod compress;
mod container;
mod draco;
mod json;
mod material_fields;
mod meshopt;
mod read;
mod read_material;
mod read_mesh;
mod schema;
mod write;
mod write_buffer;
mod write_material;
mod write_mesh;
mod write_nodes;

pub(crate) use read::read;
pub(crate) use write::write;

use crate::ReadFault;

/// The item that an index in the file refers to.
fn lookup<'a, T>(items: &'a [T], kind: &str, index: usize) -> Result<&'a T, ReadFault> {
    items.get(index).ok_or_else(|| {
        ReadFault::malformed(
            format_args!("{kind} {index}"),
            format_args!("is used, but there are {}", items.len()),
        )
    })
}
