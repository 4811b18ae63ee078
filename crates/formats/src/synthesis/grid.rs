//! Grids of named labels: JSON, and Gumin's rows of text.

use std::io::Write;
use std::path::Path;

use meshkiln_geometry::Cells;
use serde::{Deserialize, Serialize};

use super::{Target, in_file, read_text};
use crate::{ReadError, ReadFault, WriteError, WriteReport};

/// A grid, perhaps only partly filled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedCells {
    /// What the cells can hold.
    pub names: Vec<String>,
    /// Indices into `names`.
    pub cells: Cells<Option<u32>>,
}

#[derive(Deserialize, Serialize)]
struct Json<Names, Indices> {
    size: [usize; 3],
    labels: Names,
    cells: Indices,
}

/// Reads what [`write_grid`] writes, where a cell may also be `null`.
pub fn read_grid(path: &Path) -> Result<NamedCells, ReadError> {
    let wrong = |cause: String| ReadFault::Mistake(format!("is not a label grid: {cause}; correct it"));
    in_file(path, || {
        let Json { size, labels, cells }: Json<Vec<String>, Vec<Option<u32>>> =
            serde_json::from_slice(&read_text(path)?).map_err(|error| wrong(error.to_string()))?;
        if cells.is_empty() || size.iter().fold(1usize, |all, &side| all.saturating_mul(side)) != cells.len()
        {
            return Err(wrong(format!("{} cells do not fill the size {size:?}", cells.len())));
        }
        match cells.iter().flatten().find(|&&index| index as usize >= labels.len()) {
            Some(index) => Err(wrong(format!("a cell is {index}, and there are {} labels", labels.len()))),
            None => Ok(NamedCells { names: labels, cells: Cells { size, values: cells } }),
        }
    })
}

/// Writes `size`, the `labels`' names, and the `cells`' indices into those, x varying fastest.
pub fn write_grid(target: Target, names: &[String], cells: &Cells<u32>) -> Result<WriteReport, WriteError> {
    let json = Json { size: cells.size, labels: names, cells: &cells.values };
    target.write(|output| output.finish(|file| Ok(serde_json::to_writer(file, &json)?)))
}

/// Writes a line for each row, with each cell's name followed by a comma and a space.
pub fn write_text_rows(
    target: Target,
    names: &[String],
    cells: &Cells<u32>,
) -> Result<WriteReport, WriteError> {
    target.write(|output| {
        output.finish(|file| {
            cells.values.chunks(cells.size[0]).try_for_each(|row| {
                row.iter().try_for_each(|&index| write!(file, "{}, ", names[index as usize]))?;
                writeln!(file)
            })
        })
    })
}
