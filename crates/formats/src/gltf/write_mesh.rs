//! Primitives as accessors, mended where the scene allows what glTF forbids.

use std::borrow::Cow;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_scene::{Mesh, MorphTarget, Primitive, Scene, Topology};
use serde_json::{Map, Value, json};

use super::schema::{Component, mode};
use super::write_buffer::{Buffer, Stream, Usage};
use crate::values::unit;

type Named<'a> = Vec<(String, Stream<'a>)>;

/// One primitive's accessors.
pub struct Streams<'a> {
    primitive: &'a Primitive,
    indices: Option<Stream<'a>>,
    attributes: Named<'a>,
    targets: Vec<Named<'a>>,
}

/// The primitives of a mesh that draw something.
pub fn drawn(mesh: &Mesh) -> impl Iterator<Item = &Primitive> {
    mesh.primitives.iter().filter(|primitive| !primitive.indices.is_empty())
}

pub fn has_influences(mesh: &Mesh) -> bool {
    drawn(mesh).any(|primitive| primitive.influence_sets.iter().any(|set| !set.is_empty()))
}

impl<'a> Streams<'a> {
    pub fn of(scene: &Scene, mesh: &Mesh, primitive: &'a Primitive) -> Self {
        let count = primitive.positions.len();
        let mut attributes = vec![("POSITION".to_owned(), positions(&primitive.positions[..]))];
        let (has_normals, has_tangents) = (!primitive.normals.is_empty(), !primitive.tangents.is_empty());
        if has_normals {
            let normals = unit_normals(primitive);
            if has_tangents {
                let tangents = unit_tangents(&primitive.tangents, &normals);
                attributes.push(("TANGENT".into(), Stream::floats(tangents, Usage::Vertices)));
            }
            attributes.push(("NORMAL".into(), Stream::floats(normals, Usage::Vertices)));
        }
        let textures = primitive.material.iter().flat_map(|&material| scene.materials[material].textures());
        let set_count = textures.map(|texture| texture.uv_set + 1).fold(primitive.uv_sets.len(), usize::max);
        for set in 0..set_count {
            let uvs = primitive.uv_sets.get(set).filter(|uvs| !uvs.is_empty());
            let uvs: Cow<[Vec2]> = uvs.map_or_else(|| vec![Vec2::ZERO; count].into(), Cow::from);
            attributes.push((format!("TEXCOORD_{set}"), Stream::floats(uvs, Usage::Vertices)));
        }
        if !primitive.colours.is_empty() {
            let colours: Vec<Vec4> =
                primitive.colours.iter().map(|c| c.clamp(Vec4::ZERO, Vec4::ONE)).collect();
            attributes.push(("COLOR_0".into(), Stream::floats(colours, Usage::Vertices)));
        }
        if has_influences(mesh) {
            for (set, (joints, weights)) in influence_sets(primitive).into_iter().enumerate() {
                attributes
                    .push((format!("JOINTS_{set}"), Stream::new(joints, Component::U16, Usage::Vertices)));
                attributes.push((format!("WEIGHTS_{set}"), Stream::floats(weights, Usage::Vertices)));
            }
        }

        let target = |index: usize| {
            static NONE: MorphTarget = MorphTarget { positions: vec![], normals: vec![], tangents: vec![] };
            let target = primitive.morph_targets.get(index).unwrap_or(&NONE);
            let moves: Cow<[Vec3]> = if target.positions.is_empty() {
                vec![Vec3::ZERO; count].into()
            } else {
                (&target.positions).into()
            };
            let mut named = vec![("POSITION".to_owned(), positions(moves))];
            for (name, offsets, has_base) in [
                ("NORMAL", &target.normals, has_normals),
                ("TANGENT", &target.tangents, has_normals && has_tangents),
            ] {
                if has_base && !offsets.is_empty() {
                    named.push((name.into(), Stream::floats(offsets, Usage::Vertices)));
                }
            }
            named
        };
        let targets = (0..mesh.morph_target_count()).map(target).collect();
        Self { primitive, indices: indices(primitive), attributes, targets }
    }

