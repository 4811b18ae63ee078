//! Finds where the open borders of meshes meet, so that they stay together.
//!
//! Two meshes that meet at a vertex share one point. That cannot serve a second copy of a mesh that meets
//! something else, or the same mesh in another way, so there the point is pinned.

use glam::{IVec3, Vec3};
use meshkiln_geometry::DisjointSets;
use meshkiln_geometry::topology::{NONE, next, twins};
use meshkiln_scene::{Placement, Pose};
use rustc_hash::FxHashMap;

use super::parts::{Part, Parts};

/// In the frame: vertices this close were meant to coincide, and differ by the rounding of transforms.
const TOUCHING: f32 = 1e-5;
const CELL: f32 = 16.0 * TOUCHING;

/// A border's point, in one copy of its mesh.
#[derive(Clone, Copy)]
struct Contact<'a> {
    position: Vec3,
    point: u32,
    part: &'a Part,
    placement: &'a Placement,
}

#[derive(Default)]
struct Grid<'a>(FxHashMap<IVec3, Vec<Contact<'a>>>);

impl<'a> Grid<'a> {
    /// The contact that is already in the place of `contact`. If there is none, this one is kept.
    fn meet(&mut self, contact: Contact<'a>) -> Option<Contact<'a>> {
        let cell = |shift: f32| ((contact.position + shift) / CELL).floor().as_ivec3();
        let (low, high) = (cell(-TOUCHING), cell(TOUCHING));
        let cells = (low.x..=high.x).flat_map(|x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| IVec3::new(x, y, z)))
        });
        let mut near = cells.filter_map(|cell| self.0.get(&cell)).flatten();
        let met = near.find(|other| other.position.abs_diff_eq(contact.position, TOUCHING)).copied();
        if met.is_none() {
            self.0.entry(cell(0.0)).or_default().push(contact);
        }
        met
    }
}

pub fn join_borders(all: &mut Parts, pose: &Pose, placements: &[Placement]) {
    let borders = border_vertices(all);
    let (mut grid, mut sets) = (Grid::default(), DisjointSets::new(all.positions.len()));
    let point_of = |part: &Part, vertex: usize| all.point_of[part.vertices.start + vertex];
    for (part, border) in all.parts.iter().zip(&borders) {
        for point in border.iter().map(|&vertex| point_of(part, vertex)) {
            let position = all.positions[point as usize];
            if let Some(met) = grid.meet(Contact { position, point, part, placement: &part.placement }) {
                sets.join(point, met.point);
            }
        }
    }

    let mut is_pinned = vec![false; all.positions.len()];
    for placement in placements {
        let first = all.parts.partition_point(|part| part.placement.mesh < placement.mesh);
        let of_mesh = all.parts[first..].iter().take_while(|part| part.placement.mesh == placement.mesh);
        for (part, border) in of_mesh.zip(&borders[first..]).filter(|(part, _)| part.placement != *placement)
        {
            let posed = pose.place(placement, &part.primitive);
            for &vertex in border {
                let position = all.frame.local(posed.position(vertex));
                let contact = Contact { position, point: point_of(part, vertex), part, placement };
                let Some(met) = grid.meet(contact) else { continue };
                let [own, other] = [contact, met].map(|contact| {
                    contact.placement.transform.matrix3 * contact.part.placement.transform.matrix3.inverse()
                });
                if sets.root(contact.point) != sets.root(met.point) || !own.abs_diff_eq(other, 1e-4) {
                    is_pinned[sets.root(contact.point) as usize] = true;
                    is_pinned[sets.root(met.point) as usize] = true;
                }
            }
        }
    }
    all.point_of.iter_mut().for_each(|point| *point = sets.root(*point));
    all.is_pinned = is_pinned;
}

/// For each part, one of its vertices for each point that it has on an open border.
fn border_vertices(all: &Parts) -> Vec<Vec<usize>> {
    let welded: Vec<_> =
        (0..all.triangles.len()).map(|t| all.points_of(t).map(|point| point as u32)).collect();
    let mut is_open = vec![false; all.positions.len()];
    for (edge, _) in (0..).zip(twins(&welded, all.positions.len())).filter(|&(_, twin)| twin == NONE) {
        [edge, next(edge)]
            .into_iter()
            .for_each(|end| is_open[welded.as_flattened()[end as usize] as usize] = true);
    }
    let border = |part: &Part| {
        let points = all.point_of[part.vertices.clone()].iter().enumerate();
        points
            .filter(|&(_, &point)| std::mem::take(&mut is_open[point as usize]))
            .map(|pair| pair.0)
            .collect()
    };
    all.parts.iter().map(border).collect()
}
