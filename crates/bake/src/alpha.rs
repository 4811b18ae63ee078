//! Bakes how much of what lies behind it the source hides.

use std::sync::Arc;

use meshkiln_geometry::Progress;
use meshkiln_kernels::{Atlas, Facet, LAYERS};
use meshkiln_scene::{Image, ImageData, Pixels, Texture};

use crate::fill::fill;
use crate::texels::{self, Texels};
use crate::{Baked, Error, Source};

/// Puts that into the alpha of the base colour, whose map, if there is one, is as large as the atlas.
pub fn add_alpha(
    baked: &mut Baked,
    source: &Source,
    facets: &[Facet],
    atlas: &Atlas,
    progress: &Progress,
) -> Result<(), Error> {
    let Texels { side, planes: [_, _, mut others, _], .. } =
        texels::bake(source, &source.transfer(facets, LAYERS), atlas, false, true, progress)?;
    let Baked { material, images, .. } = baked;
    if !others.varies_in(2) {
        material.base_colour.w = others.mean(0).z;
        return Ok(());
    }
    let texture = material.base_colour_texture.get_or_insert_with(|| {
        let white = Pixels { width: side, height: side, rgba: vec![[255; 4]; others.rgba.len()] };
        images.push(Image { name: "colour".to_owned(), data: ImageData::Pixels(Arc::new(white)) });
        Texture { image: images.len() - 1, ..Texture::default() }
    });
    fill(&mut others.rgba, side as usize);
    if let ImageData::Pixels(colours) = &mut images[texture.image].data {
        Arc::make_mut(colours)
            .rgba
            .iter_mut()
            .zip(others.rgba)
            .for_each(|(colour, other)| colour[3] = other[2]);
    }
    Ok(())
}
