//! Meshes on a grid: a scene as an example, a kit for a model's names, and the instanced result.
//!
//! A grid's z is up, so its (x, y, z) is a scene's (x, z, −y).

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{DAffine3, DVec3};
use meshkiln_geometry::{Bounds, Cells};
use meshkiln_scene::{Node, Placement, Scene};

use super::example::{EMPTY, MOST_CELLS, adjacency, numbered};
use super::failure::some_of;
use super::look::Look;
use super::{Example, Failure};
use crate::Error;

/// Placements that agree to this share of a cell are of the same piece.
const TOLERANCE: f64 = 1e-3;

/// Cells start this share of a cell before the scene does, so that no flat piece lies on a boundary.
const MARGIN: f64 = 0.0137;

/// A mesh, and its place in the cell at the origin.
type Piece = (usize, DAffine3);

/// What each value looks like in 3D.
#[derive(Clone)]
pub(super) struct Kit {
    /// Holds the meshes and their materials.
    scene: Scene,
    pieces: Vec<Piece>,
    /// For each value, its indices into `pieces`.
    contents: Vec<Vec<usize>>,
    cell: DVec3,
}

fn to_scene(grid: DVec3) -> DVec3 {
    DVec3::new(grid.x, grid.z, -grid.y)
}

fn to_grid(scene: DVec3) -> DVec3 {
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

impl Example {
    /// A scene of modular pieces on a grid whose cells have this size along x, y and z, with z up.
    ///
    /// A piece belongs to the cell that holds its middle. Values are named `PIECE+PIECE k`, or `empty`.
    pub fn of_scene(scene: Scene, cell: [f64; 3]) -> Result<Self, Error> {
        let cell = DVec3::from(cell);
        if !cell.is_finite() || cell.min_element() <= 0.0 {
            return Err(Error::option("cell", "must be more than zero"));
        }
        let boxes = Vec::from_iter(scene.meshes.iter().map(|mesh| {
            let bounds =
                Bounds::of(mesh.primitives.iter().flat_map(|primitive| primitive.positions.iter().copied()));
            [bounds.min, bounds.max].map(|corner| corner.as_dvec3())
        }));
        let mut placements = scene.placements()?;
        placements.retain(|placement| boxes[placement.mesh][0].cmple(boxes[placement.mesh][1]).all());
        let corners = |it: &Placement| {
            boxes[it.mesh].map(|corner| to_grid(it.transform.transform_point3(corner)) / cell)
        };
        let Some(origin) = placements.iter().flat_map(corners).reduce(DVec3::min) else {
            return Err(Failure::unsuitable("the scene has no meshes; place some pieces in it"));
        };
        let middles = Vec::from_iter(
            placements.iter().map(corners).map(|[a, b]| (a.midpoint(b) - origin + MARGIN).floor()),
        );
        let first = middles.iter().copied().fold(DVec3::MAX, DVec3::min);
        let extent = middles.iter().fold(DVec3::ONE, |extent, &middle| extent.max(middle - first + 1.0));
        if extent.element_product() > MOST_CELLS as f64 {
            return Err(Error::option(
                "cell",
                format!("cuts the scene into more than the limit of {MOST_CELLS} cells; raise it"),
            ));
        }
        // Two empty layers on top tell the rules that there is sky, and more sky above it.
        let mut contents =
            Cells::from_fn((extent + DVec3::Z * 2.0).to_array().map(|side| side as usize), |_| Vec::new());
        // Exporters often write a mesh again for each copy.
        let meshes = &scene.meshes;
        let original =
            |mesh: usize| (0..mesh).find(|&other| meshes[other].primitives == meshes[mesh].primitives);
        let originals = Vec::from_iter((0..meshes.len()).map(|mesh| original(mesh).unwrap_or(mesh)));
        let (mut pieces, mut piece_names) = (Vec::<Piece>::new(), Vec::new());
        for (placement, middle) in placements.iter().zip(middles) {
            let (mesh, position) = (originals[placement.mesh], middle - first);
            let place = DAffine3::from_translation(-to_scene(position * cell)) * placement.transform;
            let is_same = |(other_mesh, other): &Piece| {
                *other_mesh == mesh
                    && other.matrix3.abs_diff_eq(place.matrix3, TOLERANCE * place.matrix3.x_axis.length())
                    && other.translation.abs_diff_eq(place.translation, TOLERANCE * cell.min_element())
            };
            let piece = pieces.iter().position(is_same).unwrap_or_else(|| {
                let named = [&meshes[mesh].name, &scene.nodes[placement.node].name]
                    .into_iter()
                    .find(|it| !it.is_empty());
                piece_names.push(named.cloned().unwrap_or_else(|| format!("mesh{mesh}")));
                pieces.push((mesh, place));
                pieces.len() - 1
            });
            let held = &mut contents[position.to_array().map(|at| at as usize)];
            held.binary_search(&piece).err().into_iter().for_each(|at| held.insert(at, piece));
        }
        let (contents, values) = numbered(&contents);
        let mut seen = BTreeMap::new();
        let name = |held: &Vec<usize>| {
            let stem = Vec::from_iter(held.iter().map(|&piece| &piece_names[piece][..])).join("+");
            let number = seen.entry(stem.clone()).and_modify(|number| *number += 1).or_insert(0);
            if held.is_empty() { EMPTY.to_owned() } else { format!("{stem} {number}") }
        };
        let (names, rules) = (contents.iter().map(name).collect(), adjacency(&values, contents.len())?);
        let bottom = BTreeSet::from_iter(values.values[..values.size[0] * values.size[1]].iter().copied());
        let (files, warnings) = (scene.source.files.clone(), scene.source.warnings.clone());
        let look = Look::Scene { kit: Box::new(Kit { scene, pieces, contents, cell }), bottom };
        Ok(Self { files, warnings, ..Self::new(rules, names, look, Some(extent.z as usize)) })
    }
}
