//! Turns the reduced mesh back into the scene's primitives.

use glam::{Vec2, Vec3, Vec4};
use meshkiln_geometry::Groups;
use meshkiln_geometry::topology::{compact, number_distinct, position_key};
use meshkiln_scene::{Primitive, Scene};
use rayon::prelude::*;

use super::parts::Part;
use super::state::State;

impl State<'_> {
    pub fn rebuild(&self) -> Scene {
        let (all, wedges) = (self.all, &self.wedges);
        // A point that is where all its anchors are keeps their positions to the bit.
        let mut has_moved: Vec<bool> =
            self.points.iter().zip(&all.positions).map(|(point, &at)| point.position != at.into()).collect();
        for wedge in wedges.iter().filter(|wedge| wedge.uses > 0) {
            has_moved[wedge.point as usize] |= all.point_of[wedge.anchor as usize] != wedge.point;
        }
        let normals = self.normals();
        let parts: Vec<u32> =
            self.triangles.iter().map(|triangle| wedges[triangle[0] as usize].part).collect();
        let of_part = Groups::by_label(all.parts.len(), &parts);
        let rebuilt = |(number, part): (usize, &Part)| {
            let own = |&triangle: &u32| self.triangles[triangle as usize];
            let mut triangles: Vec<_> = of_part.of(number).iter().map(own).collect();
            if triangles.is_empty() {
                return part.primitive.select_vertices(&part.primitive.indices[..3], vec![0, 1, 2]);
            }
            triangles.as_flattened_mut().iter_mut().for_each(|wedge| *wedge -= part.vertices.start as u32);
            let vertices = compact(&mut triangles, part.vertices.len());
            self.primitive(part, &vertices, triangles.into_flattened(), &has_moved, &normals)
        };
        let primitives: Vec<_> = all.parts.par_iter().enumerate().map(rebuilt).collect();
        let mut scene = all.scene.clone();
        for (part, primitive) in all.parts.iter().zip(primitives) {
            scene.meshes[part.placement.mesh].primitives[part.index] = primitive;
        }
        scene
    }

    fn values<const N: usize>(&self, wedge: usize, first: usize) -> [f32; N] {
        std::array::from_fn(|offset| self.row(wedge as u32)[first + offset].value())
    }

    /// Each used wedge's fitted normal. Wedges that shared one in the source, across a seam, still do.
    fn normals(&self) -> Vec<Vec3> {
        let source = |wedge: usize| {
            let part = &self.all.parts[self.wedges[wedge].part as usize];
            part.primitive.normals.get(wedge - part.vertices.start).copied().unwrap_or_default()
        };
        let used: Vec<usize> = (0..self.wedges.len()).filter(|&wedge| self.wedges[wedge].uses > 0).collect();
        let keys = used.iter().map(|&wedge| (self.wedges[wedge].point, position_key(source(wedge))));
        let (groups, firsts) = number_distinct(keys);
        let mut sums = vec![Vec3::ZERO; firsts.len()];
        for (&wedge, &group) in used.iter().zip(&groups) {
            sums[group as usize] += Vec3::from(self.values(wedge, 0)) * self.wedges[wedge].seen;
        }
        let mut normals = vec![Vec3::ZERO; self.wedges.len()];
        for (&wedge, &group) in used.iter().zip(&groups) {
            normals[wedge] = sums[group as usize].normalize_or(source(wedge));
        }
        normals
    }

    /// `vertices` are the part's own numbers of the wedges that `indices` refer to.
    fn primitive(
        &self,
        part: &Part,
        vertices: &[u32],
        indices: Vec<u32>,
        has_moved: &[bool],
        normals: &[Vec3],
    ) -> Primitive {
        let (first, channels) = (part.vertices.start, &self.channels);
        let anchors: Vec<u32> = vertices
            .iter()
            .map(|&vertex| self.wedges[first + vertex as usize].anchor - first as u32)
            .collect();
        let mut result = part.primitive.select_vertices(&anchors, indices);
        for (index, &vertex) in vertices.iter().enumerate() {
            let wedge = first + vertex as usize;
            let point = self.wedges[wedge].point as usize;
            if let Some(to_mesh) = part.to_mesh.filter(|_| has_moved[point]) {
                result.positions[index] =
                    to_mesh.transform_point3(self.points[point].position.as_dvec3()).as_vec3();
            }
            if let Some(normal) = result.normals.get_mut(index) {
                *normal = normals[wedge];
            }
            if let Some(tangent) = result.tangents.get_mut(index) {
                let (old, normal) = (part.primitive.tangents[vertex as usize], normals[wedge]);
                *tangent =
                    old.truncate().reject_from_normalized(normal).normalize_or(old.truncate()).extend(old.w);
            }
            for (set, uvs) in result.uv_sets.iter_mut().enumerate().filter(|(_, uvs)| !uvs.is_empty()) {
                uvs[index] = Vec2::from(self.values(wedge, channels.uvs.start + 2 * set));
            }
            if let Some(colour) = result.colours.get_mut(index) {
                let ceiling = part.primitive.colours[vertex as usize].max(Vec4::ONE);
                *colour = Vec4::from(self.values(wedge, channels.colour.start)).clamp(Vec4::ZERO, ceiling);
            }
        }
        result.optimize_order();
        result
    }
}
