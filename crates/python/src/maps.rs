//! Loose maps as plain Python values.

use meshkiln::{LooseMap, MapFormat, Picture};
use pyo3::prelude::*;

use crate::arrays::items;
use crate::pictures::{linear_array, size};

const FORMATS: [MapFormat; 3] = [MapFormat::Png, MapFormat::Png16, MapFormat::Exr];

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Map {
    name: String,
    values: Py<PyAny>,
    black: [f32; 3],
    white: [f32; 3],
    is_srgb: bool,
    /// Whether it is written in each of [`FORMATS`].
    formats: [bool; 3],
}

impl Map {
    pub fn of(py: Python, map: &LooseMap) -> PyResult<Self> {
        let LooseMap { black, white, is_srgb, .. } = *map;
        let (values, formats) =
            (linear_array(py, &map.picture)?, FORMATS.map(|it| map.formats.contains(&it)));
        Ok(Self { name: map.name.clone(), values, black, white, is_srgb, formats })
    }

    pub fn into_loose(self, py: Python) -> PyResult<LooseMap> {
        let Self { name, values, black, white, is_srgb, formats } = self;
        let values = values.extract(py)?;
        let picture = Picture { rgba: items::<f32, _>(py, &values)?, size: size(&values)?.into() };
        let formats = FORMATS.into_iter().zip(formats).filter_map(|(it, is_used)| is_used.then_some(it));
        Ok(LooseMap { name, picture, black, white, is_srgb, formats: formats.collect() })
    }
}
