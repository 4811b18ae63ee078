//! Finds what a source model looks like from a point of a surface that approximates it.
//!
//! A ray starts outside the point and runs in along its normal, so it meets the source's layers in the order
//! that a viewer would. See-through layers are composited. Where it meets nothing, the closest point serves.

use glam::{Vec3, Vec3A};

use super::material::{Appearance, DOUBLE_SIDED};
use super::surface::Surfaces;
use super::triangle::{CULL, Hit, MISS, Ray};

const MAX_LAYERS: u32 = 12;
/// A surface that covers less than this is haze or a light beam: no shape, and no colour to go by.
pub const FAINT: f32 = 0.15;
/// The roughness below which a see-through layer over a rougher one is a varnish.
pub const VARNISH: f32 = 0.15;
/// Layers that cover this much hide the rest.
const HIDING: f32 = 0.98;

/// Where to look for the source.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// The point of the approximating surface.
    pub point: Vec3A,
    /// The unit direction out of that surface.
    pub outward: Vec3A,
    /// How far outside the point the ray starts.
    pub reach: f32,
    /// How far inside the point it ends.
    pub depth: f32,
    /// The area that the point stands for.
    pub area: f32,
}

/// What a [`Probe`] found.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    /// The source's appearance.
    pub look: Appearance,
    /// The triangle of the source that contributed most.
    pub triangle: u32,
    /// The weights of its corners at the point that was met.
    pub weights: Vec3,
    /// How much of what lies behind it the source hides there.
    pub cover: f32,
    /// Whether the ray met nothing, so that the closest point was used.
    pub missed: bool,
}

impl Surfaces<'_> {
    /// The next surface along `ray` that a viewer outside the probe would see.
    ///
    /// A back face may be a sheet seen from behind, which is wanted, or the far side of a neighbouring part
    /// that the ray started in, which is not. The one that is wanted lies nearer to the probe's point.
    #[inline(always)]
    fn next_visible(&self, ray: &Ray, probe: &Probe) -> Hit {
        let mut back = Hit::none(0.0);
        let mut delay = probe.depth * 1e-3;
        for _ in 0u32..2 {
            let hit = self.bvh.trace(ray, delay);
            if hit.triangle == MISS {
                break;
            }
            if hit.back == 0 {
                if back.triangle != MISS
                    && self.materials[self.material_of(back.triangle) as usize].flags & DOUBLE_SIDED != 0
                    && (back.distance - probe.reach).abs() < (hit.distance - probe.reach).abs()
                {
                    break;
                }
                return hit;
            }
            back = hit;
            delay = CULL;
        }
        back
    }

    /// The closest point, seen from the side of its triangle that faces the way the probe does.
    #[inline(always)]
    fn closest_facing(&self, probe: &Probe) -> Hit {
        let mut hit = self.bvh.closest(Vec3::from(probe.point), 1e15, MISS);
        if hit.triangle != MISS {
            hit.back =
                (self.bvh.triangles[hit.triangle as usize].area_normal().dot(probe.outward) < 0.0) as u32;
        }
        hit
    }

    /// What the source looks like from `probe`.
    #[inline(always)]
    pub fn project(&self, probe: &Probe) -> Projection {
        let mut ray = Ray {
            origin: Vec3::from(probe.point + probe.outward * probe.reach),
            near: 0.0,
            direction: Vec3::from(-probe.outward),
            far: probe.reach + probe.depth,
        };
        let mut found = Projection {
            look: Appearance::nothing(),
            triangle: 0,
            weights: Vec3::X,
            cover: 0.0,
            missed: false,
        };
        let mut sum = Appearance::nothing();
        let mut heaviest = 0.0f32;
        let mut area = probe.area;
        let mut hit = Hit::none(0.0);
        // One loop serves the layers and the fallback, so that the material code is compiled in only once.
        for layer in 0..MAX_LAYERS + 4 {
            if !found.missed {
                hit = Hit::none(0.0);
                if layer < MAX_LAYERS {
                    hit = self.next_visible(&ray, probe);
                }
                if hit.triangle == MISS {
                    if sum.alpha >= FAINT {
                        break;
                    }
                    found.missed = true;
                    hit = self.closest_facing(probe);
                    hit.triangle = if hit.triangle == MISS { 0 } else { hit.triangle };
                }
            }
            let mut look = self.appearance(&hit, area);
            let mut weight = look.alpha * (1.0 - sum.alpha);
            if !found.missed || layer == 0 {
                found.cover += look.alpha * (1.0 - found.cover);
            }
            if found.missed {
                // Beside a cut-out the texture holds no colour, so widen the look-up until it takes some in.
                weight = weight.max(1e-6 * (layer + 1) as f32);
                area *= 16.0;
                // On an edge, rounding decides which triangle is the closest, so neither's normal is trusted.
                if hit.weights.min_element() == 0.0 || look.normal.dot(probe.outward) < 0.3 {
                    look.normal = probe.outward;
                }
            }
            // Only the first two layers can be a film and its ground.
            let is_ground = layer == 1 && !found.missed && look.alpha >= HIDING && sum.alpha > 0.0;
            if is_ground && sum.orm.y < VARNISH * sum.alpha && look.orm.y > VARNISH && sum.alpha < 0.9 {
                look.varnish(&sum.mean(), sum.alpha);
                sum = Appearance::nothing();
                weight = 1.0;
            }
            sum.accumulate(&look, weight);
            if weight > heaviest {
                heaviest = weight;
                found.triangle = hit.triangle;
                found.weights = hit.weights;
            }
            if sum.alpha >= HIDING || (found.missed && sum.alpha >= FAINT) {
                break;
            }
            ray.near = hit.distance;
        }
        found.look = sum.mean();
        // Haze that is all there is must not glow as if it were solid.
        found.look.emissive *= (2.0 * sum.alpha).min(1.0);
        found
    }
}
