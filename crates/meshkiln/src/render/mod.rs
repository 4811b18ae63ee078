//! Pictures of a scene: stills, turntables and animations.

mod camera;
mod files;
mod live;
mod options;
mod series;
mod strokes;
mod timeline;

use meshkiln_render::Picture;
use meshkiln_scene::Scene;
use serde::Serialize;

pub(crate) use self::camera::CameraRig;
pub use self::camera::{CameraChoice, CameraOptions, Projection};
pub use self::live::{Aspect, Glance, LiveScene, Settling};
pub(crate) use self::options::check_sky;
pub use self::options::{Flight, Lighting, RenderOptions};
use self::series::Series;
use crate::{Error, Runtime, Seconds};

/// One frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    /// Its number, from 0.
    pub index: u32,
    /// How many there are.
    pub count: u32,
    /// Its light. [`Picture::to_pixels`] makes it fit to show.
    pub picture: Picture,
    /// The passes that were asked for, in that order.
    pub passes: Vec<Picture>,
}

/// What [`render`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RenderReport {
    /// Triangles drawn, with instances expanded.
    pub triangles: u64,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Frames.
    pub frames: u32,
    /// The mean number of samples in a pixel.
    pub samples: f64,
    /// `CPU`, or the name of the GPU, for the last frame.
    pub device: String,
    /// The first frame's camera.
    pub eye: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
    /// Its vertical field of view in degrees, if it has perspective.
    pub fov: Option<f32>,
    /// How much of the scene's voxels was loaded, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voxels: Option<Streamed>,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// What a render loaded of its voxels, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Streamed {
    /// The most that was in memory for any frame.
    pub peak_bytes: u64,
    /// What every level of every file would take there.
    pub full_bytes: u64,
    /// What had been read of `.svo` files when the first frame was done.
    pub first_read_bytes: u64,
    /// What had been read at the end.
    pub read_bytes: u64,
    /// The size of those files.
    pub file_bytes: u64,
}

/// Renders every frame of `scene`: one, unless the options ask for a turntable or an animation.
pub fn render(
    scene: &Scene,
    options: &RenderOptions,
    runtime: &Runtime,
) -> Result<(Vec<Rendered>, RenderReport), Error> {
    let mut frames = Vec::new();
    let report = render_each(scene, options, runtime, |frame| {
        frames.push(frame);
        Ok(())
    })?;
    Ok((frames, report))
}

/// [`render`], handing each frame to `take` as it is finished instead of keeping them all.
pub fn render_each(
    scene: &Scene,
    options: &RenderOptions,
    runtime: &Runtime,
    mut take: impl FnMut(Rendered) -> Result<(), Error>,
) -> Result<RenderReport, Error> {
    options.start(runtime)?;
    let report = Series::new(scene, options, runtime).and_then(|series| series.run(&mut take));
    report.map_err(|error| error.in_file_of(scene))
}

fn check_drawable(scene: &Scene, job: &'static str) -> Result<(), Error> {
    scene.validate()?;
    let is_empty = scene.count_drawn(|primitive| primitive.indices.len()) == 0 && scene.voxels.is_empty();
    if is_empty { Err(Error::Empty(job)) } else { Ok(()) }
}
