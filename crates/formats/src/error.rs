use std::io;
use std::path::PathBuf;

use crate::MAX_IMAGE_SIDE;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct ReadError {
    /// The file that was asked for.
    pub file: PathBuf,
    /// What is wrong with it.
    pub fault: ReadFault,
}

/// What is wrong with a file that is being read.
#[derive(Debug, thiserror::Error)]
pub enum ReadFault {
    /// The system refused.
    #[error("cannot be read: {0}; check the path and its permissions")]
    Io(io::Error),
    /// The extension is none that can be read.
    #[error(
        "the extension is not that of a known format; use .glb, .gltf, .obj, .ply, .stl or .fbx, \
         or for voxels .svo, .vox, .binvox or .toml. Other models need exporting as GLB, and pictures, \
         tilesets and label files are for `meshkiln synth`"
    )]
    UnknownFormat,
    /// The file breaks its format's rules.
    #[error("{place} {cause}; export or download the file again")]
    Malformed {
        /// Where, in the format's terms: a line, a byte, an accessor.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// A file that people write themselves has a mistake. The text says where, and how to correct it.
    #[error("{0}")]
    Mistake(String),
    /// The file is sound, but uses something that cannot be read.
    #[error("{what} is not supported; {remedy}")]
    Unsupported {
        /// The version, extension or feature.
        what: String,
        /// What to do about it.
        remedy: &'static str,
    },
    /// A file that the model refers to is absent, or lies outside the folders that may be read.
    #[error(
        "{kind} `{reference}` is not in {}; put it there, or name its folder with --asset-root{}",
        list(searched),
        if *optional { GO_ON } else { "" }
    )]
    MissingAsset {
        /// `texture`, `material library` or `buffer`.
        kind: &'static str,
        /// The reference as the model spells it.
        reference: String,
        /// The folders that were searched.
        searched: Vec<PathBuf>,
        /// Whether the geometry can be read without it.
        optional: bool,
    },
    /// A texture is there, but is not a picture that can be used.
    #[error("{0}{GO_ON}")]
    Texture(ImageError),
    /// What the file holds does not fit in memory.
    #[error("reading it needs about {} MB of memory, which the system refuses; make it smaller", bytes >> 20)]
    NoRoom {
        /// What reading it takes.
        bytes: usize,
    },
    /// The scene is past a limit, or cannot be posed as asked.
    #[error(transparent)]
    Scene(meshkiln_scene::Error),
}

const GO_ON: &str = " (--allow-missing-textures goes on without it)";

fn list(folders: &[PathBuf]) -> String {
    folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(" or ")
}

impl ReadFault {
    pub(crate) fn malformed(place: impl ToString, cause: impl ToString) -> Self {
        Self::Malformed { place: place.to_string(), cause: cause.to_string() }
    }
}

impl From<io::Error> for ReadFault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<meshkiln_voxel::Error> for ReadFault {
    fn from(error: meshkiln_voxel::Error) -> Self {
        Self::Mistake(error.to_string())
    }
}

impl From<meshkiln_scene::Error> for ReadFault {
    fn from(error: meshkiln_scene::Error) -> Self {
        match error {
            meshkiln_scene::Error::Invalid { place, cause } => Self::Malformed { place, cause },
            other => Self::Scene(other),
        }
    }
}

/// Why a picture could not be decoded or encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    /// It is damaged, or in another format.
    #[error("image `{name}` cannot be decoded: {cause}; save it again as PNG, JPEG, WebP, TGA, BMP or KTX2")]
    Undecodable {
        /// The image's name.
        name: String,
        /// What the decoder said.
        cause: String,
    },
    /// A side is longer than [`MAX_IMAGE_SIDE`].
    #[error("image `{name}` is {width}x{height}, and the limit is {MAX_IMAGE_SIDE} a side; scale it down")]
    TooLarge {
        /// The image's name.
        name: String,
        /// Pixels in a row.
        width: u32,
        /// Rows.
        height: u32,
    },
    /// Its pixels do not fit in memory.
    #[error("image `{name}` needs about {} MB of memory, which the system refuses; scale it down", bytes >> 20)]
    NoRoom {
        /// The image's name.
        name: String,
        /// What decoding it takes.
        bytes: usize,
    },
    /// The encoder refused it.
    #[error("image `{name}` cannot be encoded: {cause}; try another --texture-format")]
    Unencodable {
        /// The image's name.
        name: String,
        /// What the encoder said.
        cause: String,
    },
}

/// Why a file could not be written. Nothing is left behind.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct WriteError {
    /// The file that was asked for.
    pub file: PathBuf,
    /// What stands in the way.
    pub fault: WriteFault,
}

/// What stands in the way of writing a file.
#[derive(Debug, thiserror::Error)]
pub enum WriteFault {
    /// The system refused.
    #[error("cannot be written: {0}; check the folder's permissions and free space")]
    Io(io::Error),
    /// The extension is none that can be written.
    #[error("the extension is not that of a format that can be written; use .glb, .gltf, .obj, .ply or .stl")]
    UnknownFormat,
    /// The folder is not there.
    #[error("the folder {} does not exist; create it first", .0.display())]
    MissingFolder(PathBuf),
    /// The file, or one that goes beside it, is an input.
    #[error("writing would replace the input {}; choose another name or folder", .0.display())]
    ReplacesInput(PathBuf),
    /// The file, or one that goes beside it, is a folder.
    #[error("{} is a folder; choose another name", .0.display())]
    IsFolder(PathBuf),
    /// The format cannot do what the options or the scene ask.
    #[error("{cause}; {remedy}")]
    Unsuitable {
        /// What it cannot do.
        cause: String,
        /// What to do about it.
        remedy: &'static str,
    },
    /// A texture could not be converted.
    #[error(transparent)]
    Texture(#[from] ImageError),
    /// The scene is not valid.
    #[error(transparent)]
    Scene(#[from] meshkiln_scene::Error),
}

impl From<io::Error> for WriteFault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
