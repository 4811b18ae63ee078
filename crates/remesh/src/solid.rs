//! The voxels, and the choice of their size.

use meshkiln_geometry::{Progress, TriangleMesh};
use meshkiln_simplify::Surface;
use meshkiln_trace::Tracer;
use meshkiln_voxelize::RunGrid;

use crate::grid::Grid;
use crate::project::Projector;
use crate::{Error, Options, RESOLUTIONS, sharpen, slabs};

/// The default thickness of a sheet, in voxels.
const THICKNESS: f32 = 0.25;
/// The resolution at which the surface's area is first measured, and the range that is then chosen from.
const TRIAL: u32 = 64;
const COARSEST: f32 = 8.0;
const FINEST: f32 = 1024.0;
/// The vertices that the chosen resolution aims at: this many for each triangle of the budget, within bounds.
const VERTICES_A_TRIANGLE: f32 = 10.0;
const FEWEST_VERTICES: f32 = 300e3;
const MOST_VERTICES: f32 = 4e6;
/// A source that is within the budget comes out exact but for the gaps that close, so it is worth a finer grid.
const FEWEST_VERTICES_FOR_EXACT: f32 = 900e3;
/// The widest tunnel that a hollow is sealed behind, as a share of the size.
const SEALED: f32 = 0.02;
/// A body lies inside others if less than this share of its skin shows.
const BURIED: f32 = 0.25;
/// What each vertex takes, and what one takes besides if it outlasts its slab.
const BYTES_A_VERTEX: u64 = 50;
const BYTES_A_KEPT_VERTEX: u64 = 950;
/// Half the limit on triangles.
const VERTEX_LIMIT: usize = 250_000_000;

/// The first and cheaper half of [`remesh`](crate::remesh), which tells what the second will take.
pub struct Solid<'a> {
    tracer: &'a Tracer,
    options: Options,
    grid: Grid,
    voxels: RunGrid,
    /// The vertices in each plane of the grid.
    corner_counts: Vec<usize>,
}

/// The voxels that `mesh` touches.
fn skin_of(mesh: &TriangleMesh, grid: &Grid) -> RunGrid {
    let positions: Vec<_> = mesh.positions.iter().map(|&position| grid.to_voxels(position)).collect();
    meshkiln_voxelize::voxelize(grid.size, &positions, &mesh.triangles)
}

impl<'a> Solid<'a> {
    /// Voxelizes `mesh`, whose tree is `tracer`.
    pub fn new(
        mesh: &TriangleMesh,
        tracer: &'a Tracer,
        options: &Options,
        progress: &Progress,
    ) -> Result<Self, Error> {
        Self::trial(mesh, tracer, options, progress)?.refined(mesh)
    }

    /// The first half of [`Solid::new`]: a coarse solid, which takes no time.
    pub fn trial(
        mesh: &TriangleMesh,
        tracer: &'a Tracer,
        options: &Options,
        progress: &Progress,
    ) -> Result<Self, Error> {
        progress.report("remesh", 0.0)?;
        let size = tracer.bounds().size();
        if !size.is_normal() {
            return Err(Error::NoSurface);
        }
        if let Some(thickness) =
            options.thickness.filter(|&thickness| !(thickness > 0.0 && thickness <= size / 4.0))
        {
            return Err(Error::Thickness(thickness / size));
        }
        if let Some(resolution) = options.resolution.filter(|resolution| !RESOLUTIONS.contains(resolution)) {
            return Err(Error::Resolution(resolution));
        }
        Ok(Self::at(TRIAL, mesh, tracer, options))
    }

