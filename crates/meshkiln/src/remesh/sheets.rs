//! Glass and cut-out cards, which keep their own triangles, UVs and materials, within a share of the budget.

use std::sync::Arc;

use glam::Vec3;
use meshkiln_formats::{decode_image, image_header};
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::{compact, number_distinct};
use meshkiln_kernels::{SRGB, WEIGH_BY_ALPHA};
use meshkiln_scene::{FlatMesh, ImageData, Material, Primitive, Scene, TextureRole};
use rayon::prelude::*;

use super::homes::Home;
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
    /// How much larger it is in the result's meshes than in the source's.
    pub growth: f32,
}

fn primitive_of(flat: &FlatMesh, material: &Material, triangles: &[usize]) -> (Primitive, Vec<Point>) {
    fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
        vertices.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
    }
    let mut indices: Vec<_> = triangles.iter().map(|&triangle| flat.mesh.triangles[triangle]).collect();
    let vertices = compact(&mut indices, flat.mesh.positions.len());
    let normals = Some(pick(&flat.normals, &vertices))
        .filter(|normals| !normals.contains(&Vec3::ZERO))
        .unwrap_or_default();
    let sets = material.textures().map(|texture| texture.uv_set + 1).max().unwrap_or(0);
    let mut primitive = Primitive {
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
    primitive.weld();
    let mut points = vec![(0, Vec3::X); primitive.positions.len()];
    for (corner, &vertex) in primitive.indices.iter().enumerate() {
        points[vertex as usize] = (triangles[corner / 3], Vec3::AXES[corner % 3]);
    }
    (primitive, points)
}

/// Gathers these triangles of the flat mesh by body and material.
pub fn sheets(rig: &Rig, triangles: &[usize]) -> Vec<Sheet> {
    let key =
        |&triangle: &usize| (rig.body_of(triangle), rig.flat.parts[rig.flat.part_of(triangle)].material);
    let (numbers, firsts) = number_distinct(triangles.iter().map(key));
    let mut groups = vec![Vec::new(); firsts.len()];
    triangles.iter().zip(numbers).for_each(|(&triangle, group)| groups[group as usize].push(triangle));
    let world = rig.bodies.scene.world_transforms().expect("the source is valid");
    let sheet = |triangles: Vec<usize>| {
        let (body, material) = key(&triangles[0]);
        let (primitive, points) = primitive_of(&rig.flat, &rig.bodies.scene.materials[material?], &triangles);
        let to_home =
            rig.bodies.list[body].to_home * world[rig.flat.parts[rig.flat.part_of(triangles[0])].node];
        let growth = to_home.matrix3.determinant().abs().cbrt() as f32;
        let growth =
            if matches!(rig.bodies.list[body].home, Home::World | Home::Under(_)) { growth } else { 1.0 };
        Some(Sheet { body, primitive: Primitive { material, ..primitive }, points, growth })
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

/// Halves the textures that sheets have brought into `result` until none is larger than `side`.
pub fn limit_textures(result: &mut Scene, side: u32) -> Result<(), Error> {
    for material in &result.materials {
        for (role, texture) in material.textures_by_role() {
            let image = &mut result.images[texture.image];
            let header = image_header(image)?;
            if header.width.max(header.height) > side {
                let is_base = material.colour().1.is_some_and(|base| base.image == texture.image);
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
