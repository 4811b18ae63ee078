//! Turns any 3D model into a light, watertight, unwrapped, PBR-baked GLB.
//!
//! # The main job
//!
//! A job takes a [`Scene`], options and a [`Runtime`], and returns its result and a report. It prints nothing and
//! writes no file.
//!
//! ```
//! use meshkiln::{CompareOptions, RemeshOptions, Runtime, geometry::Health};
//!
//! # fn main() -> Result<(), meshkiln::Error> {
//! let source = meshkiln::sample(); // or meshkiln::formats::read(path, &Default::default())?
//! let runtime = Runtime::default();
//! let mut options = RemeshOptions { triangles: Some(2000), ..Default::default() };
//! options.paint.texture = 256;
//! let (result, report) = meshkiln::remesh(&source, &options, &runtime)?;
//!
//! assert!(report.triangles <= 2000);
//! assert!(Health::of(&result.flatten()?.mesh).is_watertight());
//!
//! let views = CompareOptions { size: 64, ..Default::default() };
//! let (_, difference) = meshkiln::compare(&source, &result, &views, &runtime)?;
//! assert!(difference.a_to_b.mean < 0.05 * difference.size);
//! # Ok(())
//! # }
//! ```
//!
//! [`remesh_lods`] makes levels of detail, and a [`Remesher`] keeps its stages while you try other options.
//!
//! # The other jobs
//!
//! Each has the name of its command. Any scene that one returns is input to the others.
//!
//! ```
//! use meshkiln::glam::UVec2;
//! use meshkiln::{BakeOptions, RenderOptions, SimplifyOptions, Style, StylizeOptions, VoxelizeOptions};
//!
//! # fn main() -> Result<(), meshkiln::Error> {
//! # let (source, runtime) = (meshkiln::sample(), meshkiln::Runtime::default());
//! // Fewer triangles, with the same parts and materials.
//! let budget = SimplifyOptions { triangles: Some(3000), error: None };
//! let (low, _) = meshkiln::simplify(&source, &budget, &runtime)?;
//! assert!(meshkiln::info(&low)?.triangles <= 3000);
//!
//! // The source's looks, baked onto those. What has no UVs is unwrapped first.
//! let mut maps = BakeOptions::default();
//! maps.paint.texture = 256;
//! let (baked, _) = meshkiln::bake(&source, &low, &maps, &runtime)?;
//!
//! // A path-traced, denoised picture.
//! let shot = RenderOptions { size: Some(UVec2::new(64, 48)), ..Default::default() };
//! let (frames, _) = meshkiln::render(&baked, &shot, &runtime)?;
//! assert_eq!(frames[0].picture.to_pixels(shot.tonemap).width, 64);
//!
//! // A sparse voxel tree.
//! let grid = VoxelizeOptions { resolution: Some(64), ..Default::default() };
//! let (tree, _) = meshkiln::voxelize(&source, &grid, &runtime)?;
//! assert_eq!(tree.header().grid.size.max_element(), 64);
//!
//! // Points, lines, sprites or cubes in place of triangles.
//! let style = StylizeOptions { style: Style::Points, count: Some(500), ..Default::default() };
//! let (points, _) = meshkiln::stylize(&source, &style, &runtime)?;
//! assert_eq!(points.triangle_count(), 0);
//! # Ok(())
//! # }
//! ```
//!
//! [`unwrap()`] makes an atlas alone, [`synth`] makes images, levels and models from an example, and a [`LiveScene`]
//! is drawn again and again from a moving camera.
//!
//! # Files, devices and progress
//!
//! [`Files`] runs a job as the command line does: the output is checked first, appears whole or not at all, and
//! never replaces an input. The [`Runtime`] chooses the device, and its [`Progress`] can also cancel the job.
//!
//! ```no_run
//! use meshkiln::{DeviceChoice, Files, Progress, RemeshOptions, Runtime};
//!
//! # fn main() -> Result<(), meshkiln::Error> {
//! let progress = Progress::new(|stage, done| eprintln!("{stage}: {:.0}%", 100.0 * done));
//! let runtime = Runtime::new(DeviceChoice::Cpu, progress);
//! let files = Files { output: "light.glb".into(), ..Default::default() };
//! let written = files.remesh(Some("scan.obj".as_ref()), &RemeshOptions::default(), &runtime)?;
//! println!("{} triangles in {} bytes", written.report.triangles, written.bytes);
//! # Ok(())
//! # }
//! ```
//!
//! [`folders`] runs a job on many files, [`formats`] reads and writes them, and [`stages`] has each step of a job as
//! a function of its own.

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
