//! Facts about a file of voxels.

use std::path::Path;

use meshkiln_formats::vox::stored_counts;
use meshkiln_formats::voxels::{Selection, SvoFile, VoxelFormat, read_tree, read_world};
use meshkiln_formats::{ReadOptions, Textures};
use meshkiln_voxel::{Chunks, Header, Streams, Tree};
use serde::Serialize;

use crate::{Error, Seconds};

/// What [`voxel_info`] found. For a world, counts are over all its copies of files.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct VoxelInfo {
    /// Filled voxels. Those of equations are not worked out.
    pub voxels: u64,
    /// Placed trees.
    pub objects: usize,
    /// The triangles that a world has besides.
    pub triangles: u64,
    /// The lowest and highest corner of the box around all grids and triangles.
    pub bounds: [[f64; 3]; 2],
    /// Voxels along each axis of the grid, unless this is a world.
    pub size: Option<[u32; 3]>,
    /// The side of the smallest voxel.
    pub voxel_size: Option<f64>,
    /// The cells that are stored in each level, from the voxels up to the root, unless this is a world.
    pub cells: Vec<usize>,
    /// The attributes that any tree has, of `materials`, `colours` and `normals`.
    pub streams: Vec<&'static str>,
    /// Entries of all palettes.
    pub materials: usize,
    /// For `.svo`, the bytes of structure, materials, colours and normals.
    pub stream_bytes: Option<[u64; 4]>,
    /// For `.vox`, the models that it stores.
    pub models: Option<usize>,
    /// Their voxels, with each model counted once however often it is shown.
    pub stored_voxels: Option<usize>,
    /// What was left out or mended on reading.
    pub warnings: Vec<String>,
    /// The time of each stage.
    pub seconds: Seconds,
}

impl VoxelInfo {
    fn add_palettes<'a>(&mut self, headers: impl Iterator<Item = &'a Header>) {
        let mut all = Streams::NONE;
        for header in headers {
            (all, self.materials) =
                (all.zip(header.streams, |a, b| a || b), self.materials + header.palette.len());
        }
        self.streams = all.names();
    }

    /// The facts of `tree`, which may have been read with fewer streams than `header` has.
    pub fn of_tree(tree: &Tree, header: &Header) -> Self {
        let mut info = Self {
            voxels: tree.voxel_count(),
            objects: 1,
            bounds: header.grid.bounds().map(Into::into),
            size: Some(header.grid.size.into()),
            voxel_size: Some(header.grid.pitch),
            cells: (0..=header.grid.root().level).map(|level| tree.cell_count(level)).collect(),
            ..Self::default()
        };
        info.add_palettes([header].into_iter());
        info
    }
}

/// Examines a file of voxels, or a world. Of an `.svo` file it reads only the structure.
pub fn voxel_info(path: &Path, options: &ReadOptions) -> Result<VoxelInfo, Error> {
    let mut seconds = Seconds::default();
    let info = seconds.time("read", || match VoxelFormat::of(path) {
        Some(VoxelFormat::Svo) => {
            let file = SvoFile::open(path)?;
            let tree = file.read(&Selection { streams: Streams::NONE, ..Selection::default() })?;
            Ok(VoxelInfo {
                stream_bytes: Some(file.stream_bytes()),
                ..VoxelInfo::of_tree(&tree, file.header())
            })
        }
        Some(format) => {
            let tree = read_tree(path)?;
            let counts = (format == VoxelFormat::Vox).then(|| stored_counts(path)).transpose()?;
            let (models, stored_voxels) =
                counts.map(|counts| (counts.len(), counts.iter().sum::<usize>())).unzip();
            Ok(VoxelInfo { models, stored_voxels, ..VoxelInfo::of_tree(&tree, tree.header()) })
        }
        None => of_world(path, options),
    })?;
    Ok(VoxelInfo { seconds, ..info })
}

fn of_world(path: &Path, options: &ReadOptions) -> Result<VoxelInfo, Error> {
    let scene = read_world(path, &ReadOptions { textures: Textures::IfFound, ..options.clone() })?.scene;
    let (sources, indices) = scene.voxel_sources();
    let count = |source: &dyn Chunks| source.catalogue().map_or(Ok(0), |_| source.voxel_count());
    let counts = sources.iter().map(|source| count(&**source)).collect::<Result<Vec<_>, _>>()?;
    let mut info = VoxelInfo {
        voxels: indices.iter().fold(0, |sum, &index| counts[index as usize].saturating_add(sum)),
        objects: indices.len(),
        triangles: scene.triangle_count(),
        bounds: scene.hull()?.bounds().map(Into::into),
        voxel_size: scene.voxels.iter().map(|object| object.pitch()).reduce(f64::min),
        warnings: scene.source.warnings.clone(),
        ..VoxelInfo::default()
    };
    info.add_palettes(sources.iter().map(|source| source.header()));
    Ok(info)
}
