//! Voxels in a scene.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use meshkiln_voxel::{self as voxel, Chunks, Tree};

use crate::{Hull, Node, Scene, Surface};

/// One placement of a voxel tree.
#[derive(Clone, Debug)]
pub struct VoxelObject {
    /// The tree, or where it can be fetched. Copies share it.
    pub source: Arc<dyn Chunks>,
    /// From the space of the tree's grid to the world. It must have an inverse.
    pub transform: DAffine3,
}

impl PartialEq for VoxelObject {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.transform == other.transform
    }
}

impl VoxelObject {
    /// The corners of its grid, in the world.
    pub fn corners(&self) -> [DVec3; 8] {
        let grid = self.source.header().grid;
        grid.corners(grid.root()).map(|corner| self.transform.transform_point3(corner))
    }

    /// The hull of its cells at a coarse level, which is tighter than its grid; of that, if it is empty.
    pub fn hull(&self) -> Result<Hull, voxel::Error> {
        let grid = self.source.header().grid;
        let level = (grid.size.max_element() / 24).max(1).ilog2() / 2;
        let coarse = self.source.fetch(&|chunk| chunk.level >= level)?;
        let corners = coarse.cells_down_to(level).flat_map(|(cube, _)| grid.corners(cube));
        Ok(match coarse.root() {
            Some(_) => Hull::of(corners.map(|corner| self.transform.transform_point3(corner))),
            None => Hull::of(self.corners()),
        })
    }

    /// The longest side of a voxel, in the world.
    pub fn pitch(&self) -> f64 {
        let stretch = DVec3::AXES.map(|axis| self.transform.transform_vector3(axis).length());
        self.source.header().grid.pitch * DVec3::from(stretch).max_element()
    }
}

impl Scene {
    /// The distinct sources of its voxels, and for each object the index of its own.
    pub fn voxel_sources(&self) -> (Vec<Arc<dyn Chunks>>, Vec<u32>) {
        let addresses = self.voxels.iter().map(|object| Arc::as_ptr(&object.source).cast::<()>());
        let (indices, firsts) = meshkiln_geometry::topology::number_distinct(addresses);
        (firsts.into_iter().map(|first| self.voxels[first as usize].source.clone()).collect(), indices)
    }

    /// Replaces each voxel object with a node that shows its surface.
    pub fn turn_voxels_into_meshes(&mut self, surface: Surface) -> Result<(), voxel::Error> {
        let (sources, indices) = self.voxel_sources();
        let mut copies = vec![Vec::new(); sources.len()];
        for (object, index) in std::mem::take(&mut self.voxels).into_iter().zip(indices) {
            copies[index as usize].push(object.transform);
        }
        for (source, transforms) in sources.iter().zip(copies) {
            self.place_surface(source.fetch(&|_| true)?, surface, &transforms);
        }
        Ok(())
    }

    /// Adds a node that shows the surface of `tree` for each of `transforms`.
    pub fn place_surface(&mut self, tree: Tree, surface: Surface, transforms: &[DAffine3]) {
        let to_space = DAffine3::from_translation(tree.header().grid.origin);
        let mesh = tree.root().map(|_| self.meshes.len());
        if mesh.is_some() {
            self.add_surface(tree, surface);
        }
        for &transform in transforms {
            self.roots.push(self.nodes.len());
            self.nodes.push(Node { transform: transform * to_space, mesh, ..Node::default() });
        }
    }

    /// Adds a copy of `other`, in its present pose, for each of `transforms`. Its cameras, lights and animations
    /// are left out.
    pub fn add_copies(&mut self, mut other: Self, transforms: &[DAffine3]) {
        let [meshes, materials, images] = [self.meshes.len(), self.materials.len(), self.images.len()];
        for primitive in other.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            primitive.material = primitive.material.map(|index| index + materials);
        }
        let textures = other.materials.iter_mut().flat_map(|material| material.textures_mut());
        textures.for_each(|texture| texture.image += images);
        for &transform in transforms {
            let (nodes, skins) = (self.nodes.len(), self.skins.len());
            let shifted = |indices: &[usize]| Vec::from_iter(indices.iter().map(|index| index + nodes));
            self.nodes.extend(other.nodes.iter().map(|node| Node {
                children: shifted(&node.children),
                lods: shifted(&node.lods),
                mesh: node.mesh.map(|index| index + meshes),
                skin: node.skin.map(|index| index + skins),
                camera: None,
                light: None,
                ..node.clone()
            }));
            self.skins.extend(
                other.skins.iter().map(|it| crate::Skin { joints: shifted(&it.joints), ..it.clone() }),
            );
            self.roots.push(self.nodes.len());
            self.nodes.push(Node { transform, children: shifted(&other.roots), ..Node::default() });
            let moved = |it: &VoxelObject| VoxelObject { transform: transform * it.transform, ..it.clone() };
            self.voxels.extend(other.voxels.iter().map(moved));
        }
        self.meshes.extend(other.meshes);
        self.materials.extend(other.materials);
        self.images.extend(other.images);
        self.source.files.extend(other.source.files);
        self.source.warnings.extend(other.source.warnings);
    }
}
