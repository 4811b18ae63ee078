use meshkiln_geometry::Cancelled;

use crate::{Label, Side};

/// The most labels that rules can have.
pub const MAX_LABELS: usize = 65_535;

/// The most cells in one output.
pub const MAX_CELLS: usize = 1 << 31;

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No grid can satisfy the problem.
    #[error("proved impossible")]
    Impossible(Conflict),
    /// The effort was spent. There may be a solution.
    #[error("given up after {steps} steps")]
    GaveUp {
        /// The steps that were taken.
        steps: u64,
        /// The last thing that stood in the way.
        conflict: Conflict,
    },
    /// The example has more than [`MAX_LABELS`] patterns or pieces.
    #[error("there are more labels than the limit of {MAX_LABELS}; use a smaller example or pattern")]
    TooManyLabels,
    /// The output has no cells, or more than [`MAX_CELLS`].
    #[error("the output must have from 1 to 2^31 cells, which is the limit")]
    Size,
    /// Only blocks were allowed, and no small solution repeats for them to start from.
    #[error("no repeating solution was found for blocks to start from")]
    NoBase,
    /// The arguments do not fit each other.
    #[error("{0}")]
    Unsuitable(&'static str),
    /// The result failed its check, which is a fault in meshkiln.
    #[error("the result failed its check ({0:?}), so it was not kept; please report this")]
    Invalid(Conflict),
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Where a problem could not be satisfied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// None of the labels left in a cell goes with any of those left in its neighbour.
    Neighbours {
        /// The cell.
        cell: [usize; 3],
        /// What it could still hold.
        labels: Vec<Label>,
        /// Where the neighbour is.
        side: Side,
        /// What the neighbour could still hold.
        beside: Vec<Label>,
    },
    /// The restrictions on this cell leave it no label.
    Restricted([usize; 3]),
    /// The count with this index is not met.
    Count(usize),
    /// The path does not reach this cell.
    Path([usize; 3]),
    /// Nothing conflicted before the effort was spent.
    None,
}
