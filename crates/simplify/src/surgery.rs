//! The dear operations: collapses that fold a triangle, cuts through a tunnel or a link, and dropping a piece.

use glam::Vec3A;
use meshkiln_geometry::topology::{NONE, next, previous};

use crate::Quadric;
use crate::collapse::Link;
use crate::decimator::Decimator;
use crate::queue::Entry;

// Penalties, as multiples of an area times a squared length.
const FOLD: f32 = 0.3;
const CLOSE_TUNNEL: f32 = 0.3;
const CUT_LINK: f32 = 0.5;
const DROP_PIECE: f32 = 0.1;

/// Triangles.
const SMALL_PATCH: usize = 24;

impl Decimator {
    /// The price, over the edge's own error, of removing the examined `edge` by force; `None` if it cannot be.
    pub fn penalty(&self, edge: u32, link: Link) -> Option<f32> {
        let (a, b) = self.ends(edge);
        let weight = self.quadrics[a].weight() + self.quadrics[b].weight();
        let squared_length = |edge: u32| {
            let (from, to) = self.ends(edge);
            self.vertices[from].position.distance_squared(self.vertices[to].position)
        };
        let least = self.detail * self.detail;
        match link {
            Link::Sound => Some(FOLD * weight * squared_length(edge).max(least)),
            Link::Tetrahedron => {
                let longest = self.ring.iter().map(|&spoke| squared_length(spoke)).fold(least, f32::max);
                (self.triangles >= 8).then_some(DROP_PIECE * 2.0 * weight * longest)
            }
            Link::Loop(edges) => {
                if self.is_locked_loop(edges)
                    || self.bounds_small_patch(edges)
                    || self.bounds_small_patch(edges.map(|edge| self.twins[edge as usize]))
                {
                    return None;
                }
                let longest = edges.map(squared_length).into_iter().fold(least, f32::max);
                let penalty =
                    if self.is_tunnel(edges) { CLOSE_TUNNEL * longest } else { CUT_LINK * weight } * longest;
                // A cut adds two triangles, which must not take the mesh back over its budget.
                let has_room = self.triangles > self.goal.budget || self.triangles + 2 <= self.goal.budget;
                has_room.then_some(penalty)
            }
        }
    }

    /// Whether the loop has a vertex that other cells share, and so cannot be cut.
    pub fn is_locked_loop(&self, edges: [u32; 3]) -> bool {
        let vertices = edges.map(|edge| &self.vertices[self.corners[edge as usize] as usize]);
        vertices.iter().any(|vertex| vertex.locked && !vertex.is_ghost)
    }

    /// Whether only a few triangles lie to the left of the loop. It is then a bump or a dent, which ordinary
    /// collapses remove, and cutting it off would leave a speck.
    fn bounds_small_patch(&self, edges: [u32; 3]) -> bool {
        let mut inside = vec![edges[0] / 3];
        for visited in 0..SMALL_PATCH {
            let Some(&triangle) = inside.get(visited) else { return true };
            for edge in (3 * triangle..3 * triangle + 3).filter(|edge| !edges.contains(edge)) {
                let twin = self.twins[edge as usize];
                if twin == NONE || edges.contains(&twin) {
                    return false;
                }
                if !inside.contains(&(twin / 3)) {
                    inside.push(twin / 3);
                }
            }
        }
        false
    }

    /// Whether the loop runs around air rather than around solid: the triangles along it face its middle.
    fn is_tunnel(&self, edges: [u32; 3]) -> bool {
        let at = |corner: u32| self.vertices[self.corners[corner as usize] as usize].position;
        let middle = edges.map(at).into_iter().sum::<Vec3A>() / 3.0;
        let outwardness = |edge: u32| {
            let normal = (at(next(edge)) - at(edge)).cross(at(previous(edge)) - at(edge));
            normal.normalize_or_zero().dot(at(edge) - middle)
        };
        edges.iter().map(|&edge| outwardness(edge) + outwardness(self.twins[edge as usize])).sum::<f32>()
            < 0.0
    }

    pub fn force(&mut self, edge: u32, link: Link, target: Vec3A, quadric: Quadric) {
        match link {
            Link::Sound => {
                self.unsure.extend(self.ring.iter().map(|spoke| spoke / 3));
                self.collapse(edge, target, quadric);
            }
            Link::Tetrahedron => {
                let neighbours = [edge, next(edge), previous(edge)].map(|side| self.twins[side as usize]);
                neighbours.into_iter().chain([edge]).for_each(|corner| self.remove_triangle(corner));
                self.report.pieces_dropped += 1;
            }
            Link::Loop(edges) => {
                *if self.is_tunnel(edges) {
                    &mut self.report.tunnels_closed
                } else {
                    &mut self.report.links_cut
                } += 1;
                self.cut(edges);
            }
        }
    }

    /// Cuts the surface along a loop of three half-edges, and caps each side with a triangle.
    fn cut(&mut self, edges: [u32; 3]) {
        let far_side = edges.map(|edge| self.twins[edge as usize]);
        let originals = edges.map(|edge| self.corners[edge as usize]);
        let copies = [0, 1, 2].map(|i| self.vertices.len() as u32 + i);
        let [a, b, c] = originals.map(|vertex| self.vertices[vertex as usize].position);
        // Without the plane of the cut, nothing would keep the two ends of a wire from shrinking back.
        let cap =
            Quadric::of_plane(a.into(), (b - a).cross(c - a).normalize_or_zero().into(), self.detail.powi(2));
        self.clock += 1;
        for i in 0..3 {
            let mut spoke = far_side[(i + 2) % 3];
            while spoke != edges[i] {
                self.corners[spoke as usize] = copies[i];
                spoke = self.turn(spoke);
            }
            let vertex = originals[i] as usize;
            self.quadrics[vertex] = self.quadrics[vertex] * 0.5 + cap;
            self.vertices[vertex].moved_at = self.clock;
            self.quadrics.push(self.quadrics[vertex]);
            self.vertices.push(self.vertices[vertex]);
        }

        let first = self.corners.len() as u32;
        self.corners.extend([originals[0], originals[2], originals[1]].into_iter().chain(copies));
        self.twins.resize(self.corners.len(), 0);
        self.queue.level_of_edge.resize(self.corners.len(), 0);
        self.triangles += 2 * usize::from(self.face(first / 3).is_some());
        for i in 0..3 {
            self.pair(edges[i], first + 2 - i as u32);
            self.pair(far_side[i], first + 3 + i as u32);
        }
        (first..first + 6).for_each(|edge| self.queue.push(Entry::unpriced(edge), 0));
        // The caps lie on each other, so each draws back towards its own side.
        for corner in first..first + 6 {
            self.gather_spokes(corner);
            let here = self.vertices[self.corners[corner as usize] as usize].position;
            self.move_to(here + ((self.ring_shape().1 - here) * 0.1).clamp_length_max(0.3 * self.detail));
            self.unsure.extend(self.ring.iter().map(|spoke| spoke / 3));
        }
    }
}
