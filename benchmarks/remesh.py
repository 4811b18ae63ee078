"""Times `meshkiln remesh` on the CPU beside another program that does the same job, as whole processes.

The peer is a command line in which `{source}` and `{result}` stand for the two files.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(order=True)
class Run:
    seconds: float
    peak_bytes: int
    file_bytes: int


def run(command: list[str], source: Path, result: Path) -> Run:
    words = [word.format(source=source, result=result) for word in command]
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {shlex.join(words)}")
    return Run(seconds, usage.ru_maxrss * 1024, result.stat().st_size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--peer", type=shlex.split, required=True)
    parser.add_argument("--repeats", type=int, default=3, help="runs of meshkiln, of which the median counts")
    parser.add_argument("--meshkiln", default=str(Path(__file__).parents[1] / "target/release/meshkiln"))
    args = parser.parse_args()
    command = [args.meshkiln, "remesh", "{source}", "-o", "{result}", "--device", "cpu"]

    print("| Model | Seconds | Peer's | Lead | Peak MB | Peer's | File MB | Peer's |")
    print("| --- | --: | --: | --: | --: | --: | --: | --: |")
    leads = []
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.glb"
        for model in args.models:
            ours = sorted(run(command, model, result) for _ in range(args.repeats))[args.repeats // 2]
            peer = run(args.peer, model, result)
            leads.append(peer.seconds / ours.seconds)
            times = f"{ours.seconds:.2f} | {peer.seconds:.1f} | {leads[-1]:.0f}x"
            memory = f"{ours.peak_bytes / 1e6:.0f} | {peer.peak_bytes / 1e6:.0f}"
            files = f"{ours.file_bytes / 1e6:.1f} | {peer.file_bytes / 1e6:.1f}"
            print(f"| {model.stem} | {times} | {memory} | {files} |", flush=True)
    print(f"\nGeometric mean of the lead: {statistics.geometric_mean(leads):.1f}x")


if __name__ == "__main__":
    main()
