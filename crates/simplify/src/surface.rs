//! What the simplifier works on: a mesh, and the planes that each vertex should stay near.

use glam::Vec3;
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::{self, NONE};

use crate::Quadric;
use crate::decimator::{Decimator, Goal};

/// A mesh whose vertices each stand for some planes. The planes need not be the mesh's own: the remesher
/// supplies those of the source, so that simplifying converges on the source and not on the voxels.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// Each vertex has a single fan of triangles.
    pub mesh: TriangleMesh,
    /// For each vertex, weighted by area.
    pub quadrics: Vec<Quadric>,
    /// The size of the smallest feature that the mesh can show, such as a voxel's side.
    pub detail: f32,
    /// Whether pieces that face inwards inside others are meant to, as the walls of cavities.
    pub keeps_cavities: bool,
}

/// Part of a surface, reduced by itself.
#[derive(Clone, Debug)]
pub struct Patch {
    /// What is left.
    pub surface: Surface,
    /// For each vertex, its index before the reduction.
    pub origins: Vec<u32>,
}

impl Surface {
    /// `mesh` with its own planes. Equal positions are welded, and surfaces that only touch are parted.
    pub fn of_mesh(mesh: &TriangleMesh) -> Self {
        let mut welded = topology::weld(mesh);
        welded.triangles.retain(|&[a, b, c]| a != b && b != c && c != a);
        let area: f32 =
            (0..welded.triangles.len()).map(|triangle| welded.area_normal(triangle).length() / 2.0).sum();
        let detail = (area / welded.positions.len().max(1) as f32).sqrt();
        Self::with_detail(welded, detail).retain(|_| true)
    }

    /// The surface with only the triangles that are `kept`. Vertices where the rest now only touch are parted.
    pub fn retain(&self, kept: impl Fn(usize) -> bool) -> Self {
        let triangles: Vec<_> = (0..self.mesh.triangles.len())
            .filter(|&index| kept(index))
            .map(|index| self.mesh.triangles[index])
            .collect();
        let (count, fans) =
            topology::fans(&topology::twins(&triangles, self.mesh.positions.len()), |_, _| true);
        let mut origins = vec![0; count];
        fans.iter()
            .zip(triangles.as_flattened())
            .for_each(|(&fan, &vertex)| origins[fan as usize] = vertex as usize);
        let positions = origins.iter().map(|&vertex| self.mesh.positions[vertex]).collect();
        let quadrics = origins.iter().map(|&vertex| self.quadrics[vertex]).collect();
        Self { mesh: TriangleMesh { positions, triangles: fans.as_chunks().0.to_vec() }, quadrics, ..*self }
    }

    /// `mesh` as it is, with its own planes and features of this size.
    pub fn with_detail(mesh: TriangleMesh, detail: f32) -> Self {
        let mut quadrics = vec![Quadric::default(); mesh.positions.len()];
        for (triangle, vertices) in mesh.triangles.iter().enumerate() {
            let normal = mesh.area_normal(triangle);
            let plane = Quadric::of_plane(
                mesh.corners(triangle)[0],
                normal.normalize_or_zero(),
                normal.length() / 6.0,
            );
            vertices.iter().for_each(|&vertex| quadrics[vertex as usize] = quadrics[vertex as usize] + plane);
        }
        Self { mesh, quadrics, detail, keeps_cavities: true }
    }

    /// Makes a vertex's sliding along `direction` count as error, times that vector's length, over this area.
    pub fn tie(&mut self, vertex: usize, direction: Vec3, area: f32) {
        let (point, weight) = (self.mesh.positions[vertex], area * direction.length_squared() / 2.0);
        // Two planes that face opposite ways leave the way that the vertex faces alone.
        let [front, back] =
            [1.0, -1.0].map(|sign| Quadric::of_plane(point, direction.normalize_or_zero() * sign, weight));
        self.quadrics[vertex] = self.quadrics[vertex] + front + back;
    }

    /// Makes error count `importance(vertex)` times as much at each vertex. Values are above zero.
    pub fn weigh(&mut self, importance: impl Fn(usize) -> f32) {
        self.quadrics
            .iter_mut()
            .enumerate()
            .for_each(|(vertex, quadric)| *quadric = *quadric * importance(vertex));
    }

    /// Collapses edges whose root-mean-square error is below `error`, cheapest first, until `floor`
    /// triangles are left. Topology, open borders and `locked` vertices stay as they are, so the patch
    /// still fits its neighbours.
    pub fn reduce(self, locked: &[u32], error: f32, floor: usize, regularize: bool) -> Patch {
        let goal =
            Goal { budget: usize::MAX, floor, error, cost: f32::MAX, may_change_topology: false, regularize };
        let mut decimator = Decimator::new(self, locked, goal);
        decimator.sweep();
        decimator.finish().0
    }

    /// Adds `patch`. `shared` gives, for a vertex's origin, the place that holds its index in this surface
    /// if other patches have that vertex too; [`NONE`] there means that this patch is the first.
    /// The quadrics of a shared vertex are added.
    pub fn join(&mut self, patch: &Patch, places: &mut [u32], shared: impl Fn(u32) -> Option<usize>) {
        let mut add = |(vertex, &origin): (usize, &u32)| {
            let mut unshared = NONE;
            let index = shared(origin).map_or(&mut unshared, |place| &mut places[place]);
            if *index == NONE {
                *index = self.quadrics.len() as u32;
                self.mesh.positions.push(patch.surface.mesh.positions[vertex]);
                self.quadrics.push(Quadric::default());
            }
            self.quadrics[*index as usize] = self.quadrics[*index as usize] + patch.surface.quadrics[vertex];
            *index
        };
        let indices: Vec<u32> = patch.origins.iter().enumerate().map(&mut add).collect();
        let triangles = &patch.surface.mesh.triangles;
        self.mesh
            .triangles
            .extend(triangles.iter().map(|triangle| triangle.map(|vertex| indices[vertex as usize])));
    }
}
