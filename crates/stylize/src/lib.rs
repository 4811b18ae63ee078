//! Redraws a mesh as other primitives.
//!
//! A [`Surface`] gives [`Sample`]s by a [`Placement`]. A [`Cloud`] of those becomes points, segments, or
//! [`Elements`]. Each sample depends only on the seed and its own number, so threads cannot change the result.

mod areas;
mod blue_noise;
mod cloud;
mod elements;
mod placement;
mod scatter;
mod strokes;
mod surface;

pub use cloud::{Cloud, Sample, spacing};
pub use elements::{Elements, Orientation, Shade, Shape};
pub use placement::Placement;
pub use strokes::{thickened, thickened_triangles};
pub use surface::Surface;

/// Why a surface gave no samples.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Samples are spread by area, and there is none.
    #[error("its triangles have no area to spread samples over; try --placement vertices")]
    NoArea,
    /// Every sample fell on a hole.
    #[error(
        "every sample fell where its material is transparent; try another --placement, or check its alpha"
    )]
    CutOut,
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] meshkiln_geometry::Cancelled),
}

/// The fewest samples worth handing to another thread.
const GRAIN: usize = 1 << 12;
