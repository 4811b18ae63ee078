//! The checks behind the remesher's guarantees.

use std::fmt;

use glam::DVec3;
use rayon::prelude::*;

use crate::topology::{self, Edges, next};
use crate::{Bounds, DisjointSets, Groups, TriangleMesh};

/// What is wrong with a mesh once equal positions are welded, as a slicer or physics engine sees it.
///
/// Degenerate triangles are counted, then left out of the other figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Health {
    /// Connected pieces.
    pub pieces: usize,
    /// Pieces that enclose no positive volume, other than the walls of cavities in larger pieces.
    /// Counted only when no edge is open.
    pub inside_out_pieces: usize,
    /// Triangles with no area.
    pub degenerate_triangles: usize,
    /// Triangles on the same three vertices as an earlier one. Facing the other way, they make a fin.
    pub duplicate_triangles: usize,
    /// Edges of a single triangle.
    pub open_edges: usize,
    /// Edges of more than two triangles.
    pub non_manifold_edges: usize,
    /// Fans of triangles that touch another fan at one vertex only.
    pub non_manifold_vertices: usize,
    /// Edges whose two triangles face opposite ways.
    pub misoriented_edges: usize,
}

impl Health {
    /// Examines `mesh`.
    pub fn of(mesh: &TriangleMesh) -> Self {
        let mut welded = topology::weld(mesh);
        let positions = &welded.positions;
        welded.triangles.retain(|triangle| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize].as_dvec3());
            (b - a).cross(c - a) != DVec3::ZERO
        });
        let mut health =
            Self { degenerate_triangles: mesh.triangles.len() - welded.triangles.len(), ..Self::default() };
        health.examine_edges(&welded);

        let mut sorted = welded.triangles.clone();
        sorted.iter_mut().for_each(|triangle| triangle.sort_unstable());
        sorted.par_sort_unstable();
        health.duplicate_triangles = sorted.windows(2).filter(|pair| pair[0] == pair[1]).count();

        let pieces = pieces(&welded);
        health.pieces = pieces.len();
        if health.open_edges == 0 {
            let inside_out = |piece: &&Piece| piece.volume <= 0.0 && !piece.is_cavity_in(&pieces);
            health.inside_out_pieces = pieces.iter().filter(inside_out).count();
        }
        health
    }

    fn examine_edges(&mut self, mesh: &TriangleMesh) {
        let edges = Edges::new(&mesh.triangles, mesh.positions.len());
        let corners = mesh.triangles.as_flattened();
        let mut fans = DisjointSets::new(corners.len());
        for edge in 0..corners.len() as u32 {
            let (with, against) = edges.along(edge);
            fans.join(edge, with[0]);
            fans.join(next(edge), next(with[0]));
            if let Some(&twin) = against.first() {
                fans.join(edge, next(twin));
            }
            if edge == with[0] && against.first().is_none_or(|&twin| edge < twin) {
                match (with.len(), against.len()) {
                    (1, 1) => {}
                    (1, 0) => self.open_edges += 1,
                    (2, 0) => self.misoriented_edges += 1,
                    _ => self.non_manifold_edges += 1,
                }
            }
        }
        let mut used = vec![false; mesh.positions.len()];
        corners.iter().for_each(|&vertex| used[vertex as usize] = true);
        self.non_manifold_vertices = fans.into_labels().0 - used.iter().filter(|&&used| used).count();
    }

    /// Whether the mesh is closed, 2-manifold and oriented outwards, with no fin or degenerate triangle.
    pub fn is_watertight(&self) -> bool {
        *self == Self { pieces: self.pieces.max(1), ..Self::default() }
    }
}

impl fmt::Display for Health {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults = [
            (self.open_edges, "open edges"),
            (self.non_manifold_edges, "non-manifold edges"),
            (self.non_manifold_vertices, "non-manifold vertices"),
            (self.misoriented_edges, "misoriented edges"),
            (self.degenerate_triangles, "degenerate triangles"),
            (self.duplicate_triangles, "duplicate triangles"),
            (self.inside_out_pieces, "inside-out pieces"),
        ];
        let found: Vec<_> = faults
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, name)| format!("{count} {name}"))
            .collect();
        match (found.is_empty(), self.pieces) {
            (true, 0) => formatter.write_str("no triangles"),
            (true, _) => formatter.write_str("watertight"),
            (false, _) => formatter.write_str(&found.join(", ")),
        }
    }
}

/// Triangles that are connected through shared vertices.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Indices into the mesh's triangles.
    pub triangles: Vec<u32>,
    /// The box around them.
    pub bounds: Bounds,
    /// Their area.
    pub area: f64,
    /// The volume that they enclose if closed; negative if they face inwards.
    pub volume: f64,
}

impl Piece {
    /// Measures the given triangles of `mesh`.
    pub fn measure(mesh: &TriangleMesh, triangles: Vec<u32>) -> Self {
        let bounds = Bounds::of(triangles.iter().flat_map(|&triangle| mesh.corners(triangle as usize)));
        let (mut area, mut volume) = (0.0, 0.0);
        for &triangle in &triangles {
            let [a, b, c] =
                mesh.corners(triangle as usize).map(|p| p.as_dvec3() - bounds.centre().as_dvec3());
            let normal = (b - a).cross(c - a);
            area += normal.length() / 2.0;
            volume += a.dot(normal) / 6.0;
        }
        Self { triangles, bounds, area, volume }
    }

    /// Whether this piece faces inwards and fits, by box and by volume, into one of `pieces`.
    pub fn is_cavity_in(&self, pieces: &[Self]) -> bool {
        let holds =
            |outer: &Self| outer.volume > -self.volume && outer.bounds.union(self.bounds) == outer.bounds;
        self.volume < 0.0 && pieces.iter().any(holds)
    }
}

/// The connected pieces of `mesh`, which is not welded first.
pub fn pieces(mesh: &TriangleMesh) -> Vec<Piece> {
    let mut sets = DisjointSets::new(mesh.positions.len());
    for &[a, b, c] in &mesh.triangles {
        sets.join(a, b);
        sets.join(a, c);
    }
    let (count, labels) = sets.into_labels();
    let groups = Groups::new(count, mesh.triangles.iter().map(|t| labels[t[0] as usize]).zip(0..));
    (0..count)
        .into_par_iter()
        .filter(|&piece| !groups.of(piece).is_empty())
        .map(|piece| Piece::measure(mesh, groups.of(piece).to_vec()))
        .collect()
}
