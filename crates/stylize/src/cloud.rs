//! Samples, and the points and segments that show them.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec3A, Vec4};
use meshkiln_scene::{Primitive, Topology};
use meshkiln_voxel::{linear, srgb};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::GRAIN;

const UNIT: f32 = i16::MAX as f32;

/// A point of a surface, in 24 bytes that a GPU reads as `Float32x3`, `Snorm16x4` and `Unorm8x4`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Sample {
    /// Relative to the cloud's origin.
    pub position: Vec3,
    /// The unit normal times 32,767, or zero if there is none. The fourth is unused.
    pub normal: [i16; 4],
    /// sRGB colour, and linear alpha.
    pub colour: [u8; 4],
}

impl Sample {
    /// From a unit or zero normal, and a linear colour with alpha.
    #[inline(always)]
    pub fn new(position: Vec3, normal: Vec3A, colour: Vec4) -> Self {
        let ([x, y, z], [r, g, b]) = ((normal * UNIT).round().to_array(), srgb(Vec3A::from_vec4(colour)));
        Self {
            position,
            normal: [x as i16, y as i16, z as i16, 0],
            colour: [r, g, b, (colour.w * 255.0 + 0.5) as u8],
        }
    }

    /// Its unit normal; zero if it has none.
    #[inline]
    pub fn unit_normal(&self) -> Vec3 {
        Vec3::new(self.normal[0].into(), self.normal[1].into(), self.normal[2].into()).normalize_or_zero()
    }

    /// Its linear colour and alpha.
    #[inline]
    pub fn linear_colour(&self) -> Vec4 {
        let [r, g, b, alpha] = self.colour;
        linear([r, g, b]).extend(f32::from(alpha) / 255.0)
    }
}

/// About how far apart points are that lie on surfaces within a box whose longest side is `size`; zero for none.
pub fn spacing(points: impl Iterator<Item = Vec3> + Clone, size: f64) -> f64 {
    // The surface is measured in cells that hold several points each. One passes through 1.5 for each unit of area.
    let count = points.clone().count().max(1) as f64;
    let cell = size * (6.0 / count.sqrt()).min(0.2);
    let cells = FxHashSet::from_iter(points.map(|point| (point.as_dvec3() / cell).floor().as_i64vec3()));
    cell * (cells.len() as f64 / 1.5 / count).sqrt()
}

/// The samples of a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cloud {
    /// Where the zero of the positions lies in the world.
    pub origin: DVec3,
    /// The samples.
    pub samples: Vec<Sample>,
    /// The two samples of each line, in the styles that draw lines.
    pub segments: Vec<[u32; 2]>,
    /// The side of a quad or a cube, or the length of a normal, in the model's units.
    pub element_size: f32,
}

impl Cloud {
    /// Gives each sample a second one, `element_size` along its normal, and a segment between the two.
    pub fn grow_normals(&mut self) {
        let (count, length) = (self.samples.len(), self.element_size);
        self.samples.extend_from_within(..);
        let tips = self.samples[count..].par_iter_mut().with_min_len(GRAIN);
        tips.for_each(|tip| tip.position += tip.unit_normal() * length);
        self.segments = (0..count as u32).map(|foot| [foot, foot + count as u32]).collect();
    }

    fn each<T: Send>(&self, value: impl Fn(&Sample) -> T + Sync + Send) -> Vec<T> {
        self.samples.par_iter().with_min_len(GRAIN).map(value).collect()
    }

    /// The samples as points, with normals if they all have one.
    pub fn points(&self) -> Primitive {
        let has_normals = self.samples.iter().all(|sample| sample.normal != [0; 4]);
        Primitive {
            topology: Topology::Points,
            indices: (0..self.samples.len() as u32).collect(),
            positions: self.each(|sample| sample.position),
            normals: if has_normals { self.each(Sample::unit_normal) } else { Vec::new() },
            colours: self.each(Sample::linear_colour),
            ..Primitive::default()
        }
    }

    /// The segments as lines.
    pub fn lines(&self) -> Primitive {
        Primitive {
            topology: Topology::Lines,
            indices: self.segments.concat(),
            positions: self.each(|sample| sample.position),
            colours: self.each(|sample| sample.linear_colour().with_w(1.0)),
            ..Primitive::default()
        }
    }
}
