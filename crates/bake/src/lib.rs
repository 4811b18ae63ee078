//! Bakes a model's materials onto another mesh, as textures or as vertex colours.
//!
//! Prepare a [`Source`] once and bake from it any number of times. The logic for one texel is in
//! `meshkiln-kernels`; this crate lays the work out for it and turns its output into a material.

mod alpha;
mod cage;
mod detail;
mod fill;
mod layers;
mod light;
mod maps;
mod shrink;
mod survey;
mod texels;
mod tiles;
mod vertices;

use std::sync::Arc;

pub use cage::Cage;
pub use detail::detail;
use glam::{Vec2, Vec3, Vec4};
pub use light::{Light, LightOptions, bake_light};
pub use maps::{Baked, Maps};
use meshkiln_compute::{Device, Resident};
use meshkiln_geometry::{Cancelled, Progress, TriangleMesh};
use meshkiln_kernels::{CORE, Encoding, FOLD, Facet, Facets, RefineTexel, SampleTexel, Transfer, UNLIT};
use meshkiln_trace::PackedModel;
pub use survey::{Measure, SurveyOptions, survey};
pub use vertices::{Painted, paint_vertices};

/// Why nothing was baked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// One of the two models is empty.
    #[error("there are no triangles to bake from or onto")]
    NoSurface,
    /// The target's attributes or the texture's side are unusable.
    #[error("{0}")]
    Target(&'static str),
    /// The cage is not the target with its vertices moved.
    #[error(
        "the cage has {cage} triangles and the mesh {target}; make the cage by moving the mesh's vertices"
    )]
    Cage {
        /// Triangles in the cage.
        cage: usize,
        /// Triangles in the target.
        target: usize,
    },
    /// The GPU could not do it.
    #[error(transparent)]
    Device(#[from] meshkiln_compute::Error),
    /// The path tracer or the denoiser refused.
    #[error(transparent)]
    Render(meshkiln_render::Error),
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<meshkiln_render::Error> for Error {
    fn from(error: meshkiln_render::Error) -> Self {
        match error {
            meshkiln_render::Error::Device(error) => Self::Device(error),
            meshkiln_render::Error::Cancelled(error) => Self::Cancelled(error),
            other => Self::Render(other),
        }
    }
}

/// A model that is ready on a device.
pub struct Source {
    model: Arc<PackedModel>,
    device: Device,
    resident: Resident,
    /// The brightest emission of any material, or zero.
    brightest: f32,
}

/// The mesh that is baked onto, in the same space as the source.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// All of the mesh. Rays stop short of its other surfaces.
    pub mesh: &'a TriangleMesh,
    /// A unit normal for each vertex.
    pub normals: &'a [Vec3],
    /// A tangent for each vertex; may be empty for vertex colours.
    pub tangents: &'a [Vec4],
    /// A place in the texture for each vertex; may be empty for vertex colours.
    pub uvs: &'a [Vec2],
    /// The triangles to bake, if not all.
    pub only: Option<&'a [u32]>,
}

/// How to bake. Lengths are in the mesh's units.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The side of each map, from 1 to 16,384.
    pub texture: u32,
    /// Which maps to make.
    pub maps: Maps,
    /// How far rays look to each side of the target. By default it follows the gap between the two meshes.
    pub max_distance: Option<f32>,
    /// Where rays start, if not at that distance.
    pub cage: Option<Cage<'a>>,
    /// Whether the target was made from the source's outer surface, as by the remesher. Rays can then start
    /// nearer to it, and pick up less of the parts beside it.
    pub wraps_source: bool,
    /// The size that the least reach follows, if not that of the source's bounds.
    pub source_size: Option<f32>,
    /// Whether the core material stands in for clearcoat, sheen, specular and transmission, which otherwise get
    /// extensions and maps of their own if the source has them.
    pub core_materials: bool,
    /// Whether a map is made smaller where that cannot be seen.
    pub may_shrink: bool,
    /// Whether texels on an edge of the source get more rays.
    pub refines: bool,
    /// Whether the base colour gets an alpha, for a target that is see-through.
    pub with_alpha: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            texture: 2048,
            maps: Maps::default(),
            max_distance: None,
            cage: None,
            wraps_source: false,
            source_size: None,
            core_materials: false,
            may_shrink: false,
            refines: true,
            with_alpha: false,
        }
    }
}

