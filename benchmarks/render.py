"""Times the undenoised CPU path tracer beside Cycles and Mitsuba 3, at equal noise.

Each peer renders a fixed number of samples twice, with different seeds; the RMS difference of the two sRGB pictures,
over the root of two, is its error against its own converged picture. meshkiln's time to reach that error is
interpolated between powers of two. Times are CPU seconds without loading or building. Needs bpy, mitsuba and trimesh.
"""

from __future__ import annotations

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from shots import BOUNCES, FOV, SIZE, SKY, Shot
from timing import MESHKILN, print_head, print_row, run, spelled

Picture = np.ndarray[Any, Any]
# From samples and a seed to an sRGB picture and its CPU seconds.
Renderer = Callable[[int, int], tuple[Picture, float]]


def read_png(path: Path) -> Picture:
    return np.asarray(Image.open(path).convert("RGB"), np.float32) / 255


def meshkiln(binary: Path, shot: Shot, folder: Path) -> Renderer:
    def draw(size: int, samples: int, seed: int) -> tuple[Picture, float]:
        options = shot.undenoised() | {"size": size, "samples": samples, "seed": seed, "device": "cpu", "threads": 1}
        seconds = run(binary, "render", shot.model, "-o", folder / "ours.png", *spelled(options)).cpu_seconds
        return read_png(folder / "ours.png"), seconds

    loading = min(draw(1, 1, 0)[1] for _ in range(3))

    def render(samples: int, seed: int) -> tuple[Picture, float]:
        picture, seconds = draw(SIZE, samples, seed)
        return picture, seconds - loading

    return render


