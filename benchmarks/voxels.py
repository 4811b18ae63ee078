"""Measures `meshkiln voxelize` on a model, and a flight through a world of its copies.

Times are CPU-seconds of the whole process on one thread, less the time that it reports for reading.
"""

import argparse
import math
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from timing import MESHKILN, Run, print_head, print_row, run


def on_one_thread(meshkiln: Path, *arguments: object) -> Run:
    done = run(meshkiln, *arguments, "--json", "--threads", "1", "--device", "cpu")
    # On a busy machine the clock runs ahead of the process, for reading as for the rest.
    share = 1 - done.report["seconds"]["read"] / done.report["seconds"]["total"]
    return replace(done, seconds=done.cpu_seconds * share)


def building(meshkiln: Path, model: Path, folder: Path, resolution: int, repeats: int) -> None:
    print_head("Job", "Voxels", "CPU-seconds", "Peak MB", "File MB", "Bytes a voxel")
    for name, side, options, count in [
        ("Structure", resolution, ["--geometry-only"], repeats),
        ("Everything", resolution, [], repeats),
        ("Everything, lossless", resolution, ["--lossless"], repeats),
        ("Everything", 4 * resolution, [], 1),
    ]:
        command = ["voxelize", model, "-o", folder / "model.svo", "--resolution", side, *options]
        runs = sorted(on_one_thread(meshkiln, *command) for _ in range(count))
        median = runs[count // 2]
        voxels, size = median.report["voxels"], median.report["bytes"]
        costs = f"{median.seconds:.2f} | {median.megabytes:.0f} | {size / 1e6:.2f} | {size / voxels:.3f}"
        print_row(f"{name}, {side}", f"{voxels:,}", costs)


def flight(meshkiln: Path, model: Path, folder: Path, objects: int, megabytes: int) -> None:
    """Each object has a file of its own, so that no two share their voxels."""
    made = on_one_thread(meshkiln, "voxelize", model, "-o", folder / "model.svo", "--resolution", 512).report
    scale, row = 1 / (512 * made["voxel_size"]), math.isqrt(objects - 1) + 1
    with (folder / "world.toml").open("w") as world:
        for index in range(objects):
            shutil.copyfile(folder / "model.svo", folder / f"{index}.svo")
            place = [1.5 * (index % row), 0, 1.5 * (index // row)]
            world.write(f'[[object]]\nfile = "{index}.svo"\nscale = {scale}\ntranslation = {place}\n')
            world.write(f"rotation = [0, {index * 37 % 360}, 0]\n")
    x = 0.75 * row
    camera = [f"--eye={x},1,-2", f"--target={x},0,2", f"--fly-to={x},1,{x}", "--frames", 12]
    picture = ["-o", folder / "flight_##.png", "--size", "640x360", "--samples", 1]
    flown = on_one_thread(meshkiln, "render", folder / "world.toml", *camera, *picture, "--memory", f"{megabytes}MB")
    voxels = flown.report["voxels"]
    print(
        f"\n{objects} objects, {voxels['full_bytes'] / 1e6:.0f} MB in full, with --memory {megabytes}MB:"
        f" at most {voxels['peak_bytes'] / 1e6:.0f} MB of voxels and {flown.megabytes:.0f} MB in all."
        f" The first picture read {voxels['first_read_bytes'] / voxels['file_bytes']:.1%} of the files,"
        f" and the flight {voxels['read_bytes'] / voxels['file_bytes']:.1%}, in {flown.seconds:.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--resolution", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each job, of which the median counts")
    parser.add_argument("--objects", type=int, default=1000)
    parser.add_argument("--memory", type=int, default=256, help="the flight's budget, in megabytes")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        building(args.meshkiln, args.model, Path(folder), args.resolution, args.repeats)
        flight(args.meshkiln, args.model, Path(folder), args.objects, args.memory)


if __name__ == "__main__":
    main()
