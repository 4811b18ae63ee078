use std::io::Write;
use std::sync::Arc;

use meshkiln_scene::{AlphaMode, Image, ImageData, Pixels, Scene, TextureRole};
use rayon::prelude::*;

use super::{jpeg, ktx2, png};
use crate::output::Output;
use crate::{ImageError, ImageFormat, TextureFormat, WriteFault, decode_image, image_header};

const MOST_WEBP_SIDE: u32 = 16_383;

/// An image as it will be written.
pub(crate) struct ImageFile {
    pub format: ImageFormat,
    pub bytes: Arc<[u8]>,
}

impl ImageFile {
    /// Writes it beside a model, and returns its name, which owes nothing to the names in the model.
    pub fn write_beside(&self, output: &mut Output, index: usize) -> Result<String, WriteFault> {
        output.beside(&format!("_{index}.{}", self.format.extension()), |out| out.write_all(&self.bytes))
    }
}

/// What the user wants of the textures, and what the model's format allows.
#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    pub wanted: TextureFormat,
    /// Whether WebP and KTX2 may be written.
    pub for_gltf: bool,
}

/// What the materials ask of an image.
#[derive(Clone, Copy)]
pub(crate) struct ImageUse {
    /// The most demanding of its roles.
    pub role: TextureRole,
    pub reads_alpha: bool,
    /// Whether single texels show, as in pixel art, so that no loss is tolerable.
    pub shows_texels: bool,
}

impl Default for ImageUse {
    fn default() -> Self {
        Self { role: TextureRole::Colour, reads_alpha: true, shows_texels: false }
    }
}

/// The scene's images, encoded side by side.
pub(crate) fn encode_images(scene: &Scene, encoding: Encoding) -> Result<Vec<ImageFile>, ImageError> {
    let mut uses = vec![ImageUse { reads_alpha: false, ..ImageUse::default() }; scene.images.len()];
    for material in &scene.materials {
        for (role, texture) in material.textures_by_role() {
            let usage = &mut uses[texture.image];
            usage.role = usage.role.max(role);
            usage.shows_texels |= texture.sampler.nearest;
        }
        let older = material.specular_glossiness.as_ref();
        let colours = [material.base_colour_texture, older.and_then(|older| older.diffuse_texture)];
        let colours = colours.into_iter().filter(|_| material.alpha_mode != AlphaMode::Opaque);
        let glossiness = older.and_then(|older| older.specular_glossiness_texture);
        let others = [material.specular.texture, material.sheen.roughness_texture, glossiness];
        colours.chain(others).flatten().for_each(|texture| uses[texture.image].reads_alpha = true);
    }
    let jobs = scene.images.par_iter().zip(uses).with_max_len(1);
    jobs.map(|(image, usage)| encode_image(image, usage, encoding)).collect::<Vec<_>>().into_iter().collect()
}

pub(crate) fn encode_image(
    image: &Image,
    usage: ImageUse,
    encoding: Encoding,
) -> Result<ImageFile, ImageError> {
    let is_allowed = |format| match format {
        ImageFormat::Png | ImageFormat::Jpeg => true,
        ImageFormat::WebP | ImageFormat::Ktx2 => encoding.for_gltf,
        ImageFormat::Tga | ImageFormat::Bmp => false,
    };
    let original = match (&image.data, image_header(image)?.format) {
        (ImageData::Encoded(bytes), Some(format)) if is_allowed(format) => {
            Some(ImageFile { format, bytes: bytes.clone() })
        }
        _ => None,
    };
    let had = original.as_ref().map(|original| original.format);
    let mut format = match encoding.wanted {
        TextureFormat::Keep | TextureFormat::Light => had.unwrap_or(ImageFormat::Png),
        TextureFormat::Png => ImageFormat::Png,
        TextureFormat::Jpeg => ImageFormat::Jpeg,
        TextureFormat::Ktx2 => ImageFormat::Ktx2,
        // Whoever made a KTX2 texture wants it so on the GPU.
        TextureFormat::Smallest if had == Some(ImageFormat::Ktx2) => ImageFormat::Ktx2,
        TextureFormat::WebP | TextureFormat::Smallest => ImageFormat::WebP,
    };
    let original = match original {
        Some(original) if original.format == format => return Ok(original),
        other => other,
    };

    let pixels = decode_image(image)?;
    if format == ImageFormat::WebP && pixels.width.max(pixels.height) > MOST_WEBP_SIDE {
        if encoding.wanted == TextureFormat::WebP {
            let cause = format!("WebP holds at most {MOST_WEBP_SIDE} pixels a side");
            return Err(ImageError::Unencodable { name: image.name.clone(), cause });
        }
        format = ImageFormat::Png;
    }
    let with_alpha = (usage.reads_alpha || format == ImageFormat::Png) && pixels.has_transparency();
    if format == ImageFormat::Jpeg && with_alpha {
        format = ImageFormat::Png;
    }
    let may_lose =
        encoding.wanted == TextureFormat::Light && matches!(image.data, ImageData::Pixels(_)) && !with_alpha;
    let lighter = may_lose.then(|| light_quality(&pixels, usage)).flatten();
    format = lighter.map_or(format, |_| ImageFormat::Jpeg);
    let bytes = match format {
        ImageFormat::Jpeg => jpeg::encode(&pixels, lighter.unwrap_or(quality(usage))),
        ImageFormat::WebP => webp(&pixels, usage, with_alpha),
        ImageFormat::Ktx2 => ktx2::encode(&pixels, usage.role, with_alpha),
        _ => png::encode(&pixels, with_alpha),
    };
    let bytes = bytes.map_err(|cause| ImageError::Unencodable { name: image.name.clone(), cause })?;
    let is_better = |original: &ImageFile| {
        original.format == format
            || (encoding.wanted == TextureFormat::Smallest && original.bytes.len() <= bytes.len())
    };
    Ok(original.filter(is_better).unwrap_or_else(|| ImageFile { format, bytes: bytes.into() }))
}