def cycles(shot: Shot, folder: Path, threads: int = 1) -> Renderer:
    """With 0 `threads`, it uses all cores."""
    import bpy
    from mathutils import Vector

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(shot.model), loglevel=50)
    scene = bpy.context.scene
    eye, target = (Vector((x, -z, y)) for x, y, z in (shot.eye, shot.target))
    scene.camera = bpy.data.objects.new("eye", bpy.data.cameras.new("eye"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.rotation_euler = eye, (eye - target).to_track_quat("Z", "Y").to_euler()
    scene.camera.data.angle, scene.camera.data.clip_end = np.radians(FOV), 100 * (eye - target).length
    scene.world = bpy.data.worlds.new("sky")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (SKY, SKY, SKY, 1)
    scene.view_settings.view_transform = "Standard"
    settings = {"engine": "CYCLES", "resolution_x": SIZE, "resolution_y": SIZE, "dither_intensity": 0}
    settings |= {"use_persistent_data": True, "filepath": str(folder / "c.png")}
    settings |= {"threads_mode": "FIXED", "threads": threads} if threads else {}
    for name, value in settings.items():
        setattr(scene.render, name, value)
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.cycles.sample_clamp_indirect = scene.cycles.blur_glossy = 0
    scene.cycles.max_bounces = scene.cycles.diffuse_bounces = scene.cycles.glossy_bounces = BOUNCES

    def render(samples: int, seed: int) -> tuple[Picture, float]:
        scene.cycles.samples, scene.cycles.seed = samples, seed
        scene.update_tag()
        start = time.process_time()
        bpy.ops.render.render()
        seconds = time.process_time() - start
        bpy.data.images["Render Result"].save_render(scene.render.filepath)
        return read_png(folder / "c.png"), seconds

    return render


def mitsuba_material(material: Any) -> dict[str, Any]:
    import mitsuba as mi

    def bitmap(values: Picture) -> dict[str, Any]:
        return {"type": "bitmap", "bitmap": mi.Bitmap(np.ascontiguousarray(values[::-1], np.float32)), "raw": True}

    def pixels(image: Image.Image) -> Picture:
        return np.asarray(np.asarray(image.convert("RGB")) / 255)

    factor = np.ones(4) if material.baseColorFactor is None else np.asarray(material.baseColorFactor) / 255
    roughness, metallic = (1.0 if x is None else x for x in (material.roughnessFactor, material.metallicFactor))
    bsdf = {"type": "principled", "base_color": {"type": "rgb", "value": list(factor[:3])}}
    result: dict[str, Any] = bsdf | {"roughness": roughness, "metallic": metallic}
    if material.baseColorTexture is not None:
        result["base_color"] = bitmap(pixels(material.baseColorTexture) ** 2.2 * factor[:3])
    if material.metallicRoughnessTexture is not None:
        packed = pixels(material.metallicRoughnessTexture)
        result |= {"roughness": bitmap(packed[..., 1:2] * roughness), "metallic": bitmap(packed[..., 2:] * metallic)}
    if material.normalTexture is not None:
        result = {"type": "normalmap", "normalmap": bitmap(pixels(material.normalTexture)), "bsdf": result}
    result = {"type": "twosided", "bsdf": result}
    return {"type": "mask", "opacity": float(factor[3]), "bsdf": result} if material.alphaMode == "BLEND" else result


def mitsuba(variant: str, binary: Path, shot: Shot, folder: Path) -> Renderer:
    """Mitsuba reads no glTF, so this carries over the core materials, and leaves clearcoat out."""
    import mitsuba as mi

    mi.set_variant(variant)
    plain = folder / "plain.glb"
    run(binary, "convert", shot.model, "-o", plain, "--texture-format", "png")
    data = plain.read_bytes()
    materials = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["materials"]
    strengths = {m.get("name"): m.get("extensions", {}).get("KHR_materials_emissive_strength", {}) for m in materials}
    film = {"type": "hdrfilm", "width": SIZE, "height": SIZE, "rfilter": {"type": "tent"}}
    to_world = mi.ScalarTransform4f().look_at(shot.eye, shot.target, [0, 1, 0])
    sensor = {"type": "perspective", "fov": FOV, "to_world": to_world, "far_clip": 1e6, "film": film}
    scene: dict[str, Any] = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": BOUNCES + 2},
        "sensor": sensor | {"sampler": {"type": "ldsampler"}},
        "sky": {"type": "constant", "radiance": SKY},
    }
    for index, mesh in enumerate(trimesh.load_scene(plain).dump()):
        material, properties = mesh.visual.material, mi.Properties()
        properties["bsdf"] = mi.load_dict(mitsuba_material(material))
        if material.emissiveFactor is not None and material.alphaMode != "BLEND" and any(material.emissiveFactor):
            radiance = material.emissiveFactor * strengths[material.name].get("emissiveStrength", 1)
            properties["emitter"] = mi.load_dict({"type": "area", "radiance": {"type": "rgb", "value": list(radiance)}})
            # Its lights shine one way, so a two-sided one needs a second sheet.
            back = mesh.copy()
            back.invert()
            back.vertices += back.vertex_normals * 1e-4 * mesh.scale
            mesh = trimesh.Trimesh(
                np.vstack([mesh.vertices, back.vertices]),
                np.vstack([mesh.faces, back.faces + len(mesh.vertices)]),
                process=False,
            )
        has_uvs = getattr(mesh.visual, "uv", None) is not None
        shape = mi.Mesh(f"m{index}", len(mesh.vertices), len(mesh.faces), properties, True, has_uvs)
        values = mi.traverse(shape)
        values["vertex_positions"] = np.array(mesh.vertices, np.float32).ravel()
        values["faces"] = np.array(mesh.faces, np.uint32).ravel()
        if has_uvs:
            values["vertex_texcoords"] = np.array(mesh.visual.uv, np.float32).ravel()
        values.update()
        values["vertex_normals"] = np.array(mesh.vertex_normals, np.float32).ravel()
        values.update()
        scene[f"m{index}"] = shape
    loaded = mi.load_dict(scene)

    def render(samples: int, seed: int) -> tuple[Picture, float]:
        start = time.process_time()
        linear = np.array(mi.render(loaded, spp=samples, seed=seed)).clip(0, 1)
        seconds = time.process_time() - start
        return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055), seconds

    return render


def measure(render: Renderer, samples: int) -> tuple[float, float]:
    """The error, and the lesser of the two times, since the first may include compiling."""
    (first, one), (second, other) = render(samples, 1), render(samples, 2)
    return float(np.sqrt(((first - second) ** 2).mean() / 2)), min(one, other)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shots", type=Shot.parse, nargs="+", metavar="MODEL:EYE:TARGET")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    parser.add_argument("--samples", type=int, default=64, help="the peers'; a power of four")
    args = parser.parse_args()

    print_head("Scene", "Peer", "Error", "Its seconds", "meshkiln's", "Lead", names=2)
    with tempfile.TemporaryDirectory() as name:
        for shot in args.shots:
            folder = Path(name)
            peers = {"Cycles": measure(cycles(shot, folder), args.samples)}
            peers["Mitsuba"] = measure(mitsuba("llvm_ad_rgb", args.meshkiln, shot, folder), args.samples)
            ours, curve, samples = meshkiln(args.meshkiln, shot, folder), list[tuple[float, float]](), args.samples // 8
            while not curve or curve[0][0] > min(error for error, _ in peers.values()):
                curve.insert(0, measure(ours, samples))
                samples *= 2
            errors, times = np.log(curve).T
            for peer, (error, seconds) in peers.items():
                own = np.exp(np.interp(np.log(error), errors, times))
                print_row(shot.model.stem, peer, f"{error:.4f} | {seconds:.2f} | {own:.2f} | {seconds / own:.1f}x")


if __name__ == "__main__":
    main()
