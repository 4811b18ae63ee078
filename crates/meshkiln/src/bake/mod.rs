//! Bakes one model onto another.

mod files;
mod light_uvs;
mod lightmap;
mod loose_map;
mod low;
mod pairing;
mod setup;
mod survey;

use meshkiln_scene::{AlphaMode, Material, Radiance, Scene};
use meshkiln_trace::is_see_through;
use serde::Serialize;

pub use self::lightmap::LightOptions;
pub(crate) use self::lightmap::add_light;
pub use self::loose_map::{LooseMap, LooseOptions, MapFormat};
use self::low::completed;
pub use self::pairing::Pairing;
use self::pairing::Pairs;
use self::setup::{High, Low};
use self::survey::add_survey;
use crate::{AtlasReport, Error, Length, Paint, PaintOptions, PaintReport, Runtime, Seconds};

/// How to bake.
#[derive(Clone, Copy, Debug, Default)]
pub struct BakeOptions<'a> {
    /// What to make. [`Paint::None`] is refused.
    pub paint: PaintOptions,
    /// A copy of the low model with its vertices moved outwards, on which rays start.
    pub cage: Option<&'a Scene>,
    /// What lights a lightmap, in place of an even sky.
    pub environment: Option<&'a Radiance>,
    /// Which parts of the high model each part of the low one is baked from. Maps of light ignore it.
    #[doc(alias = "pair")]
    pub pairing: Pairing,
    /// The most thickness that the thickness map tells apart; by default a fifth of the high model's size.
    pub thickness_distance: Option<Length>,
    /// Which maps become files of their own.
    pub loose: LooseOptions,
}

impl BakeOptions<'_> {
    /// Refuses what is out of range or would do nothing, and starts the GPU if it will be needed.
    pub(crate) fn start(&self, runtime: &Runtime) -> Result<(), Error> {
        let (PaintOptions { mode, maps, .. }, loose) = (self.paint, self.loose);
        let has_files = maps.has_shape() || maps.lightmap || loose.all || loose.directx;
        Error::first_failed([
            ("paint", mode != Paint::None, "none leaves `bake` nothing to do; choose texture or vertex"),
            ("paint", mode != Paint::Vertex || !has_files, "vertex makes no maps to write; choose texture"),
            ("directx", !loose.directx || maps.normal, "needs normal among the --maps"),
            (
                "map-format",
                loose.format.is_none() || has_files,
                "is for maps beside the model; add --loose-maps",
            ),
        ])?;
        self.paint.start(runtime, 1.0)
    }
}

/// What [`bake`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct BakeReport {
    /// Triangles in the high model, with instances expanded.
    pub source_triangles: usize,
    /// Triangles in the low model, likewise.
    pub triangles: usize,
    /// The pairs of parts that were each baked by themselves.
    pub pairs: u32,
    /// The atlas, if the low model had to be unwrapped.
    #[serde(flatten)]
    pub atlas: Option<AtlasReport>,
    /// The painting.
    #[serde(flatten)]
    pub paint: PaintReport,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// `low`, with the looks of `high` baked into its materials.
///
/// It keeps its nodes, skins, animations, UVs, normals and tangents, and gains whichever of the last three it
/// lacks. Each of its materials gets maps of its own; if it has to be unwrapped, since its UVs are absent,
/// tile or have no area, it gets one material, and another for what is blended.
///
/// A see-through material stays so, with the alpha of `high`.
///
/// Maps of light share one atlas, in a UV set that is added if none will do. If only they and maps of shape
/// are asked for, `low` keeps its materials, and `high` may be `low` itself.
pub fn bake(
    high: &Scene,
    low: &Scene,
    options: &BakeOptions,
    runtime: &Runtime,
) -> Result<(Scene, BakeReport), Error> {
    let paint = &options.paint;
    options.start(runtime)?;
    let is_restyled = paint.maps.has_materials() || !(paint.maps.has_light() || paint.maps.has_shape());
    let (mut result, mut report) = if is_restyled || paint.maps.has_shape() {
        bake_surface(high, low, is_restyled, options, runtime)?
    } else {
        let [source_triangles, triangles] = [high, low].map(|scene| scene.triangle_count() as usize);
        (low.clone(), BakeReport { source_triangles, triangles, ..BakeReport::default() })
    };
    if paint.maps.has_light() {
        let source = (!std::ptr::eq(high, low)).then_some(high);
        let light = || add_light(&mut result, source, options, runtime, &mut report.paint);
        report.atlas =
            report.seconds.time("light", light).map_err(|error| error.in_file_of(low))?.or(report.atlas);
    }
    Ok((result, report))
}

