//! What the simplifier works on: a mesh, and the planes that each vertex should stay near.

use glam::Vec3;
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::{self, NONE};

use rayon::prelude::*;

use crate::Quadric;
use crate::cells::{Cut, LARGEST_CELL, change_cells};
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
    pub fn weigh(&mut self, importance: impl Fn(usize) -> f32 + Sync) {
        self.quadrics
            .par_iter_mut()
            .enumerate()
            .with_min_len(1 << 12)
            .for_each(|(vertex, quadric)| *quadric = *quadric * importance(vertex));
    }

    /// Collapses edges whose root-mean-square error is below `error`, cheapest first, until `floor`
    /// triangles are left. Topology and open borders stay as they are, so the patch still fits its neighbours.
    pub fn reduce(self, error: f32, floor: usize, regularize: bool) -> Patch {
        let goal = Goal {
            budget: usize::MAX,
            floor,
            error,
            cost: f32::MAX,
            may_change_topology: false,
            regularize,
            ..Goal::NONE
        };
        let swept = |surface: Self| {
            let mut decimator = Decimator::new(surface, &[], goal);
            decimator.sweep();
            decimator.finish().0
        };
        let count = self.mesh.triangles.len();
        if count < 3 * LARGEST_CELL {
            return swept(self);
        }
        let cut = Cut { size: LARGEST_CELL, round: 0, least_kept: 2.0 * floor as f32 / count as f32 };
        let (first, _) = change_cells(&self, goal, cut, Decimator::sweep);
        let Patch { surface, origins } = swept(first.surface);
        Patch { surface, origins: origins.into_iter().map(|vertex| first.origins[vertex as usize]).collect() }
    }

    /// The surface with only the triangles that are `kept`, which are whole pieces.
    pub fn retain_pieces(&mut self, kept: impl Fn(usize) -> bool) {
        let mut indices = 0..;
        self.mesh.triangles.retain(|_| indices.next().is_some_and(&kept));
    }
}

impl Patch {
    /// `patches` as one. Vertices for which `shared`, given their patch and their place in it, returns the same number
    /// below `count` become one, with the sum of their quadrics.
    pub fn join(patches: &[Self], count: usize, shared: impl Fn(usize, usize) -> Option<usize>) -> Self {
        let (mut places, mut firsts, mut repeats) = (vec![NONE; count], Vec::new(), Vec::new());
        let mut number = |patch: usize, vertex: usize| {
            let mut unshared = NONE;
            let place = shared(patch, vertex).map_or(&mut unshared, |key| &mut places[key]);
            if *place == NONE {
                *place = firsts.len() as u32;
                firsts.push((patch as u32, vertex as u32));
            } else {
                repeats.push((*place as usize, &patches[patch].surface.quadrics[vertex]));
            }
            *place
        };
        let numbers: Vec<Vec<u32>> = (0..patches.len())
            .map(|patch| (0..patches[patch].origins.len()).map(|vertex| number(patch, vertex)).collect())
            .collect();

        let renumbered = |(patch, numbers): (&Self, &Vec<u32>)| {
            let triangles = patch.surface.mesh.triangles.iter();
            triangles.map(|triangle| triangle.map(|vertex| numbers[vertex as usize])).collect()
        };
        let gather = |&(patch, vertex): &(u32, u32)| {
            let (Self { surface, origins }, vertex) = (&patches[patch as usize], vertex as usize);
            ((surface.mesh.positions[vertex], surface.quadrics[vertex]), origins[vertex])
        };
        let (triangles, ((positions, mut quadrics), origins)): (_, ((_, Vec<Quadric>), _)) = rayon::join(
            || patches.par_iter().zip(&numbers).map(renumbered).collect::<Vec<Vec<_>>>().concat(),
            || firsts.par_iter().with_min_len(1 << 12).map(gather).collect(),
        );
        repeats.into_iter().for_each(|(place, &quadric)| quadrics[place] = quadrics[place] + quadric);
        let like = patches.first().map_or_else(Surface::default, |patch| Surface {
            mesh: TriangleMesh::default(),
            quadrics: Vec::new(),
            ..patch.surface
        });
        Self { surface: Surface { mesh: TriangleMesh { positions, triangles }, quadrics, ..like }, origins }
    }
}
