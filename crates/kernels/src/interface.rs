//! What a back end needs to know about a kernel. The build script writes the implementations.

use std::marker::PhantomData;

use bytemuck::Pod;

/// A slice that may be longer than one GPU binding allows.
pub type Paged<'a> = &'a [u32];

/// How a resource's field is bound on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// A read-only storage buffer.
    Storage,
    /// [`PAGES`](crate::PAGES) storage buffers in consecutive slots.
    Paged,
    /// A uniform buffer.
    Uniform,
}

/// One field of a resource.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    /// Its number in bind group 0.
    pub slot: u32,
    /// How it is bound.
    pub kind: BindingKind,
    /// Its contents.
    pub bytes: &'a [u8],
}

/// The binding number of a slice of `T`.
#[derive(Clone, Copy, Debug)]
pub struct Slot<T> {
    /// Its number in bind group 0.
    pub number: u32,
    element: PhantomData<T>,
}

impl<T> Slot<T> {
    pub(crate) const fn new(number: u32) -> Self {
        Self { number, element: PhantomData }
    }
}

/// Data that kernels read.
pub trait Resource {
    /// Calls `visit` with every field, those of nested resources too.
    fn for_each_binding<'s>(&'s self, visit: &mut dyn FnMut(Binding<'s>));
}

/// A pure function from an id to an output, together with the data that it reads.
pub trait Kernel: Resource + Sync {
    /// What one call makes.
    type Output: Pod + Send + Sync;
    /// Its name in [`WGSL`](crate::WGSL).
    const ENTRY_POINT: &'static str;
    /// The slots that it reads.
    const SLOTS: &'static [u32];

    /// Computes one output on this thread.
    fn call(&self, id: u32, output: &mut Self::Output);
}
