use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use indicatif::{DecimalBytes, HumanCount};
use meshkiln::folders::{FolderJob, Job};
use meshkiln::formats::voxels::Precision;
use meshkiln::glam::DVec3;
use meshkiln::voxel::{Equation, Solid, Streams};
use meshkiln::{Coverage, Error, Runtime, VoxelInfo, VoxelInput, VoxelizeOptions, VoxelizeReport, Written};

use super::info::{bounds, row};
use crate::Outcome;
use crate::files::FileArgs;
use crate::folders::{FolderArgs, folders_only};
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
    /// Bake into the colours a far light from this direction, with its shadows [default: 1,2,1.5]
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
        if self.folders.memory.is_some() {
            return Err(folders_only("memory"));
        }
        let (options, precision) = (self.options(), self.precision());
        let corners = [self.min.unwrap_or(Solid::BOUNDS[0]), self.max.unwrap_or(Solid::BOUNDS[1])];
        let input = match self.equation {
            Some(equation) => VoxelInput::Equation(equation, corners),
            None => VoxelInput::File(self.input.first().expect("clap asks for one or the other")),
        };
        let written = self.files.to(self.output.clone()).voxelize(input, &options, precision, runtime)?;
        Ok(outcome(&written, &self.output))
    }
}

pub fn outcome(written: &Written<VoxelizeReport>, output: &Path) -> Outcome {
    let VoxelizeReport { voxels, size: [x, y, z], voxel_size, .. } = written.report;
    let summary =
        format!("voxels: {} in {x} x {y} x {z}, each {} wide", HumanCount(voxels), voxel_size as f32);
    Outcome::written(written, output, vec![summary])
}

/// The table that `info` shows for voxels.
pub fn facts(info: &VoxelInfo) -> Vec<String> {
    let mut lines = vec![row("voxels", HumanCount(info.voxels))];
    match info.size {
        Some([x, y, z]) => lines.push(row("grid", format!("{x} x {y} x {z}"))),
        None => {
            lines.extend([row("voxel objects", info.objects), row("triangles", HumanCount(info.triangles))])
        }
    }
    let stored = info.models.zip(info.stored_voxels);
    lines.extend(
        stored.map(|(models, voxels)| {
            row("stored", format!("{} in {models} models", HumanCount(voxels as u64)))
        }),
    );
    lines.extend(info.voxel_size.map(|side| row("voxel size", side as f32)));
    lines.extend(bounds(info.bounds));
    lines.push(row("streams", [&["structure"], &info.streams[..]].concat().join(", ")));
    lines.push(row("materials", info.materials));
    let cells = info.cells.iter().enumerate();
    lines.extend(
        cells.map(|(level, &count)| row(&format!("cells of level {level}"), HumanCount(count as u64))),
    );
    let sizes = ["structure", "materials", "colours", "normals"]
        .into_iter()
        .zip(info.stream_bytes.unwrap_or_default());
    lines.extend(
        sizes
            .filter(|it| it.1 > 0)
            .map(|(name, bytes)| row(&format!("bytes of {name}"), DecimalBytes(bytes))),
    );
    lines
}
