//! Turns any 3D model into a light, watertight, unwrapped, PBR-baked GLB.
//!
//! Each job takes a [`Scene`], options and a [`Runtime`], and returns a scene and a report:
//!
//! ```
//! use meshkiln::{RemeshOptions, Runtime, geometry::Health};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let source = meshkiln::sample(); // or meshkiln::formats::read(path, &Default::default())?
//! let mut options = RemeshOptions { triangles: Some(2000), ..Default::default() };
//! options.paint.texture = 256;
//! let (result, report) = meshkiln::remesh(&source, &options, &Runtime::default())?;
//!
//! assert!(report.triangles <= 2000);
//! assert!(Health::of(&result.flatten()?.mesh).is_watertight());
//! # Ok(())
//! # }
//! ```
//!
//! [`Files`] runs a job from file to file, and [`stages`] has each step as a function of its own.

mod bake;
mod convert;
mod error;
mod files;
mod importance;
mod info;
mod length;
mod normals;
mod paint;
mod remesh;
mod runtime;
mod sample;
mod shape;
mod source;
pub mod synth;
mod timing;
mod unwrap;

pub use bake::{BakeOptions, BakeReport, bake};
pub use convert::ConvertReport;
pub use error::Error;
pub use files::{Files, Written};
pub use info::{AnimationInfo, Info, MaterialInfo, MeshHealth, TextureInfo, info, info_of_file};
pub use length::Length;
pub use meshkiln_bake::Maps;
pub use meshkiln_formats as formats;
pub use meshkiln_geometry::{self as geometry, Progress};
pub use meshkiln_scene::{self as scene, Scene};
pub use paint::{Paint, PaintOptions, PaintReport};
pub use remesh::{RemeshOptions, RemeshReport, remesh};
pub use runtime::{DeviceChoice, Runtime};
pub use sample::sample;
pub use timing::Seconds;
pub use unwrap::{AtlasReport, UnwrapOptions, UnwrapReport, unwrap};

/// The steps of the jobs, as plain functions over plain meshes. They expect a model whose size is within a
/// few powers of ten of one; the jobs scale any other first.
pub mod stages {
    pub use {
        meshkiln_bake as bake, meshkiln_compute as compute, meshkiln_remesh as remesh,
        meshkiln_simplify as simplify, meshkiln_synth as synth, meshkiln_trace as trace,
        meshkiln_unwrap as unwrap,
    };
}
