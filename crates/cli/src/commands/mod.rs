//! One module for each command.

mod bake;
mod compare;
mod convert;
mod info;
mod remesh;
mod render;
mod simplify;
mod synth;
mod unwrap;
mod voxelize;

use clap::Subcommand;
use meshkiln::{Error, Runtime};

use crate::console::Console;

#[derive(Subcommand)]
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
    /// Write a model in another format, or smaller
    Convert(convert::Convert),
    /// Show what a model holds, and the health of its mesh
    Info(info::ShowInfo),
}

impl Command {
    pub fn run(self, runtime: &Runtime, console: &Console) -> Result<(), Error> {
        match self {
            Self::Remesh(command) => command.run(runtime, console),
            Self::Simplify(command) => command.run(runtime, console),
            Self::Unwrap(command) => command.run(runtime, console),
            Self::Bake(command) => command.run(runtime, console),
            Self::Compare(command) => command.run(runtime, console),
            Self::Render(command) => command.run(runtime, console),
            Self::Voxelize(command) => command.run(runtime, console),
            Self::Synth(command) => command.run(runtime, console),
            Self::Convert(command) => command.run(runtime, console),
            Self::Info(command) => command.run(console),
        }
    }
}
