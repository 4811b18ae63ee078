//! The source of the main job with its tree and its textures, which few options have a say in.

use std::sync::Arc;

use meshkiln_scene::Scene;
use meshkiln_trace::{PackedModel, Tracer};

use super::bodies::Bodies;
use crate::source::Source;
use crate::{Error, Paint, RemeshOptions};

pub struct Loaded<'a> {
    pub bodies: Arc<Bodies<'a>>,
    pub source: Source<'a>,
    pub tracer: Arc<Tracer>,
    /// Packed at once if alpha has a say in the geometry, and else once the geometry is done.
    pub model: Option<Arc<PackedModel>>,
}

impl<'a> Loaded<'a> {
    pub fn new(scene: &'a Scene, options: &RemeshOptions) -> Result<Self, Error> {
        let (bodies, flat) = Bodies::of(scene, options)?;
        let mut source = Source::of_flat(scene, flat);
        if options.paint.mode == Paint::None {
            source.keep_only_alpha();
        }
        let model = source.has_see_through().then(|| source.prepare()).transpose()?;
        let tracer = model.as_ref().map_or_else(|| source.tracer(), |model| model.tracer().clone());
        Ok(Self { bodies: Arc::new(bodies), source, tracer, model })
    }
}

/// The kinds of thing that the model has and its result will not.
pub fn left_out(
    scene: &Scene,
    options: &RemeshOptions,
    source: &Source,
    bodies: &Bodies,
) -> Vec<&'static str> {
    let any = |has: &dyn Fn(&meshkiln_scene::Material) -> bool| {
        source.flat.parts.iter().filter_map(|part| part.material).any(|index| has(&scene.materials[index]))
    };
    let loses_sheets = options.watertight || options.paint.mode != Paint::Texture;
    let kinds = [
        ("skins", !bodies.deforms && source.flat.parts.iter().any(|part| part.skin.is_some())),
        ("morph targets", !bodies.deforms && scene.meshes.iter().any(|mesh| mesh.morph_target_count() > 0)),
        ("animations", !bodies.deforms && !scene.animations.is_empty()),
        (
            "blending",
            loses_sheets && any(&|material| material.alpha_mode == meshkiln_scene::AlphaMode::Blend),
        ),
        ("lines and points", scene.count_drawn(|p| p.indices.len() - 3 * p.triangle_count()) > 0),
        (
            "the tint of volumes",
            loses_sheets && any(&|material| material.volume.attenuation_colour != glam::Vec3::ONE),
        ),
        ("iridescence", any(&|material| material.iridescence.strength > 0.0)),
        ("anisotropy", any(&|material| material.anisotropy.strength > 0.0)),
    ];
    kinds.into_iter().filter_map(|(kind, is_lost)| is_lost.then_some(kind)).collect()
}
