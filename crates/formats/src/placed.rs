//! A scene as the formats without a hierarchy see it: posed parts in world space.

use std::io::{self, Write};

use glam::{Affine2, DVec3, Vec2};
use meshkiln_scene::{Error, Material, Pose, Posed, Primitive, Scene, origin_for};
use rayon::prelude::*;

use crate::plain_maps::main_texture;
use crate::values::flip_v;

/// Every drawn copy of every primitive.
pub(crate) struct Placed<'a> {
    pub scene: &'a Scene,
    pub parts: Vec<PlacedPart<'a>>,
    /// Whether the model is so far from zero that `f32` would lose its detail.
    pub is_far: bool,
}

pub(crate) struct PlacedPart<'a> {
    /// Which of the scene's placements it belongs to.
    pub object: usize,
    pub name: &'a str,
    pub posed: Posed<'a>,
    pub material: Option<&'a Material>,
    /// The UV set and transform of the material's main texture.
    uv_layout: (usize, Affine2),
    mirrored: bool,
}

impl<'a> Placed<'a> {
    pub fn new(scene: &'a Scene, pose: &'a Pose) -> Result<Self, Error> {
        scene.check_triangle_limit()?;
        let (placements, mut parts) = (scene.placements()?, Vec::new());
        for (object, placement) in placements.iter().enumerate() {
            let (node, mesh) = (&scene.nodes[placement.node], &scene.meshes[placement.mesh]);
            for primitive in mesh.primitives.iter().filter(|primitive| !primitive.indices.is_empty()) {
                let posed = pose.place(placement, primitive);
                let name = if node.name.is_empty() { &mesh.name } else { &node.name };
                let material = primitive.material.map(|material| &scene.materials[material]);
                let main = material.and_then(main_texture).unwrap_or_default();
                let uv_layout = (main.uv_set, main.transform.matrix());
                parts.push(PlacedPart {
                    object,
                    name,
                    posed,
                    material,
                    uv_layout,
                    mirrored: posed.is_mirrored(),
                });
            }
        }
        let bounds = Posed::bounds(&parts.iter().map(|part| part.posed).collect::<Vec<_>>());
        let overflows = bounds.iter().flatten().any(|corner| !corner.as_vec3().is_finite());
        if overflows || placements.iter().any(|placement| !placement.transform.is_finite()) {
            let cause = "puts vertices beyond the range of 32-bit numbers; scale it down".to_owned();
            return Err(Error::Invalid { place: "the model".to_owned(), cause });
        }
        Ok(Self {
            scene,
            parts,
            is_far: bounds.is_some_and(|[min, max]| origin_for(min, max) != DVec3::ZERO),
        })
    }
}

impl<'a> PlacedPart<'a> {
    pub fn primitive(&self) -> &'a Primitive {
        self.posed.primitive
    }

    /// The one UV that these formats hold: the main texture's, transformed, with v up.
    pub fn uv(&self, vertex: usize) -> Option<Vec2> {
        let (set, transform) = self.uv_layout;
        Some(flip_v(transform.transform_point2(*self.primitive().uv_sets.get(set)?.get(vertex)?)))
    }

    /// The vertices of a triangle, counter-clockwise in the world.
    pub fn triangle(&self, index: usize) -> [u32; 3] {
        let [a, b, c] = self.primitive().indices.as_chunks().0[index];
        if self.mirrored { [a, c, b] } else { [a, b, c] }
    }
}

/// Writes `count` records in order, formatting them on all threads.
pub(crate) fn write_each(
    out: &mut impl Write,
    count: usize,
    record: impl Fn(&mut Vec<u8>, usize) -> io::Result<()> + Sync,
) -> io::Result<()> {
    const BLOCK: usize = 1 << 12;
    const BATCH: usize = 64 * BLOCK;
    for first in (0..count).step_by(BATCH) {
        let blocks = (first..count.min(first + BATCH)).into_par_iter().step_by(BLOCK).map(|start| {
            let mut bytes = Vec::new();
            (start..count.min(start + BLOCK)).try_for_each(|index| record(&mut bytes, index)).map(|()| bytes)
        });
        blocks.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(|bytes| out.write_all(bytes))?;
    }
    Ok(())
}
