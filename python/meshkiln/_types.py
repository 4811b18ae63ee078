"""Names for the types that signatures share."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | PathLike[str]
Progress: TypeAlias = Callable[[str, float], object]
Report: TypeAlias = dict[str, Any]
Value: TypeAlias = str | float | Sequence[Any] | Mapping[Any, Any] | Array

__all__ = ["Array", "ArrayLike", "Path", "Progress", "Report", "Value"]
