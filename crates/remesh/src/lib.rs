//! Rebuilds any triangle soup as a closed, oriented 2-manifold.
//!
//! The voxels that the source touches, and all that they seal off, make a solid. Its boundary faces give the
//! connectivity, which is manifold because the solid is made well-composed. The voxels then play no further
//! part: each vertex moves to the closest point of the source and takes the source's plane there.
//!
//! Gaps narrower than about two voxels close, and a hole wider than that lets the surface run on inside,
//! unless it is given one of the [`caps`] first.

mod contour;
mod grid;
mod holes;
mod planes;
mod project;
mod sharpen;
mod slabs;
mod solid;
mod trim;

pub use holes::caps;
use meshkiln_geometry::{Cancelled, Progress, TriangleMesh};
use meshkiln_simplify::Surface;
use meshkiln_trace::Tracer;
pub use solid::Solid;
pub use trim::{drop_specks, single_sided};

/// The range of [`Options::resolution`].
pub const RESOLUTIONS: std::ops::RangeInclusive<u32> = 4..=4096;

/// How to remesh. Lengths are in the mesh's units.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Voxels along the longest side, within [`RESOLUTIONS`]. By default it follows the surface's area.
    pub resolution: Option<u32>,
    /// What sheets and wires that are thinner than this are thickened to. By default, a quarter of a voxel.
    pub thickness: Option<f32>,
    /// Whether to keep surfaces that cannot be reached from outside, making every surface a thin wall.
    pub shell: bool,
    /// Whether to fill the hollows that only tunnels narrower than a fiftieth of the size lead into.
    pub seals: bool,
    /// What the result will be simplified to, if at all. Knowing it, the remesher picks a resolution to
    /// match and drops needless triangles as it goes, so that a fine grid fits in memory.
    pub simplify: Option<meshkiln_simplify::Options>,
    /// How many times the usual number of surface voxels a chosen resolution aims at, if not one.
    pub fineness: Option<f32>,
}

/// Why there is no surface.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The source is empty, or all in one point.
    #[error("the model has no triangles with any extent; points and lines cannot be remeshed")]
    NoSurface,
    /// The resolution is out of range.
    #[error("resolution {0} is out of range; choose {min} to {max}", min = RESOLUTIONS.start(), max = RESOLUTIONS.end())]
    Resolution(u32),
    /// The thickness is out of range.
    #[error("thickness is {0:.3} times the model's size; choose more than zero and at most a quarter of it")]
    Thickness(f32),
    /// The surface would be too large.
    #[error("resolution {0} gives more than the limit of 500 million triangles; lower it")]
    TooFine(u32),
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Rebuilds `mesh`, whose tree is `tracer`. The result is the same on any number of threads.
///
/// It carries the source's planes: pass it to [`meshkiln_simplify::simplify`], or, with no
/// [`Options::simplify`], to [`meshkiln_simplify::untangle`].
pub fn remesh(
    mesh: &TriangleMesh,
    tracer: &Tracer,
    options: &Options,
    progress: &Progress,
) -> Result<Surface, Error> {
    Solid::new(mesh, tracer, options, progress)?.contour(progress)
}
