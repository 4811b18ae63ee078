//! A tileset as rules and images.

use std::collections::HashMap;
use std::path::PathBuf;

use meshkiln_formats::synthesis::{Dialect, Neighbours, Tile, TileRef, Tileset, read_pixels};
use meshkiln_scene::Pixels;
use meshkiln_synth::{
    self as synth, Label, MAX_LABELS, Rules, Symmetry, Variant, turned_rules, variant_source,
};

use super::failure::some_of;
use super::look::Look;
use super::{Example, Failure};
use crate::Error;

fn symmetry(tile: &Tile) -> Symmetry {
    match tile.symmetry {
        'I' => Symmetry::I,
        '\\' => Symmetry::Diagonal,
        'T' => Symmetry::T,
        'L' => Symmetry::L,
        'F' => Symmetry::F,
        _ => Symmetry::X,
    }
}

/// From a file's number for a variant to ours, or back: Merrell swaps 5 and 7.
fn renumbered(dialect: Dialect, number: usize) -> usize {
    if dialect == Dialect::Merrell && matches!(number, 5 | 7) { 12 - number } else { number }
}

impl Example {
    /// A tileset, or a subset of it, with its images read. Values are named `TILE k`.
    pub fn of_tileset(set: &Tileset, subset: Option<&str>) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let tiles = chosen_tiles(set, subset, &mut warnings)?;
        let (mut names, mut weights, mut firsts) = (Vec::new(), Vec::new(), HashMap::new());
        for tile in &tiles {
            let first = Variant { tile: names.len(), symmetry: symmetry(tile), number: 0 };
            if firsts.insert(&tile.name, first).is_some() {
                return Err(Failure::unsuitable(format!("two tiles are called `{}`; rename one", tile.name)));
            }
            names.extend((0..first.symmetry.variants()).map(|number| format!("{} {number}", tile.name)));
            weights.resize(names.len(), tile.weight);
        }
        if names.len() > MAX_LABELS {
            return Err(synth::Error::TooManyLabels.into());
        }
        let mut axes = [Vec::new(), Vec::new()];
        for Neighbours { pair, is_vertical, turns } in &set.neighbours {
            let mut variant = |(name, number): &TileRef| {
                let first = firsts.get(name);
                let variant = first.and_then(|&first| variant_of(set.dialect, first, *number));
                if variant.is_none() && (first.is_some() || set.tiles.iter().all(|tile| tile.name != *name)) {
                    let what = if first.is_some() {
                        format!("variant {number} of `{name}`")
                    } else {
                        format!("the tile `{name}`")
                    };
                    let warning = format!("rules name {what}, which does not exist, and are left out");
                    warnings.extend(Some(warning).filter(|warning| !warnings.contains(warning)));
                }
                variant
            };
            let [Some(first), Some(second)] = pair.each_ref().map(&mut variant) else { continue };
            let label = |variant: Variant| (variant.tile + renumbered(set.dialect, variant.number)) as Label;
            if *turns {
                turned_rules([first, second]).for_each(|(axis, pair)| axes[axis].push(pair.map(label)));
            } else {
                axes[usize::from(*is_vertical)].push([first, second].map(label));
            }
        }
        let (mut images, mut files) = (Vec::new(), Vec::new());
        for tile in &tiles {
            add_images(set, tile, &mut images, &mut files)?;
        }
        Ok(Self {
            files,
            warnings,
            ..Self::new(Rules::of_pairs(weights, &axes)?, names, Look::Tiles(images), None)
        })
    }
}

/// Gumin's rules may name any of the eight positions of any tile, and Merrell's only a variant.
fn variant_of(dialect: Dialect, first: Variant, number: usize) -> Option<Variant> {
    let count = if dialect == Dialect::Gumin { 8 } else { first.symmetry.variants() };
    let turned = first.turned(renumbered(dialect, number) % 4);
    (number < count).then(|| if number < 4 { turned } else { turned.mirrored() })
}

fn chosen_tiles<'a>(
    set: &'a Tileset,
    subset: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<Vec<&'a Tile>, Error> {
    let mut tiles = Vec::from_iter(&set.tiles);
    if let Some(subset) = subset {
        let Some((_, names)) = set.subsets.iter().find(|(name, _)| name.eq_ignore_ascii_case(subset.trim()))
        else {
            let known = some_of(set.subsets.iter().map(|(name, _)| name.clone()));
            return Err(Failure::unsuitable(format!("there is no subset `{subset}`; it has {known}")));
        };
        let missing = names.iter().filter(|&name| tiles.iter().all(|tile| tile.name != *name));
        warnings
            .extend(missing.map(|name| format!("the subset names the tile `{name}`, which does not exist")));
        tiles.retain(|tile| names.contains(&tile.name));
    }
    if tiles.is_empty() {
        Err(Failure::unsuitable("there are no tiles; list some in <tiles>"))
    } else {
        Ok(tiles)
    }
}

/// Adds the image of each of a tile's variants: its own if it has one, or else the first, turned.
fn add_images(
    set: &Tileset,
    tile: &Tile,
    images: &mut Vec<Pixels>,
    files: &mut Vec<PathBuf>,
) -> Result<(), Error> {
    let (first, name) = (images.len(), &tile.name);
    for number in 0..symmetry(tile).variants() {
        let (plain, own) = (set.image(name, None), set.image(name, Some(number)));
        let file = match (set.dialect, number) {
            (Dialect::Gumin, _) if set.unique => own,
            (_, 0) => plain.or(own),
            (Dialect::Gumin, _) => None,
            (Dialect::Merrell, _) => own,
        };
        let image = match (file, images.get(first)) {
            (Some(file), _) => read_pixels(file)?,
            (None, Some(image))
                if image.width == image.height && !(set.unique && set.dialect == Dialect::Gumin) =>
            {
                let (side, number) = (image.width as usize, renumbered(set.dialect, number));
                let source =
                    |at: usize| variant_source(side, number % 4, number >= 4, [at % side, at / side]);
                Pixels {
                    rgba: (0..side * side).map(source).map(|[x, y]| image.rgba[y * side + x]).collect(),
                    ..*image
                }
            }
            (None, _) => {
                let stem = if number == 0 && !set.unique { name.clone() } else { format!("{name} {number}") };
                return Err(Failure::unsuitable(format!(
                    "`{stem}.png` is not in {}; put it there",
                    set.folder.display()
                )));
            }
        };
        if images.first().is_some_and(|first| (first.width, first.height) != (image.width, image.height)) {
            return Err(Failure::unsuitable(format!(
                "the image of `{name}` is not the size of the others; resize it"
            )));
        }
        files.extend(file.cloned());
        images.push(image);
    }
    Ok(())
}