/// Bakes all but light. Unless it `is_restyled`, `low` keeps its materials.
fn bake_surface(
    high: &Scene,
    low: &Scene,
    is_restyled: bool,
    options: &BakeOptions,
    runtime: &Runtime,
) -> Result<(Scene, BakeReport), Error> {
    let (paint, mut report) = (&options.paint, BakeReport::default());
    let pairs = Pairs::find(high, low, options.pairing)?;
    let (from, completed) = report.seconds.time("prepare", || {
        rayon::join(|| High::new(high, pairs, options), || completed(low, is_restyled, paint, runtime))
    });
    let from = from.map_err(|error| error.in_file_of(high))?;
    let (mut result, atlas) = completed.map_err(|error| error.in_file_of(low))?;
    let onto = Low::new(&result, &from, options)?;

    let mut loose = PaintReport::default();
    if !options.measures().is_empty() {
        let survey = || add_survey((&from, &onto), &result, options, runtime, &mut loose);
        report.seconds.time("survey", survey).map_err(|error| error.in_file_of(low))?;
    }
    if is_restyled {
        let restyle = || restyle(&mut result, (&from, &onto), options, runtime);
        report.paint = report.seconds.time("bake", restyle).map_err(|error| error.in_file_of(low))?;
        loose.maps.retain(|name| !report.paint.maps.contains(name));
        report.paint.maps.extend(loose.maps);
        report.paint.loose_maps = loose.loose_maps;
    } else {
        report.paint = loose;
    }
    result.copyright = result.copyright.or_else(|| high.copyright.clone());
    result.source.files.extend(
        high.source.files.iter().chain(options.cage.iter().flat_map(|cage| &cage.source.files)).cloned(),
    );
    let [source_triangles, triangles] = [&from.source.flat, &onto.flat].map(|flat| flat.mesh.triangles.len());
    let pairs = from.pairs.map_or(0, |pairs| pairs.count);
    Ok((result, BakeReport { source_triangles, triangles, pairs, atlas, ..report }))
}

/// Gives `result`, which `low` was made from, baked materials in place of its own.
fn restyle(
    result: &mut Scene,
    (high, low): (&High, &Low),
    options: &BakeOptions,
    runtime: &Runtime,
) -> Result<PaintReport, Error> {
    let Low { flat, set_of_part, first_parts, .. } = low;
    let own = |&part: &u32| flat.parts[part as usize].material.map(|index| &result.materials[index]);
    let is_see_through = first_parts.iter().map(|part| own(part).is_some_and(is_see_through));
    let targets = Vec::from_iter(low.targets().into_iter().zip(is_see_through));
    let painting = options.paint.paint(&high.model, &targets, &low.rays(high, options)?, runtime)?;
    let restyled = |(baked, part): (Material, &u32)| {
        let Material { name, double_sided, alpha_mode, extras, .. } = own(part).unwrap_or(&baked).clone();
        let alpha_mode = match alpha_mode {
            _ if options.paint.mode == Paint::Vertex => AlphaMode::Opaque,
            AlphaMode::Mask(_) => AlphaMode::Mask(0.5),
            other => other,
        };
        Material { name, double_sided, alpha_mode, extras, unlit: high.source.unlit, ..baked }
    };
    result.materials = painting.materials.into_iter().zip(first_parts).map(restyled).collect();
    result.images = painting.images;
    // Coarser levels would be left without their materials.
    result.nodes.iter_mut().for_each(|node| node.lods.clear());
    result
        .meshes
        .iter_mut()
        .flat_map(|mesh| &mut mesh.primitives)
        .for_each(|primitive| primitive.material = None);
    // In reverse, so that the first copy of an instanced mesh gives it its colours.
    for (part, &set) in flat.parts.iter().zip(set_of_part).rev() {
        let mesh = result.nodes[part.node].mesh.expect("a part comes from a node with a mesh");
        let primitive = &mut result.meshes[mesh].primitives[part.primitive];
        primitive.material = Some(set as usize);
        primitive.colours = painting.colours.get(part.vertices.clone()).unwrap_or_default().to_vec();
    }
    Ok(painting.report)
}
