//! A scene's drawn primitives as one mesh, each once and in the place of its largest copy.

use std::ops::Range;

use glam::{DAffine3, Vec3};
use meshkiln_geometry::topology::{number_distinct, position_key};
use meshkiln_scene::{Error, Frame, Placement, Pose, Primitive, Scene};
use rayon::prelude::*;

use super::contacts;

/// One primitive.
pub(super) struct Part {
    /// The copy that stands for all.
    pub placement: Placement,
    /// Which primitive of its mesh it is.
    pub index: usize,
    /// With equal vertices merged.
    pub primitive: Primitive,
    pub copies: u64,
    /// From the frame to the mesh's space, if its vertices may go anywhere. Those of a skin or a morph keep to
    /// the source's, where their weights and offsets are known.
    pub to_mesh: Option<DAffine3>,
    pub vertices: Range<usize>,
    pub triangles: Range<usize>,
}

/// A scene, ready to be reduced to any number of sizes.
pub struct Parts<'a> {
    pub(super) scene: &'a Scene,
    pub(super) frame: Frame,
    pub(super) parts: Vec<Part>,
    /// Of vertices, which are numbered through all the parts.
    pub(super) triangles: Vec<[u32; 3]>,
    /// For each vertex, the point that it shares with those in the same place.
    pub(super) point_of: Vec<u32>,
    /// For each point, in the frame.
    pub(super) positions: Vec<Vec3>,
    /// For each point, whether some copy of it meets a border that would not move with it.
    pub(super) is_pinned: Vec<bool>,
}

impl<'a> Parts<'a> {
    /// Gathers the triangles that `scene` draws. `frame` should bring it near zero and a size of one.
    pub fn new(scene: &'a Scene, frame: Frame) -> Result<Self, Error> {
        let (pose, placements) = (Pose::of(scene)?, scene.placements()?);
        let mut parts = drawn_parts(scene, &placements, frame);
        parts.par_iter_mut().for_each(|part| part.primitive.weld());

        let (mut triangles, mut places) = (Vec::new(), Vec::new());
        for part in &mut parts {
            let (first, first_triangle) = (places.len(), triangles.len());
            let posed = pose.place(&part.placement, &part.primitive);
            let place = |vertex| (part.placement.mesh as u32, frame.local(posed.position(vertex)));
            places.extend((0..part.primitive.positions.len()).map(place));
            let own = part.primitive.indices.as_chunks::<3>().0;
            triangles.extend(own.iter().map(|triangle| triangle.map(|vertex| first as u32 + vertex)));
            (part.vertices, part.triangles) = (first..places.len(), first_triangle..triangles.len());
        }
        let (point_of, firsts) = number_distinct(places.iter().map(|&(mesh, at)| (mesh, position_key(at))));
        let positions = firsts.iter().map(|&vertex| places[vertex as usize].1).collect();
        let mut all = Self { scene, frame, parts, triangles, point_of, positions, is_pinned: Vec::new() };
        contacts::join_borders(&mut all, &pose, &placements);
        Ok(all)
    }

    /// The fewest triangles that leave one to each drawn copy of each primitive.
    pub fn least_triangles(&self) -> u64 {
        self.parts.iter().map(|part| part.copies).sum()
    }

    /// The part that is this primitive of this mesh.
    pub(super) fn find(&self, mesh: usize, index: usize) -> Option<&Part> {
        let found = self.parts.binary_search_by_key(&(mesh, index), |part| (part.placement.mesh, part.index));
        found.ok().map(|found| &self.parts[found])
    }

    pub(super) fn points_of(&self, triangle: usize) -> [usize; 3] {
        self.triangles[triangle].map(|vertex| self.point_of[vertex as usize] as usize)
    }

    pub(super) fn area(&self, triangle: usize) -> f32 {
        let [a, b, c] = self.points_of(triangle).map(|point| self.positions[point]);
        (b - a).cross(c - a).length() / 2.0
    }
}

/// In the order of meshes and their primitives.
fn drawn_parts(scene: &Scene, placements: &[Placement], frame: Frame) -> Vec<Part> {
    let mut parts = Vec::new();
    for (placement, copies) in Placement::largest(placements, scene.meshes.len()).into_iter().flatten() {
        for (index, primitive) in scene.meshes[placement.mesh].primitives.iter().enumerate() {
            let is_rigid = primitive.influence_sets.is_empty() && primitive.morph_targets.is_empty();
            parts.extend((primitive.triangle_count() > 0).then(|| Part {
                placement,
                index,
                primitive: primitive.clone(),
                copies,
                to_mesh: is_rigid.then(|| (frame.transform() * placement.transform).inverse()),
                vertices: 0..0,
                triangles: 0..0,
            }));
        }
    }
    parts
}
