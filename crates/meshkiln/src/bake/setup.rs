//! Puts a high model, a low one and its cage in one space, ready for rays.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use meshkiln_bake::{self as bake, Target};
use meshkiln_geometry::Bounds;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_scene::{FlatMesh, Scene};
use meshkiln_trace::PackedModel;

use super::pairing::Pairs;
use crate::source::Source;
use crate::{BakeOptions, Error};

/// The distance between the places of pairs, in sizes of the model: more than its diagonal is left between them.
const SPACING: f32 = 3.0;

/// The model that is baked from.
pub(super) struct High<'a> {
    pub source: Source<'a>,
    pub model: Arc<PackedModel>,
    /// Before pairs were moved apart.
    pub bounds: Bounds,
    pub pairs: Option<Pairs>,
    spacing: f32,
}

/// The model that is baked onto, in the space of a [`High`].
pub(super) struct Low {
    pub flat: FlatMesh,
    cage: Option<FlatMesh>,
    /// How far each vertex was moved with its pair; empty if none was.
    pub shifts: Vec<Vec3>,
    /// Each material has a set of maps: each part's set, each set's first part, and each set's triangles.
    pub set_of_part: Vec<u32>,
    pub first_parts: Vec<u32>,
    sets: Vec<Vec<u32>>,
}

fn shift(flat: &mut FlatMesh, shifts: &[Vec3]) {
    flat.mesh.positions.iter_mut().zip(shifts).for_each(|(position, shift)| *position += shift);
}

impl<'a> High<'a> {
    pub fn new(scene: &'a Scene, pairs: Option<Pairs>, options: &BakeOptions) -> Result<Self, Error> {
        let mut source = Source::new(scene)?;
        if source.flat.mesh.triangles.is_empty() {
            return Err(bake::Error::NoSurface.into());
        }
        let bounds = source.flat.mesh.bounds();
        let reach = [("max-distance", options.paint.max_distance), ("cage", options.paint.cage)]
            .map(|(option, length)| source.scale.length(option, length, 10.0).ok().flatten().unwrap_or(0.0));
        let spacing = SPACING * bounds.size() + reach[0].max(reach[1]);
        if let Some(pairs) = &pairs {
            let shifts = pairs.shifts(&source.flat, &pairs.high, spacing);
            shift(Arc::make_mut(&mut source.flat), &shifts);
        }
        Ok(Self { model: source.prepare()?, source, bounds, pairs, spacing })
    }

    /// The point of the scene that is at `point` here.
    pub fn to_world(&self, point: Vec3) -> DVec3 {
        (point / self.source.scale.factor).as_dvec3() + self.source.flat.origin
    }

    fn beside(&self, scene: &Scene) -> Result<FlatMesh, Error> {
        let mut flat = scene.flatten()?;
        let (offset, factor) = (flat.origin - self.source.flat.origin, self.source.scale.factor);
        flat.mesh.positions.iter_mut().for_each(|at| *at = (at.as_dvec3() + offset).as_vec3() * factor);
        Ok(flat)
    }
}

impl Low {
    pub fn new(scene: &Scene, high: &High, options: &BakeOptions) -> Result<Self, Error> {
        let (mut flat, mut cage) =
            (high.beside(scene)?, options.cage.map(|cage| high.beside(cage)).transpose()?);
        let shifts =
            high.pairs.as_ref().map_or(Vec::new(), |pairs| pairs.shifts(&flat, &pairs.low, high.spacing));
        shift(&mut flat, &shifts);
        if let Some(cage) = cage.as_mut().filter(|_| !shifts.is_empty()) {
            // The cage matches the model corner by corner, whatever its own vertices and names.
            let corners = cage.mesh.triangles.as_flattened().iter();
            cage.mesh.positions = corners.map(|&vertex| cage.mesh.positions[vertex as usize]).collect();
            cage.mesh
                .triangles
                .as_flattened_mut()
                .iter_mut()
                .zip(0..)
                .for_each(|(vertex, corner)| *vertex = corner);
            let own = flat.mesh.triangles.as_flattened().iter().map(|&vertex| shifts[vertex as usize]);
            shift(cage, &own.collect::<Vec<_>>());
        }
        let (set_of_part, first_parts) = number_distinct(flat.parts.iter().map(|part| part.material));
        let mut sets = vec![Vec::new(); first_parts.len().max(1)];
        for (part, &set) in flat.parts.iter().zip(&set_of_part) {
            sets[set as usize].extend(part.triangles.start as u32..part.triangles.end as u32);
        }
        Ok(Self { flat, cage, shifts, set_of_part, first_parts, sets })
    }

    /// One for each set of maps.
    pub fn targets(&self) -> Vec<Target<'_>> {
        let FlatMesh { mesh, normals, tangents, uv_sets, .. } = &self.flat;
        let uvs = uv_sets.first().map_or(&[][..], Vec::as_slice);
        self.sets
            .iter()
            .map(|triangles| Target { mesh, normals, tangents, uvs, only: Some(triangles) })
            .collect()
    }

    pub fn rays(&self, high: &High, options: &BakeOptions) -> Result<bake::Options<'_>, Error> {
        let rays =
            options.paint.bake_options(high.source.scale, self.cage.as_ref().map(|cage| &cage.mesh))?;
        Ok(bake::Options { source_size: Some(high.bounds.size()), ..rays })
    }
}