    /// Moves the accessors into `buffer`, and returns the primitive's JSON.
    pub fn store(self, buffer: &mut Buffer<'a>) -> Value {
        let indices = self.indices.map(|indices| buffer.accessor(indices));
        let mut store = |named: Named<'a>| -> Map<String, Value> {
            named.into_iter().map(|(name, stream)| (name, buffer.accessor(stream).into())).collect()
        };
        json!({
            "attributes": store(self.attributes),
            "targets": self.targets.into_iter().map(store).collect::<Vec<_>>(),
            "indices": indices,
            "material": self.primitive.material,
            "mode": match self.primitive.topology {
                Topology::Points => Some(mode::POINTS),
                Topology::Lines => Some(mode::LINES),
                Topology::Triangles => None,
            },
        })
    }
}

fn positions<'a>(points: impl Into<Cow<'a, [Vec3]>>) -> Stream<'a> {
    let points = points.into();
    let (min, max) = points.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), &p| (min.min(p), max.max(p)));
    Stream {
        range: Some([min, max].map(|corner| corner.to_array().to_vec())),
        ..Stream::floats(points, Usage::Vertices)
    }
}

fn indices(primitive: &Primitive) -> Option<Stream<'_>> {
    let (indices, count) = (&primitive.indices, primitive.positions.len());
    if primitive.topology == Topology::Points && indices.iter().copied().eq(0..count as u32) {
        return None;
    }
    let usage =
        if primitive.topology == Topology::Triangles { Usage::TriangleIndices } else { Usage::OtherIndices };
    // The greatest value of each type is reserved for restarting strips.
    Some(if count <= usize::from(u16::MAX) {
        Stream::new(indices.iter().map(|&index| index as u16).collect::<Vec<_>>(), Component::U16, usage)
    } else {
        Stream::new(indices, Component::U32, usage)
    })
}

/// A vertex without a normal takes that of a triangle around it.
fn unit_normals(primitive: &Primitive) -> Vec<Vec3> {
    let mut normals: Vec<Vec3> = primitive.normals.iter().copied().map(unit).collect();
    if normals.contains(&Vec3::ZERO) {
        for triangle in primitive.indices.as_chunks::<3>().0.iter().take(primitive.triangle_count()) {
            let [a, b, c] = triangle.map(|vertex| primitive.positions[vertex as usize].as_dvec3());
            for &vertex in triangle {
                if normals[vertex as usize] == Vec3::ZERO {
                    normals[vertex as usize] = (b - a).cross(c - a).normalize_or_zero().as_vec3();
                }
            }
        }
        normals.iter_mut().filter(|normal| **normal == Vec3::ZERO).for_each(|normal| *normal = Vec3::Y);
    }
    normals
}

fn unit_tangents(tangents: &[Vec4], normals: &[Vec3]) -> Vec<Vec4> {
    let mend = |(tangent, normal): (&Vec4, &Vec3)| {
        let direction = Some(unit(tangent.truncate())).filter(|&direction| direction != Vec3::ZERO);
        direction.unwrap_or_else(|| normal.any_orthonormal_vector()).extend(1f32.copysign(tangent.w))
    };
    tangents.iter().zip(normals).map(mend).collect()
}

type InfluenceSet = (Vec<[u16; 4]>, Vec<[f32; 4]>);

/// Joints and weights, with no joint twice and weights that sum to one.
fn influence_sets(primitive: &Primitive) -> Vec<InfluenceSet> {
    let count = primitive.positions.len();
    let mut sets = vec![(vec![[0; 4]; count], vec![[0.0; 4]; count]); primitive.influence_sets.len().max(1)];
    let mut merged: Vec<(usize, f32)> = Vec::new();
    for vertex in 0..count {
        merged.clear();
        for (joint, weight) in primitive.influences(vertex).filter(|&(_, weight)| weight > 0.0) {
            match merged.iter_mut().find(|(known, _)| *known == joint) {
                Some((_, sum)) => *sum += weight,
                None => merged.push((joint, weight)),
            }
        }
        if merged.is_empty() {
            merged.push((0, 1.0));
        }
        let total: f64 = merged.iter().map(|&(_, weight)| f64::from(weight)).sum();
        for (slot, &(joint, weight)) in merged.iter().enumerate() {
            let (joints, weights) = &mut sets[slot / 4];
            joints[vertex][slot % 4] = joint as u16;
            weights[vertex][slot % 4] = (f64::from(weight) / total) as f32;
        }
    }
    sets
}
