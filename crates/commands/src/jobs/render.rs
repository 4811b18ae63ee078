use std::path::PathBuf;

use clap::Args;
use indicatif::DecimalBytes;
use meshkiln::folders::{FolderJob, Job};
use meshkiln::glam::{DVec3, UVec2};
use meshkiln::{
    Background, CameraChoice, CameraOptions, Error, Files, Flight, Length, Lighting, RenderOptions, Runtime,
};

use crate::Outcome;
use crate::denoise::DenoiseArgs;
use crate::files::TexturedReadArgs;
use crate::folders::FolderArgs;
use crate::values::{self, mirror, point_text};

const MEMORY: &str = "Leave out the finer levels of voxels to stay within this, such as 500MB [default: 2GB]. \
With folders, also run no more files side by side than fit in it";

#[derive(Args)]
#[command(after_help = "A LENGTH is in the model's units, or with % a share of its longest side. \
--animation plays the whole animation, unless --time is given too.")]
#[command(mut_arg("memory", |memory| memory.help_heading(None).help(MEMORY)))]
pub struct Render {
    /// The model, a file of voxels, or a world (.toml). Or several, or folders of them
    #[arg(value_name = "IN", required = true)]
    input: Vec<PathBuf>,
    /// A .png or a linear .exr. Several frames make an animated PNG, or numbered files if the name has ### in it. Or a folder
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Pixels across and down [default: 1024x1024, or the camera's proportions]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<UVec2>,
    /// The most samples in a pixel [default: 16, unless --noise or --seconds is given]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// The most times that light is scattered on its way to what is seen
    #[arg(long, value_name = "N", default_value_t = RenderOptions::default().bounces)]
    bounces: u32,
    /// Stop each pixel when its error is about this, from 0 to 1; 0.01 can just be seen
    #[arg(long, value_name = "T")]
    noise: Option<f32>,
    /// Stop sampling each frame after this long
    #[arg(long, value_name = "S")]
    seconds: Option<f32>,
    /// Make this many frames of one turn around the model
    #[arg(long, value_name = "N")]
    turntable: Option<u32>,
    /// Move the camera in a straight line to here
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    fly_to: Option<DVec3>,
    /// The frames of that flight
    #[arg(long, value_name = "N", default_value_t = 48, requires = "fly_to")]
    frames: u32,
    /// The diameter of points [default: about as far as they are apart]
    #[arg(long, value_name = "LENGTH")]
    point_size: Option<Length>,
    /// The width of lines [default: about a pixel]
    #[arg(long, value_name = "LENGTH")]
    line_width: Option<Length>,
    /// Frames in a second of a turntable or an animation
    #[arg(long, value_name = "RATE", default_value_t = RenderOptions::default().fps)]
    fps: f32,
    /// Also write these, separated by commas, as OUT_depth.png and so on
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    passes: Vec<Pass>,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    light: LightArgs,
    #[command(flatten)]
    denoise: DenoiseArgs,
    /// Trace light at half the width and height, for the denoiser to enlarge
    #[arg(long, help_heading = "Denoising")]
    half_resolution: bool,
    /// Camera rays for the denoiser's albedos and edges [default: four for each sample, up to 16]
    #[arg(long, value_name = "N", help_heading = "Denoising")]
    guide_samples: Option<u32>,
    #[command(flatten)]
    pub(super) read: TexturedReadArgs,
    #[command(flatten)]
    folders: FolderArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Camera")]
struct CameraArgs {
    /// One of the model's cameras, by name or number from 0, or `auto` [default: its first, or else auto]
    #[arg(long, value_name = "NAME")]
    camera: Option<String>,
    /// Where the camera is
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The vertical field of view [default: 30, or 40 with --eye]
    #[arg(long, value_name = "DEGREES")]
    fov: Option<f64>,
    /// How directions become places in the picture
    #[arg(long, value_enum, ignore_case = true)]
    projection: Option<Projection>,
    /// The diameter of the lens, for depth of field
    #[arg(long, value_name = "LENGTH")]
    aperture: Option<Length>,
    /// How far ahead things are sharp [default: as far as the target]
    #[arg(long, value_name = "LENGTH", requires = "aperture")]
    focus: Option<Length>,
}

#[derive(Args)]
#[command(next_help_heading = "Light")]
struct LightArgs {
    /// Light the model evenly, in place of the studio
    #[arg(long, value_name = "RADIANCE")]
    sky: Option<f32>,
    /// Light it with an equirectangular HDR or EXR picture
    #[arg(long, value_name = "FILE", conflicts_with = "sky")]
    environment: Option<PathBuf>,
    /// Turn that picture or the studio, counter-clockwise as seen from above
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_negative_numbers = true)]
    environment_rotation: f64,
    /// `sky`, `transparent`, or a linear colour such as 0.1,0.2,0.8 [default: pale in the studio, else sky]
    #[arg(long, value_name = "WHAT", value_parser = values::background)]
    background: Option<Background>,
    /// Catch the model's shadow on an invisible ground
    #[arg(long)]
    ground: bool,
    /// Brighten the picture [default: 0, unless the model's lamps outshine the studio]
    #[arg(long, value_name = "STOPS", allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// How light above white fits into a PNG
    #[arg(long, value_enum, default_value_t = Tonemap::Neutral, ignore_case = true)]
    tonemap: Tonemap,
}

