//! The geometry of the main job: remesh, simplify, unwrap, and the check of the guarantees.

use glam::DAffine3;
use meshkiln_geometry::{Health, Progress, TriangleMesh, overlapping_uv_triangles};
use meshkiln_remesh::Solid;
use meshkiln_scene::{FlatMesh, Primitive};
use meshkiln_simplify::{Simplified, simplify};
use meshkiln_trace::Tracer;

use crate::importance::{texel_density, weighed};
use crate::normals::{with_normals, with_normals_like};
use crate::runtime::check_memory;
use crate::unwrap::with_atlas;
use crate::{AtlasReport, Error, Paint, RemeshOptions, RemeshReport};

pub(crate) struct Shaper<'a> {
    pub source: &'a FlatMesh,
    pub options: &'a RemeshOptions,
    pub stage_options: meshkiln_remesh::Options,
    pub progress: &'a Progress,
}

impl Shaper<'_> {
    /// The result's vertices and triangles. `tracer` is the source's, and `visible` what its alpha leaves of it.
    pub fn shape(
        &self,
        tracer: &Tracer,
        visible: Option<TriangleMesh>,
        report: &mut RemeshReport,
    ) -> Result<Primitive, Error> {
        let mesh = match visible {
            Some(mesh) => self.surface(&mesh, &report.seconds.time("prepare", || Tracer::new(&mesh)), report),
            None => self.surface(&self.source.mesh, tracer, report),
        }?;
        let (finished, health) = report
            .seconds
            .time("unwrap", || rayon::join(|| self.finish(&mesh, tracer), || Health::of(&mesh)));
        let (primitive, atlas) = finished?;
        (report.pieces, report.atlas) = (health.pieces, atlas);
        if health.is_watertight() { Ok(primitive) } else { Err(Error::Guarantee(health.to_string())) }
    }

    fn surface(
        &self,
        mesh: &TriangleMesh,
        tracer: &Tracer,
        report: &mut RemeshReport,
    ) -> Result<TriangleMesh, Error> {
        let solid =
            report.seconds.time("remesh", || Solid::new(mesh, tracer, &self.stage_options, self.progress))?;
        check_memory("resolution", solid.memory_needed())?;
        report.resolution = solid.resolution();
        let surface = report.seconds.time("remesh", || solid.contour(self.progress))?;
        let Some(target) = &self.stage_options.simplify else { return Ok(surface.mesh) };
        let Simplified { mesh, report: forced } =
            report.seconds.time("simplify", || simplify(weighed(surface, target), target, self.progress))?;
        (report.tunnels_closed, report.links_cut, report.pieces_dropped) =
            (forced.tunnels_closed, forced.links_cut, forced.pieces_dropped);
        Ok(mesh)
    }

    /// Gives `mesh` its normals, and its atlas and tangents if it is to be textured.
    fn finish(
        &self,
        mesh: &TriangleMesh,
        tracer: &Tracer,
    ) -> Result<(Primitive, Option<AtlasReport>), Error> {
        let bare = Primitive {
            positions: mesh.positions.clone(),
            indices: mesh.triangles.concat(),
            ..Primitive::default()
        };
        let normals = || match self.options.crease {
            Some(crease) => with_normals(&bare, crease),
            None => with_normals_like(&bare, self.source, tracer),
        };
        if self.options.paint.mode != Paint::Texture {
            let mut primitive = normals();
            primitive.optimize_order();
            return Ok((primitive, None));
        }
        let (shaded, density) = rayon::join(normals, || texel_density(mesh));
        let (unwrapped, atlas) = with_atlas(
            &[(&shaded, DAffine3::IDENTITY)],
            &density,
            &self.options.paint.unwrap_options(),
            self.progress,
        )?;
        let ordered = || {
            let mut primitive = unwrapped[0].with_tangents(0);
            primitive.optimize_order();
            primitive
        };
        match rayon::join(ordered, || {
            overlapping_uv_triangles(&unwrapped[0].uv_sets[0], unwrapped[0].indices.as_chunks().0)
        }) {
            (primitive, 0) => Ok((primitive, Some(atlas))),
            (_, count) => Err(Error::Guarantee(format!("{count} triangles with overlapping UVs"))),
        }
    }
}
