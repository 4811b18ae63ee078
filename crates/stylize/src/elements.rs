//! A quad or a cube at each sample.

use glam::{DAffine3, Mat3, Vec2, Vec3, Vec3A};
use meshkiln_geometry::topology::number_distinct;
use meshkiln_geometry::{TriangleMesh, Weighted, clusters, shapes};
use meshkiln_kernels::{ALONG_AXES, ALONG_NORMAL, Element, Stance, TO_EYE, UPRIGHT_TO_EYE};
use meshkiln_scene::Primitive;
use meshkiln_voxel::{linear, srgb};
use rayon::prelude::*;

use crate::{Cloud, GRAIN, Sample};

/// glTF gives an instance no colour of its own, so instances share this many materials.
const PALETTE: usize = 256;

/// What stands at each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A square.
    Quad,
    /// A square with UVs, for a picture.
    Sprite,
    /// A cube.
    Cube,
}

/// Which way the front of an element points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Orientation {
    /// Along z, with its sides along x and y.
    Axes,
    /// Along the sample's normal.
    Surface,
    /// At this point, which is relative to the cloud's origin.
    Towards(Vec3),
    /// As near to that as it can while it stands upright.
    UprightTowards(Vec3),
}

/// Light that is worked into the colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shade {
    /// The unit direction towards the light.
    pub light: Vec3,
    /// The least share of its colour that a sample keeps.
    pub floor: f32,
}

/// How to draw a cloud with triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elements {
    /// What stands at each sample.
    pub shape: Shape,
    /// Which way it points.
    pub orientation: Orientation,
    /// What darkens each as a whole, by its sample's normal.
    pub shade: Option<Shade>,
}

impl Elements {
    /// One element of size one, around zero and facing +z.
    pub fn model(&self) -> Primitive {
        let TriangleMesh { positions, triangles } = match self.shape {
            Shape::Cube => shapes::cuboid(Vec3::splat(-0.5), Vec3::splat(0.5)),
            _ => shapes::grid(1, 1, |uv| (uv - 0.5).extend(0.0)),
        };
        let uvs = positions.iter().map(|corner| Vec2::new(corner.x + 0.5, 0.5 - corner.y)).collect();
        let uv_sets = if self.shape == Shape::Sprite { vec![uvs] } else { Vec::new() };
        Primitive { indices: triangles.concat(), positions, uv_sets, ..Primitive::default() }
    }

    /// The orientation and the shade, as kernels take them.
    pub fn stance(&self) -> Stance {
        let (turn, eye) = match self.orientation {
            Orientation::Axes => (ALONG_AXES, Vec3::ZERO),
            Orientation::Surface => (ALONG_NORMAL, Vec3::ZERO),
            Orientation::Towards(eye) => (TO_EYE, eye),
            Orientation::UprightTowards(eye) => (UPRIGHT_TO_EYE, eye),
        };
        let Shade { light, floor } = self.shade.unwrap_or(Shade { light: Vec3::ZERO, floor: 1.0 });
        Stance { eye, turn, light, floor }
    }

    /// The sides and the centre of the element of one sample.
    fn pose(&self, cloud: &Cloud, index: usize) -> (Mat3, Vec3) {
        let (sample, size) = (&cloud.samples[index], cloud.element_size);
        let Element { right, up, front, centre } =
            self.stance().element(sample.position.into(), sample.unit_normal().into(), size, index as u32);
        (Mat3::from_cols(right.into(), up.into(), front.into()) * size, centre.into())
    }

    fn colour(&self, sample: &Sample) -> Vec3A {
        Vec3A::from_vec4(sample.linear_colour()) * self.stance().shade(sample.unit_normal().into())
    }

    /// Every element in one primitive, with vertex colours. It has no normals, so its faces are flat.
    pub fn merged(&self, cloud: &Cloud) -> Primitive {
        let (model, count) = (self.model(), cloud.samples.len());
        let corners = model.positions.len();
        let (mut positions, mut colours) =
            (bytemuck::zeroed_vec(count * corners), bytemuck::zeroed_vec(count * corners));
        let mut indices = vec![0; count * model.indices.len()];
        let elements = (positions.par_chunks_mut(corners).zip(colours.par_chunks_mut(corners)))
            .zip(indices.par_chunks_mut(model.indices.len()));
        elements.enumerate().with_min_len(GRAIN).for_each(|(index, ((positions, colours), indices))| {
            let (sides, centre) = self.pose(cloud, index);
            positions.iter_mut().zip(&model.positions).for_each(|(to, &from)| *to = centre + sides * from);
            colours.fill(self.colour(&cloud.samples[index]).extend(1.0));
            indices
                .iter_mut()
                .zip(&model.indices)
                .for_each(|(to, from)| *to = (index * corners) as u32 + from);
        });
        let uv_sets = model.uv_sets.iter().map(|uvs| uvs.repeat(count)).collect();
        Primitive { indices, positions, colours, uv_sets, ..Primitive::default() }
    }

    /// Up to 256 linear colours, each with the transforms of the copies of [`Elements::model`] that have it.
    pub fn instanced(&self, cloud: &Cloud) -> Vec<(Vec3, Vec<DAffine3>)> {
        let colours = Vec::from_iter(cloud.samples.iter().map(|sample| srgb(self.colour(sample))));
        let (kinds, firsts) = number_distinct(colours.iter());
        let entry = |(item, &first): (usize, &u32)| Weighted {
            item,
            traits: colours[first as usize].map(f64::from),
            count: 0.0,
        };
        let mut entries = Vec::from_iter(firsts.iter().enumerate().map(entry));
        kinds.iter().for_each(|&kind| entries[kind as usize].count += 1.0);

        let (mut groups, mut group_of_kind) = (Vec::new(), vec![0; firsts.len()]);
        for members in clusters(entries, PALETTE) {
            members.iter().for_each(|member| group_of_kind[member.item] = groups.len());
            groups.push((
                linear([0, 1, 2].map(|axis| Weighted::mean(&members, axis).round() as u8)).into(),
                Vec::new(),
            ));
        }
        for (index, kind) in kinds.into_iter().enumerate() {
            let (sides, centre) = self.pose(cloud, index);
            let transform = DAffine3::from_mat3_translation(sides.as_dmat3(), centre.as_dvec3());
            groups[group_of_kind[kind as usize]].1.push(transform);
        }
        groups
    }
}
