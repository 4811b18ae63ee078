//! Glass and cut-out cards, which keep their own triangles, UVs and materials, within a share of the budget.

use std::sync::Arc;

use glam::Vec3;
use meshkiln_formats::{decode_image, image_header};
use meshkiln_geometry::topology::{compact, number_distinct, weld};
use meshkiln_geometry::{TriangleMesh, pieces};
use meshkiln_kernels::{SRGB, WEIGH_BY_ALPHA};
use meshkiln_scene::{FlatMesh, ImageData, Material, Primitive, Scene, TextureRole};
use rayon::prelude::*;

use super::rig::{Point, Rig};
use crate::Error;
use crate::normals::mesh_of;

/// The least and the most of a budget that sheets get if they need it, and their share over that of their area.
const SHARES: (f64, f64) = (0.1, 0.7);
const FAVOUR: f64 = 1.5;
/// About how many triangles the remesher needs for each of a source that it can match exactly.
const EXACT_COST: usize = 4;

/// The see-through triangles of one body with one material, in the flat mesh's space.
#[derive(Clone)]
pub struct Sheet {
    pub body: usize,
    pub primitive: Primitive,
    /// Where on the source each vertex is.
    pub points: Vec<Point>,
}

fn primitive_of(flat: &FlatMesh, material: &Material, triangles: &[usize]) -> (Primitive, Vec<Point>) {
    fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
        vertices.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
    }
    let mut indices: Vec<_> = triangles.iter().map(|&triangle| flat.mesh.triangles[triangle]).collect();
    let vertices = compact(&mut indices, flat.mesh.positions.len());
    let mut points = vec![(0, Vec3::X); vertices.len()];
    for (corners, &triangle) in indices.iter().zip(triangles) {
        corners
            .iter()
            .zip(Vec3::AXES)
            .for_each(|(&vertex, weights)| points[vertex as usize] = (triangle, weights));
    }
    let normals = Some(pick(&flat.normals, &vertices))
        .filter(|normals| !normals.contains(&Vec3::ZERO))
        .unwrap_or_default();
    let sets = material.textures().map(|texture| texture.uv_set + 1).max().unwrap_or(0);
    let primitive = Primitive {
        indices: indices.concat(),
        positions: pick(&flat.mesh.positions, &vertices),
        tangents: if material.tangent_uv_set().is_some() && !normals.is_empty() {
            pick(&flat.tangents, &vertices)
        } else {
            Vec::new()
        },
        normals,
        uv_sets: flat.uv_sets.iter().take(sets).map(|set| pick(set, &vertices)).collect(),
        colours: Some(pick(&flat.colours, &vertices))
            .filter(|colours| colours.iter().any(|&c| c != glam::Vec4::ONE))
            .unwrap_or_default(),
        ..Primitive::default()
    };
    (primitive, points)
}

/// Gathers these triangles of the flat mesh by body and material.
pub fn sheets(rig: &Rig, triangles: &[usize]) -> Vec<Sheet> {
    let key =
        |&triangle: &usize| (rig.body_of(triangle), rig.flat.parts[rig.flat.part_of(triangle)].material);
    let (numbers, firsts) = number_distinct(triangles.iter().map(key));
    let mut groups = vec![Vec::new(); firsts.len()];
    triangles.iter().zip(numbers).for_each(|(&triangle, group)| groups[group as usize].push(triangle));
    let sheet = |triangles: Vec<usize>| {
        let (body, material) = key(&triangles[0]);
        let (primitive, points) = primitive_of(&rig.flat, &rig.bodies.scene.materials[material?], &triangles);
        Some(Sheet { body, primitive: Primitive { material, ..primitive }, points })
    };
    groups.into_par_iter().filter_map(sheet).collect()
}

/// How much of `budget` the sheets may have beside `solid`.
pub fn share(sheets: &[Sheet], solid: &TriangleMesh, budget: usize) -> usize {
    let area = |mesh: &TriangleMesh| {
        (0..mesh.triangles.len()).map(|triangle| f64::from(mesh.area_normal(triangle).length())).sum::<f64>()
    };
    if solid.triangles.is_empty() || sheets.is_empty() {
        return budget;
    }
    let own: f64 = sheets.iter().map(|sheet| area(&mesh_of(&sheet.primitive))).sum();
    let by_area = (FAVOUR * own / (own + area(solid))).clamp(SHARES.0, SHARES.1) * budget as f64;
    (by_area as usize).max(budget.saturating_sub(EXACT_COST * solid.triangles.len())).min(budget - 4)
}

