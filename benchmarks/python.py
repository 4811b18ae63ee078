"""Times each job from Python beside the same job in Rust, and `import meshkiln` beyond NumPy.

Rust's time is the command's own, from its report, so it leaves out starting the process. With files, Python does the
same work. With arrays it starts from NumPy arrays and ends with them, and Rust's reading and writing are left out.
The routes take turns, and each keeps its best time.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import meshkiln
import numpy as np

JOBS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "remesh": ("glb", {"texture": 512}),
    "simplify": ("glb", {"triangles": 1000}),
    "unwrap": ("glb", {}),
    "bake": ("glb", {"texture": 256}),
    "render": ("png", {"size": 256}),
    "voxelize": ("svo", {}),
    "stylize": ("glb", {}),
    "compare": (None, {"views": 2}),
    "convert": ("obj", {}),
    "info": (None, {}),
}


def in_rust(command: str, words: list[str]) -> tuple[float, float]:
    """The whole job, and the job without its files."""
    seconds = json.loads(subprocess.check_output([command, *words, "--json"]))["seconds"]
    total = seconds.get("total", sum(seconds.values()))
    return total, total - seconds.get("read", 0) - seconds.get("write", 0)


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def on_arrays(job: Callable[..., Any], inputs: list[Any], options: dict[str, Any]) -> None:
    result = job(*inputs, **options)
    for name in ("vertices", "materials" if isinstance(result, meshkiln.Model) else "positions"):
        getattr(result, name, None)


def compare(
    arguments: argparse.Namespace, name: str, source: Path, arrays: Any, output: str | None, **options: Any
) -> None:
    job, copies, options = getattr(meshkiln, name), 1 + (name == "compare"), options | {"device": "cpu"}
    options |= {"threads": arguments.threads} if arguments.threads else {}
    written = options | ({"output": source.with_name(f"result.{output}")} if output else {})
    words = [name, *[str(source)] * copies, *(f"--{key}={value}" for key, value in written.items())]
    routes = [partial(job, *[source] * copies, **written), partial(on_arrays, job, [arrays] * copies, options)]
    runs = [(*in_rust(arguments.meshkiln, words), *map(timed, routes)) for _ in range(arguments.runs)]
    rust, bare, files, memory = (1000 * min(times) for times in zip(*runs, strict=True))
    of_arrays = f"{bare:.1f} | {memory / bare:.2f}" if name != "convert" else "| "
    print(f"| {name} | {source.stem} | {rust:.1f} | {files / rust:.2f} | {of_arrays} |", flush=True)


def import_milliseconds() -> float:
    code = "import numpy, time; start = time.perf_counter(); import meshkiln; print(time.perf_counter() - start)"
    return 1000 * statistics.median(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--meshkiln", default="target/release/meshkiln")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    print(f"import: {import_milliseconds():.0f} ms\n")
    print("| Job | Input | Rust ms | Python's share | Without files, Rust ms | Python's share |")
    print("| --- | --- | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.models:
            model, source = meshkiln.convert(path), Path(folder, f"{path.stem}.glb")
            assert isinstance(model, meshkiln.Model)
            meshkiln.convert((model.vertices, model.faces), source)
            for name, (output, options) in JOBS.items():
                compare(arguments, name, source, (model.vertices, model.faces), output, **options)
        dot = np.zeros((4, 4, 4), np.uint8)
        dot[1, 1] = 255
        for side in (48, 512):
            source = Path(folder, f"{side}x{side}.png")
            meshkiln.Picture(dot, dot / 255).save(source)
            compare(arguments, "synth", source, dot, "png", size=side)


if __name__ == "__main__":
    main()
