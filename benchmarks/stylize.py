"""Times coloured samples of one textured mesh beside trimesh, pymeshlab and Open3D, which must be installed.

Each is timed while it samples, and from file to binary PLY. meshkiln's second time is its whole process; the peers'
leaves out starting Python and importing them. pymeshlab and Open3D get a PLY with colours on its vertices, which spares
them the texture.
"""

import argparse
import tempfile
import time
from pathlib import Path

import open3d
import pymeshlab
import trimesh
from timing import MESHKILN, print_head, print_row, run, timed


def with_trimesh(folder: Path, count: int) -> float:
    mesh = trimesh.load_mesh(folder / "plain.glb", process=False)
    mesh.visual.material = mesh.visual.material.to_simple()
    seconds, (points, _, colours) = timed(lambda: trimesh.sample.sample_surface(mesh, count, sample_color=True))
    trimesh.PointCloud(points, colours).export(folder / "out.ply")
    return seconds


def with_pymeshlab(folder: Path, count: int) -> float:
    meshes = pymeshlab.MeshSet()
    meshes.load_new_mesh(str(folder / "coloured.ply"))
    seconds, _ = timed(lambda: meshes.generate_sampling_montecarlo(samplenum=count))
    meshes.save_current_mesh(str(folder / "out.ply"))
    return seconds


def with_open3d(folder: Path, count: int) -> float:
    mesh = open3d.io.read_triangle_mesh(str(folder / "coloured.ply"))
    seconds, cloud = timed(lambda: mesh.sample_points_uniformly(count))
    open3d.io.write_point_cloud(str(folder / "out.ply"), cloud)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--count", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    args = parser.parse_args()

    def with_meshkiln(folder: Path, count: int) -> float:
        done = run(args.meshkiln, "stylize", args.model, "-o", folder / "out.ply", "--count", count, "--json")
        return float(done.report["seconds"]["sample"])

    programs = {"meshkiln": with_meshkiln, "trimesh": with_trimesh, "pymeshlab": with_pymeshlab, "Open3D": with_open3d}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run(args.meshkiln, "convert", args.model, "-o", folder / "plain.glb", "--texture-format", "jpeg")
        mesh = trimesh.load_mesh(folder / "plain.glb", process=False)
        mesh.visual = mesh.visual.to_color()
        mesh.export(folder / "coloured.ply", vertex_normal=True)
        for name, program in list(programs.items()) * args.rounds:
            start = time.perf_counter()
            times[name].append((program(folder, args.count), time.perf_counter() - start))
            (folder / "out.ply").unlink()
    print_head("Program", "Sampling, seconds", "File to file")
    for name, rounds in times.items():
        print_row(name, *(f"{min(column):.2f}" for column in zip(*rounds, strict=True)))


if __name__ == "__main__":
    main()
