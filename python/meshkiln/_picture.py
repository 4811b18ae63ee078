"""What `render` returns."""

import os
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _native
from ._errors import OutputError
from ._types import Array, Path, Report


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """A picture in rows from the top. With several frames, every array has one more axis in front.

    It converts to its `pixels`.
    """

    pixels: Array
    """(height, width, 4) uint8: tone-mapped sRGB, with straight alpha."""
    linear: Array
    """(height, width, 4) float32: the light itself, multiplied by alpha."""
    passes: dict[str, Array] = field(default_factory=dict)
    """The passes that were asked for, by name, each like `linear`."""
    fps: float = 1.0
    """Frames in a second."""
    report: Report | None = None
    """The report of the job that made it, as `--json` prints it."""

    def _frames(self) -> list[Array]:
        return [_arrays.pixels("pixels", frame) for frame in self.pixels.reshape(-1, *self.pixels.shape[-3:])]

    def save(self, path: Path) -> None:
        """Writes `pixels` as a PNG, which is animated if there are several frames."""
        if not os.fspath(path).lower().endswith((".png", ".apng")):
            raise OutputError(f"{path}: a Picture is saved as .png; for EXR, give `render` an output")
        _native.save_png(path, self._frames(), self.fps)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)

    def _repr_png_(self) -> bytes:
        return _native.encode_png(self._frames(), self.fps)

    def __repr__(self) -> str:
        return f"<meshkiln.Picture: pixels of shape {self.pixels.shape}>"
