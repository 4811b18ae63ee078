//! Lays any triangle mesh out in one texture atlas.
//!
//! Invariant: UVs lie in the unit square, no two triangles overlap or are mirrored, and charts keep their
//! padding. Triangles are merged into charts by a cheap forecast of their stretch; each chart is then
//! flattened and checked, and one that fails is split as it was merged, if need be down to single triangles.

mod charts;
mod flatten;
mod mesh;
mod outline;
mod pack;
mod shelf;
mod solver;

use glam::Vec2;
use mesh::Connected;
use meshkiln_geometry::topology::NONE;
use meshkiln_geometry::{Cancelled, Progress, TriangleMesh};

/// The range of [`Options::texture`].
pub const TEXTURE_SIDES: std::ops::RangeInclusive<u32> = 16..=16_384;

/// The texture that the atlas is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Its side in texels, from 16 to 16,384.
    pub texture: u32,
    /// Texels between charts, at most an eighth of the side. By default a 512th of the side, but at least
    /// the 2 that bilinear filtering needs.
    pub padding: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self { texture: 2048, padding: None }
    }
}

impl Options {
    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<(), Error> {
        if !TEXTURE_SIDES.contains(&self.texture) {
            return Err(Error::Texture(self.texture));
        }
        match self.padding {
            Some(padding) if padding > self.texture / 8 => {
                Err(Error::Padding { padding, most: self.texture / 8 })
            }
            _ => Ok(()),
        }
    }
}

/// Why there is no atlas.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The mesh is empty or flat as a line.
    #[error("the model has no triangles with any area; points and lines cannot be unwrapped")]
    NoSurface,
    /// The texture's side is out of range.
    #[error("texture size {0} is out of range; choose {min} to {max}", min = TEXTURE_SIDES.start(), max = TEXTURE_SIDES.end())]
    Texture(u32),
    /// The padding is out of range.
    #[error("padding {padding} leaves no room in this texture; choose at most {most}")]
    Padding {
        /// What was asked for.
        padding: u32,
        /// The limit for this texture.
        most: u32,
    },
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// A mesh's triangles, in their order, on vertices that are split along seams.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Atlas {
    /// For each new vertex, the mesh's vertex that it copies.
    pub vertices: Vec<u32>,
    /// For each new vertex, its place in the texture, with v down.
    pub uvs: Vec<Vec2>,
    /// The triangles, on the new vertices.
    pub triangles: Vec<[u32; 3]>,
    /// Figures about the layout.
    pub report: Report,
}

/// How good an atlas is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// Connected pieces in the texture.
    pub charts: usize,
    /// The share of the texture that triangles cover.
    pub utilisation: f32,
    /// The L2 stretch of Sander et al. 2001; 1 is none.
    pub stretch: f32,
    /// Texels between charts. It is less than was asked for only if the charts could not fit otherwise.
    pub padding: f32,
}

/// Unwraps `mesh`, which may be open, non-manifold or split along seams of its own. A triangle with two
/// corners in one place gets no area. The result is the same on any number of threads.
///
/// `density` is empty for the same texel density everywhere. Otherwise it has a value above zero for each
/// triangle, and a chart gets texels in proportion to its area times its triangles' mean value.
pub fn unwrap(
    mesh: &TriangleMesh,
    density: &[f32],
    options: &Options,
    progress: &Progress,
) -> Result<Atlas, Error> {
    options.check()?;
    let mut charts = chart(mesh, progress)?;
    if !density.is_empty() {
        charts.weigh(density);
    }
    pack(&charts, options, progress)
}

/// A mesh, cut into flat charts. They suit a texture of any size.
pub struct Charts {
    mesh: TriangleMesh,
    connected: Connected,
    charts: Vec<flatten::Chart>,
}

impl Charts {
    /// Lays out `split` instead, which has the same triangles on other vertices.
    pub fn adopt(&mut self, split: TriangleMesh) {
        assert_eq!(split.triangles.len(), self.mesh.triangles.len());
        self.mesh = split;
    }