/// The sheets, simplified to within `error` and then as far as it takes for at most `budget` triangles to be drawn.
pub fn reduced(
    sheets: &[Sheet],
    copies: impl Fn(usize) -> usize + Sync,
    budget: usize,
    error: f32,
) -> Vec<Sheet> {
    let drawn = |indices: &[Vec<u32>]| {
        sheets.iter().zip(indices).map(|(sheet, own)| copies(sheet.body) * own.len() / 3).sum::<usize>()
    };
    let within = |from: &[Vec<u32>], error: f32| -> Vec<Vec<u32>> {
        let reduce = |(sheet, indices): (&Sheet, &Vec<u32>)| {
            meshkiln_simplify::thin_out(
                &sheet.primitive.positions,
                indices,
                error,
                !sheet.primitive.uv_sets.is_empty(),
            )
        };
        sheets.par_iter().zip(from).map(reduce).collect()
    };
    let mut indices: Vec<Vec<u32>> = sheets.iter().map(|sheet| sheet.primitive.indices.clone()).collect();
    if error > 0.0 {
        indices = within(&indices, error);
    }
    for error in std::iter::successors(Some(error.max(1e-4)), |error| Some(error * 1.3))
        .take_while(|&error| error < 1.0)
    {
        if drawn(&indices) <= budget {
            break;
        }
        indices = within(&indices, error);
    }

    // What is left over the budget are cards that cannot be simplified, so the smallest go.
    let mut cards = Vec::new();
    for (index, (sheet, own)) in sheets.iter().zip(&indices).enumerate() {
        let mesh = TriangleMesh {
            positions: sheet.primitive.positions.clone(),
            triangles: own.as_chunks().0.to_vec(),
        };
        cards.extend(pieces(&weld(&mesh)).into_iter().map(|piece| (index, piece)));
    }
    cards.sort_by(|(_, a), (_, b)| {
        (b.area / b.triangles.len() as f64).total_cmp(&(a.area / a.triangles.len() as f64))
    });
    let (mut kept, mut left) = (vec![Vec::new(); sheets.len()], budget);
    for (index, card) in cards {
        let (cost, own) = (copies(sheets[index].body), indices[index].as_chunks::<3>().0);
        let count = if card.triangles.len() * cost > budget { left / cost } else { card.triangles.len() };
        if let Some(rest) = left.checked_sub(count * cost) {
            left = rest;
            kept[index].extend(card.triangles[..count].iter().map(|&triangle| own[triangle as usize]));
        }
    }
    let rebuilt = |(sheet, mut triangles): (&Sheet, Vec<[u32; 3]>)| {
        let vertices = compact(&mut triangles, sheet.points.len());
        let points = vertices.iter().map(|&vertex| sheet.points[vertex as usize]).collect();
        let mut primitive = sheet.primitive.select_vertices(&vertices, triangles.concat());
        if primitive.indices.len() < sheet.primitive.indices.len() {
            mend_normals(&mut primitive);
        }
        Sheet { body: sheet.body, primitive, points }
    };
    sheets.iter().zip(kept).filter(|(_, triangles)| !triangles.is_empty()).map(rebuilt).collect()
}

/// Replaces the normals that no longer suit their triangles, as those of a pane's rim do once they span the pane.
fn mend_normals(primitive: &mut Primitive) {
    let (mesh, mut sums) = (mesh_of(primitive), vec![Vec3::ZERO; primitive.normals.len()]);
    for (triangle, vertices) in mesh.triangles.iter().enumerate().filter(|_| !primitive.normals.is_empty()) {
        vertices.iter().for_each(|&vertex| sums[vertex as usize] += mesh.area_normal(triangle));
    }
    // Cards are often given normals that are not their own, to shade a crown as one body.
    for (normal, sum) in primitive.normals.iter_mut().zip(sums).filter(|_| primitive.uv_sets.is_empty()) {
        *normal = Some(sum.normalize_or(*normal)).filter(|own| own.dot(*normal) < 0.97).unwrap_or(*normal);
    }
}

/// Halves the textures that sheets have brought into `result` until none is larger than `side`.
pub fn limit_textures(result: &mut Scene, side: u32) -> Result<(), Error> {
    for material in &result.materials {
        for (role, texture) in material.textures_by_role() {
            let image = &mut result.images[texture.image];
            let header = image_header(image)?;
            if header.width.max(header.height) > side {
                let is_base = material.base_colour_texture.is_some_and(|base| base.image == texture.image);
                let flags =
                    u32::from(role == TextureRole::Colour) * SRGB + u32::from(is_base) * WEIGH_BY_ALPHA;
                let mut pixels = decode_image(image)?;
                while pixels.width.max(pixels.height) > side {
                    pixels = Arc::new(meshkiln_trace::halved(&pixels, flags));
                }
                image.data = ImageData::Pixels(pixels);
            }
        }
    }
    Ok(())
}
