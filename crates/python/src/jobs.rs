//! Runs any job, with objects in the place of its files.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;

use meshkiln::geometry::Cells;
use meshkiln::memory::{Held, Kept, Labels, Memory, Pattern};
use meshkiln_commands::Call;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::arrays::{extents, items, rows, shaped};
use crate::model::Model;
use crate::options::parse;
use crate::pictures::{self, Frame};
use crate::voxels::Voxels;
use crate::worker;

#[derive(FromPyObject)]
pub enum Input {
    Model(Py<Model>),
    Voxels(Py<Voxels>),
    Picture(PyBuffer<u8>),
    Light(PyBuffer<f32>),
    Labels(PyBuffer<i32>, BTreeMap<u32, String>),
}

impl Input {
    fn held(self, py: Python) -> PyResult<Held> {
        Ok(match self {
            Self::Model(model) => Held::Model(model.get().0.clone()),
            Self::Voxels(voxels) => Held::Voxels(voxels.get().0.clone()),
            Self::Picture(array) => Held::Picture(pictures::pixels(py, &array)?),
            Self::Light(array) => Held::Light(pictures::radiance(py, &array)?.into()),
            Self::Labels(array, names) => {
                let ([z, y, x], numbers) = (extents(&array), items::<i32, i32>(py, &array)?);
                let values = numbers.into_iter().map(|number| number.try_into().ok()).collect();
                Held::Labels(Labels { cells: Cells { size: [x, y, z], values }, names })
            }
        })
    }
}

#[derive(IntoPyObject)]
struct Grid {
    cells: Py<PyAny>,
    numbers: Py<PyAny>,
    names: Vec<String>,
    tiles: Vec<Py<PyAny>>,
}

impl Grid {
    fn of(py: Python, Pattern { cells, numbers, names, tiles }: Pattern) -> PyResult<Self> {
        let [x, y, z] = cells.size;
        Ok(Self {
            cells: shaped::<u32, _>(py, &cells.values, &[z, y, x])?,
            numbers: rows::<u32, _>(py, &numbers)?,
            names,
            tiles: tiles.iter().map(|tile| pictures::array(py, tile)).collect::<PyResult<_>>()?,
        })
    }
}

#[derive(IntoPyObject)]
pub struct Results {
    report: String,
    warnings: Vec<String>,
    errors: Vec<String>,
    models: Vec<Model>,
    voxels: Option<Voxels>,
    frames: Vec<Frame>,
    grid: Option<Grid>,
}

/// Runs a command line without its first word. `inputs` stand in for paths, and `keeps` for the output.
#[pyfunction]
pub fn run(
    py: Python,
    arguments: Vec<OsString>,
    inputs: HashMap<PathBuf, Input>,
    keeps: bool,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<Results> {
    let Call { command, runtime } = parse(arguments)?;
    let inputs = inputs.into_iter().map(|(path, input)| Ok((path, input.held(py)?)));
    let memory = Memory::new(inputs.collect::<PyResult<_>>()?, keeps);
    let command = command.with_memory(memory.clone());
    let outcome = worker::run(py, runtime, progress, |runtime| command.run(runtime))?;
    let Kept { models, voxels, frames, pattern } = memory.take();
    Ok(Results {
        report: outcome.json,
        warnings: outcome.warnings,
        errors: outcome.errors,
        models: models.into_iter().map(|model| Model(model.into())).collect(),
        voxels: voxels.map(|tree| Voxels(tree.into())),
        frames: frames.into_iter().map(|frame| Frame::of(py, frame)).collect::<PyResult<_>>()?,
        grid: pattern.map(|pattern| Grid::of(py, pattern)).transpose()?,
    })
}
