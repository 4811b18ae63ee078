"""Models, and their arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import _arrays, _material, _native
from ._errors import InputError
from ._material import Material
from ._shape import Shape
from ._types import Array, ArrayLike


class Model(Shape):
    """Meshes and materials, with whatever else their file held: nodes, skins, animations, cameras and lights.

    Its arrays are read-only copies of all that is drawn, posed and in world space. As in glTF, Y is up, front faces
    are counter-clockwise, and v points down.
    """

    lods: Sequence["Model"] = ()
    """The lower levels of detail that `remesh(lods=...)` made."""

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colours: ArrayLike | None = None,
        materials: Material | Sequence[Material] = (),
        face_materials: ArrayLike | None = None,
    ) -> None:
        """Copies arrays of any dtype and layout. Without `faces`, which are triangles or quads, it is a point cloud.

        `normals`, `uvs` and `colours` have a row for each vertex, and `uvs` may be several sets. Colours are RGB or
        RGBA: linear if they are floats, and sRGB if they are integers. `face_materials` index `materials`, with -1
        for none; without them, every face has the first.
        """
        positions = _arrays.finite("vertices", _arrays.rows("vertices", vertices, 3), np.float64)
        count = len(positions)
        corners = _arrays.rows("faces", () if faces is None else faces, 3, 4)
        corners = _arrays.whole("faces", corners, 0, count - 1, np.uint32)
        materials = [materials] if isinstance(materials, Material) else materials
        chosen = _arrays.numbers("face_materials", () if face_materials is None else face_materials)
        if face_materials is not None and chosen.shape != (len(corners),):
            raise InputError(f"face_materials must have the shape {(len(corners),)}, not {chosen.shape}")
        chosen = _arrays.whole("face_materials", chosen, -1, len(materials) - 1, np.int32)
        if corners.shape[1] == 4:
            corners, chosen = _arrays.packed(corners[:, [0, 1, 2, 0, 2, 3]], np.uint32), chosen.repeat(2)

        def attribute(name: str, values: ArrayLike, width: int) -> Array:
            return _arrays.finite(name, _arrays.rows(name, values, width, count=count), np.float32)

        sets = _arrays.numbers("uvs", () if uvs is None else uvs)
        arrays: dict[str, Any] = {"vertices": positions, "faces": corners, "face_materials": chosen}
        arrays["uv_sets"] = [attribute("uvs", one, 2) for one in (sets if sets.ndim == 3 else [sets]) if sets.size]
        arrays["normals"] = arrays["colours"] = np.empty(0, np.float32)
        if normals is not None:
            arrays["normals"] = attribute("normals", normals, 3)
        if colours is not None:
            light = _arrays.linear("colours", _arrays.rows("colours", colours, 3, 4, count=count))
            arrays["colours"] = _arrays.with_alpha(_arrays.shares("colours", light), 1)
        self._native = _native.Model(arrays, *_material.to_native(materials, len(arrays["uv_sets"])))

    @staticmethod
    def from_trimesh(mesh: Any) -> "Model":
        """Copies a trimesh `Trimesh`, `PointCloud` or `Scene`, with its colours or its materials."""
        from ._trimesh import from_trimesh

        return from_trimesh(mesh)

    def to_trimesh(self) -> Any:
        """One `Trimesh`, or a `PointCloud` if there are no faces. trimesh packs several materials into one."""
        from ._trimesh import to_trimesh

        return to_trimesh(self)

    @cached_property
    def _geometry(self) -> dict[str, Any]:
        return dict(self._native.geometry())

    def _attribute(self, name: str) -> Array | None:
        return _arrays.frozen(self._geometry[name]) if len(self._geometry[name]) else None

    @property
    def vertices(self) -> Array:
        """(n, 3) float64. A vertex is repeated where its normal or its UVs differ between faces."""
        return _arrays.frozen(self._geometry["vertices"])

    @property
    def faces(self) -> Array:
        """(m, 3) uint32."""
        return _arrays.frozen(self._geometry["faces"])

    @property
    def lines(self) -> Array:
        """(k, 2) uint32: the ends of any line segments."""
        return _arrays.frozen(self._geometry["lines"])

    @property
    def normals(self) -> Array | None:
        """(n, 3) float32, and zero in parts that have none."""
        return self._attribute("normals")

    @property
    def uv_sets(self) -> tuple[Array, ...]:
        """Each (n, 2) float32."""
        return tuple(map(_arrays.frozen, self._geometry["uv_sets"]))

    @property
    def uvs(self) -> Array | None:
        """The first of the UV sets."""
        return next(iter(self.uv_sets), None)

    @property
    def colours(self) -> Array | None:
        """(n, 4) float32, linear."""
        return self._attribute("colours")

    @property
    def face_materials(self) -> Array:
        """(m,) int32: indices into `materials`, or -1."""
        return _arrays.frozen(self._geometry["face_materials"])

    @cached_property
    def materials(self) -> tuple[Material, ...]:
        """Their core properties, with textures as (height, width, 4) uint8."""
        images = [_arrays.frozen(image) for image in self._native.images()]
        return tuple(_material.from_native(fields, images) for fields in self._native.materials())

    @cached_property
    def maps(self) -> dict[str, Array]:
        """The baked maps that no material holds, such as `lightmap`, as linear (side, side, 4) float32."""
        return {loose["name"]: _arrays.frozen(loose["values"]) for loose in self._native.maps()}

    def __repr__(self) -> str:
        return "<meshkiln.Model: {:,} vertices, {:,} triangles>".format(*self._native.counts())
