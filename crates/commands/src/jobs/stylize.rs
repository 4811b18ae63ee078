use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use meshkiln::glam::DVec3;
use meshkiln::{CameraOptions, Error, Length, Runtime, StylizeOptions};

use crate::Outcome;
use crate::files::FileArgs;
use crate::values::{self, mirror};

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of its longest side.")]
pub struct Stylize {
    /// A model, a file of voxels or a point cloud
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The result; its extension chooses the format. `meshkiln render` draws it
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// What to draw in place of triangles
    #[arg(long, value_enum, default_value_t = Style::Points, ignore_case = true)]
    style: Style,
    /// Where samples go [default: random for points, centres for normals, else blue-noise]
    #[arg(long, value_enum, ignore_case = true)]
    placement: Option<Placement>,
    /// Samples to spread by area [default: 100000 points, or 20000 of anything else]
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// The parts of each edge in a pattern, which has their square of samples in a triangle [default: 3]
    #[arg(long, value_name = "K")]
    divisions: Option<u32>,
    /// The side of a quad or a cube, or the length of a normal [default: by the samples' spacing]
    #[arg(long, value_name = "LENGTH")]
    element_size: Option<Length>,
    #[command(flatten)]
    solids: SolidArgs,
    #[command(flatten)]
    pub(super) files: FileArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Quads and cubes")]
struct SolidArgs {
    /// Which way they are turned [default: camera for quads, axes for cubes]
    #[arg(long, value_enum, ignore_case = true)]
    facing: Option<Facing>,
    /// As one colour by the surface's normal, or face by face [default: normal for quads, faces for cubes]
    #[arg(long, value_enum, ignore_case = true)]
    shading: Option<Shading>,
    /// The direction towards the light that shades by the normal [default: 0.2,0.8,0.6]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    light: Option<DVec3>,
    /// The least share of its colour that this light leaves a sample, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = StylizeOptions::default().shade_floor)]
    shade_floor: f32,
    /// A picture for each quad, tinted by its sample and cut out by its alpha
    #[arg(long, value_name = "IMAGE")]
    sprite: Option<PathBuf>,
    /// Write instances in up to 256 colours, in place of one mesh with vertex colours
    #[arg(long)]
    instanced: bool,
    /// Where the camera that they face is [default: where `render` would put it]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// Its vertical field of view [default: 30, or 40 with --eye]
    #[arg(long, value_name = "DEGREES")]
    fov: Option<f64>,
}

mirror!(Style: Points, Lines, Normals, Quads, Cubes);
mirror!(Placement: Vertices, Centres, Pattern, Random, BlueNoise);
mirror!(Facing: Camera, Upright, Surface, Axes);
mirror!(Shading: Normal, Faces);

impl Stylize {
    /// The library's options, but for the sprite, which is still a path.
    pub fn options(&self) -> StylizeOptions {
        let SolidArgs { facing, shading, light, shade_floor, instanced, eye, target, fov, .. } = self.solids;
        StylizeOptions {
            style: self.style.into(),
            placement: self.placement.map(Into::into),
            count: self.count,
            divisions: self.divisions,
            element_size: self.element_size,
            facing: facing.map(Into::into),
            shading: shading.map(Into::into),
            light: light.unwrap_or(StylizeOptions::default().light),
            shade_floor,
            sprite: None,
            instanced,
            camera: CameraOptions { eye, target, fov, ..CameraOptions::default() },
        }
    }

    /// The library's options, with the sprite read.
    pub fn options_with_sprite(&self) -> Result<StylizeOptions, Error> {
        let sprite =
            self.solids.sprite.as_deref().map(meshkiln::formats::synthesis::read_pixels).transpose()?;
        Ok(StylizeOptions { sprite: sprite.map(Into::into), ..self.options() })
    }

    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let (files, options) = (self.files.to(self.output.clone()), self.options());
        let written = files.stylize(&self.input, self.solids.sprite.as_deref(), &options, runtime)?;
        let report = &written.report;
        let mut line = format!("{:?}: {}", options.style, HumanCount(report.elements)).to_lowercase();
        line.extend(report.element_size.map(|size| format!(", each of size {size}")));
        let eye = report
            .eye
            .zip(report.element_size)
            .map(|(eye, size)| values::point_text(eye.into(), 100.0 * f64::from(size)));
        line.extend(eye.map(|eye| format!(", facing --eye={eye}")));
        Ok(Outcome::written(&written, vec![line]))
    }
}
