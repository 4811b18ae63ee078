//! Bakes maps as floating-point planes: those of the source's shape, and the usual ones for files of their own.

use glam::{Vec2, Vec3, Vec4};
use meshkiln_geometry::Progress;
use meshkiln_kernels::{Gauges, Reading, Survey, SurveyTexel};
use rayon::prelude::*;

use crate::fill::fill;
use crate::tiles::Tiles;
use crate::{Error, Options, Source, Target, cage};

/// Texels that are read back at a time.
const BAND: usize = 1 << 17;

/// Something that can be measured at each texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Linear base colour.
    Colour,
    /// The unit normal in the target's tangent space, green up.
    Normal,
    /// Occlusion, roughness and metalness.
    Orm,
    /// Emitted radiance.
    Emissive,
    /// The unit normal in the model's space.
    ObjectNormal,
    /// How far the source is outside the target, along the ray.
    Height,
    /// Mean curvature: one over the radius on a sphere, and negative in a hollow.
    Curvature,
    /// How deep the source is under its surface.
    Thickness,
    /// Where the source's surface is.
    Position,
    /// A linear colour for each of the source's materials.
    MaterialId,
}

/// What to measure.
#[derive(Clone, Copy, Debug)]
pub struct SurveyOptions<'a> {
    /// One plane is made for each.
    pub measures: &'a [Measure],
    /// The most thickness that is looked for.
    pub thickest: f32,
    /// For each vertex of the target, how far it was moved with its part of the source; empty if none was.
    pub shifts: &'a [Vec3],
    /// The texture's side, and how the source is found.
    pub rays: Options<'a>,
}

impl Measure {
    /// Its name in reports and file names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Colour => "colour",
            Self::Normal => "normal",
            Self::Orm => "orm",
            Self::Emissive => "emissive",
            Self::ObjectNormal => "object_normal",
            Self::Height => "height",
            Self::Curvature => "curvature",
            Self::Thickness => "thickness",
            Self::Position => "position",
            Self::MaterialId => "material_id",
        }
    }

    fn of(self, reading: &Reading) -> Vec3 {
        match self {
            Self::Colour => reading.colour.truncate(),
            Self::Normal => reading.normal.truncate().normalize_or(Vec3::Z),
            Self::Orm => reading.orm.truncate(),
            Self::Emissive => reading.emissive.truncate(),
            Self::ObjectNormal => reading.object_normal.truncate().normalize_or(Vec3::Z),
            Self::Height => Vec3::splat(reading.normal.w),
            Self::Curvature => Vec3::splat(reading.emissive.w),
            Self::Thickness => Vec3::splat(reading.orm.w),
            Self::Position => reading.position.truncate(),
            Self::MaterialId => id_colour(reading.position.w as u32),
        }
    }
}

/// Red for the first, and for each later one a hue far from those before it, in three brightnesses.
fn id_colour(number: u32) -> Vec3 {
    let hue = (Vec3::new(0.0, 2.0, 1.0) / 3.0 + number as f32 * 0.381_966).fract();
    ((hue * 6.0 - 3.0).abs() - 1.0).clamp(Vec3::ZERO, Vec3::ONE) * [1.0, 0.5, 0.2][number as usize / 8 % 3]
}

/// A plane for each measure, in rows from the top and with one in w. Texels between charts are filled.
pub fn survey(
    source: &Source,
    target: &Target,
    options: &SurveyOptions,
    progress: &Progress,
) -> Result<Vec<Vec<Vec4>>, Error> {
    let (side, measures) = (options.rays.texture, options.measures);
    target.check_for_maps(side)?;
    let facets = cage::facets(source.model.tracer(), target, &options.rays, Some(side))?;
    let shift = |triangle: u32| {
        let vertex = target.mesh.triangles[triangle as usize][0] as usize;
        options.shifts.get(vertex).map_or(Vec4::ZERO, |shift| shift.extend(0.0))
    };
    let shifts: Vec<Vec4> = target.triangles().into_iter().map(shift).collect();
    let gauges = Gauges {
        thickest: if measures.contains(&Measure::Thickness) { options.thickest } else { 0.0 },
        curvature: measures.contains(&Measure::Curvature).into(),
        padding: Vec2::ZERO,
    };
    let (tiles, transfer) = (Tiles::new(target, side)?, source.transfer(&facets, 0));
    let kernel = SurveyTexel {
        transfer: &transfer,
        atlas: &tiles.atlas(),
        survey: &Survey { shifts: &shifts, gauges },
    };
    let (device, total) = (&source.device, side * side);
    let kept = [device.keep(&transfer.target)?, device.keep(kernel.atlas)?];

    let mut planes: Vec<Vec<Vec4>> = measures.iter().map(|_| Vec::with_capacity(total as usize)).collect();
    for start in (0..total).step_by(BAND) {
        progress.report("survey", start as f32 / total as f32)?;
        let ids = start..(start + BAND as u32).min(total);
        device.run(&kernel, ids, &[&source.resident, &kept[0], &kept[1]])?.read(|readings| {
            planes.par_iter_mut().zip(measures).for_each(|(plane, measure)| {
                let texel =
                    |at: &Reading| if at.colour.w > 0.0 { measure.of(at).extend(1.0) } else { Vec4::ZERO };
                plane.extend(readings.iter().map(texel));
            });
        })?;
    }
    planes.iter_mut().for_each(|plane| fill(plane, side as usize));
    Ok(planes)
}
