"""Times `meshkiln remesh` on the CPU beside another program that does the same job, as whole processes.

The peer is a command line in which `{source}` and `{result}` stand for the two files.
"""

import argparse
import shlex
import statistics
import tempfile
from pathlib import Path

from timing import MESHKILN, Run, print_head, print_row, run


def remesh(command: list[str], source: Path, result: Path) -> tuple[Run, float]:
    """The run, and the megabytes that it wrote."""
    return run(*(word.format(source=source, result=result) for word in command)), result.stat().st_size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--peer", type=shlex.split, required=True)
    parser.add_argument("--repeats", type=int, default=3, help="runs of meshkiln, of which the median counts")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    args = parser.parse_args()
    command = [str(args.meshkiln), "remesh", "{source}", "-o", "{result}", "--device", "cpu"]

    print_head("Model", "Seconds", "Peer's", "Lead", "Peak MB", "Peer's", "File MB", "Peer's")
    leads = []
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.glb"
        for model in args.models:
            ours, size = sorted(remesh(command, model, result) for _ in range(args.repeats))[args.repeats // 2]
            peer, peer_size = remesh(args.peer, model, result)
            leads.append(peer.seconds / ours.seconds)
            times = f"{ours.seconds:.2f} | {peer.seconds:.1f} | {leads[-1]:.0f}x"
            print_row(model.stem, times, f"{ours.megabytes:.0f} | {peer.megabytes:.0f} | {size:.1f} | {peer_size:.1f}")
    print(f"\nGeometric mean of the lead: {statistics.geometric_mean(leads):.1f}x")


if __name__ == "__main__":
    main()