    /// The second half, for a [trial](Solid::trial) of `mesh`.
    pub fn refined(&self, mesh: &TriangleMesh) -> Result<Self, Error> {
        let at = |resolution: u32| Self::at(resolution, mesh, self.tracer, &self.options).sealed_like(self);
        let solid = match self.options.resolution {
            Some(resolution) => at(resolution),
            None => {
                // A finer grid opens gaps, and so may find much more surface than the trial foretold.
                let solid = at(self.fitting_resolution());
                let again = solid.fitting_resolution();
                if again < solid.resolution() / 8 * 7 { at(again) } else { solid }
            }
        };
        if solid.vertices() > VERTEX_LIMIT { Err(Error::TooFine(solid.resolution())) } else { Ok(solid) }
    }

    fn at(resolution: u32, mesh: &TriangleMesh, tracer: &'a Tracer, options: &Options) -> Self {
        let grid = Grid::around(tracer.bounds(), resolution);
        Self::in_grid(grid, skin_of(mesh, &grid), tracer, options, None)
    }

    fn in_grid(
        grid: Grid,
        mut voxels: RunGrid,
        tracer: &'a Tracer,
        options: &Options,
        taken: Option<&RunGrid>,
    ) -> Self {
        if !options.shell {
            voxels.fill_cavities();
        }
        if let Some(taken) = taken {
            voxels = voxels.combined(taken, |own, taken| own && !taken);
        }
        voxels.make_well_composed();
        if !options.shell && taken.is_none() {
            voxels.fill_cavities();
        }
        Self { tracer, options: *options, grid, corner_counts: voxels.corner_counts(), voxels }
    }

    /// This solid with its hollows sealed, if the `coarse` one, whose voxels close their tunnels, shows that it has any.
    fn sealed_like(mut self, coarse: &Solid) -> Self {
        let volume = |solid: &Solid, skin: usize| {
            (solid.voxels.volume() as f32 - skin as f32) * solid.grid.voxel.powi(3)
        };
        let has_hollows = || volume(coarse, coarse.vertices()) > volume(&self, 0);
        if self.options.seals
            && !self.options.shell
            && self.resolution() > TRIAL
            && has_hollows()
            && let Some(voxels) = self.voxels.sealed((SEALED / 2.0 * self.resolution() as f32).ceil() as u16)
        {
            self.voxels = voxels;
            self.voxels.make_well_composed();
            self.voxels.fill_cavities();
            self.corner_counts = self.voxels.corner_counts();
        }
        self
    }

    /// The resolution that would give about as many vertices as the job needs.
    fn fitting_resolution(&self) -> u32 {
        let (size, target) = (self.tracer.bounds().size(), self.options.simplify.unwrap_or_default());

        // A wall thickens cleanly only within a voxel, and gaps of two voxels close.
        let finest =
            self.options.thickness.map_or(FINEST, |thickness| (size / thickness).clamp(COARSEST, FINEST));
        let coarsest = target.error.map_or(COARSEST, |error| 0.5 * size / error).clamp(COARSEST, finest);
        (self.resolution() as f32 / self.excess()).clamp(coarsest, finest) as u32
    }

    /// How many times finer the grid is than the job needs.
    fn excess(&self) -> f32 {
        let budget = self.options.simplify.and_then(|target| target.triangles).unwrap_or(0);
        let fewest =
            if self.tracer.order().len() <= budget { FEWEST_VERTICES_FOR_EXACT } else { FEWEST_VERTICES };
        let wanted = (VERTICES_A_TRIANGLE * budget as f32).clamp(fewest, MOST_VERTICES);
        (self.vertices() as f32 / wanted / self.options.fineness.unwrap_or(1.0)).sqrt()
    }

    fn vertices(&self) -> usize {
        self.corner_counts.iter().sum()
    }

    /// Voxels along the longest side.
    pub fn resolution(&self) -> u32 {
        self.grid.resolution
    }

    /// About how many bytes the surface, and the later stages that work on all of it, will need.
    pub fn memory_needed(&self) -> u64 {
        self.memory_for(self.vertices() as u64)
    }

