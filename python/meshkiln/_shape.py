"""What models and voxels have in common."""

from typing import Any, Self

from ._errors import InputError
from ._types import Path, Report


class Shape:
    """Something that any job takes in place of a file. It never changes, so threads can share it."""

    _native: Any
    report: Report | None = None
    """The report of the job that made it, as `--json` prints it."""

    @classmethod
    def _wrap(cls, native: Any, report: Report | None = None) -> Self:
        shape = cls.__new__(cls)
        shape._native, shape.report = native, report
        return shape

    def save(self, path: Path, **options: Any) -> Report:
        """Writes it in the format that the extension names. The options are those of `convert`."""
        from ._jobs import convert

        return convert(self, path, **options)

    def __getstate__(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name in ("report", "lods")}
        return own | {"_native": (type(self._native), self._native.pickled())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        kind, data = state["_native"]
        vars(self).update(state, _native=kind.unpickled(data))

    def _repr_png_(self) -> bytes | None:
        from ._jobs import render

        try:
            return render(self, size=384, samples=4)._repr_png_()
        except InputError:
            return None  # There is nothing to draw.
