//! What a model looks like at a point, by the baker's own material code.

use glam::{Vec3, Vec3A};
use meshkiln_geometry::TriangleMesh;
use meshkiln_kernels::{self as kernels, FAINT, Hit, Surfaces};
use meshkiln_scene::FlatMesh;
use meshkiln_trace::PackedModel;

use crate::Sample;
use crate::areas::Areas;

/// The triangles that are sampled, with their materials.
pub struct Surface<'a> {
    pub(crate) flat: &'a FlatMesh,
    surfaces: Surfaces<'a>,
    /// The triangles of `flat` that count, in order.
    pub(crate) triangles: Vec<u32>,
    /// For each triangle of `flat`, its place in `surfaces`.
    places: Vec<u32>,
    /// Those of `triangles`.
    pub(crate) areas: Areas,
}

/// A point of a triangle of the flat mesh.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub triangle: u32,
    pub weights: Vec3,
}

impl<'a> Surface<'a> {
    /// The parts of `flat` that are not `left_out`. `packed` was made from it.
    pub fn new(flat: &'a FlatMesh, packed: &'a PackedModel, left_out: &[bool]) -> Self {
        let mut places = vec![0; flat.mesh.triangles.len()];
        (0..).zip(packed.tracer().order()).for_each(|(place, &triangle)| places[triangle as usize] = place);
        let parts = flat.parts.iter().zip(left_out).filter(|(_, is_left_out)| !**is_left_out);
        let triangles =
            Vec::from_iter(parts.flat_map(|(part, _)| part.triangles.clone()).map(|it| it as u32));
        let area = |&triangle: &u32| flat.mesh.area_normal(triangle as usize).as_dvec3().length() / 2.0;
        let areas = Areas::new(triangles.iter().map(area));
        Self { flat, surfaces: packed.surfaces(), triangles, places, areas }
    }

    /// Its area, holes and all.
    pub fn area(&self) -> f64 {
        self.areas.total()
    }

    pub(crate) fn mesh(&self) -> &'a TriangleMesh {
        &self.flat.mesh
    }

    #[inline(always)]
    fn place(&self, spot: Spot) -> kernels::Place {
        let hit =
            Hit { weights: spot.weights, triangle: self.places[spot.triangle as usize], ..Hit::none(0.0) };
        self.surfaces.place(&hit, 0.0)
    }

    #[inline(always)]
    pub(crate) fn position(&self, spot: Spot) -> Vec3 {
        self.surfaces.bvh.triangles[self.places[spot.triangle as usize] as usize].point(spot.weights).into()
    }

    /// Whether the material leaves a hole here.
    #[inline(always)]
    pub(crate) fn is_cut_out(&self, spot: Spot) -> bool {
        let material = self.surfaces.material_of(self.places[spot.triangle as usize]);
        self.surfaces.materials[material as usize].flags & (kernels::ALPHA_MASK | kernels::ALPHA_BLEND) != 0
            && self.surfaces.base_colour(&mut self.place(spot)).w < FAINT
    }

    /// The base colour with any glow added, and the vertices' normal; `normal` if that is given.
    #[inline(always)]
    pub(crate) fn sample_at(&self, spot: Spot, normal: Option<Vec3>) -> Sample {
        let (surfaces, mut place) = (&self.surfaces, self.place(spot));
        let (flags, base) =
            (surfaces.materials[place.corners.w as usize].flags, surfaces.base_colour(&mut place));
        let mut colour = match flags & kernels::SPECULAR_GLOSSINESS {
            0 => Vec3A::from_vec4(base),
            _ => surfaces.reflectance(&mut place, base).colour,
        };
        if flags & (kernels::EMITS | kernels::UNLIT) == kernels::EMITS {
            colour += surfaces.emission(&mut place, base);
        }
        let normal = normal.map_or_else(|| surfaces.smooth_normal(&place), Vec3A::from);
        Sample::new(self.position(spot), normal.normalize_or(Vec3A::Y), colour.extend(base.w))
    }
}
