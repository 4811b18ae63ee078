//! The geometry of the main job: remesh, simplify, unwrap, and the check of the guarantees.

use std::cmp::Reverse;
use std::sync::Arc;

use meshkiln_geometry::{
    Health, Progress, TriangleMesh, overlapping_uv_triangles, pieces, self_intersecting_triangles,
};
use meshkiln_remesh::{Solid, drop_specks, single_sided};
use meshkiln_scene::Primitive;
use meshkiln_simplify::{Simplified, Surface, simplify, untangle};
use meshkiln_trace::{PackedModel, Tracer};
use meshkiln_unwrap::Charts;
use rayon::prelude::*;

use super::importance::{density_by_detail, density_by_sight, error_weights};
use super::posed::clear_when_posed;
use super::stock::Stock;
use crate::capacity::check_memory;
use crate::normals::{mesh_of, with_normals, with_normals_like};
use crate::unwrap::with_atlas;
use crate::{AtlasReport, Error, Paint, PaintOptions, Quality, RemeshOptions, RemeshReport};

/// How many times as much error counts on a part that is to be kept.
const KEPT: f32 = 60.0;
/// The remesher spares triangles for at least this budget if the model bends, since it cannot tell where.
const BENDING_TRIANGLES: usize = 10_000;

/// A mesh with all that does not depend on the size of its maps.
pub struct Dressed {
    pub shaded: Primitive,
    pub charts: Option<Charts>,
}

#[derive(Clone, Copy)]
pub struct Shaper<'a> {
    pub stock: &'a Stock<'a>,
    /// What is painted from, once its images have been decoded.
    pub painted: Option<&'a Arc<PackedModel>>,
    pub options: &'a RemeshOptions,
    pub progress: &'a Progress,
}

fn largest_triangles(mesh: &TriangleMesh, count: usize) -> TriangleMesh {
    let mut order = Vec::from_iter(0..mesh.triangles.len());
    order.sort_by_cached_key(|&triangle| Reverse(mesh.area_normal(triangle).length().to_bits()));
    mesh.select(order.into_iter().take(count))
}