    /// Sizes each chart by its triangles' mean `density`.
    pub fn weigh(&mut self, density: &[f32]) {
        self.charts.iter_mut().for_each(|chart| chart.scale_by(&self.connected, density));
    }
}

/// The first half of [`unwrap`].
pub fn chart(mesh: &TriangleMesh, progress: &Progress) -> Result<Charts, Error> {
    progress.report("unwrap", 0.0)?;
    let connected = Connected::new(mesh).ok_or(Error::NoSurface)?;
    let tree = charts::merge(&connected);
    progress.report("unwrap", 0.3)?;
    let charts = flatten::flatten_all(&connected, &tree);
    Ok(Charts { mesh: mesh.clone(), connected, charts })
}

/// The second half of [`unwrap`].
pub fn pack(charts: &Charts, options: &Options, progress: &Progress) -> Result<Atlas, Error> {
    let Charts { mesh, connected, charts } = charts;
    options.check()?;
    progress.report("unwrap", 0.7)?;
    let padding = options.padding.map_or((options.texture as f32 / 512.0).max(2.0), |padding| padding as f32);
    let layout = pack::pack(charts, options.texture, padding);
    progress.report("unwrap", 1.0)?;

    let mut atlas = Atlas { triangles: vec![[NONE; 3]; mesh.triangles.len()], ..Atlas::default() };
    let mut stretch = 0.0;
    for (chart, placement) in charts.iter().zip(&layout.placements) {
        let triangles =
            chart.triangles.iter().map(|&triangle| connected.originals[triangle as usize] as usize);
        let corners = triangles.clone().flat_map(|triangle| mesh.triangles[triangle]);
        let (numbers, firsts) = meshkiln_geometry::topology::number_distinct(corners.zip(&chart.corners));
        let first_vertex = atlas.uvs.len() as u32;
        for corner in firsts.into_iter().map(|corner| corner as usize) {
            let triangle = connected.originals[chart.triangles[corner / 3] as usize];
            atlas.vertices.push(mesh.triangles[triangle as usize][corner % 3]);
            let uv = placement.transform_point2(chart.points[chart.corners[corner] as usize]);
            atlas.uvs.push(uv.as_vec2().clamp(Vec2::ZERO, Vec2::ONE));
        }
        for (triangle, numbers) in triangles.zip(numbers.as_chunks::<3>().0) {
            atlas.triangles[triangle] = numbers.map(|number| first_vertex + number);
        }
        atlas.report.utilisation += (chart.area * placement.matrix2.determinant().abs()) as f32;
        stretch += chart.stretch.powi(2) * chart.area;
    }
    place_degenerate_triangles(mesh, &mut atlas);
    atlas.report.stretch = (stretch / charts.iter().map(|chart| chart.area).sum::<f64>()).sqrt() as f32;
    (atlas.report.charts, atlas.report.padding) = (charts.len(), layout.padding);
    Ok(atlas)
}

/// Puts each triangle that is in no chart on one point: where one of its vertices is, if any is anywhere.
fn place_degenerate_triangles(mesh: &TriangleMesh, atlas: &mut Atlas) {
    let mut uv_of = vec![None; mesh.positions.len()];
    atlas.vertices.iter().zip(&atlas.uvs).for_each(|(&vertex, &uv)| uv_of[vertex as usize] = Some(uv));
    for (triangle, corners) in
        atlas.triangles.iter_mut().zip(&mesh.triangles).filter(|(new, _)| new[0] == NONE)
    {
        *triangle = [0, 1, 2].map(|corner| atlas.uvs.len() as u32 + corner);
        atlas.vertices.extend(corners);
        atlas
            .uvs
            .extend([corners.iter().find_map(|&vertex| uv_of[vertex as usize]).unwrap_or(atlas.uvs[0]); 3]);
    }
}
