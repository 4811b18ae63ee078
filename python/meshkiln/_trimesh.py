"""To and from trimesh, whose v points up and whose vertex colours are sRGB bytes."""

from typing import Any

import numpy as np
import trimesh
from trimesh.visual import TextureVisuals
from trimesh.visual.material import MultiMaterial, PBRMaterial

from . import _arrays
from ._errors import InputError
from ._material import SLOTS, Material, Texture
from ._model import Model
from ._types import Array

TEXTURES = dict(zip(SLOTS, ("baseColor", "metallicRoughness", "normal", "occlusion", "emissive"), strict=True))


def _flipped(uvs: Array) -> Array:
    return np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])


def _material(given: Any, has_uvs: bool) -> Material:
    is_pbr = isinstance(given, PBRMaterial)
    pbr = given if is_pbr else given.to_pbr()
    textures = {f"{slot}_texture": getattr(pbr, f"{name}Texture") for slot, name in TEXTURES.items() if has_uvs}

    def stated(name: str, absent: Any) -> Any:
        return absent if getattr(pbr, name) is None else getattr(pbr, name)

    # trimesh gives a plain picture its default grey as a factor, which is not meant to darken it.
    is_tinted = is_pbr or textures.get("base_colour_texture") is None
    return Material(
        name=pbr.name or "",
        base_colour=np.divide(stated("baseColorFactor", [255] * 4), 255).tolist() if is_tinted else (1, 1, 1),
        metallic=stated("metallicFactor", float(is_pbr)),
        roughness=stated("roughnessFactor", 1.0),
        emissive=stated("emissiveFactor", (0, 0, 0)),
        alpha_mode=stated("alphaMode", "opaque").lower(),
        alpha_cutoff=stated("alphaCutoff", 0.5),
        double_sided=bool(pbr.doubleSided) or not is_pbr,
        **textures,
    )


def _fields(mesh: Any) -> dict[str, Any]:
    visual = mesh.visual
    fields = {"vertices": mesh.vertices, "faces": mesh.faces}
    # Asking for them would make smooth ones, where a flat mesh has none.
    if "vertex_normals" in mesh._cache:
        fields["normals"] = mesh.vertex_normals
    if visual.kind == "vertex":
        fields["colours"] = visual.vertex_colors
    elif visual.kind == "face":
        fields = {name: values[mesh.faces.ravel()] for name, values in fields.items() if name != "faces"}
        fields |= {"faces": np.arange(mesh.faces.size).reshape(-1, 3), "colours": visual.face_colors.repeat(3, 0)}
    elif visual.kind == "texture":
        several = isinstance(visual.material, MultiMaterial)
        given = visual.material.materials if several else [visual.material]
        fields["materials"] = [_material(material, visual.uv is not None) for material in given]
        fields["face_materials"] = visual.face_materials if several else None
        fields["uvs"] = None if visual.uv is None else _flipped(visual.uv)
        fields["colours"] = visual.vertex_attributes.data.get("color")
    return fields


def _joined(models: list[Model]) -> Model:
    starts = np.cumsum([0] + [len(model.vertices) for model in models])
    firsts = np.cumsum([0] + [len(model.materials) for model in models])

    def stacked(name: str, absent: tuple[int, ...]) -> Array | None:
        parts = [getattr(model, name) for model in models]
        filled = [np.tile(np.array(absent, np.float32), (len(model.vertices), 1)) for model in models]
        if all(part is None for part in parts):
            return None
        return np.vstack([fill if part is None else part for part, fill in zip(parts, filled, strict=True)])

    return Model(
        np.vstack([model.vertices for model in models]),
        np.vstack([model.faces + start for model, start in zip(models, starts, strict=False)]),
        normals=stacked("normals", (0, 0, 0)),
        uvs=stacked("uvs", (0, 0)),
        colours=stacked("colours", (1, 1, 1, 1)),
        materials=[material for model in models for material in model.materials],
        face_materials=np.hstack([model.face_materials + first for model, first in zip(models, firsts, strict=False)]),
    )


def from_trimesh(given: Any) -> Model:
    if isinstance(given, trimesh.PointCloud):
        return Model(given.vertices, colours=given.colors if len(given.colors) else None)
    parts = given.dump() if isinstance(given, trimesh.Scene) else [given]
    models = [Model(**_fields(part)) for part in parts if isinstance(part, trimesh.Trimesh)]
    if not models:
        raise InputError(
            f"this {type(given).__name__} has no meshes; give a Trimesh, a PointCloud or a Scene of meshes"
        )
    return models[0] if len(models) == 1 else _joined(models)


def _looked_up(model: Model, texture: Texture) -> Array:
    """Where each vertex lies in the picture, by KHR_texture_transform."""
    cos, sin = np.cos(texture.rotation), np.sin(texture.rotation)
    placed: Array = (model.uv_sets[texture.uv_set] * texture.scale) @ np.array([[cos, -sin], [sin, cos]])
    return placed + texture.offset


def _visual(model: Model, material: Material, colours: Array | None) -> Any:
    """trimesh has one UV set, so textures that lie in another than the first texture's are left out."""
    from PIL.Image import fromarray

    slots = {name: getattr(material, f"{slot}_texture") for slot, name in TEXTURES.items()}
    textures = {name: it for name, it in slots.items() if it is not None and it.uv_set < len(model.uv_sets)}
    first = next(iter(textures.values()), None)
    uvs = model.uvs if first is None else _looked_up(model, first)
    pbr = PBRMaterial(
        name=material.name or None,
        baseColorFactor=np.array(material.base_colour, np.float64),
        metallicFactor=material.metallic,
        roughnessFactor=material.roughness,
        emissiveFactor=np.clip(material.emissive, 0, 1),
        alphaMode=material.alpha_mode.upper(),
        alphaCutoff=material.alpha_cutoff if material.alpha_mode == "mask" else None,
        doubleSided=material.double_sided,
        **{
            f"{name}Texture": fromarray(it.pixels)
            for name, it in textures.items()
            if first and it.uv_set == first.uv_set
        },
    )
    visual = TextureVisuals(uv=None if uvs is None else _flipped(uvs), material=pbr)
    if colours is not None:
        visual.vertex_attributes["color"] = colours
    return visual


def to_trimesh(model: Model) -> Any:
    colours = None if model.colours is None else _arrays.srgb(model.colours)
    if not len(model.faces):
        return trimesh.PointCloud(model.vertices.copy(), colors=colours)
    used = np.unique(model.face_materials)
    has_textures = any(getattr(it, f"{slot}_texture") is not None for it in model.materials for slot in SLOTS)

    def part(index: int | None) -> Any:
        faces = model.faces if index is None else model.faces[model.face_materials == index]
        mesh = trimesh.Trimesh(model.vertices.copy(), faces, vertex_colors=colours, process=False)
        if index is not None:
            mesh.visual = _visual(model, model.materials[index] if index >= 0 else Material(), colours)
        if model.normals is not None:
            mesh.vertex_normals = model.normals
        if index is not None and len(used) > 1:
            mesh.remove_unreferenced_vertices()
        return mesh

    if model.colours is not None and not has_textures:
        # trimesh has either vertex colours or a material. Index -1 takes the white at the end.
        tints = np.array([*(material.base_colour for material in model.materials), (1, 1, 1, 1)], np.float32)
        tinted = model.colours.copy()
        tinted[model.faces] = model.colours[model.faces] * tints[model.face_materials, None]
        colours = _arrays.srgb(tinted)
        return part(None)
    return part(used[0]) if len(used) == 1 else trimesh.util.concatenate([part(index) for index in used])
