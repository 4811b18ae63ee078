//! Brings sheets within a budget. Each connected piece of them is a card.
//!
//! Invariant: no card is left out while the budget has room for it, and only one that is over the whole budget by
//! itself is cut short.

use std::collections::HashMap;

use glam::Vec3;
use meshkiln_geometry::topology::{compact, number_distinct, position_key, weld};
use meshkiln_geometry::{mix_seed, pieces, vertex_normals};
use meshkiln_scene::Primitive;
use meshkiln_simplify::thin_out;
use rayon::prelude::*;

use super::sheets::Sheet;
use crate::normals::mesh_of;

/// A card of so few triangles is worn out once it has less than this share of its area.
const FEW: usize = 4;
const WORN: f32 = 0.7;
/// With this many times as many vertices as places, a sheet has a seam along nearly every edge.
const SHATTERED: usize = 2;
/// Likewise for the vertices that only normals part, which may make two of each but for the rim.
const FACETED: f32 = 1.5;
const MOST_LAYERS: usize = 8;

type Triangles = Vec<[u32; 3]>;

struct Card {
    /// Its last form that was not worn out.
    triangles: Triangles,
    area: f32,
    is_worn_out: bool,
}

/// One sheet's cards.
struct Deck {
    sheet: Sheet,
    cards: Vec<Card>,
    card_of_vertex: Vec<u32>,
    keeps_seams: bool,
    copies: usize,
}

fn area(positions: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
    let corners = triangles.iter().map(|triangle| triangle.map(|vertex| positions[vertex as usize]));
    corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// For each vertex, a number that those in the same place with the same UVs share; and the first with each number.
fn number_by_uvs(primitive: &Primitive) -> (Vec<u32>, Vec<u32>) {
    let key = |vertex: usize| {
        let uvs = primitive.uv_sets.iter().filter_map(|set| set.get(vertex));
        (
            position_key(primitive.positions[vertex]),
            Vec::from_iter(uvs.map(|uv| uv.to_array().map(f32::to_bits))),
        )
    };
    number_distinct((0..primitive.positions.len()).map(key))
}

impl Deck {
    fn new(mut sheet: Sheet, copies: usize) -> Self {
        let welded = weld(&mesh_of(&sheet.primitive));
        let (primitive, places) = (&mut sheet.primitive, welded.positions.len());
        let (numbers, firsts) = number_by_uvs(primitive);
        let keeps_seams = !primitive.uv_sets.is_empty() && firsts.len() < SHATTERED * places;
        if keeps_seams && primitive.positions.len() as f32 >= FACETED * firsts.len() as f32 {
            // Facets would hold every edge in place.
            let indices = primitive.indices.iter().map(|&vertex| numbers[vertex as usize]).collect();
            *primitive = primitive.select_vertices(&firsts, indices);
            sheet.points = firsts.iter().map(|&vertex| sheet.points[vertex as usize]).collect();
            primitive.normals = vertex_normals(&primitive.positions, primitive.indices.as_chunks().0);
            primitive.tangents = Vec::new();
        }
        let (mut cards, mut card_of_vertex) = (Vec::new(), vec![0; primitive.positions.len()]);
        for piece in pieces(&welded) {
            let own =
                piece.triangles.iter().map(|&triangle| primitive.indices.as_chunks().0[triangle as usize]);
            let triangles: Triangles = own.collect();
            triangles
                .as_flattened()
                .iter()
                .for_each(|&vertex| card_of_vertex[vertex as usize] = cards.len() as u32);
            cards.push(Card { triangles, area: piece.area as f32, is_worn_out: false });
        }
        Self { sheet, cards, card_of_vertex, keeps_seams, copies }
    }

    fn whole_cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(|card| !card.is_worn_out)
    }

    fn drawn(&self) -> usize {
        self.copies * self.whole_cards().map(|card| card.triangles.len()).sum::<usize>()
    }

    fn thin(&mut self, error: f32) {
        let indices =
            Vec::from_iter(self.whole_cards().flat_map(|card| card.triangles.as_flattened()).copied());
        let (positions, mut thinned) =
            (&self.sheet.primitive.positions, vec![Triangles::new(); self.cards.len()]);
        for &triangle in thin_out(positions, &indices, error, self.keeps_seams).as_chunks::<3>().0 {
            thinned[self.card_of_vertex[triangle[0] as usize] as usize].push(triangle);
        }
        for (card, triangles) in self.cards.iter_mut().zip(thinned).filter(|(card, _)| !card.is_worn_out) {
            card.is_worn_out = triangles.len() <= FEW && area(positions, &triangles) <= WORN * card.area;
            if !card.is_worn_out {
                card.triangles = triangles;
            }
        }
    }

    /// Thins it in one step, and then the cards that this wore out in smaller steps, which sum to less.
    fn thin_within(&mut self, error: f32) {
        self.thin(error);
        let worn_out = Vec::from_iter(self.cards.iter().map(|card| card.is_worn_out));
        self.cards.iter_mut().for_each(|card| card.is_worn_out ^= true);
        (1..=8).rev().for_each(|halvings| self.thin(error * 0.5f32.powi(halvings)));
        self.cards.iter_mut().zip(worn_out).for_each(|(card, is_worn_out)| card.is_worn_out = is_worn_out);
    }

    fn into_sheet(self, triangles: Triangles) -> Sheet {
        let mut sheet = part_of(&self.sheet, triangles);
        if sheet.primitive.indices.len() < self.sheet.primitive.indices.len() {
            mend_normals(&mut sheet.primitive);
        }
        sheet
    }
}

