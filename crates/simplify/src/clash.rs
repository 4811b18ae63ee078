//! Whether two triangles of a mesh come too close, other than where they are joined.
//!
//! Invariant: two triangles that do not clash are parted by a plane, with room to spare, so they stay apart when a
//! reader rounds or tests with a tolerance. Only the usual separating axes are tried, so the answer errs towards a
//! clash.

use glam::{DVec3, Vec3A};

/// A triangle with its vertices' numbers.
#[derive(Clone, Copy)]
pub struct Face {
    pub vertices: [u32; 3],
    pub points: [Vec3A; 3],
}

impl Face {
    /// The lowest and the highest corner of its box.
    #[inline]
    pub fn span(&self) -> [Vec3A; 2] {
        let [a, b, c] = self.points;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    /// Whether it is no higher than `gap`.
    #[inline]
    pub fn is_flat(&self, gap: f64) -> bool {
        let [a, b, c] = self.points.map(Vec3A::as_dvec3);
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        (b - a).cross(c - a).length_squared() <= gap * gap * longest
    }

    /// Its corners from `first` on, relative to `origin`.
    #[inline]
    fn relative(&self, first: usize, origin: Vec3A) -> [DVec3; 3] {
        [0, 1, 2].map(|turn| self.points[(first + turn) % 3].as_dvec3() - origin.as_dvec3())
    }

    /// Whether it and `other` come within `gap` of each other, but for the vertices that they share.
    #[inline]
    pub fn clashes(&self, other: &Self, gap: f64) -> bool {
        let shared = |face: &Self, with: &Self| {
            (0..3).fold(0u32, |bits, i| bits | u32::from(with.vertices.contains(&face.vertices[i])) << i)
        };
        let (own, theirs) = (shared(self, other), shared(other, self));
        match own.count_ones() {
            0 => !are_apart(self.relative(0, self.points[0]), other.relative(0, self.points[0]), gap),
            1 => {
                let (own, theirs) = (own.trailing_zeros() as usize, theirs.trailing_zeros() as usize);
                let ([_, a, b], [_, c, d]) =
                    (self.relative(own, self.points[own]), other.relative(theirs, self.points[own]));
                !only_touch([a, b], [c, d], gap)
            }
            2 => {
                let (own, theirs) = (own.trailing_ones() as usize, theirs.trailing_ones() as usize);
                let origin = self.points[(own + 1) % 3];
                let ([apex, _, edge], other_apex) =
                    (self.relative(own, origin), other.relative(theirs, origin)[0]);
                let (normal, other_normal) = (edge.cross(apex), edge.cross(other_apex));
                normal.dot(other_normal) > 0.0
                    && normal.dot(other_apex).powi(2)
                        <= gap * gap * normal.length_squared().max(other_normal.length_squared())
            }
            _ => true,
        }
    }
}

#[inline]
fn range<const N: usize>(points: [DVec3; N], axis: DVec3) -> (f64, f64) {
    let along = points.map(|point| point.dot(axis));
    along[1..].iter().fold((along[0], along[0]), |(low, high), &x| {
        (if x < low { x } else { low }, if x > high { x } else { high })
    })
}

#[inline]
fn exceeds(room: f64, gap: f64, axis: DVec3) -> bool {
    room > 0.0 && room * room > gap * gap * axis.length_squared()
}

#[inline]
fn are_apart(a: [DVec3; 3], b: [DVec3; 3], gap: f64) -> bool {
    let parts = |axis: DVec3| {
        let (own, other) = (range(a, axis), range(b, axis));
        exceeds(other.0 - own.1, gap, axis) || exceeds(own.0 - other.1, gap, axis)
    };
    let [edges, other_edges] = [a, b].map(|[p, q, r]| [q - p, r - q, p - r]);
    let (normal, other_normal) = (edges[0].cross(edges[1]), other_edges[0].cross(other_edges[1]));
    parts(normal)
        || edges.iter().any(|edge| parts(normal.cross(*edge)))
        || parts(other_normal)
        || other_edges.iter().any(|edge| parts(other_normal.cross(*edge)))
        || edges.iter().any(|edge| other_edges.iter().any(|other| parts(edge.cross(*other))))
}

/// Whether the wedges between these pairs of rays from zero have only zero in common.
#[inline]
fn only_touch(a: [DVec3; 2], b: [DVec3; 2], gap: f64) -> bool {
    let leaves = |own: [DVec3; 2], other: [DVec3; 2]| {
        let normal = own[0].cross(own[1]);
        let is_beyond = |axis: DVec3| exceeds(range(other, axis).0, gap, axis);
        is_beyond(own[0].cross(normal))
            || is_beyond(normal.cross(own[1]))
            || is_beyond(normal)
            || is_beyond(-normal)
    };
    let parts = |(i, j): (usize, usize)| {
        let axis = a[i].cross(b[j]);
        let (own, other) = (a[1 - i].dot(axis), b[1 - j].dot(axis));
        a[i].dot(b[j]) < 0.999 * (a[i].length_squared() * b[j].length_squared()).sqrt()
            && own * other < 0.0
            && exceeds(own.abs().min(other.abs()), gap, axis)
    };
    leaves(a, b) || leaves(b, a) || [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().any(parts)
}
