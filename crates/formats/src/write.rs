use std::io::Write;
use std::path::{Path, PathBuf};

use meshkiln_scene::{Pose, Scene};

use crate::dropped::dropped;
use crate::images::Encoding;
use crate::output::Output;
use crate::placed::Placed;
use crate::{Format, WriteError, WriteFault, gltf, obj, ply, stl};

/// How to write a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteOptions {
    /// Files that must not be replaced, besides those in the scene's own [`source`](Scene::source).
    pub inputs: Vec<PathBuf>,
    /// Whether to quantise the geometry and compress it with meshopt. Only for glTF and GLB.
    pub compress: bool,
    /// Whether compression must leave positions as they are, as a mesh with guarantees needs.
    pub exact_positions: bool,
    /// How to encode the textures.
    pub textures: TextureFormat,
    /// Other files to write with the model: what replaces the extension of its name, and their contents.
    pub beside: Vec<(String, Vec<u8>)>,
    /// Other models to write in the same format and manner. None is put in place before all are complete.
    pub companions: Vec<(PathBuf, Scene)>,
}

impl WriteOptions {
    /// The smallest settings that look the same. Only for glTF and GLB.
    pub fn web() -> Self {
        Self { compress: true, textures: TextureFormat::Smallest, ..Self::default() }
    }
}

/// How to encode textures. One that is already in the format asked for is copied as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextureFormat {
    /// As they are where the model's format allows that, and otherwise as PNG.
    #[default]
    Keep,
    /// As [`Keep`](Self::Keep), but a large new map that PNG cannot hold in a few bits a texel becomes JPEG.
    /// Normal maps stay lossless. This is the default for baked results.
    Light,
    /// Lossless.
    Png,
    /// Lossy. Textures that need their alpha become PNG.
    Jpeg,
    /// Lossy, and smaller than JPEG. Only for glTF and GLB.
    WebP,
    /// UASTC with mipmaps, which stays compressed on the GPU. Only for glTF and GLB.
    Ktx2,
    /// WebP, except where that would be no smaller than the texture is. Only for glTF and GLB.
    Smallest,
}

/// What was written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteReport {
    /// The model's file, then those beside it.
    pub files: Vec<PathBuf>,
    /// Their size in all.
    pub bytes: u64,
    /// The kinds of thing that the scene has and the format cannot hold.
    pub dropped: Vec<&'static str>,
}

impl std::iter::Sum for WriteReport {
    fn sum<I: Iterator<Item = Self>>(reports: I) -> Self {
        reports.fold(Self::default(), |mut all, report| {
            all.files.extend(report.files);
            all.dropped.extend(report.dropped);
            Self { bytes: all.bytes + report.bytes, ..all }
        })
    }
}

/// Writes a scene in the format that the extension names. A failure leaves nothing behind.
///
/// Files that go beside the model are named after it: `a.bin`, `a.mtl`, `a_0.png` and so on.
pub fn write(scene: &Scene, path: &Path, options: &WriteOptions) -> Result<WriteReport, WriteError> {
    write_scene(scene, path, options).map_err(|fault| WriteError { file: path.to_owned(), fault })
}

/// Fails now, before a long job, if [`write()`] would refuse this path or these options.
pub fn check_output(path: &Path, options: &WriteOptions) -> Result<(), WriteError> {
    let checked = output_format(path, options).and_then(|_| Output::new(path, &options.inputs));
    checked.map(drop).map_err(|fault| WriteError { file: path.to_owned(), fault })
}

fn output_format(path: &Path, options: &WriteOptions) -> Result<Format, WriteFault> {
    let format = Format::of(path).filter(|&format| format != Format::Fbx).ok_or(WriteFault::UnknownFormat)?;
    let (what, remedy) = match options.textures {
        _ if matches!(format, Format::Glb | Format::Gltf) => return Ok(format),
        _ if options.compress => {
            ("compressed geometry", "write a .glb file, or leave out --compress and --preset")
        }
        TextureFormat::Keep | TextureFormat::Light | TextureFormat::Png | TextureFormat::Jpeg => {
            return Ok(format);
        }
        _ => ("WebP or KTX2 textures", "write a .glb file, or use --texture-format png or jpeg"),
    };
    Err(WriteFault::Unsuitable { cause: format!("{format} cannot hold {what}"), remedy })
}

fn write_scene(scene: &Scene, path: &Path, options: &WriteOptions) -> Result<WriteReport, WriteFault> {
    let format = output_format(path, options)?;
    let mut output = Output::new(path, options.inputs.iter().chain(&scene.source.files))?;
    for (path, companion) in &options.companions {
        output.turn_to(path);
        stage_scene(companion, format, options, &mut output)?;
    }
    output.turn_to(path);
    for (ending, bytes) in &options.beside {
        output.beside(ending, |out| out.write_all(bytes))?;
    }
    let dropped = stage_scene(scene, format, options, &mut output)?;
    Ok(WriteReport { dropped, ..output.put_target_in_place()? })
}

/// Returns the kinds of thing that `format` cannot hold.
fn stage_scene(
    scene: &Scene,
    format: Format,
    options: &WriteOptions,
    output: &mut Output,
) -> Result<Vec<&'static str>, WriteFault> {
    if matches!(format, Format::Glb | Format::Gltf) {
        scene.validate()?;
        return gltf::write(scene, format, options, output).map(|()| Vec::new());
    }
    let pose = Pose::of(scene)?;
    let placed = Placed::new(scene, &pose)?;
    let encoding = Encoding { wanted: options.textures, for_gltf: false };
    match format {
        Format::Obj => obj::write(&placed, encoding, output)?,
        Format::Ply => ply::write(&placed, encoding, output)?,
        _ => stl::write(&placed, output)?,
    }
    Ok(dropped(&placed, format))
}
