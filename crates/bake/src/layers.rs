//! Bakes clearcoat, sheen, specular and transmission, and adds only the extensions that the texels need.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_geometry::Progress;
use meshkiln_kernels::{self as kernels, DIELECTRIC_SPECULAR, Facet, LAYERED, LAYERS, SRGB, dielectric_f0};
use meshkiln_scene::{Image, ImageData, Texture};

use crate::shrink::finished;
use crate::texels::{self, Plane, Texels};
use crate::tiles::Tiles;
use crate::{Baked, Error, Options, Source, Target};

/// Out of 255, a strength that is as good as none.
const FAINT: u8 = 2;

pub fn add_layers(
    baked: &mut Baked,
    source: &Source,
    target: &Target,
    facets: &[Facet],
    options: &Options,
    progress: &Progress,
) -> Result<(), Error> {
    let materials = source.model.surfaces().materials;
    let layered = || materials.iter().filter(|material| material.flags & LAYERED != 0);
    let is_smooth_veil = |material: &kernels::Material| {
        material.flags & kernels::ALPHA_BLEND != 0 && material.surface.y < kernels::VARNISH
    };
    if layered().next().is_none() && !materials.iter().any(is_smooth_veil) {
        return Ok(());
    }
    let reflectance = |material: &kernels::Material| {
        material.layers[kernels::SPECULAR_COLOUR].truncate().max_element() * dielectric_f0(material.medium.w)
            / DIELECTRIC_SPECULAR
    };
    let usual = |strength: usize, roughness: usize| {
        layered()
            .find(|material| material.layers[strength].truncate() != Vec3::ZERO)
            .map_or(0.0, |material| material.layers[roughness].w)
    };
    let (brightest, mut transfer) =
        (layered().map(reflectance).fold(1.0, f32::max), source.transfer(facets, LAYERS));
    transfer.encoding.emissive_scale = brightest.recip();
    transfer.encoding.usual_roughness = Vec2::new(
        usual(kernels::COAT, kernels::COAT_ROUGHNESS),
        usual(kernels::SHEEN_COLOUR, kernels::SHEEN_ROUGHNESS),
    );
    // Without textures, these maps only say where one material ends.
    let is_textured = layered().any(|material| material.layer_textures.iter().any(|slot| slot.levels > 0));
    let side = if is_textured || options.texture < 1024 { options.texture } else { options.texture / 2 };
    let Texels { planes: [sheen, coat, others, specular], .. } =
        texels::bake(source, &transfer, &Tiles::new(target, side)?.atlas(), true, false, progress)?;

    let Baked { material, images, .. } = baked;
    let mut keep = |image: Image| {
        images.push(image);
        Some(Texture { image: images.len() - 1, ..Texture::default() })
    };
    let whole = |name: &str, plane: &Plane| finished(name, plane.rgba.clone(), side, options.may_shrink);
    // glTF wants some of the numbers in red, and some in alpha.
    let one = |name: &str, plane: &Plane, channel: usize, is_alpha: bool| {
        let grey = plane.rgba.iter().map(|texel| [texel[channel], texel[channel], texel[channel], texel[3]]);
        let mut image = finished(name, grey.collect(), side, options.may_shrink);
        if let (ImageData::Pixels(pixels), true) = (&mut image.data, is_alpha) {
            Arc::make_mut(pixels).rgba.iter_mut().for_each(|texel| *texel = [255, 255, 255, texel[0]]);
        }
        image
    };
    let (coat_mean, others_mean) = (coat.mean(0), others.mean(0));
    let factor =
        |texture: Option<Texture>, mean: Vec4, channel: usize| texture.map_or(mean[channel], |_| 1.0);

    if coat.range[1][0] > FAINT {
        let texture =
            (coat.varies_in(0) || coat.varies_in(1)).then(|| keep(whole("clearcoat", &coat))).flatten();
        let own = &mut material.clearcoat;
        (own.texture, own.roughness_texture) =
            (texture.filter(|_| coat.varies_in(0)), texture.filter(|_| coat.varies_in(1)));
        (own.strength, own.roughness) =
            (factor(own.texture, coat_mean, 0), factor(own.roughness_texture, coat_mean, 1));
        // The coat has to follow the source's shape too, and not the result's.
        own.normal_texture = material.normal_texture;
    }
    if coat.range[1][2] > FAINT {
        let texture = coat.varies_in(2).then(|| keep(one("transmission", &coat, 2, false))).flatten();
        (material.transmission.texture, material.transmission.strength) =
            (texture, factor(texture, coat_mean, 2));
    }
    if sheen.range[1].into_iter().take(3).any(|byte| byte > FAINT) {
        let own = &mut material.sheen;
        own.colour_texture = sheen.varies().then(|| keep(whole("sheen", &sheen))).flatten();
        own.colour = own.colour_texture.map_or_else(|| sheen.mean(SRGB).truncate(), |_| Vec3::ONE);
        own.roughness_texture =
            others.varies_in(0).then(|| keep(one("sheen_roughness", &others, 0, true))).flatten();
        own.roughness = factor(own.roughness_texture, others_mean, 0);
    }
    if others.range[0][1] < 255 - FAINT {
        let texture = others.varies_in(1).then(|| keep(one("specular", &others, 1, true))).flatten();
        (material.specular.texture, material.specular.strength) = (texture, factor(texture, others_mean, 1));
    }
    let tint = specular.mean(SRGB).truncate() * brightest;
    if specular.varies() {
        (material.specular.colour_texture, material.specular.colour) =
            (keep(whole("specular_colour", &specular)), Vec3::splat(brightest));
    } else if !tint.abs_diff_eq(Vec3::ONE, 0.02) {
        material.specular.colour = tint;
    }
    Ok(())
}
