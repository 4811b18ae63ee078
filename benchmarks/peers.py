"""Other programs that do meshkiln's jobs, from file to file, for `all.py`.

As a script it runs one that is a Python package, and prints its seconds without those of importing it.
"""

import importlib
import importlib.util
import json
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from shots import Shot
from timing import timed

Options = dict[str, Any]
# The share of its triangles that a simplified model keeps.
KEPT = 0.25


def load(source: Path) -> Any:
    import trimesh

    # With materials, joining the parts would pack all their textures into one.
    return trimesh.load_mesh(source, process=False, skip_materials=True)


def unwrap_with_xatlas(source: Path, options: Options) -> None:
    from unwrap import with_xatlas

    with_xatlas(source)


def render_with_cycles(source: Path, options: Options) -> None:
    from render import cycles

    cycles(Shot.parse(f"{source}:{options['eye']}:{options['target']}"), source.parent, threads=0)(
        options["samples"], 0
    )


def voxelize_with_trimesh(source: Path, options: Options) -> None:
    mesh = load(source)
    mesh.voxelized(mesh.extents.max() / options["resolution"], max_iter=None)


def sample_with_trimesh(source: Path, options: Options) -> None:
    import trimesh

    trimesh.PointCloud(load(source).sample(options["count"])).export(options["output"])


def convert_with_trimesh(source: Path, options: Options) -> None:
    import trimesh

    trimesh.load_scene(source, process=False).export(options["output"])


def check_with_trimesh(source: Path, options: Options) -> None:
    mesh = load(source)
    mesh.merge_vertices(merge_tex=True, merge_norm=True)
    print(mesh.is_watertight, mesh.body_count, file=sys.stderr)


# For each job: the peer's title, the packages that it needs, and its call.
PACKAGES: dict[str, tuple[str, list[str], Callable[[Path, Options], None]]] = {
    "unwrap": ("xatlas", ["xatlas", "trimesh", "scipy"], unwrap_with_xatlas),
    "render": ("Cycles, equal samples", ["bpy", "trimesh", "PIL"], render_with_cycles),
    "voxelize": ("trimesh, no colour or file", ["trimesh", "scipy"], voxelize_with_trimesh),
    "stylize": ("trimesh, no colour", ["trimesh"], sample_with_trimesh),
    "convert": ("trimesh", ["trimesh"], convert_with_trimesh),
    "info": ("trimesh, fewer checks", ["trimesh", "scipy"], check_with_trimesh),
}
PROGRAMS = {
    "simplify": f"gltfpack -i {{source}} -o {{result}} -noq -sv -sp -se 1 -si {KEPT}",
    "convert": "assimp export {source} {result}",
}


def installed_programs() -> Iterator[tuple[str, str]]:
    """Each job and command line."""
    return ((job, line) for job, line in PROGRAMS.items() if shutil.which(line.split()[0]))


def installed_package(job: str) -> str | None:
    """Its title."""
    return PACKAGES[job][0] if job in PACKAGES and all(map(importlib.util.find_spec, PACKAGES[job][1])) else None


if __name__ == "__main__":
    job, inputs, options = json.loads(sys.argv[1])
    _, packages, call = PACKAGES[job]
    for package in packages:
        importlib.import_module(package)
    print("\nseconds:", timed(lambda: call(Path(inputs[0]), options))[0], flush=True)
