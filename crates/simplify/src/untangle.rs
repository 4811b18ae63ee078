//! Removes every clash from a mesh, by the smallest changes that it can find.
//!
//! Invariant: it ends. Each round tries moves and collapses within a radius, takes those that lessen the clashes,
//! and widens the radius. A clashing edge far shorter than the radius is collapsed whatever comes of it, so a knot
//! that nothing loosens is in the end cut out.

use glam::Vec3A;
use meshkiln_geometry::topology::{next, previous};
use rayon::prelude::*;

use crate::clash::Face;
use crate::collapse::Link;
use crate::decimator::Decimator;
use crate::guard::{EVERYWHERE, Scratch};

/// The first radius, as a share of the mesh's detail, and its growth in a round.
const FIRST_RADIUS: f32 = 0.04;
const GROWTH: f32 = 1.6;
/// An edge is collapsed by force once the radius is this many times its length.
const FORCE: f32 = 2.0;
const ROUNDS_IN_A_CELL: u32 = 9;

impl Decimator {
    /// The triangles that `triangle` clashes with, and itself; none if it is sound.
    fn knot(&self, scratch: &mut Scratch, triangle: u32, most: usize) -> Vec<u32> {
        let (Some(face), mut knot) = (self.face(triangle), Vec::new()) else { return Vec::new() };
        scratch.fan.clear();
        scratch.fan.push((face, face.span()));
        if self.count_clashes(scratch, |other, _| other == triangle, most, |other| knot.push(other)) > 0 {
            knot.push(triangle);
        }
        knot
    }

    /// Removes every clash. What that mends is smaller than a voxel, so it is left out of the report.
    pub fn untangle_all(&mut self) {
        let report = self.report;
        self.untangle((0..self.corners.len() as u32 / 3).collect());
        self.report = report;
    }

    fn is_movable(&self, triangle: u32) -> bool {
        let is_free = |vertex: &u32| !self.vertices[*vertex as usize].locked;
        self.face(triangle).is_some_and(|face| face.vertices.iter().all(is_free))
    }

    /// Removes the clashes of `suspects`. A cell gives up on those that its walls may be in the way of.
    pub fn untangle(&mut self, mut suspects: Vec<u32>) {
        let (mut radius, mut scratch) = (FIRST_RADIUS * self.detail, Scratch::default());
        for round in 0..if self.walls == EVERYWHERE { u32::MAX } else { ROUNDS_IN_A_CELL } {
            let knots = suspects
                .par_iter()
                .with_min_len(128)
                .filter(|&&triangle| self.is_movable(triangle))
                .map_init(Scratch::default, |scratch, &triangle| self.knot(scratch, triangle, 8));
            let mut tangled: Vec<u32> = knots.flatten_iter().collect();
            tangled.sort_unstable();
            tangled.dedup();
            if tangled.is_empty() {
                return;
            }
            suspects = tangled.clone();
            for triangle in tangled {
                self.tidy_guard();
                if self.is_movable(triangle) && !self.knot(&mut scratch, triangle, 1).is_empty() {
                    self.loosen(triangle, radius, round, &mut suspects);
                }
            }
            suspects.sort_unstable();
            suspects.dedup();
            radius = (radius * GROWTH).min(f32::MAX.sqrt());
        }
    }

    /// Fills `ring` with the half-edges out of the vertex at `corner`.
    pub fn gather_spokes(&mut self, corner: u32) {
        self.ring.clear();
        let mut spoke = corner;
        while self.ring.is_empty() || spoke != corner {
            self.ring.push(spoke);
            spoke = self.turn(spoke);
        }
    }

    /// The sum of the area normals of the triangles that the gathered half-edges lead out of, and the mean of their
    /// far corners.
    pub fn ring_shape(&self) -> (Vec3A, Vec3A) {
        let faces =
            self.ring.iter().filter_map(|&spoke| Some((spoke as usize % 3, self.face(spoke / 3)?.points)));
        let terms = faces.map(|(own, [a, b, c])| ((b - a).cross(c - a), a + b + c - [a, b, c][own], 2.0));
        let (normal, sum, count) =
            terms.fold((Vec3A::ZERO, Vec3A::ZERO, 1e-30), |x, y| (x.0 + y.0, x.1 + y.1, x.2 + y.2));
        (normal, sum / count)
    }

    /// The clashes, up to `most`, of the gathered fan with its vertex at `target`.
    pub fn clashes_at(&mut self, target: Vec3A, most: usize) -> usize {
        let (mut scratch, own) = (std::mem::take(&mut self.scratch), self.corners[self.ring[0] as usize]);
        self.propose(&mut scratch, self.ring.iter().copied(), own, target);
        let count = self.count_clashes(&scratch, |_, face: &Face| face.vertices.contains(&own), most, drop);
        self.scratch = scratch;
        count
    }