fn part_of(sheet: &Sheet, mut triangles: Triangles) -> Sheet {
    let vertices = compact(&mut triangles, sheet.points.len());
    let points = vertices.iter().map(|&vertex| sheet.points[vertex as usize]).collect();
    Sheet { primitive: sheet.primitive.select_vertices(&vertices, triangles.concat()), points, ..*sheet }
}

/// The sheet, and each repeat of its triangles, such as a back. Together, no edge of theirs could collapse.
fn layers(sheet: &Sheet) -> impl Iterator<Item = Sheet> {
    let places = number_distinct(sheet.primitive.positions.iter().copied().map(position_key)).0;
    let (mut seen, mut layers) = (HashMap::new(), vec![Triangles::new(); MOST_LAYERS]);
    for triangle in sheet.primitive.indices.as_chunks::<3>().0 {
        let mut corners = triangle.map(|vertex| places[vertex as usize]);
        corners.sort_unstable();
        let repeats = *seen.entry(corners).and_modify(|count| *count += 1).or_insert(0usize);
        layers[repeats.min(MOST_LAYERS - 1)].push(*triangle);
    }
    layers.into_iter().filter(|layer| !layer.is_empty()).map(|layer| part_of(sheet, layer))
}

/// The sheets, simplified to within `error` and then as far as it takes for at most `budget` triangles to be drawn;
/// and the number of cards that had to go.
pub fn reduced(
    sheets: &[Sheet],
    copies: impl Fn(usize) -> usize + Sync,
    budget: usize,
    error: f32,
) -> (Vec<Sheet>, usize) {
    if error == 0.0
        && sheets.iter().map(|sheet| copies(sheet.body) * sheet.primitive.triangle_count()).sum::<usize>()
            <= budget
    {
        return (sheets.to_vec(), 0);
    }
    let mut decks: Vec<Deck> = sheets
        .par_iter()
        .flat_map_iter(|sheet| layers(sheet).map(|layer| Deck::new(layer, copies(sheet.body))))
        .collect();
    if error > 0.0 {
        decks.par_iter_mut().for_each(|deck| deck.thin_within(error));
    }
    let mut step = error.max(1e-4);
    while step < 1.0 && decks.iter().map(Deck::drawn).sum::<usize>() > budget {
        decks.par_iter_mut().for_each(|deck| deck.thin(step));
        step *= 1.3;
    }

    // Cards of one size wear out in one step, so those that show most for their triangles take what is left.
    let cards =
        decks.iter().enumerate().flat_map(|(index, deck)| deck.cards.iter().map(move |card| (index, card)));
    let (mut cards, worth) = (Vec::from_iter(cards), |card: &Card| card.area / card.triangles.len() as f32);
    let scattered = |card: &Card| mix_seed(0, [card.triangles[0][0].into()]);
    // Among equals, those that go are spread over the model.
    cards.sort_by_cached_key(|(_, card)| (card.is_worn_out, !(worth(card).to_bits() >> 20), scattered(card)));
    let (mut kept, mut left, mut dropped) = (vec![Triangles::new(); decks.len()], budget, 0);
    for (index, Card { triangles, is_worn_out, .. }) in cards {
        let cost = decks[index].copies;
        let count =
            if triangles.len() * cost > budget && !is_worn_out { left / cost } else { triangles.len() };
        match left.checked_sub(count * cost).filter(|_| count > 0) {
            Some(rest) => {
                kept[index].extend(&triangles[..count]);
                left = rest;
            }
            None => dropped += 1,
        }
    }
    let decks = decks.into_iter().zip(kept).filter(|(_, triangles)| !triangles.is_empty());
    (decks.map(|(deck, triangles)| deck.into_sheet(triangles)).collect(), dropped)
}

/// Replaces the normals that no longer suit their triangles, as those of a pane's rim do once they span the pane.
fn mend_normals(primitive: &mut Primitive) {
    // Cards are often given normals that are not their own, to shade a crown as one body.
    if primitive.uv_sets.is_empty() {
        let pairs = primitive
            .normals
            .iter_mut()
            .zip(vertex_normals(&primitive.positions, primitive.indices.as_chunks().0));
        pairs.filter(|(normal, own)| own.dot(**normal) < 0.97).for_each(|(normal, own)| *normal = own);
    }
}
