"""Turns any 3D model into a light, watertight, unwrapped, PBR-baked GLB.

Each job of the command line is a function with the same options. Given an `output`, it writes that and returns
its report. Without one it returns the result, whose data are NumPy arrays.
"""

from . import _native
from ._errors import (
    DeviceError,
    Error,
    FolderError,
    InputError,
    JobError,
    ModelWarning,
    OptionError,
    OutOfMemoryError,
    OutputError,
)
from ._jobs import bake, compare, convert, info, load, remesh, render, simplify, stylize, synth, unwrap, voxelize
from ._labels import Labels
from ._material import Material, Texture
from ._model import Model
from ._picture import Picture
from ._voxels import Voxels

__version__: str = _native.VERSION

__all__ = [
    "DeviceError",
    "Error",
    "FolderError",
    "InputError",
    "JobError",
    "Labels",
    "Material",
    "Model",
    "ModelWarning",
    "OptionError",
    "OutOfMemoryError",
    "OutputError",
    "Picture",
    "Texture",
    "Voxels",
    "bake",
    "compare",
    "convert",
    "info",
    "load",
    "remesh",
    "render",
    "simplify",
    "stylize",
    "synth",
    "unwrap",
    "voxelize",
]
