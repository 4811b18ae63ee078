"""Sets `meshkiln simplify` beside gltfpack at equal triangle counts: FLIP error by `meshkiln compare`, and CPU time.

gltfpack goes first, and the count that it reaches is the budget. It cannot read Draco, so both get a plain copy.
"""

import argparse
import json
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path

BUDGET = 10_000
SHARE_OF_A_SMALL_MODEL = 0.3


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def reported(key: str, *command: object) -> float:
    done = subprocess.run([*map(str, command), "--json", "--device", "cpu"], check=True, capture_output=True)
    return float(json.loads(done.stdout)[key])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--gltfpack", type=shlex.split, default="gltfpack -sv -sp -se 1")
    parser.add_argument("--meshkiln", default=str(Path(__file__).parents[1] / "target/release/meshkiln"))
    args = parser.parse_args()

    print("| Model | Source | Triangles | FLIP | gltfpack's | CPU seconds | gltfpack's |")
    print("| --- | --: | --: | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder) / f"{name}.glb" for name in ("source", "ours", "theirs"))
        for model in args.models:
            count = int(reported("triangles", args.meshkiln, "convert", model, "-o", source))
            ratio = BUDGET / count if count > 2 * BUDGET else SHARE_OF_A_SMALL_MODEL
            peer_seconds = cpu_seconds(*args.gltfpack, "-i", source, "-o", theirs, "-noq", "-si", ratio)
            budget = int(reported("triangles", args.meshkiln, "info", theirs))
            if not 0 < budget < count:
                print(f"| {model.stem} | {count:,} | gltfpack leaves {budget:,} | | | | |")
                continue
            seconds = cpu_seconds(args.meshkiln, "simplify", source, "-o", ours, "--triangles", budget)
            flip, peer_flip = (reported("flip", args.meshkiln, "compare", source, path) for path in (ours, theirs))
            figures = f"{flip:.4f} | {peer_flip:.4f} | {seconds:.2f} | {peer_seconds:.2f}"
            print(f"| {model.stem} | {count:,} | {budget:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
