use glam::{BVec3, Vec3, Vec3A};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The box that holds nothing: the identity of [`Bounds::union`].
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The smallest box around `points`.
    #[inline]
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    /// This box, grown to hold `point`.
    #[inline]
    pub fn including(self, point: Vec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    /// The smallest box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn touches(self, other: Self) -> bool {
        // One test of all six sides, since no predictor can learn which of them fails.
        let [min, max, other_min, other_max] = [self.min, self.max, other.min, other.max].map(Vec3A::from);
        (min.cmple(other_max) & other_min.cmple(max)).all()
    }

    /// The lengths of the sides; zero for the empty box.
    #[inline]
    pub fn extent(self) -> Vec3 {
        (self.max - self.min).max(Vec3::ZERO)
    }

    /// The longest side. This is "the size" of a model wherever a length is given as a share.
    #[inline]
    pub fn size(self) -> f32 {
        self.extent().max_element()
    }

    /// Its corners. Bits 0, 1 and 2 of an index say whether x, y and z are the highest.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|i| Vec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), self.max, self.min))
    }

    /// The middle of the box.
    #[inline]
    pub fn centre(self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }
}
