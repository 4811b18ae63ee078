//! Whether a result is valid, by the definitions alone.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use meshkiln::geometry::{Cells, positions};

use crate::support::Picture;

/// A quarter turn anticlockwise in a picture, or about z.
fn turned<T: Copy>(cells: &Cells<T>) -> Cells<T> {
    let [width, length, height] = cells.size;
    Cells::from_fn([length, width, height], |[x, y, z]| cells[[width - 1 - y, x, z]])
}

fn mirrored<T: Copy>(cells: &Cells<T>) -> Cells<T> {
    Cells::from_fn(cells.size, |[x, y, z]| cells[[cells.size[0] - 1 - x, y, z]])
}

/// The eight positions: for each number of turns, plain and then mirrored.
fn positions_of<T: Copy>(cells: &Cells<T>) -> Vec<Cells<T>> {
    let turns = std::iter::successors(Some(cells.clone()), |cells| Some(turned(cells)));
    turns.take(4).flat_map(|cells| [cells.clone(), mirrored(&cells)]).collect()
}

fn part<T: Copy>(cells: &Cells<T>, start: [usize; 3], size: [usize; 3]) -> Cells<T> {
    Cells::from_fn(size, |at| *cells.wrapped([0, 1, 2].map(|axis| start[axis] + at[axis])))
}

/// The windows of this size in their first `symmetry` positions.
pub fn windows<T: Copy + Hash + Eq>(
    cells: &Cells<T>,
    size: [usize; 3],
    symmetry: usize,
    wraps: bool,
) -> HashSet<Vec<T>> {
    let starts =
        [0, 1, 2].map(|axis| 0..cells.size[axis] + 1 - if wraps && axis < 2 { 1 } else { size[axis] });
    let variants = |window| if symmetry == 1 { vec![window] } else { positions_of(&window) };
    let all =
        positions(starts).flat_map(|start| variants(part(cells, start, size)).into_iter().take(symmetry));
    all.map(|window| window.values).collect()
}

pub fn model(text: &str) -> Cells<u32> {
    let grid = text.splitn(4, '\n').last().unwrap().split("<Objects>").next().unwrap();
    let numbers = Vec::from_iter(grid.split_whitespace().map(|number| number.parse::<u32>().unwrap()));
    let size = [0, 1, 2].map(|axis| numbers[axis] as usize);
    Cells::from_fn(size, |[x, y, z]| numbers[3 + (z * size[0] + x) * size[1] + y])
}

pub fn has_only_pairs_of<T: Copy + Hash + Eq>(result: &Cells<T>, example: &Cells<T>, wraps: bool) -> bool {
    let pairs = [[2, 1, 1], [1, 2, 1], [1, 1, 2]];
    pairs.into_iter().all(|size| windows(result, size, 1, wraps).is_subset(&windows(example, size, 1, false)))
}

/// A little drawing that turns and mirrors as a tile of this class does, marked with the tile's number.
fn glyph(class: &str, tile: usize, variant: usize) -> Cells<(usize, u8)> {
    let rows = match class {
        "X" => ".........",
        "I" => ".#..#..#.",
        "\\" => "#...#...#",
        "T" => "...###.#.",
        "L" => ".#..##...",
        _ => "##.......",
    };
    let glyph = Cells { size: [3, 3, 1], values: rows.bytes().map(|symbol| (tile, symbol)).collect() };
    variant_of(&glyph, variant)
}

/// Variant `k` is `k` turns, and from 4 on a mirror after them.
fn variant_of<T: Copy>(cells: &Cells<T>, variant: usize) -> Cells<T> {
    positions_of(cells).swap_remove(2 * (variant % 4) + variant / 4)
}

/// Whether `result` is tiles that the set allows side by side. `image` loads a tile's picture by its name.
///
/// Each rule is drawn in glyphs and that drawing is turned and mirrored, so no table of variants is needed.
pub fn obeys_tileset(
    result: &Picture,
    xml: &str,
    wraps: bool,
    image: impl Fn(&str) -> Option<Picture>,
) -> bool {
    let document = roxmltree::Document::parse(xml).unwrap();
    let all = |tag| document.descendants().filter(move |node| node.has_tag_name(tag));
    let tiles = Vec::from_iter(
        all("tile").filter_map(|tile| Some((tile.attribute("name")?, tile.attribute("symmetry")?))),
    );
    let (mut pictures, mut looks, mut side) = (HashMap::new(), HashMap::new(), 0);
    for (tile, &(name, class)) in tiles.iter().enumerate() {
        for variant in 0..8 {
            let own = image(&format!("{name} {variant}"));
            let Some(picture) = own.or_else(|| Some(variant_of(&image(name)?, variant))) else {
                continue;
            };
            side = picture.size[0];
            let count = looks.len();
            pictures
                .entry(glyph(class, tile, variant).values)
                .or_insert_with(|| *looks.entry(picture.values).or_insert(count));
        }
    }
    let mut allowed = HashSet::new();
    for rule in all("neighbor") {
        let [left, right] = ["left", "right"].map(|end| {
            let (name, variant) =
                rule.attribute(end).map(|text| text.split_once(' ').unwrap_or((text, "0"))).unwrap();
            let tile = tiles.iter().position(|tile| tile.0 == name).unwrap();
            glyph(tiles[tile].1, tile, variant.parse().unwrap())
        });
        for drawing in
            positions_of(&Cells::from_fn([6, 3, 1], |[x, y, _]| [&left, &right][x / 3][[x % 3, y, 0]]))
        {
            let [width, length, _] = drawing.size;
            let pair = [[0; 3], [width - 3, length - 3, 0]]
                .map(|start| pictures[&part(&drawing, start, [3, 3, 1]).values]);
            allowed.insert(([width / 3, length / 3, 1], pair.to_vec()));
        }
    }
    let grid = Cells::from_fn([result.size[0] / side, result.size[1] / side, 1], |[x, y, _]| {
        looks[&part(result, [x * side, y * side, 0], [side, side, 1]).values]
    });
    let pairs = [[2, 1, 1], [1, 2, 1]];
    pairs
        .into_iter()
        .all(|size| windows(&grid, size, 1, wraps).into_iter().all(|pair| allowed.contains(&(size, pair))))
}
