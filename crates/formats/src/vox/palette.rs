//! Fits the looks of a tree into 255 colours.

use meshkiln_geometry::{Weighted, clusters};
use meshkiln_voxel::{Substance, Tree};
use rustc_hash::FxHashMap;

const COLOURS: usize = 255;
/// How many steps of colour a whole change of roughness, metalness, glow or transmission counts as.
const FINISH_WEIGHTS: [f64; 4] = [30.0, 100.0, 1000.0, 300.0];

/// A material and a colour.
type Look = (u16, [u8; 3]);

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
        Weighted { item: look, traits: std::array::from_fn(value), count }
    };
    let mut entries = Vec::from_iter(counts.into_iter().map(entry));
    entries.sort_by_key(|entry| entry.item);
    let groups = clusters(entries, COLOURS);
    let substance = |group: &Vec<Weighted<Look, 7>>| {
        let commonest =
            group.iter().fold(&group[0], |most, it| if it.count > most.count { it } else { most });
        let colour = [0, 1, 2].map(|axis| Weighted::mean(group, axis).round() as u8);
        Substance { colour, ..substances[usize::from(commonest.item.0)] }
    };
    let indices =
        groups.iter().zip(0..).flat_map(|(group, index)| group.iter().map(move |it| (it.item, index)));
    (groups.iter().map(substance).collect(), indices.collect())
}
