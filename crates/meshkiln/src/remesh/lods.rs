//! Levels of detail, as files of their own or in one scene.

use std::path::Path;

use meshkiln_formats as formats;
use meshkiln_scene::{Animation, Channel, Node, Property, Scene};
use serde::Serialize;

use super::options::check_budget;
use crate::{Error, Files, RemeshOptions, RemeshReport, Runtime, Seconds, Written, remesh_lods};

const MOST_LEVELS: usize = 16;

/// What [`Files::remesh_lods`] did.
#[derive(Clone, Debug, Serialize)]
pub struct LodsReport {
    /// The first level.
    #[serde(flatten)]
    pub first: RemeshReport,
    /// The others.
    pub lods: Vec<RemeshReport>,
}

impl RemeshOptions {
    pub(crate) fn check_lods(&self, budgets: &[usize]) -> Result<(), Error> {
        budgets.iter().try_for_each(|&triangles| check_budget("lods", triangles))?;
        if !(1..=MOST_LEVELS).contains(&budgets.len()) || !budgets.is_sorted_by(|a, b| a > b) {
            return Err(Error::option(
                "lods",
                format!("must be up to {MOST_LEVELS} falling budgets, such as 20000,5000,1000"),
            ));
        }
        Error::first_failed([(
            "lods",
            !(self.has_target() || self.no_simplify),
            "cannot go with another target",
        )])
    }
}

/// The first of some results of [`remesh_lods`], with the others as its `MSFT_lod` levels.
pub fn with_lods(levels: impl IntoIterator<Item = Scene>) -> Scene {
    let mut levels = levels.into_iter();
    let mut all = levels.next().unwrap_or_default();
    // A level stands in for a node's children too, so each mesh needs a node that has none.
    let holders: Vec<usize> = (0..all.nodes.len()).filter(|&node| all.nodes[node].mesh.is_some()).collect();
    let leaves: Vec<usize> = holders.iter().map(|&node| leaf_for(&mut all, node)).collect();
    for mut level in levels {
        for texture in level.materials.iter_mut().flat_map(|material| material.textures_mut()) {
            let image = &level.images[texture.image];
            texture.image = all.images.iter().position(|known| known == image).unwrap_or(all.images.len());
            if texture.image == all.images.len() {
                all.images.push(image.clone());
            }
        }
        for primitive in level.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            primitive.material = primitive.material.map(|material| material + all.materials.len());
        }
        for (&holder, &leaf) in holders.iter().zip(&leaves) {
            let mesh = level.nodes.get(holder).and_then(|node| node.mesh).map(|mesh| mesh + all.meshes.len());
            let own = Node {
                mesh,
                skin: mesh.and(all.nodes[leaf].skin),
                lods: Vec::new(),
                ..all.nodes[leaf].clone()
            };
            let index = all.nodes.len();
            all.nodes
                .push(Node { name: format!("{}_lod{}", own.name, all.nodes[leaf].lods.len() + 1), ..own });
            all.nodes[leaf].lods.push(index);
            for Animation { channels, .. } in &mut all.animations {
                let applies = |channel: &&Channel| {
                    channel.node == leaf && (mesh.is_some() || channel.property != Property::MorphWeights)
                };
                let own =
                    channels.iter().filter(applies).map(|channel| Channel { node: index, ..channel.clone() });
                channels.extend(Vec::from_iter(own));
            }
        }
        all.meshes.append(&mut level.meshes);
        all.materials.append(&mut level.materials);
    }
    all
}

/// The node itself if it has no children, or else a new child that takes over its mesh.
fn leaf_for(scene: &mut Scene, node: usize) -> usize {
    let (leaf, own) = (scene.nodes.len(), &mut scene.nodes[node]);
    if own.children.is_empty() {
        return node;
    }
    own.children.push(leaf);
    let (instances, morph_weights) =
        (std::mem::take(&mut own.instances), std::mem::take(&mut own.morph_weights));
    let new = Node {
        name: own.name.clone() + "_mesh",
        mesh: own.mesh.take(),
        skin: own.skin.take(),
        instances,
        morph_weights,
        ..Node::default()
    };
    scene.nodes.push(new);
    let channels = scene.animations.iter_mut().flat_map(|animation| &mut animation.channels);
    channels
        .filter(|c| c.node == node && c.property == Property::MorphWeights)
        .for_each(|channel| channel.node = leaf);
    leaf
}

impl Files {
    /// [`remesh_lods`] on the model at `input`. The output holds all the levels if they are `together`, and else the
    /// first, with the others beside it as `name_lod1.glb` and so on.
    pub fn remesh_lods(
        &self,
        input: Option<&Path>,
        options: &RemeshOptions,
        budgets: &[usize],
        together: bool,
        runtime: &Runtime,
    ) -> Result<Written<LodsReport>, Error> {
        options.check_lods(budgets)?;
        if together
            && !matches!(
                formats::Format::of(&self.output),
                Some(formats::Format::Glb | formats::Format::Gltf)
            )
        {
            return Err(Error::option("msft-lod", "needs a .glb or .gltf output"));
        }
        self.remesh_with(input, options, runtime, |scene, write| {
            let (mut scenes, mut reports): (Vec<_>, Vec<_>) =
                remesh_lods(scene, options, budgets, runtime)?.into_iter().unzip();
            let mut seconds = Seconds::default();
            reports.iter().for_each(|report| seconds.extend(report.seconds.clone()));
            let apart = scenes.split_off(if together { scenes.len() } else { 1 });
            for (level, scene) in (1..).zip(apart) {
                let mut name = self.output.file_stem().unwrap_or_default().to_owned();
                name.push(format!("_lod{level}."));
                name.push(self.output.extension().unwrap_or_default());
                let path = self.output.with_file_name(name);
                if self.memory.keeps() {
                    self.memory.write(scene, level, &path, write)?;
                } else {
                    write.companions.push((path, scene));
                }
            }
            let result = if together { with_lods(scenes) } else { scenes.remove(0) };
            let first = reports.remove(0);
            Ok((result, seconds, first.paint.clone(), LodsReport { first, lods: reports }))
        })
    }
}
