//! What [`remesh`](crate::remesh) takes and reports.

use meshkiln_scene::MAX_TRIANGLES;
use serde::Serialize;

use crate::{AtlasReport, Error, Length, PaintOptions, PaintReport, Runtime, Seconds};

pub(super) const DEFAULT_TRIANGLES: usize = 10_000;

/// How much time to trade for looks. The guarantees hold at each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    /// A coarser grid, and maps of half the side with one ray a texel.
    Draft,
    /// The balance that suits most models.
    #[default]
    Normal,
    /// A finer grid, and maps that never shrink.
    Best,
}

/// How to remesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RemeshOptions {
    /// The most triangles in the result; 4 or more. 10,000 unless `error`, `screen_size` or `no_simplify` is given.
    pub triangles: Option<usize>,
    /// Use as few triangles as keep the result within about this distance of the source.
    pub error: Option<Length>,
    /// Use as few triangles and texels as look right when the model is this many pixels across, from 8 to 16,384.
    pub screen_size: Option<u32>,
    /// Keep every triangle of the voxel surface.
    pub no_simplify: bool,
    /// How much time to trade for looks.
    pub quality: Quality,
    /// Voxels along the longest side, from 4 to 4,096. By default it follows the surface's area.
    pub resolution: Option<u32>,
    /// What thinner sheets and wires are thickened to. By default, a quarter of a voxel.
    pub thickness: Option<Length>,
    /// Keep the surfaces that cannot be reached from outside, making every surface a thin wall.
    pub shell: bool,
    /// Leave sheets single-sided and holes open, as for terrain, façades and cloth. The result is then not closed.
    pub open: bool,
    /// Make glass and cut-outs part of the closed surface, instead of sheets of their own.
    pub watertight: bool,
    /// Remesh each mesh by itself, keeping the nodes and instances.
    pub parts: bool,
    /// Freeze the pose, dropping skins, morph targets and animations.
    #[doc(alias = "static")]
    pub is_static: bool,
    /// The names of nodes, meshes or materials that must survive, and that get more triangles.
    pub keep: Vec<String>,
    /// Trade some accuracy for triangles of even size and shape.
    pub regularize: bool,
    /// Normals split along edges that bend by more than this many degrees, from 0 to 180. By default they
    /// split at 40, and wherever the source is faceted along the same edge, and are fitted to the source's.
    pub crease: Option<f32>,
    /// How to carry the source's looks over. A map is smaller than [`PaintOptions::texture`] where that cannot be seen.
    pub paint: PaintOptions,
}

/// What [`remesh`](crate::remesh) did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RemeshReport {
    /// Triangles in the source, with instances expanded.
    pub source_triangles: usize,
    /// Triangles in the result, likewise.
    pub triangles: usize,
    /// Those of them in sheets of glass and cut-outs, which the guarantees do not cover.
    pub see_through_triangles: usize,
    /// Vertices in the result, with those on seams and creases counted for each side.
    pub vertices: usize,
    /// Connected pieces of the opaque surface.
    pub pieces: usize,
    /// Voxels along the longest side.
    pub resolution: u32,
    /// The side of the largest baked map; zero if there is no atlas.
    pub texture: u32,
    /// Whether this level of detail has the same maps as the level before it.
    pub shares_maps: bool,
    /// The share of the source's surface that the result has nothing near: what was hidden, culled or too small.
    pub surface_removed: f32,
    /// Holes that were capped, since they showed only the inside of the surface.
    pub holes_closed: usize,
    /// Floating specks that were dropped.
    pub specks_dropped: usize,
    /// Small tunnels that were closed to meet the budget.
    pub tunnels_closed: usize,
    /// Thin links that were cut to meet it.
    pub links_cut: usize,
    /// Small pieces that were dropped to meet it.
    pub pieces_dropped: usize,
    /// Panes and cut-out cards that were dropped to meet it.
    pub cards_dropped: usize,
    /// The smallest triangles of an open result, dropped since its borders held it above the budget.
    pub triangles_dropped: usize,
    /// What the source has and the result does not, such as `anisotropy`.
    pub left_out: Vec<&'static str>,
    /// The stages whose results a [`Remesher`](crate::Remesher) had kept, and which did not run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reused: Vec<&'static str>,
    /// The atlas, if there is one.
    #[serde(flatten)]
    pub atlas: Option<AtlasReport>,
    /// The painting.
    #[serde(flatten)]
    pub paint: PaintReport,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

pub(super) fn check_budget(option: &'static str, triangles: usize) -> Result<(), Error> {
    let is_fine = (4..=MAX_TRIANGLES).contains(&(triangles as u64));
    if is_fine { Ok(()) } else { Err(Error::option(option, format!("must be from 4 to {MAX_TRIANGLES}"))) }
}

impl RemeshOptions {
    /// Refuses what is wrong whatever the model, and starts the GPU if the job will need it.
    pub(crate) fn start(&self, runtime: &Runtime) -> Result<(), Error> {
        self.triangles.map_or(Ok(()), |triangles| check_budget("triangles", triangles))?;
        Error::first_failed([
            (
                "no-simplify",
                !(self.no_simplify && (self.has_target() || self.regularize)),
                "cannot go with --triangles, --error, --screen-size or --regularize",
            ),
            (
                "resolution",
                self.resolution.is_none_or(|side| meshkiln_remesh::RESOLUTIONS.contains(&side)),
                "must be from 4 to 4096",
            ),
            (
                "screen-size",
                self.screen_size.is_none_or(|pixels| (8..=16_384).contains(&pixels)),
                "must be from 8 to 16384 pixels",
            ),
            ("screen-size", self.screen_size.is_none() || self.error.is_none(), "cannot go with --error"),
            (
                "crease",
                self.crease.is_none_or(|crease| (0.0..=180.0).contains(&crease)),
                "must be from 0 to 180 degrees",
            ),
            (
                "open",
                !(self.open && (self.watertight || self.shell)),
                "cannot go with --watertight or --shell",
            ),
            (
                "maps",
                !self.paint.maps.has_shape(),
                "can describe shape only in `bake`; remesh, then bake onto the result",
            ),
        ])?;
        // A GPU starts while the geometry is worked on, so it pays off sooner. A draft has a quarter of the texels.
        self.paint.start(runtime, if self.quality == Quality::Draft { 0.5 } else { 2.0 })
    }

    pub(super) fn has_target(&self) -> bool {
        self.triangles.is_some() || self.error.is_some() || self.screen_size.is_some()
    }

    /// The budget, if there is one.
    pub fn budget(&self) -> Option<usize> {
        if self.has_target() || self.no_simplify { self.triangles } else { Some(DEFAULT_TRIANGLES) }
    }
}
