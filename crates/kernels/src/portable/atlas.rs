//! From a place in a texture to the point of the mesh that shows it.
//!
//! Invariant: a texel belongs to the triangle that holds its centre, or else to the nearest one within
//! [`GUTTER`]. So every texel that bilinear filtering can reach is baked, and no triangle, however long and
//! thin, takes a texel from a chart that is nearer to it.

use bytemuck::{Pod, Zeroable};
use glam::{UVec4, Vec2, Vec3, Vec3A, Vec4};

use super::maths::{interpolate, unit_or};
use super::projection::Probe;
use super::triangle::{Hit, Triangle};

/// How far from a triangle, in texels, bilinear filtering can reach a texel's centre.
pub const GUTTER: f32 = 1.42;
/// The side of a tile, in texels.
pub const TILE: u32 = 8;

/// A triangle as it lies in the texture, in texels.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Footprint {
    /// The factors of x, of y and of one that give, for each corner, the distance inside the opposite edge.
    pub edges: [Vec4; 3],
    /// What turns those distances into the corners' weights.
    pub per_height: Vec3,
    /// The [`Facet`] that it shows.
    pub facet: u32,
    /// Its corners, with z zero.
    pub corners: Triangle,
}

/// A triangle of the mesh that is baked.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Facet {
    /// Positions, with [`Probe::depth`] in w.
    pub positions: [Vec4; 3],
    /// The offsets to where rays start, with [`Probe::area`] in w.
    pub cage: [Vec4; 3],
    /// Unit normals.
    pub normals: [Vec4; 3],
    /// Unit tangents, with the bitangent's sign in w.
    pub tangents: [Vec4; 3],
}

/// The mesh that is baked.
#[derive(Clone, Copy)]
pub struct Facets<'a> {
    /// Its triangles.
    pub facets: &'a [Facet],
}

/// The layout of the texture that is baked.
#[derive(Clone, Copy)]
pub struct Atlas<'a> {
    /// The triangles in it.
    pub footprints: &'a [Footprint],
    /// Where each tile's list starts in `tile_footprints`, in rows, and last where the last one ends.
    pub tile_starts: &'a [u32],
    /// The footprints within [`GUTTER`] of each tile. Where they overlap, the earlier one wins.
    pub tile_footprints: &'a [u32],
    /// The texture's side in x, and the tiles in a row in y.
    pub size: UVec4,
}

impl Footprint {
    /// The distances of `place` inside each edge.
    #[inline(always)]
    pub fn insets(&self, place: Vec2) -> Vec3A {
        Vec3A::from_vec4(self.edges[0] * place.x + self.edges[1] * place.y + self.edges[2])
    }
}

impl Atlas<'_> {
    /// The facet and the point of it that show `place`, which lies in texel (`x`, `y`).
    #[inline(always)]
    pub fn locate(&self, x: u32, y: u32, place: Vec2) -> Hit {
        let tile = y / TILE * self.size.y + x / TILE;
        let first = self.tile_starts[tile as usize];
        let end = self.tile_starts[(tile + 1) as usize];
        let mut hit = Hit::none(GUTTER * GUTTER);
        for entry in first..end {
            let footprint = &self.footprints[self.tile_footprints[entry as usize] as usize];
            let insets = footprint.insets(place);
            if insets.cmpgt(Vec3A::ZERO).all() {
                let weights = insets * Vec3A::from(footprint.per_height);
                hit.weights = Vec3::from(weights / (weights.x + weights.y + weights.z));
                hit.triangle = footprint.facet;
                return hit;
            }
        }
        for entry in first..end {
            let footprint = &self.footprints[self.tile_footprints[entry as usize] as usize];
            if footprint.insets(place).min_element() > -GUTTER {
                let before = hit.distance;
                footprint.corners.approach(footprint.facet, Vec3::new(place.x, place.y, 0.0), &mut hit);
                if hit.distance < before {
                    // A ray exactly at a sharp edge of the mesh would graze the source, so step inside.
                    let weights = hit.weights + (footprint.per_height * 0.2).min(Vec3::splat(0.1));
                    hit.weights = weights / (weights.x + weights.y + weights.z);
                }
            }
        }
        hit
    }
}

impl Facet {
    /// Where to look for the source from the point with these weights.
    #[inline(always)]
    pub fn probe(&self, weights: Vec3) -> Probe {
        let point = interpolate(self.positions[0], self.positions[1], self.positions[2], weights);
        let cage = interpolate(self.cage[0], self.cage[1], self.cage[2], weights);
        let offset = Vec3A::from_vec4(cage);
        Probe {
            point: Vec3A::from_vec4(point),
            outward: unit_or(offset, Vec3A::from_vec4(self.normals[0])),
            reach: offset.length(),
            depth: point.w,
            area: cage.w,
        }
    }

    /// The tangent-space normal that an engine turns back into `normal` at this point. As MikkTSpace
    /// asks, the interpolated frame is neither normalised nor orthogonalised.
    #[inline(always)]
    pub fn to_tangent_space(&self, weights: Vec3, normal: Vec3A) -> Vec3A {
        let n = Vec3A::from_vec4(interpolate(self.normals[0], self.normals[1], self.normals[2], weights));
        let frame = interpolate(self.tangents[0], self.tangents[1], self.tangents[2], weights);
        let t = Vec3A::from_vec4(frame);
        let sign: f32 = if frame.w < 0.0 { -1.0 } else { 1.0 };
        let b = n.cross(t) * sign;
        let solved =
            Vec3A::new(normal.dot(b.cross(n)), normal.dot(n.cross(t)), normal.dot(t.cross(b))) * sign;
        let flat = Vec3A::new(0.0, 0.0, 1.0);
        // A normal that dips below the surface would shade black.
        unit_or(solved, flat).max(Vec3A::new(-1.0, -1.0, 0.05))
    }
}
