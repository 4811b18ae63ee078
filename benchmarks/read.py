"""Times reading a large OBJ, PLY, STL and GLB with meshkiln, Blender, assimp and trimesh.

Needs numpy, trimesh and bpy, the `assimp` command, and
`cargo build --release -p meshkiln-formats --example read`. Every reader runs in a process of its own on
a file in the page cache, and only its import call is timed. Peers do no optional processing.
"""

import argparse
import json
import re
import shutil
import struct
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import RELEASE, print_head, print_row, run, timed

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

TIMED = (
    "import sys, time\n{setup}\nstart = time.perf_counter()\n{call}\nprint('took approx', time.perf_counter() - start)"
)
BLENDER_IMPORTERS = {
    ".obj": "wm.obj_import",
    ".ply": "wm.ply_import",
    ".stl": "wm.stl_import",
    ".glb": "import_scene.gltf",
}


@dataclass
class Model:
    positions: Floats
    triangles: Indices


def terrain(triangle_count: int) -> Model:
    """A rough height field, in rows as a scanner would give it."""
    side = round((triangle_count / 2) ** 0.5) + 1
    x, z = np.meshgrid(np.linspace(-1, 1, side), np.linspace(-1, 1, side))
    y = 0.1 * np.sin(9 * x) * np.cos(7 * z) + np.random.default_rng(0).normal(0, 1e-4, x.shape)
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = (corner + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    return Model(np.stack([x, y, z], axis=-1).reshape(-1, 3).astype(np.float32), triangles.astype(np.uint32))


def write_obj(model: Model, path: Path) -> None:
    with path.open("w") as file:
        for line, rows in (("v %.6f %.6f %.6f\n", model.positions), ("f %d %d %d\n", model.triangles + 1)):
            for block in np.array_split(rows, 64):
                file.write((line * len(block)) % tuple(block.ravel().tolist()))


def write_ply(model: Model, path: Path) -> None:
    faces = np.zeros(len(model.triangles), dtype=[("count", "u1"), ("vertices", "<i4", 3)])
    faces["count"], faces["vertices"] = 3, model.triangles
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(model.positions)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    path.write_bytes(header.encode() + model.positions.tobytes() + faces.tobytes())


def write_stl(model: Model, path: Path) -> None:
    records = np.zeros(len(model.triangles), dtype=[("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["normal"], records["corners"] = (0, 1, 0), model.positions[model.triangles]
    path.write_bytes(bytes(80) + struct.pack("<I", len(records)) + records.tobytes())


def write_glb(model: Model, path: Path) -> None:
    positions, indices = model.positions.tobytes(), model.triangles.tobytes()
    bounds = {"min": model.positions.min(axis=0).tolist(), "max": model.positions.max(axis=0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": len(model.positions), "type": "VEC3", **bounds},
            {"bufferView": 1, "componentType": 5125, "count": model.triangles.size, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": len(positions)},
            {"buffer": 0, "byteOffset": len(positions), "byteLength": len(indices)},
        ],
        "buffers": [{"byteLength": len(positions) + len(indices)}],
    }
    text = json.dumps(document).encode()
    chunks = ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", positions + indices))
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
    path.write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)


WRITERS: dict[str, Callable[[Model, Path], None]] = {
    "obj": write_obj,
    "ply": write_ply,
    "stl": write_stl,
    "glb": write_glb,
}


def generate(folder: Path, triangle_count: int) -> None:
    model = terrain(triangle_count)
    for extension, write in WRITERS.items():
        write(model, folder / f"terrain.{extension}")


def peer_seconds(peer: str, path: Path) -> float:
    """The time that the peer reports for its import, in assimp's words."""
    if peer == "assimp":
        command = ["assimp", "info", str(path), "--raw"]
    elif peer == "trimesh":
        script = TIMED.format(setup="import trimesh", call="trimesh.load(sys.argv[1], process=False)")
        command = [sys.executable, "-c", script, str(path)]
    else:
        call = f"bpy.ops.{BLENDER_IMPORTERS[path.suffix]}(filepath=sys.argv[1])"
        command = [sys.executable, "-c", TIMED.format(setup="import bpy", call=call), str(path)]
    output = run(*command).output
    match = re.search(r"took approx\.? ([\d.]+)", output)
    if match is None:
        sys.exit(f"{peer} reported no time:\n{output}")
    return float(match[1])


def copy_seconds(path: Path) -> float:
    copy = path.with_name("copy")
    seconds, _ = timed(lambda: shutil.copyfile(path, copy))
    copy.unlink()
    return seconds


def measure(path: Path, reader: Path, repeats: int) -> list[str]:
    """A row of the table. A reader that takes over two seconds runs once; of the rest, the best run counts."""

    def best(seconds: Callable[[], float]) -> float:
        first = seconds()
        return first if first > 2 else min([first, *(seconds() for _ in range(repeats - 1))])

    runs = [run(reader, path) for _ in range(repeats)]
    reports = [ours.report for ours in runs]
    ours = min(report["seconds"] for report in reports)
    peak, scene = max(ours.megabytes for ours in runs), reports[0]["scene_bytes"] / 1e6
    peers = [best(partial(peer_seconds, peer, path)) for peer in ("Blender", "assimp", "trimesh")]
    return [
        f"{path.suffix[1:].upper()}, {path.stat().st_size / 1e6:.0f} MB",
        *(f"{seconds:.3f}" for seconds in (ours, *peers, best(partial(copy_seconds, path)))),
        f"{min(peers) / ours:.1f}x",
        f"{peak:.0f} MB, {peak / scene:.1f}x",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--reader", type=Path, default=RELEASE / "examples/read")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        # A child's peak memory counts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(generate, Path(name), args.triangles).result()
        print_head("File", "meshkiln", "Blender", "assimp", "trimesh", "Copying", "Lead", "Peak memory, of scene")
        for extension in WRITERS:
            print_row(*measure(Path(name) / f"terrain.{extension}", args.reader, args.repeats))


if __name__ == "__main__":
    main()
