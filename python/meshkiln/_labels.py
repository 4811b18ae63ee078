"""Grids of labels: what `synth` returns, and one kind of example."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _native
from ._errors import InputError
from ._model import Model
from ._types import Array, ArrayLike, Report
from ._voxels import Voxels

PREVIEW_SIDE = 384


class Labels:
    """A grid of numbers, indexed [y, x], or [z, y, x] with z up. It converts to its `values`."""

    values: Array
    """int32. A negative cell is undecided, for `complete` to fill."""
    names: dict[int, str]
    """What constraints call each number; by default its digits."""
    model: Model | None = None
    """The assembled scene, if the example was one or had `tiles`."""
    voxels: Voxels | None = None
    """A voxel for each cell of any other 3D result."""
    report: Report | None = None
    """The report of the job that made it, as `--json` prints it."""
    _tiles: tuple[Array, Array] | None = None

    def __init__(self, values: ArrayLike, names: Mapping[int, str] | None = None) -> None:
        grid = _arrays.numbers("values", values)
        if grid.ndim not in (2, 3) or not grid.size:
            raise InputError(f"labels must be a grid with two or three axes, not of shape {grid.shape}")
        self.values = _arrays.whole("labels", grid, -(2**31), 2**31 - 1, np.int32)
        self.names = {int(number): name for number, name in (names or {}).items()}

    @classmethod
    def _wrap(cls, grid: dict[str, Any], shape: Model | Voxels | None, report: Report) -> Self:
        cells, numbers = grid["cells"][0] if shape is None else grid["cells"], grid["numbers"]
        labels = cls(numbers[cells], dict(zip(numbers, grid["names"], strict=True)))
        labels.report = report
        labels.model = shape if isinstance(shape, Model) else None
        labels.voxels = shape if isinstance(shape, Voxels) else None
        labels._tiles = (numbers, np.stack(grid["tiles"])) if shape is None else None
        return labels

    @property
    def picture(self) -> Array | None:
        """A flat result as (height, width, 4) uint8, with each cell's colour or tile. Undecided cells are clear."""
        if self._tiles is None:
            return None
        numbers, tiles = self._tiles
        laid = tiles[np.searchsorted(numbers, self.values).clip(max=len(tiles) - 1)]
        laid[self.values < 0] = 0
        picture: Array = laid.swapaxes(1, 2).reshape(len(laid) * tiles.shape[1], -1, 4)
        return picture

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def _repr_png_(self) -> bytes | None:
        shape, picture = self.model or self.voxels, self.picture
        if picture is None:
            return shape._repr_png_() if shape else None
        times, step = max(1, PREVIEW_SIDE // max(picture.shape)), max(1, max(picture.shape) // (4 * PREVIEW_SIDE))
        shown = picture[::step, ::step].repeat(times, 0).repeat(times, 1)
        return _native.encode_png([_arrays.packed(shown, np.uint8)], 1)

    def __repr__(self) -> str:
        return f"<meshkiln.Labels: values of shape {self.values.shape}>"
