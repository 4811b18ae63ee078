//! The work behind the panels: opening files, and running command lines in the background.

mod atlas;
mod document;
mod preview;
mod tasks;

use std::path::Path;

pub use atlas::Atlas;
use clap::{Args, CommandFactory};
pub use document::{Document, Model};
use meshkiln::Style;
use meshkiln::formats::synthesis::extension;
use meshkiln_commands::{Command, RuntimeArgs};
pub use preview::{Content, Made, Sketch, Sketchpad, Workshop};
pub use tasks::{Done, Purpose, Tasks};

use crate::command::{Form, Setting};

pub const STYLES: [Style; 5] = [Style::Points, Style::Lines, Style::Normals, Style::Quads, Style::Cubes];

/// When a path-traced pixel stops, until the user chooses otherwise.
const SETTLED: [(&str, &str); 2] = [("noise", "0.02"), ("samples", "1024")];

/// What a panel runs. Each style has its own, since their options differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Remesh,
    Voxelize,
    Stylize(Style),
    Synth,
    Render,
}

pub fn style_name(style: Style) -> String {
    format!("{style:?}").to_lowercase()
}

impl Job {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Remesh, Self::Voxelize, Self::Synth, Self::Render].into_iter().chain(STYLES.map(Self::Stylize))
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Remesh => "remesh",
            Self::Voxelize => "voxelize",
            Self::Stylize(_) => "stylize",
            Self::Synth => "synth",
            Self::Render => "render",
        }
    }

    /// The options that the window sets itself, or that mean nothing in one; by name or by heading.
    fn left_out(self) -> &'static [&'static str] {
        match self {
            Self::Remesh => &["sample"],
            Self::Voxelize => &["Equations", "seed"],
            Self::Stylize(Style::Quads | Style::Cubes) => &["style", "eye", "target", "fov"],
            Self::Stylize(Style::Lines) => {
                &["style", "Quads and cubes", "placement", "count", "divisions", "element-size", "seed"]
            }
            Self::Stylize(Style::Points) => &["style", "Quads and cubes", "element-size"],
            Self::Stylize(Style::Normals) => &["style", "Quads and cubes"],
            Self::Synth => &["animation", "dialect"],
            Self::Render => &[
                "Camera",
                "size",
                "seconds",
                "turntable",
                "fly-to",
                "frames",
                "fps",
                "passes",
                "memory",
                "point-size",
                "line-width",
                "seed",
            ],
        }
    }

    /// The options that are not folded away.
    pub fn main_options(self) -> &'static [&'static str] {
        match self {
            Self::Remesh => {
                &["triangles", "error", "texture", "quality", "paint", "maps", "resolution", "watertight"]
            }
            Self::Voxelize => {
                &["resolution", "thin", "solid", "geometry-only", "without", "light", "lossless"]
            }
            Self::Stylize(Style::Lines) => &[],
            Self::Stylize(Style::Points) => &["count", "placement", "divisions", "seed"],
            Self::Stylize(Style::Normals) => &["count", "placement", "element-size", "seed"],
            Self::Stylize(Style::Quads) => {
                &["count", "placement", "element-size", "facing", "shading", "sprite", "seed"]
            }
            Self::Stylize(Style::Cubes) => {
                &["count", "placement", "element-size", "facing", "shading", "seed"]
            }
            Self::Synth => &["size", "pattern", "symmetry", "periodic", "ground", "seed"],
            Self::Render => &["noise", "samples", "bounces", "environment", "exposure", "tonemap", "ground"],
        }
    }

    pub fn form(self, seed: u64) -> Form {
        let (all, shared) = (Command::command(), RuntimeArgs::augment_args(clap::Command::new("shared")));
        let own = all.find_subcommand(self.command()).expect("each job is a command").get_arguments();
        let seeds = Vec::from_iter(
            shared
                .get_arguments()
                .filter(|arg| arg.get_id() == "seed")
                .map(|arg| arg.clone().help_heading(None)),
        );
        let left_out = [self.left_out(), &["output", "Reading", "Folders"]].concat();
        let mut form = Form::new(own.chain(&seeds), &left_out);
        form.set("seed", if seed == 0 { String::new() } else { seed.to_string() });
        if self == Self::Render {
            SETTLED.into_iter().for_each(|(option, value)| form.set(option, value.to_owned()));
        }
        form
    }

    /// The settings that are part of what the job is.
    pub fn own_settings(self) -> Option<Setting> {
        if let Self::Stylize(style) = self { Some(Setting::new("style", style_name(style))) } else { None }
    }

    /// What follows the input's stem in the name of the output, until the user chooses another.
    pub fn ending(self, input: &Path) -> String {
        match self {
            Self::Remesh => "_remeshed.glb".to_owned(),
            Self::Voxelize => "_voxels.svo".to_owned(),
            Self::Stylize(style) => format!("_{}.glb", style_name(style)),
            Self::Synth if is_flat_example(input) => "_synth.png".to_owned(),
            Self::Synth => "_synth.glb".to_owned(),
            Self::Render => "_render.png".to_owned(),
        }
    }
}

fn is_flat_example(path: &Path) -> bool {
    ["png", "bmp", "jpg", "jpeg", "tga", "webp", "xml"].contains(&&*extension(path))
}

/// Whether synthesis is all that can be done with this file.
pub fn is_example(path: &Path) -> bool {
    is_flat_example(path) || extension(path) == "txt"
}
