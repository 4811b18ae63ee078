//! Bakes one model onto another.

use glam::DVec3;
use meshkiln_bake::Target;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_scene::{FlatMesh, Material, Radiance, Scene, Topology};
use serde::Serialize;

use crate::lightmap::add_light;
use crate::normals::{CREASE, with_normals};
use crate::source::Source;
use crate::unwrap::unwrap_scene;
use crate::{AtlasReport, Error, Paint, PaintOptions, PaintReport, Runtime, Seconds};

/// How to bake.
#[derive(Clone, Copy, Debug, Default)]
pub struct BakeOptions<'a> {
    /// What to make. [`Paint::None`] is refused.
    pub paint: PaintOptions,
    /// A copy of the low model with its vertices moved outwards, on which rays start.
    pub cage: Option<&'a Scene>,
    /// What lights a lightmap, in place of an even sky.
    pub environment: Option<&'a Radiance>,
}

/// What [`bake`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct BakeReport {
    /// Triangles in the high model, with instances expanded.
    pub source_triangles: usize,
    /// Triangles in the low model, likewise.
    pub triangles: usize,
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
/// lacks. Each of its materials gets maps of its own; if it has to be unwrapped, it gets one material.
///
/// Maps of light share one atlas, in a UV set that is added if none will do. If they are all that is asked for,
/// `low` keeps its materials, and `high` may be `low` itself.
pub fn bake(
    high: &Scene,
    low: &Scene,
    options: &BakeOptions,
    runtime: &Runtime,
) -> Result<(Scene, BakeReport), Error> {
    let paint = &options.paint;
    if paint.mode == Paint::None {
        return Err(Error::option("paint", "none leaves `bake` nothing to do; choose texture or vertex"));
    }
    paint.start(runtime)?;
    let (mut result, mut report) = if paint.maps.has_materials() || !paint.maps.has_light() {
        bake_materials(high, low, options, runtime)?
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

fn bake_materials(
    high: &Scene,
    low: &Scene,
    options: &BakeOptions,
    runtime: &Runtime,
) -> Result<(Scene, BakeReport), Error> {
    let (paint, mut report) = (&options.paint, BakeReport::default());
    let prepare = || {
        let source = Source::new(high)?;
        let model = source.prepare()?;
        let has_surface = !source.flat.mesh.triangles.is_empty();
        if has_surface { Ok((source, model)) } else { Err(Error::from(meshkiln_bake::Error::NoSurface)) }
    };
    let (prepared, completed) =
        report.seconds.time("prepare", || rayon::join(prepare, || completed(low, paint, runtime)));
    let (source, model) = prepared.map_err(|error| error.in_file_of(high))?;
    let (mut result, atlas) = completed.map_err(|error| error.in_file_of(low))?;

    let beside_source =
        |scene: &Scene| Ok::<_, Error>(moved(scene.flatten()?, source.flat.origin, source.scale.factor));
    let (flat, cage) = (beside_source(&result)?, options.cage.map(beside_source).transpose()?);
    let bake_options = paint.bake_options(source.scale, cage.as_ref().map(|cage| &cage.mesh))?;
    let (set_of_part, first_parts) = number_distinct(flat.parts.iter().map(|part| part.material));
    let mut sets = vec![Vec::new(); first_parts.len().max(1)];
    for (part, &set) in flat.parts.iter().zip(&set_of_part) {
        sets[set as usize].extend(part.triangles.start as u32..part.triangles.end as u32);
    }
    let uvs = flat.uv_sets.first().map_or(&[][..], Vec::as_slice);
    let whole =
        Target { mesh: &flat.mesh, normals: &flat.normals, tangents: &flat.tangents, uvs, only: None };
    let targets: Vec<_> = sets.iter().map(|triangles| Target { only: Some(triangles), ..whole }).collect();
    let painted = report.seconds.time("bake", || paint.paint(&model, &targets, &bake_options, runtime));
    let painting = painted.map_err(|error| error.in_file_of(low))?;

    let restyled = |(material, &part): (Material, &u32)| {
        let old = flat.parts[part as usize].material.map(|index| &result.materials[index]);
        let (name, double_sided) =
            old.map_or((material.name.clone(), false), |old| (old.name.clone(), old.double_sided));
        Material { name, double_sided, unlit: source.unlit, ..material }
    };
    result.materials = painting.materials.into_iter().zip(&first_parts).map(restyled).collect();
    result.images = painting.images;
    result
        .meshes
        .iter_mut()
        .flat_map(|mesh| &mut mesh.primitives)
        .for_each(|primitive| primitive.material = None);
    // In reverse, so that the first copy of an instanced mesh gives it its colours.
    for (part, &set) in flat.parts.iter().zip(&set_of_part).rev() {
        let mesh = result.nodes[part.node].mesh.expect("a part comes from a node with a mesh");
        let primitive = &mut result.meshes[mesh].primitives[part.primitive];
        primitive.material = Some(set as usize);
        primitive.colours = painting.colours.get(part.vertices.clone()).unwrap_or_default().to_vec();
    }
    result.copyright = result.copyright.or_else(|| high.copyright.clone());
    result.source.files.extend(
        high.source.files.iter().chain(options.cage.iter().flat_map(|cage| &cage.source.files)).cloned(),
    );
    let (source_triangles, triangles) = (source.flat.mesh.triangles.len(), flat.mesh.triangles.len());
    Ok((result, BakeReport { source_triangles, triangles, atlas, paint: painting.report, ..report }))
}

/// `low` without its textures, and with the attributes that painting needs.
fn completed(
    low: &Scene,
    paint: &PaintOptions,
    runtime: &Runtime,
) -> Result<(Scene, Option<AtlasReport>), Error> {
    low.validate()?;
    if low.triangle_count() == 0 {
        return Err(meshkiln_bake::Error::NoSurface.into());
    }
    let mut scene = low.clone();
    scene.materials.iter_mut().for_each(|material| material.retain_textures(|_| false));
    fn triangles(scene: &mut Scene) -> impl Iterator<Item = &mut meshkiln_scene::Primitive> {
        let primitives = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
        primitives.filter(|primitive| primitive.topology == Topology::Triangles)
    }
    for primitive in triangles(&mut scene).filter(|primitive| primitive.normals.is_empty()) {
        *primitive = with_normals(primitive, CREASE);
    }
    let needs_atlas =
        paint.mode == Paint::Texture && triangles(&mut scene).any(|primitive| primitive.uv_sets.is_empty());
    if needs_atlas || paint.mode == Paint::Vertex {
        triangles(&mut scene).for_each(|primitive| primitive.material = None);
    }
    let mut atlas = None;
    if needs_atlas {
        let (unwrapped, report) = unwrap_scene(scene, &paint.unwrap_options(), &runtime.progress)?;
        (scene, atlas) = (unwrapped, Some(report));
    }
    if paint.mode == Paint::Texture {
        for primitive in
            triangles(&mut scene).filter(|primitive| needs_atlas || primitive.tangents.is_empty())
        {
            *primitive = primitive.with_tangents(0);
        }
    }
    Ok((scene, atlas))
}

/// `flat` relative to `origin`, and scaled.
fn moved(mut flat: FlatMesh, origin: DVec3, factor: f32) -> FlatMesh {
    let shift = flat.origin - origin;
    flat.mesh
        .positions
        .iter_mut()
        .for_each(|position| *position = (position.as_dvec3() + shift).as_vec3() * factor);
    flat
}
