"""Voxels, as a dense grid or as a list."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _native
from ._errors import InputError
from ._shape import Shape
from ._types import Array, ArrayLike


class Voxels(Shape):
    """A sparse voxel tree. `numpy.asarray` gives its grid of booleans, indexed [x, y, z] with Y up.

    Its other arrays are read-only, and have a row for each filled voxel.
    """

    def __init__(
        self,
        grid: ArrayLike,
        colours: ArrayLike | None = None,
        *,
        origin: Sequence[float] = (0.0, 0.0, 0.0),
        voxel_size: float = 1.0,
    ) -> None:
        """Fills the voxels where `grid` is not zero. `colours` are sRGB, with the grid's shape and then 3 or 4."""
        filled = _arrays.numbers("grid", grid) != 0
        if filled.ndim != 3:
            raise InputError(f"grid must have three axes, not the shape {filled.shape}")
        if colours is not None:
            colours = _arrays.numbers("colours", colours)
            if colours.shape[:-1] != filled.shape:
                raise InputError(f"colours must have the shape {(*filled.shape, 3)}, not {colours.shape}")
            colours = colours[filled]
        listed = self.from_positions(
            np.argwhere(filled), colours, size=filled.shape, origin=origin, voxel_size=voxel_size
        )
        self._native = listed._native

    @classmethod
    def from_positions(
        cls,
        positions: ArrayLike,
        colours: ArrayLike | None = None,
        *,
        size: Sequence[int] | None = None,
        origin: Sequence[float] = (0.0, 0.0, 0.0),
        voxel_size: float = 1.0,
    ) -> Self:
        """Fills the voxels at (n, 3) indices, in a grid that by default just holds them."""

        def indices(name: str, values: Any) -> Array:
            return _arrays.whole(name, _arrays.rows(name, values, 3), 0, 2**31, np.uint32)

        cells = indices("positions", positions)
        needed = cells.max(axis=0, initial=0) + 1
        sides = needed if size is None else indices("size", [size])[0]
        if len(cells) and (needed > sides).any():
            raise InputError(f"positions need a size of {needed.tolist()}, and it is {sides.tolist()}")
        paint = np.empty((0, 3), np.uint8)
        if colours is not None:
            paint = _arrays.as_bytes("colours", _arrays.rows("colours", colours, 3, 4, count=len(cells))[:, :3])
        corner = tuple(_arrays.rows("origin", [origin], 3)[0].tolist())
        return cls._wrap(_native.Voxels(cells, paint, sides.tolist(), corner, voxel_size))

    @property
    def size(self) -> tuple[int, ...]:
        """Voxels along x, y and z."""
        return tuple(self._native.grid()[0])

    @property
    def origin(self) -> tuple[float, ...]:
        """The lowest corner of the grid."""
        return tuple(self._native.grid()[1])

    @property
    def voxel_size(self) -> float:
        """The side of a voxel."""
        return float(self._native.grid()[2])

    @cached_property
    def positions(self) -> Array:
        """(n, 3) uint32: indices into the grid."""
        return _arrays.frozen(self._native.positions())

    @cached_property
    def colours(self) -> Array:
        """(n, 3) uint8, sRGB."""
        return _arrays.frozen(self._native.colours())

    @cached_property
    def normals(self) -> Array:
        """(n, 3) float32, and zero where there is none."""
        return _arrays.frozen(self._native.normals())

    @cached_property
    def materials(self) -> Array:
        """(n,) uint16: equal where voxels are of one material."""
        return _arrays.frozen(self._native.materials())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        grid = np.zeros(self.size, dtype or bool)
        grid[tuple(self.positions.T)] = 1
        return grid

    def __repr__(self) -> str:
        return "<meshkiln.Voxels: {:,} in {} x {} x {}>".format(self._native.count(), *self.size)
