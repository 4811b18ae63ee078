//! Pictures as files of their own: PNG, animated PNG and OpenEXR.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use image::codecs::{openexr::OpenExrEncoder, png::PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use meshkiln_scene::Pixels;

use super::apng::{Frame, write_frames};
use super::png::{compress, encode, frame};
use crate::output::Output;
use crate::{ImageError, WriteError, WriteFault, WriteReport};

/// A format that pictures are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    /// sRGB bytes; animated if there are several frames.
    Png,
    /// Linear floats, with colour multiplied by alpha.
    Exr,
}

impl PictureFormat {
    /// The format that the extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, WriteError> {
        match path
            .extension()
            .map(|extension| extension.to_ascii_lowercase())
            .as_ref()
            .and_then(|e| e.to_str())
        {
            Some("png" | "apng") => Ok(Self::Png),
            Some("exr") => Ok(Self::Exr),
            _ => {
                let cause = "the extension is not that of a picture that can be written".to_owned();
                Err(WriteError {
                    file: path.to_owned(),
                    fault: WriteFault::Unsuitable { cause, remedy: "use .png or .exr" },
                })
            }
        }
    }
}

fn unencodable(cause: impl ToString) -> WriteFault {
    ImageError::Unencodable { name: "picture".to_owned(), cause: cause.to_string() }.into()
}

/// A PNG file, with alpha if any pixel needs it.
pub fn encode_png(pixels: &Pixels) -> Result<Vec<u8>, WriteFault> {
    encode(pixels, pixels.has_transparency()).map_err(unencodable)
}

/// A PNG file of red, green and blue from 0 to 1, at sixteen bits each.
pub fn encode_deep_png([width, height]: [u32; 2], rgba: &[[f32; 4]]) -> Result<Vec<u8>, WriteFault> {
    let words: Vec<u16> =
        rgba.iter().flat_map(|pixel| &pixel[..3]).map(|share| (share * 65_535.0 + 0.5) as u16).collect();
    let mut file = Vec::new();
    let written = PngEncoder::new(&mut file).write_image(
        bytemuck::cast_slice(&words),
        width,
        height,
        ExtendedColorType::Rgb16,
    );
    written.map(|()| file).map_err(unencodable)
}

/// An OpenEXR file of 32-bit floats.
pub fn encode_exr([width, height]: [u32; 2], rgba: &[[f32; 4]]) -> Result<Vec<u8>, WriteFault> {
    let mut file = Cursor::new(Vec::new());
    let written = OpenExrEncoder::new(&mut file).write_image(
        bytemuck::cast_slice(rgba),
        width,
        height,
        ExtendedColorType::Rgba32F,
    );
    written.map(|()| file.into_inner()).map_err(unencodable)
}

/// An animated PNG that loops for ever, gathered frame by frame. With one frame it is a plain PNG.
#[derive(Clone, Debug)]
pub struct AnimatedPng {
    size: [u32; 2],
    with_alpha: bool,
    frames: Vec<Vec<u8>>,
}

impl AnimatedPng {
    /// One with no frames yet.
    pub fn new(with_alpha: bool) -> Self {
        Self { size: [0; 2], with_alpha, frames: Vec::new() }
    }

    /// Adds a frame, of the same size as the others.
    pub fn add(&mut self, pixels: &Pixels) -> Result<(), WriteFault> {
        self.size = [pixels.width, pixels.height];
        self.frames.push(compress(pixels, self.with_alpha).map_err(unencodable)?);
        Ok(())
    }

    /// The file, at this many frames a second.
    pub fn encode(&self, rate: f32) -> Result<Vec<u8>, WriteFault> {
        let delay = [100, ((rate * 100.0).round() as u16).max(1)];
        let frames = Vec::from_iter(self.frames.iter().map(|data| Frame {
            size: self.size,
            corner: [0; 2],
            delay,
            data,
        }));
        let write = |writer: &mut png::Writer<&mut Vec<u8>>| match &frames[..] {
            [only] => writer.write_chunk(png::chunk::IDAT, only.data),
            frames => write_frames(writer, frames),
        };
        frame(self.size, self.with_alpha, write).map_err(unencodable)
    }
}

/// Files in one folder that appear together or not at all, and never replace an input.
pub struct PictureFiles<'a> {
    target: &'a Path,
    output: Output<'a>,
}

impl<'a> PictureFiles<'a> {
    /// Fails now, before a long job, if `target` could not be written.
    pub fn new(target: &'a Path, inputs: &'a [PathBuf]) -> Result<Self, WriteError> {
        let output =
            Output::new(target, inputs).map_err(|fault| WriteError { file: target.to_owned(), fault })?;
        Ok(Self { target, output })
    }

    /// Writes what an encoder returned, under a temporary name for now.
    pub fn add(&mut self, path: PathBuf, encoded: Result<Vec<u8>, WriteFault>) -> Result<(), WriteError> {
        let staged = encoded.and_then(|bytes| self.output.stage(path.clone(), |out| out.write_all(&bytes)));
        staged.map_err(|fault| WriteError { file: path, fault })
    }

    /// Puts them all in place.
    pub fn finish(self) -> Result<WriteReport, WriteError> {
        self.output.put_in_place().map_err(|fault| WriteError { file: self.target.to_owned(), fault })
    }
}
