"""A function for each job. Their stubs are written by `python -m meshkiln._stubs`."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _arrays
from ._calls import call
from ._model import Model
from ._options import JOBS
from ._types import Array, ArrayLike, Path

_XATLAS_HELP = """

`unwrap(vertices, faces)` returns what `xatlas.parametrize` does: the source of each new vertex, the new faces, and
UVs with v up. Like that, it may be given `normals` and `uvs`, which it has no use for."""


def _function(name: str) -> Callable[..., Any]:
    job = JOBS[name]
    signature = job.signature()

    def function(*arguments: Any, **keywords: Any) -> Any:
        if name == "unwrap" and _is_xatlas_call(arguments, keywords):
            return _parametrize(*arguments, **keywords)
        try:
            values = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{name}() {error}") from None
        return call(job, values)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = job.docstring() + (_XATLAS_HELP if name == "unwrap" else "")
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _is_xatlas_call(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    second = arguments[1] if len(arguments) > 1 else keywords.get("indices")
    return not isinstance(second, str | bytes | os.PathLike | None)


def _parametrize(
    positions: ArrayLike, indices: ArrayLike, normals: object = None, uvs: object = None, **options: Any
) -> tuple[Array, Array, Array]:
    faces = _arrays.rows("faces", indices, 3)
    result = unwrap(Model(positions, faces), None, **options)
    # Faces keep their order, and their corners too.
    sources = np.empty(len(result.vertices), np.uint32)
    sources[result.faces] = faces
    return sources, result.faces.copy(), np.column_stack([result.uvs[:, 0], 1 - result.uvs[:, 1]])


def load(input: Path, **options: Any) -> Any:
    """Reads a `Model`, or `Voxels` from a file of voxels or a world. The options are those of `convert`."""
    return convert(input, None, **options)


bake = _function("bake")
compare = _function("compare")
convert = _function("convert")
info = _function("info")
remesh = _function("remesh")
render = _function("render")
simplify = _function("simplify")
stylize = _function("stylize")
synth = _function("synth")
unwrap = _function("unwrap")
voxelize = _function("voxelize")
