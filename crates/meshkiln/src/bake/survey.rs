//! Bakes the loose maps that come from the source's surface, and gives them their units.

use glam::{Vec3, Vec4};
use meshkiln_bake::{self as bake, Measure, SurveyOptions};
use meshkiln_scene::Scene;
use rayon::prelude::*;

use super::setup::{High, Low};
use crate::capacity::check_memory;
use crate::{BakeOptions, Error, Length, LooseMap, PaintReport, Runtime};

/// What each map holds for each texel, with its file.
const BYTES_A_TEXEL: u64 = 32;
const USUAL_THICKEST: Length = Length::Percent(20.0);
/// The share of texels whose curvature a PNG holds unclipped. A hard edge's is boundless, and would grey the rest.
const UNCLIPPED: f32 = 0.98;

impl BakeOptions<'_> {
    /// The loose maps to bake, other than those of light.
    pub(super) fn measures(&self) -> Vec<Measure> {
        let (maps, all) = (self.paint.maps, self.loose.all);
        let wanted = [
            (Measure::Colour, maps.colour && all),
            (Measure::Normal, maps.normal && (all || self.loose.directx)),
            (Measure::Orm, maps.orm && all),
            (Measure::Emissive, maps.emissive && all),
            (Measure::ObjectNormal, maps.object_normal),
            (Measure::Height, maps.height),
            (Measure::Curvature, maps.curvature),
            (Measure::Thickness, maps.thickness),
            (Measure::Position, maps.position),
            (Measure::MaterialId, maps.material_id),
        ];
        wanted.into_iter().filter_map(|(measure, is_wanted)| is_wanted.then_some(measure)).collect()
    }
}

/// Adds the maps to `report`. `scene` is the one that `low` was made from.
pub(super) fn add_survey(
    (high, low): (&High, &Low),
    scene: &Scene,
    options: &BakeOptions,
    runtime: &Runtime,
    report: &mut PaintReport,
) -> Result<(), Error> {
    let (measures, targets, side) = (options.measures(), low.targets(), options.paint.texture);
    let texels = u64::from(side).pow(2) * targets.len() as u64;
    check_memory("texture", texels * measures.len() as u64 * BYTES_A_TEXEL)?;
    let thickest = Some(options.thickness_distance.unwrap_or(USUAL_THICKEST));
    let thickest = high.source.scale.length("thickness-distance", thickest, 2.0)?.unwrap_or_default();
    let survey =
        SurveyOptions { measures: &measures, thickest, shifts: &low.shifts, rays: low.rays(high, options)? };
    let mut sets = runtime.on_device(texels, |device| {
        report.device = device.name().to_owned();
        let source = bake::Source::new(high.model.clone(), device)?;
        let planes = targets.iter().map(|target| bake::survey(&source, target, &survey, &runtime.progress));
        Ok(planes.collect::<Result<Vec<_>, _>>()?)
    })?;

    let prefixes = prefixes(low, scene);
    for (index, &measure) in measures.iter().enumerate() {
        let mut planes: Vec<_> = sets.iter_mut().map(|planes| std::mem::take(&mut planes[index])).collect();
        planes.par_iter_mut().flatten().for_each(|texel| {
            *texel = in_units(measure, texel.truncate(), high, options.loose.directx).extend(1.0);
        });
        let [black, white] = range(measure, &planes, high, thickest).map(Into::into);
        let is_srgb = matches!(measure, Measure::Colour | Measure::Emissive | Measure::MaterialId);
        for (plane, prefix) in planes.into_iter().zip(&prefixes) {
            let map = LooseMap::new(format!("{prefix}{}", measure.name()), side, plane, &options.loose);
            report.loose_maps.push(LooseMap { black, white, is_srgb, ..map });
        }
        if !report.maps.iter().any(|name| name == measure.name()) {
            report.maps.push(measure.name().to_owned());
        }
    }
    Ok(())
}

/// What starts the names of each set's maps: nothing if there is one set, and else its material's name, made
/// safe for a file and unlike the others.
fn prefixes(low: &Low, scene: &Scene) -> Vec<String> {
    if low.first_parts.len() <= 1 {
        return vec![String::new()];
    }
    let mut prefixes = Vec::<String>::new();
    for (set, &part) in low.first_parts.iter().enumerate() {
        let name = low.flat.parts[part as usize].material.map_or("", |index| &scene.materials[index].name);
        let safe = name.chars().take(40).map(|letter| if letter.is_alphanumeric() { letter } else { '-' });
        let mut prefix = safe.chain(['_']).collect::<String>();
        if name.is_empty() || prefixes.iter().any(|other| other.to_lowercase() == prefix.to_lowercase()) {
            prefix = format!("material_{set}_");
        }
        prefixes.push(prefix);
    }
    prefixes
}

fn in_units(measure: Measure, value: Vec3, high: &High, directx: bool) -> Vec3 {
    match measure {
        Measure::Normal if directx => value * Vec3::new(0.5, -0.5, 0.5) + 0.5,
        Measure::Normal | Measure::ObjectNormal => value * 0.5 + 0.5,
        Measure::Height | Measure::Thickness => value / high.source.scale.factor,
        Measure::Curvature => value * high.source.scale.factor,
        Measure::Position => high.to_world(value).as_vec3(),
        _ => value,
    }
}

/// What black and white stand for. All the sets share them, so that their maps agree.
fn range(measure: Measure, planes: &[Vec<Vec4>], high: &High, thickest: f32) -> [Vec3; 2] {
    let sizes = || planes.iter().flatten().map(|texel| texel.truncate().abs().max_element());
    let size = high.bounds.size() / high.source.scale.factor;
    let around_zero = |most: f32| [Vec3::splat(-most), Vec3::splat(most)];
    match measure {
        Measure::Emissive => [Vec3::ZERO, Vec3::splat(sizes().fold(1.0, f32::max))],
        Measure::Height => around_zero(sizes().fold(1e-4 * size, f32::max)),
        Measure::Curvature => {
            let mut sample: Vec<f32> = sizes().step_by(7).collect();
            let rank = (sample.len() as f32 * UNCLIPPED) as usize;
            around_zero(sample.select_nth_unstable_by(rank, f32::total_cmp).1.max(10.0 / size))
        }
        Measure::Thickness => [Vec3::ZERO, Vec3::splat(thickest / high.source.scale.factor)],
        Measure::Position => [high.bounds.min, high.bounds.max].map(|corner| high.to_world(corner).as_vec3()),
        _ => [Vec3::ZERO, Vec3::ONE],
    }
}
