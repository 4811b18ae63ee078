"""Turns arrays of any ordinary dtype and layout into those that the native module takes."""

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._errors import InputError
from ._types import Array, ArrayLike


def numbers(name: str, values: ArrayLike) -> Array:
    """`values` as an array of real numbers, in the dtype that they have."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} must be real numbers, not {array.dtype}")
    return array


def packed(array: Array, dtype: DTypeLike) -> Array:
    # A view sheds an explicit byte order, which the buffer protocol would spell differently.
    return np.require(array, dtype, ["C", "A"]).view(dtype)


def finite(name: str, array: Array, dtype: DTypeLike) -> Array:
    with np.errstate(over="ignore"):
        array = packed(array, dtype)
    if not np.isfinite(array).all():
        raise InputError(f"{name} has values that are NaN, infinite or too large")
    return array


def whole(name: str, array: Array, least: int, most: int, dtype: DTypeLike) -> Array:
    """Refuses what a cast would round or wrap."""
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise InputError(f"{name} must be whole numbers")
    if array.size and not least <= array.min().item() <= array.max().item() <= most:
        raise InputError(f"{name} must be from {least} to {most}, but are from {array.min()} to {array.max()}")
    return packed(array, dtype)


def rows(name: str, values: ArrayLike, *widths: int, count: int | None = None) -> Array:
    array = numbers(name, values)
    if array.shape == (0,):
        array = array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths or count not in (None, len(array)):
        shape = f"({'n' if count is None else count}, {' or '.join(map(str, widths))})"
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    return array


def shares(name: str, array: Array) -> Array:
    """From 0 to 1. Floats that count to 255 are refused, since clipping would turn them white."""
    values = finite(name, array, np.float32)
    if values.size and values.max() > 2:
        raise InputError(f"{name} are floats up to {values.max()}; give them from 0 to 1, or as integers")
    return packed(values.clip(0, 1), np.float32)


def as_bytes(name: str, array: Array) -> Array:
    """Floats and booleans count from 0 to 1, uint16 to 65,535, and other integers to 255."""
    if array.dtype.kind in "bf":
        return packed(np.rint(shares(name, array) * 255), np.uint8)
    if (array.dtype.kind, array.itemsize) == ("u", 2):
        return packed(np.rint(array / 257), np.uint8)
    return whole(name, array, 0, 255, np.uint8)


def _channels(name: str, values: ArrayLike) -> Array:
    array = numbers(name, values)
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise InputError(f"{name} must have the shape (height, width) or (height, width, 1 to 4), not {array.shape}")
    return array[..., [0, 0, 0, 1][: array.shape[2] + 2]] if array.shape[2] < 3 else array


def with_alpha(colours: Array, opaque: int) -> Array:
    if colours.shape[-1] == 4:
        return colours
    return packed(np.concatenate([colours, np.full_like(colours[..., :1], opaque)], axis=-1), colours.dtype)


def pixels(name: str, values: ArrayLike) -> Array:
    """RGBA bytes, from grey, grey and alpha, RGB, RGBA or a Pillow image."""
    if hasattr(values, "getpalette") and getattr(values, "mode", "") not in ("I;16", "F"):
        values = values.convert("RGBA")  # type: ignore[union-attr]
    return with_alpha(as_bytes(name, _channels(name, values)), 255)


def linear(name: str, colours: Array) -> Array:
    """Floats are linear already, and integers are sRGB with a linear alpha."""
    if colours.dtype.kind == "f":
        return finite(name, colours, np.float32)
    octets = as_bytes(name, colours)
    light = _native.to_linear(packed(octets[..., :3], np.uint8)).reshape(*octets.shape[:-1], 3)
    return packed(np.concatenate([light, octets[..., 3:] / np.float32(255)], axis=-1), np.float32)


def srgb(colours: Array) -> Array:
    """Rows of linear RGBA as bytes."""
    return np.hstack([_native.to_srgb(packed(colours[:, :3], np.float32)), as_bytes("alpha", colours[:, 3:])])


def radiance(name: str, values: ArrayLike) -> Array:
    return packed(linear(name, _channels(name, values)[..., :3]).clip(min=0), np.float32)


def frozen(array: Array) -> Array:
    """Marks a copy of native data, where a change would have no effect."""
    array.flags.writeable = False
    return array
