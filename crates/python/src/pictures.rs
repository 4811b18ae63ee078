//! Pictures and colours as arrays.

use std::path::PathBuf;

use meshkiln::formats::{AnimatedPng, MAX_IMAGE_SIDE, PictureFiles, WriteError, WriteFault};
use meshkiln::glam::Vec3A;
use meshkiln::scene::{Pixels, Radiance};
use meshkiln::{Picture, Rendered, voxel};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::arrays::{Number, extents, items, rows, shaped};
use crate::errors::InputError;
use crate::worker::run_plain;

/// The width and the height.
pub fn size(array: &PyBuffer<impl Number>) -> PyResult<[u32; 2]> {
    let [height, width] = extents(array);
    if width.min(height) == 0 || width.max(height) > MAX_IMAGE_SIDE as usize {
        let cause = format!("a picture is {width}x{height}; each side must be from 1 to {MAX_IMAGE_SIDE}");
        return Err(InputError::new_err(cause));
    }
    Ok([width as u32, height as u32])
}

pub fn pixels(py: Python, array: &PyBuffer<u8>) -> PyResult<Pixels> {
    let [width, height] = size(array)?;
    Ok(Pixels { width, height, rgba: items(py, array)? })
}

pub fn radiance(py: Python, array: &PyBuffer<f32>) -> PyResult<Radiance> {
    let [width, height] = size(array)?;
    Ok(Radiance { width, height, rgb: items(py, array)? })
}

pub fn array(py: Python, pixels: &Pixels) -> PyResult<Py<PyAny>> {
    shaped::<u8, _>(py, &pixels.rgba, &[pixels.height as usize, pixels.width as usize])
}

pub fn linear_array(py: Python, picture: &Picture) -> PyResult<Py<PyAny>> {
    shaped::<f32, _>(py, &picture.rgba, &[picture.size.y as usize, picture.size.x as usize])
}

#[derive(IntoPyObject)]
pub struct Frame {
    pixels: Py<PyAny>,
    linear: Py<PyAny>,
    passes: Vec<Py<PyAny>>,
}

impl Frame {
    pub fn of(py: Python, (frame, pixels): (Rendered, Pixels)) -> PyResult<Self> {
        Ok(Self {
            pixels: array(py, &pixels)?,
            linear: linear_array(py, &frame.picture)?,
            passes: frame.passes.iter().map(|pass| linear_array(py, pass)).collect::<PyResult<_>>()?,
        })
    }
}

fn film(frames: &[Pixels], fps: f32) -> Result<Vec<u8>, WriteFault> {
    let mut film = AnimatedPng::new(frames.iter().any(Pixels::has_transparency));
    frames.iter().try_for_each(|frame| film.add(frame))?;
    film.encode(fps)
}

fn all_pixels(py: Python, frames: Vec<PyBuffer<u8>>) -> PyResult<Vec<Pixels>> {
    frames.iter().map(|frame| pixels(py, frame)).collect()
}

/// A PNG file, animated if there are several frames.
#[pyfunction]
pub fn encode_png(py: Python, frames: Vec<PyBuffer<u8>>, fps: f32) -> PyResult<Vec<u8>> {
    let frames = all_pixels(py, frames)?;
    run_plain(
        py,
        || Ok(film(&frames, fps).map_err(|fault| WriteError { file: "the picture".into(), fault })?),
    )
}

/// Writes one, whole or not at all.
#[pyfunction]
pub fn save_png(py: Python, path: PathBuf, frames: Vec<PyBuffer<u8>>, fps: f32) -> PyResult<()> {
    let frames = all_pixels(py, frames)?;
    run_plain(py, || {
        let mut files = PictureFiles::new(&path, &[])?;
        files.add(path.clone(), film(&frames, fps))?;
        Ok(files.finish().map(drop)?)
    })
}

/// Rows of sRGB bytes in linear light.
#[pyfunction]
pub fn to_linear(py: Python, colours: PyBuffer<u8>) -> PyResult<Py<PyAny>> {
    let linear = items(py, &colours)?.into_iter().map(|colour| voxel::linear(colour).to_array());
    rows::<f32, _>(py, &Vec::from_iter(linear))
}

/// The reverse.
#[pyfunction]
pub fn to_srgb(py: Python, colours: PyBuffer<f32>) -> PyResult<Py<PyAny>> {
    let bytes = items(py, &colours)?.into_iter().map(|colour| voxel::srgb(Vec3A::from_array(colour)));
    rows::<u8, _>(py, &Vec::from_iter(bytes))
}
