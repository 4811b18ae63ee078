"""Times `meshkiln synth` on the examples of Merrell's model-synthesis, beside his program and fast-wfc if given.

Each program runs a job file as a whole process, so times include reading the example and writing the results.
They are CPU times, in milliseconds for each output that was written.
"""

import argparse
import tempfile
from pathlib import Path

from timing import MESHKILN, print_head, print_row, run

# A job's title, its element, and how many outputs a peer makes of it.
JOBS = [
    ("Flowers 48²", 'overlapping name="Flowers" N="3" symmetry="2" ground="-4" periodic="True"', 20),
    ("Knot 48²", 'overlapping name="Knot" N="3" periodic="True"', 20),
    ("Cat 80²", 'overlapping name="Cat" N="3" symmetry="2" periodic="True" width="80" height="80"', 6),
    ("Skyline2 48²", 'overlapping name="Skyline2" N="3" symmetry="2" ground="-1" periodic="True"', 6),
    ("Rooms.png 200²", 'overlapping name="Rooms" N="3" periodic="True" width="200" height="200"', 2),
    ("Circuit 34²", 'simpletiled name="Circuit" subset="Turnless" width="34" height="34" periodic="True"', 20),
    ("Castle tiles 100²", 'simpletiled name="Castle" width="100" height="100"', 4),
    ("Summer 200², blocks", 'simpletiled name="Summer" width="200" height="200" blockWidth="10" blockLength="10"', 2),
    ("castle.txt 40x40x10", 'tiledmodel name="castle.txt" width="40" length="40" height="10"', 4),
    (
        "escheresque.txt 30x30x10",
        'tiledmodel name="escheresque.txt" width="30" length="30" height="10" blockWidth="10" blockLength="10"',
        2,
    ),
]
OUTPUTS = 20
LARGE = [
    ("Castle/data.xml", "2000x2000", "png"),
    ("Summer/data.xml", "2000x2000", "tmx"),
    ("city.txt", "500x500x16", "txt"),
]


def write_jobs(folder: Path, elements: list[str]) -> None:
    (folder / "samples.xml").write_text("<samples>" + "".join(f"<{element}/>" for element in elements) + "</samples>")


def with_meshkiln(meshkiln: Path, folder: Path, element: str) -> str:
    write_jobs(folder, [f'{element} screenshots="{OUTPUTS}"'])
    done = run(meshkiln, "synth", "samples.xml", "-o", "ours", "--dialect", "merrell", "--json", folder=folder)
    seconds, report = done.cpu_seconds, done.report
    return f"{report['labels_used'] / OUTPUTS:.1f} of {report['labels'] // OUTPUTS} | {1000 * seconds / OUTPUTS:.1f}"


def with_merrell(program: str, folder: Path, element: str, outputs: int) -> str:
    write_jobs(folder, [element] * (outputs // 2))
    return f"{1000 * run(program, folder=folder).cpu_seconds / outputs:.0f}"


def with_fast_wfc(program: str, folder: Path, element: str, outputs: int) -> str:
    write_jobs(folder, [f'{element} screenshots="1"'] * outputs)
    done = run(program, folder=folder)
    written = done.output.count("finished!")
    return f"{1000 * done.cpu_seconds / written:.1f}" if written else "fails"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder with samples.xml and samples/")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    parser.add_argument("--merrell", help="the absolute path of his program")
    parser.add_argument("--fast-wfc", help="the absolute path of its example program")
    args = parser.parse_args()
    corpus = args.corpus.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "samples").symlink_to(corpus / "samples")
        (folder / "outputs").mkdir()
        (folder / "results").mkdir()
        print_head("Job", "Labels used", "meshkiln", "Merrell", "fast-wfc")
        for title, element, outputs in JOBS:
            ours = with_meshkiln(args.meshkiln, folder, element)
            merrell = with_merrell(args.merrell, folder, element, outputs) if args.merrell else ""
            is_flat = not element.startswith("tiledmodel")
            fast = with_fast_wfc(args.fast_wfc, folder, element, outputs) if args.fast_wfc and is_flat else ""
            print_row(title, ours, merrell, fast)

        (folder / "samples.xml").write_bytes((corpus / "samples.xml").read_bytes())
        done = run(args.meshkiln, "synth", "samples.xml", "-o", "ours", folder=folder)
        print(f"\nsamples.xml: {done.cpu_seconds:.2f} s")
        if args.merrell:
            print(f"samples.xml, Merrell: {run(args.merrell, folder=folder).cpu_seconds:.1f} s")
        for example, size, extension in LARGE:
            command = [args.meshkiln, "synth", f"samples/{example}", "--size", size, "-o", f"large.{extension}"]
            done = run(*command, folder=folder)
            print(f"{example} at {size} as .{extension}: {done.cpu_seconds:.1f} s, {done.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
