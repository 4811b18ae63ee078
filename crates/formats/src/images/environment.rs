use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageReader};
use meshkiln_scene::Radiance;

use crate::room::check_room;
use crate::{MAX_IMAGE_SIDE, ReadError, ReadFault};

/// Reads a Radiance HDR or OpenEXR picture as linear light. NaN and negative values become zero.
pub fn read_environment(path: &Path) -> Result<Radiance, ReadError> {
    decode(path).map_err(|fault| ReadError { file: path.to_owned(), fault })
}

fn decode(path: &Path) -> Result<Radiance, ReadFault> {
    let reader = ImageReader::open(path)?.with_guessed_format()?;
    if !matches!(reader.format(), Some(image::ImageFormat::Hdr | image::ImageFormat::OpenExr)) {
        let what = "an environment that is neither HDR nor EXR".into();
        return Err(ReadFault::Unsupported { what, remedy: "save it as .hdr or .exr" });
    }
    let damaged = |error| ReadFault::malformed("the picture", format_args!("cannot be decoded ({error})"));
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if width.min(height) == 0 {
        return Err(ReadFault::malformed("the picture", "has no pixels"));
    }
    if width.max(height) > MAX_IMAGE_SIDE {
        let what = format!("a picture of {width}x{height}, past the limit of {MAX_IMAGE_SIDE} a side,");
        return Err(ReadFault::Unsupported { what, remedy: "scale it down" });
    }
    check_room(
        decoder.total_bytes() as usize + 2 * size_of::<[f32; 3]>() * width as usize * height as usize,
    )?;
    let picture = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgb32f();
    let light = |value: f32| if value > 0.0 { value.min(f32::MAX) } else { 0.0 };
    Ok(Radiance { width, height, rgb: picture.pixels().map(|pixel| pixel.0.map(light)).collect() })
}