impl Source {
    /// Copies `model` to `device`.
    pub fn new(model: Arc<PackedModel>, device: Device) -> Result<Self, Error> {
        let surfaces = model.surfaces();
        if surfaces.bvh.triangles.is_empty() {
            return Err(Error::NoSurface);
        }
        let emitted =
            surfaces.materials.iter().map(|m| if m.flags & UNLIT == 0 { m.emissive } else { m.base_colour });
        let brightest = emitted.map(|colour| colour.truncate().max_element()).fold(0.0, f32::max);
        Ok(Self { resident: device.keep(&surfaces)?, model, device, brightest })
    }

    fn transfer<'a>(&'a self, facets: &'a [Facet], mode: u32) -> Transfer<'a> {
        let emissive_scale = if self.brightest > 0.0 { self.brightest.recip() } else { 1.0 };
        let encoding = Encoding { emissive_scale, mode, usual_roughness: Vec2::ZERO };
        Transfer { source: self.model.surfaces(), target: Facets { facets }, encoding }
    }
}

impl Target<'_> {
    fn check_for_maps(&self, side: u32) -> Result<(), Error> {
        if self.tangents.len() != self.mesh.positions.len() {
            return Err(Error::Target("baking maps needs a tangent for each vertex"));
        }
        self.check_for_texture(side)
    }

    fn check_for_texture(&self, side: u32) -> Result<(), Error> {
        if self.uvs.len() != self.mesh.positions.len() || !(1..=16_384).contains(&side) {
            return Err(Error::Target("baking needs UVs and a texture size from 1 to 16,384"));
        }
        Ok(())
    }

    /// The indices of the triangles to bake.
    fn triangles(&self) -> Vec<u32> {
        self.only.map_or_else(|| (0..self.mesh.triangles.len() as u32).collect(), <[u32]>::to_vec)
    }
}

/// Compiles the kernels of [`bake`], which its first call would otherwise wait for.
pub fn compile(device: &Device) -> Result<(), meshkiln_compute::Error> {
    // A thread of its own, since drivers block and must not hold up the pool.
    std::thread::scope(|scope| {
        scope.spawn(|| device.compile::<RefineTexel>());
        device.compile::<SampleTexel>()
    })
}

/// Bakes the maps of `source` into the UVs of `target`. Where UVs are stacked, the triangle in the unit
/// square wins over one outside it, an unmirrored one over a mirrored one, and then the first.
pub fn bake(
    source: &Source,
    target: &Target,
    options: &Options,
    progress: &Progress,
) -> Result<Baked, Error> {
    progress.report("bake", 0.0)?;
    target.check_for_maps(options.texture)?;
    let (facets, tiles) = rayon::join(
        || cage::facets(source.model.tracer(), target, options, Some(options.texture)),
        || tiles::Tiles::new(target, options.texture),
    );
    let (facets, tiles) = (facets?, tiles?);
    let mode = if options.maps.folds() {
        FOLD
    } else if options.core_materials {
        CORE
    } else {
        0
    };
    let transfer = source.transfer(&facets, mode);
    let texels =
        texels::bake(source, &transfer, &tiles.atlas(), source.brightest > 0.0, options.refines, progress)?;
    let mut baked =
        maps::assemble(texels, options.maps, source.brightest, options.may_shrink && !options.with_alpha);
    if options.with_alpha {
        alpha::add_alpha(&mut baked, source, &facets, &tiles.atlas(), progress)?;
    }
    if mode == 0 {
        layers::add_layers(&mut baked, source, target, &facets, options, progress)?;
    }
    progress.report("bake", 1.0)?;
    Ok(baked)
}
