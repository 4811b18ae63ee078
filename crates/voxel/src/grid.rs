//! Where voxels lie.

use std::ops::Range;

use glam::{BVec3, DAffine3, DVec3, UVec3};

/// The most voxels along a side of a tree.
pub const MAX_SIDE: u32 = 65_536;

/// A box of voxels in space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Voxels along each axis, from 1 to [`MAX_SIDE`].
    pub size: UVec3,
    /// The lowest corner of voxel zero.
    pub origin: DVec3,
    /// The side of a voxel.
    pub pitch: f64,
}

impl Grid {
    /// Voxels of side one, from zero.
    pub fn of_size(size: UVec3) -> Self {
        Self { size, origin: DVec3::ZERO, pitch: 1.0 }
    }

    /// The grid that starts at `min` and has exactly `resolution` voxels along the longest side of the box.
    pub fn around([min, max]: [DVec3; 2], resolution: u32) -> Self {
        let longest = Some((max - min).max_element()).filter(|side| side.is_normal()).unwrap_or(1.0);
        let pitch = longest / f64::from(resolution);
        let size = ((max - min) / pitch - 1e-4).ceil().as_uvec3();
        Self { size: size.clamp(UVec3::ONE, UVec3::splat(resolution)), origin: min, pitch }
    }

    /// The cube of the tree's root.
    pub fn root(&self) -> Cube {
        let level = self.size.max_element().next_power_of_two().ilog2().div_ceil(2);
        Cube { corner: UVec3::ZERO, level: level.max(1) }
    }

    /// From coordinates in voxels to space.
    pub fn to_space(&self) -> DAffine3 {
        DAffine3::from_translation(self.origin) * DAffine3::from_scale(DVec3::splat(self.pitch))
    }

    /// The lowest and the highest corner, in space.
    pub fn bounds(&self) -> [DVec3; 2] {
        [self.origin, self.origin + self.size.as_dvec3() * self.pitch]
    }

    /// The eight corners, in space, of the part of `cube` that lies in the grid.
    pub fn corners(&self, cube: Cube) -> [DVec3; 8] {
        let Range { start, end } = cube.range();
        std::array::from_fn(|index| {
            let is_high = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            self.origin + UVec3::select(is_high, end, start).min(self.size).as_dvec3() * self.pitch
        })
    }
}

/// The place of a cell. Level 0 is a voxel, and each level is four times as wide as the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cube {
    /// Its lowest voxel, a multiple of its side.
    pub corner: UVec3,
    /// Its level.
    pub level: u32,
}

impl Cube {
    /// The cube of this level that holds `voxel`.
    #[inline]
    pub fn holding(voxel: UVec3, level: u32) -> Self {
        Self { corner: voxel >> (2 * level) << (2 * level), level }
    }

    /// Voxels along a side.
    #[inline]
    pub fn side(self) -> u32 {
        1 << (2 * self.level)
    }

    /// Its voxels.
    #[inline]
    pub fn range(self) -> Range<UVec3> {
        self.corner..self.corner + self.side()
    }

    /// Its middle, in voxels.
    #[inline]
    pub fn centre(self) -> DVec3 {
        self.corner.as_dvec3() + f64::from(self.side()) / 2.0
    }

    /// The child whose bit in a mask is `slot`, which is x + 4y + 16z.
    #[inline]
    pub fn child(self, slot: u32) -> Self {
        let level = self.level - 1;
        Self { corner: self.corner + (UVec3::new(slot & 3, slot >> 2 & 3, slot >> 4) << (2 * level)), level }
    }

    /// The slot of the child that holds `voxel`.
    #[inline]
    pub fn slot_of(self, voxel: UVec3) -> u32 {
        let digits = (voxel >> (2 * (self.level - 1))) & 3;
        digits.x | digits.y << 2 | digits.z << 4
    }

    /// The mask of the children that share a voxel with `range`.
    #[inline]
    pub fn children_in(self, range: &Range<UVec3>) -> u64 {
        let (low, high) = (range.start.max(self.corner), range.end.min(self.range().end));
        if low.cmpge(high).any() {
            return 0;
        }
        let [low, last] = [low, high - 1].map(|voxel| (voxel - self.corner) >> (2 * (self.level - 1)));
        let span = |low: u32, last: u32, stride: u32| {
            (u64::MAX << (low * stride)) & (u64::MAX >> (64 - (last + 1) * stride))
        };
        (span(low.x, last.x, 1) * 0x1111_1111_1111_1111)
            & (span(low.y, last.y, 4) * 0x0001_0001_0001_0001)
            & span(low.z, last.z, 16)
    }

    /// Whether all of it lies in `range`.
    #[inline]
    pub fn is_within(self, range: &Range<UVec3>) -> bool {
        self.corner.cmpge(range.start).all() && self.range().end.cmple(range.end).all()
    }

    /// Its place in Morton order, with digits to base four: the order in which a level keeps its cells.
    pub fn morton(self) -> u64 {
        let digit = |level: u32| u64::from(Self { level: level + 1, ..self }.slot_of(self.corner));
        (0..8).map(|level| digit(level) << (6 * level)).sum()
    }
}

/// The slots whose bits are set, in rising order.
#[inline]
pub fn slots(mut mask: u64) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        slot
    })
}