/// Errors in normals and roughness are magnified by highlights, so those get more bits than colour.
fn quality(usage: ImageUse) -> u8 {
    if usage.role == TextureRole::Colour { 90 } else { 95 }
}

fn without_alpha(pixels: &Pixels) -> Vec<u8> {
    pixels.rgba.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect()
}

/// The JPEG quality for a map that is too heavy as a PNG, judged from a sample of its rows.
fn light_quality(pixels: &Pixels, usage: ImageUse) -> Option<u8> {
    // The eye finds the smallest shifts in colour, which JPEG makes at any quality.
    let bits_a_texel = if usage.role == TextureRole::Colour { 8 } else { 3 };
    const BLOCK_ROWS: usize = 8;
    if usage.role == TextureRole::Normal || usage.shows_texels || pixels.rgba.len() <= 512 * 512 {
        return None;
    }
    let bands = pixels.rgba.chunks(pixels.width as usize * BLOCK_ROWS).step_by(32);
    let rgba: Vec<_> = bands.flatten().copied().collect();
    let sample = Pixels { width: pixels.width, height: rgba.len() as u32 / pixels.width, rgba };
    let bits = |file: Result<Vec<u8>, String>| file.map_or(usize::MAX, |file| 8 * file.len());
    let (budget, lossless) = (bits_a_texel * sample.rgba.len(), bits(png::encode(&sample, false)));
    // The finest JPEG that saves a third, within a bit more than the budget; or else the coarsest, if it saves much.
    let most =
        |quality: u8| if quality > 90 { (budget / 3 * 4).min(lossless / 3 * 2) } else { lossless / 8 * 7 };
    let fits = |&quality: &u8| bits(jpeg::encode(&sample, quality)) <= most(quality);
    if lossless <= budget { None } else { [98, 95, 90].into_iter().find(fits) }
}

/// Pictures with no more pixels than this are usually palettes, where each one is a part's colour.
const PALETTE: usize = 128 * 128;

fn webp(pixels: &Pixels, usage: ImageUse, with_alpha: bool) -> Result<Vec<u8>, String> {
    let mut config = webp::WebPConfig::new().map_err(|()| "libwebp did not start")?;
    config.quality = quality(usage).into();
    config.lossless = (usage.shows_texels || pixels.rgba.len() <= PALETTE).into();
    // Filtering mixes in the colour under clear texels, so it must survive.
    config.exact = 1;
    config.use_sharp_yuv = 1;
    let rgb = if with_alpha { Vec::new() } else { without_alpha(pixels) };
    let encoder = match with_alpha {
        true => webp::Encoder::from_rgba(pixels.rgba.as_flattened(), pixels.width, pixels.height),
        false => webp::Encoder::from_rgb(&rgb, pixels.width, pixels.height),
    };
    encoder.encode_advanced(&config).map(|file| file.to_vec()).map_err(|error| format!("{error:?}"))
}
