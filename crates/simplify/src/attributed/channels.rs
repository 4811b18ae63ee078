//! A vertex's attributes as one row of numbers, each of which is fitted as the mesh changes.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_geometry::vertex_normals;

use super::parts::{Part, Parts};

/// How far apart, in the frame, two joints carry a vertex in a usual pose.
const JOINT_TRAVEL: f32 = 0.1;

/// Where each attribute lies in the row. Those that no part has take no room.
#[derive(Clone)]
pub struct Channels {
    pub uvs: Range<usize>,
    pub colour: Range<usize>,
    /// Where a made-up pose takes the vertex. One number for each joint and morph target would cost far more, and
    /// say little more.
    pub motion: Range<usize>,
}

pub const NORMAL: Range<usize> = 0..3;

/// A direction for each number, far from those of the numbers near it.
fn scattered(number: usize) -> Vec3 {
    let height = 2.0 * (number as f64 * 0.414_213_56).fract() as f32 - 1.0;
    (Vec2::from_angle(number as f32 * 2.399_963) * (1.0 - height * height).sqrt()).extend(height)
}

impl Channels {
    pub fn of(all: &Parts) -> Self {
        let mut end = NORMAL.end;
        let mut room = |count: &dyn Fn(&Part) -> usize| {
            let start = end;
            end += all.parts.iter().map(count).max().unwrap_or(0);
            start..end
        };
        Self {
            uvs: room(&|part| 2 * part.primitive.uv_sets.len()),
            colour: room(&|part| if part.primitive.colours.is_empty() { 0 } else { 4 }),
            motion: room(&|part| if part.to_mesh.is_some() { 0 } else { 3 }),
        }
    }

    pub fn count(&self) -> usize {
        self.motion.end
    }

    /// The rows of a part's vertices, one after another.
    pub fn rows(&self, all: &Parts, part: &Part) -> Vec<f32> {
        let primitive = &part.primitive;
        // Stand-ins for a part that is shaded flat, so that its shading counts too.
        let smooth = || vertex_normals(&primitive.positions, primitive.indices.as_chunks().0);
        let normals = if primitive.normals.is_empty() { &smooth() } else { &primitive.normals };
        let mut rows = vec![0.0; primitive.positions.len() * self.count()];
        for (vertex, row) in rows.chunks_mut(self.count()).enumerate() {
            normals[vertex].write_to_slice(row);
            for (set, slot) in primitive.uv_sets.iter().zip(row[self.uvs.clone()].chunks_mut(2)) {
                set.get(vertex).unwrap_or(&Vec2::ZERO).write_to_slice(slot);
            }
            if !self.colour.is_empty() {
                primitive
                    .colours
                    .get(vertex)
                    .unwrap_or(&Vec4::ONE)
                    .write_to_slice(&mut row[self.colour.start..]);
            }
            if part.to_mesh.is_none() {
                motion(all, part, vertex).write_to_slice(&mut row[self.motion.start..]);
            }
        }
        rows
    }
}

fn motion(all: &Parts, part: &Part, vertex: usize) -> Vec3 {
    let bent: Vec3 = part.primitive.influences(vertex).map(|(joint, weight)| scattered(joint) * weight).sum();
    let morphed = part.primitive.morph_targets.iter().enumerate().filter_map(|(number, target)| {
        // Turning each target its own way keeps them from cancelling.
        Some(glam::Quat::from_scaled_axis(scattered(number) * 2.0) * *target.positions.get(vertex)?)
    });
    let scale = all.frame.scale * part.placement.transform.matrix3.determinant().abs().cbrt();
    bent * JOINT_TRAVEL + morphed.sum::<Vec3>() * scale as f32
}
