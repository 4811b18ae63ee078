//! The options and summary lines for atlases and baking that commands share.

use clap::{Args, ValueEnum};
use indicatif::HumanCount;
use meshkiln::{AtlasReport, Length, Maps, Paint, PaintOptions, PaintReport, UnwrapOptions};

#[derive(Args)]
#[command(next_help_heading = "Atlas")]
pub struct AtlasArgs {
    /// The texture's side in texels, from 16 to 16384
    #[arg(long, value_name = "SIDE", default_value_t = UnwrapOptions::default().texture)]
    texture: u32,
    /// Texels between charts [default: the side / 512, and at least 2]
    #[arg(long, value_name = "TEXELS")]
    padding: Option<u32>,
}

#[derive(Args)]
pub struct PaintArgs {
    #[command(flatten)]
    atlas: AtlasArgs,
    /// Where the source's looks go
    #[arg(long, value_enum, default_value_t = Mode::Texture, ignore_case = true, help_heading = "Baking")]
    paint: Mode,
    /// The maps to bake, separated by commas. Colour alone also shows occlusion, relief and emission
    /// [default: all]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, help_heading = "Baking")]
    maps: Vec<Map>,
    /// How far rays look to each side of the surface [default: measured]
    #[arg(long, value_name = "LENGTH", help_heading = "Baking")]
    max_distance: Option<Length>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Maps in a UV atlas
    Texture,
    /// Vertex colours
    Vertex,
    /// Geometry alone
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Map {
    #[value(alias = "color")]
    Colour,
    Normal,
    Orm,
    Emissive,
}

impl AtlasArgs {
    pub fn options(&self) -> UnwrapOptions {
        UnwrapOptions { texture: self.texture, padding: self.padding }
    }
}

impl PaintArgs {
    pub fn options(&self, cage: Option<Length>) -> PaintOptions {
        let has = |map: Map| self.maps.is_empty() || self.maps.contains(&map);
        PaintOptions {
            mode: match self.paint {
                Mode::Texture => Paint::Texture,
                Mode::Vertex => Paint::Vertex,
                Mode::None => Paint::None,
            },
            texture: self.atlas.texture,
            padding: self.atlas.padding,
            maps: Maps {
                colour: has(Map::Colour),
                normal: has(Map::Normal),
                orm: has(Map::Orm),
                emissive: has(Map::Emissive),
            },
            max_distance: self.max_distance,
            cage,
        }
    }
}

pub fn count(number: usize) -> HumanCount {
    HumanCount(number as u64)
}

pub fn atlas_line(atlas: &AtlasReport) -> String {
    let AtlasReport { charts, uv_utilisation, uv_stretch, padding } = *atlas;
    let (charts, percent, padding) =
        (count(charts), uv_utilisation * 100.0, (padding * 100.0).round() / 100.0);
    format!("atlas: {charts} charts, {percent:.0}% used, stretch {uv_stretch:.3}, {padding} texels apart")
}

pub fn paint_line(paint: &PaintReport) -> Option<String> {
    let maps = if paint.maps.is_empty() { "constant factors".to_owned() } else { paint.maps.join(", ") };
    let missed = 100.0 * paint.missed_texels as f64 / paint.texels as f64;
    (paint.texels > 0).then(|| {
        format!("baked on {}: {maps}; {missed:.2}% of texels fell back to the closest point", paint.device)
    })
}
