//! Prints a subset of Rust as WGSL, so that a kernel is written once and runs on threads and on a GPU.
//!
//! There is no type inference here. rustc checks the Rust, naga checks the WGSL, and this printer refuses
//! what both would accept with different meanings.
//!
//! # The subset
//! - Types: `f32`, `u32`, `i32`, `bool`, glam's vectors, fixed arrays, and structs with named fields.
//! - Items: functions, methods and constants. Method names are unique across all types.
//! - Control flow: `if`, `loop`, `while`, `for` over a range, and `match` on integers.
//! - No tuples, enums, closures, iterators, generics or recursion.
//! - A struct with a lifetime is a *resource*. Its slices become storage buffers, its references to other
//!   resources stay references, and its other fields become uniforms. A field of type `Paged` is a slice of
//!   `u32` that is spread over [`PAGES`] bindings. A kernel sees one value of each resource.
//! - A function `fn(id: u32, &Resource, …) -> Output` is an *entry point*: call `id` makes output `id`.
//!   With `last: Output` after `id`, it also gets what that output held before: zeros, unless it is reused.

mod builtins;
mod declarations;
mod expression;
mod glue;
mod item;
mod printer;
mod statement;

use std::fmt::Write;

use declarations::Declarations;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use printer::Printer;

/// The number of bindings behind a `Paged` field.
pub const PAGES: u32 = 8;

/// A file of kernel code.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its path, for messages.
    pub path: String,
    /// Its text.
    pub code: String,
}

/// Kernel code in both of its other forms.
#[derive(Clone, Debug)]
pub struct Translation {
    /// One WGSL module with every entry point. Each line names the Rust line that it came from.
    pub wgsl: String,
    /// Rust to include beside the kernels: an `impl Resource` for each resource, a struct with an
    /// `impl Kernel` for each entry point, and assertions that buffers have the GPU's layout.
    pub glue: String,
}

/// Why kernel code has no WGSL form.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The code is not in the subset.
    #[error("{path}:{line}: {cause}")]
    Refused {
        /// The file.
        path: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and what to write instead.
        cause: String,
    },
    /// The printed code is not valid WGSL, or a buffer's layout cannot match.
    #[error("{0}")]
    Invalid(String),
}

/// Translates `sources`, which share one namespace.
pub fn translate(sources: &[Source]) -> Result<Translation, Error> {
    let refused = |source: &Source, error: syn::Error| Error::Refused {
        path: source.path.clone(),
        line: error.span().start().line,
        cause: error.to_string(),
    };
    let parse = |source: &Source| syn::parse_file(&source.code).map_err(|error| refused(source, error));
    let files = sources.iter().map(parse).collect::<Result<Vec<_>, _>>()?;

    let mut declarations = Declarations::of_types(&files);
    for (source, file) in sources.iter().zip(&files) {
        declarations.add_members(file).map_err(|error| refused(source, error))?;
    }
    let mut wgsl = builtins::PRELUDE.to_owned();
    for (source, file) in sources.iter().zip(&files) {
        let printed = Printer::new(&declarations, &source.path).file(file);
        writeln!(wgsl, "{}", printed.map_err(|error| refused(source, error))?)
            .expect("strings take any text");
    }

    let module = naga::front::wgsl::parse_str(&wgsl).map_err(|e| Error::Invalid(e.emit_to_string(&wgsl)))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default())
        .validate(&module)
        .map_err(|error| Error::Invalid(error.emit_to_string(&wgsl)))?;
    let glue = glue::print(&declarations, &module, &info)?;
    Ok(Translation { wgsl, glue })
}
