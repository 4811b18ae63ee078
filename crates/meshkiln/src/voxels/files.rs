//! Voxels from file to file.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use glam::{DAffine3, DVec3};
use meshkiln_formats::synthesis::Target;
use meshkiln_formats::vox::MAX_VOX_SIDE;
use meshkiln_formats::voxels::{Precision, VoxelFormat, World, holds_voxels, write_tree};
use meshkiln_formats::{
    self as formats, ReadOptions, TextureFormat, Textures, WriteError, WriteOptions, WriteReport,
};
use meshkiln_scene::{Scene, Surface, VoxelObject};
use meshkiln_voxel::{Equation, Grid, Solid, Streams};

use super::{DEFAULT_RESOLUTION, VoxelizeOptions, VoxelizeReport, voxelize};
use crate::capacity::check_memory;
use crate::{Error, Files, Runtime, Seconds, Written};

/// What writing a `.vox` file takes.
const BYTES_A_LISTED_VOXEL: u64 = 32;

/// What [`Files::voxelize`] starts from.
#[derive(Clone, Debug)]
pub enum VoxelInput<'a> {
    /// A model, a file of voxels or a world.
    File(&'a Path),
    /// The solid of an equation, between two corners.
    Equation(Equation, [DVec3; 2]),
}

fn of_equation(
    equation: Equation,
    [min, max]: [DVec3; 2],
    options: &VoxelizeOptions,
) -> Result<World, Error> {
    if !(min.cmplt(max).all() && (max - min).is_finite()) {
        return Err(Error::option("min", "must be below --max along every axis"));
    }
    let grid = Grid::around([min, max], options.resolution.unwrap_or(DEFAULT_RESOLUTION));
    let object =
        VoxelObject { source: Arc::new(Solid::new(Arc::new(equation), grid)), transform: DAffine3::IDENTITY };
    Ok(World { scene: Scene { voxels: vec![object], ..Scene::default() }, lattice: None })
}

impl Files {
    /// [`voxelize`] on `input`. The output is a file of voxels, or a mesh of their faces.
    pub fn voxelize(
        &self,
        input: VoxelInput,
        options: &VoxelizeOptions,
        precision: Precision,
        runtime: &Runtime,
    ) -> Result<Written<VoxelizeReport>, Error> {
        let (start, mut seconds) = (Instant::now(), Seconds::default());
        let format = if self.memory.keeps() { Some(VoxelFormat::Svo) } else { VoxelFormat::of(&self.output) };
        options.check()?;
        let mut write = self.write.clone();
        if let VoxelInput::File(path) = input {
            write.inputs.push(path.to_owned());
        }
        let is_plain = self.memory.keeps()
            || format.is_none()
            || !write.compress && write.textures == TextureFormat::Keep;
        Error::first_failed([(
            "compress",
            is_plain,
            "and the other options for writing are for meshes; leave them out",
        )])?;
        self.check_voxel_output(&write, options.resolution)?;
        // What the output cannot hold is not made. What voxels have already is kept, so that its loss is told of.
        let has_voxels = matches!(input, VoxelInput::File(path) if holds_voxels(path));
        let streams = match format {
            Some(VoxelFormat::Svo) => options.streams,
            Some(_) if has_voxels && !options.derive_normals => options.streams,
            Some(VoxelFormat::Binvox) => Streams::NONE,
            _ => Streams { normals: false, ..options.streams },
        };
        let textures =
            if streams.colours || streams.materials { self.read.textures } else { Textures::IfFound };
        let World { scene, lattice } = match input {
            VoxelInput::File(path) => seconds.time("read", || {
                self.memory.read_world(path, &ReadOptions { textures, ..self.read.clone() })
            })?,
            VoxelInput::Equation(equation, bounds) => of_equation(equation, bounds, options)?,
        };
        write.inputs.extend(scene.source.files.iter().cloned());
        let (lattice, light) =
            (options.lattice.clone().or(lattice), options.light.filter(|_| streams.colours));
        let (tree, report) =
            voxelize(&scene, &VoxelizeOptions { streams, lattice, light, ..options.clone() }, runtime)?;
        seconds.extend(report.seconds.clone());

        let Scene { source, copyright, .. } = scene;
        let mut warnings = source.warnings;
        if report.voxels == 0 {
            warnings.push("no voxel is filled".to_owned());
        }
        if format == Some(VoxelFormat::Vox) && tree.header().grid.size.max_element() > MAX_VOX_SIDE {
            warnings.push(format!("MagicaVoxel itself shows only {MAX_VOX_SIDE} voxels a side"));
        }
        if format == Some(VoxelFormat::Vox) {
            check_memory("resolution", report.voxels.saturating_mul(BYTES_A_LISTED_VOXEL))?;
        }
        let written = seconds.time("write", || match format {
            _ if self.memory.keeps() => {
                self.memory.keep(|kept| kept.voxels = Some(tree));
                Ok(WriteReport::default())
            }
            Some(_) => {
                Ok(write_tree(Target { path: &self.output, inputs: &write.inputs }, &tree, precision)?)
            }
            None => {
                let mut cubes = Scene { copyright, ..Scene::default() };
                cubes.place_surface(tree, Surface::Cubes, &[DAffine3::IDENTITY]);
                Ok::<_, Error>(formats::write(&cubes, &self.output, &write)?)
            }
        })?;
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written::new(report, written, warnings, seconds, write.inputs))
    }

    /// Writes a file of voxels in another format, keeping all that the format can hold; or merges a world.
    pub fn convert_voxels(&self, input: &Path, runtime: &Runtime) -> Result<Written<VoxelizeReport>, Error> {
        if !holds_voxels(input) {
            let cause = "is for voxels, and the input has none; make them with `meshkiln voxelize`";
            return Err(Error::option("output", cause));
        }
        let options = VoxelizeOptions { derive_normals: false, ..VoxelizeOptions::default() };
        self.voxelize(VoxelInput::File(input), &options, Precision::Lossless, runtime).map_err(|error| {
            match error {
                Error::Option { option: "resolution", .. } | Error::Memory { option: "resolution", .. } => {
                    Error::InFile { file: input.to_owned(), cause: Error::TooManyVoxels.into() }
                }
                other => other,
            }
        })
    }

    fn check_voxel_output(&self, write: &WriteOptions, resolution: Option<u32>) -> Result<(), WriteError> {
        if self.memory.keeps() {
            return Ok(());
        }
        let Some(format) = VoxelFormat::of(&self.output) else {
            return formats::check_output(&self.output, write);
        };
        format
            .check_side(resolution.unwrap_or(0))
            .map_err(|fault| WriteError { file: self.output.clone(), fault })?;
        Target { path: &self.output, inputs: &write.inputs }.check()
    }
}
