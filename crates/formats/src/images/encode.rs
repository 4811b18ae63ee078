use std::io::Write;
use std::sync::Arc;

use meshkiln_scene::{Image, ImageData, Scene};
use rayon::prelude::*;

use crate::output::Output;
use crate::{ImageError, ImageFormat, WriteFault, decode_image, image_header};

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

/// The scene's images in `accepted` formats. Those already in one are not touched.
pub(crate) fn encode_images(scene: &Scene, accepted: &[ImageFormat]) -> Result<Vec<ImageFile>, ImageError> {
    let files: Vec<_> =
        scene.images.par_iter().with_max_len(1).map(|image| encode(image, accepted)).collect();
    files.into_iter().collect()
}

fn encode(image: &Image, accepted: &[ImageFormat]) -> Result<ImageFile, ImageError> {
    if let (ImageData::Encoded(bytes), Some(format)) = (&image.data, image_header(image)?.format)
        && accepted.contains(&format)
    {
        return Ok(ImageFile { format, bytes: bytes.clone() });
    }
    let pixels = decode_image(image)?;
    let with_alpha = pixels.rgba.iter().fold(255, |all, pixel| all & pixel[3]) != 255;
    let bytes = super::png::encode(&pixels, with_alpha)
        .map_err(|cause| ImageError::Unencodable { name: image.name.clone(), cause })?;
    Ok(ImageFile { format: ImageFormat::Png, bytes: bytes.into() })
}
