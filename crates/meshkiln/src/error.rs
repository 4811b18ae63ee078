use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use meshkiln_scene::{Primitive, Topology};
use meshkiln_voxel::Error::Fetch;

/// Why a job failed. Nothing has been written when one does.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option is out of range, or contradicts another.
    #[error("--{option} {cause}")]
    Option {
        /// Its name on the command line.
        option: &'static str,
        /// What is wrong, and what would be right.
        cause: String,
    },
    /// A model could not be read.
    #[error(transparent)]
    Read(#[from] meshkiln_formats::ReadError),
    /// The result could not be written.
    #[error(transparent)]
    Write(#[from] meshkiln_formats::WriteError),
    /// A job failed on the model from this file.
    #[error("{}: {cause}", file.display())]
    InFile {
        /// The model's file.
        file: PathBuf,
        /// The failure.
        cause: Box<Self>,
    },
    /// The scene is inconsistent or too large.
    #[error(transparent)]
    Scene(#[from] meshkiln_scene::Error),
    /// A texture could not be decoded.
    #[error(transparent)]
    Image(#[from] meshkiln_formats::ImageError),
    /// The model could not be packed for baking.
    #[error(transparent)]
    Pack(#[from] meshkiln_trace::Error),
    /// Remeshing failed.
    #[error(transparent)]
    Remesh(meshkiln_remesh::Error),
    /// Unwrapping failed.
    #[error(transparent)]
    Unwrap(meshkiln_unwrap::Error),
    /// Stylizing failed.
    #[error(transparent)]
    Stylize(meshkiln_stylize::Error),
    /// Synthesis failed.
    #[error(transparent)]
    Synth(#[from] crate::synth::Failure),
    /// A voxel tree could not be made or fetched.
    #[error(transparent)]
    Voxels(#[from] meshkiln_voxel::Error),
    /// Baking failed.
    #[error(transparent)]
    Bake(meshkiln_bake::Error),
    /// Rendering failed.
    #[error(transparent)]
    Render(meshkiln_render::Error),
    /// The GPU could not do the work.
    #[error(transparent)]
    Device(#[from] meshkiln_compute::Error),
    /// The job needs triangles.
    #[error("there are no triangles to {0}; the model is empty, or has only points and lines")]
    NoTriangles(&'static str),
    /// The job needs triangles, and was given a point cloud.
    #[error("{0}; to get a surface from points, run `meshkiln voxelize` and use its result")]
    OnlyPoints(Box<Self>),
    /// The job needs something to draw.
    #[error("there is nothing to {0}; the model is empty")]
    Empty(&'static str),
    /// A folder job was given nothing to do.
    #[error("{}: no model is there; meshkiln reads GLB, glTF, OBJ, PLY, STL, FBX, SVO, VOX and binvox", .0.display())]
    NoModels(PathBuf),
    /// The job would need more memory than is free.
    #[error("this needs about {} MB of memory and {} MB are free; {}", needed >> 20, free >> 20, lower(option))]
    Memory {
        /// The option that decides it; empty if only the model does.
        option: &'static str,
        /// The estimate, in bytes.
        needed: u64,
        /// What the system has, in bytes.
        free: u64,
    },
    /// Voxels were to be converted as they are, and are too many.
    #[error("there are too many voxels to hold at once; run `meshkiln voxelize` with a lower --resolution")]
    TooManyVoxels,
    /// The result failed the check of its guarantees, which is a fault in meshkiln.
    #[error("the result has {0}, so it was not kept; please report this, and try another --resolution")]
    Guarantee(String),
    /// The job panicked, under [`Error::catch_panic`].
    #[error("a fault in meshkiln, which please report: {0}")]
    Panic(String),
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] meshkiln_geometry::Cancelled),
}

fn lower(option: &str) -> String {
    if option.is_empty() {
        "use a model with fewer triangles or smaller textures".to_owned()
    } else {
        format!("lower --{option}")
    }
}

impl Error {
    /// Runs `work`, and turns its panic into an error, so that one bad model cannot end a night's run.
    pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Self::Panic(cause.unwrap_or("a panic").to_owned()))
        })
    }

    pub(crate) fn option(option: &'static str, cause: impl ToString) -> Self {
        Self::Option { option, cause: cause.to_string() }
    }

    /// Fails with the first of `checks` that does not hold: each is an option, whether it is right, and the cause.
    pub(crate) fn first_failed<const N: usize>(checks: [(&'static str, bool, &str); N]) -> Result<(), Self> {
        meshkiln_geometry::first_failed(checks, Self::option)
    }

    /// This error, naming the file that `scene` came from if there is one and the model is at fault.
    pub(crate) fn in_file_of(self, scene: &meshkiln_scene::Scene) -> Self {
        let points = |primitive: &Primitive| usize::from(primitive.topology == Topology::Points);
        let wants_triangles = matches!(self, Self::NoTriangles(_) | Self::Remesh(_) | Self::Unwrap(_));
        if wants_triangles && scene.triangle_count() == 0 && scene.count_drawn(points) > 0 {
            return Self::OnlyPoints(self.into()).in_file_of(scene);
        }
        match (scene.source.files.first(), &self) {
            (None, _)
            | (_, Self::Option { .. } | Self::InFile { .. } | Self::Cancelled(_) | Self::Memory { .. }) => {
                self
            }
            (_, Self::Device(_) | Self::Write(_)) => self,
            (_, Self::Voxels(Fetch(_)) | Self::Pack(meshkiln_trace::Error::Voxels(Fetch(_)))) => self,
            (Some(file), _) => Self::InFile { file: file.clone(), cause: Box::new(self) },
        }
    }
}

/// Each stage has its own way to say that it was cancelled; callers get just one.
macro_rules! from_stage {
    ($variant:ident, $stage:ident) => {
        impl From<$stage::Error> for Error {
            fn from(error: $stage::Error) -> Self {
                match error {
                    $stage::Error::Cancelled(cancelled) => cancelled.into(),
                    other => Self::$variant(other),
                }
            }
        }
    };
}
from_stage!(Remesh, meshkiln_remesh);
from_stage!(Stylize, meshkiln_stylize);

impl From<meshkiln_unwrap::Error> for Error {
    fn from(error: meshkiln_unwrap::Error) -> Self {
        let sides = meshkiln_unwrap::TEXTURE_SIDES;
        match error {
            meshkiln_unwrap::Error::Texture(_) => {
                Self::option("texture", format!("must be from {} to {}", sides.start(), sides.end()))
            }
            meshkiln_unwrap::Error::Padding { most, .. } => {
                Self::option("padding", format!("must be at most {most} for this texture"))
            }
            meshkiln_unwrap::Error::Cancelled(cancelled) => cancelled.into(),
            other => Self::Unwrap(other),
        }
    }
}

impl From<meshkiln_bake::Error> for Error {
    fn from(error: meshkiln_bake::Error) -> Self {
        match error {
            meshkiln_bake::Error::Cancelled(cancelled) => cancelled.into(),
            meshkiln_bake::Error::Device(error) => error.into(),
            meshkiln_bake::Error::Render(error) => error.into(),
            other => Self::Bake(other),
        }
    }
}

impl From<meshkiln_render::Error> for Error {
    fn from(error: meshkiln_render::Error) -> Self {
        match error {
            meshkiln_render::Error::Option { option, cause } => Self::option(option, cause),
            meshkiln_render::Error::Cancelled(cancelled) => cancelled.into(),
            meshkiln_render::Error::Device(error) => error.into(),
            other => Self::Render(other),
        }
    }
}
