use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;

use exr::meta::MetaData;
use image::codecs::hdr::HdrDecoder;
use image::codecs::openexr::OpenExrDecoder;
use image::{DynamicImage, ImageDecoder};
use meshkiln_scene::Radiance;

use crate::room::check_room;
use crate::{MAX_IMAGE_SIDE, ReadError, ReadFault};

/// Reads a Radiance HDR or OpenEXR picture as linear light. NaN and negative values become zero.
pub fn read_environment(path: &Path) -> Result<Radiance, ReadError> {
    decode(path).map_err(|fault| ReadError { file: path.to_owned(), fault })
}

fn decode(path: &Path) -> Result<Radiance, ReadFault> {
    let damaged = |error| ReadFault::malformed("the picture", format_args!("cannot be decoded ({error})"));
    let mut file = BufReader::new(File::open(path)?);
    // The name that follows these two signs differs between programs.
    let decoder: Box<dyn ImageDecoder> = if file.fill_buf()?.starts_with(b"#?") {
        Box::new(HdrDecoder::new_nonstrict(file).map_err(damaged)?)
    } else if image::guess_format(file.fill_buf()?).is_ok_and(|format| format == image::ImageFormat::OpenExr)
    {
        // The decoder makes room for a table of all rows before it tells the size, and then tells only what is shown.
        for header in MetaData::read_from_buffered(&mut file, false).iter().flat_map(|it| &it.headers) {
            check_size(header.layer_size.width(), header.layer_size.height())?;
        }
        file.rewind()?;
        Box::new(OpenExrDecoder::new(file).map_err(damaged)?)
    } else {
        let what = "an environment that is neither HDR nor EXR".into();
        return Err(ReadFault::Unsupported { what, remedy: "save it as .hdr or .exr" });
    };
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    check_room(
        decoder.total_bytes() as usize + 2 * size_of::<[f32; 3]>() * width as usize * height as usize,
    )?;
    let picture = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgb32f();
    let light = |value: f32| if value > 0.0 { value.min(f32::MAX) } else { 0.0 };
    Ok(Radiance { width, height, rgb: picture.pixels().map(|pixel| pixel.0.map(light)).collect() })
}

fn check_size(width: usize, height: usize) -> Result<(), ReadFault> {
    if width.min(height) == 0 {
        return Err(ReadFault::malformed("the picture", "has no pixels"));
    }
    if width.max(height) > MAX_IMAGE_SIDE as usize {
        let what = format!("a picture of {width}x{height}, past the limit of {MAX_IMAGE_SIDE} a side,");
        return Err(ReadFault::Unsupported { what, remedy: "scale it down" });
    }
    Ok(())
}
