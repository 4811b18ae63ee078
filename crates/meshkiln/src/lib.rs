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
//! [`Files`] runs a job from file to file, [`folders`] on many files, and [`stages`] has each step as a function of its own.

mod bake;
mod capacity;
mod compare;
mod convert;
mod error;
mod files;
pub mod folders;
mod info;
mod length;
pub mod memory;
mod normals;
mod paint;
mod remesh;
mod render;
mod runtime;
mod sample;
mod simplify;
mod source;
mod stylize;
pub mod synth;
mod textures;
mod timing;
mod unwrap;
mod voxels;
mod world;

pub use bake::{BakeOptions, BakeReport, LightOptions, LooseMap, LooseOptions, MapFormat, Pairing, bake};
pub use compare::{CompareOptions, CompareReport, Distance, compare};
pub use convert::ConvertReport;
pub use error::Error;
pub use files::{Files, Written};
pub use glam;
pub use info::{AnimationInfo, Info, MaterialInfo, MeshHealth, TextureInfo, info, info_of_file};
pub use length::Length;
pub use meshkiln_bake::Maps;
pub use meshkiln_denoise::Options as DenoiseOptions;
pub use meshkiln_formats as formats;
pub use meshkiln_geometry::{self as geometry, Progress};
pub use meshkiln_render::{Background, Pass, Picture, Tonemap};
pub use meshkiln_scene::{self as scene, Scene};
pub use meshkiln_unwrap::Options as UnwrapOptions;
pub use meshkiln_voxel as voxel;
pub use meshkiln_voxelize::Coverage;
pub use paint::{Paint, PaintOptions, PaintReport};
pub use remesh::{
    LodsReport, Quality, RemeshOptions, RemeshReport, Remesher, remesh, remesh_lods, with_lods,
};
pub use render::{
    Aspect, CameraChoice, CameraOptions, Flight, Glance, Lighting, LiveScene, Projection, RenderOptions,
    RenderReport, Rendered, Settling, Streamed, render, render_each,
};
pub use runtime::{DeviceChoice, Runtime};
pub use sample::sample;
pub use simplify::{SimplifyOptions, SimplifyReport, simplify};
pub use stylize::{
    Cloud, Facing, Placement, Sample, Shading, Style, StylizeOptions, StylizeReport, stylize, stylize_cloud,
};
pub use timing::Seconds;
pub use unwrap::{AtlasReport, UnwrapReport, unwrap};
pub use voxels::{VoxelInfo, VoxelInput, VoxelizeOptions, VoxelizeReport, voxel_info, voxelize};

/// The steps of the jobs, as plain functions over plain meshes. They expect a model whose size is within a
/// few powers of ten of one; the jobs scale any other first.
pub mod stages {
    pub use {
        meshkiln_bake as bake, meshkiln_compare as compare, meshkiln_compute as compute,
        meshkiln_denoise as denoise, meshkiln_remesh as remesh, meshkiln_render as render,
        meshkiln_simplify as simplify, meshkiln_stylize as stylize, meshkiln_synth as synth,
        meshkiln_trace as trace, meshkiln_unwrap as unwrap, meshkiln_voxelize as voxelize,
    };
}
