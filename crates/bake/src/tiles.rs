//! Sorts the target's triangles into the tiles of the texture.

use glam::{UVec4, Vec2, Vec3, Vec4};
use meshkiln_geometry::Groups;
use meshkiln_kernels::{Atlas, Footprint, GUTTER, TILE, Triangle};
use rayon::prelude::*;

use crate::{Error, Target};

/// The most repeats of the texture that one triangle may span.
const MOST_REPEATS: f32 = 16.0;

pub struct Tiles {
    footprints: Vec<Footprint>,
    lists: Groups,
    side: u32,
}

impl Tiles {
    pub fn new(target: &Target, side: u32) -> Result<Self, Error> {
        let mut ranked = Vec::new();
        for (facet, triangle) in (0..).zip(target.triangles()) {
            let [a, b, c] =
                target.mesh.triangles[triangle as usize].map(|vertex| target.uvs[vertex as usize]);
            let first = (a.min(b).min(c) + 1e-4).floor();
            let repeats = ((a.max(b).max(c) - 1e-4).floor() - first + 1.0).max(Vec2::ONE);
            if !repeats.is_finite() || repeats.element_product() > MOST_REPEATS {
                return Err(Error::Target(
                    "the mesh's UVs tile the texture many times over; run `unwrap` on it first",
                ));
            }
            for repeat in 0..repeats.element_product() as u32 {
                let shift =
                    first + Vec2::new((repeat % repeats.x as u32) as f32, (repeat / repeats.x as u32) as f32);
                let is_mirrored = (b - a).perp_dot(c - a) > 0.0;
                let corners = [a, b, c].map(|uv| (uv - shift) * side as f32);
                ranked.push(((shift != Vec2::ZERO, is_mirrored), facet, corners));
            }
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        let footprints: Vec<_> =
            ranked.iter().filter_map(|&(_, facet, corners)| footprint(facet, corners)).collect();
        if footprints.is_empty() {
            return Err(Error::Target("the mesh's UVs cover no area; run `unwrap` on it first"));
        }

        let across = side.div_ceil(TILE);
        let touched = |(index, footprint): (usize, &Footprint)| {
            tiles_near(*footprint, across).map(move |tile| (tile, index as u32))
        };
        let pairs: Vec<(u32, u32)> =
            footprints.par_iter().enumerate().with_min_len(256).flat_map_iter(touched).collect();
        Ok(Self { lists: Groups::new((across * across) as usize, pairs.iter().copied()), footprints, side })
    }

    pub fn atlas(&self) -> Atlas<'_> {
        Atlas {
            footprints: &self.footprints,
            tile_starts: &self.lists.starts,
            tile_footprints: &self.lists.items,
            size: UVec4::new(self.side, self.side.div_ceil(TILE), 0, 0),
        }
    }
}

/// `None` if the corners lie on a line.
fn footprint(facet: u32, corners: [Vec2; 3]) -> Option<Footprint> {
    let points = corners.map(|corner| corner.as_dvec2());
    let twice_area = (points[1] - points[0]).perp_dot(points[2] - points[0]);
    let (mut edges, mut per_height) = ([Vec4::ZERO; 3], Vec3::ZERO);
    for corner in 0..3 {
        let (from, to) = (points[(corner + 1) % 3], points[(corner + 2) % 3]);
        let inward = (to - from).perp().normalize() * twice_area.signum();
        [edges[0][corner], edges[1][corner], edges[2][corner]] =
            [inward.x, inward.y, -inward.dot(from)].map(|v| v as f32);
        per_height[corner] = (from.distance(to) / twice_area.abs()) as f32;
    }
    let [a, b, c] = corners.map(|corner| corner.extend(0.0));
    (twice_area.abs() > 1e-12).then(|| Footprint {
        edges,
        per_height,
        facet,
        corners: Triangle::new(a, b, c, 0.0),
    })
}

/// The tiles with a place within [`GUTTER`] of the footprint, and a few more.
fn tiles_near(footprint: Footprint, across: u32) -> impl Iterator<Item = u32> {
    let [columns, rows] = [0, 1].map(|axis| {
        let coordinates = footprint.corners.axes[axis].truncate();
        let tile = |texels: f32| (texels as u32 / TILE).min(across - 1);
        tile(coordinates.min_element() - GUTTER)..=tile(coordinates.max_element() + GUTTER)
    });
    let slack = glam::Vec3A::from_vec4(footprint.edges[0].abs() + footprint.edges[1].abs())
        * (TILE as f32 / 2.0)
        + GUTTER;
    let is_near = move |&(x, y): &(u32, u32)| {
        (footprint.insets((Vec2::new(x as f32, y as f32) + 0.5) * TILE as f32) + slack).min_element() > 0.0
    };
    rows.flat_map(move |y| columns.clone().map(move |x| (x, y)))
        .filter(is_near)
        .map(move |(x, y)| y * across + x)
}
