//! A scene of modular pieces on a grid, as an example.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3};
use meshkiln_geometry::{Bounds, Cells};
use meshkiln_scene::{Mesh, Placement, Scene};

use super::example::{EMPTY, MOST_CELLS, adjacency, numbered};
use super::kit::{Kit, Piece, to_grid, to_scene};
use super::look::Look;
use super::{Example, Failure};
use crate::Error;

/// Placements that agree to this share of a cell are of the same piece.
const TOLERANCE: f64 = 1e-3;

/// Cells are moved back by this share, so that no flat piece lies on a boundary.
const MARGIN: f64 = 0.0137;

/// What a cell holds. Enclosed space is told from open air, so that walls keep an inside and an outside.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Air,
    Hollow,
    Pieces(Vec<usize>),
}

impl Example {
    /// A scene of modular pieces on a grid whose cells have this size along x, y and z, with z up.
    ///
    /// A piece belongs to the cell that holds its middle. Values are named `MESH+MESH k`, `empty` or `hollow`.
    pub fn of_scene(scene: Scene, cell: [f64; 3]) -> Result<Self, Error> {
        let cell = DVec3::from(cell);
        if !cell.is_finite() || cell.min_element() <= 0.0 {
            return Err(Error::option("cell", "must be more than zero"));
        }
        let placed = placed_in_cells(&scene, cell)?;
        let extent = placed.iter().fold(DVec3::ONE, |extent, (_, position)| extent.max(position + 1.0));
        if extent.element_product() > MOST_CELLS as f64 {
            let cause = format!("cuts the scene into more than the limit of {MOST_CELLS} cells; raise it");
            return Err(Error::option("cell", cause));
        }
        // Exporters often write a mesh again for each copy.
        let meshes = &scene.meshes;
        let original =
            |mesh: usize| (0..mesh).find(|&other| meshes[other].primitives == meshes[mesh].primitives);
        let originals = Vec::from_iter((0..meshes.len()).map(|mesh| original(mesh).unwrap_or(mesh)));
        // Two more layers tell the rules that there is sky, and more sky above it.
        let size = (extent + DVec3::Z * 2.0).to_array().map(|side| side as usize);
        let mut held = Cells::from_fn(size, |_| BTreeSet::new());
        let (mut pieces, mut piece_names) = (Vec::<Piece>::new(), Vec::new());
        for (placement, position) in placed {
            let mesh = originals[placement.mesh];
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
            held[position.to_array().map(|at| at as usize)].insert(piece);
        }
        let (kinds, values) = numbered(&with_air(&held));
        let mut seen = BTreeMap::new();
        let describe = |kind| match kind {
            Content::Air => (EMPTY.to_owned(), Vec::new()),
            Content::Hollow => ("hollow".to_owned(), Vec::new()),
            Content::Pieces(held) => {
                let stem = Vec::from_iter(held.iter().map(|&piece| &piece_names[piece][..])).join("+");
                let number = *seen.entry(stem.clone()).and_modify(|number| *number += 1).or_insert(0);
                (format!("{stem} {number}"), held)
            }
        };
        let (names, contents): (Vec<_>, _) = kinds.into_iter().map(describe).unzip();
        let rules = adjacency(&values, names.len())?;
        let bottom = BTreeSet::from_iter(values.values[..size[0] * size[1]].iter().copied());
        let (files, warnings) = (scene.source.files.clone(), scene.source.warnings.clone());
        let look = Look::Scene { kit: Box::new(Kit { scene, pieces, contents, cell }), bottom };
        Ok(Self { files, warnings, ..Self::new(rules, names, look, Some(extent.z as usize)) })
    }
}

/// Each placed mesh and its cell, counted from the lowest that is used along each axis.
fn placed_in_cells(scene: &Scene, cell: DVec3) -> Result<Vec<(Placement, DVec3)>, Error> {
    let bounds_of =
        |mesh: &Mesh| Bounds::of(mesh.primitives.iter().flat_map(|it| it.positions.iter().copied()));
    let (bounds, mut placements) = (Vec::from_iter(scene.meshes.iter().map(bounds_of)), scene.placements()?);
    placements.retain(|placement| bounds[placement.mesh].min.cmple(bounds[placement.mesh].max).all());
    if placements.is_empty() {
        return Err(Failure::unsuitable("the scene has no meshes; place some pieces in it"));
    }
    let boxes = Vec::from_iter(placements.iter().map(|&Placement { mesh, transform, .. }| {
        [bounds[mesh].min, bounds[mesh].max]
            .map(|corner| to_grid(transform.transform_point3(corner.as_dvec3())) / cell)
    }));
    // The grid's lines are where most pieces end, wherever the scene's origin is and whatever juts out.
    let lines = DVec3::from([0, 1, 2].map(|axis| {
        let mut votes = [0usize; 200];
        for corner in boxes.iter().flatten() {
            votes[(corner[axis] * 200.0).round().rem_euclid(200.0) as usize] += 1;
        }
        (0..200).rev().max_by_key(|&place| votes[place]).unwrap_or(0) as f64 / 200.0
    }));
    let cells = boxes.iter().map(|&[a, b]| (a.midpoint(b) - lines + MARGIN).floor());
    let first = cells.clone().fold(DVec3::MAX, DVec3::min);
    Ok(placements.into_iter().zip(cells.map(|position| position - first)).collect())
}

/// The cells' contents, with air wherever it can reach from the top.
fn with_air(held: &Cells<BTreeSet<usize>>) -> Cells<Content> {
    let mut contents =
        held.map(
            |it| if it.is_empty() { Content::Hollow } else { Content::Pieces(it.iter().copied().collect()) },
        );
    let mut pending = vec![[0, 0, held.size[2] - 1]];
    while let Some(cell) = pending.pop() {
        if (0..3).all(|axis| cell[axis] < held.size[axis]) && contents[cell] == Content::Hollow {
            contents[cell] = Content::Air;
            for (axis, step) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
                let mut next = cell;
                next[axis] = cell[axis].wrapping_add_signed(step);
                pending.push(next);
            }
        }
    }
    contents
}