    /// Moves the vertex of the gathered fan.
    pub fn move_to(&mut self, target: Vec3A) {
        self.clock += 1;
        let vertex = &mut self.vertices[self.corners[self.ring[0] as usize] as usize];
        (vertex.position, vertex.moved_at) = (target, self.clock);
        (0..self.ring.len()).for_each(|index| self.note(self.ring[index] / 3));
    }

    /// Makes one change at a clashing triangle if any helps, and adds the triangles that it moved to `moved`.
    fn loosen(&mut self, triangle: u32, radius: f32, round: u32, moved: &mut Vec<u32>) {
        const MANY: usize = 256;
        let mut edges = [0, 1, 2].map(|corner| 3 * triangle + corner);
        let position = |own: &Self, corner: u32| own.vertices[own.corners[corner as usize] as usize].position;
        let length = |own: &Self, edge: u32| position(own, edge).distance(position(own, next(edge)));
        edges.sort_by(|&a, &b| length(self, a).total_cmp(&length(self, b)));
        let clashes = [0, 1, 2].map(|corner| {
            self.gather_spokes(3 * triangle + corner);
            self.clashes_at(position(self, 3 * triangle + corner), MANY)
        });

        for edge in edges {
            if self.examine(edge) != Link::Sound {
                continue;
            }
            let ((a, b), ends) = (self.ends(edge), [edge, next(edge)].map(|corner| position(self, corner)));
            let (quadric, span) = (self.quadrics[a] + self.quadrics[b], length(self, edge));
            // The two fans' clashes overlap, so the larger count is all that is sure.
            let before = clashes[edge as usize % 3].max(clashes[next(edge) as usize % 3])
                + usize::from(span <= radius);
            let standing = ends.map(|end| quadric.at(end));
            let allowance = radius * radius * quadric.weight() / 4.0
                + self.quadrics[a].at(ends[0])
                + self.quadrics[b].at(ends[1]);
            for end in if standing[0] <= standing[1] { [0, 1] } else { [1, 0] } {
                let is_near =
                    span <= radius || (standing[end] <= allowance && self.keeps_shape(edge, ends[end]));
                if is_near && self.clashes_after_collapse(edge, ends[end], before) < before {
                    moved.extend(self.ring.iter().map(|spoke| spoke / 3));
                    return self.collapse(edge, ends[end], quadric);
                }
            }
        }

        let face_normal = self
            .face(triangle)
            .map_or(Vec3A::Y, |Face { points: [a, b, c], .. }| (b - a).cross(c - a).normalize_or(Vec3A::Y));
        for corner in edges.map(previous) {
            self.gather_spokes(corner);
            let (here, (normal, middle), before) =
                (position(self, corner), self.ring_shape(), clashes[corner as usize % 3]);
            let longest = self.ring.iter().map(|&spoke| length(self, spoke)).fold(self.detail, f32::max);
            let (step, outward) = (radius.min(longest / 2.0), normal.normalize_or(face_normal));
            // An additive recurrence gives every corner and round a different direction.
            let turn = f64::from(corner % 65_521) + 977.0 * f64::from(round);
            let any = ((glam::DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478) * turn).fract() - 0.5)
                .as_vec3a();
            let shifts = [
                outward * step,
                (middle - here).clamp_length_max(step),
                face_normal * step,
                -outward * step,
                any * 2.0 * step,
            ];
            if let Some(shift) =
                shifts.into_iter().find(|&shift| self.clashes_at(here + shift, before) < before)
            {
                moved.extend(self.ring.iter().map(|spoke| spoke / 3));
                return self.move_to(here + shift);
            }
        }

        let is_short = edges.map(|edge| FORCE * length(self, edge) <= radius);
        let sound =
            (0..3).filter(|&index| is_short[index]).find(|&index| self.examine(edges[index]) == Link::Sound);
        if let Some(edge) = sound.or(is_short[0].then_some(0)).map(|index| edges[index]) {
            let (link, (a, b), first_new) =
                (self.examine(edge), self.ends(edge), self.corners.len() as u32 / 3);
            moved.extend(self.ring.iter().map(|spoke| spoke / 3));
            match link {
                // The last piece stays, and moves alone must mend it.
                Link::Tetrahedron if self.triangles <= 4 => {}
                Link::Loop(edges) if self.is_locked_loop(edges) => {}
                _ => self.force(
                    edge,
                    link,
                    position(self, edge).midpoint(position(self, next(edge))),
                    self.quadrics[a] + self.quadrics[b],
                ),
            }
            moved.extend(first_new..self.corners.len() as u32 / 3);
            moved.append(&mut self.unsure);
        }
    }
}
