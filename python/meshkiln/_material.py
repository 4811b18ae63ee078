"""glTF's core material, with textures as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays
from ._errors import InputError
from ._types import Array, ArrayLike

SLOTS = ("base_colour", "metallic_roughness", "normal", "occlusion", "emissive")


@dataclass(frozen=True, eq=False)
class Texture:
    """A picture in rows from the top, and how it lies on the surface. It converts to its pixels."""

    pixels: ArrayLike
    uv_set: int = 0
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    wrap: Literal["repeat", "clamp", "mirror"] | tuple[str, str] = ("repeat", "repeat")
    nearest: bool = False

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)


@dataclass(frozen=True, eq=False)
class Material:
    """Linear factors, and textures that multiply them. A texture may be given as a bare array or a Pillow image.

    Colour and emissive textures are sRGB. Roughness is in green and metalness in blue.
    """

    name: str = ""
    base_colour: Sequence[float] = (1.0, 1.0, 1.0, 1.0)
    metallic: float = 0.0
    roughness: float = 0.5
    emissive: Sequence[float] = (0.0, 0.0, 0.0)
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = True
    unlit: bool = False
    base_colour_texture: Texture | ArrayLike | None = None
    metallic_roughness_texture: Texture | ArrayLike | None = None
    normal_texture: Texture | ArrayLike | None = None
    occlusion_texture: Texture | ArrayLike | None = None
    emissive_texture: Texture | ArrayLike | None = None


def _factors(name: str, values: Any, width: int, most: float = np.inf) -> tuple[float, ...]:
    factors = _arrays.finite(name, _arrays.numbers(name, values).ravel(), np.float32)
    if len(factors) != width or factors.min() < 0 or factors.max() > most:
        raise InputError(f"{name} must be {width} number(s) from 0 to {most}, not {values}")
    return tuple(factors.tolist())


def to_native(materials: Sequence[Material], uv_sets: int) -> tuple[list[dict[str, Any]], list[Array]]:
    """The materials' fields, and their images, each once."""
    images: dict[int, tuple[int, Array]] = {}

    def texture(name: str, given: Texture | ArrayLike | None) -> dict[str, Any] | None:
        if given is None:
            return None
        given = given if isinstance(given, Texture) else Texture(given)
        if not 0 <= given.uv_set < uv_sets:
            raise InputError(f"{name} needs UV set {given.uv_set}, and the model has {uv_sets}; give it uvs")
        placing = _arrays.finite(name, np.array([*given.offset, *given.scale, given.rotation]), np.float32).tolist()
        if id(given.pixels) not in images:
            images[id(given.pixels)] = len(images), _arrays.pixels(name, given.pixels)
        wrap = (given.wrap, given.wrap) if isinstance(given.wrap, str) else tuple(given.wrap)
        pairs = {"offset": tuple(placing[:2]), "scale": tuple(placing[2:4]), "wrap": wrap}
        return vars(given) | pairs | {"image": images[id(given.pixels)][0]}

    def fields(material: Material) -> dict[str, Any]:
        for share in ("metallic", "roughness", "occlusion_strength", "alpha_cutoff"):
            _factors(share, getattr(material, share), 1, 1)
        _factors("normal_scale", abs(material.normal_scale), 1)
        colour = [*material.base_colour, 1.0] if len(material.base_colour) == 3 else material.base_colour
        return vars(material) | {
            "base_colour": _factors("base_colour", colour, 4, 1),
            "emissive": _factors("emissive", material.emissive, 3),
            "textures": [texture(f"{slot}_texture", getattr(material, f"{slot}_texture")) for slot in SLOTS],
        }

    return [fields(material) for material in materials], [image for _, image in images.values()]


def from_native(fields: dict[str, Any], images: Sequence[Array]) -> Material:
    for slot, texture in zip(SLOTS, fields.pop("textures"), strict=True):
        fields[f"{slot}_texture"] = texture and Texture(images[texture.pop("image")], **texture)
    return Material(**fields)
