//! A scene that Python holds.

use std::path::PathBuf;
use std::sync::Arc;

use meshkiln::formats::{self, ReadOptions, TextureFormat, WriteOptions, decode_image};
use meshkiln::memory;
use meshkiln::scene::{Image, ImageData, Source};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::maps::Map;
use crate::material::Material;
use crate::mesh::{Arrays, Geometry};
use crate::pictures;
use crate::worker::run_plain;

const TEXTURE_FORMATS: [TextureFormat; 7] = {
    use TextureFormat::{Jpeg, Keep, Ktx2, Light, Png, Smallest, WebP};
    [Keep, Light, Png, Jpeg, WebP, Ktx2, Smallest]
};

/// A GLB file, the loose maps, how the model is to be written, and the files that it must not replace.
type Pickled<Bytes> = (Bytes, Vec<Map>, bool, bool, Option<usize>, Vec<PathBuf>);

#[pyclass(frozen, module = "meshkiln._native")]
pub struct Model(pub Arc<memory::Model>);

#[pymethods]
impl Model {
    #[new]
    fn new(
        py: Python,
        arrays: Arrays,
        materials: Vec<Material>,
        images: Vec<PyBuffer<u8>>,
    ) -> PyResult<Self> {
        let geometry = Geometry::of_arrays(py, arrays)?;
        let materials = materials.into_iter().map(TryInto::try_into).collect::<PyResult<Vec<_>>>()?;
        let image = |array| {
            Ok(Image { name: String::new(), data: ImageData::Pixels(pictures::pixels(py, array)?.into()) })
        };
        let images = images.iter().map(image).collect::<PyResult<_>>()?;
        let scene = run_plain(py, || {
            let (mesh, origin) = geometry.into_mesh((!materials.is_empty()).then_some(0));
            Ok(formats::scene_of_mesh(mesh, origin, materials, images)?)
        })?;
        Ok(Self(memory::Model { scene, ..Default::default() }.into()))
    }

    /// The vertices and the triangles that are drawn.
    fn counts(&self) -> (u64, u64) {
        (self.0.scene.count_drawn(|primitive| primitive.positions.len()), self.0.scene.triangle_count())
    }

    fn geometry<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        run_plain(py, || Ok(Geometry::of_scene(&self.0.scene)?))?.to_arrays(py)
    }

    fn materials(&self) -> Vec<Material> {
        self.0.scene.materials.iter().map(Into::into).collect()
    }

    fn images(&self, py: Python) -> PyResult<Vec<Py<PyAny>>> {
        let decode =
            || Ok(self.0.scene.images.par_iter().map(decode_image).collect::<Result<Vec<_>, _>>()?);
        run_plain(py, decode)?.iter().map(|pixels| pictures::array(py, pixels)).collect()
    }

    fn maps(&self, py: Python) -> PyResult<Vec<Map>> {
        self.0.maps.iter().map(|map| Map::of(py, map)).collect()
    }

    fn pickled(&self, py: Python) -> PyResult<Pickled<Vec<u8>>> {
        let (folder, write) = (tempfile::tempdir()?, &self.0.write);
        let path = folder.path().join("model.glb");
        run_plain(py, || Ok(formats::write(&self.0.scene, &path, &WriteOptions::default())?))?;
        let textures = TEXTURE_FORMATS.iter().position(|&format| format == write.textures);
        let sources =
            write.inputs.iter().chain(&self.0.scene.source.files).flat_map(std::path::absolute).collect();
        Ok((std::fs::read(&path)?, self.maps(py)?, write.compress, write.exact_positions, textures, sources))
    }

    #[staticmethod]
    fn unpickled(py: Python, state: Pickled<pyo3::pybacked::PyBackedBytes>) -> PyResult<Self> {
        let ((glb, maps, compress, exact_positions, textures, inputs), folder) =
            (state, tempfile::tempdir()?);
        let path = folder.path().join("model.glb");
        std::fs::write(&path, &*glb)?;
        let mut scene = run_plain(py, || Ok(formats::read(&path, &ReadOptions::default())?))?;
        scene.source = Source::default();
        let textures = textures.and_then(|index| TEXTURE_FORMATS.get(index).copied()).unwrap_or_default();
        let maps = maps.into_iter().map(|map| map.into_loose(py)).collect::<PyResult<_>>()?;
        let write = WriteOptions { inputs, compress, exact_positions, textures, ..WriteOptions::default() };
        Ok(Self(memory::Model { scene, maps, write }.into()))
    }
}
