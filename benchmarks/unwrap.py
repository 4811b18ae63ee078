"""Times `meshkiln unwrap` beside xatlas on remeshed models, for a 2048 texture with 2 texels of padding.

Needs numpy, scipy, trimesh and xatlas. meshkiln is timed as a whole process, and xatlas only while it generates.
Both atlases are measured here, by the same code.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import trimesh
import xatlas
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from timing import MESHKILN, print_head, print_row, run, timed

SIDE = 2048
PADDING = 2


def charts_and_utilisation(uvs: NDArray[np.float64], faces: NDArray[np.int64]) -> tuple[int, float]:
    points, numbers = np.unique(uvs, axis=0, return_inverse=True)
    welded = numbers.ravel()[faces]
    links = (welded.ravel(), np.roll(welded, 1, axis=1).ravel())
    charts = connected_components(coo_matrix((np.ones(welded.size), links), (len(points),) * 2), directed=False)[0]
    b, c = (uvs[faces[:, corner]] - uvs[faces[:, 0]] for corner in (1, 2))
    return int(charts), float(np.abs(b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]).sum() / 2)


def with_meshkiln(meshkiln: Path, path: Path) -> tuple[float, int, float]:
    result = path.with_name("unwrapped.glb")
    seconds = run(meshkiln, "unwrap", path, "-o", result, "--texture", SIDE, "--padding", PADDING).seconds
    mesh = trimesh.load_mesh(result, process=False)
    return seconds, *charts_and_utilisation(mesh.visual.uv, mesh.faces)


def with_xatlas(path: Path) -> tuple[float, int, float]:
    mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
    mesh.merge_vertices(merge_tex=True, merge_norm=True)
    atlas, packing = xatlas.Atlas(), xatlas.PackOptions()
    packing.resolution, packing.padding = SIDE, PADDING
    atlas.add_mesh(mesh.vertices * (100 / mesh.extents.max()), mesh.faces)
    seconds, _ = timed(lambda: atlas.generate(pack_options=packing))
    _, faces, uvs = atlas[0]
    return seconds, *charts_and_utilisation(uvs, faces)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--triangles", default="10000")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    args = parser.parse_args()
    print_head("Model", "Triangles", "Seconds", "xatlas", "Lead", "Charts", "xatlas", "Utilisation", "xatlas")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mesh.glb"
        for model in args.models:
            run(args.meshkiln, "remesh", model, "-o", path, "--triangles", args.triangles, "--paint", "none")
            ours, peer = with_meshkiln(args.meshkiln, path), with_xatlas(path)
            times = f"{ours[0]:.2f} | {peer[0]:.2f} | {peer[0] / ours[0]:.1f}x"
            quality = f"{ours[1]} | {peer[1]} | {ours[2]:.2f} | {peer[2]:.2f}"
            print_row(model.stem, len(trimesh.load_mesh(path).faces), times, quality)


if __name__ == "__main__":
    main()
