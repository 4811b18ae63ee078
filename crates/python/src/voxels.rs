//! A voxel tree that Python holds.

use std::sync::Arc;

use meshkiln::formats::synthesis::Target;
use meshkiln::formats::voxels::{Precision, read_tree, write_tree};
use meshkiln::glam::{UVec3, Vec3};
use meshkiln::voxel::{Grid, Header, MAX_SIDE, Streams, Tree, Voxel};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::arrays::{items, rows};
use crate::errors::{InputError, OutOfMemoryError};
use crate::worker::run_plain;

type Point = (f64, f64, f64);

#[pyclass(frozen, module = "meshkiln._native")]
pub struct Voxels(pub Arc<Tree>);

impl Voxels {
    /// A value for each filled voxel.
    fn list<T: Send>(&self, py: Python, value: impl Fn((UVec3, Voxel)) -> T + Send) -> PyResult<Vec<T>> {
        let (count, mut values) = (self.count(), Vec::new());
        let too_many =
            |_| OutOfMemoryError::new_err(format!("{count} voxels are too many to list; lower resolution"));
        values.try_reserve_exact(count as usize).map_err(too_many)?;
        py.detach(|| values.extend(self.0.voxels().map(value)));
        Ok(values)
    }
}

#[pymethods]
impl Voxels {
    /// `colours` has a row for each position, or none.
    #[new]
    fn new(
        py: Python,
        positions: PyBuffer<u32>,
        colours: PyBuffer<u8>,
        size: [u32; 3],
        origin: Point,
        pitch: f64,
    ) -> PyResult<Self> {
        let grid = Grid { size: size.into(), origin: origin.into(), pitch };
        if !size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(InputError::new_err(format!(
                "the grid is {size:?}; each side must be from 1 to {MAX_SIDE}"
            )));
        }
        if !(pitch > 0.0 && grid.bounds().iter().all(|corner| corner.is_finite())) {
            return Err(InputError::new_err("origin must be finite, and voxel_size finite and above zero"));
        }
        let (positions, colours): (Vec<UVec3>, Vec<[u8; 3]>) = (items(py, &positions)?, items(py, &colours)?);
        let header = Header::new(grid, Streams { colours: !colours.is_empty(), ..Streams::NONE });
        let voxel = |index: usize| Voxel {
            colour: colours.get(index).copied().unwrap_or_default(),
            ..Voxel::default()
        };
        let voxels = positions.iter().enumerate().map(|(index, &position)| (position, voxel(index)));
        run_plain(py, || Ok(Self(Tree::from_voxels(header, voxels).into())))
    }

    fn count(&self) -> u64 {
        self.0.voxel_count()
    }

    /// The size, the origin and the side of a voxel.
    fn grid(&self) -> ((u32, u32, u32), Point, f64) {
        let Grid { size, origin, pitch } = self.0.header().grid;
        (size.into(), origin.into(), pitch)
    }

    fn positions(&self, py: Python) -> PyResult<Py<PyAny>> {
        rows::<u32, UVec3>(py, &self.list(py, |(position, _)| position)?)
    }

    fn colours(&self, py: Python) -> PyResult<Py<PyAny>> {
        rows::<u8, [u8; 3]>(py, &self.list(py, |(_, voxel)| voxel.colour)?)
    }

    fn normals(&self, py: Python) -> PyResult<Py<PyAny>> {
        rows::<f32, Vec3>(py, &self.list(py, |(_, voxel)| voxel.normal.vector())?)
    }

    fn materials(&self, py: Python) -> PyResult<Py<PyAny>> {
        rows::<u16, u16>(py, &self.list(py, |(_, voxel)| voxel.material)?)
    }

    fn pickled(&self, py: Python) -> PyResult<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let path = &folder.path().join("voxels.svo");
        run_plain(py, || Ok(write_tree(Target { path, inputs: &[] }, &self.0, Precision::Lossless)?))?;
        Ok(std::fs::read(path)?)
    }

    #[staticmethod]
    fn unpickled(py: Python, state: &[u8]) -> PyResult<Self> {
        let folder = tempfile::tempdir()?;
        let path = &folder.path().join("voxels.svo");
        std::fs::write(path, state)?;
        run_plain(py, || Ok(Self(read_tree(path)?.into())))
    }
}
