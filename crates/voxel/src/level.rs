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

/// Evaluates `$body` for each array, which it knows as `$array`; with `$other`, for those of two levels together.
macro_rules! each_array {
    (|$array:ident in $level:ident $(, $other:ident in $others:ident)?| $body:expr) => {
        [
            { let $array = &mut $level.masks; $(let $other = $others.masks;)? $body },
            { let $array = &mut $level.materials; $(let $other = $others.materials;)? $body },
            { let $array = &mut $level.colours; $(let $other = $others.colours;)? $body },
            { let $array = &mut $level.normals; $(let $other = $others.normals;)? $body },
        ]
    };
}

fn tail<T>(values: &[T], count: usize) -> &[T] {
    &values[values.len().saturating_sub(count)..]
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
        let is_alike = each_array!(|array in self| tail(array, 64).windows(2).all(|pair| pair[0] == pair[1]));
        let collapses = is_alike == [true; 4] && self.masks.last().is_none_or(|&mask| mask == 0);
        if collapses {
            let _ = each_array!(|array in self| array.truncate(array.len().saturating_sub(64)));
        }
        collapses
    }

    /// Adds the cells of `parts`, freeing each as it goes.
    pub(crate) fn append(&mut self, mut parts: Vec<Self>) {
        let lengths = parts.iter_mut().map(|part| each_array!(|array in part| array.len()));
        let totals = lengths.fold([0; 4], |sum, more| std::array::from_fn(|array| sum[array] + more[array]));
        let mut totals = totals.into_iter();
        let _ = each_array!(|array in self| array.reserve(totals.next().unwrap_or(0)));
        for part in parts {
            let _ = each_array!(|array in self, more in part| array.extend(more));
        }
    }
}
