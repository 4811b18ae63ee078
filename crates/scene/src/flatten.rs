//! Turns a scene into one [`FlatMesh`].
//!
//! Every output value is a function of its part and index alone, so threads cannot change the result.

use std::borrow::Cow;
use std::ops::Range;

use glam::{DVec3, Vec2, Vec3, Vec4};
use meshkiln_geometry::TriangleMesh;
use rayon::prelude::*;

use crate::posed::GRAIN;
use crate::{Error, FlatMesh, Frame, Part, Placement, Pose, Posed, Primitive, Scene};

/// The point that the positions of a model within these bounds should be relative to: zero, unless
/// the model is more than 64 of its sizes from there, where `f32` has lost six bits of its detail.
pub fn origin_for(min: DVec3, max: DVec3) -> DVec3 {
    let centre = min * 0.5 + max * 0.5;
    if centre.abs().max_element() > 64.0 * (max - min).max_element() { centre } else { DVec3::ZERO }
}

impl Scene {
    /// Every drawn triangle, in the pose that the nodes give. Points and lines are left out.
    pub fn flatten(&self) -> Result<FlatMesh, Error> {
        let pose = Pose::of(self)?;
        if self.check_triangle_limit()? == 0 {
            return Ok(FlatMesh::default());
        }
        self.flatten_in(&pose, &self.placements()?, None)
    }

    /// The triangles of some placements. Each position is relative to the origin of its placement's frame and
    /// multiplied by its scale, and the result's own origin is zero.
    pub fn flatten_placements(&self, placements: &[Placement], frames: &[Frame]) -> Result<FlatMesh, Error> {
        self.flatten_in(&Pose::of(self)?, placements, Some(frames))
    }

    fn flatten_in(
        &self,
        pose: &Pose,
        placements: &[Placement],
        frames: Option<&[Frame]>,
    ) -> Result<FlatMesh, Error> {
        let mut is_drawn = vec![false; self.meshes.len()];
        placements.iter().for_each(|placement| is_drawn[placement.mesh] = true);
        let surfaces: Vec<Vec<_>> = (self.meshes.par_iter().zip(is_drawn))
            .map(|(mesh, is_drawn)| {
                let primitives = mesh.primitives.par_iter().enumerate();
                let surfaces = primitives.filter(|(_, primitive)| is_drawn && primitive.triangle_count() > 0);
                surfaces.map(|(index, primitive)| (index, self.with_needed_tangents(primitive))).collect()
            })
            .collect();

        let (mut parts, mut posed, mut part_frames) = (Vec::<Part>::new(), Vec::new(), Vec::new());
        for (number, placement) in placements.iter().enumerate() {
            for (index, primitive) in &surfaces[placement.mesh] {
                let (triangle, vertex) = parts.last().map_or((0, 0), |p| (p.triangles.end, p.vertices.end));
                parts.push(Part {
                    triangles: triangle..triangle + primitive.triangle_count(),
                    vertices: vertex..vertex + primitive.positions.len(),
                    node: placement.node,
                    primitive: *index,
                    material: primitive.material,
                    skin: self.nodes[placement.node].skin.filter(|_| !primitive.influence_sets.is_empty()),
                });
                posed.push(pose.place(placement, primitive));
                part_frames.extend(frames.map(|frames| frames[number]));
            }
        }
        let bounds = frames.is_none().then(|| Posed::bounds(&posed)).flatten();
        let origin = bounds.map_or(DVec3::ZERO, |[min, max]| origin_for(min, max));
        part_frames.resize(parts.len(), Frame { origin, scale: 1.0 });
        let flat = Layout { parts: &parts, posed: &posed }.fill(&part_frames)?;
        Ok(FlatMesh { origin, parts, ..flat })
    }

    /// The primitive, with tangents if its material needs them and it has none.
    pub fn with_needed_tangents<'a>(&self, primitive: &'a Primitive) -> Cow<'a, Primitive> {
        match primitive.material.and_then(|material| self.materials[material].tangent_uv_set()) {
            Some(uv_set) if primitive.tangents.is_empty() && primitive.triangle_count() > 0 => {
                Cow::Owned(primitive.with_tangents(uv_set))
            }
            _ => Cow::Borrowed(primitive),
        }
    }
}

