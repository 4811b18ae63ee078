"""Sets `meshkiln simplify` beside gltfpack at equal triangle counts: FLIP error by `meshkiln compare`, and CPU time.

gltfpack goes first, and the count that it reaches is the budget. It cannot read Draco, so both get a plain copy.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from timing import MESHKILN, print_head, print_row, run

BUDGET = 10_000
SHARE_OF_A_SMALL_MODEL = 0.3


def reported(key: str, *command: object) -> float:
    return float(run(*command, "--json", "--device", "cpu").report[key])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--gltfpack", type=shlex.split, default="gltfpack -sv -sp -se 1")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    args = parser.parse_args()

    print_head("Model", "Source", "Triangles", "FLIP", "gltfpack's", "CPU seconds", "gltfpack's")
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder) / f"{name}.glb" for name in ("source", "ours", "theirs"))
        for model in args.models:
            count = int(reported("triangles", args.meshkiln, "convert", model, "-o", source))
            ratio = BUDGET / count if count > 2 * BUDGET else SHARE_OF_A_SMALL_MODEL
            peer_seconds = run(*args.gltfpack, "-i", source, "-o", theirs, "-noq", "-si", ratio).cpu_seconds
            budget = int(reported("triangles", args.meshkiln, "info", theirs))
            if not 0 < budget < count:
                print_row(model.stem, f"{count:,}", f"gltfpack leaves {budget:,}", *[""] * 4)
                continue
            seconds = run(args.meshkiln, "simplify", source, "-o", ours, "--triangles", budget).cpu_seconds
            flip, peer_flip = (reported("flip", args.meshkiln, "compare", source, path) for path in (ours, theirs))
            figures = f"{flip:.4f} | {peer_flip:.4f} | {seconds:.2f} | {peer_seconds:.2f}"
            print_row(model.stem, f"{count:,}", f"{budget:,}", figures)


if __name__ == "__main__":
    main()
