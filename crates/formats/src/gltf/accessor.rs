//! Typed reading of accessors: interleaved, sparse or quantised.

use std::borrow::Cow;

use bytemuck::{Pod, pod_read_unaligned};
use rayon::prelude::*;

use super::buffers::Data;
use super::lookup;
use super::schema::{Component, SHAPES, SparsePart};
use crate::ReadFault;

/// The fewest elements worth handing to another thread.
const GRAIN: usize = 1 << 15;

/// An accessor's elements, all of which are known to lie within `bytes`.
pub struct Elements<'a> {
    /// The accessor, for messages.
    pub index: usize,
    pub bytes: Cow<'a, [u8]>,
    pub stride: usize,
    pub count: usize,
    /// Components in each element.
    pub width: usize,
    pub component: Component,
    pub normalized: bool,
}

impl Data<'_> {
    /// An accessor. One without a buffer view is all zeros, and may have as many as `expected`
    /// elements even if the file is too small to vouch for them.
    pub fn elements(&self, index: usize, expected: usize) -> Result<Elements<'_>, ReadFault> {
        let accessor = lookup(&self.document.accessors, "accessor", index)?;
        let (count, component, normalized) = (accessor.count, accessor.component_type, accessor.normalized);
        let shape = SHAPES.into_iter().find(|&(name, _)| name == accessor.shape);
        let (_, width) =
            shape.ok_or_else(|| fault(index, format_args!("has the type `{}`", accessor.shape)))?;
        let size = width * component.size();
        let too_many = || fault(index, format_args!("promises {count} elements, more than the file holds"));
        let (bytes, stride) = match accessor.buffer_view {
            Some(view) => {
                let bytes = self.view(view)?;
                let stride = self.document.buffer_views[view].byte_stride.max(size);
                (span(bytes, accessor.byte_offset, count, stride, size).ok_or_else(too_many)?.into(), stride)
            }
            None if count <= expected || count <= self.byte_count() => (vec![0; count * size].into(), size),
            None => return Err(too_many()),
        };
        let mut elements = Elements { index, bytes, stride, count, width, component, normalized };

        if let Some(sparse) = &accessor.sparse {
            let part = |part: &SparsePart, size: usize| {
                let bytes = span(self.view(part.buffer_view)?, part.byte_offset, sparse.count, size, size);
                bytes.ok_or_else(|| fault(index, "promises more sparse values than the file holds"))
            };
            let component = sparse.indices.component_type.unwrap_or(Component::U32);
            let (bytes, count) = (part(&sparse.indices, component.size())?.into(), sparse.count);
            let places = Elements { bytes, count, stride: component.size(), width: 1, component, ..elements };
            for (place, value) in places.indices()?.into_iter().zip(part(&sparse.values, size)?.chunks(size))
            {
                if place as usize >= elements.count {
                    return Err(fault(
                        index,
                        format_args!("has a sparse value for element {place}, past its end"),
                    ));
                }
                elements.bytes.to_mut()[place as usize * stride..][..size].copy_from_slice(value);
            }
        }
        Ok(elements)
    }
}

fn fault(accessor: usize, cause: impl ToString) -> ReadFault {
    ReadFault::malformed(format_args!("accessor {accessor}"), cause)
}

/// The bytes of `count` elements, if they are all there.
fn span(bytes: &[u8], offset: usize, count: usize, stride: usize, size: usize) -> Option<&[u8]> {
    // Optimisers leave empty accessors behind, with offsets that point nowhere.
    let Some(last) = count.checked_sub(1) else { return Some(&[]) };
    bytes.get(offset..)?.get(..last.checked_mul(stride)?.checked_add(size)?)
}

impl Elements<'_> {
    /// Fails unless there are `count` elements.
    pub fn counting(self, count: usize) -> Result<Self, ReadFault> {
        if self.count != count {
            return Err(fault(
                self.index,
                format_args!("has {} elements where {count} are needed", self.count),
            ));
        }
        Ok(self)
    }

    /// The elements as vertex indices.
    pub fn indices(&self) -> Result<Vec<u32>, ReadFault> {
        match (self.width, self.component) {
            (1, Component::U8) => Ok(self.gather(None, |[index]: [u8; 1]| index.into())),
            (1, Component::U16) => Ok(self.gather(None, |[index]: [u16; 1]| index.into())),
            (1, Component::U32) => Ok(self.gather(None, |[index]: [u32; 1]| index)),
            _ => Err(fault(self.index, "is used for indices, but does not hold unsigned integers")),
        }
    }

    /// The `chosen` elements, or all of them, as `N` numbers each.
    pub fn read<const N: usize, T: Send>(
        &self,
        chosen: Option<&[u32]>,
        make: impl Fn([f32; N]) -> T + Sync,
    ) -> Result<Vec<T>, ReadFault> {
        if self.width != N {
            return Err(fault(
                self.index,
                format_args!("has {} components where {N} are needed", self.width),
            ));
        }
        let normalized = self.normalized;
        let scale = |value: f32, full: f32| if normalized { (value / full).max(-1.0) } else { value };
        Ok(match self.component {
            Component::F32 => self.gather(chosen, make),
            Component::U32 => self.gather(chosen, |raw: [u32; N]| make(raw.map(|x| x as f32))),
            Component::I8 => self.gather(chosen, |raw: [i8; N]| make(raw.map(|x| scale(x.into(), 127.0)))),
            Component::U8 => self.gather(chosen, |raw: [u8; N]| make(raw.map(|x| scale(x.into(), 255.0)))),
            Component::I16 => {
                self.gather(chosen, |raw: [i16; N]| make(raw.map(|x| scale(x.into(), 32767.0))))
            }
            Component::U16 => {
                self.gather(chosen, |raw: [u16; N]| make(raw.map(|x| scale(x.into(), 65535.0))))
            }
        })
    }

    fn gather<C: Pod, const N: usize, T: Send>(
        &self,
        chosen: Option<&[u32]>,
        make: impl Fn([C; N]) -> T + Sync,
    ) -> Vec<T> {
        let (bytes, stride) = (&self.bytes[..], self.stride);
        let element = |index: usize| {
            let bytes = &bytes[index * stride..][..N * size_of::<C>()];
            make(std::array::from_fn(|i| pod_read_unaligned(&bytes[i * size_of::<C>()..][..size_of::<C>()])))
        };
        match chosen {
            Some(chosen) => {
                chosen.par_iter().with_min_len(GRAIN).map(|&index| element(index as usize)).collect()
            }
            None => (0..self.count).into_par_iter().with_min_len(GRAIN).map(element).collect(),
        }
    }
}
