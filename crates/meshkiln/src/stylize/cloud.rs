//! The samples of a scene.

use glam::Vec4;
use meshkiln_scene::{Pose, Posed, Scene, Topology, origin_for};
use meshkiln_stylize::{Cloud, Placement, Sample, Surface, spacing};
use meshkiln_trace::outline_parts;
use meshkiln_voxel::Streams;

use super::{Style, StylizeOptions};
use crate::source::Source;
use crate::textures::slimmed;
use crate::{Error, Runtime, Seconds, world};

/// The samples that `options` call for, with their segments if the style draws lines.
pub(super) fn cloud(
    scene: &Scene,
    options: &StylizeOptions,
    runtime: &Runtime,
    seconds: &mut Seconds,
) -> Result<Cloud, Error> {
    scene.validate()?;
    let (mut cloud, size, area) = match scene.check_triangle_limit()? {
        0 => seconds.time("sample", || of_points(scene, options))?,
        _ => of_triangles(scene, options, runtime, seconds)?,
    };
    let size = if size > 0.0 { size } else { 1.0 };
    let spacing = if area > 0.0 { (area / cloud.samples.len() as f64).sqrt() } else { size / 100.0 };
    let usual = match options.style {
        Style::Normals => (2.0 * spacing).clamp(size / 200.0, size / 10.0),
        Style::Quads => spacing * if options.sprite.is_some() { 2.0 } else { 1.5 },
        _ => spacing * 1.15,
    };
    let element_size = options.element_size.map_or(usual, |length| length.in_units(size));
    if !(element_size <= 100.0 * size && (element_size as f32).is_normal()) {
        return Err(Error::option(
            "element-size",
            format!("must be above zero and at most {}", 100.0 * size as f32),
        ));
    }
    cloud.element_size = element_size as f32;
    if options.style == Style::Normals {
        cloud.grow_normals();
    }
    Ok(cloud)
}

/// The cloud, the model's longest side, and the area that the samples cover.
type Sampled = (Cloud, f64, f64);

fn of_triangles(
    scene: &Scene,
    options: &StylizeOptions,
    runtime: &Runtime,
    seconds: &mut Seconds,
) -> Result<Sampled, Error> {
    let placement = options.stage_placement();
    match placement {
        Placement::Pattern(divisions) => {
            options.check_room("divisions", scene.triangle_count() * u64::from(divisions).pow(2))?
        }
        Placement::Vertices | Placement::Centres => {
            options.check_room("placement", scene.triangle_count())?
        }
        _ => {}
    }
    // Without its other maps, the model needs neither their pixels nor tangents.
    let colours = Streams { colours: true, ..Streams::NONE };
    let scene =
        Scene { materials: scene.materials.iter().map(|it| slimmed(it, colours)).collect(), ..scene.clone() };
    let source = seconds.time("prepare", || Source::new(&scene))?;
    let (flat, packed) = (&source.flat, seconds.time("prepare", || source.prepare())?);
    let surface = seconds.time("prepare", || {
        Surface::new(flat, &packed, &outline_parts(flat, &flat.parts, &source.materials, packed.tracer()))
    });

    seconds.time("sample", || {
        let ((mut samples, area), segments) = if options.style == Style::Lines {
            let (samples, segments) = surface.edges();
            ((samples, surface.area()), segments)
        } else {
            (surface.samples(placement, runtime.seed, &runtime.progress)?, Vec::new())
        };
        if samples.is_empty() {
            return Err(meshkiln_stylize::Error::NoArea.into());
        }
        let unit = source.scale.factor.recip();
        samples.iter_mut().for_each(|sample| sample.position *= unit);
        let cloud = Cloud { origin: flat.origin, samples, segments, element_size: 0.0 };
        Ok((cloud, f64::from(flat.mesh.bounds().size() * unit), area * f64::from(unit).powi(2)))
    })
}

/// A point cloud is its own samples. A count thins them out.
fn of_points(scene: &Scene, options: &StylizeOptions) -> Result<Sampled, Error> {
    let pose = Pose::of(scene)?;
    let mut parts = world::posed(scene, &pose)?;
    parts.retain(|part| part.primitive.topology == Topology::Points && !part.primitive.indices.is_empty());
    let Some([min, max]) = Posed::bounds(&parts).filter(|_| options.style != Style::Lines) else {
        return Err(Error::NoTriangles("stylize"));
    };
    if options.style == Style::Normals && parts.iter().any(|part| part.primitive.normals.is_empty()) {
        return Err(Error::option("style", "normals needs normals, and these points have none"));
    }
    let all: u64 = parts.iter().map(|part| part.primitive.indices.len() as u64).sum();
    let (kept, origin) = (options.count.map_or(all, |count| count.min(all)), origin_for(min, max));
    options.check_room("count", kept)?;
    let points = parts
        .iter()
        .flat_map(|part| part.primitive.indices.iter().map(move |&vertex| (part, vertex as usize)));
    let sample = |((part, vertex), _): ((&Posed, usize), u64)| {
        let tint = part.primitive.material.map_or(Vec4::ONE, |index| scene.materials[index].colour().0);
        let colour = part.primitive.colours.get(vertex).map_or(tint, |&colour| colour * tint);
        Sample::new((part.position(vertex) - origin).as_vec3(), part.normal(vertex).into(), colour)
    };
    let is_kept =
        |&(_, index): &(_, u64)| u128::from(index) * u128::from(kept) % u128::from(all) < kept.into();
    let samples = Vec::from_iter(points.zip(0..).filter(is_kept).map(sample));
    let size = (max - min).max_element();
    let area = spacing(samples.iter().map(|sample| sample.position), size).powi(2) * kept as f64;
    Ok((Cloud { origin, samples, ..Cloud::default() }, size, area))
}
