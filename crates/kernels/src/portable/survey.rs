//! Measures the source under a texel at full precision: its shape, and its looks for maps that are kept as files.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::atlas::Atlas;
use super::bake::Transfer;
use super::maths::{any_tangent, on_circle};
use super::surface::Surfaces;
use super::triangle::{CULL, Hit, MISS, Ray};

/// Rays for each texel.
const SURVEY_RAYS: u32 = 4;
/// Thickness rays for each of those, and the sine of the furthest that they lean.
const THICKNESS_RAYS: u32 = 4;
const THICKNESS_CONE: f32 = 0.5;
/// In texels: how far to each side normals are compared for curvature.
const CURVATURE_RADIUS: f32 = 1.5;

/// What is measured beside the maps that cost nothing more.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Gauges {
    /// The most thickness that is looked for; zero for none.
    pub thickest: f32,
    /// 1 if curvature is wanted.
    pub curvature: u32,
    /// Pads the struct to 16 bytes.
    pub padding: Vec2,
}

/// A survey's own inputs.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    /// For each facet, how far it and its part of the source were moved to keep them from other parts.
    pub shifts: &'a [Vec4],
    /// What to measure.
    pub gauges: Gauges,
}

/// The means over one texel. All zero where no triangle is near.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Reading {
    /// Linear base colour, and in w one.
    pub colour: Vec4,
    /// The tangent-space normal, and in w the height of the source above the target.
    pub normal: Vec4,
    /// Occlusion, roughness and metalness, and in w the thickness.
    pub orm: Vec4,
    /// Emitted radiance, and in w the mean curvature, which is positive where the source is convex.
    pub emissive: Vec4,
    /// The normal in the model's space.
    pub object_normal: Vec4,
    /// The source's point, and in w the number of one of the materials there.
    pub position: Vec4,
}

impl Surfaces<'_> {
    /// How deep the solid is under `point`, from rays in a cone. Each is measured along the cone's axis, so a
    /// slab gives its own thickness (after Shapira et al., "Consistent Mesh Partitioning and Skeletonisation Using
    /// the Shape Diameter Function", 2008).
    #[inline(always)]
    fn thickness_under(&self, point: Vec3A, outward: Vec3A, sample: u32, most: f32) -> f32 {
        let tangent = any_tangent(outward);
        let mut sum = 0.0f32;
        for index in 0..THICKNESS_RAYS {
            let number = (index * SURVEY_RAYS + sample) as f32 + 0.5;
            let sine = THICKNESS_CONE * (number / (SURVEY_RAYS * THICKNESS_RAYS) as f32).sqrt();
            let lean = on_circle(number * 0.618_034) * (sine / (1.0 - sine * sine).sqrt());
            let direction = Vec3::from(tangent * lean.x + outward.cross(tangent) * lean.y - outward);
            let mut ray = Ray { origin: Vec3::from(point), near: 2e-5, direction, far: most };
            let mut depth = most;
            // A front face is the way into another part, not the way out of this one.
            for _ in 0u32..8 {
                let hit = self.bvh.trace(&ray, 0.0);
                if hit.triangle == MISS {
                    break;
                }
                if hit.back == 1 {
                    depth = hit.distance;
                    break;
                }
                ray.near = hit.distance;
            }
            sum += depth;
        }
        sum / THICKNESS_RAYS as f32
    }

    /// The surface one `step` away from `point`. The feeler goes along above the surface, then down, then back
    /// under it, so it finds a wall ahead and the side of a ledge as well as level ground.
    #[inline(always)]
    fn feel(&self, point: Vec3A, outward: Vec3A, step: Vec3A) -> Hit {
        let rise = outward * step.length();
        let mut origin = point + rise * 0.5;
        let mut hit = Hit::none(0.0);
        for leg in 0u32..3 {
            let direction: Vec3A = match leg {
                0 => step,
                1 => -rise,
                _ => -step,
            };
            let ray =
                Ray { origin: Vec3::from(origin), near: 0.0, direction: Vec3::from(direction), far: 1.0 };
            hit = self.bvh.trace(&ray, CULL);
            if hit.triangle != MISS {
                break;
            }
            origin += direction;
        }
        hit
    }

    /// How fast the shading normal turns along one direction, which `sample` chooses.
    #[inline(always)]
    fn curvature_at(&self, centre: &Hit, point: Vec3A, outward: Vec3A, sample: u32, area: f32) -> f32 {
        let tangent = any_tangent(outward);
        let turn = on_circle(sample as f32 * 0.5 / SURVEY_RAYS as f32);
        let radius = (CURVATURE_RADIUS * area.sqrt()).max(1e-5);
        let mut along = tangent * turn.x + outward.cross(tangent) * turn.y;
        let mut sum = 0.0f32;
        for _ in 0u32..2 {
            let mut hit = self.feel(point, outward, along * radius);
            if hit.triangle == MISS {
                hit = *centre;
            }
            sum += self.appearance(&hit, area).normal.dot(along);
            along = -along;
        }
        sum / (2.0 * radius)
    }
}

/// Texel `id`, counted in rows, from a rotated grid of rays.
#[inline(always)]
pub fn survey_texel(id: u32, transfer: &Transfer, atlas: &Atlas, survey: &Survey) -> Reading {
    let x = id % atlas.size.x;
    let y = id / atlas.size.x;
    let zero = Vec4::ZERO;
    let mut sum = Reading {
        colour: zero,
        normal: zero,
        orm: zero,
        emissive: zero,
        object_normal: zero,
        position: zero,
    };
    let mut material = 0u32;
    let mut offset = Vec2::new(0.375, 0.125);
    for sample in 0..SURVEY_RAYS {
        let place = atlas.locate(x, y, Vec2::new(x as f32, y as f32) + 0.5 + offset);
        offset = Vec2::new(-offset.y, offset.x);
        if place.triangle == MISS {
            continue;
        }
        let facet = &transfer.target.facets[place.triangle as usize];
        let mut probe = facet.probe(place.weights);
        let area = probe.area;
        probe.area = area / SURVEY_RAYS as f32;
        let found = transfer.source.project(&probe);
        let mut hit = Hit::none(0.0);
        hit.triangle = found.triangle;
        hit.weights = found.weights;
        let point = transfer.source.bvh.triangles[hit.triangle as usize].point(hit.weights);
        let outward = transfer.source.place(&hit, area).flat;
        let mut thickness = 0.0f32;
        if survey.gauges.thickest > 0.0 {
            thickness = transfer.source.thickness_under(point, outward, sample, survey.gauges.thickest);
        }
        let mut curvature = 0.0f32;
        if survey.gauges.curvature != 0 {
            curvature = transfer.source.curvature_at(&hit, point, outward, sample, area);
        }
        let height = (point - probe.point).dot(probe.outward);
        sum.colour += found.look.colour.extend(1.0);
        sum.normal += facet.to_tangent_space(place.weights, found.look.normal).extend(height);
        sum.orm += found.look.orm.extend(thickness);
        sum.emissive += found.look.emissive.extend(curvature);
        sum.object_normal += found.look.normal.extend(0.0);
        sum.position += point.extend(0.0) - survey.shifts[place.triangle as usize];
        material = transfer.source.material_of(hit.triangle);
    }
    let count = sum.colour.w.max(1.0);
    Reading {
        colour: sum.colour / count,
        normal: sum.normal / count,
        orm: sum.orm / count,
        emissive: sum.emissive / count,
        object_normal: sum.object_normal / count,
        position: (Vec3A::from_vec4(sum.position) / count).extend(material as f32),
    }
}
