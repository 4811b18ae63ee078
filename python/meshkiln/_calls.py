"""One call of a job: objects stand in for its files, and its results become objects."""

import atexit
import io
import json
import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _arrays, _native
from ._errors import FolderError, ModelWarning, OptionError
from ._labels import Labels
from ._model import Model
from ._options import Job, Option, errors_in_python_terms, in_python_terms
from ._picture import Picture
from ._shape import Shape
from ._types import Report
from ._voxels import Voxels

# A GPU driver may crash if the process ends while it is open.
atexit.register(_native.stop_workers)
if variable := _native.variable_to_quiet_mesa():
    os.environ.setdefault(*variable)

TAKE_PICTURES = {("synth", "input"), ("synth", "complete"), ("synth", "base"), ("stylize", "sprite")}
FILES_TO_WRITE = {"output", "sheet", "log", "animation", "asset_root"}


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _is_folder(value: Any) -> bool:
    return _is_path(value) and (os.path.isdir(value) or os.fsdecode(value).endswith(("/", os.sep)))


def _stand_in(job: Job, option: Option, value: Any) -> tuple[str, object] | None:
    """The native form of `value` if it takes a file's place, with the extension that such a file would have."""
    if isinstance(value, Shape):
        return "svo" if isinstance(value, Voxels) else "glb", value._native
    if any(kind.__module__.startswith("trimesh.") for kind in type(value).__mro__) and hasattr(value, "export"):
        return "glb", Model.from_trimesh(value)._native
    if isinstance(value, io.IOBase) or (isinstance(value, bytes) and b"\0" in value):
        raise TypeError(f"`{option.name}` is an open file or its contents; give its path")
    if (option.kind != "path" and "FILE" not in option.form) or option.name in FILES_TO_WRITE or _is_path(value):
        return None
    if option.name == "environment":
        return "exr", _arrays.radiance(option.name, value.linear if isinstance(value, Picture) else value)
    if isinstance(value, Labels) and job.name == "synth":
        grid = Labels(value.values, value.names)
        cells = grid.values.reshape(-1, *grid.values.shape[-2:])
        return "txt" if len(cells) > 1 else "json", (cells, grid.names)
    if (job.name, option.name) in TAKE_PICTURES:
        return "png", _arrays.pixels(option.name, value)
    if isinstance(value, tuple | list) and len(value) == 2 and isinstance(value[0], np.ndarray | tuple | list):
        return "glb", Model(*value)._native
    if isinstance(value, np.ndarray) and value.dtype.kind not in "OSU":
        raise TypeError(f"`{option.name}` is a bare array; give (vertices, faces), a Model or Voxels")
    return None


def _picture(frames: list[dict[str, Any]], job: Job, values: dict[str, Any], report: Report) -> Picture:
    def stacked(arrays: list[Any]) -> Any:
        return arrays[0] if len(arrays) == 1 else np.stack(arrays)

    option = job.options["passes"]
    names = option.text(option.values(values.get("passes", ()))).lower().split(",") if frames[0]["passes"] else []
    passes = {name: stacked([frame["passes"][index] for frame in frames]) for index, name in enumerate(names)}
    pixels, linear = (stacked([frame[kind] for frame in frames]) for kind in ("pixels", "linear"))
    return Picture(pixels, linear, passes, float(values.get("fps") or job.options["fps"].default), report)


def _result(results: dict[str, Any], job: Job, values: dict[str, Any], report: Report) -> object:
    if job.name == "compare":
        return report | {"sheet": results["frames"][0]["pixels"]}
    if results["frames"]:
        return _picture(results["frames"], job, values, report)
    shape: Model | Voxels | None = None
    if results["voxels"]:
        shape = Voxels._wrap(results["voxels"], report)
    elif results["models"]:
        shape = Model._wrap(results["models"][0], report)
        shape.lods = tuple(map(Model._wrap, results["models"][1:], report.get("lods", ())))
    return Labels._wrap(results["grid"], shape, report) if results["grid"] else shape


def call(job: Job, values: dict[str, Any]) -> Any:
    values = {
        name: list(value) if isinstance(value, Iterator) and not isinstance(value, io.IOBase) else value
        for name, value in values.items()
    }
    progress, spelled, inputs = values.get("progress"), dict(values), {}
    for name, value in values.items():
        if name in job.options and value is not None and (stand_in := _stand_in(job, job.options[name], value)):
            spelled[name] = f"<{name}>.{stand_in[0]}"
            inputs[spelled[name]] = stand_in[1]
    output = values.get("output")
    if spelled.get("input") is not values.get("input") and _is_folder(output):
        raise OptionError("`output` is a folder, which is for files; name the file to write")
    # Nothing is written under these names.
    keeps = "output" in job.options and output is None
    if keeps:
        spelled["output"] = "<output>.glb"
    if isinstance(values.get("sheet"), bool):
        keeps, spelled["sheet"] = values["sheet"], "<sheet>.png" if values["sheet"] else None

    with errors_in_python_terms():
        results = _native.run(job.words(spelled), inputs, keeps, progress)
    report = json.loads(results["report"])
    for warning in results["warnings"]:
        warnings.warn(in_python_terms(warning), ModelWarning, stacklevel=3)
    if results["errors"]:
        raise FolderError("\n".join(results["errors"]), report)
    return _result(results, job, values, report) if keeps else report
