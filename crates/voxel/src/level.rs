//! The flat arrays of one level.

use crate::{Normal, Streams, Voxel};

/// Cells of one size, in Morton order. Each array has a value for every cell, or is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// Which children each cell has; zero for one that is filled throughout. Voxels have no masks.
    pub masks: Vec<u64>,
    /// Indices into the palette.
    pub materials: Vec<u16>,
    /// sRGB colours.
    pub colours: Vec<[u8; 3]>,
    /// The codes of [`Normal`]s.
    pub normals: Vec<[u8; 2]>,
}

fn ends_alike<T: PartialEq>(values: &[T]) -> bool {
    values[values.len().saturating_sub(64)..].windows(2).all(|pair| pair[0] == pair[1])
}

fn drop_last<T>(values: &mut Vec<T>) {
    values.truncate(values.len().saturating_sub(64));
}

/// Moves one array of each of `parts` to the end of `into`.
fn gather<T>(into: &mut Vec<T>, parts: &mut [Level], array: fn(&mut Level) -> &mut Vec<T>) {
    into.reserve(parts.iter_mut().map(|part| array(part).len()).sum());
    parts.iter_mut().for_each(|part| into.extend(std::mem::take(array(part))));
}

impl Level {
    /// The attributes of a cell, with zeros for those that are not kept.
    #[inline]
    pub fn voxel(&self, index: usize) -> Voxel {
        Voxel {
            material: self.materials.get(index).copied().unwrap_or_default(),
            colour: self.colours.get(index).copied().unwrap_or_default(),
            normal: Normal(self.normals.get(index).copied().unwrap_or_default()),
        }
    }

    /// Adds a cell's attributes.
    #[inline]
    pub fn push(&mut self, voxel: Voxel, streams: Streams) {
        if streams.materials {
            self.materials.push(voxel.material);
        }
        if streams.colours {
            self.colours.push(voxel.colour);
        }
        if streams.normals {
            self.normals.push(voxel.normal.0);
        }
    }

    /// The attributes of the last `count` cells.
    #[inline]
    pub(crate) fn last_voxels(&self, count: usize) -> impl Iterator<Item = Voxel> + Clone {
        let end = self.materials.len().max(self.colours.len()).max(self.normals.len());
        (end.saturating_sub(count)..end).map(|index| self.voxel(index))
    }

    /// Removes the last 64 cells if they are filled and alike, and says whether it did.
    #[inline]
    pub(crate) fn collapse(&mut self) -> bool {
        let are_filled = ends_alike(&self.masks) && self.masks.last().is_none_or(|&mask| mask == 0);
        let collapses = are_filled
            && ends_alike(&self.materials)
            && ends_alike(&self.colours)
            && ends_alike(&self.normals);
        if collapses {
            drop_last(&mut self.masks);
            drop_last(&mut self.materials);
            drop_last(&mut self.colours);
            drop_last(&mut self.normals);
        }
        collapses
    }

    /// Adds the cells of `parts`. It goes an array at a time, so that only one is ever held twice.
    pub(crate) fn append(&mut self, mut parts: Vec<Self>) {
        gather(&mut self.masks, &mut parts, |part| &mut part.masks);
        gather(&mut self.colours, &mut parts, |part| &mut part.colours);
        gather(&mut self.materials, &mut parts, |part| &mut part.materials);
        gather(&mut self.normals, &mut parts, |part| &mut part.normals);
    }
}
