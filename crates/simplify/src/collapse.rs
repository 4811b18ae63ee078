//! One edge collapse: whether it is sound, and doing it.

use glam::{Vec3, Vec3A};
use meshkiln_geometry::topology::{NONE, next, previous};

use crate::Quadric;
use crate::decimator::Decimator;
use crate::queue::Entry;

/// The cosine of the largest turn that a triangle may make, unless it turns towards its planes.
const LEAST_AGREEMENT: f32 = 0.3;
/// The cosine to its vertices' planes above which a triangle is right, however far it turned.
const GOOD_FIT: f32 = 0.6;
/// The least height of a triangle over its length, unless it was already about as thin.
const THINNEST: f32 = 3e-4;
const THINNEST_REGULAR: f32 = 0.15;
/// The height below which a triangle is flat, as a share of the mesh's detail.
const FLAT: f32 = 0.02;

/// What collapsing an edge would do to the topology (the link condition of Dey et al. 1999).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Sound,
    /// Its piece is a tetrahedron, which would become a fin.
    Tetrahedron,
    /// It lies on a loop of three edges that is not a triangle. These half-edges run around the loop.
    Loop([u32; 3]),
}

impl Decimator {
    #[inline]
    pub fn tip(&self, edge: u32) -> usize {
        self.corners[next(edge) as usize] as usize
    }

    /// The next half-edge out of the same vertex, counter-clockwise.
    #[inline]
    pub fn turn(&self, edge: u32) -> u32 {
        self.twins[previous(edge) as usize]
    }

    /// Fills `ring` with the half-edges out of both ends of `edge`, other than itself and its twin.
    #[inline]
    pub fn examine(&mut self, edge: u32) -> Link {
        let twin = self.twins[edge as usize];
        self.ring.clear();
        self.marks += 1;
        let mut spoke = self.turn(edge);
        while spoke != edge {
            let tip = self.tip(spoke);
            self.vertices[tip].mark = self.marks;
            self.ring.push(spoke);
            spoke = self.turn(spoke);
        }
        let (own, sides) =
            (self.ring.len(), [edge, twin].map(|side| self.corners[previous(side) as usize] as usize));
        let mut link = Link::Sound;
        spoke = self.turn(twin);
        while spoke != twin {
            let tip = self.tip(spoke);
            if self.vertices[tip].mark == self.marks && !sides.contains(&tip) {
                let back = self.ring[..own].iter().find(|&&out| self.tip(out) == tip);
                link = back.map_or(link, |&out| Link::Loop([edge, spoke, self.twins[out as usize]]));
            }
            self.ring.push(spoke);
            spoke = self.turn(spoke);
        }
        if self.ring.len() <= 4 { Link::Tetrahedron } else { link }
    }

    /// Whether no triangle around the examined `edge` would fold over or become a sliver.
    #[inline]
    pub fn keeps_shape(&self, edge: u32, target: Vec3A) -> bool {
        let thinnest = if self.goal.regularize { THINNEST_REGULAR } else { THINNEST };
        let vanishing = [next(edge), next(self.twins[edge as usize])];
        self.ring.iter().filter(|spoke| !vanishing.contains(spoke)).all(|&spoke| {
            let [moved, b, c] = [spoke, next(spoke), previous(spoke)]
                .map(|at| &self.vertices[self.corners[at as usize] as usize]);
            if b.is_ghost || c.is_ghost {
                return true;
            }
            let base = c.position - b.position;
            let (was, will) = (moved.position - b.position, target - b.position);
            let (before, after) = (base.cross(was), base.cross(will));
            let (area_before, area_after) = (before.length(), after.length());
            let length = |side: Vec3A| base.length_squared().max(side.length_squared());
            // A triangle that is already flat has no direction to keep, and may stay flat on its way out.
            let is_flat = |area: f32, side: Vec3A| area * area <= (FLAT * self.detail).powi(2) * length(side);
            let was_flat = is_flat(area_before, was);
            if was_flat && is_flat(area_after, will) {
                return true;
            }
            if area_after <= thinnest * length(will)
                && area_after * length(was) <= 0.7 * area_before * length(will)
            {
                return false;
            }
            let planes = (moved.facing + b.facing + c.facing) / 3.0;
            let (fit_before, fit) = (before.dot(planes), after.dot(planes));
            if fit < fit_before.min(0.0) {
                // Otherwise a fold too small to matter would grow with its neighbours.
                return false;
            }
            fit > GOOD_FIT * area_after
                || fit_before < 0.0
                || was_flat
                || before.dot(after) >= LEAST_AGREEMENT * area_before * area_after
        })
    }

    /// Merges the ends of the examined `edge`, whose link is sound, into one vertex at `target`.
    #[inline]
    pub fn collapse(&mut self, edge: u32, target: Vec3A, quadric: Quadric) {
        let (kept, twin) = (self.corners[edge as usize], self.twins[edge as usize]);
        for &spoke in &self.ring {
            self.corners[spoke as usize] = kept;
        }
        for side in [edge, twin] {
            let inner = [next(side), previous(side)];
            let [left, right] = inner.map(|edge| self.twins[edge as usize]);
            self.pair(left, right);
            // The two edges become one, which must stay in the queue.
            let level = |edge: u32| self.queue.level_of_edge[edge as usize];
            if level(left) == 0 && level(right) == 0 {
                self.queue.push(Entry::unpriced(left), level(inner[0]).max(level(inner[1])));
            }
            self.remove_triangle(side);
        }
        self.clock += 1;
        let vertex = &mut self.vertices[kept as usize];
        (vertex.position, vertex.facing, vertex.moved_at) = (target, quadric.facing(), self.clock);
        self.quadrics[kept as usize] = quadric;
        if self.guard.is_some() {
            (0..self.ring.len()).for_each(|index| self.note(self.ring[index] / 3));
        }
    }

    #[inline]
    pub fn pair(&mut self, edge: u32, twin: u32) {
        self.twins[edge as usize] = twin;
        self.twins[twin as usize] = edge;
    }

    #[inline]
    pub fn remove_triangle(&mut self, corner: u32) {
        self.triangles -= usize::from(self.face(corner / 3).is_some());
        self.corners[(corner - corner % 3) as usize..][..3].fill(NONE);
        self.note(corner / 3);
    }
}

impl Entry {
    pub fn unpriced(edge: u32) -> Self {
        Self { edge, priced_at: 0, target: Vec3::ZERO, delays: 0 }
    }
}