    /// A low guess at [`Solid::memory_needed`] of this trial once it is refined.
    pub fn memory_forecast(&self) -> u64 {
        let finer = self.options.resolution.unwrap_or_else(|| self.fitting_resolution()) / self.resolution();
        self.memory_for(self.vertices() as u64 * u64::from(finer * finer) / 2)
    }

    fn memory_for(&self, vertices: u64) -> u64 {
        let kept = self.options.simplify.map_or(vertices, |target| target.triangles.unwrap_or(0) as u64);
        vertices * BYTES_A_VERTEX + kept.min(vertices) * BYTES_A_KEPT_VERTEX
    }

    /// The side of a voxel.
    pub fn voxel(&self) -> f32 {
        self.grid.voxel
    }

    /// What sheets are thickened to.
    pub fn thickness(&self) -> f32 {
        self.options.thickness.unwrap_or(THICKNESS * self.grid.voxel)
    }

    /// The surface of the solid, moved onto the source.
    pub fn contour(&self, progress: &Progress) -> Result<Surface, Error> {
        progress.report("remesh", 0.1)?;
        let surface = self.surface(self, None, progress)?;
        progress.report("remesh", 1.0)?;
        Ok(surface)
    }

    /// The surfaces of `bodies`, which together make the source, without joining them where they touch. Where they
    /// overlap, the later one gives way; if little of it would be left, as of a drawer, then only to the other's skin.
    pub fn contour_apart(&self, bodies: &[TriangleMesh], progress: &Progress) -> Result<Surface, Error> {
        let mut all =
            Surface { detail: self.grid.voxel, keeps_cavities: self.options.shell, ..Surface::default() };
        let (mut filled, mut skins) = (None::<RunGrid>, None::<RunGrid>);
        let add = |all: Option<RunGrid>, own: RunGrid| match all {
            Some(all) => all.combined(&own, |a, b| a || b),
            None => own,
        };
        for (index, mesh) in bodies.iter().enumerate().filter(|(_, mesh)| !mesh.triangles.is_empty()) {
            progress.report("remesh", 0.1 + 0.9 * index as f32 / bodies.len() as f32)?;
            let (tracer, skin) = (Tracer::new(mesh), skin_of(mesh, &self.grid));
            let is_buried = |filled: &RunGrid| {
                (skin.combined(filled, |own, taken| own && !taken).volume() as f32)
                    < BURIED * skin.volume() as f32
            };
            let is_inner = filled.as_ref().is_some_and(is_buried);
            let taken = if is_inner { skins.as_ref() } else { filled.as_ref() };
            let body = Solid::in_grid(self.grid, skin.clone(), &tracer, &self.options, taken);
            if body.vertices() > 0 {
                let surface = body.surface(self, taken, &Progress::none())?;
                all.mesh.append(&surface.mesh);
                all.quadrics.extend(surface.quadrics);
            }
            // What a buried body has taken is solid to the next one, which may be buried in both.
            skins = Some(add(skins, if is_inner { body.voxels.clone() } else { skin }));
            filled = Some(add(filled, body.voxels));
        }
        Ok(all)
    }

    /// The surface of this part of `whole`, which keeps out of the `taken` voxels.
    fn surface(&self, whole: &Solid, taken: Option<&RunGrid>, progress: &Progress) -> Result<Surface, Error> {
        let mut projector = Projector::new(&self.grid, &self.voxels, self.tracer.bvh(), self.thickness());
        projector.taken = taken;
        let share =
            |budget: usize| (budget as f64 * self.vertices() as f64 / whole.vertices() as f64) as usize;
        let surface = match self.options.simplify {
            Some(target) => {
                let target = meshkiln_simplify::Options { triangles: target.triangles.map(share), ..target };
                slabs::reduced_surface(&projector, &self.corner_counts, &target, whole.excess(), progress)?
            }
            None => sharpen::dense_surface(&projector),
        };
        Ok(Surface { keeps_cavities: self.options.shell, ..surface })
    }
}
