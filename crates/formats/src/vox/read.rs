use std::fs;
use std::path::Path;

use dot_vox::Dict;
use glam::{DAffine3, DMat3, DVec3};
use meshkiln_scene::MAX_DEPTH;

use super::Voxels;
use super::chunks::{Contents, Node};
use super::materials::substances;
use crate::room::check_room;
use crate::synthesis::in_file;
use crate::{ReadError, ReadFault};

/// The most nodes that are visited, and voxels that are placed, when models are repeated.
const MOST_NODES: usize = 1 << 20;
const MOST_VOXELS: usize = 1 << 28;

const MOST_SIDE: f64 = 65_536.0;

fn load(path: &Path) -> Result<Contents, ReadFault> {
    Contents::parse(&fs::read(path)?)
}

/// The voxels of each model as the file stores it, however often the scene graph shows that.
pub fn stored_counts(path: &Path) -> Result<Vec<usize>, ReadError> {
    in_file(path, || Ok(load(path)?.models.iter().map(|model| model.voxels.len()).collect()))
}

/// Reads the models that are shown, in their first frame, into the box around them all.
pub fn read_vox(path: &Path) -> Result<Voxels, ReadError> {
    in_file(path, || {
        let file = load(path)?;
        let placed = placed_models(&file)?;
        let extent =
            |model: &dot_vox::Model| DVec3::from([model.size.x, model.size.y, model.size.z].map(f64::from));
        let corners = placed
            .iter()
            .flat_map(|(model, place)| [DVec3::ZERO, extent(model)].map(|it| place.transform_point3(it)));
        let (min, max) =
            corners.fold((DVec3::MAX, DVec3::MIN), |(min, max), corner| (min.min(corner), max.max(corner)));
        if placed.is_empty() || (max - min).min_element() < 1.0 {
            return Err(ReadFault::malformed("the file", "shows no model"));
        }
        let count: usize = placed.iter().map(|(model, _)| model.voxels.len()).sum();
        if (max - min).max_element() > MOST_SIDE || count > MOST_VOXELS {
            let what =
                format!("a scene past the limits of {MOST_SIDE} voxels a side and {MOST_VOXELS} in all");
            return Err(ReadFault::Unsupported { what, remedy: "save a part of it" });
        }
        // The list, a sorted copy, and as much again for the tree.
        check_room(3 * count * size_of::<([u32; 3], u32)>())?;
        let mut voxels = Vec::with_capacity(count);
        for (model, place) in &placed {
            for voxel in &model.voxels {
                let centre = DVec3::from([voxel.x, voxel.y, voxel.z].map(f64::from)) + 0.5;
                if centre.cmpgt(extent(model)).any() || usize::from(voxel.i) >= file.palette.len() {
                    return Err(ReadFault::malformed("a voxel", "is outside its model or its palette"));
                }
                voxels.push(((place.transform_point3(centre) - min).as_uvec3().to_array(), voxel.i.into()));
            }
        }
        let palette = file.palette.iter().map(|colour| [colour.r, colour.g, colour.b, colour.a]).collect();
        Ok(Voxels { size: (max - min).as_uvec3().to_array(), voxels, palette, materials: substances(&file) })
    })
}

fn placed_models(file: &Contents) -> Result<Vec<(&dot_vox::Model, DAffine3)>, ReadFault> {
    if file.nodes.is_empty() {
        return Ok(Vec::from_iter(file.models.first().map(|model| (model, DAffine3::IDENTITY))));
    }
    let broken = || ReadFault::malformed("the scene graph", "has a cycle, a missing part or a bad transform");
    let (mut placed, mut pending, mut visits) = (Vec::new(), vec![(0, DAffine3::IDENTITY, 0)], 0);
    while let Some((node, above, depth)) = pending.pop() {
        visits += 1;
        let is_within_limits = depth < MAX_DEPTH && visits + pending.len() < MOST_NODES;
        match file.nodes.get(&node).filter(|_| is_within_limits).ok_or_else(broken)? {
            Node::Transform { is_hidden, layer, .. } if *is_hidden || file.hidden_layers.contains(layer) => {}
            Node::Transform { child, frame, .. } => {
                pending.push((*child, above * transform(frame).ok_or_else(broken)?, depth + 1));
            }
            Node::Group(children) => {
                pending.extend(children.iter().rev().map(|&child| (child, above, depth + 1)))
            }
            Node::Shape { model } => {
                let model = file.models.get(*model as usize).ok_or_else(broken)?;
                let pivot =
                    DVec3::from([model.size.x, model.size.y, model.size.z].map(|side| f64::from(side / 2)));
                placed.push((model, above * DAffine3::from_translation(-pivot)));
            }
        }
    }
    Ok(placed)
}

fn transform(frame: &Dict) -> Option<DAffine3> {
    let code: usize = frame.get("_r").map_or(Some(4), |code| code.trim().parse().ok())?;
    let [first, second] = [code & 3, code >> 2 & 3];
    let columns = (first != second && first.max(second) < 3).then(|| [first, second, 3 - first - second])?;
    let [x, y, z] =
        [0, 1, 2].map(|row| DVec3::AXES[columns[row]] * if code >> (4 + row) & 1 == 0 { 1.0 } else { -1.0 });
    let mut steps = frame.get("_t").map_or("0 0 0", String::as_str).split_whitespace();
    let mut step = || steps.next()?.parse::<i32>().ok().map(f64::from);
    let offset = DVec3::new(step()?, step()?, step()?);
    Some(DAffine3::from_mat3_translation(DMat3::from_cols(x, y, z).transpose(), offset))
}
