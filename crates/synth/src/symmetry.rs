//! The eight turns and mirrors of a square, and the tiles that some of them leave unchanged.
//!
//! A turn is 90° anticlockwise in a picture whose y runs down, and a mirror swaps left and right.

/// What turning and mirroring do to a tile, named for a letter that behaves alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetry {
    /// Nothing changes it.
    X,
    /// A straight line.
    I,
    /// A diagonal line.
    Diagonal,
    /// A junction.
    T,
    /// A corner.
    L,
    /// Everything changes it. Variant `4 + k` is the mirror of variant `k`.
    F,
}

impl Symmetry {
    /// How many different tiles turning and mirroring make.
    pub fn variants(self) -> usize {
        match self {
            Self::X => 1,
            Self::I | Self::Diagonal => 2,
            Self::T | Self::L => 4,
            Self::F => 8,
        }
    }
}

/// A tile in one of its positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The caller's number for the tile.
    pub tile: usize,
    /// The tile's class.
    pub symmetry: Symmetry,
    /// From 0 to below [`Symmetry::variants`].
    pub number: usize,
}

impl Variant {
    /// After some quarter turns.
    pub fn turned(self, turns: usize) -> Self {
        let number = match self.number {
            mirrored @ 4.. => 4 + (mirrored + 3 * turns) % 4,
            plain => (plain + turns) % self.symmetry.variants().min(4),
        };
        Self { number, ..self }
    }

    /// With left and right swapped.
    pub fn mirrored(self) -> Self {
        let number = match self.symmetry {
            Symmetry::X | Symmetry::I => self.number,
            Symmetry::Diagonal | Symmetry::L => self.number ^ 1,
            Symmetry::T => (4 - self.number) % 4,
            Symmetry::F => self.number ^ 4,
        };
        Self { number, ..self }
    }
}

/// The rule that `left` may be left of `right` in all eight positions, each as an axis and a pair along it.
pub fn turned_rules([left, right]: [Variant; 2]) -> impl Iterator<Item = (usize, [Variant; 2])> {
    [[left, right], [right.mirrored(), left.mirrored()]].into_iter().flat_map(|[left, right]| {
        [(0, [left, right]), (1, [right, left]), (0, [right, left]), (1, [left, right])]
            .into_iter()
            .enumerate()
            .map(|(turns, (axis, pair))| (axis, pair.map(|variant| variant.turned(turns))))
    })
}

/// The pixel of a square that some turns, and then perhaps a mirror, bring to `[x, y]`.
pub fn variant_source(side: usize, turns: usize, mirror: bool, [x, y]: [usize; 2]) -> [usize; 2] {
    let x = if mirror { side - 1 - x } else { x };
    (0..turns).fold([x, y], |[x, y], _| [side - 1 - y, x])
}
