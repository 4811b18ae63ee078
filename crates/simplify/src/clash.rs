//! Whether two triangles of a mesh come too close, other than where they are joined.
//!
//! Invariant: two triangles that do not clash are parted by a plane, with room to spare, so they stay apart when a
//! reader rounds or tests with a tolerance. Only the usual separating axes are tried, so the answer errs towards a
//! clash.

use glam::{DVec3, Mat4, Vec3A, Vec4};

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
            0 => !are_apart(self, other, gap as f32),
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

#[inline(always)]
fn exceeds(room: f64, gap: f64, axis: DVec3) -> bool {
    room > 0.0 && room * room > gap * gap * axis.length_squared()
}

/// Four vectors, by coordinate.
#[derive(Clone, Copy)]
struct Four([Vec4; 3]);

impl Four {
    #[inline(always)]
    fn of([a, b, c, d]: [Vec3A; 4]) -> Self {
        let rows = Mat4::from_cols(a.extend(0.0), b.extend(0.0), c.extend(0.0), d.extend(0.0)).transpose();
        Self([rows.x_axis, rows.y_axis, rows.z_axis])
    }

    #[inline(always)]
    fn dot(self, v: Vec3A) -> Vec4 {
        self.0[0] * v.x + self.0[1] * v.y + self.0[2] * v.z
    }

    #[inline(always)]
    fn cross(self, v: Vec3A) -> Self {
        let [x, y, z] = self.0;
        Self([y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x])
    }
}

/// Whether some axis parts two triangles. Any axis that does is proof, however it was rounded, and the gap is well
/// above the rounding of the projections, so `f32` serves.
#[inline]
fn are_apart(a: &Face, b: &Face, gap: f32) -> bool {
    let [own, other] = [a, b].map(|face| face.points.map(|point| point - a.points[0]));
    let parts = |axes: Four| {
        let ([q, r], [s, t, u]) = (
            [axes.dot(own[1]), axes.dot(own[2])],
            [axes.dot(other[0]), axes.dot(other[1]), axes.dot(other[2])],
        );
        let room =
            (s.min(t).min(u) - q.max(r).max(Vec4::ZERO)).max(q.min(r).min(Vec4::ZERO) - s.max(t).max(u));
        let [x, y, z] = axes.0;
        room.cmpgt((x * x + y * y + z * z).sqrt() * gap + f32::MIN_POSITIVE).any()
    };
    let edges = |[p, q, r]: [Vec3A; 3]| [q - p, r - q, p - r];
    let sides = |face: &Face, [p, q, r]: [Vec3A; 3]| {
        // The normal of a sliver is too far off in `f32` to be of use.
        let [_, u, v] = face.relative(0, face.points[0]);
        let normal = (u.cross(v) * 1e6).as_vec3a();
        Four::of([normal, normal.cross(p), normal.cross(q), normal.cross(r)])
    };
    let ([p, q, r], other_edges) = (edges(own), edges(other));
    parts(sides(a, [p, q, r]))
        || parts(sides(b, other_edges))
        || other_edges.into_iter().any(|edge| parts(Four::of([p, q, r, r]).cross(edge * 1e6)))
}

/// Whether the wedges between these pairs of rays from zero have only zero in common.
#[inline]
fn only_touch(a: [DVec3; 2], b: [DVec3; 2], gap: f64) -> bool {
    let leaves = |own: [DVec3; 2], other: [DVec3; 2]| {
        let normal = own[0].cross(own[1]);
        let is_beyond = |axis: DVec3| {
            let (p, q) = (other[0].dot(axis), other[1].dot(axis));
            exceeds(if p < q { p } else { q }, gap, axis)
        };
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
