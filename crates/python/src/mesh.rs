//! Between a scene and one set of arrays for all its vertices.

use std::collections::BTreeMap;

use meshkiln::Scene;
use meshkiln::geometry::topology::number_distinct;
use meshkiln::glam::{DVec3, Vec2, Vec3, Vec4};
use meshkiln::scene::{self, Mesh, Pose, Posed, Primitive, Topology, origin_for};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{items, rows};

/// All that is drawn, posed and in world space. An attribute is empty if no part has it.
#[derive(Default)]
pub struct Geometry {
    vertices: Vec<DVec3>,
    faces: Vec<[u32; 3]>,
    lines: Vec<[u32; 2]>,
    normals: Vec<Vec3>,
    uv_sets: Vec<Vec<Vec2>>,
    colours: Vec<Vec4>,
    /// Negative for none.
    face_materials: Vec<i32>,
}

/// Arrays of equal lengths, whose indices are in range. Those that were not given are empty.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays {
    vertices: PyBuffer<f64>,
    faces: PyBuffer<u32>,
    normals: PyBuffer<f32>,
    uv_sets: Vec<PyBuffer<f32>>,
    colours: PyBuffer<f32>,
    face_materials: PyBuffer<i32>,
}

/// Appends a part's values, after `absent` for the earlier vertices that had none.
fn append<T: Clone>(all: &mut Vec<T>, first: usize, values: impl ExactSizeIterator<Item = T>, absent: T) {
    if values.len() > 0 {
        all.resize(first, absent);
        all.extend(values);
    }
}

impl Geometry {
    pub fn of_arrays(py: Python, arrays: Arrays) -> PyResult<Self> {
        Ok(Self {
            vertices: items(py, &arrays.vertices)?,
            faces: items(py, &arrays.faces)?,
            lines: Vec::new(),
            normals: items(py, &arrays.normals)?,
            uv_sets: arrays.uv_sets.iter().map(|set| items(py, set)).collect::<PyResult<_>>()?,
            colours: items(py, &arrays.colours)?,
            face_materials: items(py, &arrays.face_materials)?,
        })
    }

    pub fn to_arrays<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (arrays, uv_sets) = (PyDict::new(py), self.uv_sets.iter().map(|set| rows::<f32, _>(py, set)));
        arrays.set_item("vertices", rows::<f64, _>(py, &self.vertices)?)?;
        arrays.set_item("faces", rows::<u32, _>(py, &self.faces)?)?;
        arrays.set_item("lines", rows::<u32, _>(py, &self.lines)?)?;
        arrays.set_item("normals", rows::<f32, _>(py, &self.normals)?)?;
        arrays.set_item("uv_sets", uv_sets.collect::<PyResult<Vec<_>>>()?)?;
        arrays.set_item("colours", rows::<f32, _>(py, &self.colours)?)?;
        arrays.set_item("face_materials", rows::<i32, _>(py, &self.face_materials)?)?;
        Ok(arrays)
    }

    pub fn of_scene(scene: &Scene) -> Result<Self, scene::Error> {
        let (pose, mut all) = (Pose::of(scene)?, Self::default());
        let vertices = scene.count_drawn(|primitive| primitive.positions.len());
        scene.check_triangle_limit()?;
        if vertices > u32::MAX.into() || all.vertices.try_reserve_exact(vertices as usize).is_err() {
            return Err(scene::Error::TooLarge { vertices });
        }
        for placement in scene.placements()? {
            let primitives = &scene.meshes[placement.mesh].primitives;
            primitives.iter().for_each(|primitive| all.add(&pose.place(&placement, primitive)));
        }
        fn pad<T: Clone>(values: &mut Vec<T>, count: usize, absent: T) {
            values.resize(if values.is_empty() { 0 } else { count }, absent);
        }
        pad(&mut all.normals, vertices as usize, Vec3::ZERO);
        pad(&mut all.colours, vertices as usize, Vec4::ONE);
        all.uv_sets.iter_mut().for_each(|set| set.resize(vertices as usize, Vec2::ZERO));
        Ok(all)
    }

    fn add(&mut self, posed: &Posed) {
        let (part, first) = (posed.primitive, self.vertices.len());
        self.vertices.extend((0..part.positions.len()).map(|vertex| posed.position(vertex)));
        append(
            &mut self.normals,
            first,
            (0..part.normals.len()).map(|vertex| posed.normal(vertex)),
            Vec3::ZERO,
        );
        append(&mut self.colours, first, part.colours.iter().copied(), Vec4::ONE);
        self.uv_sets.resize(self.uv_sets.len().max(part.uv_sets.len()), Vec::new());
        for (all, own) in self.uv_sets.iter_mut().zip(&part.uv_sets) {
            append(all, first, own.iter().copied(), Vec2::ZERO);
        }
        let shifted = |index: u32| index + first as u32;
        match part.topology {
            Topology::Triangles => {
                let is_mirrored = posed.is_mirrored();
                let face =
                    |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] }.map(shifted);
                self.faces.extend(part.indices.as_chunks().0.iter().map(face));
                self.face_materials.resize(self.faces.len(), part.material.map_or(-1, |index| index as i32));
            }
            Topology::Lines => {
                self.lines.extend(part.indices.as_chunks().0.iter().map(|ends| ends.map(shifted)))
            }
            Topology::Points => {}
        }
    }

    /// A mesh with a primitive for each material, and the origin of its positions. Without faces, it is points.
    pub fn into_mesh(self, usual_material: Option<usize>) -> (Mesh, DVec3) {
        let Self { vertices, faces, normals, uv_sets, colours, face_materials, .. } = self;
        let corner =
            |pick: fn(DVec3, DVec3) -> DVec3| vertices.iter().copied().reduce(pick).unwrap_or_default();
        let origin = origin_for(corner(DVec3::min), corner(DVec3::max));
        let (topology, indices) = if faces.is_empty() {
            (Topology::Points, (0..vertices.len() as u32).collect())
        } else {
            (Topology::Triangles, faces.into_flattened())
        };
        let positions = vertices.iter().map(|vertex| (vertex - origin).as_vec3()).collect();
        let mut whole =
            Primitive { topology, indices, positions, normals, uv_sets, colours, ..Primitive::default() };

        let mut groups = BTreeMap::<Option<usize>, Vec<u32>>::new();
        for (face, material) in whole.indices.chunks(3).zip(face_materials) {
            groups.entry(material.try_into().ok()).or_default().extend(face);
        }
        let part = |(&material, corners): (&Option<usize>, &Vec<u32>)| {
            let (indices, firsts) = number_distinct(corners.iter());
            let used = Vec::from_iter(firsts.iter().map(|&corner| corners[corner as usize]));
            Primitive { material, ..whole.select_vertices(&used, indices) }
        };
        let primitives = if groups.len() > 1 {
            groups.iter().map(part).collect()
        } else {
            whole.material = groups.into_keys().next().unwrap_or(usual_material);
            vec![whole]
        };
        (Mesh { primitives, ..Mesh::default() }, origin)
    }
}
