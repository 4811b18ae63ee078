//! Meshes on a grid: a kit for a model's names, and the instanced result.
//!
//! A grid's z is up, so its (x, y, z) is a scene's (x, z, −y).

use std::collections::{BTreeSet, HashMap};

use glam::{DAffine3, DVec3};
use meshkiln_geometry::Cells;
use meshkiln_scene::{Node, Placement, Scene};

use super::Failure;
use super::failure::some_of;
use crate::Error;

/// A mesh, and its place in the cell at the origin.
pub(super) type Piece = (usize, DAffine3);

/// What each value looks like in 3D.
pub(super) struct Kit {
    /// Holds the meshes and their materials.
    pub scene: Scene,
    pub pieces: Vec<Piece>,
    /// For each value, its indices into `pieces`.
    pub contents: Vec<Vec<usize>>,
    pub cell: DVec3,
}

pub(super) fn to_scene(grid: DVec3) -> DVec3 {
    DVec3::new(grid.x, grid.z, -grid.y)
}

pub(super) fn to_grid(scene: DVec3) -> DVec3 {
    DVec3::new(scene.x, -scene.z, scene.y)
}

impl Kit {
    /// Gives each value the nodes of `scene` with its `names`, each moved to the origin. Returns a warning
    /// too if some are missing.
    pub fn of_names(
        scene: Scene,
        names: &[Vec<String>],
        cell: [f64; 3],
    ) -> Result<(Self, Option<String>), Error> {
        let (world, parents, placements) = (scene.world_transforms()?, scene.parents()?, scene.placements()?);
        let (mut pieces, mut of_name, mut missing) = (Vec::new(), HashMap::new(), Vec::new());
        let wanted = BTreeSet::from_iter(names.iter().flatten());
        for &name in &wanted {
            let exact = scene.nodes.iter().position(|node| node.name == *name);
            let Some(node) =
                exact.or_else(|| scene.nodes.iter().position(|node| node.name.eq_ignore_ascii_case(name)))
            else {
                missing.push(name.clone());
                continue;
            };
            let is_below = |it: &&Placement| {
                std::iter::successors(Some(it.node), |&at| parents[at]).any(|at| at == node)
            };
            let (first, back) = (pieces.len(), DAffine3::from_translation(-world[node].translation));
            pieces.extend(placements.iter().filter(is_below).map(|it| (it.mesh, back * it.transform)));
            of_name.insert(name, first..pieces.len());
        }
        if pieces.is_empty() {
            let wanted = some_of(wanted.into_iter().cloned());
            return Err(Failure::unsuitable(format!(
                "it has none of the example's objects ({wanted}); name its nodes so"
            )));
        }
        let contents = names
            .iter()
            .map(|names| names.iter().filter_map(|name| of_name.get(name).cloned()).flatten().collect());
        let warning =
            (!missing.is_empty()).then(|| format!("the kit has no node for {}, left out", some_of(missing)));
        Ok((Self { contents: contents.collect(), scene, pieces, cell: cell.into() }, warning))
    }

    /// One node for each piece that occurs, with an instance for each cell that holds it.
    pub fn assemble(&self, cells: &Cells<u32>) -> Scene {
        let mut copies = vec![Vec::new(); self.pieces.len()];
        for (position, &value) in cells.positions().zip(&cells.values) {
            let offset =
                DAffine3::from_translation(to_scene(DVec3::from(position.map(|at| at as f64)) * self.cell));
            self.contents[value as usize]
                .iter()
                .for_each(|&piece| copies[piece].push(offset * self.pieces[piece].1));
        }
        let Scene { materials, images, copyright, source, .. } = self.scene.clone();
        let (mut scene, mut meshes) =
            (Scene { materials, images, copyright, source, ..Scene::default() }, HashMap::new());
        for (&(mesh, _), instances) in self.pieces.iter().zip(copies).filter(|(_, copies)| !copies.is_empty())
        {
            let name = self.scene.meshes[mesh].name.clone();
            let mesh = *meshes.entry(mesh).or_insert_with(|| {
                scene.meshes.push(self.scene.meshes[mesh].clone());
                scene.meshes.len() - 1
            });
            scene.roots.push(scene.nodes.len());
            scene.nodes.push(Node { name, mesh: Some(mesh), instances, ..Node::default() });
        }
        scene
    }
}
