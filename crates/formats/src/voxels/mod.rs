//! Files of voxels: meshkiln's own `.svo`, binvox and MagicaVoxel's `.vox`; and worlds, which place them.

mod binvox;
mod svo;
mod world;

use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;
use meshkiln_scene::{Scene, Surface, VoxelObject};
use meshkiln_voxel::{Chunks, Lattice, Streams, Tree};
pub use svo::{Precision, Selection, SvoFile};

use crate::synthesis::{Target, extension};
use crate::vox::{Voxels, read_vox, write_vox};
use crate::{ReadError, ReadFault, ReadOptions, Up, WriteError, WriteFault, WriteReport};

/// The most voxels that are written to a `.vox` file, which has four bytes for each.
const MOST_LISTED: u64 = 1 << 28;

/// A format of files that hold one tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VoxelFormat {
    /// Everything that a tree holds, in chunks.
    Svo,
    /// Structure alone, in a cube.
    Binvox,
    /// MagicaVoxel's: 255 colours with materials, and neither normals nor a place in space.
    Vox,
}

impl VoxelFormat {
    /// The format that the extension names, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        let known = [("svo", Self::Svo), ("binvox", Self::Binvox), ("vox", Self::Vox)];
        known.into_iter().find(|(name, _)| extension(path) == *name).map(|(_, format)| format)
    }

    /// Fails if the format cannot hold a tree with this many voxels along its longest side.
    pub fn check_side(self, side: u32) -> Result<(), WriteFault> {
        if self == Self::Binvox && side > binvox::MOST_SIDE {
            let cause =
                format!("a binvox file of {side} voxels a side is past the limit of {}", binvox::MOST_SIDE);
            return Err(WriteFault::Unsuitable { cause, remedy: "write .svo, or lower --resolution" });
        }
        Ok(())
    }
}

/// A scene that may hold voxels.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// What is in it.
    pub scene: Scene,
    /// What deforms it when it is merged into one tree.
    pub lattice: Option<Lattice>,
}

impl World {
    /// The scene, with a warning if there is a lattice.
    pub fn undeformed(mut self) -> Scene {
        let warning = "the lattice was left out; `meshkiln voxelize` merges a world, and deforms it";
        self.scene.source.warnings.extend(self.lattice.map(|_| warning.to_owned()));
        self.scene
    }
}

/// Whether the extension is that of a file of voxels or of a world.
pub fn holds_voxels(path: &Path) -> bool {
    VoxelFormat::of(path).is_some() || extension(path) == "toml"
}

/// Reads all of a file of voxels.
pub fn read_tree(path: &Path) -> Result<Tree, ReadError> {
    match VoxelFormat::of(path) {
        Some(VoxelFormat::Svo) => SvoFile::open(path)?.read(&Selection::default()),
        Some(VoxelFormat::Binvox) => binvox::read(path),
        Some(VoxelFormat::Vox) => Ok(read_vox(path)?.to_tree(1.0)),
        None => Err(ReadError { file: path.to_owned(), fault: ReadFault::UnknownFormat }),
    }
}

/// Reads a world, a file of voxels or any model. Voxels stay voxels, and of an `.svo` file only the header is read.
pub fn read_world(path: &Path, options: &ReadOptions) -> Result<World, ReadError> {
    let source: Arc<dyn Chunks> = match VoxelFormat::of(path) {
        Some(VoxelFormat::Svo) => Arc::new(SvoFile::open(path)?),
        Some(_) => Arc::new(read_tree(path)?),
        None if holds_voxels(path) => return world::read(path, options),
        None => return Ok(World { scene: crate::read(path, options)?, lattice: None }),
    };
    let mut world = World::default();
    world.scene.voxels.push(VoxelObject { source, transform: DAffine3::IDENTITY });
    world.scene.source.files.push(path.to_owned());
    let warning = "--up is ignored, since a file of voxels says which way is up";
    world.scene.source.warnings.extend((options.up == Up::Z).then(|| warning.to_owned()));
    Ok(world)
}

/// [`read_world`], with the voxels turned into triangles.
pub fn read_as_meshes(path: &Path, options: &ReadOptions, surface: Surface) -> Result<Scene, ReadError> {
    let mut scene = read_world(path, options)?.undeformed();
    scene.turn_voxels_into_meshes(surface).map_err(|error| {
        // A chunk's error names its file already.
        let cause = error.to_string();
        let cause = cause.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&cause);
        ReadError { file: path.to_owned(), fault: ReadFault::Mistake(cause.to_owned()) }
    })?;
    Ok(scene)
}

/// Writes a tree in the format that the extension names. `precision` is for `.svo`.
pub fn write_tree(target: Target, tree: &Tree, precision: Precision) -> Result<WriteReport, WriteError> {
    let refuse = |cause: String, remedy| target.write(|_| Err(WriteFault::Unsuitable { cause, remedy }));
    let streams = tree.header().streams;
    let (report, dropped) = match VoxelFormat::of(target.path) {
        Some(VoxelFormat::Svo) => (svo::write(target, tree, precision)?, Streams::NONE),
        Some(VoxelFormat::Binvox) => (binvox::write(target, tree)?, streams),
        Some(VoxelFormat::Vox) if tree.voxel_count() > MOST_LISTED => {
            let cause = format!("{} voxels are past the limit of {MOST_LISTED} for .vox", tree.voxel_count());
            return refuse(cause, "write .svo, or lower --resolution");
        }
        Some(VoxelFormat::Vox) => (
            write_vox(target, &Voxels::of_tree(tree))?,
            Streams { normals: streams.normals, ..Streams::NONE },
        ),
        None => return refuse("the extension is not that of voxels".to_owned(), "use .svo, .vox or .binvox"),
    };
    Ok(WriteReport { dropped: dropped.names(), ..report })
}
