//! The options for reading and writing that commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use meshkiln::Files;
use meshkiln::formats::{Moment, ReadOptions, TextureFormat, Textures, Up, WriteOptions};
use meshkiln::memory::Memory;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadArgs {
    /// Which axis points up in an OBJ, PLY or STL file
    #[arg(long, value_enum, value_name = "AXIS", default_value_t = Axis::Y, ignore_case = true)]
    up: Axis,
    /// Pose the model by this animation, given by name or by its number from 0
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// The moment in the animation [default: 0]
    #[arg(long, value_name = "SECONDS", requires = "animation", value_parser = parse_time)]
    time: Option<f32>,
    /// Another folder in which the model's textures and other files may lie; may be repeated
    #[arg(long, value_name = "FOLDER")]
    asset_root: Vec<PathBuf>,
    #[arg(skip)]
    pub memory: Memory,
}

/// The options for reading a model with its textures.
#[derive(Args)]
#[command(about = None)]
pub struct TexturedReadArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// Go on without textures and material libraries that are missing or unreadable
    #[arg(long, help_heading = "Reading")]
    allow_missing_textures: bool,
}

#[derive(Args)]
pub struct FileArgs {
    #[command(flatten)]
    read: TexturedReadArgs,
    /// Quantise the geometry and compress it with meshopt (glTF and GLB)
    #[arg(long, help_heading = "Writing")]
    compress: bool,
    /// Encode every texture so [default: as it is; baked maps are PNG, or JPEG where PNG would be heavy]
    #[arg(long, value_enum, value_name = "FORMAT", ignore_case = true, help_heading = "Writing")]
    texture_format: Option<Encoding>,
    /// A set of options for writing; --texture-format overrides its textures
    #[arg(long, value_enum, ignore_case = true, help_heading = "Writing")]
    preset: Option<Preset>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Axis {
    Y,
    Z,
}

#[derive(Clone, Copy, ValueEnum)]
enum Encoding {
    /// Lossless
    Png,
    /// Lossy; textures that need their alpha stay PNG
    #[value(alias = "jpg")]
    Jpeg,
    /// Lossy, and smaller (glTF and GLB)
    Webp,
    /// Stays compressed on the GPU (glTF and GLB)
    Ktx2,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// The smallest settings that look the same: --compress, and WebP where that is smaller
    Web,
}

fn parse_time(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|time| (0.0..f32::INFINITY).contains(time)).ok_or("expected seconds, from 0")
}

impl ReadArgs {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            textures: Textures::Required,
            asset_roots: self.asset_root.clone(),
            up: match self.up {
                Axis::Y => Up::Y,
                Axis::Z => Up::Z,
            },
            pose: self
                .animation
                .clone()
                .map(|animation| Moment { animation, time: self.time.unwrap_or(0.0) }),
        }
    }
}

impl TexturedReadArgs {
    /// The library's options.
    pub fn options(&self) -> ReadOptions {
        let textures = if self.allow_missing_textures { Textures::IfFound } else { Textures::Required };
        ReadOptions { textures, ..self.read.options() }
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.read.memory
    }

    pub(crate) fn memory_mut(&mut self) -> &mut Memory {
        &mut self.read.memory
    }

    /// The animation, if it is named without a moment in it.
    pub(crate) fn whole_animation(&self) -> Option<String> {
        self.read.animation.clone().filter(|_| self.read.time.is_none())
    }
}

impl FileArgs {
    pub fn memory_mut(&mut self) -> &mut Memory {
        self.read.memory_mut()
    }

    pub fn to(&self, output: PathBuf) -> Files {
        let mut write = match self.preset {
            Some(Preset::Web) => WriteOptions::web(),
            None => WriteOptions::default(),
        };
        write.compress |= self.compress;
        write.textures = self.texture_format.map_or(write.textures, |encoding| match encoding {
            Encoding::Png => TextureFormat::Png,
            Encoding::Jpeg => TextureFormat::Jpeg,
            Encoding::Webp => TextureFormat::WebP,
            Encoding::Ktx2 => TextureFormat::Ktx2,
        });
        Files { output, read: self.read.options(), write, memory: self.read.memory().clone() }
    }
}
