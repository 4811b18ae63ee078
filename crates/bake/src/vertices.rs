//! Bakes colours onto vertices, each averaged over the area around its vertex.

use glam::Vec4;
use meshkiln_geometry::Progress;
use meshkiln_geometry::topology::{number_distinct, position_key};
use meshkiln_kernels::{FOLD, PaintCorner};
use meshkiln_scene::Material;

use crate::{Error, Options, Source, Target, cage};

/// Triangles in one run.
const BATCH: usize = 1 << 16;

/// Vertex colours, and the material that goes with them.
#[derive(Clone, Debug)]
pub struct Painted {
    /// A linear colour for each vertex, which also shows occlusion, relief and emission.
    pub colours: Vec<Vec4>,
    /// White, with the mean roughness and metalness.
    pub material: Material,
}

/// Paints the vertices of `target`. Those that share a position and a normal get the same colour.
pub fn paint_vertices(
    source: &Source,
    target: &Target,
    options: &Options,
    progress: &Progress,
) -> Result<Painted, Error> {
    let (facets, triangles) =
        (cage::facets(source.model.tracer(), target, options, None)?, target.triangles());
    let keys =
        target.mesh.positions.iter().zip(target.normals).map(|(&p, &n)| (position_key(p), position_key(n)));
    let (spots, firsts) = number_distinct(keys);
    let (mut sums, mut orm) = (vec![Vec4::ZERO; firsts.len()], glam::DVec4::ZERO);
    for (batch, (facets, triangles)) in facets.chunks(BATCH).zip(triangles.chunks(BATCH)).enumerate() {
        progress.report("bake", (batch * BATCH) as f32 / target.mesh.triangles.len() as f32)?;
        let kernel = PaintCorner { transfer: &source.transfer(facets, FOLD) };
        source.device.run(&kernel, 0..3 * facets.len() as u32, &[&source.resident])?.read(|corners| {
            for (&triangle, corners) in triangles.iter().zip(corners.chunks_exact(3)) {
                let area = target.mesh.area_normal(triangle as usize).length().max(1e-30);
                for (vertex, paint) in target.mesh.triangles[triangle as usize].into_iter().zip(corners) {
                    sums[spots[vertex as usize] as usize] += paint.colour.with_w(1.0) * area;
                    orm += (paint.orm.with_w(1.0) * area).as_dvec4();
                }
            }
        })?;
    }
    let colour = |sum: Vec4| if sum.w > 0.0 { (sum / sum.w).clamp(Vec4::ZERO, Vec4::ONE) } else { Vec4::ONE };
    let [_, roughness, metallic, _] = (orm / orm.w).as_vec4().clamp(Vec4::ZERO, Vec4::ONE).to_array();
    Ok(Painted {
        colours: spots.iter().map(|&spot| colour(sums[spot as usize])).collect(),
        material: Material { name: "baked".to_owned(), roughness, metallic, ..Material::default() },
    })
}
