//! The options and summary lines for atlases and baking that commands share.

use clap::{Args, ValueEnum};
use indicatif::HumanCount;
use meshkiln::{AtlasReport, Length, LightOptions, Maps, Paint, PaintOptions, PaintReport, UnwrapOptions};

#[derive(Args)]
#[command(next_help_heading = "Atlas")]
pub struct AtlasArgs {
    /// The texture's side in texels, from 16 to 16384 [default: 2048, and 1024 for maps of light]
    #[arg(long, value_name = "SIDE")]
    texture: Option<u32>,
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
    /// [default: colour,normal,orm,emissive; for a single model, ao]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, help_heading = "Baking")]
    maps: Vec<Map>,
    /// Approximate clearcoat, sheen and specular, for engines without those extensions
    #[arg(long, help_heading = "Baking")]
    core_materials: bool,
    /// How far rays look to each side of the surface [default: measured]
    #[arg(long, value_name = "LENGTH", help_heading = "Baking")]
    max_distance: Option<Length>,
    /// Paths for each texel of ao and lightmap
    #[arg(long, value_name = "N", default_value_t = LightOptions::default().samples, help_heading = "Light")]
    samples: u32,
    /// The most times that a lightmap's light is scattered
    #[arg(long, value_name = "N", default_value_t = LightOptions::default().bounces, help_heading = "Light")]
    bounces: u32,
    /// The radiance of the even sky over a lightmap
    #[arg(long, value_name = "RADIANCE", default_value_t = LightOptions::default().sky, help_heading = "Light")]
    sky: f32,
    /// How far away things still occlude [default: 20%]
    #[arg(long, value_name = "LENGTH", help_heading = "Light")]
    ao_distance: Option<Length>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Maps in a UV atlas
    Texture,
    /// Vertex colours
    Vertex,
    /// Geometry alone (remesh only)
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Map {
    #[value(alias = "color")]
    Colour,
    Normal,
    Orm,
    Emissive,
    /// Ambient occlusion, traced
    Ao,
    /// The light that reaches the surface, as OUT_lightmap.exr and .png
    Lightmap,
    /// Normals in the model's space (bake only)
    #[value(alias = "object_normal")]
    ObjectNormal,
    /// How far the source lies outside the surface (bake only)
    Height,
    /// The source's mean curvature (bake only)
    Curvature,
    /// How deep the source is under its surface (bake only)
    Thickness,
    /// Where the source's surface is (bake only)
    Position,
    /// A colour for each of the source's materials (bake only)
    #[value(alias = "material_id")]
    MaterialId,
}

impl AtlasArgs {
    pub fn options(&self) -> UnwrapOptions {
        UnwrapOptions {
            texture: self.texture.unwrap_or(UnwrapOptions::default().texture),
            padding: self.padding,
        }
    }
}

impl PaintArgs {
    /// The options, with `usual` for the maps if none are named.
    pub fn options(&self, cage: Option<Length>, usual: Maps) -> PaintOptions {
        let has = |map: Map| self.maps.contains(&map);
        let named = Maps {
            colour: has(Map::Colour),
            normal: has(Map::Normal),
            orm: has(Map::Orm),
            emissive: has(Map::Emissive),
            ao: has(Map::Ao),
            lightmap: has(Map::Lightmap),
            object_normal: has(Map::ObjectNormal),
            height: has(Map::Height),
            curvature: has(Map::Curvature),
            thickness: has(Map::Thickness),
            position: has(Map::Position),
            material_id: has(Map::MaterialId),
        };
        let light = LightOptions::default();
        PaintOptions {
            mode: match self.paint {
                Mode::Texture => Paint::Texture,
                Mode::Vertex => Paint::Vertex,
                Mode::None => Paint::None,
            },
            texture: self.atlas.options().texture,
            padding: self.atlas.padding,
            maps: if self.maps.is_empty() { usual } else { named },
            light: LightOptions {
                texture: self.atlas.texture.unwrap_or(light.texture),
                samples: self.samples,
                bounces: self.bounces,
                sky: self.sky,
                ao_distance: self.ao_distance.unwrap_or(light.ao_distance),
            },
            max_distance: self.max_distance,
            core_materials: self.core_materials,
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
    let missed =
        (paint.texels > 0).then(|| format!("; {missed:.2}% of texels fell back to the closest point"));
    let light = paint.light_uv_set.map(|set| format!("; light is in UV set {set}"));
    let notes: String = missed.into_iter().chain(light).collect();
    (!notes.is_empty() || !paint.loose_maps.is_empty())
        .then(|| format!("baked on {}: {maps}{notes}", paint.device))
}
