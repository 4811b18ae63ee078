//! Examples that are held in memory, and results that stay there.

use std::path::Path;

use meshkiln_formats::WriteOptions;
use meshkiln_formats::vox::Voxels;
use meshkiln_geometry::Cells;
use meshkiln_voxel::Tree;

use super::example::{MOST_CELLS, numbered};
use super::kit::Kit;
use super::look::{Look, arbitrary_colour};
use super::{Example, Failure, PatternOptions};
use crate::Error;
use crate::memory::{Held, Labels, Memory, Pattern};

pub(super) fn listed(tree: &Tree) -> Result<Voxels, Error> {
    if tree.voxel_count() > MOST_CELLS {
        return Err(Failure::unsuitable(format!(
            "it has more than the limit of {MOST_CELLS} voxels; crop it"
        )));
    }
    Ok(Voxels::of_tree(tree))
}

impl Example {
    /// The overlapping patterns of a flat grid, or the neighbours in one of several layers.
    pub fn of_labels(labels: &Labels, options: PatternOptions) -> Result<Self, Error> {
        let (numbers, values) = numbered(&labels.cells);
        let undecided = || Failure::unsuitable("it has undecided cells; fill them, or give it to --complete");
        let names = numbers.iter().map(|number| number.map(|number| labels.name(number)));
        let names = names.collect::<Option<Vec<_>>>().ok_or_else(undecided)?;
        if values.size[2] > 1 {
            return Ok(Self { names, ..Self::of_model(&labels.cells, Vec::new())? });
        }
        let look = Look::of_colours((0..names.len()).map(arbitrary_colour));
        Self::of_patterns(&values, options, names, look, None)
    }

    /// Keeps `cells` in `memory`, with their scene or their voxels if they are 3D. `input` names the example.
    pub(super) fn keep(
        &self,
        input: &Path,
        cells: &Cells<u32>,
        kit: Option<&Kit>,
        (memory, write): (&Memory, &WriteOptions),
    ) -> Result<(), Error> {
        let numbers = match (&self.look, memory.get(input)) {
            (Look::Model { numbers, .. }, _) => numbers.clone(),
            (_, Some(Held::Labels(labels))) => numbered(&labels.cells).0.into_iter().flatten().collect(),
            _ => (0..self.names.len() as u32).collect(),
        };
        let mut pattern =
            Pattern { cells: cells.clone(), numbers, names: self.names.clone(), tiles: Vec::new() };
        match (&self.look, kit) {
            (Look::Picture(tiles) | Look::Tiles(tiles), _) => pattern.tiles.clone_from(tiles),
            (_, Some(kit)) => drop(memory.write(kit.assemble(cells), 0, input, write)?),
            (Look::Scene { kit, .. }, _) => drop(memory.write(kit.assemble(cells), 0, input, write)?),
            _ => drop(memory.keep(|kept| kept.voxels = Some(self.voxels(cells).to_tree(1.0)))),
        }
        memory.keep(|kept| kept.pattern = Some(pattern));
        Ok(())
    }
}
