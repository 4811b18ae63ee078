//! Copies between NumPy arrays and vectors of plain values.

use bytemuck::Pod;
use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;

/// A number that NumPy has a name for.
pub trait Number: Element + Pod {
    const DTYPE: &str;
}

macro_rules! numbers {
    ($($number:ty: $dtype:literal),+) => {
        $(impl Number for $number { const DTYPE: &str = $dtype; })+
    };
}
numbers!(u8: "uint8", u16: "uint16", u32: "uint32", i32: "int32", f32: "float32", f64: "float64");

/// The items of an array whose last axis is as long as one of them.
pub fn items<N: Number, T: Pod>(py: Python, array: &PyBuffer<N>) -> PyResult<Vec<T>> {
    let mut items = vec![T::zeroed(); array.len_bytes() / size_of::<T>()];
    array.copy_to_slice(py, bytemuck::cast_slice_mut(&mut items))?;
    Ok(items)
}

/// The extents of an array's first `K` axes.
pub fn extents<const K: usize>(array: &PyBuffer<impl Number>) -> [usize; K] {
    std::array::from_fn(|axis| array.shape().get(axis).copied().unwrap_or(1))
}

/// An array of this shape, with one more axis if an item is several numbers.
pub fn shaped<N: Number, T: Pod>(py: Python, items: &[T], shape: &[usize]) -> PyResult<Py<PyAny>> {
    let numbers = Some(size_of::<T>() / size_of::<N>()).filter(|&numbers| numbers > 1);
    let shape = Vec::from_iter(shape.iter().copied().chain(numbers));
    let array = py.import("numpy")?.call_method1("empty", (shape, N::DTYPE))?;
    PyBuffer::<N>::get(&array)?.copy_from_slice(py, bytemuck::cast_slice(items))?;
    Ok(array.unbind())
}

/// An array with a row for each item.
pub fn rows<N: Number, T: Pod>(py: Python, items: &[T]) -> PyResult<Py<PyAny>> {
    shaped::<N, T>(py, items, &[items.len()])
}
