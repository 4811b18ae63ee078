//! Worlds: TOML files that place voxel files, models and equations.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, EulerRot, UVec3};
use meshkiln_scene::{Hull, VoxelObject};
use meshkiln_voxel::{Equation, Grid, Lattice, MAX_SIDE, Solid};
use rayon::prelude::*;
use serde::Deserialize;

use super::{World, read_world};
use crate::synthesis::{extension, in_file, read_text};
use crate::{ReadError, ReadFault, ReadOptions};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorldText {
    #[serde(default)]
    object: Vec<Object>,
    lattice: Option<LatticeText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Object {
    file: Option<String>,
    equation: Option<String>,
    resolution: Option<u32>,
    bounds: Option<[[f64; 3]; 2]>,
    #[serde(default)]
    translation: [f64; 3],
    /// Degrees about x, then y, then z.
    #[serde(default)]
    rotation: [f64; 3],
    scale: Option<Scale>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected one number, or a list of three")]
enum Scale {
    Even(f64),
    ByAxis([f64; 3]),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LatticeText {
    points: Option<[u32; 3]>,
    bounds: Option<[[f64; 3]; 2]>,
    moves: Vec<[f64; 3]>,
}

impl Object {
    fn transform(&self) -> Result<DAffine3, String> {
        let scale = match self.scale.as_ref().unwrap_or(&Scale::Even(1.0)) {
            Scale::Even(scale) => DVec3::splat(*scale),
            Scale::ByAxis(scales) => DVec3::from(*scales),
        };
        let [x, y, z] = self.rotation.map(f64::to_radians);
        let rotation = DQuat::from_euler(EulerRot::ZYX, z, y, x);
        let transform = DAffine3::from_scale_rotation_translation(scale, rotation, self.translation.into());
        let is_valid = transform.is_finite() && scale.element_product().is_normal();
        is_valid.then_some(transform).ok_or("needs finite numbers, and a `scale` that is not zero".to_owned())
    }

    fn solid(&self, equation: &str) -> Result<Solid, String> {
        let equation: Equation = equation.parse().map_err(|error| format!("has an equation that {error}"))?;
        let [min, max] = self.bounds.map_or(Solid::BOUNDS, |corners| corners.map(DVec3::from));
        let resolution = self.resolution.unwrap_or(Solid::LAZY_RESOLUTION);
        if !(min.cmplt(max).all() && (max - min).is_finite() && (1..=MAX_SIDE).contains(&resolution)) {
            return Err(format!("needs `bounds` from low to high, and a `resolution` from 1 to {MAX_SIDE}"));
        }
        Ok(Solid::new(Arc::new(equation), Grid::around([min, max], resolution)))
    }
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<World, ReadError> {
    in_file(path, || {
        let text = String::from_utf8_lossy(&read_text(path)?).into_owned();
        let text: WorldText = toml::from_str(&text)
            .map_err(|error| ReadFault::Mistake(error.to_string().trim_end().to_owned()))?;
        if text.object.is_empty() {
            return Err(ReadFault::Mistake(
                "places nothing; add `[[object]]` and `file = \"tree.svo\"`".to_owned(),
            ));
        }
        let (mut world, mut copies) = (World::default(), BTreeMap::<_, (Vec<usize>, Vec<_>)>::new());
        world.scene.source.files.push(path.to_owned());
        // The object that each of the scene's voxels is, which decides who wins where they overlap.
        let mut ranks = Vec::new();
        let mistake =
            |index: usize, cause: String| ReadFault::Mistake(format!("object {} {cause}", index + 1));
        for (index, object) in text.object.iter().enumerate() {
            let transform = object.transform().map_err(|cause| mistake(index, cause))?;
            match (&object.file, &object.equation) {
                (Some(file), None) if object.resolution.is_none() && object.bounds.is_none() => {
                    let file = path.with_file_name("").join(file.trim().replace('\\', "/"));
                    copies.entry(file).or_default().extend([(index, transform)]);
                }
                (None, Some(equation)) => {
                    let source = Arc::new(object.solid(equation).map_err(|cause| mistake(index, cause))?);
                    world.scene.voxels.push(VoxelObject { source, transform });
                    ranks.push(index);
                }
                _ => {
                    let cause = "needs either a `file`, or an `equation` with any `resolution` and `bounds`";
                    return Err(mistake(index, cause.to_owned()));
                }
            }
        }
        let mut copies = Vec::from_iter(copies);
        copies.sort_by_key(|(_, (indices, _))| indices[0]);
        let options = ReadOptions { pose: None, ..options.clone() };
        let parts = copies.par_iter().map(|(file, (indices, _))| match &*extension(file) {
            "toml" => {
                Err(mistake(indices[0], "is another world; list that one's objects instead".to_owned()))
            }
            _ => read_world(file, &options).map_err(|error| mistake(indices[0], format!("is {error}"))),
        });
        for (part, (_, (indices, transforms))) in Vec::from_par_iter(parts).into_iter().zip(&copies) {
            let part = part?.scene;
            ranks.extend(indices.iter().flat_map(|&index| vec![index; part.voxels.len()]));
            world.scene.add_copies(part, transforms);
        }
        let mut ranked = Vec::from_iter(ranks.into_iter().zip(std::mem::take(&mut world.scene.voxels)));
        ranked.sort_by_key(|(rank, _)| *rank);
        world.scene.voxels = ranked.into_iter().map(|(_, object)| object).collect();
        if let Some(LatticeText { points, bounds, moves }) = text.lattice {
            let points = points.map_or(UVec3::splat(2), UVec3::from);
            let bounds =
                bounds.map_or(Hull::bounds(&world.scene.hull()?), |corners| corners.map(DVec3::from));
            let cause = "the lattice needs `bounds` from low to high, at least 2 `points` along each axis, \
                and one of `moves` for each point";
            let lattice = Lattice::new(bounds, points, moves.into_iter().map(DVec3::from).collect());
            world.lattice = Some(lattice.ok_or(ReadFault::Mistake(cause.to_owned()))?);
        }
        Ok(world)
    })
}
