//! Between lists of voxels, with z up, and trees, with y up.

use std::path::Path;

use glam::{DVec3, UVec3};
use meshkiln_scene::{Node, Scene, Surface};
use meshkiln_voxel::{Grid, Header, Streams, Substance, Tree, Voxel};

use super::{Voxels, palette, read_vox};
use crate::voxels::{VoxelFormat, read_tree};
use crate::{ReadError, ReadFault};

impl Voxels {
    /// Reads any file of voxels. One that is not a list already may have at most `most` of them.
    pub fn read(path: &Path, most: u64) -> Result<Self, ReadError> {
        if VoxelFormat::of(path) == Some(VoxelFormat::Vox) {
            return read_vox(path);
        }
        let tree = read_tree(path)?;
        if tree.voxel_count() > most {
            let what = format!("a list of {} voxels, past the limit of {most},", tree.voxel_count());
            let fault = ReadFault::Unsupported { what, remedy: "voxelize it at a lower --resolution" };
            return Err(ReadError { file: path.to_owned(), fault });
        }
        Ok(Self::of_tree(&tree))
    }

    /// The voxels of a tree, with at most 255 colours.
    pub fn of_tree(tree: &Tree) -> Self {
        let ((materials, indices), size) = (palette::fit(tree), tree.header().grid.size);
        let entry = |(at, voxel): (UVec3, Voxel)| {
            ([at.x, size.z - 1 - at.z, at.y], indices[&(voxel.material, voxel.colour)])
        };
        Self {
            size: [size.x, size.z, size.y],
            voxels: tree.voxels().map(entry).collect(),
            palette: materials.iter().map(|it| [it.colour[0], it.colour[1], it.colour[2], 255]).collect(),
            materials,
        }
    }

    /// A tree whose voxels are `side` wide. Where several lie in one place, the last counts.
    pub fn to_tree(&self, side: f64) -> Tree {
        let [width, length, height] = self.size;
        let substance = |(index, &[r, g, b, _]): (usize, &[u8; 4])| Substance {
            colour: [r, g, b],
            ..self.materials.get(index).copied().unwrap_or_default()
        };
        let origin = DVec3::NEG_Z * f64::from(length) * side;
        let grid = Grid { size: UVec3::new(width, height, length), origin, pitch: side };
        let mut header = Header::new(grid, Streams { materials: true, ..Streams::NONE });
        if !self.palette.is_empty() {
            header.palette = self.palette.iter().enumerate().map(substance).collect();
        }
        let mut voxels = Vec::from_iter(self.voxels.iter().rev().copied());
        voxels.sort_by_key(|entry| entry.0);
        voxels.dedup_by_key(|entry| entry.0);
        let placed = |([x, y, z], colour): ([u32; 3], u32)| {
            (UVec3::new(x, z, length - 1 - y), Voxel { material: colour as u16, ..Voxel::default() })
        };
        let mut tree = Tree::from_voxels(header, voxels.into_iter().map(placed));
        tree.tidy_palette();
        tree
    }

    /// The faces that no other voxel covers, with vertex colours and Y up. Each voxel is `side` wide.
    pub fn to_scene(&self, side: f32) -> Scene {
        let tree = self.to_tree(side.into());
        let origin = tree.header().grid.origin.as_vec3();
        let nodes = vec![Node { mesh: Some(0), ..Node::default() }];
        let mut scene = Scene { nodes, roots: vec![0], ..Scene::default() };
        scene.add_surface(tree, Surface::Cubes);
        scene.meshes[0].primitives.iter_mut().flat_map(|it| &mut it.positions).for_each(|it| *it += origin);
        scene
    }
}
