//! Fits the looks of a tree into 255 colours, by halving the group that varies most (after Heckbert 1982).

use meshkiln_voxel::{Substance, Tree};
use rustc_hash::FxHashMap;

const COLOURS: usize = 255;
/// How many steps of colour a whole change of roughness, metalness, glow or transmission counts as.
const FINISH_WEIGHTS: [f64; 4] = [30.0, 100.0, 1000.0, 300.0];

/// A material and a colour.
type Look = (u16, [u8; 3]);

struct Entry {
    look: Look,
    traits: [f64; 7],
    count: f64,
}

fn mean(group: &[Entry], axis: usize) -> f64 {
    group.iter().map(|it| it.traits[axis] * it.count).sum::<f64>()
        / group.iter().map(|it| it.count).sum::<f64>()
}

/// A group, with the trait that varies most in it and by how much.
fn rated(group: Vec<Entry>) -> (f64, usize, Vec<Entry>) {
    let spread = |axis: usize| {
        let mean = mean(&group, axis);
        (group.iter().map(|it| (it.traits[axis] - mean).powi(2) * it.count).sum::<f64>(), axis)
    };
    let (spread, axis) = (0..7).map(spread).fold((0.0, 0), |most, it| if it.0 > most.0 { it } else { most });
    (if group.len() > 1 { spread } else { -1.0 }, axis, group)
}

/// A palette, and the entry of each look. Up to 255 looks are kept exactly.
pub(super) fn fit(tree: &Tree) -> (Vec<Substance>, FxHashMap<Look, u32>) {
    let (substances, mut counts) = (&tree.header().palette, FxHashMap::<Look, f64>::default());
    for voxel in tree.cells_down_to(0).map(|(_, cell)| tree.voxel(cell)) {
        *counts.entry((voxel.material, voxel.colour)).or_default() += 1.0;
    }
    let entry = |(look, count): (Look, f64)| {
        let Substance { roughness, metalness, emission, transmission, .. } = substances[usize::from(look.0)];
        let finish = [roughness, metalness, emission.min(1.0), transmission].map(f64::from);
        let value = |axis: usize| match look.1.get(axis) {
            Some(&channel) => channel.into(),
            None => finish[axis - 3] * FINISH_WEIGHTS[axis - 3],
        };
        Entry { look, traits: std::array::from_fn(value), count }
    };
    let mut entries = Vec::from_iter(counts.into_iter().map(entry));
    entries.sort_by_key(|entry| entry.look);
    let mut groups = match entries.len() {
        ..=COLOURS => Vec::from_iter(entries.into_iter().map(|entry| rated(vec![entry]))),
        _ => vec![rated(entries)],
    };
    while let Some(widest) = (0..groups.len()).max_by(|&a, &b| groups[a].0.total_cmp(&groups[b].0))
        && groups[widest].0 > 1e-9
        && groups.len() < COLOURS
    {
        let (_, axis, mut group) = groups.swap_remove(widest);
        let middle = mean(&group, axis);
        group.sort_by(|a, b| a.traits[axis].total_cmp(&b.traits[axis]));
        let upper =
            group.split_off(group.partition_point(|it| it.traits[axis] < middle).clamp(1, group.len() - 1));
        groups.extend([group, upper].map(rated));
    }
    let substance = |(_, _, group): &(f64, usize, Vec<Entry>)| {
        let commonest =
            group.iter().fold(&group[0], |most, it| if it.count > most.count { it } else { most });
        let colour = [0, 1, 2].map(|axis| mean(group, axis).round() as u8);
        Substance { colour, ..substances[usize::from(commonest.look.0)] }
    };
    let indices =
        groups.iter().zip(0..).flat_map(|(group, index)| group.2.iter().map(move |it| (it.look, index)));
    (groups.iter().map(substance).collect(), indices.collect())
}
