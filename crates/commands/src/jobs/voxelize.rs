use std::path::PathBuf;

use clap::{Args, ValueEnum};
use indicatif::HumanCount;
use meshkiln::folders::{FolderJob, Job};
use meshkiln::formats::voxels::Precision;
use meshkiln::glam::DVec3;
use meshkiln::voxel::{Equation, Solid, Streams};
use meshkiln::{Coverage, Error, Runtime, VoxelInput, VoxelizeOptions, VoxelizeReport, Written};

use crate::Outcome;
use crate::files::FileArgs;
use crate::folders::FolderArgs;
use crate::values;

#[derive(Args)]
pub struct Voxelize {
    /// A model, a point cloud, a file of voxels, or a world (.toml) to merge. Or several, or folders of them
    #[arg(value_name = "IN", required_unless_present = "equation")]
    input: Vec<PathBuf>,
    /// The result: .svo, .vox, .binvox, or any format of meshes for the voxels' faces. Or a folder
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Voxels along the longest side, from 1 to 65536 [default: 256, or what voxels have already]
    #[arg(long, value_name = "R")]
    resolution: Option<u32>,
    /// Fill only enough voxels of a mesh to leave no way through, not all that it touches
    #[arg(long, conflicts_with = "solid")]
    thin: bool,
    /// Fill the inside of a mesh too, even if it has holes
    #[arg(long)]
    solid: bool,
    /// Keep no materials, colours or normals
    #[arg(long, conflicts_with_all = ["without", "light"])]
    geometry_only: bool,
    /// Leave these out, separated by commas
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    without: Vec<Stream>,
    /// Keep colours and normals in an .svo file exactly
    #[arg(long)]
    lossless: bool,
    /// Bake into the colours a far light from this direction, with its shadows: --light=X,Y,Z, or --light for 1,2,1.5
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point)]
    #[arg(num_args = 0..=1, default_missing_value = "1,2,1.5")]
    light: Option<DVec3>,
    /// Fill where this is not above zero, such as 'sqrt(x*x+y*y+z*z)-0.8'
    #[arg(long, value_name = "FORMULA", conflicts_with_all = ["input", "thin"], allow_hyphen_values = true)]
    #[arg(help_heading = "Equations")]
    equation: Option<Equation>,
    /// The lowest corner of the box to look in [default: -1,-1,-1]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    #[arg(conflicts_with = "input", help_heading = "Equations")]
    min: Option<DVec3>,
    /// Its highest corner [default: 1,1,1]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    #[arg(conflicts_with = "input", help_heading = "Equations")]
    max: Option<DVec3>,
    #[command(flatten)]
    pub(super) files: FileArgs,
    #[command(flatten)]
    folders: FolderArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stream {
    Materials,
    #[value(alias = "colors", alias = "colour", alias = "color")]
    Colours,
    Normals,
}

impl Voxelize {
    pub fn options(&self) -> VoxelizeOptions {
        let [materials, colours, normals] = [Stream::Materials, Stream::Colours, Stream::Normals]
            .map(|stream| !self.geometry_only && !self.without.contains(&stream));
        VoxelizeOptions {
            resolution: self.resolution,
            coverage: match (self.thin, self.solid) {
                (true, _) => Coverage::Thin,
                (_, true) => Coverage::Solid,
                _ => Coverage::Conservative,
            },
            streams: Streams { materials, colours, normals },
            light: self.light,
            ..VoxelizeOptions::default()
        }
    }

    fn precision(&self) -> Precision {
        if self.lossless { Precision::Lossless } else { Precision::Compact }
    }

    pub fn folder_job(&self) -> FolderJob {
        self.folders.job(Job::Voxelize(self.options(), self.precision()), self.files.to(self.output.clone()))
    }

    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        if self.folders.apply(&self.input, &self.output)? {
            return self.folders.run(&self.folder_job(), &self.input, &self.output, runtime);
        }
        self.folders.refuse_memory()?;
        let (options, precision) = (self.options(), self.precision());
        let corners = [self.min.unwrap_or(Solid::BOUNDS[0]), self.max.unwrap_or(Solid::BOUNDS[1])];
        let input = match self.equation {
            Some(equation) => VoxelInput::Equation(equation, corners),
            None => VoxelInput::File(self.input.first().expect("clap asks for one or the other")),
        };
        let written = self.files.to(self.output.clone()).voxelize(input, &options, precision, runtime)?;
        Ok(outcome(&written))
    }
}

pub fn outcome(written: &Written<VoxelizeReport>) -> Outcome {
    let VoxelizeReport { voxels, size: [x, y, z], voxel_size, .. } = written.report;
    let summary =
        format!("voxels: {} in {x} x {y} x {z}, each {} wide", HumanCount(voxels), voxel_size as f32);
    Outcome::written(written, vec![summary])
}