/// The parts, and what fills each.
struct Layout<'a> {
    parts: &'a [Part],
    posed: &'a [Posed<'a>],
}

impl Layout<'_> {
    /// The flat mesh, but for its origin and its list of parts.
    fn fill(&self, frames: &[Frame]) -> Result<FlatMesh, Error> {
        u32::try_from(self.vertex_count()).map_err(|_| self.too_large())?;
        let position = |part: usize, vertex| frames[part].local(self.posed[part].position(vertex));
        let positions = self.gather(|part| &part.vertices, position)?;
        if let Some(part) = self.parts.iter().find(|part| !all_finite(&positions[part.vertices.clone()])) {
            return Err(Error::invalid(
                format_args!("node {}", part.node),
                "puts vertices infinitely far away",
            ));
        }
        let mirrored: Vec<bool> = self.posed.par_iter().map(Posed::is_mirrored).collect();
        let triangle = |part: usize, index: usize| {
            let [a, b, c] = self.posed[part].primitive.indices.as_chunks().0[index];
            let first = self.parts[part].vertices.start as u32;
            if mirrored[part] { [a, c, b] } else { [a, b, c] }.map(|vertex| first + vertex)
        };
        let set_count = self.posed.iter().map(|posed| posed.primitive.uv_sets.len()).max().unwrap_or(0);
        let uv_set = |set: usize| {
            let uv = |primitive: &Primitive, vertex| primitive.uv_sets.get(set)?.get(vertex).copied();
            self.attribute(
                |p| uv(p, 0).is_some(),
                |posed, vertex| uv(posed.primitive, vertex).unwrap_or(Vec2::ZERO),
            )
        };
        let colour =
            |posed: &Posed, vertex| posed.primitive.colours.get(vertex).copied().unwrap_or(Vec4::ONE);
        Ok(FlatMesh {
            origin: DVec3::ZERO,
            mesh: TriangleMesh { positions, triangles: self.gather(|part| &part.triangles, triangle)? },
            normals: self.attribute(|p| !p.normals.is_empty(), |posed, vertex| posed.normal(vertex))?,
            tangents: self.attribute(|p| !p.tangents.is_empty(), |posed, vertex| posed.tangent(vertex))?,
            uv_sets: (0..set_count).map(uv_set).collect::<Result<_, _>>()?,
            colours: self.attribute(|p| !p.colours.is_empty(), colour)?,
            parts: Vec::new(),
        })
    }

    /// A value for every vertex, or nothing if no primitive `has` the attribute.
    fn attribute<T: Clone + Default + Send>(
        &self,
        has: impl Fn(&Primitive) -> bool,
        value: impl Fn(&Posed, usize) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        if !self.posed.iter().any(|posed| has(posed.primitive)) {
            return Ok(Vec::new());
        }
        self.gather(|part| &part.vertices, |part, vertex| value(&self.posed[part], vertex))
    }

    /// Fills each part's `range` with `value(part, index within the part)`.
    fn gather<T: Clone + Default + Send>(
        &self,
        range: impl Fn(&Part) -> &Range<usize>,
        value: impl Fn(usize, usize) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let total = self.parts.last().map_or(0, |part| range(part).end);
        let mut values = Vec::new();
        values.try_reserve_exact(total).map_err(|_| self.too_large())?;
        values.resize(total, T::default());
        let mut rest = &mut values[..];
        let slices: Vec<_> =
            self.parts.iter().filter_map(|part| rest.split_off_mut(..range(part).len())).collect();
        slices.into_par_iter().enumerate().for_each(|(part, slice)| {
            let slots = slice.par_iter_mut().enumerate().with_min_len(GRAIN);
            slots.for_each(|(index, slot)| *slot = value(part, index));
        });
        Ok(values)
    }

    fn vertex_count(&self) -> usize {
        self.parts.last().map_or(0, |part| part.vertices.end)
    }

    fn too_large(&self) -> Error {
        Error::TooLarge { vertices: self.vertex_count() as u64 }
    }
}

fn all_finite(points: &[Vec3]) -> bool {
    points.iter().all(|point| point.is_finite())
}
