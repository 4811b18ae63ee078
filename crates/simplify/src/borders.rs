//! Lets an open mesh be simplified as a closed one: each border gets a fan of triangles to a ghost vertex, which
//! the link condition sees and nothing else does.

use meshkiln_geometry::topology::{NONE, border_from, previous};

use crate::Quadric;
use crate::decimator::{Decimator, Vertex};

impl Decimator {
    /// Closes every border and frees its vertices, which then keep to planes that stand on it.
    pub fn close_borders(&mut self) {
        for start in 0..self.corners.len() as u32 {
            if self.twins[start as usize] != NONE {
                continue;
            }
            let border = border_from(&self.twins, start);
            self.close(&border);
        }
    }

    fn close(&mut self, border: &[u32]) {
        let (ghost, first) = (self.vertices.len() as u32, self.corners.len() as u32);
        self.vertices.push(Vertex { is_ghost: true, locked: true, ..self.vertices[self.ends(border[0]).0] });
        self.quadrics.push(Quadric::default());
        self.twins.resize(self.twins.len() + 3 * border.len(), NONE);
        self.queue.level_of_edge.resize(self.twins.len(), 0);
        for (index, &edge) in border.iter().enumerate() {
            let ((from, to), own) = (self.ends(edge), first + 3 * index as u32);
            self.corners.extend([to as u32, from as u32, ghost]);
            self.pair(edge, own);
            self.pair(own + 2, first + 3 * ((index + 1) % border.len()) as u32 + 1);

            let [a, b, c] = [from, to, self.corners[previous(edge) as usize] as usize]
                .map(|vertex| self.vertices[vertex].position);
            let across = (b - a).cross(c - a).cross(b - a).normalize_or_zero();
            let density = self.quadrics[from].weight().min(a.distance(b) * self.detail * 4.0);
            for vertex in [from, to] {
                self.quadrics[vertex] =
                    self.quadrics[vertex] + Quadric::of_plane(a.into(), across.into(), density);
                self.vertices[vertex].locked = false;
            }
        }
    }
}
