//! The voxel objects of a scene as one tree.

use glam::DAffine3;
use meshkiln_scene::Scene;
use meshkiln_voxel::{Chunks, Grid, Tree, merge};

use super::{VoxelizeOptions, check_room};
use crate::Error;

/// About how many voxels the surface of `source` has, from a coarse level if it has no catalogue.
fn surface_voxels(source: &dyn Chunks) -> Result<f64, Error> {
    if let Some(catalogue) = source.catalogue() {
        return Ok(catalogue.iter().filter(|it| it.0.level == 0).map(|it| f64::from(it.1.cells)).sum());
    }
    let level = source.header().grid.root().level.saturating_sub(3);
    let coarse = source.fetch(&|chunk| chunk.level >= level)?;
    Ok(coarse.cell_count(level) as f64 * 16f64.powi(level as i32))
}

/// The scene's voxels and `meshes` on `grid`. A lone tree that needs no resampling stays on its own.
pub(super) fn tree(
    scene: &Scene,
    meshes: Option<Tree>,
    grid: Grid,
    options: &VoxelizeOptions,
) -> Result<Tree, Error> {
    if let ([only], None, None) = (&scene.voxels[..], &meshes, &options.lattice)
        && only.transform == DAffine3::IDENTITY
        && options.resolution.is_none_or(|wanted| wanted == only.source.header().grid.size.max_element())
    {
        check_room(surface_voxels(&*only.source)?, only.source.header().streams)?;
        return Ok(only.source.fetch(&|_| true)?);
    }
    let (sources, indices) = scene.voxel_sources();
    let counts = sources.iter().map(|source| surface_voxels(&**source)).collect::<Result<Vec<_>, _>>()?;
    // Of each source, only the levels that its largest copy needs are read.
    let (mut levels, mut voxels) = (vec![u32::MAX; sources.len()], 0.0);
    for (object, &index) in scene.voxels.iter().zip(&indices) {
        let (level, ratio) = (&mut levels[index as usize], grid.pitch / object.pitch());
        *level = (ratio.log(4.0) as u32).saturating_sub(1).min(*level);
        voxels += counts[index as usize] / (ratio * ratio);
    }
    let loaded = counts.iter().zip(&levels).map(|(count, &level)| count / 16f64.powi(level as i32));
    check_room(voxels + loaded.sum::<f64>(), options.streams)?;
    let fetch = |(source, level): (&std::sync::Arc<dyn Chunks>, u32)| {
        let level = level.min(source.header().grid.root().level - 1);
        source.fetch(&|chunk| chunk.level >= level)
    };
    let trees = sources.iter().zip(levels).map(fetch).collect::<Result<Vec<_>, _>>()?;
    let placed =
        scene.voxels.iter().zip(indices).map(|(object, index)| (&trees[index as usize], object.transform));
    let placed = Vec::from_iter(placed.chain(meshes.iter().map(|tree| (tree, DAffine3::IDENTITY))));
    Ok(merge(&placed, options.lattice.as_ref(), grid)?)
}
