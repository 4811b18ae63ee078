//! Pairs the parts of a high and a low model by name, so that neighbours do not bake onto each other.
//!
//! Each pair is then moved to a place of its own, out of the reach of the others' rays.

use std::collections::HashMap;

use glam::{UVec3, Vec3};
use meshkiln_scene::{FlatMesh, Scene};

use crate::Error;

const HIGH_WORDS: [&str; 5] = ["high", "hi", "hp", "highpoly", "hipoly"];
const LOW_WORDS: [&str; 5] = ["low", "lo", "lp", "lowpoly", "lopoly"];

/// Whether each part of the low model is baked only from the parts of the high one that share its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pairing {
    /// If all the parts of both are named as `x_high` and `x_low` are, and all have a partner.
    #[default]
    Auto,
    /// Always, and equal names pair too. The parts that are left over are baked together.
    Name,
    /// Never.
    None,
}

/// A drawn node's name, without the word for its side and what follows that.
struct Stem {
    node: usize,
    name: String,
    text: String,
    is_marked: bool,
}

/// The words of `name` before the last of `marks`, if there are any.
fn before_mark(name: &str, marks: &[&str]) -> Option<String> {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(['_', '-', '.', ' ']).collect();
    words.iter().rposition(|word| marks.contains(word)).filter(|&at| at > 0).map(|at| words[..at].join("_"))
}

/// A node that has no mark takes its mesh's, or else that of its nearest ancestor with one.
fn stems(scene: &Scene, marks: &[&str]) -> Result<Vec<Stem>, Error> {
    scene.validate()?;
    let parents = scene.parents()?;
    let stem = |node: usize| {
        let mesh = &scene.meshes[scene.nodes[node].mesh?];
        mesh.primitives.iter().find(|primitive| primitive.triangle_count() > 0)?;
        let above =
            std::iter::successors(parents[node], |&node| parents[node]).map(|node| &scene.nodes[node].name);
        let own = [&scene.nodes[node].name, &mesh.name];
        let marked = own.into_iter().chain(above).find_map(|name| before_mark(name, marks));
        let name = own.into_iter().find(|name| !name.is_empty()).cloned().unwrap_or_default();
        let (is_marked, text) =
            (marked.is_some(), marked.or_else(|| before_mark(&format!("{name}_{}", marks[0]), marks)));
        Some(Stem { node, name, text: text.unwrap_or_default(), is_marked })
    };
    Ok(scene.drawn_nodes().into_iter().filter_map(stem).collect())
}

/// For each node of the two models, the number of its pair from one, or zero if it is left over.
pub(super) struct Pairs {
    pub high: Vec<u32>,
    pub low: Vec<u32>,
    pub count: u32,
}

impl Pairs {
    /// `None` if all is baked together.
    pub fn find(high: &Scene, low: &Scene, pairing: Pairing) -> Result<Option<Self>, Error> {
        if pairing == Pairing::None {
            return Ok(None);
        }
        let highs = stems(high, &HIGH_WORDS).map_err(|error| error.in_file_of(high))?;
        let lows = stems(low, &LOW_WORDS).map_err(|error| error.in_file_of(low))?;
        let mut numbers: HashMap<&str, u32> = highs.iter().map(|stem| (&*stem.text, 0)).collect();
        let mut count = 0;
        for stem in lows.iter().filter(|stem| !stem.text.is_empty()) {
            if let Some(number @ 0) = numbers.get_mut(&*stem.text) {
                count += 1;
                *number = count;
            }
        }
        let number = |stem: &Stem| numbers.get(&*stem.text).copied().unwrap_or(0);
        if pairing == Pairing::Auto {
            if count < 2 || !highs.iter().chain(&lows).all(|stem| stem.is_marked && number(stem) > 0) {
                return Ok(None);
            }
        } else if let Some(Stem { name, .. }) = lows.iter().find(|stem| number(stem) == 0)
            && (count == 0 || highs.iter().all(|stem| number(stem) > 0))
        {
            let cause =
                format!("finds no high part for `{name}`; name the two like `bolt_high` and `bolt_low`");
            return Err(Error::option("pair", cause));
        }
        let by_node = |scene: &Scene, stems: &[Stem]| {
            let mut numbers = vec![0; scene.nodes.len()];
            stems.iter().for_each(|stem| numbers[stem.node] = number(stem));
            numbers
        };
        Ok(Some(Self { high: by_node(high, &highs), low: by_node(low, &lows), count }))
    }

    /// For each vertex of `flat`, whose nodes have these `numbers`, the way to its pair's place in a lattice.
    pub fn shifts(&self, flat: &FlatMesh, numbers: &[u32], spacing: f32) -> Vec<Vec3> {
        let side = ((self.count + 1) as f32).cbrt().ceil() as u32;
        let mut shifts = vec![Vec3::ZERO; flat.mesh.positions.len()];
        for part in &flat.parts {
            let number = numbers.get(part.node).copied().unwrap_or(0);
            let cell = UVec3::new(number % side, number / side % side, number / side / side);
            shifts[part.vertices.clone()].fill((cell.as_vec3() - (side / 2) as f32) * spacing);
        }
        shifts
    }
}
