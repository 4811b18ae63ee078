//! The size at which a mesh is to be judged, when it has several.

use std::borrow::Cow;

use glam::{DAffine3, DVec3, Vec3};

use crate::{Placement, Property, Scene};

/// A node rests in hiding if an animation gives it this many times its length along some axis.
const GROWTH: f64 = 30.0;

impl Placement {
    fn volume(&self) -> f64 {
        self.transform.matrix3.determinant().abs()
    }

    /// For each of `meshes`, the largest of `placements` that draws it, and their number. One that is scaled to
    /// nothing in all of them is taken at the scene's own scale.
    pub fn largest(placements: &[Self], meshes: usize) -> Vec<Option<(Self, u64)>> {
        let mut largest = vec![None::<(Self, u64)>; meshes];
        for placement in placements {
            let (best, copies) = largest[placement.mesh].get_or_insert((*placement, 0));
            *copies += 1;
            if placement.volume() > 1.01 * best.volume() {
                *best = *placement;
            }
        }
        for (placement, _) in largest.iter_mut().flatten().filter(|(it, _)| !it.volume().is_normal()) {
            placement.transform = DAffine3::from_translation(placement.transform.translation);
        }
        largest
    }
}

impl Scene {
    /// A [valid](Scene::validate) scene, with the nodes that rest shrunk until an animation shows them at the largest
    /// scale that it gives them.
    pub fn at_full_size(&self) -> Cow<'_, Self> {
        let (mut scene, volume) = (Cow::Borrowed(self), |scale: DVec3| scale.element_product().abs());
        let channels = self.animations.iter().flat_map(|animation| &animation.channels);
        for channel in channels.filter(|channel| channel.property == Property::Scale) {
            let scales = channel.keys().map(|key| Vec3::from_slice(key).as_dvec3());
            let (scale, mut trs) =
                (scales.max_by(|&a, &b| volume(a).total_cmp(&volume(b))), scene.nodes[channel.node].trs());
            let at_rest = self.nodes[channel.node].trs().scale.abs();
            let is_grown = |scale: DVec3| scale.abs().cmpgt(GROWTH * at_rest).any();
            if let Some(scale) = scale.filter(|&scale| is_grown(scale) && volume(scale) > volume(trs.scale)) {
                trs.scale = scale;
                scene.to_mut().nodes[channel.node].set_trs(trs);
            }
        }
        scene
    }
}
