//! Which exception stands for which failure.

use meshkiln::Error;
use meshkiln::stages::{remesh, unwrap};
use pyo3::prelude::*;

pyo3::import_exception!(meshkiln._errors, OptionError);
pyo3::import_exception!(meshkiln._errors, InputError);
pyo3::import_exception!(meshkiln._errors, OutputError);
pyo3::import_exception!(meshkiln._errors, DeviceError);
pyo3::import_exception!(meshkiln._errors, OutOfMemoryError);
pyo3::import_exception!(meshkiln._errors, JobError);

pub fn raised(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let (message, mut cause) = (error.to_string(), &error);
    while let Error::InFile { cause: inner, .. } = cause {
        cause = inner;
    }
    match cause {
        Error::Option { .. } => OptionError::new_err(message),
        Error::Read(_)
        | Error::Image(_)
        | Error::Scene(_)
        | Error::NoTriangles(_)
        | Error::OnlyPoints(_)
        | Error::Empty(_)
        | Error::NoModels(_) => InputError::new_err(message),
        Error::Remesh(remesh::Error::NoSurface) | Error::Unwrap(unwrap::Error::NoSurface) => {
            InputError::new_err(message)
        }
        Error::Write(_) => OutputError::new_err(message),
        Error::Device(_) => DeviceError::new_err(message),
        Error::Memory { .. } | Error::TooManyVoxels => OutOfMemoryError::new_err(message),
        _ => JobError::new_err(message),
    }
}
