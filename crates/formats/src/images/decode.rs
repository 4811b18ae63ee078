use std::io::Cursor;
use std::sync::Arc;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ColorType, DynamicImage, ImageDecoder, ImageReader};
use meshkiln_scene::{Image, ImageData, Pixels};

use crate::room::lacks_room;
use crate::{ImageError, ImageFormat, MAX_IMAGE_SIDE};

/// What can be told of an image without decoding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageHeader {
    /// How it is encoded; absent for pixels that a job made.
    pub format: Option<ImageFormat>,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Whether it has an alpha channel, used or not.
    pub has_alpha: bool,
}

/// The format and size of an image. Fails if they are not known, or past the limit.
pub fn image_header(image: &Image) -> Result<ImageHeader, ImageError> {
    let header = match &image.data {
        ImageData::Pixels(pixels) if pixels.rgba.len() != pixels.width as usize * pixels.height as usize => {
            Err("its pixels do not fill its size".into())
        }
        ImageData::Pixels(pixels) => {
            Ok(ImageHeader { format: None, width: pixels.width, height: pixels.height, has_alpha: true })
        }
        ImageData::Encoded(bytes) => header_of(bytes),
    };
    let header @ ImageHeader { width, height, .. } = header.map_err(|cause| undecodable(image, cause))?;
    match (width.min(height), width.max(height)) {
        (0, _) => Err(undecodable(image, "it has no pixels".into())),
        (_, ..=MAX_IMAGE_SIDE) => Ok(header),
        _ => Err(ImageError::TooLarge { name: image.name.clone(), width, height }),
    }
}

/// The pixels of an image. Sixteen-bit channels are rounded to eight; colour profiles are ignored, as
/// glTF demands.
pub fn decode_image(image: &Image) -> Result<Arc<Pixels>, ImageError> {
    let ImageHeader { format, width, height, .. } = image_header(image)?;
    let bytes = 7 * width as usize * height as usize;
    let rgba = match &image.data {
        ImageData::Pixels(pixels) => return Ok(pixels.clone()),
        _ if lacks_room(bytes) => return Err(ImageError::NoRoom { name: image.name.clone(), bytes }),
        ImageData::Encoded(bytes) if format == Some(ImageFormat::Ktx2) => transcode(bytes),
        ImageData::Encoded(bytes) if format == Some(ImageFormat::WebP) => decode_webp(bytes),
        ImageData::Encoded(bytes) => decode(bytes),
    };
    let rgba = rgba.map_err(|cause| undecodable(image, cause))?;
    if rgba.len() != width as usize * height as usize {
        return Err(undecodable(image, "its size is not the one that its header gives".into()));
    }
    Ok(Arc::new(Pixels { width, height, rgba }))
}

fn undecodable(image: &Image, cause: String) -> ImageError {
    ImageError::Undecodable { name: image.name.clone(), cause }
}

fn header_of(bytes: &[u8]) -> Result<ImageHeader, String> {
    if bytes.starts_with(super::ktx2::MAGIC) {
        if !super::ktx2::has_sound_global_data(bytes) {
            return Err("it is cut short".into());
        }
        let bytes = &*super::ktx2::with_whole_keys(bytes);
        let texture = Transcoder::new(bytes).map_err(basis_cause)?;
        let (width, height) = texture.base_dimensions();
        if !super::ktx2::has_sound_level(bytes, width, height) {
            return Err("it is cut short, or claims more data than a picture of its size has".into());
        }
        return Ok(ImageHeader {
            format: Some(ImageFormat::Ktx2),
            width,
            height,
            has_alpha: texture.has_alpha(),
        });
    }
    if matches!(image::guess_format(bytes), Ok(image::ImageFormat::WebP)) {
        let features = webp::BitstreamFeatures::new(bytes).ok_or(DAMAGED_WEBP)?;
        let (width, height, has_alpha) = (features.width(), features.height(), features.has_alpha());
        return Ok(ImageHeader { format: Some(ImageFormat::WebP), width, height, has_alpha });
    }
    let (format, decoder) = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    Ok(ImageHeader { format: Some(format), width, height, has_alpha: decoder.color_type().has_alpha() })
}

/// Goes by the content, since extensions and media types are often wrong.
fn decoder(bytes: &[u8]) -> Result<(ImageFormat, impl ImageDecoder), String> {
    use image::ImageFormat::{Bmp, Ico, Jpeg, Png, Tga};
    let (ours, theirs) = match image::guess_format(bytes) {
        Ok(Png) => (ImageFormat::Png, Png),
        Ok(Jpeg) => (ImageFormat::Jpeg, Jpeg),

        Ok(Bmp) => (ImageFormat::Bmp, Bmp),
        // TGA has no signature.
        Ok(Ico) | Err(_) => (ImageFormat::Tga, Tga),
        Ok(other) => return Err(format!("it is a {} file", other.extensions_str()[0].to_uppercase())),
    };
    match ImageReader::with_format(Cursor::new(bytes), theirs).into_decoder() {
        Ok(decoder) => Ok((ours, decoder)),
        Err(_) if ours == ImageFormat::Tga => Err("it is in no known format".into()),
        Err(error) => Err(error.to_string()),
    }
}

fn decode(bytes: &[u8]) -> Result<Vec<[u8; 4]>, String> {
    let (_, decoder) = decoder(bytes)?;
    let colour_type = decoder.color_type();
    let picture = DynamicImage::from_decoder(decoder).map_err(|error| error.to_string())?;
    Ok(match colour_type {
        ColorType::Rgb8 => opaque(picture.as_bytes()),
        _ => into_pixels(picture.into_rgba8().into_raw()),
    })
}

const DAMAGED_WEBP: &str = "it is a damaged or animated WebP file";

fn decode_webp(bytes: &[u8]) -> Result<Vec<[u8; 4]>, String> {
    let picture = webp::Decoder::new(bytes).decode().ok_or(DAMAGED_WEBP)?;
    Ok(if picture.is_alpha() { picture.as_chunks().0.to_vec() } else { opaque(&picture) })
}

fn opaque(rgb: &[u8]) -> Vec<[u8; 4]> {
    rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect()
}

fn transcode(bytes: &[u8]) -> Result<Vec<[u8; 4]>, String> {
    let bytes = &*super::ktx2::with_whole_keys(bytes);
    let texture = Transcoder::new(bytes).map_err(basis_cause)?;
    texture.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map(into_pixels).map_err(basis_cause)
}

fn basis_cause(error: basisu::Error) -> String {
    format!("it is damaged, or a KTX2 file without Basis Universal data ({error:?})")
}

fn into_pixels(bytes: Vec<u8>) -> Vec<[u8; 4]> {
    bytemuck::try_cast_vec(bytes).unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec())
}
