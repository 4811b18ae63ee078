//! Maps that are written as files of their own, beside the model.

use glam::{UVec2, Vec3, Vec4};
use meshkiln_formats::{WriteFault, encode_deep_png, encode_exr, encode_png};
use meshkiln_geometry::srgb::linear_to_srgb;
use meshkiln_render::Picture;
use meshkiln_scene::Pixels;
use rayon::prelude::*;
use serde::Serialize;

/// The file format of a loose map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapFormat {
    /// Eight bits a channel, from the map's `black` to its `white`.
    Png,
    /// Likewise, with sixteen.
    Png16,
    /// The values themselves, as 32-bit floats.
    Exr,
}

/// Which maps become loose files, and of what kind. Those that no material can hold always do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LooseOptions {
    /// Whether the maps that are in the model's materials do too.
    #[doc(alias = "loose_maps")]
    pub all: bool,
    /// By default PNG, and for a lightmap EXR as well.
    #[doc(alias = "map_format")]
    pub format: Option<MapFormat>,
    /// Whether the normal map does, with green pointing down as DirectX has it. The model's own keeps to glTF.
    pub directx: bool,
}

/// A map for a file of its own.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LooseMap {
    /// What it shows, such as `lightmap`, after its material's name if there are several.
    pub name: String,
    /// Its linear values.
    #[serde(skip)]
    pub picture: Picture,
    /// The value that zero stands for in each channel of a PNG.
    pub black: [f32; 3],
    /// The value that the channel's maximum stands for.
    pub white: [f32; 3],
    /// Whether a PNG holds it in sRGB.
    pub is_srgb: bool,
    /// The files to write.
    #[serde(skip)]
    pub formats: Vec<MapFormat>,
}

impl LooseMap {
    /// A square map of numbers from zero to one.
    pub(crate) fn new(name: impl ToString, side: u32, rgba: Vec<Vec4>, options: &LooseOptions) -> Self {
        Self {
            name: name.to_string(),
            picture: Picture { size: UVec2::splat(side), rgba },
            black: [0.0; 3],
            white: [1.0; 3],
            is_srgb: false,
            formats: vec![options.format.unwrap_or(MapFormat::Png)],
        }
    }

    /// What a PNG holds, from zero to one.
    fn shares(&self) -> impl IndexedParallelIterator<Item = Vec4> {
        let (black, white) = (Vec3::from(self.black), Vec3::from(self.white));
        self.picture.rgba.par_iter().with_min_len(1 << 14).map(move |value| {
            let share = (value.truncate() - black) / (white - black).max(Vec3::splat(f32::MIN_POSITIVE));
            let share = share.clamp(Vec3::ZERO, Vec3::ONE);
            if self.is_srgb { share.map(linear_to_srgb) } else { share }.extend(1.0)
        })
    }

    /// The ends of the names of its files, and their contents.
    pub(crate) fn files(&self) -> Result<Vec<(String, Vec<u8>)>, WriteFault> {
        let Picture { size, rgba } = &self.picture;
        let file = |format: &MapFormat| {
            let (extension, bytes) = match format {
                MapFormat::Png => {
                    let rgba = self.shares().map(|share| (share * 255.0 + 0.5).as_u8vec4().into()).collect();
                    ("png", encode_png(&Pixels { width: size.x, height: size.y, rgba })?)
                }
                MapFormat::Png16 => {
                    let shares: Vec<[f32; 4]> = self.shares().map(Into::into).collect();
                    ("png", encode_deep_png((*size).into(), &shares)?)
                }
                MapFormat::Exr => ("exr", encode_exr((*size).into(), bytemuck::cast_slice(rgba))?),
            };
            Ok((format!("_{}.{extension}", self.name), bytes))
        };
        self.formats.iter().map(file).collect()
    }
}
