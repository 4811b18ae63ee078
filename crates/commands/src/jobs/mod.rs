//! One module for each command.

mod bake;
mod compare;
mod convert;
mod info;
mod remesh;
mod render;
mod simplify;
mod stylize;
mod synth;
mod unwrap;
mod voxelize;

use clap::Parser;
use meshkiln::folders::FolderJob;
use meshkiln::memory::Memory;
use meshkiln::{Error, Runtime};

pub use self::synth::pinned_cell;
use crate::Outcome;

/// A job with its options.
#[derive(Parser)]
#[command(about = None)]
pub enum Command {
    /// Rebuild a model as a closed surface within a triangle budget, with one atlas and baked materials
    Remesh(remesh::Remesh),
    /// Give a clean model fewer triangles, keeping its parts, UVs, materials and skins
    Simplify(simplify::Simplify),
    /// Lay any mesh out in one UV atlas
    Unwrap(unwrap::Unwrap),
    /// Bake the materials of one model onto another, or a model's own lightmap and occlusion
    Bake(bake::Bake),
    /// Measure how far apart two models are, in shape and in looks
    Compare(compare::Compare),
    /// Path-trace a picture, a turntable or an animation
    Render(render::Render),
    /// Turn a model, points, an equation or a world into a sparse voxel tree
    Voxelize(voxelize::Voxelize),
    /// Make a new image, level or model in the manner of an example
    Synth(Box<synth::Synth>),
    /// Redraw a model as points, lines, sprites or cubes
    Stylize(stylize::Stylize),
    /// Write a model in another format, or smaller
    Convert(convert::Convert),
    /// Show what a model holds, and the health of its mesh
    Info(info::ShowInfo),
}

impl Command {
    /// What the command would do to each file of a folder, if it takes folders. Its paths are ignored.
    pub fn folder_job(&self) -> Result<Option<FolderJob>, Error> {
        Ok(match self {
            Self::Remesh(command) => Some(command.folder_job()),
            Self::Render(command) => Some(command.folder_job()?),
            Self::Voxelize(command) => Some(command.folder_job()),
            Self::Convert(command) => Some(command.folder_job()),
            _ => None,
        })
    }

    /// The command, with `memory` in the place of some of its files.
    pub fn with_memory(mut self, memory: Memory) -> Self {
        *match &mut self {
            Self::Remesh(command) => command.files.memory_mut(),
            Self::Simplify(command) => command.files.memory_mut(),
            Self::Unwrap(command) => command.files.memory_mut(),
            Self::Bake(command) => command.files.memory_mut(),
            Self::Compare(command) => command.read.memory_mut(),
            Self::Render(command) => command.read.memory_mut(),
            Self::Voxelize(command) => command.files.memory_mut(),
            Self::Synth(command) => &mut command.memory,
            Self::Stylize(command) => command.files.memory_mut(),
            Self::Convert(command) => command.files.memory_mut(),
            Self::Info(command) => &mut command.read.memory,
        } = memory;
        self
    }

    /// Runs the job from file to file, in the current rayon pool.
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        match self {
            Self::Remesh(command) => command.run(runtime),
            Self::Simplify(command) => command.run(runtime),
            Self::Unwrap(command) => command.run(runtime),
            Self::Bake(command) => command.run(runtime),
            Self::Compare(command) => command.run(runtime),
            Self::Render(command) => command.run(runtime),
            Self::Voxelize(command) => command.run(runtime),
            Self::Synth(command) => command.run(runtime),
            Self::Stylize(command) => command.run(runtime),
            Self::Convert(command) => command.run(runtime),
            Self::Info(command) => command.run(),
        }
    }
}
