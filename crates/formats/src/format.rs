use std::fmt;
use std::path::Path;

/// A format of model files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Binary glTF 2.0, in one file.
    Glb,
    /// glTF 2.0 as JSON, with its data beside it.
    Gltf,
    /// Wavefront OBJ, with MTL.
    Obj,
    /// Stanford polygons.
    Ply,
    /// Stereolithography triangles.
    Stl,
    /// Autodesk FBX, which is only read.
    Fbx,
}

impl Format {
    /// Whether it has axes and a hierarchy, and not bare coordinates.
    pub fn says_which_way_is_up(self) -> bool {
        !matches!(self, Self::Obj | Self::Ply | Self::Stl)
    }

    /// The format that the extension names, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Glb, Self::Gltf, Self::Obj, Self::Ply, Self::Stl, Self::Fbx]
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.name()))
    }

    /// What people call it, which is also its extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Glb => "GLB",
            Self::Gltf => "glTF",
            Self::Obj => "OBJ",
            Self::Ply => "PLY",
            Self::Stl => "STL",
            Self::Fbx => "FBX",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
