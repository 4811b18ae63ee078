//! Anything into one sparse voxel tree.

mod files;
mod info;
mod light;
mod merge;
mod mesh;
mod paint;

pub use files::VoxelInput;
use glam::DVec3;
pub use info::{VoxelInfo, voxel_info};
use meshkiln_scene::{Hull, Scene};
use meshkiln_voxel::{Grid, Lattice, MAX_SIDE, Streams, Tree};
use meshkiln_voxelize::Coverage;
use serde::Serialize;

use crate::capacity::check_memory;
use crate::{Error, Runtime, Seconds};

const DEFAULT_RESOLUTION: u32 = 256;
/// The most voxels along a side that a merged world gets unasked.
const MOST_UNASKED: f64 = 2048.0;
/// The inside of a solid is found from runs, and every row takes memory.
const MOST_SOLID: u32 = 16_384;

/// How to make voxels.
#[derive(Clone, Debug, PartialEq)]
pub struct VoxelizeOptions {
    /// Voxels along the longest side, from 1 to 65,536. By default 256 for a mesh, what it has for a tree, and for
    /// a world what its finest tree calls for, up to 2,048.
    pub resolution: Option<u32>,
    /// Which voxels a mesh fills.
    pub coverage: Coverage,
    /// The attributes to keep, so far as the input has them.
    pub streams: Streams,
    /// Whether voxels that have no normals get them from their neighbours, if `streams` keeps normals.
    pub derive_normals: bool,
    /// The direction towards a far light whose shading and shadows are baked into the colours.
    pub light: Option<DVec3>,
    /// What deforms the whole.
    pub lattice: Option<Lattice>,
}

impl Default for VoxelizeOptions {
    fn default() -> Self {
        let (coverage, streams) = (Coverage::default(), Streams::ALL);
        Self { resolution: None, coverage, streams, derive_normals: true, light: None, lattice: None }
    }
}

/// What [`voxelize`] made.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct VoxelizeReport {
    /// Filled voxels.
    pub voxels: u64,
    /// Voxels along each axis of the grid.
    pub size: [u32; 3],
    /// The lowest corner of the grid.
    pub origin: [f64; 3],
    /// The side of a voxel.
    pub voxel_size: f64,
    /// Entries of the palette.
    pub materials: usize,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

impl VoxelizeOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let most = if self.coverage == Coverage::Solid { MOST_SOLID } else { MAX_SIDE };
        if self.resolution.is_some_and(|resolution| !(1..=most).contains(&resolution)) {
            let cause = format!("must be from 1 to {MAX_SIDE}, and no more than {MOST_SOLID} with --solid");
            return Err(Error::option("resolution", cause));
        }
        Error::first_failed([
            (
                "light",
                self.light.is_none_or(|light| light.try_normalize().is_some()),
                "must be a direction, not zero",
            ),
            ("light", self.light.is_none() || self.streams.colours, "needs colours to bake into; keep them"),
        ])
    }
}

/// Fails unless there is room to build a tree with about this many voxels at its surface.
fn check_room(voxels: f64, streams: Streams) -> Result<(), Error> {
    if voxels > f64::from(u32::MAX) * 0.8 {
        let cause = format!("would give about {voxels:.1e} surface voxels, and the limit is 3.4e9; lower it");
        return Err(Error::option("resolution", cause));
    }
    check_memory("resolution", (voxels * if streams == Streams::NONE { 2.0 } else { 18.0 }) as u64)
}

/// One tree of all the triangles, points and voxels of `scene`. It keeps their place and size.
pub fn voxelize(
    scene: &Scene,
    options: &VoxelizeOptions,
    runtime: &Runtime,
) -> Result<(Tree, VoxelizeReport), Error> {
    options.check()?;
    let mut seconds = Seconds::default();
    let tree = run(scene, options, runtime, &mut seconds).map_err(|error| error.in_file_of(scene))?;
    let (Grid { size, origin, pitch }, materials) = (tree.header().grid, tree.header().palette.len());
    let voxels = tree.voxel_count();
    Ok((
        tree,
        VoxelizeReport {
            voxels,
            size: size.into(),
            origin: origin.into(),
            voxel_size: pitch,
            materials,
            seconds,
        },
    ))
}

fn run(
    scene: &Scene,
    options: &VoxelizeOptions,
    runtime: &Runtime,
    seconds: &mut Seconds,
) -> Result<Tree, Error> {
    let streams = Streams { normals: options.streams.normals || options.light.is_some(), ..options.streams };
    let drawn = seconds.time("voxelize", || mesh::bounds(scene))?;
    let corners = scene.voxels.iter().flat_map(|object| object.corners()).chain(drawn.into_iter().flatten());
    let bounds = match (drawn, scene.voxels.is_empty()) {
        (None, true) => return Err(Error::NoTriangles("voxelize")),
        _ => Hull::of(corners).bounds(),
    };
    let bounds = options.lattice.as_ref().map_or(bounds, |lattice| lattice.deformed_bounds(bounds));
    let finest = scene.voxels.iter().map(|object| object.pitch()).reduce(f64::min);
    let needed =
        finest.map(|pitch| ((bounds[1] - bounds[0]).max_element() / pitch).round().clamp(1.0, MOST_UNASKED));
    let grid =
        Grid::around(bounds, options.resolution.or(needed.map(|it| it as u32)).unwrap_or(DEFAULT_RESOLUTION));

    let mut meshes = |grid: Grid| mesh::tree(scene, grid, options.coverage, streams, runtime, seconds);
    let mut tree = if scene.voxels.is_empty() && options.lattice.is_none() {
        meshes(grid)?
    } else {
        let own_grid = |[min, max]: [DVec3; 2]| {
            let longest = ((max - min).max_element() / grid.pitch).round().clamp(1.0, MOST_SOLID.into());
            if options.lattice.is_some() { Grid::around([min, max], longest as u32) } else { grid }
        };
        let meshes = drawn.map(|bounds| meshes(own_grid(bounds))).transpose()?;
        seconds.time("voxelize", || merge::tree(scene, meshes, grid, options))?
    };

    if streams.normals
        && !tree.header().streams.normals
        && (options.derive_normals || options.light.is_some())
    {
        tree = seconds.time("normals", || tree.with_derived_normals());
    }
    if let Some(towards) = options.light {
        tree = seconds.time("light", || light::baked(tree, towards))?;
    }
    let kept = tree.header().streams.zip(options.streams, |has, is_wanted| has && is_wanted);
    Ok(if kept == tree.header().streams {
        tree
    } else {
        seconds.time("voxelize", || tree.repainted(kept, |_, voxel| voxel))
    })
}