mirror!(Pass: Albedo, Normal, Depth, Variance, Samples);
mirror!(Projection: Perspective, Orthographic, Equirectangular);
mirror!(Tonemap: Neutral, Agx, None);

impl CameraArgs {
    fn options(&self) -> CameraOptions {
        let Self { eye, target, fov, projection, aperture, focus, .. } = *self;
        let named =
            |name: String| if name == "auto" { CameraChoice::Auto } else { CameraChoice::Named(name) };
        let (camera, projection) =
            (self.camera.clone().map(named).unwrap_or_default(), projection.map(Into::into));
        CameraOptions { camera, eye, target, fov, projection, aperture, focus }
    }
}

impl Render {
    pub fn options(&self) -> Result<RenderOptions, Error> {
        let Self { size, samples, bounces, noise, seconds, turntable, fps, half_resolution, .. } = *self;
        let LightArgs { sky, environment_rotation, background, ground, exposure, tonemap, .. } = self.light;
        let lighting = match &self.light.environment {
            Some(path) => Lighting::Environment(self.read.memory().read_environment(path)?),
            None => sky.map_or(Lighting::Studio, Lighting::Sky),
        };
        Ok(RenderOptions {
            size,
            samples,
            bounces,
            noise,
            seconds,
            denoise: self.denoise.options(),
            half_resolution,
            guide_samples: self.guide_samples,
            point_size: self.point_size,
            line_width: self.line_width,
            camera: self.camera.options(),
            lighting,
            environment_rotation,
            background,
            ground,
            exposure,
            tonemap: tonemap.into(),
            passes: self.passes.iter().copied().map(Into::into).collect(),
            turntable,
            flight: self.fly_to.map(|to| Flight { to, frames: self.frames }),
            memory: self.folders.memory.unwrap_or(RenderOptions::default().memory),
            animation: self.read.whole_animation(),
            fps,
        })
    }

    fn files(&self) -> Files {
        let (read, memory) = (self.read.options(), self.read.memory().clone());
        let mut files = Files { output: self.output.clone(), read, memory, ..Files::default() };
        files.write.inputs.extend(self.light.environment.clone());
        files
    }

    pub fn folder_job(&self) -> Result<FolderJob, Error> {
        Ok(self.folders.job(Job::Render(self.options()?), self.files()))
    }

    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        if self.folders.apply(&self.input, &self.output)? {
            return self.folders.run(&self.folder_job()?, &self.input, &self.output, runtime);
        }
        let written = self.files().render(&self.input[0], &self.options()?, runtime)?;

        let report = &written.report;
        let frames = if report.frames > 1 { format!("{} frames of ", report.frames) } else { String::new() };
        let ([eye, target], fov) = ([report.eye, report.target].map(DVec3::from), report.fov);
        let [eye, target] = [eye, target].map(|point| point_text(point, eye.distance(target)));
        let fov = fov.map_or(String::new(), |fov| format!(" --fov {fov}"));
        let mut summary = vec![
            format!(
                "{frames}{}x{}, {:.1} samples a pixel, on {}",
                report.width, report.height, report.samples, report.device
            ),
            format!("camera: --eye={eye} --target={target}{fov}"),
        ];
        summary.extend(report.voxels.map(|voxels| {
            let [peak, read, stored] =
                [voxels.peak_bytes, voxels.read_bytes, voxels.file_bytes].map(DecimalBytes);
            let files = if stored.0 > 0 {
                format!("; {read} of reads from files of {stored}")
            } else {
                String::new()
            };
            format!("voxels: {peak} in memory{files}")
        }));
        Ok(Outcome::written(&written, summary))
    }
}