impl Shaper<'_> {
    /// The closed surface before it is simplified, with its errors weighed.
    pub fn surface(
        &self,
        stage: &meshkiln_remesh::Options,
        report: &mut RemeshReport,
    ) -> Result<Surface, Error> {
        let (Stock { rig, originals, .. }, mesh) = (self.stock, self.stock.solid());
        let reshaped = self.stock.is_reshaped.then(|| Tracer::new(mesh));
        let tracer = reshaped.as_ref().unwrap_or(&self.stock.tracer);
        let count = rig.bodies.list.len();
        let (bends, mut stage) = ((0..count).any(|body| rig.bends(body)), *stage);
        if let Some(target) = stage.simplify.as_mut().filter(|_| bends) {
            target.triangles = target.triangles.max(Some(BENDING_TRIANGLES));
        }
        let option = if stage.resolution.is_some() { "resolution" } else { "triangles" };
        let trial = Solid::trial(mesh, tracer, &stage, self.progress)?;
        check_memory(option, trial.memory_forecast())?;
        let solid = trial.refined(mesh)?;
        check_memory(option, solid.memory_needed())?;
        report.resolution = solid.resolution();

        let mut surface = if bends || (count > 1 && !self.options.parts) {
            let mut members = vec![Vec::new(); count];
            originals
                .iter()
                .enumerate()
                .for_each(|(triangle, &original)| members[rig.body_of(original)].push(triangle));
            let body = |(index, members): (usize, Vec<usize>)| {
                let mut own = mesh.select(members.iter().copied());
                rig.part_limbs(
                    index,
                    &mut own,
                    &members.iter().map(|&triangle| originals[triangle]).collect::<Vec<_>>(),
                    solid.voxel(),
                );
                own
            };
            let mut bodies: Vec<_> = members.into_par_iter().enumerate().map(body).collect();
            bodies.sort_by_cached_key(|body| Reverse(body.bounds().size().to_bits()));
            solid.contour_apart(&bodies, self.progress)?
        } else {
            solid.contour(self.progress)?
        };

        if !self.options.parts {
            report.specks_dropped = drop_specks(&mut surface, |point| self.is_kept(self.nearest(point)));
        }
        if self.options.open {
            surface = single_sided(&surface, tracer, solid.thickness());
        }
        if let Some(target) = stage.simplify {
            self.weigh(
                &mut surface,
                bends,
                target.error.is_none() && !target.regularize && !self.options.parts,
            );
        }
        Ok(surface)
    }

    fn nearest(&self, point: glam::Vec3) -> usize {
        self.stock.tracer.nearest(point).0
    }

    fn is_kept(&self, triangle: usize) -> bool {
        self.stock.is_kept[self.stock.rig.flat.part_of(triangle)]
    }

    fn weigh(&self, surface: &mut Surface, bends: bool, by_exposure: bool) {
        if by_exposure {
            let weights = error_weights(&surface.mesh, self.stock.veils.as_ref());
            surface.weigh(|vertex| weights[vertex]);
        }
        if bends || !self.options.keep.is_empty() {
            let points: Vec<_> =
                surface.mesh.positions.par_iter().map(|&point| self.stock.tracer.nearest(point)).collect();
            if bends {
                self.stock.rig.tie(surface, &points);
            }
            surface.weigh(|vertex| if self.is_kept(points[vertex].0) { KEPT } else { 1.0 });
        }
    }

    /// The body of each triangle: that which most of its piece lies on.
    pub fn bodies_of(&self, mesh: &TriangleMesh) -> Vec<usize> {
        let (mut bodies, count) = (vec![0; mesh.triangles.len()], self.stock.rig.bodies.list.len());
        for piece in if count > 1 { pieces(mesh) } else { Vec::new() } {
            let points = mesh.spread(piece.triangles.iter().map(|&triangle| triangle as usize), 33);
            let mut votes: Vec<_> = points
                .into_iter()
                .map(|(triangle, weights)| {
                    self.stock.rig.body_of(self.nearest(mesh.point(triangle, weights)))
                })
                .collect();
            votes.sort_unstable();
            let body = votes.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0]);
            piece.triangles.iter().for_each(|&triangle| bodies[triangle as usize] = body);
        }
        bodies
    }

    /// `surface` within `target`, whose budget counts a body once for each time that it is drawn.
    pub fn reduce(
        &self,
        surface: &Surface,
        target: Option<meshkiln_simplify::Options>,
        report: &mut RemeshReport,
    ) -> Result<TriangleMesh, Error> {
        let Some(mut target) = target else { return Ok(untangle(surface.clone()).0) };
        let budget = target.triangles.unwrap_or(usize::MAX);
        loop {
            let Simplified { mut mesh, report: forced } = simplify(surface, &target, self.progress)?;
            (report.tunnels_closed, report.links_cut, report.pieces_dropped) =
                (forced.tunnels_closed, forced.links_cut, forced.pieces_dropped);
            // Borders can hold an open mesh above a very small budget.
            report.triangles_dropped =
                if self.options.open { mesh.triangles.len().saturating_sub(budget) } else { 0 };
            if report.triangles_dropped > 0 {
                mesh = largest_triangles(&mesh, budget);
            }
            let list = &self.stock.rig.bodies.list;
            let has_copies = list.iter().any(|body| body.copies > 1);
            let drawn = if has_copies {
                self.bodies_of(&mesh).into_iter().map(|body| list[body].copies).sum()
            } else {
                0
            };
            if drawn <= budget {
                let cleared = (!self.options.parts).then(|| clear_when_posed(self.stock, &mesh, surface));
                return Ok(cleared.flatten().filter(|clear| clear.triangles.len() <= budget).unwrap_or(mesh));
            }
            if mesh.triangles.len() <= 4 || target.triangles == Some(4) {
                return Err(Error::option(
                    "triangles",
                    format!("must be at least {drawn} for the copies of this model's parts"),
                ));
            }
            target.triangles =
                Some(((mesh.triangles.len() as f64 * budget as f64 / drawn as f64 * 0.99) as usize).max(4));
        }
    }

    /// Gives `mesh` its normals, and its charts if it is to be textured, and checks the guarantees of its shape.
    pub fn finish(&self, mesh: &TriangleMesh, report: &mut RemeshReport) -> Result<Dressed, Error> {
        let check = || (Health::of(mesh), self_intersecting_triangles(mesh));
        let (dressed, (mut health, crossing)) = rayon::join(|| self.dress(mesh), check);
        let dressed = dressed?;
        report.pieces = health.pieces;
        if self.options.open {
            (health.open_edges, health.non_manifold_vertices) = (0, 0);
        }
        match crossing {
            0 if health.is_watertight() => Ok(dressed),
            0 => Err(Error::Guarantee(health.to_string())),
            count => Err(Error::Guarantee(format!("{count} triangles that intersect others"))),
        }
    }

    fn dress(&self, mesh: &TriangleMesh) -> Result<Dressed, Error> {
        let bare = Primitive {
            positions: mesh.positions.clone(),
            indices: mesh.triangles.concat(),
            ..Primitive::default()
        };
        let normals = || match self.options.crease {
            Some(crease) => with_normals(&bare, crease),
            None => with_normals_like(&bare, &self.stock.rig.flat, &self.stock.tracer),
        };
        if self.options.paint.mode != Paint::Texture {
            return Ok(Dressed { shaded: normals(), charts: None });
        }
        let (charts, (shaded, density)) = rayon::join(
            || meshkiln_unwrap::chart(mesh, self.progress),
            || rayon::join(normals, || self.texel_density(mesh)),
        );
        let mut charts = charts?;
        charts.adopt(mesh_of(&shaded));
        charts.weigh(&density?);
        Ok(Dressed { shaded, charts: Some(charts) })
    }

    /// For each triangle of `mesh`.
    fn texel_density(&self, mesh: &TriangleMesh) -> Result<Vec<f32>, Error> {
        let by_sight = || match self.options.parts {
            true => vec![1.0; mesh.triangles.len()],
            false => density_by_sight(mesh, self.stock.veils.as_ref()),
        };
        let source = self.painted.filter(|_| self.options.quality != Quality::Draft);
        let (mut density, by_detail) =
            rayon::join(by_sight, || source.map(|source| density_by_detail(mesh, source)));
        density.iter_mut().zip(by_detail.transpose()?.unwrap_or_default()).for_each(|(own, by)| *own *= by);
        Ok(density)
    }

    /// Gives a mesh that has charts its atlas and tangents, and checks the guarantee of its UVs.
    pub fn pack(
        &self,
        Dressed { shaded, charts }: &Dressed,
        paint: &PaintOptions,
    ) -> Result<(Primitive, Option<AtlasReport>), Error> {
        let Some(charts) = charts else { return Ok((shaded.clone(), None)) };
        let (unwrapped, atlas) = with_atlas([shaded], charts, &paint.unwrap_options(), self.progress)?;
        let overlaps =
            || overlapping_uv_triangles(&unwrapped[0].uv_sets[0], unwrapped[0].indices.as_chunks().0);
        match rayon::join(|| unwrapped[0].with_tangents(0), overlaps) {
            (primitive, 0) => Ok((primitive, Some(atlas))),
            (_, count) => Err(Error::Guarantee(format!("{count} triangles with overlapping UVs"))),
        }
    }
}
