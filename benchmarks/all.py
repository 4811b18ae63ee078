"""Times every job on the CPU through the command line, Rust and Python, and each peer that is installed. Linux only.

Needs the wheel and `cargo build --release --bins --examples`. All routes go from file to file. The command is a whole
process; Rust and Python are calls in a process that has made them before. They take turns, and each keeps its best
time. Peers run once. The other scripts here compare quality as well.
"""

import argparse
import json
import math
import re
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peers
from shots import Shot
from timing import MESHKILN, Process, print_head, print_row, run, spelled

HERE = Path(__file__).resolve().parent
LEAST_TURNS, MOST_TURNS = 2, 50
SYNTHESIS_SIDES = (48, 384)


@dataclass
class Case:
    job: str
    title: str
    inputs: list[Path]
    options: dict[str, Any]

    def words(self) -> list[object]:
        return [self.job, *self.inputs, *spelled(self.options), "--device=cpu"]

    def as_json(self) -> str:
        return json.dumps([self.job, self.inputs, self.options | {"device": "cpu"}], default=str)


def cases(meshkiln: Path, model: Path, synthesis_side: int, folder: Path) -> Iterator[Case]:
    # Not every peer reads every format or compression, so all get a plain copy.
    source, light, example = folder / "source.glb", folder / "light.glb", folder / "example.png"
    run(meshkiln, "convert", model, "-o", source)
    run(meshkiln, "remesh", source, "-o", light, "--quality=draft", "--texture=256", "--watertight")
    facts = run(meshkiln, "info", source, "--json").report
    low, high = facts["bounds"]
    middle = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
    eye = [at + way * math.dist(low, high) for at, way in zip(middle, (0.7, 0.5, 1.1), strict=True)]

    def case(job: str, extension: str | None, *more: Path, **options: object) -> Case:
        output = {"output": folder / f"result.{extension}"} if extension else {}
        return Case(job, f"{model.stem}, {facts['triangles']:,}", [source, *more], options | output)

    yield case("remesh", "glb")
    yield case("simplify", "glb", triangles=max(1, int(facts["triangles"] * peers.KEPT)))
    yield case("unwrap", "glb", padding=2)
    yield case("bake", "glb", light, texture=1024)
    yield case("compare", None, light)
    yield case("render", "png", **Shot(source, eye, middle).undenoised(), samples=16)
    yield case("voxelize", "svo", resolution=256)
    yield case("stylize", "ply", count=1_000_000)
    yield case("convert", "obj")
    yield case("info", None)
    write_example(example)
    options = {"size": synthesis_side, "output": folder / "result.png"}
    yield Case("synth", f"{synthesis_side}² pixels", [example], options)


def write_example(path: Path) -> None:
    """A room with a corridor on each side."""
    rows = ["...#....", ".#####..", ".#####..", "########", ".#####..", ".#####..", "...#....", "...#...."]
    code = "import meshkiln, numpy; room = numpy.array({}); meshkiln.Picture(room[..., None], room).save({!r})"
    run(sys.executable, "-c", code.format([[255 * (cell == "#") for cell in row] for row in rows], str(path)))


def own_cells(meshkiln: Path, case: Case, seconds: float) -> tuple[float, list[str]]:
    """The command's time, and the figures of all three routes."""
    callers = [
        Process(meshkiln.parent / "examples/call", *case.words()),
        Process(sys.executable, HERE / "call.py", case.as_json()),
    ]
    commands, calls, end = [], list[list[float]](), time.perf_counter() + seconds
    while len(calls) < LEAST_TURNS or (len(calls) < MOST_TURNS and time.perf_counter() < end):
        commands.append(run(meshkiln, *case.words()))
        # Whichever follows the other finds the machine in another state, so they swap.
        order = -1 if len(calls) % 2 else 1
        calls.append([float(caller.ask()) for caller in callers[::order]][::order])
    command, (rust, python) = min(commands).seconds, map(min, zip(*calls, strict=True))
    peaks = [max(it.megabytes for it in commands), *(caller.wait().megabytes for caller in callers)]
    times = [f"{1000 * it:,.1f}" for it in (command, rust, python)]
    return command, [*times, f"{python / rust:.2f}", *(f"{peak:.0f}" for peak in peaks)]


def peer_commands(case: Case, given: list[list[str]]) -> Iterator[tuple[str, list[object]]]:
    if title := peers.installed_package(case.job):
        yield title, [sys.executable, HERE / "peers.py", case.as_json()]
    for job, line in [*peers.installed_programs(), *given]:
        if job == case.job:
            words = shlex.split(line)
            program = words[1] if "python" in words[0] else words[0]
            files = {"source": case.inputs[0], "result": case.options.get("output")}
            yield Path(program).stem, [word.format(**files) for word in words]


def peer_cells(words: list[object], ours: float, limit: float) -> list[str]:
    start = time.perf_counter()
    try:
        done = run("timeout", "--signal=KILL", limit, *words)
    except ChildProcessError as error:
        if time.perf_counter() - start >= limit:
            return [f"over {1000 * limit:,.0f}", "", ""]
        print(error, file=sys.stderr)
        return ["fails", "", ""]
    told = re.search(r"^seconds: (\S+)$", done.output, re.MULTILINE)
    seconds = float(told[1]) if told else done.seconds
    return [f"{1000 * seconds:,.0f}", f"{seconds / ours:.1f}x", f"{done.megabytes:.0f}"]


def import_milliseconds() -> float:
    code = "import numpy, time; start = time.perf_counter(); import meshkiln; print(time.perf_counter() - start)"
    return 1000 * statistics.median(float(run(sys.executable, "-c", code).output) for _ in range(9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN, help="with examples/call beside it")
    parser.add_argument("--jobs", type=lambda text: text.split(","), help="only these, such as remesh,bake")
    parser.add_argument("--seconds", type=float, default=4, help="how long the routes take turns at each job")
    parser.add_argument("--peer-seconds", type=float, default=20, help="when a peer is stopped; 0 runs none")
    parser.add_argument(
        "--peer",
        nargs=2,
        action="append",
        default=[],
        metavar=("JOB", "COMMAND"),
        help="another peer, in whose command line {source} and {result} stand for the files",
    )
    args = parser.parse_args()

    routes, peer_rows = ("Command", "Rust", "Python"), []
    times, peaks = ([f"{route}, {unit}" for route in routes] for unit in ("ms", "MB"))
    print_head("Job", "Input, triangles", *times, "Python / Rust", *peaks, names=2)
    for model, side in zip((args.small, args.large), SYNTHESIS_SIDES, strict=True):
        with tempfile.TemporaryDirectory() as folder:
            for case in cases(args.meshkiln, model, side, Path(folder)):
                if args.jobs and case.job not in args.jobs:
                    continue
                ours, cells = own_cells(args.meshkiln, case, args.seconds)
                print_row(case.job, case.title, *cells)
                for title, words in peer_commands(case, args.peer) if args.peer_seconds else ():
                    theirs = peer_cells(words, ours, args.peer_seconds)
                    peer_rows.append([case.job, case.title, title, f"{1000 * ours:,.0f}", *theirs])
    if peer_rows:
        print()
        print_head("Job", "Input, triangles", "Peer", "Command, ms", "Peer, ms", "Lead", "Peer, MB", names=3)
        for row in peer_rows:
            print_row(*row)
    print(f"\n`import meshkiln` takes {import_milliseconds():.0f} ms beyond NumPy.")


if __name__ == "__main__":
    main()
