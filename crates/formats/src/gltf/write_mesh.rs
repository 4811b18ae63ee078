//! Primitives as accessors, mended where the scene allows what glTF forbids.

use std::borrow::Cow;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_geometry::Bounds;
use meshkiln_scene::{Mesh, Primitive, Scene, Topology};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::compress::{grid_exponent, quantised_colours};
use super::schema::{Component, mode};
use super::write_buffer::{Buffer, Stream, Usage};
use crate::WriteOptions;
use crate::values::{unit, unit_normals};

type Named<'a> = Vec<(String, Stream<'a>)>;

/// One primitive's accessors.
pub struct Streams<'a> {
    primitive: &'a Primitive,
    indices: Option<Stream<'a>>,
    attributes: Named<'a>,
    targets: Vec<Named<'a>>,
}

/// The primitives of a mesh that draw something.
fn drawn(mesh: &Mesh) -> impl Iterator<Item = &Primitive> {
    mesh.primitives.iter().filter(|primitive| !primitive.indices.is_empty())
}

pub fn has_influences(mesh: &Mesh) -> bool {
    drawn(mesh).any(|primitive| primitive.influence_sets.iter().any(|set| !set.is_empty()))
}

impl<'a> Streams<'a> {
    /// The accessors of the primitives that draw something.
    pub fn of_mesh(scene: &Scene, mesh: &'a Mesh, options: &WriteOptions) -> Vec<Self> {
        let size =
            || Bounds::of(drawn(mesh).flat_map(|primitive| primitive.positions.iter().copied())).size();
        let plan = Plan {
            scene,
            compress: options.compress,
            grid: (options.compress && !options.exact_positions)
                .then(size)
                .filter(|&size| size > 0.0)
                .map(grid_exponent),
            is_skinned: has_influences(mesh),
            target_count: mesh.morph_target_count(),
        };
        let streams = |primitive| {
            let targets = (0..plan.target_count).map(|index| plan.target(primitive, index)).collect();
            let mut streams = Self {
                primitive,
                indices: indices(primitive),
                attributes: plan.attributes(primitive),
                targets,
            };
            if plan.compress {
                let named = streams.attributes.iter_mut().chain(streams.targets.iter_mut().flatten());
                named.map(|(_, stream)| stream).chain(&mut streams.indices).for_each(Stream::pack);
            }
            streams
        };
        drawn(mesh).collect::<Vec<_>>().into_par_iter().map(streams).collect()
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

/// What the primitives of one mesh must agree on.
struct Plan<'a> {
    scene: &'a Scene,
    compress: bool,
    /// The exponent of the grid that positions are snapped to, if they are.
    grid: Option<i32>,
    is_skinned: bool,
    target_count: usize,
}

impl Plan<'_> {
    fn attributes<'a>(&self, primitive: &'a Primitive) -> Named<'a> {
        let mut named = vec![("POSITION".to_owned(), self.positions(Cow::Borrowed(&primitive.positions)))];
        let directions = |stream: Stream<'a>| if self.compress { stream.into_directions() } else { stream };
        if !primitive.normals.is_empty() {
            let normals = unit_normals(primitive);
            if !primitive.tangents.is_empty() {
                let tangents = unit_tangents(&primitive.tangents, &normals);
                named.push(("TANGENT".into(), directions(Stream::floats(tangents, Usage::Vertices))));
            }
            named.push(("NORMAL".into(), directions(Stream::floats(normals, Usage::Vertices))));
        }
        named.extend(self.uv_sets(primitive));
        if !primitive.colours.is_empty() {
            let colours: Vec<Vec4> =
                primitive.colours.iter().map(|c| c.clamp(Vec4::ZERO, Vec4::ONE)).collect();
            let stream = if self.compress {
                quantised_colours(&colours)
            } else {
                Stream::floats(colours, Usage::Vertices)
            };
            named.push(("COLOR_0".into(), stream));
        }
        if self.is_skinned {
            for (set, (joints, weights)) in influence_sets(primitive).into_iter().enumerate() {
                named.push((format!("JOINTS_{set}"), Stream::new(joints, Component::U16, Usage::Vertices)));
                named.push((format!("WEIGHTS_{set}"), Stream::floats(weights, Usage::Vertices)));
            }
        }
        named
    }

    /// The primitive's sets, and zeros for any more that its material reads.
    fn uv_sets<'a>(&self, primitive: &'a Primitive) -> Named<'a> {
        let textures =
            || primitive.material.iter().flat_map(|&material| self.scene.materials[material].textures());
        let set_count =
            textures().map(|texture| texture.uv_set + 1).fold(primitive.uv_sets.len(), usize::max);
        let uv_set = |set: usize| {
            let uvs = primitive.uv_sets.get(set).filter(|uvs| !uvs.is_empty());
            let uvs = uvs.map_or_else(|| vec![Vec2::ZERO; primitive.positions.len()].into(), Cow::from);
            let stream = Stream::floats(uvs, Usage::Vertices);
            let scales =
                textures().filter(|texture| texture.uv_set == set).map(|texture| texture.transform.scale);
            let repeats = scales.map(|scale| scale.abs().max_element()).fold(1.0, f32::max);
            (
                format!("TEXCOORD_{set}"),
                if self.compress { stream.on_grid(grid_exponent(1.0 / repeats)) } else { stream },
            )
        };
        (0..set_count).map(uv_set).collect()
    }

    fn target<'a>(&self, primitive: &'a Primitive, index: usize) -> Named<'a> {
        let target = primitive.morph_targets.get(index);
        let moves = target.map(|target| &target.positions).filter(|moves| !moves.is_empty());
        let moves = moves.map_or_else(|| vec![Vec3::ZERO; primitive.positions.len()].into(), Cow::from);
        let mut named = vec![("POSITION".to_owned(), self.positions(moves))];
        if let (Some(target), false) = (target, primitive.normals.is_empty()) {
            let tangents = if primitive.tangents.is_empty() { &[] } else { &target.tangents[..] };
            for (name, offsets) in [("NORMAL", &target.normals[..]), ("TANGENT", tangents)] {
                named.extend(
                    (!offsets.is_empty()).then(|| (name.into(), Stream::floats(offsets, Usage::Vertices))),
                );
            }
        }
        named
    }

    fn positions<'a>(&self, points: Cow<'a, [Vec3]>) -> Stream<'a> {
        let Bounds { min, max } = Bounds::of(points.iter().copied());
        let range = Some([min, max].map(|corner| corner.to_array().to_vec()));
        let stream = Stream { range, ..Stream::floats(points, Usage::Vertices) };
        match self.grid {
            Some(exponent) => stream.on_grid(exponent),
            None => stream,
        }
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
