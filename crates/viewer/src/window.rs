//! The `view` command and its native window.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use eframe::egui;
use meshkiln::Runtime;
use meshkiln_commands::TexturedReadArgs;

use crate::Viewer;
use crate::command::Form;

/// What the window starts with.
pub struct ViewArgs {
    pub(crate) file: Option<PathBuf>,
    pub(crate) reading: Form,
}

impl Args for ViewArgs {
    fn augment_args(command: Command) -> Command {
        let help = "A model, a file of voxels, a world (.toml), or an example to synthesise from";
        let file = Arg::new("file").value_name("FILE").value_parser(value_parser!(PathBuf)).help(help);
        TexturedReadArgs::augment_args(command.arg(file))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ViewArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { file: matches.get_one("file").cloned(), reading: Form::for_reading(matches) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

/// There is no display, or no graphics driver.
#[derive(Debug, thiserror::Error)]
#[error("cannot open a window: {0}; `meshkiln render FILE -o picture.png` needs no display and no driver")]
pub struct NoWindow(String);

impl From<eframe::Error> for NoWindow {
    fn from(error: eframe::Error) -> Self {
        Self(match error {
            eframe::Error::Wgpu(_) => {
                "no Vulkan, Metal or Direct3D 12 driver can draw on this display".to_owned()
            }
            // Its text starts with a place in winit's source.
            other => {
                format!("there is no display ({})", other.to_string().rsplit(": ").next().unwrap_or_default())
            }
        })
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

/// Shows the window until it is closed. Call it on the main thread. Each job gets `threads` of its own.
pub fn run(args: ViewArgs, runtime: Runtime, threads: usize) -> Result<(), NoWindow> {
    let viewport = egui::ViewportBuilder::default()
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([960.0, 540.0])
        .with_icon(egui::IconData::default())
        .with_drag_and_drop(true);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create = Box::new(|window: &eframe::CreationContext| {
        Ok(Box::new(Viewer::new(&window.egui_ctx, args, runtime, threads)) as _)
    });
    Ok(eframe::run_native("meshkiln", options, create)?)
}
